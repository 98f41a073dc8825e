"""A team, as scripts, plugins and the window see it."""

from __future__ import annotations

import os
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping, MutableMapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, overload

from live_objects import _limits as limits
from live_objects._blobs.keeper import Blobs
from live_objects._callbacks import Signal, Unsubscribe
from live_objects._crdt.documents import new_document
from live_objects._errors import MusterError
from live_objects._network.sessions import Peer
from live_objects._notices import Notices
from live_objects._objects.board import Board
from live_objects._objects.hooks import Hooks
from live_objects._objects.lookup import (
    await_object,
    choose_object,
    find_object,
    id_of,
    require_object,
    set_trashed,
)
from live_objects._objects.object import LiveObject
from live_objects._parts.attributes import Attributes
from live_objects._parts.binding import Binding
from live_objects._parts.services import PartServices
from live_objects._peer import LocalPeer
from live_objects._plugin import files
from live_objects._plugin.declarations import Contents, Reader, Source
from live_objects._plugin.registry import Plugins
from live_objects._plugin.sharing import Sharing, Sources
from live_objects._progress import stage
from live_objects._roster.membership import Member
from live_objects._roster.records import Rename
from live_objects._storage.entries import TEAM_OBJECT
from live_objects._sync.catalog import LOG_ID as CATALOG_LOG_ID
from live_objects._sync.catalog import ObjectInfo
from live_objects._sync.catalog_collisions import CatalogCollisions
from live_objects._sync.stranded import tell_of_refusals
from live_objects._time.clock import Clock
from live_objects._user_text import checked_name

from . import board_opening, board_saving, copying, live_file
from .administration import Administration
from .open_objects import OpenObjects
from .raw_logs import RawLogs
from .search import Hit, near_copy, search, search_caveat
from .shared_plugins import SharedPlugins
from .status import TeamStatus, status_of
from .unseen import Unseen

if TYPE_CHECKING:
    from .past import Past

Kind = TypeVar("Kind", bound=LiveObject)
FilePath = str | os.PathLike[str]


