"""Keeps this member's `battery` attribute, a percentage, up to date."""

import asyncio
from contextlib import suppress

from live_objects import MusterError, Team

_EVERY_S = 60.0


async def report_battery(team: Team) -> None:
    while (percent := _percent()) is not None:
        with suppress(MusterError):  # an owner has reserved the name
            team.attributes.set("battery", percent)
        await asyncio.sleep(_EVERY_S)


def _percent() -> int | None:
    import psutil

    try:
        battery = psutil.sensors_battery()
    except (AttributeError, OSError):  # not every system can tell
        return None
    return None if battery is None else round(battery.percent)
