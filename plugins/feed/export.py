"""A feed's rows as CSV, as an Arrow table, and as positions."""

from __future__ import annotations

import asyncio
import csv
import io
import math
from collections.abc import AsyncIterator, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from live_objects import Position, Series, Track, spreadsheet_text
from plugins.feed.columns import heading
from plugins.feed.rows import Values, numeric
from plugins.feed.sheet import Field, Sheet

if TYPE_CHECKING:
    from plugins.feed.model import Feed


async def write_csv(feed: Feed, follow: bool) -> AsyncIterator[bytes]:
    """Every row. If a column first appears while following, a new header line precedes it."""
    feed.require_all_rows(follow)
    sheet, headed = Sheet(), list[Field]()
    async for series in feed.series(False):
        sheet.meet(series)
    if len(sheet.fields) == 1 and "positions" in feed.offered() and not follow:
        sheet.meet(Series([], {"lat": [], "lon": []}))
    if len(sheet.fields) > 1 or not follow:
        yield _header(headed := sheet.fields)
    async for series in feed.series(follow):
        sheet.meet(series)
        if sheet.fields is not headed and _header(sheet.fields) != _header(headed):
            yield _header(sheet.fields)
        headed, absent = sheet.fields, [""] * len(series.time)
        columns = (
            absent if values is None else (_iso if field.holds == "dates" else _texts)(values)
            for field, values in zip(headed, sheet.columns(series), strict=True)
        )
        yield _csv(zip(*columns, strict=True))
        await asyncio.sleep(0)


def _header(fields: Sequence[Field]) -> bytes:
    return _csv([[spreadsheet_text(heading(field.name, field.unit)) for field in fields]])


def headings(units: dict[str, str]) -> list[str]:
    return ["time", *(spreadsheet_text(heading(name, unit)) for name, unit in units.items())]


def cells(series: Series, names: Iterable[str]) -> Iterable[Sequence[str]]:
    """The rows as text: the time, then the columns so named."""
    absent = [""] * len(series.time)
    times = _texts(series.time) if series.relative else _iso(series.time)
    columns = (_texts(series.columns[n]) if n in series.columns else absent for n in names)
    return zip(times, *columns, strict=True)


def _texts(values: Values) -> list[str]:
    if isinstance(values, list):
        return [spreadsheet_text(text) if text else "" for text in values]
    whole = (np.isnan(values) | ((values == np.rint(values)) & (np.abs(values) < 1e16))).all()
    form = "{:.0f}".format if whole else repr
    return ["" if math.isnan(value) else form(value) for value in (values + 0.0).tolist()]


def _microseconds(seconds: Any) -> Any:
    whole = np.floor(seconds)
    return whole.astype(np.int64) * 10**6 + np.rint((seconds - whole) * 1e6).astype(np.int64)


def _iso(seconds: Any) -> list[str]:
    moments = _microseconds(seconds).astype("datetime64[us]")
    return list(np.datetime_as_string(moments, timezone="UTC").tolist())


def _csv(rows: Iterable[Sequence[str]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().encode()


def arrow_table(pieces: Sequence[Series]) -> Any:
    import pyarrow as pa

    sheet = Sheet()
    for series in pieces:
        sheet.meet(series)
    laid_out = [list(sheet.columns(series)) for series in pieces]
    arrays, fields = [], []
    for index, (name, field) in enumerate(zip(sheet.unique_names(), sheet.fields, strict=True)):
        parts = [columns[index] for columns in laid_out]
        kind = pa.string() if any(isinstance(part, list) for part in parts) else pa.float64()
        if field.holds == "dates":
            kind = pa.timestamp("us", "UTC")
            parts = [None if part is None else _microseconds(part) for part in parts]
        elif field.holds == "run":
            kind = pa.int64()
        chunks = [
            pa.nulls(len(series.time), kind)
            if part is None
            else pa.array(part, from_pandas=True).cast(kind)
            for series, part in zip(pieces, parts, strict=True)
        ]
        arrays.append(pa.chunked_array(chunks, kind))
        fields.append(pa.field(name, kind, metadata={"unit": field.unit} if field.unit else None))
    return pa.Table.from_arrays(arrays, schema=pa.schema(fields))


def positions(series: Series) -> Track:
    """The rows with a fix. Receivers report 0, 0 when they have none."""
    columns = numeric(series)
    if "lat" not in columns or "lon" not in columns:
        return Track((), series.provenance)
    lat, lon = columns["lat"], columns["lon"]
    fixed = (np.abs(lat) <= 90) & (np.abs(lon) <= 180) & ((lat != 0) | (lon != 0))
    heights = (
        v for n, v in columns.items() if n.lower() in ("altitude", "alt", "elevation", "ele")
    )
    table = np.column_stack([series.time, lat, lon, next(heights, np.full(len(lat), np.nan))])
    found = (
        Position(None if series.relative else at, north, east, up if math.isfinite(up) else None)
        for at, north, east, up in table[fixed].tolist()
    )
    return Track(found, series.provenance, series.origin)
