"""Numbers and times as a reader would say them. Times are in the analyst's own zone."""

import math
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

UNKNOWN = "–"


def moment(epoch_s: float) -> datetime:
    time = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=epoch_s)
    try:
        return time.astimezone()
    except (OSError, OverflowError, ValueError):  # Windows knows no zone before 1970
        return time


def clock(epoch_s: float | None) -> str:
    return UNKNOWN if epoch_s is None else f"{moment(epoch_s):%H:%M:%S}"


def date(epoch_s: float) -> str:
    time = moment(epoch_s)
    return f"{time.day} {time:%b %Y}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return UNKNOWN
    if seconds < 0.01:
        return f"{seconds * 1000:.1f} ms"
    if seconds < 0.9995:
        return f"{seconds * 1000:.0f} ms"
    if seconds < 59.5:
        return f"{seconds:.1f} s" if seconds < 9.95 else f"{seconds:.0f} s"
    if seconds < 3599.5:
        return _two_units(round(seconds), 60, "min", "s")
    if seconds < 48 * 3600:
        return _two_units(round(seconds / 60), 60, "h", "min")
    return f"{seconds / 86400:,.0f} days"


def _two_units(count: int, per: int, large: str, small: str) -> str:
    whole, rest = divmod(count, per)
    return f"{whole} {large} {rest} {small}" if rest else f"{whole} {large}"


def milliseconds(value: float | None) -> str:
    return duration(None if value is None else value / 1000)


def distance(metres: float) -> str:
    return f"{metres:.0f} m" if metres < 1000 else f"{metres / 1000:,.2f} km"


def number(value: float | None) -> str:
    if value is None or math.isnan(value):
        return UNKNOWN
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"


def percent(share: float | None) -> str:
    if share is None:
        return UNKNOWN
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def were(count: int, one: str) -> str:
    return f"{counted(count, one)} {'was' if count == 1 else 'were'}"


def printable(text: str) -> str:
    return "".join(each if each.isprintable() else " " for each in text)


def listed(names: Sequence[str]) -> str:
    shown = [*names[:5], f"{len(names) - 5} others"] if len(names) > 6 else list(names)
    return f"{', '.join(shown[:-1])} and {shown[-1]}" if len(shown) > 1 else "".join(shown)
