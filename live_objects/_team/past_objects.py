"""The objects that are open in a replay, and how they follow its moment.

Merged state is checked out, forwards or back. A log's new entries are delivered as if they had just
come. But a model cannot unlearn a record, so an object whose log goes back is dropped, with all
that is made from it, unless its type has the hook `rewound`.
"""

from __future__ import annotations

import asyncio
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from functools import partial

from loro import Frontiers

from live_objects._callbacks import Tasks, log
from live_objects._crdt.documents import guarded
from live_objects._errors import MusterError, NotAllowed, NotFound
from live_objects._objects.hooks import Hooks
from live_objects._objects.object import LiveObject
from live_objects._parts.log import Log
from live_objects._parts.services import PartServices
from live_objects._past.binding import PastBinding
from live_objects._past.document import PastDocument
from live_objects._past.stand_ins import PastCatalog, PastReplica, refuse
from live_objects._past.timeline import Reach, Timeline
from live_objects._plugin.registry import Plugins
from live_objects._storage.entries import (
    BULKY,
    LOG,
    OPEN,
    TEAM_OBJECT,
    Entry,
    EntrySpan,
    WriterLog,
    actions_log_id,
    flags_of,
    make_log_id,
    object_of,
)
from live_objects._storage.replica import Replica
from live_objects._storage.runs import Runs
from live_objects._storage.store import Store
from live_objects._sync.catalog import LOG_ID as CATALOG_LOG_ID

from .open_objects import OpenObjects

DELIVERED_BULKY_ENTRIES = 32  # beyond this, starting afresh reads less than being told of each
ATTRIBUTES_LOG_ID = make_log_id(TEAM_OBJECT, LOG | OPEN, "attributes")


