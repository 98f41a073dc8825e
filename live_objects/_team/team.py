"""A team, as scripts, plugins and the window see it."""

from __future__ import annotations

import os
from collections.abc import AsyncIterator, Callable, Iterable, Mapping, MutableMapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, overload

from live_objects import _limits as limits
from live_objects._admission.invites import Invite
from live_objects._blobs.keeper import Blobs
from live_objects._callbacks import Subscribers, Unsubscribe
from live_objects._errors import MusterError, NotFound
from live_objects._network.sessions import Peer
from live_objects._notices import Notices
from live_objects._objects.board import Board
from live_objects._objects.lookup import (
    ambiguity,
    await_object,
    choose_object,
    find_object,
    id_of,
    require_object,
)
from live_objects._objects.object import LiveObject
from live_objects._parts.attributes import Attributes
from live_objects._peer import LocalPeer
from live_objects._plugin import files
from live_objects._plugin.declarations import Contents, Reader, Source
from live_objects._plugin.registry import Plugins
from live_objects._plugin.sharing import Sharing, Sources
from live_objects._roster.membership import Member
from live_objects._roster.records import Rename, Role
from live_objects._sync import catalog as _catalog
from live_objects._sync.catalog import ObjectInfo
from live_objects._sync.catalog_collisions import CatalogCollisions
from live_objects._sync.stranded import tell_of_refusals
from live_objects._time.clock import Clock
from live_objects._user_text import checked_name

from . import administration, copying, live_file
from .open_objects import OpenObjects
from .search import Hit, search
from .status import TeamStatus, status_of
from .unseen import Unseen

Kind = TypeVar("Kind", bound=LiveObject)
FilePath = str | os.PathLike[str]


