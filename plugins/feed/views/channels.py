"""A view's channels: one for each column, unit, sender and run, with its latest value and age."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from live_objects import Freshness, Provenance, Series
from plugins.feed import limits
from plugins.feed.columns import Order, RunNumbers, Sender, Units, sender_text
from plugins.feed.rows import Values
from plugins.feed.views.trace import Trace

_MOST = limits.CHANNELS


class Key(NamedTuple):
    column: str
    unit: str
    sender: Sender
    run: str
    relative: bool


class Channel:
    def __init__(self, key: Key, published_unit: str) -> None:
        self.key = key
        self.published_unit = published_unit  # which the team may have replaced
        self.value: float | str | None = None
        self.lowest, self.highest = math.inf, -math.inf
        self.provenance = Provenance()
        """Of its latest value."""
        self.value_time = -math.inf
        self.order: Order = ()
        self.published: dict[int, float] = {}
        """Under a retention: the last time among the rows published in each tenth of it."""
        self.trace: Trace | None = None
        self.began: float | None = None
        """When its own time was 0, on the team's clock, if it came live. Near 0 for true dates."""
        self._first_order: Order | None = None
        self._freshness = Freshness()

    def take(self, values: Values, series: Series, order: Order, *, rough: bool = False) -> None:
        """`rough` rows are a summary, so they give neither its latest value nor its pace."""
        latest: float | str | None = None
        if isinstance(values, list):
            latest = next(filter(None, reversed(values)), None)
        elif self.trace and math.isfinite(last := float(values[-1])):
            latest = last  # a plot has no use for the extremes, and may have many channels
        elif len(held := values[np.isfinite(values)]):
            latest = float(held[-1])
            self.lowest = min(self.lowest, float(held.min()))
            self.highest = max(self.highest, float(held.max()))
        if latest is None and not series.provenance.problem:
            return
        if (taken := series.provenance.taken) is not None:
            # A computed row is as old as its oldest input, but comes at the pace of its basis.
            if not rough or self._freshness.taken is None:
                self._freshness.note(series.basis.time if series.basis else taken)
            if self._first_order is None or order < self._first_order:
                self.began, self._first_order = taken - float(series.time[-1]), order
        if order >= self.order:
            self.provenance, self.order = series.provenance, order
            if not rough:
                self.value, self.value_time = latest, series.time[-1]

    @property
    def live(self) -> bool:
        return self.provenance.taken is not None

    def stale_s(self, now: float) -> float | None:
        """Its age, once it or an input has been silent for longer than is usual for it."""
        if self.provenance.stale and (taken := self.provenance.taken) is not None:
            return max(0.0, now - taken)
        return self._freshness.age_s(now) if self.live and self._freshness.is_stale(now) else None


class Channels(dict[Key, Channel]):
    def __init__(self) -> None:
        super().__init__()
        self.units = Units()
        self.runs = RunNumbers()
        self.members: dict[str, str] = {}  # their names, by id
        self.senders: dict[str, set[Sender]] = {}  # of each column
        self.left_out: Order | None = None
        """If there were too many, how recent the newest channel to be dropped was."""

    def find(self, key: Key, published_unit: str, order: Order) -> Channel | None:
        """The channel for some values, made if there is room."""
        if (channel := self.get(key)) is not None:
            return channel
        had = self.units.of(key.sender, key.column, "")
        self.units.note(key.sender, key.column, key.unit)
        if not had and key.unit and self.units.of(key.sender, key.column, ""):
            self._give_unit(key, published_unit)
        key = key._replace(unit=self.units.of(key.sender, key.column, key.unit))
        if key not in self and self._make_room(order):
            self[key] = Channel(key, published_unit)
            self.senders.setdefault(key.column, set()).add(key.sender)
        return self.get(key)

    def _give_unit(self, key: Key, published_unit: str) -> None:
        for channel in (channels := list(self.values())):
            if channel.key[:3] == (key.column, "", key.sender):
                channel.key = channel.key._replace(unit=key.unit)
                channel.published_unit = published_unit
        self.clear()
        self.update((channel.key, channel) for channel in channels)

    def _make_room(self, order: Order) -> bool:
        if len(self) < _MOST:
            return True
        if self.left_out is None or order > self.left_out:
            oldest = min(self.values(), key=lambda channel: channel.order)
            self.left_out = min(oldest.order, order)
            if oldest.order < order:
                del self[oldest.key]
        return len(self) < _MOST

    def in_order(self) -> list[Channel]:
        """Column by column; within one, sender by sender, the latest run first."""
        places = {column: place for place, column in enumerate(self.senders)}
        newest_first = sorted(self.values(), key=lambda channel: channel.order, reverse=True)
        return sorted(newest_first, key=lambda c: (places[c.key.column], c.key.sender))

    def latest(self) -> Iterator[Channel]:
        """Without those that a later run has taken over from."""
        seen, runs = set(), dict[tuple[str, Sender], str]()
        for channel in self.in_order():
            key = channel.key
            if (
                runs.setdefault((key.column, key.sender), key.run) == key.run
                and key[:3] not in seen
            ):
                seen.add(key[:3])
                yield channel

    def sender_text(self, sender: Sender, among: set[Sender]) -> str:
        several = len({member for member, _ in among}) > 1
        return sender_text(self.members.get(sender[0], ""), sender[1], several_members=several)

    def runs_ago(self, key: Key) -> int:
        """0 for its sender's latest run, and for rows that are in none."""
        count = self.runs.count(key.sender)
        return count - (self.runs.of(key.sender, key.run) or count)
