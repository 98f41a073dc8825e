"""Seeking and dragging on a long board, through the real window; opening it; and its memory.

The board has 20 tiles, all in sight: 8 plots, 2 readouts, 2 maps, 3 tables, 2 documents, 2 notes
and a chat. At --size 1 it holds 12 hours, 100,000 edits and 100 million samples. A seek ends when
the board has caught up, every plot shows that moment's rows, and the window has been painted.

From the top of the checkout: python -m benchmarks.replay.seek [--size 0.1]
"""

import argparse
import asyncio
import cProfile
import os
import random
import statistics
import tempfile
import time

os.environ["MUSTER_INTERFACES"] = "lo"
os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

import numpy as np
import psutil
import qasync
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from live_objects import Profile, Series
from live_objects.testing import SimulatedTeam, until
from ui import kit
from ui.launch import managing_memory
from ui.window import TeamWindow

TYPES = ["feed"] * 10 + ["map"] * 2 + ["table"] * 3 + ["document"] * 2 + ["note"] * 2 + ["chat"]
CHANNELS, BATCH_S = 4, 2
LEFT = Qt.MouseButton.LeftButton


def edit(obj, number, chance, markers):
    if obj.type == "map":
        spot = 46 + chance.random() / 20, 8 + chance.random() / 20
        if len(mine := markers.setdefault(obj.id, [])) >= 200:
            obj.remove(mine.pop(0))
        mine.append(obj.add_marker(spot, f"Clue {number}"))
    elif obj.type == "table":
        obj.paste(chance.randrange(60), chance.randrange(3), [[number]])
    elif obj.type == "chat":
        obj.say(f"Message {number}")
    elif obj.type == "document":
        obj.insert(len(obj.text), "\n" if chance.random() < 0.1 else "word ")
    else:
        obj.replace(0, 1 if len(obj.text) > 200 else 0, chance.choice("abc "))


