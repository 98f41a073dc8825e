"""Runs, and figures for a span, of anything that offers a series. Every sample counts."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any, NamedTuple

from live_objects import wording
from live_objects._errors import MusterError, NotFound

from .hooks import Hooks
from .object import LiveObject
from .ports import Series, Wire
from .tally import Run, Stretch, Tally
from .wiring import filter_of


class Figures(NamedTuple):
    """Of one channel, sender, run and unit. Missing and infinite values are left out."""

    count: int  # type: ignore[assignment]
    duration_s: float
    """From the first sample to the last."""
    minimum: float
    maximum: float
    time_of_maximum: float
    mean: float
    rms: float
    integral: float
    """By trapezoids in order of time, straight across any gap."""
    time_of_minimum: float
    start: float
    end: float
    longest_step_s: float
    sender: tuple[str, str]
    run: str
    relative: bool
    unit: str

    def as_dict(self) -> dict[str, float]:
        """Those that `muster measure` prints."""
        return {name: getattr(self, name) for name in self._fields[:8]}


async def measure(
    source: LiveObject,
    channel: str,
    start: float = -math.inf,
    end: float = math.inf,
    *,
    into: LiveObject | None = None,
) -> list[Figures]:
    """For each sender, run and unit with samples from `start` to `end`, both included."""
    if not start <= end:
        raise MusterError("A span cannot end before it starts.")
    name, end = await shown_name(source, channel, numeric=True), math.nextafter(end, math.inf)
    converted = into and filter_of(into, Wire(source.id, "series")).units
    found = None if converted else await Hooks(source).tallies(name, start, end)
    rows = {"channels": (name,), "start": start, "end": end, "into": into}
    if found is None:
        found = [
            (stretch, tally)
            async for stretch, time, values in _samples(source, name, rows)
            if (tally := Tally.of(time, values))
        ]
    # A value with no unit is in the one that its sender gives that channel, if there is just one.
    named = {(each.sender, each.unit) for each, _ in found if each.unit}
    counts = Counter(sender for sender, _ in named)
    usual = {sender: unit for sender, unit in named if counts[sender] == 1}

    def settled(stretch: Stretch) -> Stretch:
        return stretch._replace(unit=stretch.unit or usual.get(stretch.sender, ""))

    grouped: dict[Stretch, list[Tally]] = {}
    for stretch, tally in found:
        grouped.setdefault(settled(stretch), []).append(tally)
    totals = {stretch: Tally.sum(tallies) for stretch, tallies in grouped.items()}
    if mixed := {each: list[Any]() for each, total in totals.items() if not total.in_order}:
        import numpy as np

        async for stretch, time, values in _samples(source, name, rows):
            mixed.get(settled(stretch), []).append(np.stack([time, values]))
        for stretch, pieces in mixed.items():
            if pieces and (total := await LiveObject.offload(source, _sorted_tally, pieces)):
                totals[stretch] = total
    return [_figures(stretch, total) for stretch, total in totals.items()]


async def shown_name(source: LiveObject, channel: str, *, numeric: bool = False) -> str:
    """The name that a channel has on the port, given that or the one it was published under."""
    hooks = Hooks(source)
    description = await hooks.describe("series")
    known = description.channels
    name = channel if channel in known else hooks.shown_channel(channel, "")[0]
    if name not in known and description.complete:
        choices = wording.one_line(", ".join(list(known)[:20]) + ", …" * (len(known) > 20))
        hint = f"Choose from: {choices}." if known else "It has no readings yet."
        raise NotFound(f"{source.name} has no channel “{channel}”. {hint}")
    if numeric and name in known and not known[name].numeric:
        raise MusterError(f"“{name}” holds text, not numbers.")
    return name


async def runs_of(source: LiveObject) -> list[Run]:
    """Oldest first, with their times as the port gives them."""
    if (pieces := await Hooks(source).run_pieces()) is None:
        pieces = [Run.of(each) async for each in source.read("series", False) if len(each.time)]
    runs: dict[object, Run] = {}
    counts: Counter[tuple[str, str]] = Counter()
    for piece in pieces:
        if known := runs.get(key := (piece.sender, piece.id, piece.relative)):
            start, end = min(known.start, piece.start), max(known.end, piece.end)
            runs[key] = known._replace(start=start, end=end, rows=known.rows + piece.rows)
        else:
            counts[piece.sender] += bool(piece.id)
            runs[key] = piece._replace(number=counts[piece.sender] if piece.id else 0)
    return list(runs.values())


async def whole_batches(source: LiveObject, **query: Any) -> AsyncGenerator[Series, None]:
    async with aclosing(source.read("series", False, **query)) as batches:
        async for series in batches:
            if series.provenance.thinned:
                raise MusterError(f"This laptop does not have every row of “{source.name}”.")
            yield series


async def _samples(
    source: LiveObject, name: str, query: dict[str, Any]
) -> AsyncGenerator[tuple[Stretch, Any, Any], None]:
    import numpy as np

    async with aclosing(whole_batches(source, **query)) as batches:
        async for series in batches:
            values = series.columns[name]
            if not (isinstance(values, list) and any(isinstance(each, str) for each in values)):
                origin, unit = series.provenance, series.units.get(name, "")
                stretch = Stretch(origin.sender, origin.run, series.relative, unit)
                yield stretch, np.asarray(series.time, float), np.asarray(values, float)


def _sorted_tally(pieces: list[Any]) -> Tally | None:
    import numpy as np

    return Tally.of(*np.concatenate(pieces, axis=1))


def _figures(stretch: Stretch, of: Tally) -> Figures:
    peaks = of.minimum, of.maximum, of.time_of_maximum
    more = of.time_of_minimum, of.start, of.end, of.longest_step_s
    values = (of.samples, of.end - of.start, *peaks, of.mean, of.rms, of.integral, *more)
    return Figures._make((*values, *stretch))
