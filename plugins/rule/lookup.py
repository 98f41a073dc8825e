"""A channel that a formula looks up: reads its feed, and chooses which rows go with which."""

from __future__ import annotations

import asyncio
import math
from collections.abc import Collection, Sequence
from contextlib import aclosing
from functools import partial
from typing import NamedTuple

import numpy as np

from live_objects import LiveObject, Series
from plugins.rule.batches import remember, require_whole
from plugins.rule.channels import shown_name
from plugins.rule.computing import Floats
from plugins.rule.runs import CLOCK_ERROR_S, RunBuffer, RunKey, RunSpan, Values, partner

_LATE_S = 0.25  # a row older than this waits for no other
_STALLED_S = 5.0  # rows that were counted may have been trimmed since
_REPLAY_S = 600.0  # by then, the formula has been through its feeds' history


class Candidate(NamedTuple):
    """The values that one sender of a channel offers for some rows."""

    key: RunKey | None
    rivalled: bool
    """Whether other senders could have been chosen, so that the result must name this one."""
    unit: str
    found: Values


class AsOfLookup:
    def __init__(
        self, target: LiveObject, feed: LiveObject, name: str, follow: bool, pace: str = ""
    ) -> None:
        """`pace` names the channel that sets the pace, if that is in the same feed."""
        self._feed, self._name, self._follow, self._pace = feed, name, follow, pace
        self._batches = partial(feed.read, "series", into=target)
        self._buffers: dict[tuple[RunKey, str], RunBuffer] = {}
        self._pacers: dict[tuple[str, str], None] = {}
        self._reading: asyncio.Task[None] | None = None
        self._rows, self._taken, self._arrived = 0, -math.inf, asyncio.Event()
        self._clock = feed.team.clock
        self._opened_s, self._waited_s = self._clock.steady_s(), -math.inf

    async def choices(
        self, series: Series, times: Floats, runs: Collection[RunSpan], run: RunSpan
    ) -> list[Candidate]:
        """For rows of the run that sets the pace, among all such runs. There is at least one."""
        if self._reading is None:
            await self._start()
        taken = series.provenance.taken
        if self._follow and taken is not None:
            await self._wait(times.max(), taken, runs, run)
        self._check()
        buffers, rivalled = self._fitting(runs, run)
        found = []
        for buffer, same_scale in buffers:
            if same_scale:
                apart = not run.key.relative and buffer.key.member != run.key.member
                values = buffer.at_times(times, taken, CLOCK_ERROR_S * apart)
            elif taken is not None:
                values = buffer.at_moment(taken, len(times))
            else:
                continue
            found.append(Candidate(buffer.key, rivalled, buffer.unit, values))
        return found or [Candidate(None, False, "", Values(np.full(len(times), math.nan)))]

    async def close(self) -> None:
        if self._reading:
            self._reading.cancel()
            await asyncio.gather(self._reading, return_exceptions=True)

    def _fitting(
        self, runs: Collection[RunSpan], run: RunSpan
    ) -> tuple[list[tuple[RunBuffer, bool]], bool]:
        """Each buffer with whether its times are on the run's scale, and whether senders vie."""
        buffers, key = list(self._buffers.values()), run.key
        if len(buffers) == 1 and not (self._pace or key.relative or buffers[0].key.relative):
            return [(buffers[0], True)], False
        ours = [each for each in runs if each.key.device == key.device and each.key.relative]
        if own := [each for each in buffers if each.key.sender == key.sender]:
            if self._pace:
                return [(each, True) for each in own if each.key == key], False
            if len({each.key.sender for each in buffers}) > 1:
                ours = [each for each in ours if each.key.sender == key.sender]
            buffers = own
        elif self._pace:  # a sender that has both channels is a rival, and lends neither
            buffers = [each for each in buffers if each.key.sender not in self._pacers]
        elif key.device:
            buffers = [each for each in buffers if each.key.device == key.device] or buffers
        fitting: list[tuple[RunBuffer, bool]] = []
        for device in dict.fromkeys(each.key.device for each in buffers):
            theirs = [each for each in buffers if each.key.device == device]
            fitting += _of_one_device(theirs, ours, run)
        return fitting, len({buffer.key.sender for buffer, _ in fitting}) > 1

    async def _wait(
        self, time: float, taken: float, runs: Collection[RunSpan], run: RunSpan
    ) -> None:
        """For its row of the same moment, which may be just behind, or on its way with others."""
        if self._clock.now() - taken > _LATE_S:
            if self._clock.steady_s() - self._waited_s < 1:
                return
            await self._feed.team.caught_up(self._feed)
        until_s = self._clock.steady_s() + CLOCK_ERROR_S
        while (left_s := until_s - self._clock.steady_s()) > 0:
            buffers, _ = self._fitting(runs, run)
            if self._pace and buffers and buffers[0][0].key == run.key:
                if self._taken >= taken:  # one sender's rows come in order
                    break
            elif buffers and all(
                buffer.reached >= time for buffer, same_scale in buffers if same_scale
            ):
                break
            if not await self._more(left_s):
                break
        self._waited_s = self._clock.steady_s()

    async def _start(self) -> None:
        stored = 0
        if self._follow:
            stored = sum([len(each.time) async for each in self._batches(False)])
        self._reading = asyncio.create_task(self._read())
        self._reading.add_done_callback(lambda _: self._arrived.set())
        if not self._follow:
            await asyncio.wait([self._reading])
        while self._rows < stored and await self._more(_STALLED_S):
            self._check()

    async def _more(self, patience_s: float) -> bool:
        self._arrived.clear()
        try:
            async with asyncio.timeout(patience_s):
                return await self._arrived.wait()
        except TimeoutError:
            return False

    def _check(self) -> None:
        if self._reading and self._reading.done():
            self._reading.result()

    async def _read(self) -> None:
        async with aclosing(self._batches(self._follow)) as batches:
            count = 0
            async for series in batches:
                self._take(series)
                self._rows += len(series.time)
                self._taken = max(self._taken, series.provenance.taken or -math.inf)
                self._arrived.set()
                if (count := count + 1) % 64 == 0:
                    await asyncio.sleep(0)

    def _take(self, series: Series) -> None:
        require_whole(self._feed, series)
        if self._pace and numbers(self._feed, series, self._pace)[0] is not None:
            remember(self._pacers, series.provenance.sender, None)
        values, unit = numbers(self._feed, series, self._name)
        if values is None or series.provenance.stale:
            return
        if (present := ~np.isnan(values)).any():
            key = RunKey.of(series), unit
            buffer = remember(self._buffers, key, self._buffers.get(key) or RunBuffer(series, unit))
            buffer.add(series, series.time[present], values[present])
            if self._follow and self._clock.steady_s() - self._opened_s > _REPLAY_S:
                buffer.shed()


def _of_one_device(
    theirs: list[RunBuffer], ours: Sequence[RunSpan], run: RunSpan
) -> list[tuple[RunBuffer, bool]]:
    dated = [each for each in theirs if not each.key.relative]
    elapsed = [each for each in theirs if each.key.relative]
    if not run.key.relative:
        return [(each, True) for each in dated] + [(each, False) for each in elapsed if each.live]
    firsts = {each.key: each for each in reversed(elapsed)}  # a run has a buffer for each unit
    paired = partner(run, ours, list(firsts.values())[::-1])
    same = [(each, True) for each in elapsed if paired and each.key == paired.key]
    beside = [each for each in elapsed if run.distance(each) == 0 and (each, True) not in same]
    return same + [(each, False) for each in (*dated, *beside) if each.live]


def numbers(feed: LiveObject, series: Series, name: str) -> tuple[Floats | None, str]:
    """A channel's values in a batch, if it has any numbers there, and their unit."""
    name = name if name in series.columns else shown_name(feed, name)  # the team may rename it
    values = series.columns.get(name)
    return None if isinstance(values, list) else values, series.units.get(name, "")
