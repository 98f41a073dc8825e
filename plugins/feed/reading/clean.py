"""The fast path: a block of tidy delimited text goes through pyarrow.

It gives up on anything that `Delimited` would have to report, so both give the same rows.
"""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute
import pyarrow.csv

from plugins.feed import limits
from plugins.feed.names import axis_of, names_version
from plugins.feed.packing import in_calendar
from plugins.feed.reading import cells, shorthand
from plugins.feed.reading.clock import Calendar, Count, RowClock
from plugins.feed.reading.delimited import Delimited
from plugins.feed.reading.piece import ParsedPiece
from plugins.feed.reading.timing import LogField
from plugins.feed.rows import Floats, Values

_ISO = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(Z|[-+]\d\d:?\d\d)?")
_CACHED_BYTES = 1 << 16  # several passes over this much cost little more than one
_NULLS = sorted({form for mark in cells.MISSING for form in (mark, mark.upper())})


def read_clean(
    block: memoryview, lines: int, reader: Delimited, *, wary: bool = False
) -> list[ParsedPiece] | None:
    """The block's rows, or None if it is not tidy. `wary` checks each whole number for an id."""
    if not reader.plain:
        return None
    fields, clock = reader.layout.fields, reader.clock
    numeric = {i for i, f in reader.fields.items() if f.numbers or not f.sample or axis_of(f.name)}
    ids = {index: reader.columns.holds_ids(fields[index]) for index in numeric}
    numeric -= {index for index in ids if ids[index]}
    undecided = {index for index in ids if ids[index] is None}
    wary = wary or any(names_version(fields[index].name) for index in undecided)
    wary = bool(undecided) and (wary or _has_padded_cell(block, reader.layout.delimiter))
    floats = numeric - undecided if wary else numeric
    types = [pa.float64() if i in floats else pa.string() for i in range(len(fields))]
    several = len(reader.clocks) > 1
    if all(isinstance(each, Count) for each in reader.clocks):
        for each in reader.clocks:
            numeric.add(each.columns[0])
            types[each.columns[0]] = pa.float64()
    elif several:
        return None
    elif type(clock) is Calendar and len(clock.columns) == 1:
        first = fields[clock.columns[0]].sample[:1]
        if first and (iso := _ISO.fullmatch(first[0])):
            types[clock.columns[0]] = pa.timestamp("ns", "UTC" if iso[1] else None)
    commas = {fields[index].comma for index in numeric}
    if len(commas) > 1 or not reader.layout.delimiter.isascii():
        return None
    table = _parse(block, reader.layout.delimiter, types, commas == {True})
    # Fewer rows than lines means blank lines, or a quote that swallowed some.
    if table is None or table.num_rows != lines:
        return None
    if not wary and any(_has_long_number(table[index]) for index in undecided):
        return read_clean(block, lines, reader, wary=True)
    for index in undecided if wary else ():
        if (numbers := _plain_numbers(table[index], fields[index])) is None:
            return None
        table = table.set_column(index, str(index), numbers)
    columns: dict[str, Values] = {}
    for index, field in reader.fields.items():
        if field.name == reader.spare and table[index].null_count == lines:
            continue
        if index in numeric:
            columns[field.name] = reader.columns.unmarked(table[index].to_numpy())
        elif (texts := _texts(table[index], reader)) is not None:
            columns[field.name] = texts
        else:
            return None
    if not clock.columns and all(table[index].null_count for index in numeric):
        return None  # a row may be bare separators, and there is no time to give it away
    if several and any(i not in numeric or table[i].null_count for i in reader.fields):
        return None  # a channel may have ended
    times = [_time(table, each) for each in reader.clocks]
    if not all(in_calendar(time).all() for time in times):
        return None
    if not several:
        return [ParsedPiece(times[0], columns, reader.units, clock.relative)]
    pieces = []
    for clock, time, indices in reader.sharing(times):
        names = [reader.fields[index].name for index in indices if index in reader.fields]
        units = {name: unit for name, unit in reader.units.items() if name in names}
        if own := {name: columns[name] for name in names}:
            pieces.append(ParsedPiece(time, own, units, clock.relative))
    return pieces


def _parse(block: memoryview, delimiter: str, types: list[pa.DataType], comma: bool) -> pa.Table:
    names = [str(index) for index in range(len(types))]
    try:
        return pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(block)),
            pyarrow.csv.ReadOptions(column_names=names),
            pyarrow.csv.ParseOptions(delimiter=delimiter),
            pyarrow.csv.ConvertOptions(
                column_types=dict(zip(names, types, strict=True)),
                null_values=_NULLS,
                decimal_point="," if comma else ".",
            ),
        )
    except pa.ArrowInvalid:
        return None


def _has_padded_cell(block: memoryview, delimiter: str) -> bool:
    """Whether any cell may start with a plus, or with a zero and another digit."""
    data = np.frombuffer(block, np.uint8)
    if bytes(block[:1]) == b"+" or re.fullmatch(rb"0[0-9]", block[:2]):
        return True
    for start in range(0, len(data), _CACHED_BYTES):
        part = data[start : start + _CACHED_BYTES + 2]
        before, first, second = part[:-2], part[1:-1], part[2:]
        padded = ((first == ord("0")) & (second - ord("0") < 10)) | (first == ord("+"))
        if (padded & ((before <= ord('"')) | (before == delimiter.encode()[0]))).any():
            return True
    return False


def _has_long_number(column: pa.ChunkedArray) -> bool:
    return any((chunk.to_numpy(zero_copy_only=False) >= 9e15).any() for chunk in column.chunks)


def _plain_numbers(column: pa.ChunkedArray, field: LogField) -> pa.ChunkedArray | None:
    """A column that has so far held whole numbers, unless some cell is an id or a word."""
    compute = pyarrow.compute
    text = compute.ascii_trim_whitespace(column)
    # Where the decimal mark is a comma, a point may group thousands.
    doubtful = f"^(?:{cells.identifier_in(field.name)})$" + r"|\." * field.comma
    if compute.any(compute.match_substring_regex(text, doubtful)).as_py():
        return None
    try:
        return compute.if_else(compute.is_in(text, pa.array(_NULLS)), None, text).cast(pa.float64())
    except pa.ArrowInvalid:
        return None


def _texts(column: pa.ChunkedArray, reader: Delimited) -> list[str | None] | None:
    """Text columns repeat a few words, so each distinct cell is read once."""
    coded = column.combine_chunks().dictionary_encode()
    words = coded.dictionary.to_pylist()
    if any(len(word) > limits.TEXT_CHARS or '"' in word for word in words):
        return None
    if not "".join(words).isprintable():  # stray control bytes are counted
        return None
    if any(shorthand.in_full(word, "kKMG") != word for word in filter(shorthand.MAY_HOLD, words)):
        return None
    tidied = np.array([reader.columns.text(word) for word in words], object)
    return list(tidied[coded.indices.to_numpy()])


def _time(table: pa.Table, clock: RowClock) -> Floats:
    columns = [table[index] for index in clock.columns]
    if isinstance(clock, Count):
        return clock.scale(columns[0].to_numpy())
    if isinstance(clock, Calendar) and pa.types.is_timestamp(columns[0].type):
        if columns[0].null_count:
            return np.full(1, np.nan)
        whole, nanoseconds = np.divmod(columns[0].cast(pa.int64()).to_numpy(), 10**9)
        seconds: Floats = whole + nanoseconds / 1e9
        return seconds if columns[0].type.tz else clock.to_utc(seconds)
    return clock.read([column.to_pylist() for column in columns], table.num_rows)
