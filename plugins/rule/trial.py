"""Tries a rule on rows that are recorded already. It writes nothing, so nobody is alarmed."""

import asyncio
import math
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import NamedTuple

import msgspec

from live_objects import (
    Hooks,
    LiveObject,
    MusterError,
    NotFound,
    Series,
    basis_of,
    provenance_of,
    runs_of,
    wording,
)
from plugins.rule import conditions, limits
from plugins.rule.batches import require_whole
from plugins.rule.channels import is_in_unit, published_name, shown_name
from plugins.rule.conditions import Crossing, Limit, Silence
from plugins.rule.excursions import Excursions
from plugins.rule.state import RuleState
from plugins.rule.watching import RuleWatch


class Trip(NamedTuple):
    time: float
    relative: bool
    """Whether that is elapsed time, and not a date."""
    text: str
    value: float | None = None
    run: int | None = None
    """Its number, if the sender has had several."""
    sender: str = ""
    """If there are several."""

    def __str__(self) -> str:
        when = f"{self.time:.9g} s"
        if not self.relative:
            moment = datetime.fromtimestamp(self.time, UTC).isoformat(timespec="milliseconds")
            when = moment.replace("+00:00", "Z")
        whose = ", ".join(filter(None, [self.sender, f"run {self.run}" * bool(self.run)]))
        return wording.one_line(f"{when}{f' ({whose})' * bool(whose)}: {self.text}")


@dataclass
class Trial:
    source: LiveObject
    channel: str = ""
    """As it is published."""
    trips: list[Trip] = field(default_factory=list)
    count: int = 0
    """Of all trips, though only the first are listed."""
    rows: int = 0
    remark: str = ""
    _whose: dict[object, tuple[int | None, str]] = field(default_factory=dict)

    @property
    def summary(self) -> str:
        times = {0: "not have tripped", 1: "have tripped once"}
        did = times.get(self.count, f"have tripped {self.count:,} times")
        listed = f"The first {len(self.trips):,} are listed." * (self.count > len(self.trips))
        said = f"It would {did} in {self.rows:,} readings of {self.source.name}."
        return wording.one_line(" ".join(filter(None, [said, self.remark, listed])))

    def _note(
        self, batch: object, time: float, relative: bool, text: str, value: float | None = None
    ) -> None:
        self.count += 1
        if len(self.trips) < limits.TRIPS:
            whose = self._whose.get(_run_of(batch), (None, ""))
            self.trips.append(Trip(time, relative, text, value, *whose))


async def try_rule(
    rule: RuleState, feed: LiveObject | None, channel: str, limit: float | None
) -> Trial:
    condition = rule.condition
    if not isinstance(condition, Limit | Silence | Crossing):
        raise MusterError("Only a rule on a feed's limit, silence or position can be tried.")
    if not isinstance(condition, Limit) and (channel or limit is not None):
        raise MusterError(f"{rule.name} has no channel or limit.")
    own = condition.tracker if isinstance(condition, Crossing) else condition.source
    if not (feed or own):
        raise MusterError("Say which feed of positions to try it on.")
    trial = Trial(feed := feed or await rule.team.get(own))
    await rule.team.caught_up(feed)
    runs, names = await runs_of(feed), {each.id: each.name for each in rule.team.members}
    senders = {run.sender for run in runs}
    repeated = {run.sender for run in runs if run.number > 1}
    for run in runs:
        sender = ", ".join(filter(None, [names.get(run.sender[0]), run.sender[1]]))
        number = run.number if run.sender in repeated else None
        trial._whose[run.sender, run.id] = number, sender * (len(senders) > 1)
    if isinstance(condition, Limit):
        if limit is not None:
            conditions.checked(condition := msgspec.structs.replace(condition, limit=float(limit)))
        await _try_limit(trial, rule, condition, channel)
    elif isinstance(condition, Silence):
        await _try_silence(trial, rule, condition)
    else:
        await _try_crossing(trial, rule, condition)
    return trial


