"""Finds which columns tell the time, and in what form, from their names and a sample."""

import math
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import tzinfo
from functools import cached_property
from itertools import pairwise

from live_objects import MusterError
from plugins.feed.names import names_identifier, names_time, words
from plugins.feed.reading import cells, dates
from plugins.feed.reading.clock import Arrival, Calendar, Count, DateParts, RowClock, Stopwatch
from plugins.feed.reading.context import ParseContext, excerpt

_UNITS_S = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "min": 60.0, "h": 3600.0, "days": 86400.0}
_UNIT_WORDS = {
    word: unit
    for unit, spellings in {
        "s": "s sec secs seconds",
        "ms": "ms msec millis milliseconds",
        "us": "us µs μs usec micros microseconds",
        "ns": "ns nsec nanos nanoseconds",
        "min": "min mins minutes",
        "h": "h hr hours",
        "days": "d days",
    }.items()
    for word in spellings.split()
}
_PART_NAMES = (
    ("year", "yr", "yyyy", "yy"),
    ("month", "mon", "mo", "mm"),
    ("day", "dy", "dd"),
    ("hour", "hr", "hh"),
    ("minute", "min", "mn", "mi", "mm"),
    ("second", "sec", "ss"),
)
_EPOCH_RANGE_S = (6e8, 4.2e9)  # 1989 to 2103
_SERIAL_RANGE = (36_526, 55_000)  # 2000 to 2050, as a spreadsheet counts days
_SERIAL_EPOCH_S = -25_569 * 86_400.0
_ROWS_TO_SEE_A_TREND = 8


