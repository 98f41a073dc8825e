"""This laptop's own load and battery."""

import asyncio
from collections.abc import Mapping

import psutil

from plugins.feed.model import Feed
from plugins.feed.options import INTERVAL
from plugins.feed.seat import Seat
from plugins.feed.sources.relay import Publish
from plugins.feed.sources.sink import Say


def open_laptop(spec: str, options: Mapping[str, str]) -> Publish:
    interval_s = INTERVAL.number(options, 0.05, 86_400) or 1

    async def publish(feed: Feed, say: Say) -> None:
        say(f"Publishing this laptop's load and battery every {interval_s:g} s.")
        with Seat().held() as seat:
            while True:
                row = await feed.offload(_measure, min(interval_s, 1.0))
                feed.current.publisher.add_row(row, None, relative=False, device="", seat=seat)
                await asyncio.sleep(max(0.0, interval_s - 1))

    return publish


def _measure(over_s: float) -> dict[str, float]:
    row = {"cpu (%)": psutil.cpu_percent(over_s), "memory (%)": psutil.virtual_memory().percent}
    try:
        battery = psutil.sensors_battery()
    except (AttributeError, OSError):  # not every system can tell
        battery = None
    if battery is not None:
        row["battery (%)"] = round(battery.percent, 1)
        row["plugged in"] = bool(battery.power_plugged)
    return row
