"""The objects that are open in this process: one instance of each, until the team closes."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import partial

from loro import LoroDoc

from live_objects._callbacks import Signal, Tasks, log
from live_objects._crdt.documents import new_document
from live_objects._errors import MusterError, NotFound
from live_objects._objects.object import LiveObject
from live_objects._objects.traits import Traits
from live_objects._objects.upgrades import Upgrader
from live_objects._parts.binding import Binding
from live_objects._parts.services import PartServices
from live_objects._plugin.registry import Plugins
from live_objects._storage.entries import Entry, make_log_id, member_of, object_of
from live_objects._sync import checkpoints
from live_objects._sync.catalog import Create, Listing
from live_objects._user_text import checked_name


class OpenObjects:
    def __init__(
        self,
        services: PartServices,
        borrowed: Signal[[bytes, bytes]],
        plugins: Plugins,
        construct: Callable[..., LiveObject],
    ) -> None:
        """`borrowed` gives teammates' snapshots. `construct` calls a type with the team first."""
        self.services, self._replica, self._catalog = services, services.replica, services.catalog
        self._borrowed, self.plugins, self._construct = borrowed, plugins, construct
        self._open: dict[bytes, LiveObject] = {}
        self.tasks = Tasks()
        """Plugins' own work, which ends while the peer beneath it still runs."""
        self._shared_tasks: dict[bytes, Tasks] = {}
        """The work of each object whose plugin may be withdrawn."""
        self._names: dict[bytes, str] = {}
        self._considered: set[bytes] = set()
        services.anti_entropy.is_open = self._open.__contains__
        borrowed.add(self._take_snapshot)
        services.catalog.changed.add(self._catalog_changed)

    def start_watchful(self) -> None:
        """From now on, open each object whose type wants to run on every peer."""
        self._catalog.changed.add(self._open_watchful)
        self._open_watchful([object_id for object_id, _ in self._catalog.items()])

    def create(self, type: str, name: str, *, lacking: int = 0) -> LiveObject:
        """With `lacking`, a type that no plugin here knows is made too, at that version."""
        self._replica.membership.require("editor", "create objects")
        kind = self.plugins.type(type)
        if kind is None and not lacking:
            known = ", ".join(sorted(each.type for each in self.plugins.types()))
            raise NotFound(f"There is no type of object called {type!r}. Choose from: {known}.")
        object_id = self._replica.host.random_bytes(12)
        self._considered.add(object_id)
        version = kind.version if kind else lacking
        create = Create(object_id, type, checked_name(name, "an object"), version)
        with self._catalog.changed.held():
            self._catalog.submit(create)
            obj = self._start(object_id, new_document())
        obj.record("create")
        return obj

    async def get(self, object_id: bytes) -> LiveObject:
        if object_id in self._open:
            return self._open[object_id]
        log_id, arrivals, snapshots = make_log_id(object_id), list[Entry](), list[bytes]()
        stop_entries = self._replica.watch(log_id, lambda entries, _: arrivals.extend(entries))
        stop_snapshots = self._borrowed.add(
            lambda of, snapshot: snapshots.append(snapshot) if of == log_id else None
        )
        try:
            document = await self._load(object_id)
        finally:
            stop_entries()
            stop_snapshots()
        return self._open.get(object_id) or self._start(object_id, document, snapshots, arrivals)

    async def peek(self, object_id: bytes) -> LiveObject:
        """The open object, or else a read-only copy that is not kept."""
        if object_id in self._open:
            return self._open[object_id]
        obj = self._make(object_id, await self._load(object_id), live=False)
        obj.opened()
        return obj

    def logs_of(self, object_id: bytes) -> LiveObject:
        """A read-only copy with no merged state, and so no cost in loading it."""
        return self._make(object_id, new_document(), live=False)

    def replace(self, types: Collection[str]) -> None:
        """Let go of the objects whose plugin has come, gone or changed. `get` makes them afresh."""
        self.flush()
        stale = [key for key, listing in self._catalog.items() if listing.type in types]
        for object_id in stale:
            if obj := self._open.pop(object_id, None):
                obj._binding.retire()
            if tasks := self._shared_tasks.pop(object_id, None):
                tasks.cancel()
                self.tasks.spawn(tasks.close())
        self._considered.difference_update(stale)
        self._open_watchful(stale)

    async def close(self) -> None:
        await self.tasks.close()
        for tasks in list(self._shared_tasks.values()):
            await tasks.close()

    def flush(self) -> None:
        for obj in list(self._open.values()):
            try:
                obj.flush()
            except Exception:
                log.exception("The %s plugin failed to flush", obj.type)
        self._replica.flush()

    async def _load(self, object_id: bytes) -> LoroDoc:
        replica, log_id = self._replica, make_log_id(object_id)
        load = partial(checkpoints.load, log_id=log_id, held=replica.holdings.spans(log_id))
        document, refused = await replica.disk.call(load)
        replica.refused["malformed entry"] += refused
        return document

    def _listing(self, object_id: bytes) -> Listing:
        listing = self._catalog.get(object_id)
        assert listing is not None
        return listing

    def _make(self, object_id: bytes, document: LoroDoc, *, live: bool) -> LiveObject:
        listing = self._listing(object_id)
        kind = self.plugins.type(listing.type)
        version = kind.version if kind else listing.version
        binding = Binding(self.services, object_id, document, version, live=live)
        tasks = self.tasks
        if self.plugins.is_shared(listing.type):
            tasks = self._shared_tasks.setdefault(object_id, Tasks())
        return self._construct(kind or LiveObject, binding, listing.type, tasks)

    def _start(
        self,
        object_id: bytes,
        document: LoroDoc,
        snapshots: Sequence[bytes] = (),
        arrivals: Sequence[Entry] = (),
    ) -> LiveObject:
        obj = self._make(object_id, document, live=True)
        for snapshot in snapshots:
            obj._binding.merged.receive_snapshot(snapshot)
        if arrivals:
            obj._binding.merged.receive(arrivals)
        try:
            obj.opened()
            Upgrader(obj).start()
        except Exception as error:
            log.exception("The %s plugin failed to open an object", obj.type)
            raise MusterError(
                f"The {obj.type} plugin could not open {obj.name}: {error}"
            ) from error
        self._open[object_id], self._names[object_id] = obj, obj.name
        if type(obj).run is not LiveObject.run:
            LiveObject.spawn(obj, obj.run())
        return obj

    def _take_snapshot(self, log_id: bytes, snapshot: bytes) -> None:
        if obj := self._open.get(object_of(log_id)):
            obj._binding.merged.receive_snapshot(snapshot)

    def _catalog_changed(self, objects: Sequence[bytes]) -> None:
        for object_id in objects:
            if (obj := self._open.get(object_id)) and obj.name != self._names[object_id]:
                self._names[object_id], writer = obj.name, self._listing(object_id).named[0]
                obj._binding.announce("name", writer == self._replica.writer, member_of(writer))

    def _open_watchful(self, objects: Sequence[bytes]) -> None:
        kinds: dict[str, type[LiveObject] | None] = {}
        for object_id in objects:
            listing = self._catalog.get(object_id)
            if listing is None or object_id in self._considered:
                continue
            if listing.type not in kinds:
                kinds[listing.type] = self.plugins.type(listing.type)
            kind = kinds[listing.type]
            if not listing.trashed or (kind and Traits.of(kind).open_in_trash):
                self._considered.add(object_id)
                if kind and kind.always_open:
                    self._open_soon(object_id, Traits.of(kind).idle_until_wired)

    def _open_soon(self, object_id: bytes, once_written: bool) -> None:
        def open_now(*_: object) -> None:
            stop()
            self.services.tasks.spawn(self._open_quietly(object_id))

        stop = self._replica.watch(log_id := make_log_id(object_id), open_now)
        if not once_written or self._replica.holdings.spans(log_id):
            open_now()

    async def _open_quietly(self, object_id: bytes) -> None:
        with suppress(MusterError):  # it was logged
            await self.get(object_id)
