"""Making a typed time mean one moment on every laptop."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, time, timedelta, tzinfo
from zoneinfo import ZoneInfo

from live_objects import wording

_ZONELESS = re.compile(r"\s*\d{4}[-/]\d\d[-/]\d\d([ T][\d:.,]+)?\s*")
_OF_DAY = re.compile(r"\s*([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d))?\s*")
_FARTHEST = timedelta(hours=18)


def need_zone(texts: Iterable[str]) -> bool:
    return any(map(_ZONELESS.fullmatch, texts))


def zone_here() -> str:
    from tzlocal import get_localzone_name

    with suppress(LookupError, ValueError, OSError):
        return get_localzone_name() or ""
    return ""


def zone_named(name: str) -> tzinfo | None:
    with suppress(KeyError, ValueError, OSError):
        return ZoneInfo(name) if name else None
    return None


def dated(text: str, now: float, zone: str) -> str:
    """A time of day is today's, but around midnight that of the day before or after."""
    if not (found := _OF_DAY.fullmatch(text)):
        return text
    present = wording.local_time(now).astimezone(zone_named(zone)).replace(tzinfo=None)
    hour, minute, second = map(int, found.groups("0"))
    moment = datetime.combine(present, time(hour, minute, second))
    if abs(moment - present) > _FARTHEST:
        moment += timedelta(days=1 if moment < present else -1)
    return moment.isoformat(" ", "seconds" if found[3] else "minutes")
