"""Lines several feeds up: the first sets the pace, and the others give their value at its times."""

from __future__ import annotations

import asyncio
import math
from collections.abc import AsyncGenerator, Mapping, Sequence
from contextlib import AsyncExitStack, aclosing
from typing import Any, cast

import numpy as np

from live_objects import LiveObject, Series
from plugins.rule import limits
from plugins.rule.computing import Floats, build
from plugins.rule.formulas import Channel, Node
from plugins.rule.upstream import current_name

_PATIENCE_S = 0.03  # for another feed's row of the same moment


async def derive(
    node: Node, feeds: Mapping[Channel, LiveObject], follow: bool
) -> AsyncGenerator[tuple[Floats, Floats, bool], None]:
    """Times, values and whether the times are relative, for each row of the first feed named."""
    pacer, compute = next(iter(feeds.values())), build(node)
    own = [channel for channel, feed in feeds.items() if feed is pacer]
    held = dict.fromkeys(own, math.nan)
    async with AsyncExitStack() as stack:
        others = {c: _Follower(feed, c.name, follow) for c, feed in feeds.items() if c not in own}
        for follower in others.values():
            stack.push_async_callback(follower.close)
        batches = await stack.enter_async_context(aclosing(cast(Any, pacer.read("series", follow))))
        async for series in batches:
            given = {channel: _numbers(pacer, series, channel.name) for channel in own}
            wanted = np.flatnonzero(~np.all(np.isnan(list(given.values())), axis=0))
            for at in range(0, len(wanted), limits.ROWS_A_TURN):
                rows = wanted[at : at + limits.ROWS_A_TURN]
                times, columns = series.time[rows], {}
                for channel, values in given.items():
                    columns[channel] = _carried(held[channel], values[rows])
                    held[channel] = columns[channel][-1]
                for channel, follower in others.items():
                    columns[channel] = await follower.at(times, series.relative)
                yield times, compute(times, columns), series.relative
                await asyncio.sleep(0)


class _Follower:
    """One channel of another feed, read only as far as it is needed."""

    def __init__(self, feed: LiveObject, name: str, follow: bool) -> None:
        self._feed, self._name, self._follow = feed, name, follow
        self._batches = cast(Any, feed.read("series", follow))
        self._next: asyncio.Future[Series | None] | None = None
        self._stored: int | None = None if follow else -1  # rows that are sure to come at once
        self._times, self._values, self._relative = np.empty(0), np.empty(0), None

    async def at(self, times: Floats, relative: bool) -> Floats:
        if self._stored is None:
            self._stored = sum([len(s.time) async for s in self._feed.read("series", False)])
        while not (self._relative == relative and self._reaches(times.max())):
            self._next = self._next or asyncio.ensure_future(anext(self._batches, None))
            await asyncio.wait([self._next], timeout=None if self._stored else _PATIENCE_S)
            if not self._next.done() or (series := self._next.result()) is None:
                break
            self._next = None
            if self._follow:
                self._stored = max(0, self._stored - len(series.time))
            self._take(series, times.min() if series.relative == relative else math.inf)
        if self._relative != relative:  # elapsed time and dates cannot be compared
            return np.full(len(times), self._values[-1] if len(self._values) else math.nan)
        return np.append(math.nan, self._values)[np.searchsorted(self._times, times, "right")]

    async def close(self) -> None:
        if self._next:
            self._next.cancel()
            await asyncio.gather(self._next, return_exceptions=True)
        await self._batches.aclose()

    def _reaches(self, time: float) -> bool:
        return bool(len(self._times)) and bool(self._times[-1] >= time)

    def _take(self, series: Series, since: float) -> None:
        values = _numbers(self._feed, series, self._name)
        present = ~np.isnan(values)
        times = np.append(self._times, series.time[present])
        order = np.argsort(times, kind="stable")
        order = order[max(0, np.searchsorted(times[order], since, "right") - 1) :]
        self._times, self._values = times[order], np.append(self._values, values[present])[order]
        self._relative = series.relative  # type: ignore[assignment]


def _numbers(feed: LiveObject, series: Series, name: str) -> Floats:
    values: Sequence[Any] | None = series.columns.get(current_name(feed, name, series))
    if values is None or isinstance(values, list):
        return np.full(len(series.time), math.nan)
    return values


def _carried(before: float, values: Floats) -> Floats:
    """Each missing value replaced by the last one that was there."""
    values = np.append(before, values)
    return values[np.maximum.accumulate(np.where(np.isnan(values), 0, range(len(values))))][1:]
