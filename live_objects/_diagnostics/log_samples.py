"""The rows of every "series" port, for export: whose they are, and which are not all here."""

from __future__ import annotations

from collections.abc import AsyncIterator, Callable
from dataclasses import replace
from hashlib import blake2b
from typing import Any

from live_objects._errors import MusterError
from live_objects._objects.object import LiveObject
from live_objects._objects.ports import Series
from live_objects._parts.log import Log
from live_objects._storage.entries import LOG, Entry, actions_log_id, flags_of, member_of, object_of
from live_objects._team.team import Team

from .log_steps import ClockSteps

Row = dict[str, Any]

_Place = tuple[int, bytes, int]  # an entry's Lamport time, writer and stamp


class LogSamples:
    """Give it every entry of every object with `note`, and then `read`."""

    def __init__(self, team: Team, notes: list[str], steps: ClockSteps) -> None:
        self._team, self._notes, self._steps = team, notes, steps
        self.units: dict[str, dict[str, str]] = {}
        self.holdings: list[Row] = []
        """For each object that may have samples, what this laptop lacks of them."""
        self._first: dict[str, _Place] = {}
        self._last: dict[str, _Place] = {}
        self._logging: set[str] = set()

    def note(self, entry: Entry) -> None:
        object_id, place = object_of(entry.log_id).hex(), (entry.clock, entry.writer, entry.time_us)
        self._first[object_id] = min(place, self._first.get(object_id, place))
        self._last[object_id] = max(place, self._last.get(object_id, place))
        if flags_of(entry.log_id) & LOG and entry.log_id != actions_log_id(object_of(entry.log_id)):
            self._logging.add(object_id)

    async def read(
        self, hidden: Callable[[str], bool] | None = None
    ) -> AsyncIterator[tuple[Row, Series]]:
        """Each batch, after the entry that carried it.

        `hidden` knows positions by their names. Given it, those under any other name are left out
        too, and so is whatever is computed from an object that has some.
        """
        team = self._team
        if not team.keep_feeds:
            self._notes.append(
                "This laptop does not keep others' feeds, so their samples are absent."
            )
        trimmed = {object_of(log_id).hex() for log_id, _ in team.raw_logs.catalog.floors}
        for info in (*team.objects(), *team.objects(trashed=True)):
            kind = team.type_of(info.id)
            if kind is not None and "series" not in kind._offers:
                continue
            holding: Row = {"object": info.id, "lack": None if team.keep_feeds else "not kept"}
            if kind is None:
                holding["lack"] = "no plugin"
                self._notes.append(
                    f"No plugin here reads {info.name}: any samples in it are absent."
                )
            else:
                try:
                    async for each in self._read(await team.get(info.id), holding, hidden):
                        yield each
                except MusterError as error:  # such as a formula whose feed is gone
                    holding["lack"] = holding["lack"] or "unreadable"
                    self._notes.append(f"Samples of {info.name} are absent or cut short: {error}")
            if info.id in trimmed:
                holding["lack"] = holding["lack"] or "trimmed"
            self.holdings.append(holding | {"time": round(team.clock.now() * 1e6)})

    async def _read(
        self, obj: LiveObject, holding: Row, hidden: Callable[[str], bool] | None
    ) -> AsyncIterator[tuple[Row, Series]]:
        if "series" not in obj.offered():
            return
        logged = obj.id in self._logging
        if hidden and not logged and await self._draws_on_places(obj, hidden):
            holding["lack"] = "withheld"
            return
        coordinates = await _coordinates(obj) if hidden else set()
        async for batch in (_uncorrected(obj) if logged else obj).read(
            "series", False, zeroed=False
        ):
            if batch.provenance.thinned or not (logged or self._team.keep_feeds):
                holding["lack"] = "not kept"
                continue
            if logged and batch.origin:
                origin = _carrier(obj.id, batch.origin.order, batch.origin.stamp)
                lamport, writer, *_ = batch.origin.order
                origin["step_s"] = self._steps.at(writer, lamport)
            else:
                origin = self._computed(obj.id, batch, holding)
            shown = _without(batch, coordinates)
            self.units.setdefault(obj.id, {}).update(shown.units)
            yield origin, shown

    def _computed(self, object_id: str, batch: Series, holding: Row) -> Row:
        """Every laptop puts such rows down to the object's first entry, and to nobody."""
        _, writer, made_us = self._first.get(object_id, (0, bytes(16), 0))
        published = round(batch.origin.time * 1e6) if batch.origin else made_us
        if "edition" not in holding:
            # A new formula or a corrected clock gives other rows, which replace the earlier ones.
            cause = self._last.get(object_id), published, [float(each) for each in batch.time[:1]]
            holding["edition"] = blake2b(repr(cause).encode(), digest_size=8).hexdigest()
        nobody = {"session": writer[8:].hex(), "member": None, "edition": holding["edition"]}
        return nobody | {"object": object_id, "sequence": 0, "published": published}

    async def _draws_on_places(self, obj: LiveObject, hidden: Callable[[str], bool]) -> bool:
        waiting, seen = [obj], {obj.id}
        while waiting:
            for source in {wire.source for wire in waiting.pop().wires} - seen:
                seen.add(source)
                waiting.append(found := await self._team.get(source))
                if "positions" in found.offered():
                    return True
                if source in self._logging and "series" in found.offered():
                    async for batch in found.read("series", False):
                        if any(map(hidden, batch.columns)):
                            return True
        return False


def _carrier(object_id: str, order: tuple[int, bytes, int, int], stamp: float) -> Row:
    _, writer, sequence, position = order
    who = {"session": writer[8:].hex(), "member": member_of(writer).hex(), "object": object_id}
    return who | {"sequence": sequence, "position": position, "published": round(stamp * 1e6)}


def _uncorrected(obj: LiveObject) -> LiveObject:
    """A copy whose times are as their laptop gave them, which is the same in every export."""
    obj.flush()
    copy = LiveObject._copy(obj, obj._binding.merged.document.fork())
    for part in vars(copy).values():
        if isinstance(part, Log):
            part._leave_uncorrected()
    return copy


async def _coordinates(obj: LiveObject) -> set[float]:
    """Every latitude and longitude that an object offers."""
    if "positions" not in obj.offered():
        return set()
    tracks = obj.read("positions", follow=False)
    return {each async for track in tracks for fix in track for each in (fix.lat, fix.lon)}


def _without(batch: Series, coordinates: set[float]) -> Series:
    """A channel can be renamed, so a position is known by its values. Zero is no sign of one."""
    if not coordinates:
        return batch
    columns = {
        name: values
        for name, values in batch.columns.items()
        if coordinates.isdisjoint(filter(None, values))
    }
    units = {name: unit for name, unit in batch.units.items() if name in columns}
    return replace(batch, columns=columns, units=units)
