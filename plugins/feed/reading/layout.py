"""Works out how delimited text is laid out, from as many lines as there are.

The separator is the one that cuts most digits into whole numbers and dates. An instrument's
settings are lifted out. The readings start at the first line shaped like the lines below it. Of
the lines above, the one that looks most like a list of names is the header, and units may follow.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from live_objects import (
    MusterError,
    chosen_separator,
    separator_name,
    sniff_separator,
    split_row,
    usual_width,
    wording,
)
from plugins.feed import limits
from plugins.feed.reading import cells, dates, headings, lvm, scopes
from plugins.feed.reading.cells import is_value
from plugins.feed.reading.clock import Steps
from plugins.feed.reading.context import ParseContext, excerpt
from plugins.feed.reading.field import LogField
from plugins.feed.reading.headings import Row
from plugins.feed.reading.timing import Timing, find_timings

__all__ = ["Layout", "find_layout", "is_comment", "is_value"]

_COMMENT = re.compile(r"\s*(?:#(?!N/A|[A-Z/0]+[!?])|//|```|%)")
_PROBE_LINES = 24


@dataclass
class Layout:
    delimiter: str
    start: int  # the index of the first line of readings
    fields: list[LogField]
    headings: frozenset[str]  # the lines above, which a restarted logger prints again
    names: Row = field(default_factory=list)  # as the header spelt them
    ignored: frozenset[int] = frozenset()  # columns that hold no readings
    steps: Steps | None = None
    segment: lvm.Segment | None = None

    def timings(self, context: ParseContext) -> list[Timing]:
        if self.segment and not context.option("time"):
            return self.segment.timings
        kept = [i for i in range(len(self.fields)) if i not in self.ignored] or [0]
        found = find_timings([self.fields[i] for i in kept], context, self.steps)
        for clock, _ in found:
            clock.columns = tuple(kept[i] for i in clock.columns)
        return [(clock, [kept[i] for i in columns]) for clock, columns in found]

    def may_head(self, line: str, under_others: bool) -> bool:
        """Whether a line among the readings may be part of a new header."""
        row = headings.heading_row(line, self.delimiter, len(self.fields))
        if self.segment:
            return lvm.is_heading(row)
        return not any(map(is_value, row)) if under_others else headings.renames(row, self.names)

    def under(
        self, above: Sequence[str], lines: Sequence[str], context: ParseContext
    ) -> "Layout | None":
        """The layout of the lines under a later header, or None if it was not one after all."""
        sample = [_cells(line, self.delimiter) for line in lines]
        if self.segment:
            rows = [_cells(line, self.delimiter) for line in above]
            return _of_segment(self.segment.next(rows, sample, context), 0)
        width = len(sample[0])
        names, *rest = (headings.heading_row(line, self.delimiter, width) for line in above)
        units = rest.pop() if rest and headings.holds_units(rest[-1], width) else []
        if (
            any(map(any, rest))
            or len(names) < len(_trimmed(sample[0]))
            or len(_trimmed(names)) > width
        ):
            return None
        fields = headings.make_fields(
            names[: limits.COLUMNS], units, sample, min(width, limits.COLUMNS)
        )
        headings.settle_decimals(fields, self.delimiter, context)
        return Layout(self.delimiter, 0, fields, frozenset(above), names)

    def holds_reading(self, row: Row) -> bool:
        """Whether the row has a value, or is empty wherever numbers belong."""
        if any(map(is_value, row)) or all(map(cells.is_missing, row)):
            return True
        numeric = [cell for cell, field in zip(row, self.fields, strict=False) if field.numbers]
        return len(row) == len(self.fields) and set(map(cells.is_missing, numeric)) == {True}


def is_comment(line: str) -> bool:
    return bool(_COMMENT.match(line))


def find_layout(
    lines: Sequence[str], context: ParseContext, later: Sequence[str] = ()
) -> Layout | None:
    """The layout, or None if no line holds readings. `later` samples the rest of a file."""
    if delimiter := lvm.separator_of(lines):
        found = lvm.first_segment([_cells(line, delimiter) for line in lines], delimiter, context)
        return _of_segment(*found) if found else None
    delimiter = _separator(lines, context)
    rows = [_cells(line, delimiter) for line in lines]
    if end := _second_header(rows):
        lines, rows, later = lines[:end], rows[:end], ()
    written = [row.copy() for row in rows]
    settings = scopes.lift_settings(rows)
    probe = [_cells(line, delimiter) for line in _probe(lines)]
    for row in probe:
        row[:] = ["" if i in settings.columns else cell for i, cell in enumerate(row)]
    if not (typical := [row for row in probe if any(map(is_value, row))]):
        return None
    if settings.of_a_scope:  # they may outnumber a few readings
        typical = list(filter(scopes.opens_with_a_value, typical)) or typical
    width = usual_width(typical)
    if width > limits.COLUMNS:
        raise MusterError(f"A row has {width:,} columns; a feed holds at most {limits.COLUMNS:,}.")
    header = _chosen_header(context.option("header").lower(), len(lines))
    earliest = max(0 if header is None else header + 1, settings.end * settings.of_a_scope)
    earliest = max(earliest, max(settings.lines, default=-1) + 1)
    if (start := _first_reading(lines, rows, typical, width, earliest)) is None:
        return None
    above = {
        i: headings.heading_row(lines[i], delimiter, width) if rows[i] == written[i] else rows[i]
        for i in range(start)
        if any(rows[i])
    }
    first = rows[start]
    used = len(_trimmed(first)) if settings.of_a_scope else width
    if header is None:
        header = headings.best_header(_possible_names(above, settings), used)
    last_name = start if settings.of_a_scope else header
    while start - 1 > last_name >= 0 and _is_poor_reading(rows[start - 1], first, width):
        start -= 1
        above.pop(start, None)
    names = headings.aligned(above.get(header, []), first, lines[start])
    below = (i for i in _possible_names(above, settings) if i > header >= 0)
    units = next(
        (i for i in below if any(headings.holds_units(above[i], w) for w in (used, width))), -1
    )
    given = context.option("names").split(",") if context.option("names") else []
    sample = rows[start:] + [row for line in later if len(row := _cells(line, delimiter)) == width]
    fields = headings.make_fields(
        (given or names)[: limits.COLUMNS], above.get(units, []), sample, width
    )
    headings.settle_decimals(fields, delimiter, context)
    steps = scopes.apply_settings(settings, fields)
    if context.live and "start" not in settings.said:  # a rate alone does not say when
        steps = None

    _describe(delimiter, header, units, any(each.named for each in fields), context)
    if 0 < len(given or names) < len(_trimmed(first)):
        context.note(
            f"There are {wording.count(len(given or names), 'name')} for {len(first)} columns, so "
            "the last have none. If the names are out of step, give them all with --names."
        )
    if passed := [i for i in above if i not in (header, units)]:
        shown = "; ".join(f"line {i + 1} {excerpt(lines[i])}" for i in passed[:3])
        context.note(
            f"Passed over {wording.count(len(passed), 'line')} of title or metadata: {shown}."
        )
    if 0 in settings.columns:
        context.note("The columns beside the readings hold the instrument's settings.")
    heads, ignored = frozenset(lines[i] for i in above), frozenset(settings.columns)
    return Layout(delimiter, start, fields, heads, [] if given else names, ignored, steps)


def _of_segment(segment: lvm.Segment, start: int) -> Layout:
    ignored = frozenset(i for i, each in enumerate(segment.fields) if each.blank)
    return Layout(segment.delimiter, start, segment.fields, frozenset(), [], ignored, None, segment)


def _cells(line: str, delimiter: str) -> Row:
    return [cell.strip() for cell in split_row(line, delimiter)]


def _trimmed(row: Row) -> Row:
    return row[: max((i + 1 for i, cell in enumerate(row) if cell), default=0)]


def _probe(lines: Sequence[str]) -> list[str]:
    """Some lines from the second half, which is past any metadata."""
    body = [line for line in lines if re.search(r"\d", line) and not is_comment(line)]
    body = body[len(body) // 2 :]
    return body[:: max(1, len(body) // _PROBE_LINES)]


def _separator(lines: Sequence[str], context: ParseContext) -> str:
    probe = _probe(lines)
    # The spaces in a date do not part cells.
    dated = all(dates.any_stamp(re.split(r"[,;\t|]", line)[0].strip('"')) for line in probe)
    candidates = ",\t;|" if dated or all(map(dates.any_stamp, probe)) else ",\t;| "
    chosen = chosen_separator(context.option("delimiter"))
    return chosen or sniff_separator(probe, candidates, lines[:2], _digits_used)


def _second_header(rows: Sequence[Row]) -> int:
    """The index of the first line of names that differs from the one over the rows above it."""
    words: list[Row] = []
    names: list[Row] = []
    for index, row in enumerate(rows):
        if any(map(is_value, row)):
            if not names and words and 2 * sum(map(is_value, row)) > len(_trimmed(row)):
                names = [each for each in words[-2:] if len(each) == len(row)]
            words = []
        elif any(row):
            if row not in names and any(headings.renames(row, each) for each in names):
                below = (each for each in rows[index + 1 : index + 4] if any(map(is_value, each)))
                if len(next(below, ())) == len(row):
                    return index
            words.append(row)
    return 0


def _possible_names(above: dict[int, Row], settings: scopes.Settings) -> dict[int, Row]:
    """Among a scope's settings, names come last or leave the first column to the settings."""
    rest = {i: row for i, row in above.items() if i not in settings.lines}
    if not settings.of_a_scope or not settings.lines:
        return rest
    last = max(above)
    return {
        i: row
        for i, row in rest.items()
        if not row[0]
        or (
            i >= last - 1
            and not row[0].endswith(":")
            and not any(map(is_value, row))
            and any(row[1:])
        )
    }


