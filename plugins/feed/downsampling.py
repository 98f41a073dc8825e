"""Downsampling: a lower rate for peers that only watch.

A watcher's lease is the rate that it asks for, in its presence, so it lapses with the peer. The
publisher sends one stream at the fastest leased rate, and nothing when nobody asks; slower
watchers lower it further themselves. A report holds real rows: those with each column's lowest,
highest and latest value. A value far outside the recent range is reported at once.
"""

from __future__ import annotations

import asyncio
import math
from collections import deque
from collections.abc import AsyncGenerator, Callable, Hashable
from contextlib import suppress
from dataclasses import replace

import msgspec
import numpy as np

from live_objects import Clock, MusterError, Packet, Presence, Series, Stream
from plugins.feed import limits
from plugins.feed.batch import Batch
from plugins.feed.packing import pack, unpack
from plugins.feed.rows import join, numeric, shape, take

_LEASE = "rate_hz"
_REMEMBERED_PIECES = 100  # how far back "the recent range" reaches
_PIECES_TO_KNOW_A_RANGE = 5
_QUEUED_REPORTS = 256


def extremes(series: Series) -> Series:
    """The rows that hold each column's lowest, highest and latest value."""
    rows = {len(series.time) - 1}
    for values in series.columns.values():
        if isinstance(values, list):
            rows.update([row for row, text in enumerate(values) if text is not None][-1:])
        elif len(held := np.flatnonzero(values == values)):
            rows.update(held[[values[held].argmin(), values[held].argmax(), -1]].tolist())
    return take(series, np.array(sorted(rows)))


class Downsampler:
    def __init__(self, report: Callable[[Series], object], steady_s: Callable[[], float]) -> None:
        self._report = report
        self._steady_s = steady_s
        self._pending: dict[Hashable, Series] = {}  # each sender and run keeps its own peaks
        self._ranges: dict[Hashable, deque[tuple[float, float]]] = {}
        self._reported_at = -math.inf
        self._timer: asyncio.TimerHandle | None = None

    def offer(self, series: Series, rate_hz: float) -> None:
        if not len(series.time):
            return
        few = extremes(series)
        held = self._pending.pop(key := shape(few), None)
        self._pending[key] = extremes(next(join([held, few]))) if held else few
        wait_s = self._reported_at + 1 / rate_hz - self._steady_s()
        self.cancel()
        if self._is_spike(few) or wait_s <= 0:
            self._send()
        else:
            self._timer = asyncio.get_running_loop().call_later(wait_s, self._send)

    def cancel(self) -> None:
        if self._timer:
            self._timer.cancel()

    def _send(self) -> None:
        self._reported_at = self._steady_s()
        pending, self._pending = self._pending, {}
        for series in pending.values():
            self._report(series)

    def _is_spike(self, series: Series) -> bool:
        """Whether a value is farther outside its recent range than that range is wide."""
        spike = False
        for name, values in numeric(series).items():
            held = values[np.isfinite(values)]
            key = series.provenance.sender, name, series.units.get(name)
            if len(held) and (key in self._ranges or len(self._ranges) < limits.COLUMNS):
                recent = self._ranges.setdefault(key, deque(maxlen=_REMEMBERED_PIECES))
                least, most = float(held.min()), float(held.max())
                if len(recent) >= _PIECES_TO_KNOW_A_RANGE:
                    low, high = min(pair[0] for pair in recent), max(pair[1] for pair in recent)
                    spike |= least < 2 * low - high or most > 2 * high - low
                recent.append((least, most))
        return spike


class Leases:
    """Both sides: a publisher serves whoever holds a lease, and a watcher holds one."""

    def __init__(self, presence: Presence, stream: Stream, clock: Clock) -> None:
        self._presence, self._stream, self._clock = presence, stream, clock
        self._own_rates: list[float] = []
        self.offer = Downsampler(self._send, clock.steady_s).offer

    def rate_hz(self) -> float | None:
        """The fastest that anybody asks for."""
        asked = [*self._presence.others(_LEASE).values(), *self._own_rates]
        rates = [rate for rate in asked if isinstance(rate, int | float) and rate > 0]
        return _allowed(max(rates)) if rates else None

    def _send(self, series: Series) -> None:
        with suppress(MusterError):  # while it waited, the team closed or our role was taken
            for batch in pack(series, live=True):
                self._stream.send(msgspec.msgpack.encode(batch))

    async def watch(self, rate_hz: float) -> AsyncGenerator[Series, None]:
        """Holds a lease for as long as it is iterated."""
        rate_hz = _allowed(rate_hz)
        reports: deque[Series] = deque(maxlen=_QUEUED_REPORTS)
        arrived = asyncio.Event()

        def keep(series: Series) -> None:
            reports.append(series)
            arrived.set()

        def hear(packet: Packet) -> None:
            try:
                batch = msgspec.msgpack.decode(packet.payload, type=Batch)
            except (msgspec.DecodeError, UnicodeError):
                return
            for series in unpack([batch]):
                member, now = packet.peer.member.id, self._clock.now()
                source = replace(series.provenance, member=member, taken=now, thinned=True)
                downsampler.offer(replace(series, provenance=source), rate_hz)

        downsampler = Downsampler(keep, self._clock.steady_s)
        self._own_rates.append(rate_hz)
        self._presence.set(_LEASE, max(self._own_rates))
        stop_listening = self._stream.listen(hear)
        try:
            while await arrived.wait():
                arrived.clear()
                while reports:
                    yield reports.popleft()
        finally:
            downsampler.cancel()
            stop_listening()
            self._own_rates.remove(rate_hz)
            self._presence.set(_LEASE, max(self._own_rates, default=None))


def _allowed(rate_hz: float) -> float:
    return min(max(rate_hz, limits.WATCH_RATES_HZ[0]), limits.WATCH_RATES_HZ[1])
