"""A team's files: which this laptop keeps, fetches and lends, and the public way to them."""

from __future__ import annotations

import asyncio
import errno
import os
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from live_objects._callbacks import Signal, Tasks, Unsubscribe, wait_for_event
from live_objects._errors import MusterError, NotFound
from live_objects._limits import CHUNK_BYTES
from live_objects._network.sessions import PeerSessions, Unreachable
from live_objects._storage.replica import Replica
from live_objects._sync.catalog import Catalog
from transport.interface import PeerId

from .fetch import BlobFetch, Chunk, Offer, Offered
from .files import BlobFiles, chunk_count, is_ref, size_of
from .ledger import BlobLedger
from .policy import Attendance

AT_ONCE = 4  # blobs fetched in the background
REVIEW_S = 30.0
STALL_S = 10.0  # a hand-over gives up after this long with no chunk asked for


class BlobKeeper:
    def __init__(
        self,
        files: BlobFiles,
        ledger: BlobLedger,
        catalog: Catalog,
        replica: Replica,
        sessions: PeerSessions,
        tasks: Tasks,
        quota_bytes: int,
    ) -> None:
        self.files, self.ledger, self.replica = files, ledger, replica
        self._catalog, self._sessions, self._tasks = catalog, sessions, tasks
        self._attendance = Attendance(replica.disk.note("attendance", dict[bytes, float]) or {})
        self._quota_bytes = quota_bytes
        self.whole = dict.fromkeys(files.whole())
        """Least recently used first."""
        self.fetches: dict[str, BlobFetch] = {}
        self._failure: str | None = None
        self._too_large: set[str] = set()
        self._objects: dict[str, set[bytes]] = {}
        """The objects that each blob is attached to."""
        self._own: set[str] = set()
        self._pinned: dict[str, str] = {}
        self.holds_ours = cache(self._holds_ours)
        self._demanded: Counter[str] = Counter()
        self._indexes: dict[str, bytes] = {}
        self._review = asyncio.Event()
        self._served_at = 0.0
        self._releasing: str | None = None
        self.changed: Signal[[str]] = Signal()
        self._note_attachments([each for each, _ in catalog.items(lambda each: each.blobs)])
        catalog.changed.add(self._note_attachments)
        ledger.changed.add(self._ledger_changed)
        sessions.arrived.add(lambda _: self._review.set())
        sessions.serve(Offer, self._offer)
        sessions.serve(Chunk, self._serve_chunk)
        tasks.spawn(self._keep_reviewing())

    @property
    def problem(self) -> str | None:
        wanted = [ref for ref in self._too_large if self._names(ref)]
        return self._failure or (self._no_room_for(min(wanted, key=size_of)) if wanted else None)

    def _holds_ours(self, member: bytes) -> bool:
        """Whether a member has every file that this one attached, those in the trash aside."""
        return all(member in self.ledger.others(ref) for ref in self._own if self._names(ref))

    def pin(self, blobs: Mapping[str, tuple[str, bool]]) -> None:
        """Keep just these of the blobs that belong to no object: each one's name, and if ours."""
        if blobs or self._pinned:
            self._pinned = {ref: name for ref, (name, _) in blobs.items()}
            for ref, (_, own) in blobs.items():
                self._objects.setdefault(ref, set())
                self._own.update([ref] * own)
            self.holds_ours.cache_clear()
            self._review.set()

    def got(self, ref: str) -> None:
        self.whole.pop(ref, None)
        self.whole[ref] = None
        self._too_large.discard(ref)
        self.ledger.claim(ref, True)
        self._review.set()
        self.changed.notify(ref)

    async def obtain(self, ref: str) -> Path:
        path, arrived = self.files.path(ref), asyncio.Event()
        stop = self.changed.add(lambda changed: arrived.set() if changed == ref else None)
        self._demanded[ref] += 1
        try:
            while not path.exists():
                self.whole.pop(ref, None)
                self._start_fetch(ref)
                if ref not in self.fetches:
                    raise MusterError(self._failure or self._no_room_for(ref))
                await wait_for_event(arrived, 1.0)
        finally:
            stop()
            self._demanded -= Counter([ref])
        if ref not in self.whole:
            self.got(ref)
        self.whole[ref] = self.whole.pop(ref)
        return path

    async def hand_over(self) -> None:
        """Stay while a teammate is taking a blob that no other member has."""
        loop, me = asyncio.get_running_loop(), self.replica.membership.me.id
        started = loop.time()
        while any(member != me for member in self._sessions.members.values()):
            alone = (not self.ledger.others(ref) for ref in self.whole if self._names(ref))
            if not any(alone) or loop.time() > max(started, self._served_at) + STALL_S:
                return
            await asyncio.sleep(0.05)

    def _note_attachments(self, objects: Sequence[bytes]) -> None:
        for object_id in objects:
            listing = self._catalog.get(object_id)
            for ref, own in listing.blobs.items() if listing else ():
                if is_ref(ref):
                    self._objects.setdefault(ref, set()).add(object_id)
                    self._own.update([ref] * own)
                    self.holds_ours.cache_clear()
                    self._review.set()

    def _ledger_changed(self, ref: str) -> None:
        self.holds_ours.cache_clear()
        self._review.set()
        self.changed.notify(ref)

    def _names(self, ref: str) -> list[str]:
        """Those of the objects that have a blob, and are not in the trash."""
        if ref in self._pinned:
            return [self._pinned[ref]]
        listings = map(self._catalog.get, self._objects.get(ref, ()))
        return sorted(each.name for each in listings if each and not each.trashed)

    def _no_room_for(self, ref: str) -> str:
        what = f"a file of “{names[0]}”" if (names := self._names(ref)) else "a file"
        return (
            f"This laptop has no room for {what} ({size_of(ref) / 1e6:,.1f} MB), so it stays with "
            "teammates. Your own work is still saved. Free some space, and it will be fetched."
        )

    async def _keep_reviewing(self) -> None:
        loop = asyncio.get_running_loop()
        observed = loop.time()
        while True:
            if (elapsed := loop.time() - observed) >= REVIEW_S:
                observed += elapsed
                members = self.replica.membership.roster.state.present()
                self._attendance.observe(members, self._sessions.members.values(), elapsed)
                self.replica.disk.put_note("attendance", dict(self._attendance.shares))
                self._failure = None
            await self._evict()
            self._choose_fetches()
            await wait_for_event(self._review, REVIEW_S)

    def _choose_fetches(self) -> None:
        used = sum(map(size_of, (*self.whole, *self.fetches)))
        present = set(self._sessions.members.values())
        busy = sum(bool(present.intersection(self.ledger.others(ref))) for ref in self.fetches)
        attached = (ref for ref in self._objects if ref in self.whole or self._names(ref))
        for ref in sorted(attached, key=size_of):
            if ref not in self.whole and ref not in self.fetches and self.files.path(ref).exists():
                self.got(ref)  # another process on this profile stored it
            self.ledger.claim(ref, ref in self.whole)
            holders = self.ledger.others(ref)
            if ref in self.whole or ref in self.fetches or not present.intersection(holders):
                continue
            room = used + size_of(ref) <= self._quota_bytes
            if busy < AT_ONCE and (room or not self._attendance.enough(holders)):
                self._start_fetch(ref)
                if ref in self.fetches:
                    used, busy = used + size_of(ref), busy + 1

    async def _evict(self) -> None:
        for ref in list(self.whole):
            if sum(map(size_of, self.whole)) <= self._quota_bytes:
                return
            if self._attendance.enough(self.ledger.others(ref)) and ref not in self._demanded:
                await asyncio.sleep(self.replica.host.random_bytes(1)[0] / 256)  # out of step
                # Stop vouching for it first: of two laptops that both want the room, at least
                # one then hears that the other is no holder, so the last copy always stays.
                self._releasing = ref
                holders = await self._confirmed_holders(ref)
                if self._attendance.enough(holders) and ref not in self._demanded:
                    self.whole.pop(ref, None)
                    self.files.evict(ref)
                    self.ledger.claim(ref, False)
                    self.changed.notify(ref)
                self._releasing = None

    async def _confirmed_holders(self, ref: str) -> set[bytes]:
        holders = set()
        for peer, member in list(self._sessions.members.items()):
            with suppress(Unreachable):
                claimed, offer = member in self.ledger.others(ref), Offer(ref, 0, False)
                if claimed and (await self._sessions.ask(peer, offer, Offered)).whole:
                    holders.add(member)
        return holders

    def _start_fetch(self, ref: str) -> None:
        if ref in self.fetches or self._failure:
            return
        if self.files.room() < sum(map(self.files.lacking_bytes, (ref, *self.fetches))):
            self._give_up(ref)
            return
        self._too_large.discard(ref)
        progress = partial(self.changed.notify, ref)
        self.fetches[ref] = BlobFetch(ref, self.files, self.replica, self._sessions, progress)
        self._tasks.spawn(self._fetch(ref))

    def _give_up(self, ref: str) -> None:
        """A part of it is no use to anybody, so its room is given back if that is needed."""
        if self.files.room() < CHUNK_BYTES:
            self.files.path(ref, ".part").unlink(missing_ok=True)
        if ref not in self._too_large:
            self._too_large.add(ref)
            self.changed.notify(ref)

    async def _fetch(self, ref: str) -> None:
        try:
            await self.fetches[ref].run()
            if await self.replica.host.offload(partial(self.files.finish, ref)):
                self.got(ref)
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                self._give_up(ref)
            if ref not in self._too_large or self.files.room() >= CHUNK_BYTES + size_of(ref):
                folder = self.files.folder
                self._failure = f"A team file cannot be saved in {folder}: {error.strerror}."
        finally:
            del self.fetches[ref]
            self.changed.notify(ref)

    async def _index(self, ref: str) -> bytes | None:
        if ref in self.fetches:
            return self.fetches[ref].index
        if ref in self.whole and ref not in self._indexes:
            index = await self.replica.host.offload(partial(self.files.index, ref))
            if index is None:
                self.doubt(ref)
                return None
            self._indexes = {ref: index, **dict(list(self._indexes.items())[: AT_ONCE * 2])}
        return self._indexes.get(ref)

    def doubt(self, ref: str) -> None:
        if ref in self.whole:
            del self.whole[ref]
            self.files.doubt(ref)
            self._review.set()

    async def _offer(self, _: PeerId, request: Offer) -> Offered:
        index = await self._index(request.blob) if request.with_index else None
        fetch = self.fetches.get(request.blob)
        chunks = fetch.have[request.since :] if fetch else []
        whole = request.blob in self.whole and request.blob != self._releasing
        return Offered(whole, chunks, index)

    async def _serve_chunk(self, _: PeerId, request: Chunk) -> bytes:
        ref, index = request.blob, await self._index(request.blob)
        if index is None or request.number >= chunk_count(ref):
            raise Unreachable
        self._served_at = asyncio.get_running_loop().time()
        data = await self.replica.host.offload(partial(self.files.read, ref, index, request.number))
        if data is None:
            self.doubt(ref)
            raise Unreachable
        return data


