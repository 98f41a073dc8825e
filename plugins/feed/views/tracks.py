"""Every sample of some channels, for the views that work something out from them."""

import asyncio
import math
from collections import deque
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from live_objects import Hooks, LiveObject, MusterError, Run, Traits, describe_into, runs_of
from plugins.feed import limits
from plugins.feed.columns import sender_text
from plugins.feed.model import Feed
from plugins.feed.pairing import Samples, in_order
from plugins.feed.views.wording import local_offset_s
from ui import kit

RECENT_RUNS = 3


class Input(NamedTuple):
    """A channel of the tile's object, or of one that is wired into it."""

    source: LiveObject
    into: LiveObject | None
    column: str
    name: str
    numeric: bool

    @property
    def key(self) -> str:
        """It outlasts a renaming."""
        return f"{self.source.id}/{Hooks(self.source).published_channel(self.column)}"


@dataclass
class Track:
    """One sender's run of one channel."""

    input: Input
    unit: str
    run: Run
    runs: int
    """How many its sender has had."""
    whose: str
    """As much as tells it from the channel's other tracks."""
    pieces: deque[tuple[Any, Any]] = field(default_factory=deque)
    count: int = 0
    cut: bool = False
    """Whether older samples may have been left out, as there were too many."""

    @property
    def name(self) -> str:
        return " · ".join(filter(None, (self.input.name, self.whose)))

    @property
    def ago(self) -> int:
        """0 for its sender's latest run, and for rows that are in none."""
        return self.runs - (self.run.number or self.runs)

    @property
    def offset_s(self) -> float | None:
        """From UTC, as its times are shown. None for elapsed time."""
        if self.run.relative:
            return None
        source = self.input.source
        own = source.utc_offset_s if isinstance(source, Feed) else None
        return local_offset_s(self.run.end) if own is None else own

    def joined(self) -> tuple[Any, Any]:
        times, values = zip(*self.pieces, strict=True)
        return np.concatenate(times), np.concatenate(values)

    def samples(self) -> Samples:
        return in_order(*self.joined())


async def inputs_of(obj: LiveObject) -> list[Input]:
    described = [(obj, await Hooks(obj).describe("series"))]
    present = {info.id for info in obj.team.objects()}
    for wire in obj.wires if isinstance(obj, Feed) else ():
        if wire.source in present:
            other = await obj.team.get(wire.source)
            described.append((other, await describe_into(obj, other)))
    found = []
    for source, description in described:
        for column, info in description.channels.items():
            named = len(described) > 1 and column.casefold() != source.name.casefold()
            name = f"{source.name} · {column}" if named else column
            found.append(Input(source, None if source is obj else obj, column, name, info.numeric))
    return found


async def read_tracks(wanted: Input, span: kit.Span | None) -> list[Track]:
    """Those of each sender's recent runs, the latest first. Of text, only the changes are kept."""
    source, column, runs = wanted.source, wanted.column, await runs_of(wanted.source)
    backwards = Traits.of(source).logged_series
    query: dict[str, Any] = {"channels": (column,), "into": wanted.into, "newest_first": backwards}
    if span := span if span and any(run.relative == span.relative for run in runs) else None:
        query |= {"start": span.start, "end": math.nextafter(span.end, math.inf)}
    recent = _recent(source, runs, span)
    tracks: dict[tuple[object, str], Track] = {}
    async with aclosing(source.read("series", False, **query)) as batches:
        async for series in batches:
            await asyncio.sleep(0)
            if series.provenance.thinned:
                raise MusterError(
                    f"This needs every row of “{source.name}”, and this laptop has only some. "
                    "Turn storing on in the network panel."
                )
            whose = series.provenance.sender, series.provenance.run, series.relative
            values, unit = series.columns.get(column), series.units.get(column, "")
            if whose not in recent or values is None or isinstance(values, list) == wanted.numeric:
                continue
            track = tracks.setdefault((whose, unit), Track(wanted, unit, *recent[whose]))
            if not (backwards and track.cut):
                _keep(track, np.asarray(series.time, float), values, backwards)
            elif len(tracks) >= len(recent) and all(each.cut for each in tracks.values()):
                break
    held = [each for each in tracks.values() if each.count]
    return sorted(held, key=lambda each: (each.ago, each.run.sender))


def _recent(
    source: LiveObject, runs: Sequence[Run], span: kit.Span | None
) -> dict[object, tuple[Run, int, str]]:
    counts = {run.sender: run.number for run in sorted(runs, key=lambda run: run.number)}
    members = {member.id: member.name for member in source.team.members}
    several = len({member for member, _ in counts}) > 1
    found: dict[object, tuple[Run, int, str]] = {}
    for run in runs:
        (member, device), count = run.sender, counts[run.sender]
        if count - (run.number or count) < RECENT_RUNS and (
            not span or span.relative == run.relative
        ):
            sender = sender_text(members.get(member, ""), device, several_members=several)
            parts = sender * (len(counts) > 1), f"run {run.number}" * (count > 1 and run.number > 0)
            found[run.sender, run.id, run.relative] = run, count, " · ".join(filter(None, parts))
    return found


def _keep(track: Track, time: Any, values: Any, backwards: bool) -> None:
    if isinstance(values, list):
        values = np.array(values, object)
        present = values.astype(bool)
        time, values = time[present], values[present]
        rows = np.append(True, values[1:] != values[:-1])[: len(time)]
    else:
        rows = np.isfinite(values)
    (track.pieces.appendleft if backwards else track.pieces.append)((time[rows], values[rows]))
    track.count += int(rows.sum())
    while (extra := track.count - limits.STUDIED_SAMPLES) > 0:
        time, values = track.pieces.popleft()
        track.count, track.cut = track.count - min(extra, len(time)), True
        if extra < len(time):
            track.pieces.appendleft((time[extra:], values[extra:]))
