"""Frames a second while panning and zooming a plot of ten million points.

A frame is a real wheel or key event, the redraw, and the turn of the event loop that paints it.
That is the window's own loop, and garbage is collected as it is there.

From the top of the checkout: python -m benchmarks.feed.pan_zoom [--quick]
"""

import argparse
import asyncio
import os
import time

import numpy as np
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QKeyEvent, QWheelEvent
from PySide6.QtWidgets import QApplication

from live_objects import Series
from live_objects.testing import LoneTile, SimulatedTeam, until
from plugins.feed.views.plot import PlotView
from ui.event_loop import EventLoop
from ui.launch import managing_memory

ROWS_AT_ONCE = 50_000


async def fill(feed, rows, channels):
    chance = np.random.default_rng(1)
    for start in range(0, rows, ROWS_AT_ONCE):
        seconds = np.arange(start, min(start + ROWS_AT_ONCE, rows)) / 10_000
        columns = {
            f"channel {n}": 10 * np.sin(seconds / 5 + n) + chance.normal(size=len(seconds))
            for n in range(channels)
        }
        feed.extend(Series(seconds, columns, {}, relative=True), live=False)
        await feed.drain()


def gestures(chart, notches):
    """From the whole run down to single samples and back, panning at every depth."""
    plain, spot = Qt.KeyboardModifier.NoModifier, QPointF(chart.width() * 0.4, 100)
    for turn, key in [(120, Qt.Key.Key_Right)] * notches + [(-120, Qt.Key.Key_Left)] * notches:
        wheel = QPoint(), QPoint(0, turn), Qt.MouseButton.NoButton, plain
        yield lambda w=wheel: chart.wheelEvent(
            QWheelEvent(spot, spot, *w, Qt.ScrollPhase.NoScrollPhase, False)
        )
        for _ in range(2):
            yield lambda k=key: chart.keyPressEvent(QKeyEvent(QKeyEvent.Type.KeyPress, k, plain))


async def measure(team, points, channels):
    feed, rows = team.create("feed", f"{channels} channels"), points // channels
    await fill(feed, rows, channels)
    with LoneTile(team) as tile:
        started = time.perf_counter()
        view = PlotView(feed, tile)
        view.resize(1200, 600)
        view.show()
        await until(lambda: view.refresh() or view.visible)
        first_s = time.perf_counter() - started
        await until(lambda: view.refresh() or not view.upkeep.lacks_detail, timeout=600)
        loaded_s = time.perf_counter() - started
        for _ in range(2):
            view.refresh()
            await asyncio.sleep(0)
        frames, sharp = [], []
        for gesture in gestures(view.chart, round(np.log(rows / 50) / np.log(1.25))):
            started = time.perf_counter()
            gesture()
            view.refresh()
            rough = view.upkeep.lacks_detail
            await asyncio.sleep(0)  # Qt paints, and a collection that is due counts
            frames.append(time.perf_counter() - started)
            if rough:
                await until(lambda: not view.upkeep.lacks_detail)
                sharp.append(time.perf_counter() - started)
        view.close()
    print(
        f"| Pan and zoom, {points:,} points in {channels} channel{'s' * (channels > 1)} "
        f"| {1 / np.mean(frames):.0f} frames a second; 95% within "
        f"{1000 * np.percentile(frames, 95):.0f} ms, the slowest {1000 * max(frames):.0f} ms | 30 |"
    )
    print(f"| … opening the plot | drawn in {first_s:.2f} s, in detail in {loaded_s:.2f} s | |")
    print(
        f"| … reading detail | {len(sharp)} times; the median "
        f"{1000 * np.median(sharp or [0]):.0f} ms, at most {1000 * max(sharp or [0]):.0f} ms | |"
    )


async def main(points):
    print("| Benchmark | Result | Target |\n|---|---|---|")
    async with SimulatedTeam(1) as crew:
        for channels in (1, 8):
            await measure(crew[0], points, channels)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a small run, to see that it works")
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    points = 400_000 if parser.parse_args().quick else 10_000_000
    application = QApplication([])
    application.setQuitOnLastWindowClosed(False)
    with managing_memory(), EventLoop(application) as loop:
        loop.run_until_complete(main(points))
