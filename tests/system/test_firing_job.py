"""A 12-second engine firing on a test stand, from the first reading to two runs compared.

The conductor and safety have real windows, and the conductor's also serves instrumentation. The
acquisition PC and a visitor use the command line. The test plays the stand: it hands each of the
PC's commands its recorded rows a stretch at a time, so that no step has to race the engine.
"""

import asyncio
import csv
import re
import time
from pathlib import Path
from subprocess import PIPE

import numpy as np
import pytest
from PySide6.QtGui import QImage

from live_objects import open_team
from tests.support.processes import PATIENCE_S

HERE = Path(__file__).parent
CHECKLIST = "# Countdown\n\n- [ ] Area clear\n- [ ] Igniter armed\n"
PROCEDURE = "# Hot fire\n\n1. Pressurise the tanks.\n2. Fire for 12 s.\n"
ALARM = "Thrust is 2402.03 N, above 2400 N"
NOTE = "Note at 17.666 s: Pressure spike?"


def numbers(lines):
    return [[float(cell) for cell in row] for row in csv.reader(lines)]


def exported(text):
    return numbers(text.splitlines()[1:])


class Sensor:
    """A recorded log, piped into `muster feed NAME -`."""

    def __init__(self, pc, name, path):
        self._pc, self._name = pc, name
        lines = path.read_text().splitlines(keepends=True)
        self._heading = "" if lines[0][0].isdigit() else lines.pop(0)
        self._lines, self.sent = lines, []

    def start(self):
        self._command = self._pc.start("feed", self._name, "-", stdin=PIPE, text=True)
        self._command.stdin.write(self._heading)

    def send(self, start_s, end_s):
        due = [line for line in self._lines if start_s <= float(line.split(",")[0]) < end_s]
        self._command.stdin.writelines(due)
        self._command.stdin.flush()
        self.sent += numbers(due)

    def stop(self):
        self._command.stdin.close()
        assert self._command.wait(PATIENCE_S) == 0


def wire(window, source, target):
    start, end = window.tile(source)["title"], window.tile(target)["middle"]
    window.carry(start, end, lambda seen: "Wire into" in seen["hint"])


def see_all(window, tiles):
    window.when(lambda seen: len(seen["tiles"]) == tiles)
    window.choose("View", "Fit everything")
    window.when(lambda seen: all(tile["shown"] for tile in seen["tiles"]))


def span(window):
    found = window.read(re.compile(r"From (\S+) s to (\S+) s"), "Thrust")
    return float(found[1]), float(found[2])


def top_of_blue_curve(window, path):
    """Where the eye finds the peak: the highest blue pixel beyond the blue axis."""
    left, top, width, height = next(t["box"] for t in window.things() if t["kind"] == "Chart")
    left, width = left + 100, width - 100
    assert window.look(f"shot {path}")
    picture = QImage(str(path)).copy(left, top, width, height)
    picture.convertTo(QImage.Format.Format_RGBX8888)
    pixels = np.frombuffer(picture.constBits(), np.uint8).reshape(height, width, 4).astype(int)
    y, x = np.argwhere(pixels[..., 2] > pixels[..., 0] + 60)[0]
    return left + int(x), top + int(y)


def figures(time, thrust):
    """As the plot words them."""
    peak, impulse = thrust.max(), np.trapezoid(thrust, time)
    return re.compile(
        rf"Duration {np.ptp(time):.6g} s, Maximum {peak:.6g} N, "
        rf"At {time[thrust.argmax()]:.3f} s, Integral {impulse:.6g} N·s"
    )


def measure_and_compare(window, name, log, folder):
    time, thrust = log.T
    later, weaker = np.round(time + 3.2, 6), np.round(thrust * 0.95, 4)
    rows = np.column_stack([later, weaker])
    path = folder / "Second.csv"
    np.savetxt(path, rows, "%.10g", ",", header="time (s),Thrust (N)", comments="")
    window.tile(name, bool)
    window.choose("View", "Fit everything")
    for _ in range(3):
        window.choose("View", "Zoom out")
    window.drop(path, window.spot(120, 120))
    tiles = window.when(lambda seen: "Second" in seen["list"] or seen["dialog"])
    if tiles["dialog"]:
        window.press("Return")
    window.tile("Second", bool)
    window.choose("View", "Fit everything")
    window.when(lambda seen: all(tile["shown"] for tile in seen["tiles"]))
    second, plot = window.when(bool)["list"]["Second"], window.tile(name)["middle"]
    window.carry(second, plot, lambda seen: "Wire into" in seen["hint"])
    window.read("Second · Thrust", name)
    window.screen.click(second, 5, times=3)  # the wheel, to the end of the list
    window.click(name, "Sidebar")
    window.click("tile maximise", name)
    window.find("Back to the board")
    window.read(re.compile(r"From 7.9\d+ s to 23.2\d+ s"), name)

    window.click("Set time zero", name)
    window.fill("Level", "1000\n", "Set time zero")
    window.read(re.compile(r"From -0.\d+ s to 12.\d+ s"), name)
    window.click("Measure between two cursors", name)
    window.read("Second · Thrust: Duration", name)  # the figures' rows move the buttons
    window.click("Place the cursors", name)
    window.fill("Level", "1000\n", "Place the cursors")
    for run in (thrust, weaker):
        window.read(figures(time - time[0], run), name)
    window.screen.click(next(t["at"] for t in window.things(name) if t["kind"] == "Chart"))
    window.press("d")
    window.read(re.compile(rf"Second · Thrust − .*, −{thrust.max() * 0.05:.6g} to −"), name)
    window.shot("11-compared")


