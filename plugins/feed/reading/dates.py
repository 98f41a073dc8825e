"""Dates and times of day as loggers print them."""

import math
import re
from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple
from zoneinfo import ZoneInfo

from live_objects import MusterError

DAY_S = 86_400
_EPOCH = date(1970, 1, 1)
_MONTHS = {
    name: month
    for month, names in enumerate(
        (
            *("jan ene", "feb fév", "mar mär mrz", "apr avr abr", "may mai", "jun", "jul"),
            *("aug aoû ago", "sep", "oct okt", "nov", "dec dez déc dic"),
        ),
        1,
    )
    for name in names.split()
}
_MONTH_NAME = r"[^\W\d_]{3,9}"
_DATE = (
    rf"\d{{1,4}}[-/.]\d{{1,2}}[-/.]\d{{1,4}}|\d{{1,4}}[-/. ]{{0,2}}{_MONTH_NAME}[-/., ]{{0,2}}"
    rf"\d{{1,4}}|{_MONTH_NAME}\.? \d{{1,2}},? \d{{4}}"
)
_TIME = r"(\d{1,4}):(\d{1,2})(?::(\d{1,2}))?([.,]\d{1,12})? ?([ap]\.?m\.?)?"
_OFFSET = r"([-+])(\d{1,2}):?(\d\d)?"
_STAMP = re.compile(rf"({_DATE})(?:(?:T|,? |_){_TIME} ?(Z|UTC|GMT)? ?(?:{_OFFSET})?)?", re.I)
_TIME_ALONE = re.compile(_TIME, re.I)
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ", re.I)
_DIGITS = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)?")
# Only the abbreviations that stand for one zone: CST and IST each stand for three.
_ZONE_HOURS = {"WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9}
_ZONE_HOURS |= {"EDT": -4, "EST": -5, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8}
_ZONE_HOURS |= {"CDT": -5, "AKDT": -8, "AKST": -9, "HST": -10, "MSK": 3, "KST": 9, "SAST": 2}
_ZONE_HOURS |= {"AWST": 8, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13, "MEZ": 1, "MESZ": 2}
_ZONE_HOURS |= {"BST": 1}
_RESPELLINGS = (
    (_WEEKDAY, ""),
    (re.compile(r"(?<=\d) \([^\W\d][\w ]*\)$"), ""),  # JavaScript's "(Pacific Daylight Time)"
    (re.compile(r"(/[a-z]{3}/\d{4}):", re.I), r"\1 "),  # a web server's "06/Jul/2025:14:00:00"
    (re.compile(r"(\d:\d\d:\d\d):(\d{3})\b"), r"\1.\2"),
    (re.compile(r"^(\d{4})(\d\d)(\d\d)[T_ -](\d\d):?(\d\d):?(\d\d)"), r"\1-\2-\3T\4:\5:\6"),
    (re.compile(r"^([a-z]{3} \d\d?) (\d[\d:.]+(?: \S+){0,2}) (\d{4})$", re.I), r"\1 \3 \2"),
)
_ZONE_IN_HEADING = re.compile(
    r"(?:Africa|America|Antarctica|Asia|Atlantic|Australia|Europe|Indian|Pacific|US)/[\w/-]+"
    rf"|(?<![A-Za-z])(?:{'|'.join(_ZONE_HOURS)})(?![A-Za-z])|(?<![\w:])[-+][01]\d:\d\d"
    r"|(?i:(?<![a-z])local(?![a-z]))"
)
_NAMED_OFFSET = re.compile(rf"(?<![a-z])(?:UTC|GMT)(?![a-z]) ?(?:{_OFFSET})?", re.I)


class Stamp(NamedTuple):
    seconds: float  # since 1970 on the clock that wrote it
    offset_s: int | None  # that clock's offset from UTC, if it says
    has_time: bool


def stamp(text: str, day_first: bool) -> Stamp | None:
    """A date, with or without a time of day and a zone."""
    if not 6 <= len(text) <= 80:
        return None
    found = _STAMP.fullmatch(text) or _STAMP.fullmatch(_respell(text))
    if not found or (days := _days(found[1], day_first)) is None:
        return None
    if not found[2]:
        return Stamp(days * DAY_S, None, False)
    seconds = _seconds(*found.group(2, 3, 4, 5, 6))
    if not seconds < DAY_S + 1:
        return None
    offset = _offset_s(*found.group(8, 9, 10)) if found[7] or found[8] else None
    return Stamp(days * DAY_S + seconds, offset, True)


def any_stamp(text: str) -> Stamp | None:
    return stamp(text, True) or stamp(text, False)


def seconds_of(when: object) -> float:
    """A time that a script gave, in seconds; NaN if it is none.

    Text reads as it does in a file, in UTC unless it names a zone. A datetime with no zone is what
    `datetime.now()` gives, so it keeps Python's meaning: this laptop's zone.
    """
    try:
        if isinstance(when, str):
            given = datetime.fromisoformat(when)
            return given.replace(tzinfo=given.tzinfo or UTC).timestamp()
        return when.timestamp() if isinstance(when, datetime) else float(when)  # type: ignore[arg-type]
    except (TypeError, ValueError, OverflowError):
        return math.nan


def time_of_day(text: str) -> float:
    """The seconds in "16:24:2", "2:00 PM" or "01:02.5"; NaN for anything else."""
    found = _TIME_ALONE.fullmatch(text.strip())
    return _seconds(*found.groups()) if found else math.nan


def _respell(text: str) -> str:
    text = " ".join(text.split())
    if found := _DIGITS.fullmatch(text):
        return "{}-{}-{}T{}:{}:{}".format(*found.groups("00"))
    if " " not in text and ":" not in text and len(text) < len("20240315T120000"):
        return text
    for pattern, plain in _RESPELLINGS:
        text = pattern.sub(plain, text)
    clock, _, name = text.rpartition(" ")
    return f"{clock} {_ZONE_HOURS[name]:+03}:00" if name in _ZONE_HOURS else text


def latest_date(month_day: str, today: date) -> str:
    """The last "Jul 6" there has been, as ISO 8601 spells it. Nothing if there is no such day."""
    latest = today + timedelta(days=1)  # in a zone to the east
    for year in range(latest.year, latest.year - 9, -1):  # 29 February can be eight years back
        days = _days(f"{month_day} {year}", False)
        if days is not None and (found := _EPOCH + timedelta(days=days)) <= latest:
            return found.isoformat()
    return ""


def packed_date(text: str, order: str) -> str:
    """The date in "250706" or "20250706", spelt as ISO 8601 does. Other text stays as it is."""
    if not (text.isdecimal() and 5 <= len(text) <= 8):
        return text
    digits = text.zfill(len(text) + len(text) % 2)
    if order == "year-first":
        year, month, day = digits[:-4], digits[-4:-2], digits[-2:]
    else:
        year = digits[4:]
        day, month = (digits[:2], digits[2:4])[:: 1 if order == "day-first" else -1]
    return f"{year if len(year) == 4 else ('20' if year < '70' else '19') + year}-{month}-{day}"


def packed_time(text: str, width: int) -> str:
    """The time of day in "1400" or "90010.5", with colons. Other text stays as it is."""
    if not (found := re.fullmatch(r"(\d{1,6})([.,]\d+)?", text)):
        return text
    digits = found[1].zfill(width).ljust(6, "0")
    return f"{digits[:2]}:{digits[2:4]}:{digits[4:]}{found[2] or ''}"


def _seconds(hour: str, minute: str, second: str | None, part: str | None, half: str) -> float:
    if second is None and part:  # a stopwatch's minutes and seconds
        hour, minute, second = "0", hour, minute
    hours = int(hour) % 12 + 12 * (half[0] in "pP") if half else int(hour)
    if int(minute) > 59 or int(second or 0) > 60:
        return math.nan
    whole = hours * 3600 + int(minute) * 60 + int(second or 0)
    return float(f"{whole}.{part[1:]}") if part else whole


def _offset_s(sign: str | None, hours: str | None, minutes: str | None) -> int:
    return (-1 if sign == "-" else 1) * (int(hours or 0) * 3600 + int(minutes or 0) * 60)


@lru_cache(4096)
def _days(text: str, day_first: bool) -> int | None:
    parts = re.findall(r"\d+|[^\W\d_]+", text)
    if len(parts) != 3:
        return None
    first, second, third = parts
    if not first.isdecimal():
        month, day, year = first, second, third
    elif len(first) == 4:
        year, month, day = first, second, third
    elif day_first or not second.isdecimal():
        day, month, year = first, second, third
    else:
        month, day, year = first, second, third
    if len(year) not in (2, 4) or not year.isdecimal() or not day.isdecimal():
        return None
    century = 0 if len(year) == 4 else 2000 if int(year) < 70 else 1900
    month_number = int(month) if month.isdecimal() else _MONTHS.get(month[:3].lower(), 0)
    return days_since_1970(century + int(year), month_number, int(day))


def days_since_1970(year: int, month: int, day: int) -> int | None:
    try:
        return (date(year, month, day) - _EPOCH).days
    except (ValueError, OverflowError):
        return None


def guess_day_first(texts: Sequence[str]) -> tuple[bool | None, bool]:
    """Whether the day comes first (None if it makes no difference), and whether that is sure.

    A day above 12 settles it. Failing that, loggers step by days more often than by months,
    and AM/PM with slashes is an American habit.
    """
    readings = {
        order: [found.seconds for text in texts if (found := stamp(text, order))]
        for order in (True, False)
    }
    if len(readings[True]) != len(readings[False]):
        return len(readings[True]) > len(readings[False]), True
    if readings[True] == readings[False]:
        return None, True
    travel = {order: sum(abs(b - a) for a, b in pairwise(t)) for order, t in readings.items()}
    if abs(travel[True] - travel[False]) > 1:
        return travel[True] < travel[False], False
    return not ("/" in texts[0] and texts[0].upper().endswith("M")), False


def zone_in(heading: str) -> str:
    """The "GMT+01:00", "PDT", "Europe/Prague" or "local" in a heading, or nothing."""
    found = _NAMED_OFFSET.search(heading) or _ZONE_IN_HEADING.search(heading)
    return found[0].strip() if found else ""


def zone(name: str) -> tzinfo | None:
    """The zone so named; None stands for this laptop's."""
    if name.lower() == "local":
        return None
    try:
        if found := _NAMED_OFFSET.fullmatch(name) or re.fullmatch(_OFFSET, name):
            return timezone(timedelta(seconds=_offset_s(*found.groups())))
        return ZoneInfo(name)
    except (ValueError, KeyError, OSError):
        if name in _ZONE_HOURS:
            return timezone(timedelta(hours=_ZONE_HOURS[name]))
        raise MusterError(
            f"“{name}” is not a time zone. Use UTC, local, an offset such as +01:00, "
            "or a name such as Europe/Prague."
        ) from None


def offset_at(wall_s: float, where: tzinfo | None, fold: int = 0) -> float:
    """How far a wall clock in that zone is ahead of UTC when it shows `wall_s`.

    In the hour that comes twice each autumn, a `fold` of 1 means the second time.
    """
    if isinstance(where, timezone):
        return where.utcoffset(None).total_seconds()
    try:
        shown = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=wall_s)
        return wall_s - shown.replace(tzinfo=where, fold=fold).timestamp()
    except (ValueError, OverflowError, OSError):
        return 0.0
