"""Durations, counts, names, sizes and times in the words that Muster's own tiles use."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Protocol

from ._user_text import one_line

__all__ = [
    "age",
    "ago",
    "count",
    "duration",
    "file_size",
    "listing",
    "local_time",
    "moment",
    "one_line",
    "printable",
    "shortened",
    "spelled",
    "stopwatch",
    "without_flags",
]

_MINUTE_S, _HOUR_S, _DAY_S = 60, 3600, 86_400
_LAST_TIME = 32_503_680_000  # the year 3000, which every platform can turn into a date


def duration(seconds: float) -> str:
    """A length of time in at most two units: "2.5 s", "1 min 40 s", "2 h 5 min", "3 days"."""
    if seconds < _MINUTE_S:
        return f"{seconds:.3g} s"
    if seconds >= 2 * _DAY_S:
        return count(int(seconds // _DAY_S), "day")
    large, small, step_s = ("min", "s", 1) if seconds < _HOUR_S else ("h", "min", _MINUTE_S)
    whole, rest = divmod(int(seconds // step_s), 60)
    return f"{whole} {large} {rest} {small}" if rest else f"{whole} {large}"


def age(seconds: float) -> str:
    """A duration that is still growing, so rounded down: "45 s", "1 min", "2 h 5 min"."""
    return duration(max(0, seconds - seconds % (1 if seconds < _MINUTE_S else _MINUTE_S)))


def ago(seconds: float) -> str:
    return f"{age(seconds)} ago"


def spelled(seconds: float) -> str:
    """A rough duration for a sentence: "100 seconds", "1 minute", "7 minutes", "3 days"."""
    for size, unit in ((_DAY_S, "day"), (_HOUR_S, "hour"), (_MINUTE_S, "minute")):
        if seconds >= 2 * size or seconds == size:
            return count(round(seconds / size), unit)
    return count(round(seconds), "second")


def stopwatch(seconds: float) -> str:
    """As a player shows it: "0:07", "12:30", "1:02:03"."""
    minutes, seconds = divmod(int(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"


def count(number: int, noun: str, plural: str = "") -> str:
    """Such as "1 row" and "1,200 rows". Give `plural` where it is not the noun and an s."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listing(names: Iterable[str], most: int = 3) -> str:
    """Distinct names, sorted: "Radio", "Planning and Radio", "Planning, Radio and 4 others"."""
    shown = sorted(set(names))
    if len(shown) > most:
        shown = [*shown[: most - 1], count(len(shown) - most + 1, "other")]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def file_size(size: float) -> str:
    """So many bytes: "12 bytes", "3.4 kB", "120 MB"."""
    for scale, unit in ((1e12, "TB"), (1e9, "GB"), (1e6, "MB"), (1e3, "kB")):
        if size >= 0.9995 * scale:
            return f"{size / scale:.3g} {unit}"
    return count(int(size), "byte")


def local_time(time: float) -> datetime:
    """A time in this laptop's zone. It never raises, whatever a teammate's clock said."""
    held = min(time, _LAST_TIME) if time > _DAY_S else _DAY_S  # Windows knows no zone before 1970
    return datetime.fromtimestamp(held, UTC).astimezone()


def moment(time: float, now: float | None = None) -> str:
    """Such as "2027-01-02 10:15:00", in this laptop's zone. On the day of `now`, "10:15:00"."""
    then = local_time(time)
    today = now is not None and then.date() == local_time(now).date()
    return f"{then:%H:%M:%S}" if today else f"{then:%Y-%m-%d %H:%M:%S}"


def printable(text: str) -> str:
    """For a terminal: a space for each character that does not print, and nothing trimmed."""
    return "".join(each if each.isprintable() else " " for each in text)


def shortened(text: str, most: int) -> str:
    """Text on one line of at most so many characters."""
    line = " ".join(text.split())
    return line if len(line) <= most else line[: most - 1] + "…"


_FLAG = re.compile(
    r"“[^”\n]*”|(?P<use>\buse )?(?P<open> \()?(?:muster feed )?(?<![\w-])--(?P<name>[a-z][a-z-]*)"
    r"(?:[ =](?P<value>[^\s()]*[^\s().,;:]))?(?P<close>\))?"
)


class _Option(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def label(self) -> str: ...
    @property
    def choices(self) -> Sequence[str]: ...


def without_flags(text: str, options: Iterable[_Option]) -> str:
    """A note for the window: each flag of these options is called what its field is."""
    known = {option.name: option for option in options}

    def reworded(found: re.Match[str]) -> str:
        if (option := known.get(found["name"] or "")) is None:  # or it is a quotation from the file
            return found[0]
        use, opening, value, closing = (found[k] or "" for k in ("use", "open", "value", "close"))
        field = f"“{option.label}”"
        if opening and closing and field in text[: found.start()].rpartition("\n")[2]:
            return ""
        is_value = value in (*option.choices, "none", "all", "each") or not value.isalpha()
        if not value or not (is_value or closing):
            return f"{use}{opening}{field} {value}".rstrip() + closing
        if use or (opening and closing):
            return f"{opening}set {field} to {value}{closing}"
        return f"{opening}{field} set to {value}{closing}"

    return _FLAG.sub(reworded, text)
