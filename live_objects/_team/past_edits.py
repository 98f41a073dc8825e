"""The moments at which some objects changed, for stepping through and marking their history."""

from __future__ import annotations

import inspect
from contextlib import aclosing
from dataclasses import dataclass
from functools import partial
from math import inf, isfinite, nextafter

from live_objects._callbacks import log
from live_objects._objects.hooks import Hooks
from live_objects._objects.object import LiveObject
from live_objects._objects.ports import Event
from live_objects._past.timeline import Timeline
from live_objects._roster.membership import Member
from live_objects._storage.entries import BULKY, Entry, EntrySpan, flags_of, member_of, object_of
from live_objects._storage.replica import Replica
from live_objects._storage.store import Store
from live_objects._sync.catalog import Create, Retitle, Trash

from .open_objects import OpenObjects
from .past_objects import PastObjects

LISTED_EDITS = 1000


@dataclass(frozen=True)
class Edit:
    """One step in an object's history. A seek to its `time` shows it done."""

    time: float
    object: str
    member: Member
    actions: tuple[str, ...]
    """What was done, as the session log has it. It may be empty."""


class PastEdits:
    def __init__(self, live: Replica, timeline: Timeline, objects: PastObjects) -> None:
        self._replica, self._timeline, self._objects = live, timeline, objects

    async def span(self, objects: set[bytes]) -> tuple[float, float] | None:
        async with self._objects.turn:
            _, first = await self._around(objects, -inf, bulky=True)
            last, _ = await self._around(objects, nextafter(inf, 0), bulky=True)
        return (first, last) if first <= last else None

    async def next(self, objects: set[bytes], time: float) -> float | None:
        async with self._objects.turn:
            _, until = await self._around(objects, time)
        return until if isfinite(until) else None

    async def previous(self, objects: set[bytes], time: float) -> float | None:
        async with self._objects.turn:
            latest, _ = await self._around(objects, time)
            since, _ = await self._around(objects, nextafter(latest, -inf))
        return since if isfinite(since) else None

    async def between(self, objects: set[bytes], start: float, end: float) -> list[Edit]:
        async with self._objects.turn:
            log_ids = self._log_ids(objects, bulky=False)
            before = await self._timeline.at(log_ids, start)
            spans = [
                EntrySpan(*log, max(first, last - LISTED_EDITS), last)
                for log, reach in (await self._timeline.at(log_ids, end)).items()
                for first, last in (reach.runs - before[log].runs if log in before else reach.runs)
            ]
            found, _ = await self._replica.disk.call(partial(Store.read, spans=spans))
            edits = [each for each in await self._listings(objects) if start < each.time <= end]
            for entry, _ in found:
                names = tuple(action.name for action in entry.actions)
                edits.append(self._edit(entry, object_of(entry.log_id), names))
        return sorted(edits, key=lambda each: each.time)[-LISTED_EDITS:]

    async def _around(
        self, objects: set[bytes], time: float, *, bulky: bool = False
    ) -> tuple[float, float]:
        """The last change up to a time, and the first after it."""
        reaches = await self._timeline.at(self._log_ids(objects, bulky=bulky), time)
        times = [each.time for each in await self._listings(objects)]
        times += [each for reach in reaches.values() for each in (reach.since, reach.until)]
        earlier, later = [t for t in times if t <= time], [t for t in times if t > time]
        return max(earlier, default=-inf), min(later, default=inf)

    def _log_ids(self, objects: set[bytes], *, bulky: bool) -> list[bytes]:
        log_ids = self._objects.log_ids(objects)
        return [each for each in log_ids if bulky or not flags_of(each) & BULKY]

    async def _listings(self, objects: set[bytes]) -> list[Edit]:
        """Their making, renaming and trashing."""
        edits, catalog = [], self._objects.services.catalog
        for entry in await self._objects.catalog_entries():
            if any(each in entry.body for each in objects):
                for each in catalog.operations(entry):
                    if isinstance(each, Create | Retitle | Trash) and each.object in objects:
                        edits.append(self._edit(entry, each.object, (_action(each),)))
        return edits

    def _edit(self, entry: Entry, object_id: bytes, actions: tuple[str, ...]) -> Edit:
        member = self._replica.membership.author(member_of(entry.writer), entry.clock)
        return Edit(self._timeline.time_of(entry), object_id.hex(), member, actions)


def _action(operation: Create | Retitle | Trash) -> str:
    if isinstance(operation, Trash):
        return "trash" if operation.trashed else "restore"
    return "create" if isinstance(operation, Create) else "rename"


async def marks_of(live: OpenObjects, objects: set[bytes]) -> list[tuple[str, Event]]:
    marks = []
    for object_id in sorted(objects):
        try:
            marks += [(object_id.hex(), each) for each in await _marks(await live.get(object_id))]
        except Exception:  # the other objects' marks are still worth having
            log.exception("The marks of an object could not be read")
    return sorted((mark for mark in marks if isfinite(mark[1].time)), key=lambda m: m[1].time)


async def _marks(obj: LiveObject) -> list[Event]:
    if Hooks.has(type(obj), "marks"):
        marks = Hooks(obj).marks()
        return await marks if inspect.isawaitable(marks) else marks
    standing: dict[str, Event] = {}
    if "events" in obj.offered():
        async with aclosing(obj.read("events", False)) as batches:
            async for events in batches:
                for event in events:
                    if event.kind == "withdrawn":
                        standing.pop(event.id, None)
                    else:
                        standing[event.id] = event
    return list(standing.values())