async def _try_limit(trial: Trial, rule: RuleState, limit: Limit, channel: str) -> None:
    feed, wanted = trial.source, rule.unit_of_limit()
    known = (await Hooks(feed).describe("series")).units
    name = channel if channel in known else shown_name(feed, channel or limit.channel)
    if name not in known and not channel and len(known) == 1 and feed.id != limit.source:
        (name,) = known  # another log of one column is named after its own file
    if name not in known:
        names = wording.one_line(", ".join(list(known)[:20])) or "none"
        raise NotFound(f"{feed.name} has no numbers called “{name}”. It has: {names}.")
    trial.channel = published_name(feed, name)
    runs, sign = dict[object, Excursions](), 1 if limit.above else -1
    furthest, passed_over = -math.inf, ""
    async with aclosing(_batches(trial, rule, channels=(name,))) as batches:
        async for series in batches:
            values, unit = series.columns[name], series.units.get(name, "")
            if isinstance(values, list) or series.provenance.stale:
                continue
            if not is_in_unit(feed, name, unit, wanted := wanted or unit):
                passed_over = f"Readings in {unit} are not compared with a limit in {wanted}."
                continue
            trial.rows += len(present := sign * values[values == values])
            furthest = max(furthest, present.max(initial=-math.inf))
            run, basis = runs.setdefault(_run_of(series), Excursions(limit)), basis_of(series)
            for each in run.scan(series.time, values, series.relative, basis.id if basis else ""):
                if not each.worse:
                    text = f"{name} is {each.value:.6g} {unit}".rstrip()
                    trial._note(series, each.time, series.relative, text, each.value)
    if not trial.rows:
        raise MusterError(passed_over or f"{feed.name} has no readings of “{name}”.")
    extreme = f"{'highest' if limit.above else 'lowest'} was {sign * furthest:.6g} {wanted}"
    trial.remark = f"The {extreme.rstrip()}. {passed_over}".rstrip()


async def _try_silence(trial: Trial, rule: RuleState, silence: Silence) -> None:
    import numpy as np

    heard: dict[object, float] = {}
    async with aclosing(_batches(trial, rule)) as batches:
        async for series in batches:
            if len(series.time) and not series.provenance.stale:
                trial.rows += len(series.time)
                before = heard.get(run := _run_of(series), series.time[0])
                times = np.maximum.accumulate(np.append(before, series.time))
                heard[run] = times[-1]
                for at in np.flatnonzero(np.diff(times) >= silence.for_s):
                    text = f"silent for {wording.duration(float(times[at + 1] - times[at]))} in all"
                    trial._note(series, float(times[at]) + silence.for_s, series.relative, text)


async def _try_crossing(trial: Trial, rule: RuleState, crossing: Crossing) -> None:
    await (watch := RuleWatch(rule, crossing)).prepare()
    assert watch.area is not None
    text = f"{'entered' if crossing.entering else 'left'} {watch.area.name or 'the area'}"
    inside: dict[object, bool] = {}
    async for positions in trial.source.read("positions", False):
        sender = provenance_of(positions).sender
        for fix in (each for each in positions if each.lat or each.lon):
            was, inside[sender] = inside.get(sender), watch.area.contains(fix.lat, fix.lon)
            if was is not None and was != inside[sender] == crossing.entering:
                if fix.time is None:
                    raise MusterError(f"The positions of {trial.source.name} have no dates.")
                trial._note(positions, fix.time, False, text)
            trial.rows += 1
            if trial.rows % 64 == 0:
                await asyncio.sleep(0)


async def _batches(trial: Trial, rule: RuleState, **query: object) -> AsyncGenerator[Series, None]:
    async with aclosing(trial.source.read("series", False, into=rule, **query)) as batches:
        async for series in batches:
            require_whole(trial.source, series)
            yield series
            await asyncio.sleep(0)


def _run_of(batch: object) -> object:
    return provenance_of(batch).sender, provenance_of(batch).run
