"""A key press in a document with live embeds, beside one with none; and a drop, to a teammate.

Both documents are tiles in real windows, and take turns key by key. The embeds are maps, plots and
tables, and each plot's feed gets ten rows a second throughout.
"""

import argparse
import asyncio
import math
import os
import statistics
import tempfile
import time

os.environ["MUSTER_INTERFACES"] = "lo"
os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

import qasync
from key_press import Paints, paragraphs, press
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QApplication

from live_objects import Board, Profile
from live_objects.testing import SimulatedTeam, until
from ui import kit
from ui.window import TeamWindow

TARGET = 1.5
KEYS = [Qt.Key.Key_A, Qt.Key.Key_B, Qt.Key.Key_Space, Qt.Key.Key_C, Qt.Key.Key_Backspace]


def make(team, number):
    obj = team.create(("map", "feed", "table")[number % 3], f"Object {number}")
    if obj.type == "map":
        for step in range(50):
            obj.add_marker((46 + step / 500, 8 + math.sin(step) / 20), f"Clue {step}")
    elif obj.type == "table":
        obj.paste(0, 0, [[row, "Ridge", "Channel 4"] for row in range(100)])
    return obj


async def publish(feeds):
    while True:
        for feed in feeds:
            feed.append({"level (m)": math.sin(time.monotonic())})
        await asyncio.sleep(0.1)


async def sit_down(team, home, board_id):
    """A window on a board, and the editor of the document that is there."""
    window = TeamWindow(team, Profile(home))
    window.resize(1280, 1000)
    window.show()
    await until(lambda: board_id in window.context.objects)
    window.boards.choose(board_id)
    await until(lambda: window.boards.page and window.boards.page.stage.board.id == board_id)
    page = window.boards.page
    page.canvas.centre(QPointF(350, 420), 1)
    tile = await until(lambda: next((t for t in page.stage.tiles.values() if t.body), None))
    page.stage.select([tile])
    return window, tile.body.view.editor


def built(editor):
    return [card for card in editor.cards.layer.cards.values() if card.isVisible() and card.body]


async def main(count, presses, clock):
    kit.apply_theme(False)
    async with SimulatedTeam(2) as crew:
        team, seats = crew[0], []
        objects = [make(team, number) for number in range(count)]
        publishing = asyncio.create_task(publish([o for o in objects if o.type == "feed"]))
        with tempfile.TemporaryDirectory() as home:
            for name in ("With", "Without"):
                document, board = team.create("document", name), team.create(Board, f"{name} board")
                for obj, words in zip(objects, paragraphs(10**9), strict=False):
                    document.add_line(words)
                    if name == "With":
                        document.embed(len(document.text), obj, size=(600, 240))
                board.place(document, 0, 0, 700, 840)
                seats.append(await sit_down(team, f"{home}/{name}", board.id))
            editors = [editor for _, editor in seats]
            await until(lambda: len(built(editors[0])) >= min(count, 3))
            await compare(seats, count, presses, clock)
            publishing.cancel()
            board = await team.get("With board")
            seats.append(await sit_down(crew[1], f"{home}/mate", board.id))
            await reach(crew, editors[0].model, seats[-1][1], objects[:3])
            for window, _ in seats:
                await window.shut()


async def compare(seats, count, presses, clock):
    times = [[], []]
    paints = [Paints(window.boards.page.canvas) for window, _ in seats]
    for index in range(presses):
        for (_, editor), painted, taken in zip(seats, paints, times, strict=True):
            await asyncio.sleep(0.013)
            taken.append(await press(editor, painted, KEYS[index % 5], clock))
    ours, bare = map(statistics.median, times)
    slow = [statistics.quantiles(each, n=20)[-1] for each in times]
    print("| A key, ms: median (p95) | With | Without | Ratio | Target |\n|---|---|---|---|---|")
    print(
        f"| {count} live embeds, {len(built(seats[0][1]))} in sight | {ours:.2f} ({slow[0]:.2f}) "
        f"| {bare:.2f} ({slow[1]:.2f}) | {ours / bare:.2f}× | at most {TARGET}× |"
    )


async def reach(crew, document, theirs, objects):
    await crew.settle()
    for peer in crew:
        peer.impair(0.05)
    delays = []
    for obj in objects * 5:
        started, key = time.perf_counter(), document.embed(0, obj).key
        await until(lambda key=key: any(card.key == key for card in built(theirs)))
        delays.append(time.perf_counter() - started)
    print(
        f"\nAn embed is live for a teammate at 5% loss in at most {max(delays):.2f} s (target 1)."
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--embeds", type=int, default=20)
    parser.add_argument("--presses", type=int, default=200)
    parser.add_argument("--cpu", action="store_true", help="count this thread's CPU time")
    arguments = parser.parse_args()
    application = QApplication([])
    application.setQuitOnLastWindowClosed(False)
    with qasync.QEventLoop(application) as loop:
        clock = time.thread_time if arguments.cpu else time.perf_counter
        loop.run_until_complete(main(arguments.embeds, arguments.presses, clock))
