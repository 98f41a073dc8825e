"""Reads lines that name their own values: JSON objects, and `name:value` pairs."""

import json
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import groupby

from live_objects import MusterError, is_unit
from plugins.feed import limits
from plugins.feed.names import distinct, names_time, split_headings
from plugins.feed.reading import cells
from plugins.feed.reading.clock import RowClock
from plugins.feed.reading.columns import Columns, Line
from plugins.feed.reading.context import ParseContext
from plugins.feed.reading.field import column_unit
from plugins.feed.reading.json_alike import alike_columns
from plugins.feed.reading.json_lines import JsonLines
from plugins.feed.reading.layout import is_comment
from plugins.feed.reading.pairs import TAG, Record
from plugins.feed.reading.piece import ParsedPiece
from plugins.feed.reading.timing import LogField, find_clock, untimed

_Timing = tuple[RowClock, tuple[str, ...]]  # and the names that it reads
_SHAPES = 4096
_CLOCKS = 8
_WORTH_A_PATTERN = 200  # lines


def json_record(line: str) -> Record:
    """The object's values as cells, nested ones named like "imu/accel/0"."""
    try:
        # Numbers stay as they were written, to be read like any other cell.
        value = json.loads(
            line.strip().rstrip(","), parse_float=str, parse_int=str, parse_constant=str
        )
    except (ValueError, RecursionError):
        raise ValueError("not valid JSON") from None
    if not isinstance(value, dict):
        raise ValueError("not a JSON object")
    return dict(_flatten(value, "", 0))


def _flatten(value: object, path: str, depth: int) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict | list):
        if depth == limits.JSON_DEPTH:
            raise ValueError(f"nested more than {limits.JSON_DEPTH} deep")
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _flatten(item, f"{path}/{key}" if path else str(key), depth + 1)
    else:
        text = "" if value is None else str(int(value) if isinstance(value, bool) else value)
        # JSON can spell half of a surrogate pair, which nothing else can store.
        yield path.encode(errors="replace").decode(), text.encode(errors="replace").decode()


