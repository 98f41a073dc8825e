"""Lines a formula's channels up: the first sets the pace, and the others give their value then.

Each sender and each run of the first is worked out apart from the rest.
"""

from __future__ import annotations

import asyncio
import math
from collections.abc import AsyncGenerator, Iterator, Mapping
from contextlib import aclosing
from functools import cache
from itertools import islice, pairwise, product
from typing import Any, cast

import numpy as np

from live_objects import LiveObject, MusterError, Provenance, Series, basis_of
from plugins.rule import formulas, limits
from plugins.rule.batches import Computed, remember, require_whole, sensor_of
from plugins.rule.channels import is_in_unit
from plugins.rule.computing import Compute, Floats, build
from plugins.rule.dimensions import Resolved, resolve
from plugins.rule.formulas import ChannelRef, Node
from plugins.rule.lookup import AsOfLookup, Candidate, numbers
from plugins.rule.runs import RunKey, RunSpan, Values


class Join:
    def __init__(
        self,
        target: LiveObject,
        node: Node,
        feeds: Mapping[ChannelRef, LiveObject],
        units: Mapping[ChannelRef, str],
        result: tuple[str, str],
        carries_units: bool,
    ) -> None:
        """`units` are those that the formula was written for. `result` is a name and a unit."""
        self._carries_units = carries_units
        self._node, self._feeds, self._units, self._result = node, feeds, dict(units), result
        self._target = target
        self._first, self._pacer = next(iter(feeds.items()))
        self._own = [channel for channel, feed in feeds.items() if feed is self._pacer]
        self._runs: dict[RunKey, RunSpan] = {}
        self._surveyed = len(feeds) == len(self._own)
        self._computes: dict[object, Compute] = {}
        self._label = cache(self._label_of)
        self._resolved = cache(self._resolve)

    async def batches(self, follow: bool) -> AsyncGenerator[Computed, None]:
        pacer, pace = self._pacer, self._first.name
        lookups = {
            channel: AsOfLookup(
                self._target, feed, channel.name, follow, pace if feed is pacer else ""
            )
            for channel, feed in self._feeds.items()
        }
        row_by_row = len(lookups) == 1 and not formulas.has_window(self._node)
        try:
            async with aclosing(pacer.read("series", follow, into=self._target)) as batches:
                async for series in batches:
                    if not row_by_row:
                        require_whole(pacer, series)
                    async for computed in self._work_out(series, lookups):
                        yield computed
        finally:
            for lookup in lookups.values():
                await lookup.close()

    async def _work_out(
        self, series: Series, lookups: Mapping[ChannelRef, AsOfLookup]
    ) -> AsyncGenerator[Computed, None]:
        if series.relative and not self._surveyed:  # runs are paired with an eye on later ones
            self._surveyed = True
            async for each in self._pacer.read("series", False, into=self._target):
                self._note_run(each)
        if (run := self._note_run(series)) is None:
            return
        own = {channel: numbers(self._pacer, series, channel.name) for channel in self._own}
        gaps = {c: np.isnan(values) for c, (values, _) in own.items() if values is not None}
        whole = [channel for channel in gaps if not gaps[channel].any()]
        wanted = None  # all rows
        if not whole and not series.provenance.problem:  # which whoever reads this should hear of
            wanted = np.flatnonzero(~np.all(list(gaps.values()), axis=0)) if gaps else np.empty(0)
        for at in range(0, len(series.time if wanted is None else wanted), limits.ROWS_A_TURN):
            part = slice(at, at + limits.ROWS_A_TURN)
            rows = part if wanted is None else wanted[part]
            times, offers = series.time[rows], []
            for channel in self._feeds:
                values, unit = own.get(channel, (None, ""))
                given = None
                if values is not None:
                    given = Candidate(run.key, False, unit, Values(values[rows]))
                if given and (channel in whole or len(self._own) == 1):
                    choices = [given]
                else:
                    found = await lookups[channel].choices(series, times, self._runs.values(), run)
                    choices = [_overlaid(given, each) for each in found] if given else found
                offers.append(_in_force(choices))
            for offer in islice(product(*offers), limits.COMBINATIONS):
                for computed in self._combine(series, times, offer):
                    yield computed
            await asyncio.sleep(0)

    def _note_run(self, series: Series) -> RunSpan | None:
        key = RunKey.of(series)
        if key not in self._runs and numbers(self._pacer, series, self._first.name)[0] is None:
            return None
        run = self._runs.get(key) or remember(self._runs, key, RunSpan(series))
        run.note(series)
        return run

    def _combine(
        self, series: Series, times: Floats, offer: tuple[tuple[Candidate, Floats | None], ...]
    ) -> Iterator[Computed]:
        masks = [in_force for _, in_force in offer if in_force is not None]
        rows = np.logical_and.reduce(masks) if masks else slice(None)
        if not len(times := times[rows]):
            return
        chosen = dict(zip(self._feeds, (choice for choice, _ in offer), strict=True))
        problem = series.provenance.problem or self._misfit(chosen)
        units = (each.unit * (not problem) or self._units.get(c, "") for c, each in chosen.items())
        resolved, clash = self._resolved(*units)
        if problem := problem or clash:
            values = np.full(len(times), math.nan)
        else:
            key = resolved.node, *(choice.key for choice in chosen.values())
            compute = self._computes.get(key) or build(resolved.node, series.relative)
            remember(self._computes, key, compute)
            values = compute(times, {c: each.found.values[rows] for c, each in chosen.items()})
        source, basis, (name, unit) = series.provenance, basis_of(series), self._result
        unit = unit or resolved.unit
        rivals = (each.key.sender for each in chosen.values() if each.key and each.rivalled)
        sender = device = self._label(*dict.fromkeys([source.sender, *rivals]))
        if basis and device.startswith(now_called := self._label((basis.member.id, ""))):
            sender = basis.member.name + device.removeprefix(now_called)
        ages = [each.found.taken[rows] for each in chosen.values() if each.found.taken is not None]
        for start, end, stale in self._stretches(chosen, rows, len(times)):
            taken = source.taken and min([source.taken, *(float(each[end - 1]) for each in ages)])
            yield Computed(
                times[start:end],
                {name: values[start:end]},
                {name: unit} if unit else {},
                series.relative,
                provenance=Provenance(
                    "", device, source.run, taken, source.thinned, stale or source.stale, problem
                ),
                basis=basis,
                sender=sender,
                sensor=sensor_of(series),
            )

    def _stretches(
        self, chosen: Mapping[ChannelRef, Candidate], rows: Any, count: int
    ) -> list[tuple[int, int, str]]:
        """The rows in stretches, each with the name of an input that is stale there, if any."""
        marks = [(at, each.found.stale) for at, each in enumerate(chosen.values())]
        if not (marks := [(at, each) for at, each in marks if each is not None and each.any()]):
            return [(0, count, "")]
        stale = np.full(count, -1)
        for at, each in marks:
            stale[cast(Any, each)[rows]] = at
        cuts = (np.flatnonzero(stale[1:] != stale[:-1]) + 1).tolist()
        return [
            (start, end, self._name(stale[start]) if stale[start] >= 0 else "")
            for start, end in pairwise([0, *cuts, count])
        ]

    def _name(self, index: int) -> str:
        channel, feed = list(self._feeds.items())[index]
        return f"{channel.name} in {feed.name}" if feed is self._pacer else feed.name

    def _misfit(self, chosen: Mapping[ChannelRef, Candidate]) -> str:
        for channel, choice in chosen.items():
            feed, unit = self._feeds[channel], self._units.get(channel) or choice.unit
            self._units[channel] = unit
            if not is_in_unit(feed, channel.name, choice.unit, unit):
                return (
                    f"{feed.name} sends {channel.name} in {choice.unit}, "
                    f"but the formula was written for {unit}."
                )
        return ""

    def _resolve(self, *units: str) -> tuple[Resolved, str]:
        """With why it makes no sense in these units, if it does not."""
        given = dict(zip(self._feeds, units, strict=True))
        try:
            return resolve(self._node, given, self._carries_units), ""
        except MusterError as error:
            return Resolved(self._node, ""), str(error)

    def _label_of(self, *senders: tuple[str, str]) -> str:
        team = self._pacer.team
        names = ((member and team.member(member).name, device) for member, device in senders)
        return " with ".join(", ".join(filter(None, each)) for each in names)