class Blobs:
    """The team's files, each named by a reference that is a hash of its content."""

    def __init__(self, keeper: BlobKeeper) -> None:
        self._keeper = keeper

    async def store(self, source: str | os.PathLike[str] | bytes) -> str:
        """Copy a file or bytes in. Teammates fetch it once an object has attached it."""
        keeper = self._keeper
        keeper.replica.membership.require("editor", "add files")
        content = source if isinstance(source, bytes) else Path(source)
        try:
            ref = await keeper.replica.host.offload(partial(keeper.files.add, content))
        except FileNotFoundError as error:
            raise NotFound(f"There is no file {error.filename}. Check its name.") from error
        except OSError as error:
            raise MusterError(f"The file could not be copied in: {error.strerror}.") from error
        keeper.got(ref)
        return ref

    def size(self, ref: str) -> int:
        return size_of(ref)

    def progress(self, ref: str) -> float:
        """How much of it is on this laptop, from 0 to 1."""
        if ref in self._keeper.whole:
            return 1.0
        fetch = self._keeper.fetches.get(ref)
        return min(0.999, len(fetch.have) / max(1, chunk_count(ref))) if fetch else 0.0

    def copies(self, ref: str) -> int:
        """How many laptops are known to hold it whole."""
        return len(self._keeper.ledger.others(ref)) + (ref in self._keeper.whole)

    async def path(self, ref: str) -> Path:
        """A local file with its content, to be read only. Waits until a holder has sent it."""
        return await self._keeper.obtain(ref)

    async def read(self, ref: str) -> bytes:
        return await self._keeper.replica.host.offload((await self.path(ref)).read_bytes)

    def subscribe(self, callback: Callable[[str], object]) -> Unsubscribe:
        """Be told when a file's progress or number of copies changes."""
        return self._keeper.changed.add(callback)
