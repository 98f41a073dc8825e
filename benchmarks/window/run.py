"""The window's benchmarks: launching, a key press reaching a teammate, and panning.

From the project's root: python -m benchmarks.window.run [--quick] [launch] [typing] [panning]
"""

import asyncio
import json
import os
import sys
import tempfile
import threading
import time
from pathlib import Path

import numpy as np

from live_objects import open_team
from tests.support.processes import wait_until
from tests.ui.desktop.rig import Screen, make_team

PROBE = Path(__file__).with_name("probe.py")
EMPTY_WINDOW = """
import json, time
from PySide6.QtWidgets import QApplication, QWidget
class Empty(QWidget):
    def paintEvent(self, event):
        print(json.dumps({"usable": time.monotonic()}), flush=True)
app = QApplication([])
window = Empty()
window.resize(1280, 720)
window.show()
app.exec()
"""
SAMPLES = {
    "plan.md": "# Plan\n" + "Search the **north ridge**, then the creek.\n\n" * 8,
    "teams.csv": "Team,Area,Status\n" + "Alpha,Ridge,Out\nBravo,Creek,Back\n" * 6,
    "load.csv": "time,load\n" + "".join(f"{n / 100},{n * n % 97}\n" for n in range(2000)),
}


async def furnish(home, tiles, columns):
    """Documents, tables, plots and notes in turn, each its own object."""
    await make_team([home])
    for name, text in SAMPLES.items():
        (home / name).write_text(text)
    async with open_team(home) as team:
        board = await team.get("Board")
        for n in range(tiles):
            name = [*SAMPLES, None][(n + n // columns) % 4]
            obj = await team.add(home / name) if name else team.create("note", "Note")
            board.place(obj, n % columns * 384, n // columns * 304, 360, 280)


def hear(process):
    return json.loads(process.stdout.readline())


def launch(screen, folder, quick):
    asyncio.run(furnish(folder / "launch", 6, 3))

    def median(*command):
        runs = []
        for _ in range(2 if quick else 8):
            start = time.monotonic()
            process = screen.start(sys.executable, *command)
            runs.append({name: at - start for name, at in hear(process).items()})
            process.terminate()
            process.wait()
        return {name: np.median([run[name] for run in runs[1:]]) for name in runs[0]}

    empty = median("-c", EMPTY_WINDOW)["usable"]
    ours = median(PROBE, "launch", folder / "launch", "")
    target = f"1.5 s, or 2× an empty window ({empty:.2f} s)"
    yield "Launch to a usable board", f"{ours['usable']:.2f} s", target
    yield "Launch until all six views are drawn", f"{ours['live']:.2f} s", ""


def typing(screen, folder, quick):
    homes, keys = [folder / "Radio", folder / "Planning"], 60 if quick else 1000

    async def prepare():
        await make_team(homes)
        async with open_team(homes[0]) as team:
            (await team.get("Board")).place(team.create("document", "Plan"), 0, 0, 900, 560)

    asyncio.run(prepare())
    roles = zip(("send", "receive"), homes, strict=True)
    processes = [screen.start(sys.executable, PROBE, role, home, "") for role, home in roles]
    presses, paints = [], []
    for process, heard in zip(processes, (presses, paints), strict=True):
        assert hear(process)["ready"]
        lines = map(json.loads, process.stdout)
        threading.Thread(target=heard.extend, args=[lines], daemon=True).start()
    screen.xdotool("type", "--delay", 100, ("the north ridge " * keys)[:keys])
    wait_until(lambda: paints and paints[-1]["length"] == keys == len(presses), "the last key")
    delays = [
        1000 * (next(paint["shown"] for paint in paints if paint["length"] > n) - press["pressed"])
        for n, press in enumerate(presses)
    ]
    for process in processes:
        process.terminate()
        process.wait()
    p50, p99, worst = np.percentile(delays, [50, 99, 100])
    figure = f"p50 {p50:.1f} ms, p99 {p99:.1f} ms, worst {worst:.0f} ms"
    yield "Key press to paint on a teammate's screen, at 5% loss", figure, "p99 under 50 ms"


def panning(screen, folder, quick):
    asyncio.run(furnish(folder / "panning", 200, 20))
    process = screen.start(sys.executable, PROBE, "pan", folder / "panning", 40 if quick else 240)
    for _ in range(4):
        run = hear(process)
        p50, p95, worst = 1000 * np.percentile(run["frames"], [50, 95, 100])
        what = f"Panning 200 tiles at {run['zoom']:.0%} ({run['in_sight']} in sight)"
        what += ", first visit" if run["first_visit"] else ""
        figure = f"p50 {p50:.1f} ms, p95 {p95:.1f} ms, worst {worst:.0f} ms"
        yield what, f"{figure}; {run['built']} views exist", "16 ms a frame"
    process.terminate()
    process.wait()


def main():
    os.environ["MUSTER_INTERFACES"] = "lo"
    every = [launch, typing, panning]
    print("| Measure | Result | Target |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, Screen() as screen:
        for benchmark in [each for each in every if each.__name__ in sys.argv] or every:
            for row in benchmark(screen, Path(folder), "--quick" in sys.argv):
                print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main()
