"""Gives a table its clock: which columns tell the time, in what form, and how finely."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from live_objects import MusterError
from plugins.feed.names import words
from plugins.feed.reading import durations, time_columns
from plugins.feed.reading.clock import (
    Arrival,
    Count,
    RowClock,
    Steps,
    WithElapsed,
    WithFraction,
)
from plugins.feed.reading.context import ParseContext, excerpt
from plugins.feed.reading.field import LogField
from plugins.feed.reading.live_clock import Watched
from plugins.feed.reading.time_forms import clock_of
from plugins.feed.rows import Floats

__all__ = ["LogField", "Timing", "find_clock", "find_timings", "untimed"]

Timing = tuple[RowClock, Sequence[int]]
"""A clock, and the columns that go by it."""
_ROWS_COMPARED = 200  # two clocks cannot drift far apart in so few
_ROUNDED = re.compile(r"\d[.,]\d{1,6}E\+(?:09|1\d)", re.I)


def find_timings(
    fields: Sequence[LogField], context: ParseContext, steps: Steps | None = None
) -> list[Timing]:
    """One clock for all columns, or one for each channel that has a time column before it."""
    wanted = context.option("time").strip().lower()
    spans = time_columns.per_channel(fields) if wanted in ("", "each") else {}
    if not spans:
        return [(find_clock(fields, context, steps=steps), range(len(fields)))]
    context.guesses["time"] = "each"
    side = "before" if max(spans) == spans[max(spans)].start else "after"
    context.note(
        f"Each channel takes the time column {side} it "
        f"(--time {min(spans) + 1} gives them all the first)."
    )
    return [(clock_of((time,), fields, context), span) for time, span in spans.items()]


def find_clock(
    fields: Sequence[LogField],
    context: ParseContext,
    *,
    timed: bool = True,
    steps: Steps | None = None,
) -> RowClock:
    """`steps` are what the file's settings say, for when no column tells the time."""
    wanted = context.option("time").strip() if timed else "none"
    if wanted.lower() in ("", "each"):
        surely = steps is not None or context.framed
        columns = time_columns.guess_columns(fields, context.live, surely=surely)
        if steps and not columns:
            context.note(
                f"Time: from {steps.start_s:g} s in steps of {steps.step_s:g} s, "
                "as the file's settings say (--time picks a column)."
            )
            return steps
    else:
        columns = () if wanted.lower() == "none" else _chosen(fields, wanted)
    if not columns:
        return _no_clock(fields, context)
    clock = _read_as(columns, fields, context, may_refine=wanted.lower() in ("", "each"))
    context.guesses["time"] = "+".join(fields[column].name for column in clock.columns)
    if context.live:
        return clock if clock.relative else Watched.over(clock, context)
    _warn_if_stuck([fields[column] for column in clock.columns], context)
    return clock


def untimed(context: ParseContext) -> RowClock:
    return Arrival(wall_s=context.wall_s) if context.live else RowClock()


def _no_clock(fields: Sequence[LogField], context: ParseContext) -> RowClock:
    context.guesses["time"] = "none"
    for field in fields if not context.option("time") else ():
        if field.frozen and (field.stamped or time_columns.names_a_time(field)):
            context.note(
                f"{excerpt(field.name)} is the same in every row, so it is not their time."
            )
    fallback = "the time at which they arrive" if context.live else "their number, from 0"
    context.note(f"Time: no column tells it, so rows get {fallback} (--time picks a column).")
    return untimed(context)


def _chosen(fields: Sequence[LogField], wanted: str) -> tuple[int, ...]:
    known = {str(index + 1): index for index in range(len(fields))}
    known |= {field.name.lower(): index for index, field in reversed(list(enumerate(fields)))}
    parts = [wanted] if wanted.lower() in known else wanted.replace(",", "+").split("+")
    for part in parts:
        if part.strip().lower() not in known:
            choices = ", ".join(excerpt(field.name) for field in fields[:12])
            raise MusterError(f"--time: there is no column {excerpt(part)}. There are {choices}.")
    return tuple(known[part.strip().lower()] for part in parts)