class PastObjects(OpenObjects):
    _replica: PastReplica
    _catalog: PastCatalog

    def __init__(
        self,
        services: PartServices,
        live: Replica,
        timeline: Timeline,
        plugins: Plugins,
        construct: Callable[..., LiveObject],
    ) -> None:
        self.services, self.plugins, self._construct = services, plugins, construct
        self._replica, self._catalog = services.replica, services.catalog  # type: ignore[assignment]
        self._live, self._timeline, self.tasks = live, timeline, services.tasks
        self._open, self._names, self._shared_tasks = {}, {}, {}
        self._documents: dict[bytes, PastDocument] = {}
        self._listed: dict[tuple[bytes, int], Entry] = {}
        self._log_ids: dict[bytes, list[bytes]] = {}
        self._logs_known = 0
        self._time = 0.0
        self._closing: set[asyncio.Task[None]] = set()
        self.turn = asyncio.Lock()
        """Held while the timeline is read, or the moment moves."""
        self._catalog.changed.add(self._catalog_changed)

    def create(self, type: str, name: str, *, lacking: int = 0) -> LiveObject:
        refuse()

    def flush(self) -> None:
        pass

    def log_ids(self, objects: Iterable[bytes]) -> list[bytes]:
        """Those that hold the objects' state."""
        if len(every := self._live.holdings.log_ids) != self._logs_known:
            self._logs_known, self._log_ids = len(every), {}
            for log_id in every:
                if object_of(log_id) != TEAM_OBJECT and log_id != actions_log_id(object_of(log_id)):
                    self._log_ids.setdefault(object_of(log_id), []).append(log_id)
        return [log_id for each in objects for log_id in self._log_ids.get(each, ())]

    async def get(self, object_id: bytes) -> LiveObject:
        if object_id in self._open:
            return self._open[object_id]
        async with self.turn:
            if object_id in self._open:
                return self._open[object_id]
            if self._catalog.get(object_id) is None:
                raise NotFound("That object had not been made yet.")
            if (past := self._documents.get(object_id)) is None:
                await (past := PastDocument(self._live, make_log_id(object_id))).load()
                self._documents[object_id] = past
            reaches = await self._timeline.at(self.log_ids([object_id]), self._time)
            frontiers = await past.frontiers(_cut_of(reaches, make_log_id(object_id)))
            self._cut(reaches)
            guarded(past.document.checkout, frontiers)
            return self._revive(object_id, past)

    peek = get

    async def move(self, time: float, moved: Callable[[bool], None]) -> set[bytes]:
        """Returns the objects that were dropped. Call it with `turn` held.

        All is read first, so that nobody sees two moments at once. `moved` is called before
        anybody is told of a change, with whether the team's attributes went back.
        """
        log_ids = [CATALOG_LOG_ID, ATTRIBUTES_LOG_ID, *self.log_ids(self._open)]
        reaches = await self._timeline.at(log_ids, time)
        gained, broken = self._differences(reaches)
        frontiers: dict[bytes, Frontiers] = {}
        for object_id, past in [(key, self._documents[key]) for key in self._open]:
            if (log_id := make_log_id(object_id)) in gained or log_id in broken:
                gained.pop(log_id, None)
                broken.discard(log_id)
                cut = _cut_of(reaches, log_id)
                frontiers[object_id] = await past.frontiers(cut)
        if relisting := CATALOG_LOG_ID in broken:
            await self.catalog_entries()
        spans = [span for log_id in gained.keys() - broken for span in gained[log_id]]
        news = await self._read([s for s in spans if self._replica.is_watched(s.log_id)])

        self._time = time
        self._cut(reaches)
        moved(ATTRIBUTES_LOG_ID in broken)
        with self._catalog.changed.held():
            if relisting:
                held = partial(self._replica.holdings.of, CATALOG_LOG_ID)
                self._catalog.reset([e for e in self._listed.values() if e.seq in held(e.writer)])
            self._replica.deliver(CATALOG_LOG_ID, news.pop(CATALOG_LOG_ID, ()))
            dropped = self._drop_or_rewind(broken)
            for object_id in frontiers.keys() & self._open.keys():
                self._open[object_id]._binding.merged.check_out(frontiers[object_id])
        for log_id, entries in news.items():
            self._replica.deliver(log_id, entries)
        return dropped

    async def catalog_entries(self) -> Collection[Entry]:
        """All that the present holds."""
        listed: dict[bytes, Runs] = defaultdict(Runs)
        for writer, seq in self._listed:
            listed[writer].add(seq, seq)
        news = await self._read(self._live.holdings.spans(CATALOG_LOG_ID, listed))
        self._listed.update(((e.writer, e.seq), e) for e in news.get(CATALOG_LOG_ID, ()))
        return self._listed.values()

    def replace(self, types: Collection[str]) -> None:
        for object_id in [key for key, obj in self._open.items() if obj.type in types]:
            self._drop(object_id)

    def abandon(self) -> None:
        for object_id in list(self._open):
            self._drop(object_id)
        self._documents.clear()

    async def close(self) -> None:
        self.abandon()
        if self._closing:
            await asyncio.wait(self._closing)
        await self.tasks.close()

    def _differences(
        self, reaches: dict[WriterLog, Reach]
    ) -> tuple[dict[bytes, list[EntrySpan]], set[bytes]]:
        """What each log gains, and the logs that cannot simply be told so."""
        gained: dict[bytes, list[EntrySpan]] = {}
        broken = set()
        for (log_id, writer), reach in reaches.items():
            if (before := self._replica.holdings.of(log_id, writer)).runs != reach.runs.runs:
                more = reach.runs - before
                leap = flags_of(log_id) & BULKY and len(more) > DELIVERED_BULKY_ENTRIES
                if leap or before - reach.runs:
                    broken.add(log_id)
                gained.setdefault(log_id, []).extend(EntrySpan(log_id, writer, *r) for r in more)
        return gained, broken

    async def _read(self, spans: list[EntrySpan]) -> dict[bytes, list[Entry]]:
        found = (await self._live.disk.call(partial(Store.read, spans=spans)))[0] if spans else []
        by_log: dict[bytes, list[Entry]] = {}
        for entry, _ in sorted(found, key=lambda each: (each.entry.clock, each.entry.writer)):
            by_log.setdefault(entry.log_id, []).append(entry)
        return by_log

    def _cut(self, reaches: dict[WriterLog, Reach]) -> None:
        for each, reach in reaches.items():
            self._replica.cut(each, reach.runs, reach.clock)

    def _drop_or_rewind(self, broken: set[bytes]) -> set[bytes]:
        gone = {each for each in self._open if self._catalog.get(each) is None}
        for log_id in broken:  # agreed parts and events keep state that their type cannot reach
            if (obj := self._open.get(object_of(log_id))) and log_id not in _plain_logs(obj):
                gone.add(object_of(log_id))
        touched = (gone | {object_of(each) for each in broken}) & self._open.keys()
        able = {key for key, obj in self._open.items() if Hooks.has(type(obj), "rewound")} - gone
        if touched:
            wired = {key: {wire.source for wire in obj.wires} for key, obj in self._open.items()}
            touched = _downstream(touched, wired)
            # Whatever follows a dropped object holds on to it, and cannot be mended in place.
            shown = {key: wired[key] | set(Hooks(o).embedded()) for key, o in self._open.items()}
            gone = _downstream(touched - able, shown)
        for object_id in gone:
            self._drop(object_id)
        for obj in [self._open[each] for each in touched - gone]:
            try:
                Hooks(obj).rewound()
            except Exception:
                log.exception("The %s plugin failed to rewind", obj.type)
            for log_id, name in _plain_logs(obj).items():
                if log_id in broken:
                    obj._binding.announce(name, False, None)
        return gone

    def _revive(self, object_id: bytes, past: PastDocument) -> LiveObject:
        listing, tasks = self._listing(object_id), Tasks(_failed)
        kind = self.plugins.type(listing.type)
        version = kind.version if kind else listing.version
        binding = PastBinding(
            replace(self.services, tasks=tasks), object_id, past.document, version
        )
        obj = self._construct(kind or LiveObject, binding, listing.type, tasks)
        self._open[object_id], self._names[object_id] = obj, obj.name
        self._shared_tasks[object_id] = tasks
        try:
            obj.opened()
        except Exception as error:
            self._drop(object_id)
            log.exception("The %s plugin failed to open an object", obj.type)
            raise MusterError(
                f"The {obj.type} plugin could not open {obj.name}: {error}"
            ) from error
        # A type that is always open acts for the team, and what it did is in its parts already.
        if type(obj).run is not LiveObject.run and not obj.always_open:
            tasks.spawn(obj.run())
        return obj

    def _drop(self, object_id: bytes) -> None:
        obj, tasks = self._open.pop(object_id), self._shared_tasks.pop(object_id)
        obj._binding.retire()
        obj._binding.merged.stop_listening()  # the document goes on to the next one
        self._replica.unwatch(object_id)
        tasks.cancel()
        self._closing.add(closing := self.tasks.spawn(tasks.close()))
        closing.add_done_callback(self._closing.discard)


def _plain_logs(obj: LiveObject) -> dict[bytes, str]:
    parts = {name: getattr(obj, name) for name in obj._parts}
    return {part._log_id: name for name, part in parts.items() if isinstance(part, Log)}


def _cut_of(reaches: dict[WriterLog, Reach], log_id: bytes) -> dict[bytes, Runs]:
    return {writer: reach.runs for (of, writer), reach in reaches.items() if of == log_id}


def _downstream(objects: set[bytes], sources: dict[bytes, set[str]]) -> set[bytes]:
    """These, and whatever draws on them, however indirectly."""
    while True:
        ids = {each.hex() for each in objects}
        if not (more := {key for key, of in sources.items() if of & ids} - objects):
            return objects
        objects = objects | more


def _failed(error: BaseException) -> None:
    """A model that tries to write is only doing what it would do live."""
    if BaseExceptionGroup("", [error]).split(NotAllowed)[1]:
        log.error("An object failed in a replay", exc_info=error)