class Records:
    """A sender's records may differ in shape, so each is timed by whichever time it holds."""

    def __init__(
        self, parse: Callable[[str], Record], context: ParseContext, *, alone: bool = False
    ) -> None:
        self._parse, self._context, self._alone = parse, context, alone
        self._columns = Columns(context, alone=alone)
        self._fields: dict[str, LogField] = {}
        self._tags: dict[str, str] = {}  # the first to give each name
        self._timings: list[_Timing] = []
        self._examined: set[tuple[str, ...]] = set()
        self._untimed: _Timing = untimed(context), ()
        self._latest: tuple[RowClock, float] | None = None

    def read(self, lines: Sequence[Line]) -> list[ParsedPiece]:
        if len(lines) >= _WORTH_A_PATTERN and (alike := self._read_alike(lines)) is not None:
            return alike
        kept = list(self._records(lines))
        self._find_clocks([record for _, record in kept])
        pieces = []
        for (timing, _), run in groupby(kept, lambda each: self._kind(each[1])):
            numbered, records = zip(*run, strict=True)
            keys = dict.fromkeys(key for record in records for key in record)
            table = {key: [record.get(key, "") for record in records] for key in keys}
            pieces += self._pieces(*timing, table, numbered)
        return pieces

    def _read_alike(self, lines: Sequence[Line]) -> list[ParsedPiece] | None:
        """All at once, if they are JSON of one shape, whose names and time are known."""
        if self._parse is not json_record or self._alone:
            return None
        lines = [line for line in lines if line[1]]
        table = lines and alike_columns([text for _, text in lines], json_record)
        if not table or not table.keys() <= self._fields.keys():
            return None
        clock, time_keys = self._timings[0] if self._timings else self._untimed
        if not self._timings and tuple(table) not in self._examined:
            return None
        if not all(key in table and all(table[key]) for key in time_keys):
            return None
        return self._pieces(clock, time_keys, table, lines)

    def close(self) -> list[ParsedPiece]:
        return []

    def _kind(self, record: Record) -> tuple[_Timing, bool]:
        """What the records of one piece share: their clock, and for lone values, being numbers."""
        word = self._alone and not all(map(cells.is_number, record.values()))
        for timing in self._timings:
            if all(map(record.get, timing[1])):
                return timing, word
        return self._untimed, word

    def _pieces(
        self,
        clock: RowClock,
        time_keys: Sequence[str],
        table: Mapping[str, Sequence[str]],
        lines: Sequence[Line],
    ) -> list[ParsedPiece]:
        time = clock.read([table[key] for key in time_keys], len(lines))
        if time_keys:
            self._latest = clock, time[-1]
        elif self._timings and self._context.live:
            self._context.note("Rows that tell no time get the time at which they arrive.")
        elif self._timings:
            self._context.note("Rows that tell no time get that of the row before.")
            clock, time[:] = self._latest or (clock, math.nan)
        columns = [(self._fields[key], held) for key, held in table.items() if key not in time_keys]
        return self._columns.pieces(clock, time, columns, lines)

    def _records(self, lines: Sequence[Line]) -> Iterator[tuple[Line, Record]]:
        for number, text in lines:
            if not text.strip(" \t[]") or is_comment(text):
                continue
            try:
                record = self._parse(text)
                if TAG in record:
                    record = self._apart(record.pop(TAG), record)
                self._meet(record)
            except ValueError as error:
                self._context.bad_line(number, text, str(error))
            else:
                yield (number, text), record

    def _apart(self, tag: str, record: Record) -> Record:
        """A name that another part of the program has given too is told apart by the tag."""
        if len(self._tags) < limits.COLUMNS:
            self._tags = dict.fromkeys(record, tag) | self._tags
        return {
            key if self._tags.get(key) == tag or names_time(key) else f"{tag}/{key}": value
            for key, value in record.items()
        }

    def _meet(self, record: Record) -> None:
        if not record:
            raise ValueError("no readings")
        new = [key for key in record if key not in self._fields]
        if len(self._fields) + len(new) > limits.COLUMNS:
            raise ValueError(f"more than {limits.COLUMNS:,} names")
        for key, (name, unit) in zip(new, split_headings(new), strict=True):
            taken = (field.name for field in self._fields.values())
            if not (self._alone or is_unit(unit)):  # a program's key, such as "motor[left]"
                name, unit = key[: limits.NAME_CHARS], ""
            (name,) = distinct([name or "value"], taken)
            unit = column_unit(name, unit, [record[key]])
            self._fields[key] = LogField(name, unit, (), self._context.decimal_comma)

    def _find_clocks(self, records: Sequence[Record]) -> None:
        """Look for a time among the records that hold none of those known."""
        fresh = [
            record
            for record in records
            if self._kind(record)[0] is self._untimed and tuple(record) not in self._examined
        ]
        if not fresh:
            return
        sample = fresh[:: max(1, len(fresh) // 200)]
        keys = list(dict.fromkeys(key for record in sample for key in record))
        fields = [LogField(key, "", [r[key] for r in sample if r.get(key)]) for key in keys]
        if len(self._examined) > _SHAPES:
            self._examined.clear()
        try:
            # Once there is a time, only a name makes another: a date may be of something else.
            if not self._timings or (len(self._timings) < _CLOCKS and any(map(names_time, keys))):
                clock = find_clock(fields, self._context, timed=not self._alone)
                if clock.columns:
                    self._timings.append((clock, tuple(keys[i] for i in clock.columns)))
                    self._find_clocks([r for r in fresh if not r.get(keys[clock.columns[0]])])
        except MusterError as error:
            if not self._context.live and not self._timings:
                raise
            self._context.note(str(error))
        self._examined.update(map(tuple, fresh))


def array_items(text: str) -> list[str]:
    """Each item of a JSON array, or of several in a row, as a line of its own."""
    try:
        items = json.loads(text)
        return [json.dumps(item) for item in (items if isinstance(items, list) else [items])]
    except json.JSONDecodeError as error:
        if error.msg == "Extra data":
            objects = JsonLines()
            return [
                each for _, each in (*objects.fold(enumerate(text.split("\n"))), *objects.rest())
            ]
        raise MusterError(f"The JSON is broken at line {error.lineno}: {error.msg}.") from None
    except (RecursionError, ValueError):
        raise MusterError("The JSON is nested too deeply, or has an endless number.") from None