def _overlaid(given: Candidate, other: Candidate) -> Candidate:
    """The values that the rows have themselves, and another's in the gaps."""
    gaps = np.isnan(given.found.values)
    if gaps.all():
        return other
    usable, found = gaps & (other.unit == given.unit), other.found.dated()
    values = np.where(usable, found.values, given.found.values)
    taken = np.where(usable, found.taken, math.inf)
    return given._replace(found=Values(values, taken, usable & found.stale))


def _in_force(choices: list[Candidate]) -> list[tuple[Candidate, Floats | None]]:
    """Each choice with the rows that it holds for, unless that is all.

    Each sender's latest holds while it is fresh. If none is fresh, the latest of all does.
    """
    if len(choices) == 1:
        return [(choices[0], None)]
    found = [each.found.dated() for each in choices]
    present = np.array([~np.isnan(each.values) for each in found])
    taken = np.where(present, [each.taken for each in found], -math.inf)
    holds = present & ~np.array([each.stale for each in found])
    senders = [each.key and each.key.sender for each in choices]
    for sender in set(senders):
        own = np.flatnonzero([each == sender for each in senders])
        holds[own] &= own[:, None] == own[taken[own].argmax(axis=0)]
    holds |= ~holds.any(axis=0) & (np.arange(len(choices))[:, None] == taken.argmax(axis=0))
    return [(choice, rows) for choice, rows in zip(choices, holds, strict=True) if rows.any()]