@dataclass
class LogField:
    """A column, as far as the sample shows it."""

    name: str
    unit: str
    sample: Sequence[str]  # without the missing cells
    comma: bool = False
    named: bool = True

    def mostly(self, test: Callable[[str], object]) -> bool:
        probe = self.sample[:: max(1, len(self.sample) // 16)]
        return 2 * sum(bool(test(cell)) for cell in probe) > len(probe)

    @cached_property
    def numbers(self) -> list[float]:
        values = (cells.number(cell, self.comma) for cell in self.sample)
        found = [value for value in values if value is not None and math.isfinite(value)]
        return found if 2 * len(found) >= len(self.sample) else []


def find_clock(
    fields: Sequence[LogField], context: ParseContext, *, timed: bool = True
) -> RowClock:
    wanted = context.option("time").strip() if timed else "none"
    if wanted.lower() == "none":
        columns: tuple[int, ...] = ()
    else:
        columns = _chosen(fields, wanted) if wanted else _guess_columns(fields, context.live)
    if not columns:
        context.guesses["time"] = "none"
        fallback = "the time at which they arrive" if context.live else "their number, from 0"
        context.note(f"Time: no column tells it, so rows get {fallback} (--time picks a column).")
        return untimed(context)
    used = [fields[column] for column in columns]
    context.guesses["time"] = "+".join(field.name for field in used)
    label = "Time: " + " + ".join(excerpt(field.name) for field in used)
    if len(used) > 2:
        context.note(f"{label}, as the parts of a date.")
        return DateParts(columns, zone=_zone(used, context))
    if len(used) == 2 or used[0].mostly(dates.any_stamp):
        context.note(f"{label}, as dates.")
        return _calendar(columns, used, context)
    if used[0].mostly(_is_time_of_day):
        context.note(f"{label}, as hours, minutes and seconds with no date.")
        return Stopwatch(columns)
    return _count(columns, used[0], label, context)


def untimed(context: ParseContext) -> RowClock:
    return Arrival(wall_s=context.wall_s) if context.live else RowClock()


def _chosen(fields: Sequence[LogField], wanted: str) -> tuple[int, ...]:
    known = {str(index + 1): index for index in range(len(fields))}
    known |= {field.name.lower(): index for index, field in reversed(list(enumerate(fields)))}
    parts = [wanted] if wanted.lower() in known else wanted.replace(",", "+").split("+")
    for part in parts:
        if part.strip().lower() not in known:
            choices = ", ".join(excerpt(field.name) for field in fields[:12])
            raise MusterError(f"--time: there is no column {excerpt(part)}. There are {choices}.")
    return tuple(known[part.strip().lower()] for part in parts)


def _guess_columns(fields: Sequence[LogField], live: bool) -> tuple[int, ...]:
    named = [i for i, field in enumerate(fields) if field.named and names_time(field.name)]
    order = [*named, *(i for i in range(len(fields)) if i not in named)]
    counts = [i for i in named if fields[i].numbers and not _wanders(fields[i])]
    dated = [i for i in order if fields[i].mostly(dates.any_stamp)]
    clocks = [i for i in order if fields[i].mostly(_is_time_of_day)]
    # A date elsewhere in the row, under another name, may well be of something else.
    likely = {i for i, field in enumerate(fields) if i in named or not i or not field.named}
    full = [i for i in dated if fields[i].mostly(_has_time) and (i in named or not counts)]
    if full:
        return (full[0],)
    if dated and clocks and (dated[0] in likely or clocks[0] in likely):
        return dated[0], clocks[0]
    parts = _named_parts(fields) or _unnamed_parts(fields)
    if counts := [i for i in counts if i not in parts]:
        return (counts[0],)
    alone = [i for i in (*clocks, *dated) if i in likely]
    return parts or tuple(alone[:1]) or _leading_count(fields, live)


def _wanders(field: LogField) -> bool:
    """Whether a bare "t" goes down too often to be a time. It may be a temperature."""
    falls = sum(b < a for a, b in pairwise(field.numbers)) if field.name == "t" else 0
    return falls > max(1, len(field.numbers) // 5) and field.unit not in _UNIT_WORDS


def _has_time(cell: str) -> bool:
    found = dates.any_stamp(cell)
    return bool(found and found.has_time)


def _is_time_of_day(cell: str) -> bool:
    return not math.isnan(dates.time_of_day(cell))


def _named_parts(fields: Sequence[LogField]) -> tuple[int, ...]:
    found: list[int] = []
    for spellings in _PART_NAMES:
        matching = (i for i, field in enumerate(fields) if field.name.lower() in spellings)
        if (index := next((i for i in matching if i not in found), None)) is None:
            break
        found.append(index)
    return tuple(found) if len(found) >= 3 else ()


def _unnamed_parts(fields: Sequence[LogField]) -> tuple[int, ...]:
    """A run of whole numbers that can only be year, month, day, hour and minute."""

    def within(index: int, low: int, high: int) -> bool:
        values = fields[index].numbers if index < len(fields) else []
        return bool(values) and all(low <= v <= high and v.is_integer() for v in values)

    def day_of_year(index: int) -> bool:
        year, ordinal, month, day = (int(f.numbers[0]) for f in fields[index : index + 4])
        start = dates.days_since_1970(year, 1, 1) or 0
        return dates.days_since_1970(year, month, day) == start + ordinal - 1

    def month_to_minute(index: int) -> bool:
        ranges = enumerate(((1, 12), (1, 31), (0, 24), (0, 59)), index)
        return all(within(column, low, high) for column, (low, high) in ranges)

    for year in range(min(3, len(fields))):
        if fields[year].named or not within(year, 1950, 2100):
            continue
        skip = within(year + 1, 1, 366) and month_to_minute(year + 2) and day_of_year(year)
        month = year + 1 + skip
        if month_to_minute(month):
            minutes = list(zip(*(f.sample for f in fields[month : month + 4]), strict=False))
            has_seconds = len(set(minutes)) < len(minutes) and within(month + 4, 0, 60)
            return year, *range(month, month + 4 + has_seconds)
    return ()


def _leading_count(fields: Sequence[LogField], live: bool) -> tuple[int, ...]:
    """The first column, if it rises and nothing says that it is not a time."""
    first = fields[0]
    values = first.numbers
    if len(fields) < 2 or not values or names_identifier(first.name):
        return ()
    steps = [b - a for a, b in pairwise(values)]
    rises = sum(step < 0 for step in steps) <= len(steps) // 20 and values[-1] > values[0]
    if _epoch_unit(values) and (rises or not (steps or first.named)):
        return (0,)
    if first.named:
        return (0,) if (first.unit in _UNIT_WORDS or first.name == "T") and rises else ()
    steady = 2 * sum(step > 0 for step in steps) > len(steps)
    return (0,) if rises and steady and (not live or len(values) >= _ROWS_TO_SEE_A_TREND) else ()


def _epoch_unit(values: Sequence[float]) -> str:
    typical = statistics.median_low(values)
    low, high = _EPOCH_RANGE_S
    return next((u for u in ("s", "ms", "us", "ns") if low < typical * _UNITS_S[u] < high), "")


def _count(
    columns: tuple[int, ...], field: LogField, label: str, context: ParseContext
) -> RowClock:
    values = field.numbers
    if not values:
        example = excerpt(field.sample[0]) if field.sample else "nothing"
        raise MusterError(f"Column {excerpt(field.name)} holds {example}, which is not a time.")
    chosen = context.option("time-unit")
    if chosen and chosen not in _UNITS_S:
        raise MusterError(f"--time-unit must be one of {', '.join(_UNITS_S)}.")
    said = (_UNIT_WORDS.get(word) for word in (field.unit.lower(), *reversed(words(field.name))))
    unit = chosen or next(filter(None, said), "") or _epoch_unit(values)
    serial = _SERIAL_RANGE[0] < values[0] < _SERIAL_RANGE[1]
    if serial and (unit == "days" or (not unit and "date" in field.name.lower())):
        context.guesses["time-unit"] = "days"
        context.note(f"{label}, as a spreadsheet's serial dates, in UTC.")
        context.utc_offset_s = 0
        return Count(columns, False, unit_s=86_400, epoch_s=_SERIAL_EPOCH_S, comma=field.comma)
    if serial and not unit:
        context.note(
            f"{excerpt(field.sample[0])} is ambiguous: it was read as seconds. "
            "If it is a spreadsheet's serial date, use --time-unit days."
        )
    unit = context.guesses["time-unit"] = unit or "s"
    relative = _epoch_unit(values) != unit
    context.note(f"{label}, as {unit} {'elapsed' if relative else 'since 1970'}.")
    return Count(columns, relative, unit_s=_UNITS_S[unit], comma=field.comma)


def _calendar(
    columns: tuple[int, ...], used: Sequence[LogField], context: ParseContext
) -> RowClock:
    texts = [" ".join(row) for row in zip(*(field.sample for field in used), strict=False)]
    chosen = context.option("dates")
    if chosen not in ("", "day-first", "month-first"):
        raise MusterError("--dates must be day-first or month-first.")
    day_first, sure = (chosen == "day-first", True) if chosen else dates.guess_day_first(texts)
    if day_first is not None:
        order, other = ("day-first", "month-first")[:: 1 if day_first else -1]
        context.guesses["dates"] = order
        context.note(
            f"Dates are {order}."
            if sure
            else f"The date {excerpt(texts[0])} is ambiguous: it was read {order}. "
            f"If that is wrong, use --dates {other}."
        )
    first = next(filter(None, map(dates.any_stamp, texts)), None)
    if first and first.offset_s is not None:
        where = dates.zone(context.option("zone") or "UTC")
    else:
        where = _zone(used, context, first.seconds if first else 0)
    return Calendar(columns, zone=where, day_first=day_first is not False)


def _zone(used: Sequence[LogField], context: ParseContext, wall_s: float = 0) -> tzinfo | None:
    name = context.option("zone") or dates.zone_in(" ".join(f"{f.name} {f.unit}" for f in used))
    context.note(
        f"Times are in the zone {name}."
        if name
        else "The times name no zone, so they were read as UTC (--zone changes that)."
    )
    context.guesses["zone"] = name or "UTC"
    where = dates.zone(name or "UTC")
    if where is not None:
        context.utc_offset_s = dates.offset_at(wall_s, where)
    return where
