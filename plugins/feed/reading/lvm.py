"""LabVIEW's measurement files: a file header, then segments, each of which may have its own.

A segment's header gives each channel's unit, start (X0) and step (Delta_X) in that channel's
column. The rows have no times, one column of them, or one for each channel.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from live_objects import MusterError, separator_name
from plugins.feed import limits
from plugins.feed.reading import cells, dates
from plugins.feed.reading.clock import Count, RowClock, Steps
from plugins.feed.reading.context import ParseContext, excerpt
from plugins.feed.reading.field import LogField
from plugins.feed.reading.timing import Timing

Row = list[str]
_MAGIC = "LabVIEW Measurement"
_END = "***End_of_Header***"
_X = "X_Value"


def separator_of(lines: Sequence[str]) -> str:
    """The separator if these are the first lines of such a file, or nothing."""
    if not lines or not lines[0].lstrip("\ufeff").startswith(_MAGIC):
        return ""
    return next((line[9] for line in lines[:20] if line[:9] == "Separator" and line[9:]), "\t")


def is_heading(row: Row) -> bool:
    return bool(row) and bool(row[0]) and cells.number(row[0].replace(",", ".")) is None


@dataclass
class Segment:
    delimiter: str
    tags: dict[str, Row]  # its header's lines by their first cell, over those of earlier headers
    fields: list[LogField]
    timings: list[Timing]
    began: tuple[float, float] | None = None  # the first segment's date, and its first time

    @property
    def has_comments(self) -> bool:
        """Whether a row may end with a comment, past the last of the fields."""
        return "Comment" in self.tags.get(_X, ())

    def next(self, above: Sequence[Row], sample: Sequence[Row], context: ParseContext) -> "Segment":
        """The segment that has this header, and starts with these rows."""
        tags = {row[0]: row for row in above if row}
        if self.fields and not tags.keys() & {_X, "Channels"}:
            return self
        segment = replace(self, tags=self.tags | tags)
        segment.fields = segment._fields(sample)
        segment.timings = segment._timings(context)
        return segment

    def _tag(self, name: str, column: int) -> str:
        """A channel's entry. With a time for each, it is over that time, except for the first."""
        row = self.tags.get(name, [])
        multi = self.tags.get("X_Columns", [])[1:2] == ["Multi"]
        return next(filter(None, row[column : column + 1] + row[1:column][-1:] * multi), "")

    def _number(self, name: str, column: int, default: float) -> float:
        value = cells.number(self._tag(name, column).replace(",", "."))
        return value if value is not None and math.isfinite(value) else default

    def _fields(self, sample: Sequence[Row]) -> list[LogField]:
        names = self.tags.get(_X) or [_X, *[""] * (len(sample[0]) - 1)]
        names = names[: names.index("Comment")] if "Comment" in names else names
        if len(names) > limits.COLUMNS:
            raise MusterError(f"A feed holds at most {limits.COLUMNS:,} columns.")
        comma = self.tags.get("Decimal_Separator", [])[1:2] == [","]
        fields = []
        for i, name in enumerate(names):
            held = [row[i] for row in sample if i < len(row) and not cells.is_missing(row[i])]
            unit = self._tag("Y_Unit_Label", i)[: limits.UNIT_CHARS] if name != _X else ""
            named = bool(name) and (name != _X or bool(held))
            own_comma = comma or any("," in cell for cell in held[:50])
            label = name[: limits.NAME_CHARS] or f"column {i + 1}"
            fields.append(LogField(label, unit, held, own_comma, named))
        return fields

    def _timings(self, context: ParseContext) -> list[Timing]:
        found: list[tuple[RowClock, list[int]]] = []
        x = 0
        for index, field in enumerate(self.fields):
            if field.name == _X:
                x = index
                continue
            clock = self._clock(x, index)
            if not (alike := [columns for other, columns in found if other == clock]):
                found.append((clock, [index]))
            for columns in alike:
                columns.append(index)
            if (dimension := self._tag("X_Dimension", index)) not in ("", "Time"):
                context.note(f"The X values are {excerpt(dimension)}, and are shown as seconds.")
        return list(found) or [(RowClock(), [])]

    def _clock(self, x: int, channel: int) -> RowClock:
        written = self.fields[x].numbers
        start_s = written[0] if written else self._number("X0", channel, 0.0)
        day, time = self._tag("Date", channel), self._tag("Time", channel)
        stamp = dates.any_stamp(f"{day} {time[: len('07:08:09.123456789')]}")
        date_s = stamp.seconds if stamp else 0.0
        self.began = self.began or (date_s, start_s)
        # A later segment either counts on, or starts its count again at a later date.
        again = stamp and self.began[0] and start_s <= self.began[1]
        later_s = round(date_s - self.began[0], 6) if again else 0.0
        if written:
            return Count((x,), epoch_s=later_s, comma=self.fields[x].comma)
        return Steps(start_s=start_s + later_s, step_s=self._number("Delta_X", channel, 1.0))


def first_segment(
    rows: Sequence[Row], delimiter: str, context: ParseContext
) -> tuple[Segment, int] | None:
    """The first segment and the index of its first row; None if the lines end before that."""
    ends = [i for i, row in enumerate(rows) if row[:1] in ([_END], [_X])]
    special = False
    for start, row in enumerate(rows):
        special = row[:1] == ["***Start_Special***"] or (
            special and row[:1] != ["***End_Special***"]
        )
        if ends and start > ends[0] and any(row) and not special and not is_heading(row):
            break
    else:
        return None
    end = next((i for i in range(start, len(rows)) if is_heading(rows[i])), len(rows))
    segment = Segment(delimiter, {}, [], []).next(rows[:start], rows[start:end], context)
    context.guesses["delimiter"] = separator_name(delimiter)
    began = " ".join(filter(None, (segment._tag("Date", 1), segment._tag("Time", 1)[:8])))
    context.note("Read as a LabVIEW measurement file.")
    if not context.option("time"):
        clock = segment.timings[0][0]
        how = f"in steps of {clock.step_s:g} s" if isinstance(clock, Steps) else "from its X values"
        context.note(f"Time: elapsed{f' since {excerpt(began)}' * bool(began)}, {how}.")
    return segment, start
