"""A short exercise played by real processes, whose truth is known because it is written here.

Planning's clock is 7 minutes fast, and times a 1 kHz sensor that falls silent once. Vehicle answers
an alert and does a task, and is then cut off while the others carry on. Then Planning restarts.
"""

import json
import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from subprocess import PIPE

from tests.support.lan import Lan
from tests.support.processes import PATIENCE_S, Laptop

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

    team: str = ""
    alarm: tuple = ()
    acknowledged: tuple = ()
    duties: tuple = ()
    cut: tuple = ()
    fired: tuple = ()
    healed: tuple = ()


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

    def __call__(self, code):
        print(json.dumps(code), file=self._process.stdin, flush=True)
        return json.loads(self._process.stdout.readline())

    def timed(self, code):
        before = time.time()
        self(f"{code}\nawait team.saved()")
        return before, time.time()

    def until(self, condition):
        self(f"await until(lambda: {condition}, timeout={PATIENCE_S})")

    def export(self, folder):
        where = f"__import__('pathlib').Path({str(folder)!r})"
        self(f"await export_logs(team, {where}, content=False, pseudonyms=False)")


def play(folder, homes):
    """Plays the exercise, and has two members export it under `folder`, one of them twice."""
    with ExitStack() as stack:
        lan = stack.enter_context(Lan(3))
        lan.set_loss(0.02)
        laptops = [stack.enter_context(Laptop(homes / str(n), lan.prefix(n))) for n in lan.hosts]
        invite = laptops[0].run("new", "Scripted", "--name", "Manager").strip()
        manager = Puppet(laptops[0])
        for laptop, name in zip(laptops[1:], ("Planning", "Vehicle"), strict=True):
            laptop.run("join", invite, "--name", name, "--timeout", PATIENCE_S)
        return _exercise(lan, manager, Puppet(laptops[1], FAST_S), Puppet(laptops[2]), folder)


def _exercise(lan, manager, planning, vehicle, folder):
    truth, crew = Truth(manager("answer = team.id")), (manager, planning, vehicle)

    def gather(*counts):
        for member, count in zip(crew, counts, strict=True):
            member.until(f"len(team.peers) == {count}")

    def settle():
        for member in (*crew, manager):
            member("await team.synced()")

    gather(2, 2, 2)
    manager("plan, radio = team.create('document', 'Plan'), team.create('chat', 'Radio')")
    planning("cell = team.create('feed', 'Load cell')")
    vehicle("track = team.create('feed', 'Track')")
    for _ in range(30):
        manager("plan.insert(0, 'ab')")
    planning(f"plan, radio = [await team.get(each, {PATIENCE_S}) for each in ('Plan', 'Radio')]")
    planning.until("len(plan.text) == 60")
    planning("for _ in range(5): plan.delete(0, 3)")
    truth.alarm = manager.timed("plan.record('alarm', id='limit-1')")
    manager("radio.say('Where are you?')")
    settle()
    planning("radio.say('At the trailhead')")
    settle()
    truth.duties = time.time(), _duties(manager, vehicle)
    planning.export(folder / "planning")

    cut = time.time()
    lan.partition([2])
    gather(1, 1, 0)
    truth.cut = cut, time.time()
    truth.acknowledged = planning.timed("plan.record('acknowledge', re='limit-1')")
    for _ in range(7):
        manager("plan.insert(0, 'xyz')")
    truth.fired = planning.timed(_FIRE)
    for step in range(11):
        vehicle(
            f"track.append(dict(lat={46 + step / 1000}, lon=-114.0), time={cut - 200 + 10 * step})"
        )
    healing = time.time()
    lan.heal()
    gather(2, 2, 2)
    truth.healed = healing, time.time()
    settle()

    planning.stop()
    planning.start()
    gather(2, 2, 2)
    manager("plan.insert(0, 'end')")
    settle()
    vehicle.stop()
    for member, name in ((planning, "planning"), (manager, "manager")):
        member("await team.synced()")
        member.export(folder / name)
    return truth


def _duties(manager, vehicle):
    manager("alerts, tasks = team.create('alert', 'Alerts'), team.create('claim', 'Tasks')")
    vehicle(f"alerts, tasks = [await team.get(each, {PATIENCE_S}) for each in ('Alerts', 'Tasks')]")
    manager("alerts.send('Storm coming', severity=3)")
    vehicle.until("alerts.inbox and team.me in alerts.inbox[0].received and tasks.available")
    vehicle("alerts.acknowledge(alerts.inbox[0])")
    vehicle("assert await tasks.take('Sector 4')")
    return vehicle.timed("await tasks.finish('Sector 4')")[1]