class Team(Administration):
    """Comes from `open_team`. Use it, and its objects, only on the loop that opened it."""

    def __init__(
        self, peer: LocalPeer, home: Path, plugins: Plugins, settings: MutableMapping[str, Any]
    ) -> None:
        super().__init__(peer.membership, peer.invites, peer.replica, peer.timekeeper, peer.host)
        self._peer, self._catalog, self._settings = peer, peer.catalog, settings
        self._live_files = live_file.LiveFiles(
            peer.membership, peer.catalog, peer.checkpoints, peer.host
        )
        self.id = peer.membership.team.hex()
        self.name = peer.membership.roster.name
        self.home = home
        """The profile's folder."""
        self.plugins = plugins = plugins.for_team()
        self.clock = Clock(peer.timekeeper)
        self.blobs = Blobs(peer.blobs)
        services = PartServices(
            replica=peer.replica,
            catalog=peer.catalog,
            timekeeper=peer.timekeeper,
            blobs=self.blobs,
            sessions=peer.sessions,
            presence=peer.presence,
            gossip=peer.gossip,
            consensus=peer.consensus,
            anti_entropy=peer.anti_entropy,
            barrier=peer.barrier,
            tasks=peer.tasks,
        )
        self.attributes = Attributes(Binding(services, TEAM_OBJECT, new_document(), 1, live=True))
        self.notices = Notices()
        self.addresses = peer.addresses
        self.raw_logs = RawLogs(
            peer.replica, peer.catalog, peer.timekeeper.offsets, peer.session_log
        )
        self._objects = OpenObjects(
            services, peer.checkpoints.borrowed, plugins, lambda kind, *given: kind(self, *given)
        )
        self._sources = Sources(
            peer.host, plugins, self._objects.tasks, partial(self._announce, "sharing")
        )
        self._unseen = Unseen(peer.replica, peer.anti_entropy, partial(self._announce, "unseen"))
        self._presenter: Member | None = None
        self._closed = False
        self._topics: Signal[[str]] = Signal()
        self._problem = peer.problem
        self._apply_keep_feeds()
        self._date_my_name()
        for topic, events in (
            ("objects", [peer.catalog.changed]),
            ("members", [peer.membership.changed, peer.invites.changed]),
            ("peers", [peer.sessions.arrived, peer.sessions.departed]),
            ("saving", [peer.receipts.changed, peer.disk.changed, peer.blobs.changed]),
            ("saving", [peer.copies.changed]),
        ):
            for event in events:
                event.add(partial(self._announce, topic))  # type: ignore[attr-defined]
        CatalogCollisions(
            peer.replica, peer.catalog, self.notices, self._acts_alone, peer.timekeeper.time_of
        )
        tell_of_refusals(
            peer.membership, peer.sessions, peer.anti_entropy, peer.catalog, self.notices
        )
        self.shared_plugins = SharedPlugins(peer, plugins)
        self.shared_plugins.swapped.add(self._swap_types)
        self.shared_plugins.changed.add(partial(self._announce, "plugins"))
        self._objects.start_watchful()

    def __repr__(self) -> str:
        return f"<Team {self.name!r}>"

    def subscribe(self, callback: Callable[[str], object]) -> Unsubscribe:
        """Get "objects", "members", "peers", "saving", "sharing", "unseen", "presenter",
        "problem", "plugins" (what is shared) or "types" (a shared plugin started or stopped).
        """
        return self._topics.add(callback)

    # Objects

    def objects(self, trashed: bool = False) -> list[ObjectInfo]:
        """Oldest first."""
        return self._catalog.infos(trashed)

    @overload
    def create(self, type: str, name: str) -> Any: ...
    @overload
    def create(self, type: type[Kind], name: str) -> Kind: ...
    def create(self, type: str | type[Kind], name: str) -> Any:
        return self._objects.create(type if isinstance(type, str) else type.type, name)

    async def get(self, name: str, timeout: float | None = 0) -> Any:
        """An object by id or name. It raises `Ambiguous` if several members gave that name.

        With a timeout (None is for ever), waits for it to arrive, and for what teammates nearby
        have added to it.
        """
        self._replica.flush()
        if timeout != 0:
            await await_object(self._catalog, self._peer.barrier, name, timeout)
        return await self._objects.get(choose_object(self._catalog, name))

    def type_of(self, id: str) -> type[LiveObject] | None:
        """An object's class, without opening it. None if no plugin here knows its type."""
        listing = self._catalog.get(find_object(self._catalog, id) or b"")
        return self.plugins.type(listing.type) if listing else None

    async def duplicate(
        self, obj: LiveObject, name: str | None = None, *, keep: Iterable[LiveObject | str] = ()
    ) -> Any:
        """A copy without its logs, but for the rows of a loaded recording.

        A board is copied for a new case: only the objects in `keep` bring their content.
        """
        name = name or f"{obj.name} copy"[: limits.NAME_CHARS]
        if isinstance(obj, Board):
            return await copying.copy_board(obj, name, self._ids(keep))
        await Hooks(copy := copying.copy_object(obj, name)).copied(obj)
        return copy

    def trash(self, id: LiveObject | str) -> None:
        """Hide an object for everybody. Nothing is erased, and any editor can restore it."""
        self._membership.require("editor", "delete or restore objects")
        set_trashed(self._catalog, id_of(id), True)

    def restore(self, id: LiveObject | str) -> None:
        self._membership.require("editor", "delete or restore objects")
        set_trashed(self._catalog, id_of(id), False)

    async def search(self, text: str) -> list[Hit]:
        """Objects whose name or text has words that start with each of these, best first."""
        return await search(self._replica, self._catalog, self._objects, text)

    async def near_copy(self, obj: LiveObject) -> ObjectInfo | None:
        """The document or note whose text is most nearly the same as this one's, if any is."""
        return await near_copy(self._replica, self._catalog, self._objects, obj._binding.id)

    @property
    def search_caveat(self) -> str:
        return search_caveat(self.objects(), self.plugins)

    @property
    def unseen(self) -> dict[str, set[Member]]:
        """For each object that changed while this peer was out of reach, who changed it."""
        return self._unseen.authors()

    def mark_seen(self, id: str) -> None:
        self._unseen.mark_seen(id)

    # The past

    async def at(self, time: float, seen_by: Member | str | None = None) -> Past:
        """The team as it was at a time on its clock, or as far as it had reached a member."""
        from .past import Past  # which derives from this class

        live = self.present
        past = Past(live, time, seen_by)
        live.flush()
        if past.seen_by == live.me:
            live._peer.session_log.write()
        try:
            await past.seek(time)
        except BaseException:
            await past.close()
            raise
        return past

    @property
    def moment(self) -> float | None:
        """The time that a `Past` shows. None for the live team."""
        return None

    @property
    def present(self) -> Team:
        """The live team: itself, unless it is a `Past`."""
        return self

    # Files and sources

    async def readers_for(self, path: Path) -> list[Reader]:
        """The readers that can take a file, the likeliest first."""
        fitting = partial(files.fitting_readers, self.plugins.readers(), path)
        return await self._host.offload(fitting)

    async def read_file(
        self, path: FilePath, type: str | None = None, options: Mapping[str, str] | None = None
    ) -> tuple[Reader, Contents]:
        """Read a file without making an object of it yet."""
        read = partial(files.read_file, self.plugins.readers(), Path(path), type, options or {})
        with stage("Reading"):
            return await self._host.offload(read)

    async def add(
        self,
        path: FilePath,
        name: str | None = None,
        type: str | None = None,
        options: Mapping[str, str] | None = None,
        into: LiveObject | None = None,
        report: Callable[[str], object] = lambda note: None,
        *,
        meanwhile: Awaitable[object] | None = None,
    ) -> Any:
        """Make an object from a file, or add the file to one. A `.live` file gives its object,
        or its board.

        `report` gets each note on how the file was read. `meanwhile` is a task, such as catching
        up, that must end before anything is made.
        """
        path = Path(path)
        is_live = live_file.is_live_file(head := files.read_head(path))
        if meanwhile and (is_live or self.me.role == "viewer"):
            await meanwhile
        if head.startswith(live_file.BOARD_HEADER):
            self._membership.require("editor", "add files")
            with stage("Opening"):
                return await board_opening.open_board(self._objects, self._host, path, name, report)
        if is_live:
            return await self._objects.get(await self._live_files.reconnect(path))
        self._membership.require("editor", "add files")
        reader, contents = await self.read_file(path, into.type if into else type, options)
        if meanwhile:
            await meanwhile
        obj = into or self.create(reader.type, name or files.name_for(reader, path))
        try:
            with stage("Saving"):
                await contents.fill(obj)
        except BaseException:
            if into is None:
                self.trash(obj.id)
            raise
        for note in files.all_notes(reader, contents):
            report(note)
        return obj

    def write(
        self,
        obj: LiveObject,
        format: str | None = None,
        follow: bool = False,
        *,
        options: Mapping[str, str] | None = None,
    ) -> AsyncIterator[bytes]:
        """An object as a file's bytes, as `muster cat` prints it."""
        return files.write_object(self.plugins, obj, format, follow, options or {})

    def write_board(
        self, board: Board, *, keep: Iterable[LiveObject | str] | None = None, logs: bool = False
    ) -> AsyncIterator[bytes]:
        """A board with its objects and wires, as the bytes of a file that any team can `add`.

        With `keep`, only those objects bring their content. `logs` adds readings and messages.
        """
        kept = None if keep is None else self._ids(keep)
        return board_saving.write_board(board, kept, logs)

    async def save_live(self, obj: LiveObject, path: FilePath) -> None:
        """Write a `.live` file, which reconnects to the object when a member opens it."""
        self.flush()
        await self._live_files.save(obj._binding.id, Path(path))

    async def share(
        self,
        obj: LiveObject,
        spec: str,
        options: Mapping[str, str] | None = None,
        source: Source | None = None,
    ) -> Sharing:
        """Publish a source on this laptop, such as a port or a camera, into an object."""
        obj._binding.require()
        publish = await self._sources.open(obj.type, spec, options, source)
        return self._sources.start(obj, spec, publish)

    async def publish(
        self, type: str, name: str, spec: str, options: Mapping[str, str] | None = None
    ) -> Sharing:
        """Share a source into the object of that name, which is made if the team has none."""
        self._membership.require("editor", "publish")
        name = checked_name(name, "an object")
        publish = await self._sources.open(type, spec, options)
        await self.caught_up()
        catalog = self._catalog
        if find_object(catalog, name):
            obj = await self._objects.get(choose_object(catalog, name, self._membership.me.id))
        else:
            obj = self.create(type, name)
        if obj.type != type:
            raise MusterError(f"{name} is a {obj.type}, not a {type}. Choose another name.")
        return self._sources.start(obj, spec, publish)

    def play(self, obj: LiveObject, contents: Contents, label: str) -> None:
        """Fill an object from a file in the background, as a source that can be stopped."""
        self._sources.start(obj, label, lambda target, _: contents.fill(target))

    @property
    def sharing(self) -> list[Sharing]:
        """What this process is publishing now."""
        return self._sources.active()

    # Peers

    @property
    def peers(self) -> list[Peer]:
        """The other processes within reach."""
        return [self._peer.sessions.peer(peer) for peer in self._peer.sessions.members]

    @property
    def presenter(self) -> Member | None:
        """Whom this process's window follows unasked. A plugin sets it, on each peer."""
        return self._presenter

    @presenter.setter
    def presenter(self, member: Member | None) -> None:
        if member != self._presenter:
            self._presenter = member
            self._announce("presenter")

    def rename_me(self, name: str) -> None:
        if (name := checked_name(name, "a member")) != self.me.name:
            self.flush()
            self._membership.record(Rename(name, self._replica.clock + 1))

    # Saving and the network

    def flush(self) -> None:
        """Turn what the open objects are still holding back into entries."""
        self._objects.flush()

    async def saved(self) -> None:
        """Return once every change so far is on this disk."""
        self.flush()
        await self._peer.disk.saved()

    async def synced(self) -> None:
        """Return once this peer and every reachable one have saved each other's entries."""
        self.flush()
        self._peer.session_log.write()
        await self._peer.barrier.replicated(fetch=True)
        await self.saved()

    async def caught_up(self, obj: LiveObject | None = None) -> None:
        """Return once the peers nearby have brought the list of objects, or all of one object.

        It is for just after opening, and quicker than `synced` when the team has much else.
        """
        await self._peer.barrier.met_everyone()
        await self._peer.barrier.caught_up(obj._binding.id if obj else CATALOG_LOG_ID)

    def status(self) -> TeamStatus:
        peer = self._peer
        return status_of(
            peer.sessions,
            peer.receipts,
            caught_up=peer.session_log.caught_up,
            refused=peer.replica.refused,
            stranded=peer.stranded.objects,
            problem=peer.problem,
        )

    @property
    def left_alone(self) -> bool:
        """Whether this process changed something, and no teammate has all of this laptop's work."""
        receipts = self._peer.receipts
        return receipts.contributed and receipts.copies == 1 and len(self.members) > 1

    def impair(self, loss: float) -> None:
        """Drop a share of arriving packets, to show how the team copes. 1 cuts this peer off."""
        self._peer.network.impair(loss)

    def reach(self, address: str) -> None:
        """Look for a teammate at "HOST:PORT" too, now and at every later launch."""
        self.addresses.give(address)

    @property
    def keep_feeds(self) -> bool:
        """Whether this laptop stores others' sensor data. A setting of the profile."""
        return bool(self._settings.get("keep_feeds", True))

    @keep_feeds.setter
    def keep_feeds(self, keep: bool) -> None:
        self._settings["keep_feeds"] = keep
        self._apply_keep_feeds()

    async def close(self, *, hand_over: bool = True) -> None:
        """Save, hand over to the peers in reach, and leave. For `team = await open_team()`."""
        if self._closed:
            return
        self._closed = True
        try:
            await self._objects.close()
            self.flush()
        finally:
            self.shared_plugins.close()
            await self._peer.stop(hand_over=hand_over)

    def _swap_types(self, types: set[str]) -> None:
        self._objects.replace(types)
        self._announce("types")

    def _ids(self, objects: Iterable[LiveObject | str]) -> set[str]:
        return {require_object(self._catalog, id_of(each)).hex() for each in objects}

    def _apply_keep_feeds(self) -> None:
        self._peer.anti_entropy.keep_feeds = self._catalog.keep_feeds = self.keep_feeds
        self._peer.multicast.follow_feeds(self.keep_feeds)

    def _acts_alone(self, type: str) -> bool:
        kind = self.plugins.type(type)
        return kind is None or kind.always_open

    def _announce(self, topic: str, *_: object) -> None:
        self._topics.notify(topic)
        if self._problem != self._peer.problem:
            self._problem = self._peer.problem
            self._topics.notify("problem")