class Team:
    """Comes from `open_team`. Use it, and its objects, only on the loop that opened it."""

    def __init__(
        self, peer: LocalPeer, home: Path, plugins: Plugins, settings: MutableMapping[str, Any]
    ) -> None:
        self._peer, self._membership, self._settings = peer, peer.membership, settings
        self.id = peer.membership.team.hex()
        self.name = peer.membership.roster.name
        self.home = home
        """The profile's folder."""
        self._plugins = plugins
        self.clock = Clock(peer.timekeeper)
        self.blobs = Blobs(peer.blobs)
        self.attributes = Attributes(peer)
        self.notices = Notices()
        self._objects = OpenObjects(self, peer, plugins)
        self._sources = Sources(
            peer.host, plugins, self._objects.tasks, partial(self._announce, "sharing")
        )
        self._unseen = Unseen(peer, partial(self._announce, "unseen"))
        self._presenter: Member | None = None
        self._closed = False
        self._topics: Subscribers[[str]] = Subscribers()
        self._problem = peer.problem
        self._apply_keep_feeds()
        administration.date_my_name(peer)
        for topic, events in (
            ("objects", [peer.catalog.changed]),
            ("members", [peer.membership.changed, peer.invites.changed]),
            ("peers", [peer.sessions.arrived, peer.sessions.departed]),
            ("saving", [peer.receipts.changed, peer.disk.changed, peer.blobs.changed]),
            ("saving", [peer.stranded.changed, peer.copies.changed]),
        ):
            for event in events:
                event.add(partial(self._announce, topic))  # type: ignore[attr-defined]
        CatalogCollisions(
            peer.replica, peer.catalog, self.notices, self._acts_alone, peer.timekeeper.time_of
        )
        tell_of_refusals(
            peer.membership, peer.sessions, peer.anti_entropy, peer.catalog, self.notices
        )
        self._objects.start_watchful()

    def __repr__(self) -> str:
        return f"<Team {self.name!r}>"

    def subscribe(self, callback: Callable[[str], object]) -> Unsubscribe:
        """Get "objects", "members", "peers", "saving", "sharing", "unseen", "presenter" or
        "problem".
        """
        return self._topics.add(callback)

    # Objects

    def objects(self, trashed: bool = False) -> list[ObjectInfo]:
        """Oldest first."""
        return self._peer.catalog.infos(trashed)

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
        self._peer.replica.flush()
        if timeout != 0:
            await await_object(self._peer, name, timeout)
        return await self._objects.get(choose_object(self._peer.catalog, name))

    async def duplicate(
        self, obj: LiveObject, name: str | None = None, *, keep: Iterable[LiveObject | str] = ()
    ) -> Any:
        """A copy without its logs.

        A board is copied for a new case: only the objects in `keep` bring their content.
        """
        name = name or f"{obj.name} copy"[: limits.NAME_CHARS]
        if isinstance(obj, Board):
            return await copying.copy_board(self, obj, name, keep)
        return copying.copy_object(self, obj, name)

    def trash(self, id: LiveObject | str) -> None:
        """Hide an object for everybody. Nothing is erased, and any editor can restore it."""
        self._set_trashed(id_of(id), True)

    def restore(self, id: LiveObject | str) -> None:
        self._set_trashed(id_of(id), False)

    async def search(self, text: str) -> list[Hit]:
        """Objects whose name or text has words that start with each of these, best first."""
        return await search(self._peer, self._objects, text)

    @property
    def unseen(self) -> dict[str, set[Member]]:
        """For each object that changed while this peer was out of reach, who changed it."""
        return self._unseen.authors()

    def mark_seen(self, id: str) -> None:
        self._unseen.mark_seen(id)

    # Files and sources

    async def read_file(
        self, path: FilePath, type: str | None = None, options: Mapping[str, str] | None = None
    ) -> tuple[Reader, Contents]:
        """Read a file without making an object of it yet."""
        read = partial(files.read_file, self._plugins.readers(), Path(path), type, options or {})
        return await self._peer.host.offload(read)

    async def add(
        self,
        path: FilePath,
        name: str | None = None,
        type: str | None = None,
        options: Mapping[str, str] | None = None,
        into: LiveObject | None = None,
        report: Callable[[str], object] = lambda note: None,
    ) -> Any:
        """Make an object from a file, or add the file to one. A `.live` file gives its object.

        `report` gets each note on how the file was read.
        """
        path = Path(path)
        if live_file.is_live_file(files.read_head(path)):
            return await self._objects.get(await live_file.reconnect(self._peer, path))
        self._membership.require("editor", "add files")
        reader, contents = await self.read_file(path, into.type if into else type, options)
        obj = into or self.create(reader.type, name or files.name_for(reader, path))
        try:
            await contents.fill(obj)
        except BaseException:
            if into is None:
                self.trash(obj.id)
            raise
        for note in contents.notes:
            report(note)
        return obj

    def write(
        self, obj: LiveObject, format: str | None = None, follow: bool = False
    ) -> AsyncIterator[bytes]:
        """An object as a file's bytes, as `muster cat` prints it."""
        return files.write_object(self._plugins, obj, format, follow)

    async def save_live(self, obj: LiveObject, path: FilePath) -> None:
        """Write a `.live` file, which reconnects to the object when a member opens it."""
        self._objects.flush()
        await live_file.save(self._peer, obj._binding.id, Path(path))

    async def share(
        self,
        obj: LiveObject,
        spec: str,
        options: Mapping[str, str] | None = None,
        source: Source | None = None,
    ) -> Sharing:
        """Publish a source on this laptop, such as a port or a camera, into an object."""
        obj._binding.require(obj._binding.log_id)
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
        catalog = self._peer.catalog
        if find_object(catalog, name):
            obj = await self._objects.get(choose_object(catalog, name, self._membership.me.id))
        else:
            obj = self.create(type, name)
        if obj.type != type:
            raise MusterError(f"{name} is a {obj.type}, not a {type}. Choose another name.")
        return self._sources.start(obj, spec, publish)

    @property
    def sharing(self) -> list[Sharing]:
        """What this process is publishing now."""
        return self._sources.active()

    # Members

    @property
    def me(self) -> Member:
        me = self._membership.member(self._membership.me.id)
        return replace(me, removed=True) if self._membership.told_removed else me

    @property
    def members(self) -> list[Member]:
        """Everybody who is in the team now, in order of joining."""
        present, me = administration.present_members(self._membership), self.me
        return [member for member in present if not (me.removed and member == me)]

    def member(self, id: str) -> Member:
        """The member with an id, even one who was removed."""
        try:
            return self._membership.member(bytes.fromhex(id))
        except ValueError:
            raise NotFound(f"{id!r} is not a member's id. `members` has their names.") from None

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

    @property
    def invites(self) -> list[Invite]:
        self._peer.invites.refresh()
        return list(self._peer.invites.open.values())

    async def invite(self, role: Role = "editor", lifetime_s: float = limits.INVITE_S) -> str:
        """A new invite, which admits any number of people until it lapses or is revoked."""
        return await administration.invite(self._peer, role, lifetime_s)

    def revoke(self, id: str) -> None:
        """End an invite, given its id or its code."""
        administration.revoke(self._peer, id)

    def set_role(self, member: Member | str, role: Role) -> None:
        administration.set_role(self._membership, id_of(member), role)

    def remove(self, member: Member | str) -> None:
        """Lock a member out, by id or name. The team gets a new key, and its invites end."""
        administration.remove(self._membership, id_of(member))

    def rename_me(self, name: str) -> None:
        if (name := checked_name(name, "a member")) != self.me.name:
            self._objects.flush()
            self._membership.record(Rename(name, self._peer.replica.clock + 1))

    # Saving and the network

    async def saved(self) -> None:
        """Return once every change so far is on this disk."""
        self._objects.flush()
        await self._peer.disk.saved()

    async def synced(self) -> None:
        """Return once this peer and every reachable one have saved each other's entries."""
        self._objects.flush()
        self._peer.session_log.write()
        await self._peer.barrier.replicated(fetch=True)
        await self.saved()

    async def caught_up(self, obj: LiveObject | None = None) -> None:
        """Return once the peers nearby have brought the list of objects, or all of one object.

        It is for just after opening, and quicker than `synced` when the team has much else.
        """
        await self._peer.barrier.met_everyone()
        await self._peer.barrier.caught_up(obj._binding.id if obj else _catalog.LOG_ID)

    def status(self) -> TeamStatus:
        return status_of(self._peer)

    def reach(self, address: str) -> None:
        """Look for a teammate at "HOST:PORT" too, now and at every later launch."""
        self._peer.addresses.give(address)

    @property
    def keep_feeds(self) -> bool:
        """Whether this laptop stores others' sensor data. A setting of the profile."""
        return bool(self._settings.get("keep_feeds", True))

    @keep_feeds.setter
    def keep_feeds(self, keep: bool) -> None:
        self._settings["keep_feeds"] = keep
        self._apply_keep_feeds()

    async def close(self) -> None:
        """Save, hand over to the peers in reach, and leave. For `team = await open_team()`."""
        await self._close(hand_over=True)

    async def _close(self, *, hand_over: bool) -> None:
        if self._closed:
            return
        self._closed = True
        try:
            await self._objects.tasks.close()
            self._objects.flush()
        finally:
            await self._peer.stop(hand_over=hand_over)

    def _apply_keep_feeds(self) -> None:
        self._peer.anti_entropy.keep_feeds = self._peer.catalog.keep_feeds = self.keep_feeds
        self._peer.multicast.follow_feeds(self.keep_feeds)

    def _type_of(self, object_id: str) -> type[LiveObject] | None:
        listing = self._peer.catalog.get(find_object(self._peer.catalog, object_id) or b"")
        return self._plugins.type(listing.type) if listing else None

    def _set_trashed(self, name: str, trashed: bool) -> None:
        self._membership.require("editor", "delete or restore objects")
        catalog = self._peer.catalog
        named = catalog.named(name, not trashed)
        if len(named) > 1:
            raise ambiguity(catalog, name, named)
        if not named:
            require_object(catalog, name)
        elif catalog.info(named[0]).trashed != trashed:
            catalog.set_trashed(named[0], trashed)

    def _acts_alone(self, type: str) -> bool:
        kind = self._plugins.type(type)
        return kind is None or kind.always_open

    def _announce(self, topic: str, *_: object) -> None:
        self._topics.notify(topic)
        if self._problem != self._peer.problem:
            self._problem = self._peer.problem
            self._topics.notify("problem")
