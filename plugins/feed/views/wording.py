"""Values, ages and times as the views spell them."""

import math
from datetime import UTC, datetime, timedelta

from live_objects import wording

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_TIME_UNITS = ((0, "s", 1e-3), (6, "µs", 1e-6), (9, "ns", 1e-9), (12, "ps", 1e-15))


def value_text(value: float | str | None, column: str = "") -> str:
    """Six figures, without an exponent for any ordinary size. A coordinate needs more."""
    if not isinstance(value, float):
        return " ".join(value.split()) if value else "–"
    if column in ("lat", "lon") and abs(value) <= 180:
        text = f"{value:.6f}"
    else:
        text = f"{value:.0f}" if 1e5 <= abs(value) < 1e12 else f"{value + 0.0:.6g}"
    return text.replace("-", "−", 1) if value < 0 else text


def with_unit(text: str, unit: str) -> str:
    return f"{text} {unit}" if unit not in ("", "°") else text + unit


def age_text(age_s: float | None) -> str:
    return wording.ago(age_s) if age_s else ""


def decimals_for(step: float) -> int:
    return min(15, max(0, -math.floor(math.log10(step) + 1e-9)))


def time_unit(seconds: float) -> tuple[int, str]:
    """The unit that suits an elapsed time, and the power of ten of it that makes a second."""
    return next((each[:2] for each in _TIME_UNITS if abs(seconds) >= each[2]), (0, "s"))


def wall_clock(seconds: float, offset_s: float) -> datetime | None:
    try:
        return _EPOCH + timedelta(seconds=seconds + offset_s)
    except OverflowError:
        return None


def clock_text(moment: datetime, decimals: int) -> str:
    return f"{moment:%H:%M:%S.%f}"[: 9 + min(decimals, 6)].rstrip(".")


def time_text(seconds: float, offset_s: float | None, decimals: int = 3) -> str:
    """A moment in full. With no offset from UTC, it is elapsed time."""
    if offset_s is None:
        power, unit = time_unit(seconds)
        return f"{seconds * 10**power:.6g} {unit}" if power else f"{seconds:.{decimals}f} s"
    moment = wall_clock(round(seconds, decimals), offset_s)
    return f"{moment:%Y-%m-%d} {clock_text(moment, decimals)}" if moment else ""


def local_offset_s(seconds: float) -> float:
    try:
        offset = datetime.fromtimestamp(seconds, UTC).astimezone().utcoffset()
    except (OverflowError, OSError, ValueError):
        return 0.0
    return offset.total_seconds() if offset else 0.0
