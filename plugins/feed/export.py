"""Any series as CSV."""

import asyncio
import csv
import io
import math
from collections.abc import AsyncIterator, Iterable, Sequence
from typing import Any

import numpy as np

from live_objects import LiveObject, Series, csv_text, spreadsheet_text
from plugins.feed.columns import heading
from plugins.feed.layout import ExportLayout, Field, layout_of, microseconds
from plugins.feed.model import Feed
from plugins.feed.rows import Values, typed


async def write_csv(source: LiveObject, follow: bool) -> AsyncIterator[bytes]:
    """Every row. If a column first appears while following, a new header line precedes it."""
    if require_all_rows := getattr(source, "require_all_rows", None):
        require_all_rows(follow)
    layout, headed = await layout_of(source), list[Field]()
    located = isinstance(source, Feed) and "positions" in source.offered()
    if len(layout.fields) == 1 and located and not follow:
        layout.meet(Series([], {"lat": [], "lon": []}))
    if len(layout.fields) > 1 or not follow:
        yield _header(headed := layout.fields)
    async for series in source.read("series", follow):
        layout.meet(series := typed(series))
        if layout.fields is not headed and _header(layout.fields) != _header(headed):
            yield _header(layout.fields)
        headed = layout.fields
        text = io.StringIO()  # `csv_text` would look at every number again
        csv.writer(text, lineterminator="\n").writerows(_rows(layout, series))
        yield text.getvalue().encode()
        await asyncio.sleep(0)


def as_text(series: Series) -> list[list[str]]:
    """The headings and rows that an export of it alone would have."""
    layout = ExportLayout()
    layout.meet(series)
    headings = [spreadsheet_text(heading(field.name, field.unit)) for field in layout.fields]
    return [headings, *map(list, _rows(layout, series))]


def _header(fields: Sequence[Field]) -> bytes:
    return csv_text([[heading(field.name, field.unit) for field in fields]]).encode()


def _rows(layout: ExportLayout, series: Series) -> Iterable[Sequence[str]]:
    absent = [""] * len(series.time)
    columns = (
        absent if values is None else (_iso if field.holds == "dates" else _texts)(values)
        for field, values in zip(layout.fields, layout.columns(series), strict=True)
    )
    return zip(*columns, strict=True)


def _texts(values: Values) -> list[str]:
    if isinstance(values, list):
        return [spreadsheet_text(text) if text else "" for text in values]
    whole = (np.isnan(values) | ((values == np.rint(values)) & (np.abs(values) < 1e16))).all()
    form = "{:.0f}".format if whole else repr
    return ["" if math.isnan(value) else form(value) for value in (values + 0.0).tolist()]


def _iso(seconds: Any) -> list[str]:
    moments = microseconds(seconds).astype("datetime64[us]")
    return list(np.datetime_as_string(moments, timezone="UTC").tolist())