def _read_as(
    columns: tuple[int, ...], fields: Sequence[LogField], context: ParseContext, may_refine: bool
) -> RowClock:
    """The columns' clock, joined with a finer column if there is one."""
    last = fields[columns[-1]]
    unit = durations.unit_named(last.name, last.unit)
    is_part = len(columns) > 2 and all(fields[i].numbers for i in columns) and len(columns) < 7
    counted = unit or not time_columns.packed_digits(last) or fields[columns[0]].stamped
    if len(columns) > 1 and last.numbers and counted and not is_part:
        coarse = clock_of(columns[:-1], fields, context)
        if clock := _joined(coarse, columns[-1], fields, context, sure=True):
            return clock
        raise MusterError(
            f"--time: {excerpt(last.name)} is neither a part of a second nor an elapsed time."
        )
    coarse = clock_of(columns, fields, context)
    finer = (i for i, field in enumerate(fields) if i not in columns and _may_be_finer(field))
    joined = (_joined(coarse, column, fields, context) for column in finer if may_refine)
    return next(filter(None, joined), coarse)


def _may_be_finer(field: LogField) -> bool:
    timely = "time" in words(field.name) or field.name.lower() in durations.UNIT_WORDS
    return (timely or time_columns.names_a_time(field)) and bool(field.numbers)


def _joined(
    coarse: RowClock,
    column: int,
    fields: Sequence[LogField],
    context: ParseContext,
    *,
    sure: bool = False,
) -> RowClock | None:
    """Both as one clock, if the column tells apart rows that share an instant on the coarse one."""
    field, columns = fields[column], (*coarse.columns, column)
    rows = min(_ROWS_COMPARED, *(len(fields[i].sample) for i in columns))
    unit = durations.unit_named(field.name, field.unit) or "s"
    count = Count(unit_s=durations.UNITS_S[unit], comma=field.comma)
    shown = replace(coarse).read([fields[i].sample[:rows] for i in coarse.columns], rows)
    fine = count.read([field.sample[:rows]], rows)
    sound = (np.abs(shown) < 1e12) & (np.abs(fine) < 1e12)
    shown, fine = shown[sound], fine[sound]
    if not len(shown) or not (sure or (np.diff(shown) == 0).any()):
        return None
    starts, tick_s = shown - fine, 1 if (shown % 60).any() else 60
    clock: RowClock
    fractions = time_columns.are_fractions(field.numbers, unit) and not (shown % 1).any()
    if fractions and not sure and not _ticks(field, shown, fine):
        return None
    if fractions:
        clock = WithFraction(columns, coarse.relative, whole=coarse, part=count)
        time, role = shown + fine, "adds the part of a second"
    elif np.ptp(starts) <= tick_s + 1:
        # The coarse clock rounds down, so the start is as late as any row allows.
        start_s = float(starts[starts <= starts[0] + tick_s].max())
        clock = WithElapsed(
            columns, coarse.relative, coarse=coarse, fine=count, start_s=start_s, slack_s=tick_s + 1
        )
        time, role = fine, "places the rows between its ticks"
    else:
        return None
    if not sure and np.mean(np.diff(time) > 0) < 0.9:
        return None
    alone = "+".join(str(index + 1) for index in coarse.columns)
    context.note(f"{excerpt(field.name)} {role} (--time {alone} keeps it as a channel).")
    return clock


def _ticks(field: LogField, shown: Floats, fine: Floats) -> bool:
    """Whether parts of a second are a clock's, and not a reading such as a ping's time."""
    if not (time_columns.names_a_time(field) or field.name.lower() in durations.UNIT_WORDS):
        return False
    steps = np.diff(shown + fine)
    steady = np.mean(np.abs(steps - np.median(steps)) <= np.median(steps) / 2) > 0.8
    # A clock never goes back within a second, and reaches all parts of it.
    return bool(steady or ((steps >= 0).all() and fine.max() >= 0.5 and (shown % 60).any()))


def _warn_if_stuck(used: Sequence[LogField], context: ParseContext) -> None:
    if all(field.frozen for field in used):
        context.note("Every row has the same time (--time none numbers them instead).")
    if used[0].mostly(_ROUNDED.fullmatch):
        context.note(
            f"Times such as {excerpt(used[0].sample[0])} have lost their last digits, "
            "as when a spreadsheet saves them. Use the original file if you have it."
        )