async def record(crew, size):
    """Returns the first and last time of the board's life."""
    team, chance, markers = crew[0], random.Random(1), {}
    await until(team.objects)
    board = await team.get(team.objects()[0].id)
    objects = [team.create(kind, f"{kind} {number}") for number, kind in enumerate(TYPES)]
    for number, obj in enumerate(objects):
        tile = board.place(obj, number % 5 * 420, number // 5 * 300, 400, 280)
        if number in (8, 9):
            board.set_view(tile.id, "Readout")
    team.flush()
    first, batches = team.clock.now(), round(12 * 3600 * size / BATCH_S)
    rows, noise, edits = round(1e8 * size / batches / 10 / CHANNELS), np.random.default_rng(1), 0
    for batch in range(batches):
        await crew.suspend(BATCH_S)
        times = team.clock.now() + np.linspace(-BATCH_S, 0, rows, endpoint=False)
        for feed in objects[:10]:
            waves = {f"p{n}": np.sin(times / 40 + n) + noise.random(rows) for n in range(CHANNELS)}
            feed.extend(Series(times, waves, {}))
        while edits < 1e5 * size * (batch + 1) / batches:
            edit(chance.choice(objects[10:]), edits := edits + 1, chance, markers)
            team.flush()
        team.flush()
        if batch % 20 == 0:
            await team.saved()
    await team.saved()
    return first, team.clock.now()


def plots(window):
    tiles = window.boards.page.stage.tiles.values()
    feeds = [tile for tile in tiles if tile.look.name.startswith("feed")]
    return [tile.body and tile.body.view for tile in feeds]


def shows(view, moment):
    """Whether its newest row is that moment's."""
    channels = view.cache.channels.values() if view and not view.cache.reloading else ()
    taken = (channel.provenance.taken or 0 for channel in channels)
    return any(-0.01 < moment - each < 2 * BATCH_S + 1 for each in taken)


async def painted(window, moment):
    await window.playback.caught_up()
    async with asyncio.timeout(120):
        while not all(shows(view, moment) for view in plots(window)):
            await asyncio.sleep(0.001)
    for view in plots(window):  # it may be resting between frames
        if view._frame.isActive():
            await asyncio.sleep(view._frame.remainingTime() / 1000)
    for _ in range(3):  # Qt passes an update from the widget to the scene, and on to the window
        await asyncio.sleep(0.001)


def spot(window, moment):
    track = window.time_bar.timeline
    return QPoint(round(track.x_of(moment)), track.height() - 4)


async def seek(window, first, last, count, clock):
    chance, taken = random.Random(2), []
    for _ in range(count):
        at, started = spot(window, chance.uniform(first + 30, last)), clock()
        QTest.mouseClick(window.time_bar.timeline, LEFT, pos=at)
        await painted(window, window.playback.time)
        taken.append((clock() - started) * 1000)
    return statistics.median(taken), statistics.quantiles(taken, n=20)[-1]


async def drag(window, start, end, clock):
    """Moments shown each second by the board, and by a plot, in a drag of three seconds."""
    track, frames = window.time_bar.timeline, []
    cache, drawn = plots(window)[0].cache, set()
    reloaded = cache.reloaded

    def note_plot():
        drawn.update(channel.provenance.taken for channel in cache.channels.values())

    cache.reloaded = lambda: (note_plot(), reloaded())
    QTest.mousePress(track, LEFT, pos=spot(window, start))
    await painted(window, window.playback.time)
    window.playback.shown.connect(count := lambda: frames.append(None))
    began, started = time.perf_counter(), clock()
    while (part := (time.perf_counter() - began) / 3) < 1:
        QTest.mouseMove(track, spot(window, start + (end - start) * part))
        await asyncio.sleep(0.008)
        note_plot()
    spent_s, cache.reloaded = clock() - started, reloaded
    window.playback.shown.disconnect(count)
    QTest.mouseRelease(track, LEFT, pos=spot(window, end))
    return len(frames) / spent_s, len(drawn) / spent_s


def memory_mb():
    return psutil.Process().memory_info().rss / 1e6


async def main(size, seeks, clock, profile):
    kit.apply_theme(False)
    async with SimulatedTeam(1) as crew:
        first, last = await record(crew, size)
        with tempfile.TemporaryDirectory() as home:
            await crew.stop(0)
            before, started = memory_mb(), clock()
            window = TeamWindow(await crew.start(0), Profile(home))
            window.resize(1920, 1080)
            window.show()
            await until(lambda: window.boards.page and any(shows(v, last) for v in plots(window)))
            print(f"| {12 * size:g} hours | Result | Target |\n|---|---|---|")
            print(f"| First plot | {clock() - started:.2f} s | 1 s |")
            await painted(window, last)
            await until(lambda: window.boards.page.stage.ready)
            print(f"| All 20 tiles | {clock() - started:.2f} s | |")
            print(f"| Memory, live | {memory_mb() - before:.0f} MB more | the same at any size |")
            started = clock()
            window.playback.go(last)
            await painted(window, last)
            await until(lambda: window.boards.page.stage.ready)
            print(f"| Into replay | {clock() - started:.2f} s | |")
            if profile:
                (profiler := cProfile.Profile()).enable()
            median, slow = await seek(window, first, last, seeks, clock)
            print(f"| A seek: median, p95 | {median:.0f} ms, {slow:.0f} ms | p95 100 ms |")
            middle = (first + last) / 2
            for way, end in (("forwards", last), ("back", first + 30)):
                rate, of_plots = await drag(window, middle, end, clock)
                print(f"| Dragging {way} | {rate:.1f} frames a second; plots {of_plots:.1f} | 30 |")
            print(f"| Memory, replay | {memory_mb() - before:.0f} MB more | the same at any size |")
            if profile:
                profiler.dump_stats(profile)
            await window.shut()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=float, default=1)
    parser.add_argument("--seeks", type=int, default=60)
    parser.add_argument("--cpu", action="store_true", help="count this process's CPU time")
    parser.add_argument("--profile", metavar="FILE", help="save a profile of seeking and dragging")
    arguments = parser.parse_args()
    application = QApplication([])
    application.setQuitOnLastWindowClosed(False)
    with managing_memory(), qasync.QEventLoop(application) as loop:  # as the window runs
        clock = time.process_time if arguments.cpu else time.perf_counter
        loop.run_until_complete(main(arguments.size, arguments.seeks, clock, arguments.profile))
