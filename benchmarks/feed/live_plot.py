"""Frames a second, and the share of a core, for one plot of many live channels at a kilohertz.

The time counts reading, drawing and painting, less that of publishing with no plot open.

From the top of the checkout: python -m benchmarks.feed.live_plot [--channels N] [--quick]
"""

import argparse
import asyncio
import os
import time

import numpy as np
from PySide6.QtCore import QEvent, QObject
from PySide6.QtWidgets import QApplication

from live_objects import Series
from live_objects.testing import LoneTile, SimulatedTeam, until
from plugins.feed.views.plot import PlotView
from ui.event_loop import EventLoop

RATE_HZ, BATCH_S, WINDOW_S = 1000, 0.02, 10


class Frames(QObject):
    count = 0

    def eventFilter(self, watched, event):
        self.count += event.type() == QEvent.Type.Paint
        return False


async def publish(feed, channels):
    chance, phases = np.random.default_rng(1), np.arange(channels)[:, None]
    began, sent = time.monotonic() - WINDOW_S, 0
    while True:
        due = int((time.monotonic() - began) * RATE_HZ)
        seconds, sent = np.arange(sent, due) / RATE_HZ, due
        values = 10 * np.sin(seconds + phases) + chance.normal(size=(channels, len(seconds)))
        feed.extend(Series(seconds, {f"c{n}": each for n, each in enumerate(values)}, {}, True))
        await asyncio.sleep(BATCH_S)


async def share_of_a_core(seconds):
    cpu, wall = time.process_time(), time.monotonic()
    await asyncio.sleep(seconds)
    return (time.process_time() - cpu) / (time.monotonic() - wall)


async def main(channels, seconds):
    async with SimulatedTeam(1) as crew:
        feed = crew[0].create("feed", "Rig")
        publishing = asyncio.create_task(publish(feed, channels))
        await asyncio.sleep(0.5)
        alone = await share_of_a_core(seconds / 3)
        with LoneTile(crew[0], {"plot/window": f"{WINDOW_S} s"}) as tile:
            tile.settings["channels"] = [f"{feed.id}/c{n}" for n in range(channels)]
            view = PlotView(feed, tile)
            view.resize(1200, 600)
            view.show()
            await until(lambda: len(view.visible) == channels and not view.upkeep.lacks_detail)
            await asyncio.sleep(0.5)
            view.chart.viewport().installEventFilter(frames := Frames())
            share = await share_of_a_core(seconds) - alone
            view.close()
        publishing.cancel()
    print("| Benchmark | Result | Target |\n|---|---|---|")
    print(
        f"| {channels} live channels at 1 kHz on one plot | {frames.count / seconds:.0f} frames a "
        f"second, on {share:.2f} of a core | 30, on under 0.5 |"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--channels", type=int, default=64)
    parser.add_argument("--quick", action="store_true", help="a short run, to see that it works")
    options = parser.parse_args()
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    application = QApplication([])
    application.setQuitOnLastWindowClosed(False)
    with EventLoop(application) as loop:
        asyncio.set_event_loop(loop)
        loop.run_until_complete(main(options.channels, 3 if options.quick else 45))
