"""Units of time, as headings and cells spell them."""

import math
import re
import statistics
from collections.abc import Sequence

from plugins.feed.names import words
from plugins.feed.reading import cells

UNITS_S = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "ps": 1e-12}
UNITS_S |= {"min": 60.0, "h": 3600.0, "days": 86400.0}
UNIT_WORDS = {
    word: unit
    for unit, spellings in {
        "s": "s sec secs second seconds",
        "ms": "ms msec msecs millis millisec millisecond milliseconds",
        "us": "us µs μs usec usecs micros microsec microsecond microseconds",
        "ns": "ns nsec nsecs nanos nanosec nanosecond nanoseconds",
        "ps": "ps picosecond picoseconds",
        "min": "min mins minute minutes",
        "h": "h hr hrs hour hours",
        "days": "d day days",
    }.items()
    for word in spellings.split()
}
_DURATION = re.compile(r"([-+−]? ?[\d.,]+(?:[eE][-+]?\d+)?) ?([^\W\d]+)")
_SEVERAL = re.compile(r"(?:\d[\d.,]{0,20} ?[a-z]{1,7} ?){2,4}")
_LASTS = re.compile(r"(?:.* )?(?:duration|uptime|elapsed|time)|interval|period|wait")
_EPOCH_RANGE_S = (6e8, 4.2e9)  # 1989 to 2103


def seconds_in(text: str, comma: bool = False) -> float:
    """The seconds in "-500 ns", "2.5min" or "1m30s"; NaN for anything else."""
    if not (found := _DURATION.fullmatch(text := text.strip())) and _SEVERAL.fullmatch(text):
        return sum(seconds_in(part[0], comma) for part in _DURATION.finditer(text))
    unit = ("min" if found[2] == "m" else UNIT_WORDS.get(found[2].lower())) if found else None
    if not found or not unit or (count := cells.number(found[1], comma)) is None:
        return math.nan
    return count / round(1 / UNITS_S[unit]) if UNITS_S[unit] < 1 else count * UNITS_S[unit]


def in_minutes(name: str, sample: Sequence[str]) -> bool:
    """Whether "5m" in this column is minutes, and not metres."""
    units = map(cells.unit_of, sample[:100])
    return bool(_LASTS.fullmatch(" ".join(words(name))) or UNIT_WORDS.keys() & units)


def unit_named(name: str, unit: str) -> str:
    """The unit of time that a column's heading gives, or nothing."""
    said = (UNIT_WORDS.get(word) for word in (unit.lower(), *reversed(words(name))))
    return next(filter(None, said), "")


def epoch_unit(values: Sequence[float]) -> str:
    """The unit in which these would be a likely time since 1970, or nothing."""
    typical = statistics.median_low(values) if values else 0
    low, high = _EPOCH_RANGE_S
    return next((u for u in ("s", "ms", "us", "ns") if low < typical * UNITS_S[u] < high), "")