async def ticks(home, name):
    async with open_team(home) as team:
        names = {member.id: member.name for member in team.members}
        items = [(line.text, line.style.tick) for line in (await team.get(name)).checklist()]
        return {text: (names[tick.by], tick.time) for text, tick in items if tick}


@pytest.mark.timeout(1500)
def test_an_engine_is_fired_watched_and_made_ready_for_the_next_run(
    hosts, sit_down, corpus, tmp_path
):
    _, (conductors, safetys, pc, visitor) = hosts(4)
    invite = conductors.run("new", "Test stand", "--name", "Conductor").strip()
    conductor = sit_down(conductors)
    for laptop, name in ((safetys, "Safety"), (pc, "Acquisition")):
        laptop.run("join", invite, "--name", name, "--timeout", PATIENCE_S)

    # 1. The PC publishes both sensors, one command each. Neither tile hides the other.
    thrust = Sensor(pc, "Thrust", corpus / "csv/teststand_thrust_noheader.csv")
    pressure = Sensor(pc, "Pressure", corpus / "csv/teststand_pressure.csv")
    for sensor in (thrust, pressure):
        sensor.start()
    for sensor in (thrust, pressure):
        sensor.send(8, 10)
    conductor.when(lambda seen: len({tuple(tile["frame"]) for tile in seen["tiles"]}) == 2)
    see_all(conductor, tiles=2)
    conductor.read("Left axis: column 2, 1736.73 to", "Thrust")
    conductor.shot("01-published")

    # 2. Both go on one plot, each with its own axis, name and unit.
    wire(conductor, "Pressure", "Thrust")
    conductor.read("Right axis: Pressure", "Thrust")
    conductor.click("Channels and retention", "Thrust")
    for cell, text in (
        ((0, 1), "Thrust"),
        ((0, 2), "N"),
        ((1, 1), "Tank pressure"),
        ((1, 2), "psi"),
    ):
        conductor.fill(cell, text, "Channels and retention")
    conductor.shot("02-naming")
    conductor.click("OK")
    axes = re.compile(r"Left axis: Thrust, .* N\nRight axis: Tank pressure, .* psi")
    conductor.read(axes, "Thrust")
    conductor.shot("02-one-plot")

    # 3. A checklist, the procedure and a camera join the board, and safety ticks an item.
    safety = sit_down(safetys)
    for name, text in (("Checklist", CHECKLIST), ("Procedure", PROCEDURE)):
        (path := tmp_path / f"{name}.md").write_text(text)
        conductor.drop(path, conductor.spot(320 if name == "Checklist" else 880, 640))
        safety.when(lambda seen: name in seen["list"])  # noqa: B023
    clip = corpus / "video/flower_h264.mp4"
    camera = pc.start("stream", "Camera", clip, "--loop", "--size", "360p", "--fps", 5)
    see_all(safety, tiles=5)
    before_tick = time.time()
    safety.screen.click(safety.tile("Checklist")["middle"])
    safety.when(lambda seen: seen["typing"])
    safety.press("ctrl+End", "ctrl+Return")
    safety.read("Fire for 12 s.", "Procedure")
    safety.shot("03-checklist")

    # 4. Safety sets a limit. The crossing alarms on each screen until it is acknowledged there.
    safety.click("Rule", "Sidebar")
    see_all(safety, tiles=6)
    wire(safety, "Thrust", "Rule")
    safety.find("Thrust", "Channel")
    safety.fill("Limit", "2400", "Rule")
    safety.shot("04-limit")
    safety.press("Return")
    safety.read("When Thrust is above 2400", "Rule")
    conductor.when(lambda seen: "Alerts" in seen["list"])
    assert not conductor.things("Banner")
    for sensor in (thrust, pressure):
        sensor.send(10, 18)
    for window in (conductor, safety):
        window.read(ALARM, "Banner")
    safety.click("Acknowledge", "Banner")
    safety.until(lambda: not safety.things("Banner"), "the banner to go")
    conductor.read("acknowledged by Safety", "Banner")
    conductor.shot("04-alarm")
    conductor.click("Acknowledge", "Banner")
    conductor.until(lambda: not conductor.things("Banner"), "the banner to go")

    # 5. A visitor joins mid-run, and has the history and a moving picture.
    visitor.run("join", invite, "--name", "Visitor", "--timeout", PATIENCE_S)
    watching = visitor.script(HERE / "watch_video.py", "Camera", stdout=PIPE)
    assert exported(visitor.run("cat", "Thrust")) == thrust.sent
    assert watching.communicate(timeout=PATIENCE_S)[0].split() == [b"640", b"360", b"30"]
    see_all(safety, tiles=7)
    safety.shot("05-visitor")
    camera.terminate()

    # 6. One screen pauses, zooms to the peak and pins a note to it. The other's view stays.
    safety.read(re.compile(r"Left axis: Thrust, \S+ to 2428.42 N\nRight axis: .* to 4044.95"))
    safety.until(lambda: span(safety)[1] > 18, "the whole plot")
    whole = span(safety)
    conductor.click("Thrust", "Sidebar")
    conductor.click("tile maximise", "Thrust")
    conductor.find("Back to the board")
    conductor.read("to 2428.42 N", "Thrust")
    conductor.click("Pause", "Thrust")
    conductor.read("Paused", "Thrust")
    conductor.screen.click(top_of_blue_curve(conductor, tmp_path / "whole.png"), 4, times=10)
    conductor.until(lambda: np.ptp(span(conductor)) < 1.2, "ten notches of zoom")
    held = span(conductor)
    x, y = top_of_blue_curve(conductor, tmp_path / "zoomed.png")
    conductor.screen.click((x - 5, y + 5), times=2)
    conductor.read("At 17.666 s · Thrust 2428.42 N", "Pin a note")
    conductor.type("Pressure spike?\n")
    for window in (conductor, safety):
        window.read(NOTE, "Thrust")
    conductor.shot("06-note")
    assert span(safety) == pytest.approx(whole, abs=0.02)

    # 7. Pressure stops. Its readout says for how long, and on its return the plot has a gap.
    pressure.stop()
    thrust.send(18, 19)
    safety.click("tile switcher", "Pressure")
    safety.choose("Readout")
    safety.read(re.compile(r"No readings for \d+ (s|min)"), "Pressure")
    safety.shot("07-stopped")
    pressure.start()
    pressure.send(19, 19.5)
    safety.read(re.compile(r"Left axis: .* N\nRight axis: .* psi, with 1 gap"), "Thrust")
    safety.shot("07-gap")
    assert span(conductor) == held

    # 8. Safety's process is killed, and the run ends without it. Reopened, it has every sample.
    safety.lose_power()
    thrust.send(19, 21)
    pressure.send(19.5, 21)
    for sensor in (thrust, pressure):
        sensor.stop()
    safetys.run("plugin", "off", "video")  # for step 10
    safety = sit_down(safetys)
    see_all(safety, tiles=7)
    safety.read(NOTE, "Thrust")
    safety.read(re.compile(r"From 7.9\d+ s to 20.0\d+ s"), "Thrust")
    safety.shot("08-reopened")

    # 9. What it exports has exactly the sources' rows and values.
    assert len(thrust.sent) == 1921
    for name, sensor, heading in (
        ("Thrust", thrust, "time,Thrust (N)"),
        ("Pressure", pressure, "time,Tank pressure (psi)"),
    ):
        safety.tile_menu(name, "Export", "As csv (.csv)…")
        path = safety.save_as(tmp_path / f"{name}.csv")
        assert path.read_text().startswith(heading + "\n")
        assert exported(path.read_text()) == sensor.sent
    safety.shot("09-exported")

    # 10. The board is copied, by the laptop that lacks the camera's plugin. The next run has empty
    # plots, a clear checklist and the same limit, and the camera is still there for the others.
    safety.read("This laptop cannot show a “video”", "Camera")
    safety.choose("Board", "Copy as a template…")
    safety.click("Keep everything in Camera")
    safety.fill("Name", "Run 2\n")
    safety.read("No readings yet", "Thrust")
    safety.shot("10-copied")
    conductor.click("Run 2")
    see_all(conductor, tiles=7)
    conductor.read("Share video…", "Camera")
    thrust.start()
    thrust.send(17.5, 18)
    for window in (conductor, safety):
        window.read("Thrust is 2428.42 N, above 2400 N", "Banner")
    conductor.read(re.compile(r"From 17.\d+ s .*\nLeft axis: Thrust, .* N$", re.M), "Thrust")
    conductor.shot("10-next-run")
    thrust.stop()
    safety.quit()

    # 11. Back on the first board, the conductor measures the firing, and compares it with another.
    conductor.click("Acknowledge", "Banner")
    conductor.screen.click(conductor.when(bool)["tabs"]["Board"])
    conductor.click("Show everything", "Thrust (Board)")
    conductor.click("Back to the board")
    measure_and_compare(conductor, "Thrust (Board)", np.array(thrust.sent[:1921]), tmp_path)
    conductor.quit()
    assert len(exported(conductors.run("cat", "Thrust (Board)"))) == 1921
    assert asyncio.run(ticks(conductors.home, "Checklist (Run 2)")) == {}
    ((item, (who, when)),) = asyncio.run(ticks(conductors.home, "Checklist")).items()
    assert (item, who) == ("Igniter armed", "Safety")
    assert before_tick <= when <= time.time()
