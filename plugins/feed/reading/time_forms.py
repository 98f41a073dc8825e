"""Works out the form of the columns that tell the time, and says what was assumed."""

import statistics
from collections.abc import Sequence
from datetime import tzinfo
from itertools import pairwise

from live_objects import MusterError
from plugins.feed.reading import dates, durations, time_columns
from plugins.feed.reading.clock import Calendar, Count, DateParts, Packed, RowClock, Stopwatch
from plugins.feed.reading.context import ParseContext, excerpt
from plugins.feed.reading.durations import UNITS_S
from plugins.feed.reading.field import LogField

_SERIAL_RANGE = (36_526, 55_000)  # 2000 to 2050, as a spreadsheet counts days
_SERIAL_EPOCH_S = -25_569 * 86_400.0
_ORDERS = ("day-first", "month-first", "year-first")


def clock_of(
    columns: tuple[int, ...], fields: Sequence[LogField], context: ParseContext
) -> RowClock:
    used = [fields[column] for column in columns]
    label = "Time: " + " + ".join(excerpt(field.name) for field in used)
    if len(used) > 2:
        context.note(f"{label}, as the parts of a date.")
        return DateParts(columns, zone=_zone(used, context))
    if len(used) == 2 or used[0].dated or _is_packed_day(used[0], context):
        context.note(f"{label}, as dates.")
        return _calendar(columns, used, context)
    if used[0].of_day:
        context.note(f"{label}, as hours, minutes and seconds with no date.")
        return Stopwatch(columns)
    return _count(columns, used[0], label, context)


def _is_packed_day(field: LogField, context: ParseContext) -> bool:
    named = "date" in field.name.lower() and not context.option("time-unit")
    return named and bool(time_columns.packed_orders(field)) and len(field.sample[0]) > 5


def _count(
    columns: tuple[int, ...], field: LogField, label: str, context: ParseContext
) -> RowClock:
    values = field.numbers
    if not values:
        example = excerpt(field.sample[0]) if field.sample else "nothing"
        raise MusterError(f"Column {excerpt(field.name)} holds {example}, which is not a time.")
    chosen = context.option("time-unit")
    if chosen and chosen not in UNITS_S:
        raise MusterError(f"--time-unit must be one of {', '.join(UNITS_S)}.")
    unit = chosen or durations.unit_named(field.name, field.unit)
    serial = _SERIAL_RANGE[0] < values[0] < _SERIAL_RANGE[1]
    if serial and (unit == "days" or (not unit and "date" in field.name.lower())):
        context.guesses["time-unit"] = "days"
        context.note(f"{label}, as a spreadsheet's serial dates, in UTC.")
        context.utc_offset_s = 0
        return Count(columns, False, unit_s=86_400, epoch_s=_SERIAL_EPOCH_S, comma=field.comma)
    if not unit:
        unit, other = _unit_by_size(values, context.wall_s())
        if other or serial:
            what = f"If it counts {other}" if other else "If it is a spreadsheet's serial date"
            context.note(
                f"{excerpt(field.sample[0])} is ambiguous: it was read as "
                f"{'seconds' if unit == 's' else unit}. {what}, use --time-unit {other or 'days'}."
            )
    context.guesses["time-unit"] = unit
    relative = durations.epoch_unit(values) != unit
    context.note(f"{label}, as {unit} {'elapsed' if relative else 'since 1970'}.")
    return Count(columns, relative, unit_s=UNITS_S[unit], comma=field.comma)


def _unit_by_size(values: Sequence[float], now_s: float) -> tuple[str, str]:
    """The likeliest unit of a bare count, and the next likeliest if there is room for doubt."""
    epoch = durations.epoch_unit(values)
    steps = [b - a for a, b in pairwise(values) if b > a]
    step = statistics.median_low(steps) if steps else 0
    if step < 100 or not all(map(float.is_integer, values)):
        return epoch or "s", ""
    # A logger that counts seconds and waits so long between rows waits for whole minutes.
    slow = step % 60 == 0 and (step % 1000 != 0 or step % 3600 == 0)
    recent = epoch and 1e9 < values[-1] * UNITS_S[epoch] < now_s + dates.DAY_S
    steady = 2 * sum(abs(each - step) < step / 10 for each in steps) > len(steps)
    if slow or recent or (epoch and (epoch != "s" or step < 1000 or not steady)):
        return epoch or "s", ""
    if values[0] < 1e6 or step < 1000:  # as seconds, under 12 days from its start
        return "s", "ms"
    return ("us", "ms") if step < 1e7 else ("ns", "us")


