"""The columns of an exported feed. Those that tell rows apart appear only where rows differ."""

from __future__ import annotations

import asyncio
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import aclosing
from typing import Any, Literal, NamedTuple

import numpy as np

from live_objects import LiveObject, MusterError, Series
from plugins.feed.columns import RunNumbers, Sender, Units, heading, sender_text
from plugins.feed.names import distinct
from plugins.feed.rows import Values, typed


class Field(NamedTuple):
    name: str
    unit: str = ""
    holds: Literal["dates", "elapsed", "values", "run", "sender", "member"] = "values"


class ExportLayout:
    def __init__(self) -> None:
        self._met: dict[tuple[Sender, str, str], set[type]] = {}  # by sender, column and unit
        self._units = Units()
        self._runs = RunNumbers()
        self._senders: set[Sender] = set()
        self._relative: set[bool] = set()
        self._batches = 0
        self._shape: object = None
        self._fields: list[Field] = []

    def meet(self, series: Series) -> None:
        sender = series.provenance.sender
        for name, values in series.columns.items():
            unit = series.units.get(name, "")
            self._met.setdefault((sender, name, unit), set()).add(_kind(values))
            self._units.note(sender, name, unit)
        self._senders.add(sender)
        self._relative.add(series.relative)
        self._batches += 1
        order = series.origin.order if series.origin else ()
        self._runs.note(sender, series.provenance.run, (*order, self._batches))

    def holds(self, series: Series) -> bool:
        """Whether it has met the like of these rows."""
        sender, units = series.provenance.sender, series.units
        return series.relative in self._relative and all(
            _kind(values) in self._met.get((sender, name, units.get(name, "")), ())
            for name, values in series.columns.items()
        )

    def kinds(self) -> list[set[type]]:
        """For each field: `str`, `float`, or both."""
        met: dict[Field, set[type]] = {}
        for key, kinds in self._met.items():
            met.setdefault(Field(key[1], self._units.of(*key)), set()).update(kinds)
        named = ("sender", "member")
        return [met.get(each, {str if each.holds in named else float}) for each in self.fields]

    @property
    def fields(self) -> list[Field]:
        shape = len(self._met), len(self._senders), len(self._relative), self._runs.most > 1
        if shape != self._shape:
            self._shape, self._fields = shape, self._lay_out()
        return self._fields

    def _lay_out(self) -> list[Field]:
        values = dict.fromkeys(Field(key[1], self._units.of(*key)) for key in self._met)
        added = [
            field
            for field, wanted in (
                (Field("elapsed", "s", "elapsed"), len(self._relative) > 1),
                (Field("run", "", "run"), self._runs.most > 1),
                (Field("sender", "", "sender"), len(self._senders) > 1),
                (Field("member id", "", "member"), len({each[0] for each in self._senders}) > 1),
            )
            if wanted
        ]
        names = distinct((field.name for field in added), (field.name for field in values))
        time = Field("time", "", "elapsed" if self._relative == {True} else "dates")
        return [time, *values, *(f._replace(name=n) for f, n in zip(added, names, strict=True))]

    def unique_names(self) -> list[str]:
        """A name that comes in several units takes the unit as part of it."""
        counts = Counter(field.name for field in self.fields)
        names = (heading(*f[:2]) if counts[f.name] > 1 else f.name for f in self.fields)
        return distinct(names, ())

    def columns(self, series: Series) -> Iterator[Values | None]:
        """What a batch has under each field, or None if it has nothing."""
        source, rows = series.provenance, len(series.time)
        for name, unit, holds in self.fields:
            if holds == "values" and name not in series.columns:
                yield None
            elif holds == "values":
                own = self._units.of(source.sender, name, series.units.get(name, ""))
                yield series.columns.get(name) if own == unit else None
            elif holds in ("dates", "elapsed"):
                yield series.time if series.relative == (holds == "elapsed") else None
            elif holds == "run":
                number = self._runs.of(source.sender, source.run)
                yield None if number is None else np.full(rows, float(number))
            elif holds == "sender":
                member = series.origin.member.name if series.origin else ""
                several = self._fields[-1].holds == "member"
                yield [sender_text(member, source.device, several_members=several)] * rows
            else:
                yield [source.member] * rows


async def layout_of(source: LiveObject) -> ExportLayout:
    layout = ExportLayout()
    async with aclosing(source.read("series", False)) as batches:
        async for series in batches:
            if series.provenance.thinned:
                raise MusterError(f"This laptop does not have every row of “{source.name}”.")
            layout.meet(typed(series))
            await asyncio.sleep(0)
    return layout


def _kind(values: Values) -> type:
    return str if isinstance(values, list) else float


def microseconds(seconds: Any) -> Any:
    whole = np.floor(seconds)
    return whole.astype(np.int64) * 10**6 + np.rint((seconds - whole) * 1e6).astype(np.int64)


def arrow_table(pieces: Sequence[Series]) -> Any:
    layout = ExportLayout()
    for series in pieces:
        layout.meet(series)
    return arrow_rows(layout, pieces)


def arrow_schema(layout: ExportLayout) -> Any:
    import pyarrow as pa

    special = {"dates": pa.timestamp("us", "UTC"), "run": pa.int64()}
    return pa.schema(
        pa.field(
            name,
            special.get(field.holds, pa.string() if str in kinds else pa.float64()),
            metadata={"unit": field.unit} if field.unit else None,
        )
        for name, field, kinds in zip(
            layout.unique_names(), layout.fields, layout.kinds(), strict=True
        )
    )


def arrow_rows(layout: ExportLayout, pieces: Sequence[Series]) -> Any:
    """A table of rows that the layout has met."""
    import pyarrow as pa

    schema, arrays = arrow_schema(layout), []
    laid_out = [list(layout.columns(series)) for series in pieces]
    longest = max((len(series.time) for series in pieces), default=0)
    nulls = {kind: pa.nulls(longest, kind) for kind in set(schema.types)}  # shared, to save memory
    for index, (field, kind) in enumerate(zip(layout.fields, schema.types, strict=True)):
        parts = [columns[index] for columns in laid_out]
        if field.holds == "dates":
            parts = [None if part is None else microseconds(part) for part in parts]
        chunks = [
            nulls[kind].slice(0, len(series.time))
            if part is None
            else pa.array(part, from_pandas=True).cast(kind)
            for series, part in zip(pieces, parts, strict=True)
        ]
        arrays.append(pa.chunked_array(chunks, kind))
    return pa.Table.from_arrays(arrays, schema=schema)
