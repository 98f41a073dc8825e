"""Any series as Parquet or MCAP, with the columns that its CSV has."""

import io
import json
import math
from collections.abc import AsyncIterator, Sequence
from contextlib import aclosing
from typing import Any

import msgspec
import numpy as np

from live_objects import LiveObject, MusterError, Series
from plugins.feed.instruments.recording import BARE_KEY, TIME_KEY
from plugins.feed.layout import ExportLayout, arrow_rows, arrow_schema, layout_of, microseconds
from plugins.feed.rows import Values, join, typed

_LOT_CELLS = 1 << 21
_LOT_BATCHES = 2000
_INFINITIES = {math.inf: msgspec.Raw(b"1e999"), -math.inf: msgspec.Raw(b"-1e999")}


class _Outlet(io.BufferedIOBase):
    """A file whose bytes are taken away as they are written."""

    def __init__(self) -> None:
        self._held, self._written = bytearray(), 0

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._held += data
        self._written += len(data)
        return len(data)

    def tell(self) -> int:
        return self._written

    def taken(self) -> bytes:
        held, self._held = self._held, bytearray()
        return bytes(held)


async def write_parquet(source: LiveObject, follow: bool) -> AsyncIterator[bytes]:
    import pyarrow.parquet as pq

    layout = await _layout(source, follow, "Parquet")
    outlet, schema = _Outlet(), arrow_schema(layout)
    texts = [field.name for field in schema if field.type == "string"]
    with pq.ParquetWriter(outlet, schema, compression="zstd", use_dictionary=texts) as writer:
        async for lot in _lots(source, layout):
            await source.offload(writer.write_table, await source.offload(arrow_rows, layout, lot))
            yield outlet.taken()
    yield outlet.taken()


async def write_mcap(source: LiveObject, follow: bool) -> AsyncIterator[bytes]:
    layout = await _layout(source, follow, "MCAP")
    outlet = _Outlet()
    recording = _Recording(outlet, layout, source.name)
    async for lot in _lots(source, layout):
        await source.offload(recording.add, lot)
        yield outlet.taken()
    recording.finish()
    yield outlet.taken()


async def _layout(source: LiveObject, follow: bool, format: str) -> ExportLayout:
    if follow:
        raise MusterError(f"{format} ends with an index, so it cannot be followed. Follow csv.")
    return await layout_of(source)


async def _lots(source: LiveObject, layout: ExportLayout) -> AsyncIterator[list[Series]]:
    lot: list[Series] = []
    cells = 0
    async with aclosing(source.read("series", False)) as batches:
        async for series in batches:
            if layout.holds(series := typed(series)):  # or else it came after the export began
                lot.append(series)
                cells += len(series.time) * (len(series.columns) + 1)
            if cells > _LOT_CELLS or len(lot) > _LOT_BATCHES:
                yield list(join(lot))
                lot, cells = [], 0
    if lot:
        yield list(join(lot))


class _Recording:
    """A channel `imu/x` is the field `x` of the topic `/imu`. Others go under the feed's name."""

    def __init__(self, outlet: Any, layout: ExportLayout, name: str) -> None:
        from mcap.writer import Writer

        self._layout, self._name = layout, name
        self._fields = list(zip(layout.unique_names(), layout.fields, strict=True))
        self._writer = Writer(outlet)
        self._writer.start(library="muster")
        self._channels: dict[tuple[str, bool], int] = {}

    def add(self, lot: Sequence[Series]) -> None:
        for series in lot:
            topics: dict[str, dict[str, Values]] = {}
            apart: dict[str, Values] = {}  # what tells senders and runs apart
            for (name, field), values in zip(
                self._fields, self._layout.columns(series), strict=True
            ):
                if values is not None and field.holds == "values":
                    topic, key = _split(name)
                    topics.setdefault(topic, {})[key] = values
                elif values is not None and field.holds not in ("dates", "elapsed"):
                    apart[name] = values
            for topic, columns in topics.items():
                self._add(self._channel(topic, series.relative), series, columns, apart)

    def finish(self) -> None:
        self._writer.finish()  # type: ignore[no-untyped-call]

    def _add(
        self, channel: int, series: Series, columns: dict[str, Values], apart: dict[str, Values]
    ) -> None:
        time = np.asarray(series.time, np.float64)
        held = np.clip(time, 0, 2**64 // 10**9 - 1)  # the message's own `time` is never clipped
        stamps = np.rint(held * 1e9) if series.relative else microseconds(held).astype("u8") * 1000
        keys = ["time", *columns, *apart]
        cells = zip(time.tolist(), *map(_cells, (*columns.values(), *apart.values())), strict=True)
        for stamp, row in zip(map(int, stamps.tolist()), cells, strict=True):
            message = {key: cell for key, cell in zip(keys, row, strict=True) if cell is not None}
            self._writer.add_message(channel, stamp, msgspec.json.encode(message), stamp)

    def _channel(self, topic: str, relative: bool) -> int:
        if (topic, relative) not in self._channels:
            properties: dict[str, Any] = {"time": {"type": "number", "unit": "s"}}
            for (name, field), kinds in zip(self._fields, self._layout.kinds(), strict=True):
                of, key = _split(name) if field.holds == "values" else (topic, name)
                if of == topic and field.holds not in ("dates", "elapsed"):
                    types = sorted("string" if kind is str else "number" for kind in kinds)
                    properties[key] = {"type": types[0] if len(types) == 1 else types}
                    properties[key] |= {"unit": field.unit} if field.unit else {}
            title = topic or self._name
            text = json.dumps({"title": title, "type": "object", "properties": properties})
            schema = self._writer.register_schema(title, "jsonschema", text.encode())
            said = {TIME_KEY: "elapsed" if relative else "dates"} | (
                {} if topic else {BARE_KEY: ""}
            )
            self._channels[topic, relative] = self._writer.register_channel(
                f"/{title}", "json", schema, said
            )
        return self._channels[topic, relative]


def _split(name: str) -> tuple[str, str]:
    topic, _, field = name.partition("/")
    plain = topic and field and field != "time" and "(" not in topic
    return (topic, field) if plain else ("", name)


def _cells(values: Values) -> list[Any]:
    if isinstance(values, list):
        return values
    if np.isfinite(values).all():
        return list(values.tolist())
    return [None if v != v else _INFINITIES.get(v, v) for v in values.tolist()]
