"""Typed ports: what objects offer one another, and the batches that the built-in kinds carry."""

from __future__ import annotations

from collections.abc import AsyncIterator, Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeVar

from live_objects._parts.log import Record

Offer = TypeVar("Offer", bound=Callable[..., AsyncIterator[Any]])


@dataclass(frozen=True)
class Provenance:
    """Where the rows of one batch come from. Rows that differ in sender or run are never joined."""

    member: str = ""
    """The id of the member who published them. Computed rows are nobody's."""
    device: str = ""
    """Which of that member's senders, if it has several: an address, a topic or an id."""
    run: str = ""
    """Changes when elapsed time begins again. The same on every peer."""
    taken: float | None = None
    """When the newest row was measured, on the team's clock. A recording has none. A computed
    row is as old as its oldest input."""
    thinned: bool = False
    """Whether rows were left out. Peaks are kept, but a count, a sum or a mean would be wrong."""
    stale: str = ""
    """Of computed rows: the name of an input that had gone silent, whose last value was used."""
    problem: str = ""
    """Of computed rows: why their values are missing."""

    @property
    def sender(self) -> tuple[str, str]:
        return self.member, self.device


@dataclass(frozen=True)
class Series:
    """A batch on a "series" port. Numbers are float64 arrays, in which NaN is missing."""

    time: Any
    """Seconds since 1970, or since the start if `relative`."""
    columns: Mapping[str, Any]
    """Arrays of numbers, or lists of text and None."""
    units: Mapping[str, str] = field(default_factory=dict)
    relative: bool = False
    origin: Record[Any] | None = field(default=None, compare=False, repr=False)
    """The log record that these rows were read from, which tells an export who published them.
    Give it only if they come from that record alone, in the object's one bulky log."""
    provenance: Provenance = field(default=Provenance(), compare=False)
    basis: Record[Any] | None = field(default=None, compare=False, repr=False, kw_only=True)
    """For computed rows, the record that they follow from."""


class Position(NamedTuple):
    """A "positions" port carries lists of these."""

    time: float | None
    lat: float
    lon: float
    altitude: float | None = None


class Track(list[Position]):
    """A batch of positions that says where it comes from. A plain list is one unnamed sender's."""

    def __init__(
        self,
        positions: Iterable[Position],
        provenance: Provenance,
        origin: Record[Any] | None = None,
    ) -> None:
        super().__init__(positions)
        self.origin = origin
        self.provenance = provenance


class Frame(NamedTuple):
    """A picture on a "frames" port: four bytes a pixel, in the order B, G, R, unused."""

    time: float
    width: int
    height: int
    rgb32: bytes


class Event(NamedTuple):
    """An "events" port carries lists of these. An event has the same id on every peer.

    One of the kind "withdrawn" takes back the earlier one with its id.
    """

    id: str
    time: float
    kind: str
    text: str
    subject: str = ""
    """What it is about, such as a channel or an item: the same each time that this recurs."""
    seen_s: float | None = None
    """The `seen_s` of the record that it comes from."""


class Area(NamedTuple):
    """An "areas" port carries all of an object's areas, as a list, whenever one changes."""

    id: str
    name: str
    version: str
    """Changes when its outline does."""
    contains: Callable[[float, float], bool]
    """Takes a latitude and a longitude."""


class LimitLine(NamedTuple):
    """What the hook `limit_lines` gives a plot to draw. With both bounds, it is a band."""

    channel: str
    """As it is published."""
    low: float | None
    high: float | None
    unit: str
    """A curve in another unit does not get the line. Empty fits any."""
    label: str


class Wire(NamedTuple):
    source: str
    """The id of the object that feeds it."""
    port: str
    """The kind of port that its target receives."""


def offers(port: str) -> Callable[[Offer], Offer]:
    """Mark an async generator `(self, follow)` as a port: it yields what is held, then follows.

    One that can find rows without reading them all takes a `Query` too: `(self, follow, query)`.
    """

    def mark(method: Offer) -> Offer:
        method._port = port  # type: ignore[attr-defined]
        return method

    return mark


def provenance_of(batch: object) -> Provenance:
    """Of a batch on any port. One that does not say is an unnamed sender's."""
    return batch.provenance if isinstance(batch, Series | Track) else Provenance()


def origin_of(batch: object) -> Record[Any] | None:
    return batch.origin if isinstance(batch, Series | Track) else None


def basis_of(batch: object) -> Record[Any] | None:
    """The record that a batch was read or computed from, if it says."""
    return origin_of(batch) or (batch.basis if isinstance(batch, Series) else None)


def times_of(batch: Any) -> Any:
    """The time of each row of a batch on any port. A row that has none is at 0."""
    if isinstance(batch, Series):
        return batch.time
    rows = batch if isinstance(batch, list) else [batch]
    return [getattr(row, "time", None) or 0.0 for row in rows]


def cut(batch: Any, rows: slice) -> Any:
    """Some neighbouring rows of a batch, which still say where they come from."""
    if isinstance(batch, Series):
        columns = {name: values[rows] for name, values in batch.columns.items()}
        return replace(batch, time=batch.time[rows], columns=columns)
    if isinstance(batch, Track):
        return Track(batch[rows], batch.provenance, batch.origin)
    return batch[rows] if isinstance(batch, list) else batch