def _calendar(
    columns: tuple[int, ...], used: Sequence[LogField], context: ParseContext
) -> RowClock:
    chosen = context.option("dates")
    if chosen not in ("", *_ORDERS):
        raise MusterError("--dates must be day-first, month-first or year-first.")
    if width := time_columns.packed_digits(used[1]) if len(used) == 2 else 0:
        clock = dates.packed_time(used[1].sample[0], width)
        context.note(f"{excerpt(used[1].sample[0])} was read as the time of day {clock}.")
    if orders := time_columns.packed_orders(used[0]) if not used[0].dated else []:
        order = chosen or _packed_order(used[0], orders, context)
        return Packed(
            columns, zone=_zone(used, context, context.wall_s()), order=order, width=width or 6
        )
    texts = [" ".join(row) for row in zip(*(field.sample for field in used), strict=False)]
    if width:
        texts = list(used[0].sample)
    day_first, sure = dates.guess_day_first(texts)
    if chosen == "year-first" and day_first is not None:
        raise MusterError("--dates year-first is for dates of digits alone, such as 250706.")
    if chosen in _ORDERS[:2]:
        day_first, sure = chosen == "day-first", True
    elif not sure and context.guesses.get("dates"):  # as under an earlier line of names
        day_first = context.guesses["dates"] == "day-first"
    if day_first is not None:
        order, other = _ORDERS[:2][:: 1 if day_first else -1]
        _say_order(texts[0] if texts else "", order, "" if sure else other, context)
    first = next(filter(None, map(dates.any_stamp, texts)), None)
    if first and first.offset_s is not None:
        where = dates.zone(context.option("zone") or "UTC")
    else:
        where = _zone(used, context, first.seconds if first else 0)
    if width:
        return Packed(columns, zone=where, day_first=day_first is not False, width=width)
    return Calendar(columns, zone=where, day_first=day_first is not False)


def _packed_order(field: LogField, orders: Sequence[str], context: ParseContext) -> str:
    """The order that is not in the future, then runs most smoothly, then is most recent."""

    def oddness(order: str) -> tuple[bool, float, float]:
        stamps = (dates.stamp(dates.packed_date(cell, order), True) for cell in field.sample)
        days = [found.seconds for found in stamps if found]
        travel = sum(abs(b - a) for a, b in pairwise(days))
        return max(days) > context.wall_s() + dates.DAY_S, travel, -max(days)

    order, *others = sorted(orders, key=oddness)
    _say_order(field.sample[0], order, others[0] if others else "", context)
    return order


def _say_order(example: str, order: str, other: str, context: ParseContext) -> None:
    context.guesses["dates"] = order
    context.note(
        f"The date {excerpt(example)} is ambiguous: it was read {order}. "
        f"If that is wrong, use --dates {other}."
        if other
        else f"Dates are {order}."
    )


def _zone(used: Sequence[LogField], context: ParseContext, wall_s: float = 0) -> tzinfo | None:
    name = context.option("zone")
    if name:
        context.note(f"Times are in the zone {name}.")
    elif name := _zone_in_heading(used):
        context.note(
            "The heading says that times are local, so they were read in this laptop's zone "
            "(--zone changes that)."
            if name.lower() == "local"
            else f"Times are in the zone {name}, as the heading says (--zone changes that)."
        )
    else:
        context.note("The times name no zone, so they were read as UTC (--zone changes that).")
    context.guesses["zone"] = name or "UTC"
    where = dates.zone(name or "UTC")
    if where is not None:
        context.utc_offset_s = dates.offset_at(wall_s, where)
    return where


def _zone_in_heading(used: Sequence[LogField]) -> str:
    name = dates.zone_in(" ".join(f"{field.name} {field.unit}" for field in used))
    try:
        dates.zone(name or "UTC")
    except MusterError:
        return ""
    return name
