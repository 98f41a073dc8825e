"""What a reader can ask of a port, and the answers for a port that only yields all that it has."""

from __future__ import annotations

import inspect
import math
from collections import deque
from collections.abc import AsyncGenerator, Callable, Collection, Iterator
from contextlib import aclosing
from dataclasses import InitVar, dataclass, field, replace
from itertools import groupby, pairwise
from typing import Any, NamedTuple

from live_objects._errors import MusterError
from live_objects._parts.log import Cursor

from .ports import Series, basis_of, cut, provenance_of, times_of

Batches = AsyncGenerator[Any, None]


@dataclass(frozen=True, kw_only=True)
class Query:
    """The keywords of `LiveObject.read`. A port that takes one answers `newest_first` and `latest`.

    The range, `channels` and `after` are applied for it. It may use them to read less.
    """

    start: float = -math.inf
    end: float = math.inf
    """Only rows with `start <= time < end`."""
    newest_first: bool = False
    """The batches that are held come newest first. The rows in a batch keep their order."""
    latest: int | None = None
    """Of what is held, only the newest batches, with at least so many rows. 0 gives only news."""
    after: Cursor = field(default_factory=dict)
    """Only what comes from entries of a log after a bookmark's place, or a `Log.cursor`."""
    rate_hz: float | None = None
    """The reader can do with thinned batches, and with so many of them a second."""
    as_published: bool = False
    """Channels keep the names and units that they were sent with, not the team's."""
    joined: bool = False
    """With `newest_first`, old batches may be joined, which is quicker to draw."""
    channels: Collection[str] | None = None
    """Only these channels of a series."""
    points: int | None = None
    """The reader can do with so many steps of time over the range, each as two rows: its lowest
    and highest values. Such batches say that they are thinned. New rows come whole."""
    zeroed: bool = True
    """Times count from the zero that the team has set, if it has."""
    calibrated: bool = True
    raw: InitVar[bool] = False
    """Neither `zeroed` nor `calibrated`."""

    def __post_init__(self, raw: bool) -> None:
        if raw:
            vars(self).update(zeroed=False, calibrated=False)
        if self.points is not None and self.points < 1:
            raise MusterError("`points` must be 1 or more.")
        if not self.start <= self.end:
            raise MusterError("A range cannot end before it starts.")
        if self.latest is not None and self.latest < 0:
            raise MusterError("`latest` is a number of rows: 0 or more.")
        if self.rate_hz is not None and not self.rate_hz > 0:
            raise MusterError("`rate_hz` must be above 0.")


class ChannelInfo(NamedTuple):
    unit: str
    """The last that it was sent with."""
    numeric: bool
    """Whether it has ever held numbers."""


@dataclass
class Description:
    """What a port holds."""

    channels: dict[str, ChannelInfo] = field(default_factory=dict)
    """Of a series, by the names that its batches use, in the order in which they first came."""
    senders: set[tuple[str, str]] = field(default_factory=set)
    """Each `Provenance.sender`."""
    complete: bool = True
    """Whether this laptop has every row. If not, there may be more channels and senders."""

    @property
    def units(self) -> dict[str, str]:
        """Of the channels of numbers."""
        return {name: each.unit for name, each in self.channels.items() if each.numeric}

    def note(self, batch: object) -> None:
        """Take in a batch that is newer than those before it."""
        provenance = provenance_of(batch)
        self.senders.add(provenance.sender)
        self.complete &= not provenance.thinned
        if isinstance(batch, Series):
            for name, values in batch.columns.items():
                unit, numeric = self.channels.get(name, ("", False))
                numeric |= not isinstance(values, list)
                self.channels[name] = ChannelInfo(batch.units.get(name) or unit, numeric)


async def describe(batches: Batches) -> Description:
    description = Description()
    try:
        async for batch in batches:
            description.note(batch)
    except MusterError:  # such as on a laptop that keeps no feeds
        description.complete = False
    return description


async def answer(offer: Callable[..., Batches], follow: bool, query: Query) -> Batches:
    """The batches of an `@offers` method, as a query asks for them."""
    if "query" in inspect.signature(offer).parameters:
        batches = offer(follow, query=query)
    elif query.newest_first or query.latest is not None:
        batches = _from_the_end(offer, follow, query)
    else:
        batches = offer(follow)
    ranged = query.start > -math.inf or query.end < math.inf
    async with aclosing(batches):
        async for batch in batches:
            if query.after and is_within(batch, query.after):
                continue
            if query.channels is not None and isinstance(batch, Series):
                if not (columns := {n: v for n, v in batch.columns.items() if n in query.channels}):
                    continue
                units = {name: unit for name, unit in batch.units.items() if name in columns}
                batch = replace(batch, columns=columns, units=units)
            for part in _in_range(batch, query) if ranged else (batch,):
                yield part


def is_within(batch: object, cursor: Cursor) -> bool:
    """Whether a batch comes from an entry before a place in a log."""
    if (basis := basis_of(batch)) is None:
        return False
    _, writer, seq, _ = basis.order
    return seq <= held if isinstance(held := cursor.get(writer, 0), int) else seq in held


def _in_range(batch: Any, query: Query) -> Iterator[Any]:
    """Times need not be in order, so there may be several stretches."""
    if isinstance(batch, Series) and hasattr(batch.time, "nonzero"):
        inside = (query.start <= batch.time) & (batch.time < query.end)
        turns = [0, *((inside[1:] != inside[:-1]).nonzero()[0] + 1).tolist(), len(inside)]
        for first, last in pairwise(turns):
            if first < last and inside[first]:
                yield batch if len(turns) == 2 else cut(batch, slice(first, last))
        return
    at = 0
    for inside, stretch in groupby(query.start <= time < query.end for time in times_of(batch)):
        first, at = at, at + len(list(stretch))
        if inside:
            yield cut(batch, slice(first, at))


async def _from_the_end(offer: Callable[[bool], Batches], follow: bool, query: Query) -> Batches:
    """Reads all that is held to find its end. A follower is given that again, and skips it."""
    newest: deque[tuple[Any, int]] = deque()
    held = kept = 0
    async with aclosing(offer(False)) as batches:
        async for batch in batches:
            newest.append((batch, rows := len(times_of(batch))))
            held, kept = held + rows, kept + rows
            while newest and query.latest is not None and kept - newest[0][1] >= query.latest:
                kept -= newest.popleft()[1]
    while newest:
        yield (newest.pop() if query.newest_first else newest.popleft())[0]
    if follow:
        async with aclosing(offer(True)) as batches:
            async for batch in batches:
                if held < (rows := len(times_of(batch))):
                    yield cut(batch, slice(held, None)) if held else batch
                held = max(0, held - rows)
