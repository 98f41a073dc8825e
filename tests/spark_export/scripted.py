"""A short exercise played by real processes, whose truth is known because it is written here.

Planning's clock is 7 minutes fast, and times a 1 kHz sensor that falls silent once. Vehicle answers
an alert and does a task, is cut off while the others carry on, and finds a clue meanwhile. Then
Planning restarts. Radio does nothing, and its battery dies at the end.
"""

import json
import time
from dataclasses import dataclass
from pathlib import Path
from subprocess import DEVNULL, PIPE

from tests.spark_export.generated import TEAM
from tests.support.processes import PATIENCE_S

NAMES = "Manager", "Planning", "Vehicle", "Radio"
# What estimating a clock's offset over a loaded network may get wrong.
SLACK_S = 0.5
FAST_S = 420
SAMPLES = 3000
SILENCE_S = 3
OVER_LIMIT = 250
METRES_PER_DEGREE = 111_195.08

_FIRE = f"""
import time, numpy as np
elapsed = np.arange({SAMPLES}) / 1000
elapsed[2000:] += {SILENCE_S}
thrust = np.full({SAMPLES}, 1000.0)
thrust[1000 : 1000 + {OVER_LIMIT}] = 2500
times = round(time.time(), 3) - elapsed[-1] + elapsed
for at in range(0, {SAMPLES}, 100):
    cell.extend(Series(times[at : at + 100], dict(thrust=thrust[at : at + 100]), dict(thrust="N")))
    cell.flush()
    await cell.drain()
"""


@dataclass
class Truth:
    """Each time is a pair of readings of the true clock, from before and after."""

    ids: dict
    """Of the team and its members, by name."""
    alarm: tuple = ()
    acknowledged: tuple = ()
    duties: tuple = ()
    cut: tuple = ()
    clue: tuple = ()
    fired: tuple = ()
    healed: tuple = ()
    export_notes: tuple = ()


class Puppet:
    def __init__(self, laptop, fast_s=0):
        self._laptop, self._fast_s = laptop, fast_s
        self.start()

    def start(self):
        script = Path(__file__).with_name("puppet.py")
        self._process = self._laptop.script(
            script, self._fast_s, stdin=PIPE, stdout=PIPE, text=True
        )

    def stop(self):
        self._process.stdin.close()
        assert self._process.wait(PATIENCE_S) == 0

    def lose_power(self):
        self._process.kill()
        self._process.wait()

    def __call__(self, code):
        print(json.dumps(code), file=self._process.stdin, flush=True)
        return json.loads(self._process.stdout.readline())

    def timed(self, code):
        before = time.time()
        self(f"{code}\nawait team.saved()")
        return before, time.time()

    def until(self, condition):
        self(f"await until(lambda: {condition}, timeout={PATIENCE_S})")


def play(lan, laptops, folder):
    """Plays the exercise on four laptops, each of which exports to its name under `folder`."""
    lan.set_loss(0.02)
    invite = laptops[0].run("new", TEAM, "--name", NAMES[0]).strip()
    manager = Puppet(laptops[0])
    joining = [
        laptop.start("join", invite, "--name", name, "--timeout", PATIENCE_S, stdout=DEVNULL)
        for laptop, name in zip(laptops[1:], NAMES[1:], strict=True)
    ]
    assert [each.wait(2 * PATIENCE_S) for each in joining] == [0, 0, 0]
    crew = manager, Puppet(laptops[1], FAST_S), Puppet(laptops[2]), Puppet(laptops[3])
    truth = _exercise(lan, crew)

    # Afterwards each laptop is alone, and exports what it held when it stopped.
    lan.partition(*([host] for host in lan.hosts))
    exporting = [
        laptop.start("export", folder / name, stdout=DEVNULL, stderr=PIPE, text=True)
        for laptop, name in zip(laptops, NAMES, strict=True)
    ]
    truth.export_notes = [each.communicate(timeout=2 * PATIENCE_S)[1] for each in exporting]
    assert [each.returncode for each in exporting] == [0] * 4, truth.export_notes
    return truth


def _exercise(lan, crew):
    manager, planning, vehicle, radio = crew

    def gather(*counts):
        for member, count in zip(crew, counts, strict=True):
            member.until(f"len(team.peers) == {count}")

    def settle():
        for member in (*crew, manager):
            member("await team.synced()")

    gather(3, 3, 3, 3)
    truth = Truth(manager("answer = {each.name: each.id for each in (team, *team.members)}"))
    manager("plan, calls = team.create('document', 'Plan'), team.create('chat', 'Calls')")
    planning("cell = team.create('feed', 'Load cell')")
    vehicle("track = team.create('feed', 'Track')")
    for _ in range(30):
        manager("plan.insert(0, 'ab')")
    planning(f"plan, calls = [await team.get(each, {PATIENCE_S}) for each in ('Plan', 'Calls')]")
    planning.until("len(plan.text) == 60")
    planning("for _ in range(5): plan.delete(0, 3)")
    truth.alarm = manager.timed("plan.record('alarm', id='limit-1')")
    manager("calls.say('Where are you?')")
    settle()
    planning("calls.say('At the trailhead')")
    settle()
    truth.duties = time.time(), _duties(manager, vehicle)
    settle()

    cut = time.time()
    lan.partition([2])
    gather(2, 2, 0, 2)
    truth.cut = cut, time.time()
    truth.clue = vehicle.timed("team.create('document', 'Clue').insert(0, 'A red glove')")
    truth.acknowledged = planning.timed("plan.record('acknowledge', re='limit-1')")
    for _ in range(7):
        manager("plan.insert(0, 'xyz')")
    truth.fired = planning.timed(_FIRE)
    for step in range(11):
        vehicle(
            f"track.append(dict(lat={46 + step / 1000}, lon=-114.0), time={cut - 200 + 10 * step})"
        )
    settle()
    time.sleep(2 * SLACK_S)  # so that no error of a clock can put one side's events on the other
    healing = time.time()
    lan.heal()
    gather(3, 3, 3, 3)
    settle()
    truth.healed = healing, time.time()

    planning.stop()
    planning.start()
    gather(3, 3, 3, 3)
    manager("plan.insert(0, 'end')")
    settle()
    radio.lose_power()
    for member in (vehicle, planning, manager):
        member.stop()
    return truth


def _duties(manager, vehicle):
    manager("alerts, tasks = team.create('alert', 'Alerts'), team.create('claim', 'Tasks')")
    vehicle(f"alerts, tasks = [await team.get(each, {PATIENCE_S}) for each in ('Alerts', 'Tasks')]")
    manager("alerts.send('Storm coming', severity=3)")
    vehicle.until("alerts.inbox and team.me in alerts.inbox[0].received and tasks.available")
    vehicle("alerts.acknowledge(alerts.inbox[0])")
    vehicle("assert await tasks.take('Sector 4')")
    return vehicle.timed("await tasks.finish('Sector 4')")[1]
