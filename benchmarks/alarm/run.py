"""From a sample over its limit to an alarm on every screen, at 5% loss, with video playing.

From the project's root: python -m benchmarks.alarm.run [--quick] [--screens N]
"""

import argparse
import asyncio
import json
import os
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import numpy as np

from live_objects import open_team
from live_objects.testing import until
from tests.ui.desktop.rig import Screen, make_team

SCREEN = Path(__file__).with_name("screen.py")
LOSS = 0.05
RULES = 20  # so that each stays within the limit on alerts a minute
TICK_S = 0.22  # not a multiple of the video's frame time
LIMIT = 1000
TARGET_MS = 100
PATIENCE_S = 60


async def furnish(team):
    feeds = [team.create("feed", f"Probe {number}") for number in range(RULES)]
    for feed in feeds:
        rule = team.create("rule", f"Limit of {feed.name}")
        await rule.when_above(feed, "load", LIMIT - 0.5)
        alerts = await rule.alert(severity="critical")
        feed.append({"load": 0})
    alerts.repeat_s = 0
    board, sharing = await team.get("Board"), await team.publish("video", "Gate", "test")
    board.place(sharing.object, 0, 0, 640, 400)
    board.place(alerts, 660, 0, 380, 400)
    return feeds


async def measure(display, homes, count):
    """When each sample was published, and what each screen said."""
    await make_team(homes)
    async with open_team(homes[0]) as team:
        feeds, said, published = await furnish(team), [], []
        for place, home in enumerate(homes[1:]):
            screen = display.start(sys.executable, SCREEN, home, 1300 * place, LOSS)
            said.append([])
            lines = map(json.loads, screen.stdout)
            threading.Thread(target=said[-1].extend, args=[lines], daemon=True).start()
        async with asyncio.timeout(90):
            while not all(said):
                await asyncio.sleep(0.1)
        team.impair(LOSS)
        await asyncio.sleep(3)  # the transport takes a moment to notice the loss
        for number in range(count):
            published.append(time.monotonic())
            feeds[number % RULES].append({"load": LIMIT + number})
            feeds[(number + RULES // 2) % RULES].append({"load": 0})
            await asyncio.sleep(TICK_S)
        with suppress(TimeoutError):  # on a slow machine, a late banner is not a missed one
            await until(lambda: all(_values(lines[1:]) == count for lines in said), PATIENCE_S)
        await asyncio.sleep(1)  # for any that is shown twice
        return published, [list(lines[1:]) for lines in said]


def _values(lines):
    return len({line["value"] for line in lines})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--screens", type=int, default=2)
    options = parser.parse_args()
    os.environ["MUSTER_INTERFACES"] = "lo"
    count, size = 40 if options.quick else 640, f"{1300 * options.screens}x900"
    with tempfile.TemporaryDirectory() as folder, Screen(size) as display:
        names = ["Sensor", *(f"Screen {number}" for number in range(options.screens))]
        homes = [Path(folder, name) for name in names]
        published, said = asyncio.run(measure(display, homes, count))

    shown = np.full((options.screens, count), np.inf)
    for screen, lines in enumerate(said):
        for line in reversed(lines):
            shown[screen, line["value"] - LIMIT] = line["at"]
    delays_ms = 1000 * (shown.max(axis=0) - published)
    p50, p99, worst = np.percentile(delays_ms, [50, 99, 100], method="higher")
    missed = int(np.isinf(shown).sum())
    doubled = sum(map(len, said)) + missed - shown.size
    fps = min(
        (lines[-1]["frames"] - lines[0]["frames"]) / (lines[-1]["at"] - lines[0]["at"])
        for lines in said
    )
    print("| Measure | Result | Target | |\n|---|---|---|---|")
    for measured, result, target, met in [
        (
            f"Sample over its limit to a banner painted on all {options.screens} screens",
            f"p50 {p50:.0f} ms, p99 {p99:.0f} ms, worst {worst:.0f} ms, of {count}",
            f"p99 under {TARGET_MS} ms",
            p99 < TARGET_MS,
        ),
        ("Banners missed; shown twice", f"{missed}; {doubled}", "None", not missed and not doubled),
        (
            "Video meanwhile, on the slowest screen",
            f"{fps:.0f} frames a second",
            "Playing",
            fps > 5,
        ),
    ]:
        print(f"| {measured} | {result} | {target} | {'met' if met else 'missed'} |")


if __name__ == "__main__":
    main()
