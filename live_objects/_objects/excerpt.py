"""Chosen channels of one or more series over a span, to be written as one file."""

from __future__ import annotations

import math
from collections.abc import AsyncGenerator, AsyncIterator, Collection, Mapping, Sequence
from contextlib import aclosing
from dataclasses import replace
from typing import Any

from live_objects._errors import MusterError, NotFound

from .figures import shown_name
from .object import LiveObject
from .ports import Series


class Excerpt:
    """A writer of the "series" port takes it in place of an object."""

    def __init__(
        self,
        chosen: Mapping[LiveObject, Sequence[str] | None],
        start: float = -math.inf,
        end: float = math.inf,
        *,
        into: LiveObject | None = None,
        runs: Collection[str] | None = None,
        raw: bool = False,
        extra: Sequence[Series] = (),
    ) -> None:
        """Both ends are included, and None is every channel. `runs` are the ids to keep.

        With `into`, the other objects are read through the filters of their wires to that one.
        `extra` batches, such as what a view has worked out, are written last, as they are.
        """
        if not chosen:
            raise MusterError("Choose at least one channel to export.")
        if not start <= end:
            raise MusterError("A span cannot end before it starts.")
        self.chosen, self.start, self.end = chosen, start, end
        self._into, self._runs, self._raw, self._extra = into, runs, raw, extra
        self._first, self._followed = next(iter(chosen)), False

    def __getattr__(self, name: str) -> Any:
        return getattr(self._first, name)

    def write(self, format: str = "csv", follow: bool = False) -> AsyncIterator[bytes]:
        if follow and len(self.chosen) > 1:
            raise MusterError("Only one series at a time can be followed.")
        for source in self.chosen:
            if "series" not in source._offers:
                raise MusterError(f"{source.name} has no channels over time to choose from.")
        self._followed = follow
        return self._first.team.plugins._write_port("series", format, self, follow)

    async def read(self, port: str, follow: bool = True) -> AsyncGenerator[Series, None]:
        """Object after object. If there are several, a channel is named "Object/channel"."""
        prefixes: list[str] = []
        for source, channels in self.chosen.items():
            twins = sum(each.startswith(f"{source.name}/") for each in prefixes)
            prefixes.append(f"{source.name}/{twins + 1}/" if twins else f"{source.name}/")
            prefix = prefixes[-1] if len(self.chosen) > 1 else ""
            names = None if channels is None else [await self._name(source, c) for c in channels]
            query = {"start": self.start, "end": math.nextafter(self.end, math.inf)}
            into = None if source is self._into else self._into
            batches = source.read(port, follow, channels=names, into=into, raw=self._raw, **query)
            async with aclosing(batches):
                async for series in batches:
                    run = series.provenance.run
                    if self._runs is None or not run or run in self._runs:
                        yield _named(series, prefix, names or series.columns)
        for series in self._extra:
            yield series

    async def _name(self, source: LiveObject, channel: str) -> str:
        try:
            return await shown_name(source, channel)
        except NotFound:
            if self._followed:  # it may be yet to come
                return channel
            raise


def _named(series: Series, prefix: str, order: Collection[str]) -> Series:
    columns = {prefix + name: series.columns[name] for name in order if name in series.columns}
    units = {prefix + name: unit for name, unit in series.units.items()}
    return replace(series, columns=columns, units=units)
