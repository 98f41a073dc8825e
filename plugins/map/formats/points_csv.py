"""A CSV of named points: a marker for each row, with its other columns as attributes."""

import csv
import io
import math
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from itertools import islice

from live_objects import (
    MusterError,
    chosen_separator,
    read_coordinate,
    read_quantity,
    report_progress,
    separator_name,
)
from plugins.map.coordinates import parse_place
from plugins.map.formats import geojson
from plugins.map.formats.headings import Columns, find_columns
from plugins.map.formats.result import ImportResult

_WKT_POINT = re.compile(r"(?i)POINT *Z? *\( *(\S+) +([^\s)]+)(?: +([^\s)]+))? *\)")
_RADIANS = re.compile(r"(?i)(?<![a-z])rad(?:ians)?\b")
_METRES = {"": 1, "m": 1, "km": 1000, "ft": 0.3048, "feet": 0.3048, "'": 0.3048}


def read(data: bytes, options: Mapping[str, str], result: ImportResult) -> None:
    text = result.decode(data).rstrip("\0\x1a")
    if not (columns := find_columns(text, chosen_separator(options.get("delimiter", "")))):
        raise MusterError("It has no columns named for latitude and longitude, or for X and Y.")
    result.guesses["delimiter"] = separator_name(columns.separator)
    result.use_system("", missing="Its columns are X and Y" if columns.grid else "")
    used = [f"“{columns.titles[index]:.40}”" for index in columns.place]
    result.remark(f"Positions are from {' and '.join(used)}")
    lines = io.StringIO(text)
    above = sum(
        bool(line.strip(f'{columns.separator}" \n')) for line in islice(lines, columns.line)
    )
    result.leave_out("line", "above its headings", above)
    rows = csv.reader(
        lines, delimiter=columns.separator, skipinitialspace=columns.separator != "\t"
    )
    try:
        for row in islice(rows, 1, None):
            if rows.line_num % 1024 == 0:
                report_progress(lines.tell(), len(text))
            cells = [cell.strip() for cell in row]
            if any(cells[len(columns.titles) :]):
                result.leave_out("row", "with more cells than there are headings")
            elif any(cells):
                if any("\n" in cell and columns.separator in cell for cell in cells):
                    result.remark("A quoted cell runs over several lines; check that it should")
                _add(cells + [""] * (len(columns.titles) - len(cells)), columns, result)
    except csv.Error as error:
        raise MusterError(
            f"It is broken at line {columns.line + rows.line_num}: {error}."
        ) from None


def _add(cells: list[str], columns: Columns, result: ImportResult) -> None:
    texts = [cells[index] for index in columns.place]
    position = position_in(cells, columns) if any(texts) else [0, 0]
    if position is None:
        result.nowhere(*texts)
        return
    if position[:2] == [0, 0]:
        result.leave_out("row", "with no position")
        return
    taken = {*columns.place, *columns.sides.values()}
    if columns.height is not None:
        comma = len(texts) == 2 and "," in "".join(texts)  # then 1.200 is over a thousand
        height = cells[columns.height]
        metres, unit = read_quantity(height, comma=comma) or _quantity(height) or (0, "?")
        if scale := _METRES.get(unit or ("ft" if columns.feet else "")):
            position = [*position[:2], metres * scale]
            taken.add(columns.height)
    titled = enumerate(columns.titles)
    attributes = {title: cells[at] for at, title in titled if cells[at] and at not in taken}
    point = {"type": "Point", "coordinates": position}
    if columns.name is not None and (name := cells[columns.name]):
        attributes = {"name": name} | attributes
    geojson.add_row(point, attributes, "", result, time=_time(cells, columns))


def position_in(cells: list[str], columns: Columns) -> list[float] | None:
    """As in GeoJSON: east, then north."""
    if len(columns.place) == 1:
        with suppress(MusterError, ValueError):
            if point := _WKT_POINT.fullmatch(text := cells[columns.place[0]]):
                return [float(each) for each in point.groups() if each]
            return [*parse_place(text)[1::-1]]
        return None
    found = []
    for index, axis in zip(columns.place, ("lat", "lon"), strict=True):
        value = read_coordinate(cells[index], axis)  # type: ignore[arg-type]
        if value is None and (quantity := _quantity(cells[index])):  # such as 4.61E+01
            value = quantity[0] if quantity[1] in ("", "m" * columns.grid) else None
        if value is None:
            return None
        if _RADIANS.search(columns.titles[index]):
            value = math.degrees(value)
        side = cells[columns.sides[index]] if index in columns.sides else columns.signs.get(index)
        found.append(-abs(value) if side and side[0] in "SsWw" else value)
    return found[::-1]


def _quantity(text: str) -> tuple[float, str] | None:
    return read_quantity(text) or read_quantity(text, comma=True)


def _time(cells: list[str], columns: Columns) -> str | None:
    """Only a time that names its zone. Any other stays an attribute, as it was written."""
    with suppress(ValueError):
        if columns.time is not None and datetime.fromisoformat(cells[columns.time]).tzinfo:
            return cells[columns.time]
    return None