def _describe(delimiter: str, header: int, units: int, named: bool, context: ParseContext) -> None:
    name = separator_name(delimiter)
    context.guesses |= {"delimiter": name, "header": str(header + 1) if header >= 0 else "none"}
    said = [f"Separator: {name}."]
    if header >= 0 or not named:
        said += [
            f"Names: line {header + 1}."
            if header >= 0
            else "No line of names (--names gives some)."
        ]
    context.note(" ".join(said + [f"Units: line {units + 1}."] * (units >= 0)))


def _chosen_header(chosen: str, lines: int) -> int | None:
    if not chosen or chosen == "none":
        return -1 if chosen else None
    if not chosen.isdecimal() or not 1 <= int(chosen) <= limits.PREAMBLE_LINES:
        raise MusterError(f"--header must be none, or a line from 1 to {limits.PREAMBLE_LINES}.")
    return min(int(chosen), lines) - 1


def _digits_used(rows: Sequence[Row]) -> float:
    """A weight that grows with the share of digits that lie in whole numbers and dates."""
    digits = [(sum(map(str.isdigit, cell)), cell) for row in rows for cell in row]
    used = sum(count for count, cell in digits if is_value(cell))
    return 0.1 + (used / max(1, sum(count for count, _ in digits))) ** 2


def _first_reading(
    lines: Sequence[str], rows: Sequence[Row], typical: Sequence[Row], width: int, earliest: int
) -> int | None:
    full = [row for row in typical if len(row) == width]
    valued = [i for i in range(width) if 2 * sum(is_value(row[i]) for row in full) >= len(full)]
    valued = valued or list(range(width))
    after_names = False
    for index in range(earliest, min(len(rows), limits.PREAMBLE_LINES + 1)):
        row = rows[index]
        if not any(row):
            continue
        held = [row[i] for i in valued if i < len(row)]
        sound = [is_value(cell) or cells.is_missing(cell) for cell in held]
        fits = len(row) == width or after_names or (len(row) > width and not any(row[width:]))
        reading = any(map(is_value, row)) and any(sound[:1]) and 2 * sum(sound) >= len(sound)
        if fits and reading and not is_comment(lines[index]):
            return index
        after_names = len(row) >= width and not any(map(is_value, row))
    return None


def _is_poor_reading(row: Row, sound: Row, width: int) -> bool:
    """Whether a line under the names is a reading with a damaged time, or with no numbers yet."""
    if 2 * sum(map(is_value, row)) > width:
        return True
    numbers = (cell for cell, model in zip(row, sound, strict=False) if is_value(model))
    return len(row) == width and all(map(cells.is_missing, numbers))
