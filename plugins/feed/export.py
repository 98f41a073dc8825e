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
from plugins.feed.rows import Floats, Values, numeric

if TYPE_CHECKING:
    from plugins.feed.model import Feed


async def write_csv(feed: Feed, follow: bool) -> AsyncIterator[bytes]:
    """Every row. If a column first appears while following, a new header line precedes it."""
    units: dict[str, str] = {}
    async for series in feed.series(False):
        _meet_columns(units, series)
    if not units and "positions" in feed.offered() and not follow:
        units = {"lat": "", "lon": ""}
    if headed := bool(units) or not follow:
        yield _csv([headings(units)])
    async for series in feed.series(follow):
        if _meet_columns(units, series) or not headed:
            headed = True
            yield _csv([headings(units)])
        yield _csv(cells(series, units))
        await asyncio.sleep(0)


def _meet_columns(units: dict[str, str], series: Series) -> bool:
    known = len(units)
    for name in series.columns:
        units[name] = units.get(name) or series.units.get(name, "")
    return len(units) > known


def headings(units: dict[str, str]) -> list[str]:
    named = (f"{name} ({unit})" if unit else name for name, unit in units.items())
    return ["time", *map(spreadsheet_text, named)]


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


def _microseconds(seconds: Floats) -> Any:
    whole = np.floor(seconds)
    return whole.astype(np.int64) * 10**6 + np.rint((seconds - whole) * 1e6).astype(np.int64)


def _iso(seconds: Floats) -> list[str]:
    moments = _microseconds(seconds).astype("datetime64[us]")
    return list(np.datetime_as_string(moments, timezone="UTC").tolist())


def _csv(rows: Iterable[Sequence[str]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().encode()


def arrow_table(pieces: Sequence[Series]) -> Any:
    import pyarrow as pa

    units: dict[str, str] = {}
    for series in pieces:
        _meet_columns(units, series)
    time = np.concatenate([np.empty(0), *(series.time for series in pieces)])
    relative = any(series.relative for series in pieces)
    arrays = [
        pa.array(time) if relative else pa.array(_microseconds(time), pa.timestamp("us", "UTC"))
    ]
    fields = [pa.field("time", arrays[0].type)]
    for name, unit in units.items():
        parts = [series.columns.get(name, np.full(len(series.time), np.nan)) for series in pieces]
        kind = pa.string() if any(isinstance(part, list) for part in parts) else pa.float64()
        arrays.append(pa.chunked_array([pa.array(p, from_pandas=True).cast(kind) for p in parts]))
        fields.append(pa.field(name, kind, metadata={"unit": unit} if unit else None))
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
    return Track(found, series.provenance)
