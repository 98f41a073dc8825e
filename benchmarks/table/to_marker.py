"""A change in a large table, to its marker on a teammate's map. Two real processes, on loopback.

    python -m benchmarks.table.to_marker [--rows 10000] [--edits 300]

The teammate's window shows the table and the map. Both processes read the same monotonic clock.
"""

import argparse
import asyncio
import os
import random
import sys
import tempfile
from statistics import median, quantiles
from time import monotonic

os.environ["MUSTER_INTERFACES"] = "lo"
os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

from live_objects import Board, Profile, open_team
from live_objects.testing import until

TARGET_MS = 100
PATIENCE_S = 120


async def teammate(home, invite, rows):
    """Prints when each marker has moved, and when the map has next been painted."""
    from PySide6.QtCore import QEvent, QObject, QPointF, QTimer

    from ui import kit
    from ui.window import TeamWindow

    kit.apply_theme(False)
    await Profile(home).join_team(invite)
    team = await open_team(home)
    area, board = [await team.get(name, timeout=PATIENCE_S) for name in ("Area", "Search")]
    await until(lambda: len(area.features) == rows, timeout=PATIENCE_S)
    window = TeamWindow(team, Profile(home))
    window.resize(1280, 800)
    window.show()
    await until(lambda: board.id in window.context.objects)
    window.boards.choose(board.id)
    await until(lambda: window.boards.page and window.boards.page.stage.board.id == board.id)
    page, moved = window.boards.page, []
    page.canvas.centre(QPointF(500, 250), 1)
    tiles = page.stage.tiles.values()
    await until(lambda: len(tiles) == 2 and all(t.body and t.body.view for t in tiles), timeout=60)

    class Paints(QObject):
        def eventFilter(self, watched, event):
            if event.type() == QEvent.Type.Paint and moved:
                at = moved.pop()
                QTimer.singleShot(0, lambda: print(at, monotonic(), flush=True))
            return False

    paints = Paints()
    next(t for t in tiles if t.object_id == area.id).body.view.canvas.installEventFilter(paints)
    await asyncio.sleep(3)
    area.watch(lambda _: moved.append(monotonic()))
    print("ready", flush=True)
    await asyncio.Future()


async def main(rows, edits):
    chance = random.Random(1)
    with tempfile.TemporaryDirectory() as home:
        await Profile(f"{home}/mine").create_team("Benchmark")
        team = await open_team(f"{home}/mine")
        table, area = team.create("table", "Clues"), team.create("map", "Area")
        for title in ("Name", "Latitude", "Longitude", "Note"):
            table.add_column(title)
        for start in range(0, rows, 1000):
            block = [
                [f"Clue {n}", f"{46 + chance.random():.6f}", f"{8 + chance.random():.6f}", "seen"]
                for n in range(start, min(start + 1000, rows))
            ]
            table.paste(start, 0, block)
        area.wire(table)
        board = team.create(Board, "Search")
        board.place(table, 0, 0, 480, 500)
        board.place(area, 500, 0, 500, 500)
        flags = "--rows", str(rows), "--teammate", f"{home}/theirs", str(await team.invite())
        mate = await asyncio.create_subprocess_exec(
            sys.executable, "-m", __spec__.name, *flags, stdout=asyncio.subprocess.PIPE
        )
        try:
            assert await mate.stdout.readline() == b"ready\n"
            delays = []
            for _ in range(edits):
                row, text, began = (
                    chance.randrange(rows),
                    f"{46 + chance.random():.6f}",
                    monotonic(),
                )
                table.set_cell(row, "Latitude", text)
                line = await asyncio.wait_for(mate.stdout.readline(), PATIENCE_S)
                delays.append([1000 * (float(each) - began) for each in line.split()])
                await asyncio.sleep(0.1)
        finally:
            mate.kill()
            await mate.wait()
            await team.close(hand_over=False)
    print(f"| A change in {rows:,} rows, ms | Median | p99 | Target |\n|---|---|---|---|")
    labels = "To the marker", "To the painted map"
    for label, each in zip(labels, zip(*delays, strict=True), strict=True):
        p99 = quantiles(each, n=100, method="inclusive")[-1]
        print(f"| {label} | {median(each):.1f} | {p99:.1f} | p99 under {TARGET_MS} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000)
    parser.add_argument("--edits", type=int, default=300)
    parser.add_argument("--teammate", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.teammate:
        import qasync
        from PySide6.QtWidgets import QApplication

        from ui.launch import managing_memory

        application = QApplication([])
        with managing_memory(), qasync.QEventLoop(application) as loop:  # as the window runs
            loop.run_until_complete(teammate(*arguments.teammate, arguments.rows))
    else:
        asyncio.run(main(arguments.rows, arguments.edits))
