"""Reads lines that name their own values: JSON objects, and `name:value` pairs."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from live_objects import MusterError, Series
from plugins.feed import limits
from plugins.feed.names import distinct
from plugins.feed.reading import cells
from plugins.feed.reading.account import Account
from plugins.feed.reading.clock import Arrival, Clock
from plugins.feed.reading.columns import Columns, Line
from plugins.feed.reading.layout import is_comment, is_value
from plugins.feed.reading.timing import Field, find_clock

Record = dict[str, str]
_NAME = r"[^\W\d][\w./%°()\[\]-]{0,63}"
_FIRST_NAME = re.compile(rf"(?:^>?|[,;\t|])\s*({_NAME}(?: {_NAME}){{0,3}}) ?[:=]")
_NEXT_NAME = re.compile(rf" ({_NAME}) ?[:=]")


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


def pair_record(line: str) -> Record:
    """The values in "temp:21.5,hum:40", "x=1 y=2" or "Air temp: 21.5 °C"."""
    pieces = _FIRST_NAME.split(line.strip())
    if len(pieces) < 3 or pieces[0]:
        raise ValueError("not name:value pairs")
    record: Record = {}
    for name, rest in zip(pieces[1::2], pieces[2::2], strict=True):
        parts = [name, *_NEXT_NAME.split(rest.strip())]
        record |= {k: v.strip(' ,;"') for k, v in zip(parts[::2], parts[1::2], strict=True)}
    if not any(is_value(value) or cells.is_missing(value) for value in record.values()):
        raise ValueError("no readings")
    return record


class Records:
    def __init__(
        self,
        parse: Callable[[str], Record],
        options: Mapping[str, str],
        account: Account,
        *,
        live: bool,
    ) -> None:
        self._parse = parse
        self._options = options
        self._account = account
        self._live = live
        self._columns = Columns(options, account)
        self._fields: dict[str, Field] = {}
        self._clock: Clock | None = None
        self._time_keys: list[str] = []

    def read(self, lines: Sequence[Line]) -> list[Series]:
        kept = list(self._records(lines))
        if not kept:
            return []
        lines, records = [line for line, _ in kept], [record for _, record in kept]
        keys = dict.fromkeys(key for record in records for key in record)
        clock = self._clock = self._clock or self._find_clock(list(keys), records)
        times = [[record.get(key, "") for record in records] for key in self._time_keys]
        time = clock.read(times, len(records))
        if times and self._live and not clock.relative:
            untimed = np.array([not cell for cell in times[0]])
            time = np.where(untimed, Arrival().read([], len(records)), time)
        columns, units = {}, {}
        for key in (key for key in keys if key not in self._time_keys):
            field = self._fields[key]
            column = [record.get(key, "") for record in records]
            columns[field.name] = self._columns.read(field, column, lines)
            if field.unit:
                units[field.name] = field.unit
        return [self._columns.timed(Series(time, columns, units, clock.relative), lines)]

    def close(self) -> list[Series]:
        return []

    def _records(self, lines: Sequence[Line]) -> Iterator[tuple[Line, Record]]:
        for number, text in lines:
            if not text.strip(" \t[]") or is_comment(text):
                continue
            try:
                record = self._parse(text)
                self._meet(record)
            except ValueError as error:
                self._account.bad_line(number, text, str(error))
            else:
                yield (number, text), record

    def _meet(self, record: Record) -> None:
        if not record:
            raise ValueError("no readings")
        new = [key for key in record if key not in self._fields]
        if len(self._fields) + len(new) > limits.COLUMNS:
            raise ValueError(f"more than {limits.COLUMNS:,} names")
        for key in new:
            taken = (field.name for field in self._fields.values())
            (name,) = distinct([key[: limits.NAME_CHARS] or "value"], taken)
            comma = self._options.get("decimal") in ("comma", ",")
            self._fields[key] = Field(name, cells.unit_of(record[key]), (), comma)

    def _find_clock(self, keys: Sequence[str], records: Sequence[Record]) -> Clock:
        sample = records[:: max(1, len(records) // 200)]
        fields = [Field(key, "", [r[key] for r in sample if r.get(key)]) for key in keys]
        clock = find_clock(fields, self._options, self._account, live=self._live)
        self._time_keys = [keys[index] for index in clock.columns]
        return clock


def array_items(text: str) -> list[str]:
    """Each item of a JSON array as a line of its own."""
    try:
        items = json.loads(text)
        return [json.dumps(item) for item in (items if isinstance(items, list) else [items])]
    except json.JSONDecodeError as error:
        raise MusterError(f"The JSON is broken at line {error.lineno}: {error.msg}.") from None
    except (RecursionError, ValueError):
        raise MusterError("The JSON is nested too deeply, or has an endless number.") from None
