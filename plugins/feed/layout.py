"""The columns of an exported feed. Those that tell rows apart appear only where rows differ."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from live_objects import Series
from plugins.feed.columns import RunNumbers, Sender, Units, heading, sender_text
from plugins.feed.names import distinct
from plugins.feed.rows import Values


class Field(NamedTuple):
    name: str
    unit: str = ""
    holds: Literal["dates", "elapsed", "values", "run", "sender", "member"] = "values"


class ExportLayout:
    def __init__(self) -> None:
        self._met: dict[tuple[Sender, str, str], None] = {}  # each sender's columns and units
        self._units = Units()
        self._runs = RunNumbers()
        self._senders: set[Sender] = set()
        self._relative: set[bool] = set()
        self._batches = 0
        self._shape: object = None
        self._fields: list[Field] = []

    def meet(self, series: Series) -> None:
        sender = series.provenance.sender
        for name in series.columns:
            self._met[sender, name, unit := series.units.get(name, "")] = None
            self._units.note(sender, name, unit)
        self._senders.add(sender)
        self._relative.add(series.relative)
        self._batches += 1
        order = series.origin.order if series.origin else ()
        self._runs.note(sender, series.provenance.run, (*order, self._batches))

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
            if holds == "values":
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


def microseconds(seconds: Any) -> Any:
    whole = np.floor(seconds)
    return whole.astype(np.int64) * 10**6 + np.rint((seconds - whole) * 1e6).astype(np.int64)


def arrow_table(pieces: Sequence[Series]) -> Any:
    import pyarrow as pa

    layout = ExportLayout()
    for series in pieces:
        layout.meet(series)
    laid_out = [list(layout.columns(series)) for series in pieces]
    arrays, fields = [], []
    for index, (name, field) in enumerate(zip(layout.unique_names(), layout.fields, strict=True)):
        parts = [columns[index] for columns in laid_out]
        kind = pa.string() if any(isinstance(part, list) for part in parts) else pa.float64()
        if field.holds == "dates":
            kind = pa.timestamp("us", "UTC")
            parts = [None if part is None else microseconds(part) for part in parts]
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
