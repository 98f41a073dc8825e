"""Cuts up lines in which each value follows its name."""

import re
from collections.abc import Sequence

from plugins.feed.names import distinct
from plugins.feed.reading import cells
from plugins.feed.reading.cells import is_value

Record = dict[str, str]
TAG = "log tag"
"""The pair that says which part of a program wrote the line. It is no reading."""
_NAME = r"[^\W\d][\w./%°()\[\]-]{0,63}"
_NUMBERED = r"(?: \d{1,3}(?!:\d\d:))?"  # "Tank 1", but not the hour in "at 12:00:01"
_FIRST_NAME = re.compile(rf"(?:^>?|[,;\t|])\s*({_NAME}(?: {_NAME}){{0,3}}{_NUMBERED}) ?[:=]")
_NEXT_NAME = re.compile(rf" ({_NAME}) ?[:=]")
_NEXT_NUMBERED_NAME = re.compile(rf" ({_NAME}{_NUMBERED}) ?[:=]")
_LABEL = re.compile(r"[^\W\d][\w./%°()\[\] -]{0,63}")


def pair_record(line: str, *, words: bool = False) -> Record:
    """The values in "temp:21.5,hum:40" or "x=1 y=2". With `words`, none need be a number."""
    pieces = _FIRST_NAME.split(line.strip())
    if len(pieces) < 3 or pieces[0]:
        raise ValueError("not name:value pairs")
    parts: list[str] = []
    for name, rest in zip(pieces[1::2], pieces[2::2], strict=True):
        numbered = name.rpartition(" ")[2].isdigit()
        parts += [name, *(_NEXT_NUMBERED_NAME if numbered else _NEXT_NAME).split(rest.strip())]
    record = _record(parts[::2], [value.strip(' \t,;"') for value in parts[1::2]])
    if not words and not any(is_value(v) or cells.is_missing(v) for v in record.values()):
        raise ValueError("no readings")
    return record


def labelled_record(line: str) -> Record:
    """The values in "Lift 0.25 Drag -0.75", with any one separator."""
    row = _cells(line)
    names, values = row[::2], row[1::2]
    if len(names) != len(values) or not all(map(_LABEL.fullmatch, names)):
        raise ValueError("not names and values in turn")
    return _record(names, values)


def are_labelled(lines: Sequence[str]) -> bool:
    """Whether these repeat the same names between their numbers, under no line of names."""
    rows = [_cells(line) for line in lines if line.strip()]
    width = len(rows[len(rows) // 2]) if rows else 0
    alike = [row for row in rows if len(row) == width]
    if width < 4 or width % 2 or not any(map(cells.is_number, alike[0])):
        return False
    names = alike[len(alike) // 2][::2]
    fitting = sum(row[::2] == names and all(map(cells.is_number, row[1::2])) for row in alike)
    named = all(_LABEL.fullmatch(name) and cells.number(name) is None for name in names)
    return named and fitting > 0.8 * len(alike)


def _cells(line: str) -> list[str]:
    delimiter = next((mark for mark in "\t;," if mark in line), None)
    return [cell.strip() for cell in line.strip().rstrip(",;").split(delimiter)]


def _record(names: Sequence[str], values: Sequence[str]) -> Record:
    record = dict(zip(names, values, strict=True))
    if len(record) < len(names):  # a name that comes twice must not hide its first value
        return dict(zip(distinct(names, ()), values, strict=True))
    return record
