"""Where teammates may be when discovery fails: addresses that were typed, or learnt by meeting."""

from __future__ import annotations

import asyncio
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from hashlib import blake2b
from ipaddress import ip_address

from live_objects._callbacks import Tasks, wait_for_event
from live_objects._errors import Malformed, MusterError, NotFound
from live_objects._roster.membership import Membership
from live_objects._storage.disk import Disk
from live_objects._storage.store import Store
from transport.interface import Address

from .sessions import PeerSessions

TYPED = 16
LEARNT = 32
LEARNT_PER_MEMBER = 2
_REVIEW_S = 10.0
"""A teammate's address can change with no event to say so."""
_USUAL_PORTS = range(20_000, 30_000)
"""Below those that any system hands out at random."""

Learnt = tuple[bytes, Address]
"""A member, and where it was."""


def parse_address(typed: str | Address) -> Address:
    if not isinstance(typed, str):
        return typed
    host, _, port = typed.strip().rpartition(":")
    fits = 0 < len(host) < 256 and host.isprintable() and port.isdecimal() and len(port) < 6
    if not fits or not 0 < int(port) < 65536:
        raise MusterError(
            f"{typed[:80]!r} is not an address. Write it as HOST:PORT, such as 192.168.1.20:7777. "
            "`muster doctor` and the network panel show a laptop's address."
        )
    return host.strip("[]"), int(port)


def show_address(address: Address) -> str:
    host, port = address
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def usual_port(membership: Membership) -> int:
    """The same at each launch, so that an address outlasts a restart."""
    digest = blake2b(membership.team + membership.me.id, digest_size=4).digest()
    return _USUAL_PORTS[int.from_bytes(digest) % len(_USUAL_PORTS)]


def read_typed(store: Store, fresh: Sequence[Address] = ()) -> list[Address]:
    """The newest first."""
    typed = dict.fromkeys([*fresh, *(store.note("addresses", list[Address]) or ())])
    return list(typed)[: max(TYPED, len(fresh))]


def read_learnt(store: Store, fresh: Iterable[Learnt] = ()) -> list[Learnt]:
    """The newest first. An address belongs to whoever had it last."""
    known = list(fresh)
    with suppress(Malformed):
        known += store.note("learnt addresses", list[Learnt]) or ()
    owners: dict[Address, bytes] = {}
    for member, address in known:
        if len(owners) < LEARNT and list(owners.values()).count(member) < LEARNT_PER_MEMBER:
            owners.setdefault(address, member)
    return [(member, address) for address, member in owners.items()]


def _save_typed(fresh: Sequence[Address], store: Store) -> None:
    store.save_note("addresses", read_typed(store, fresh))


def _save_learnt(fresh: Sequence[Learnt], store: Store) -> None:
    store.save_note("learnt addresses", read_learnt(store, fresh))


def _forget(address: Address, store: Store) -> bool:
    """Returns whether it was known."""
    typed, learnt = read_typed(store), read_learnt(store)
    # What a name stood for is not recorded, but it had the same port.
    port = address[1] if address in typed and not _is_ip(address[0]) else None
    kept = [(member, at) for member, at in learnt if at != address and at[1] != port]
    store.save_note("addresses", [each for each in typed if each != address])
    store.save_note("learnt addresses", kept)
    return address in typed or kept != learnt


class Addresses:
    """Saves merge with the database, which other processes of this profile write too."""

    def __init__(
        self, membership: Membership, sessions: PeerSessions, disk: Disk, tasks: Tasks
    ) -> None:
        self._membership, self._sessions, self._disk = membership, sessions, disk
        self._present: list[Learnt] = []
        self._known: set[Address] = set()
        self._arrival = asyncio.Event()
        sessions.arrived.add(lambda _: self._arrival.set())
        tasks.spawn(self._keep_learning())

    def give(self, typed: str) -> None:
        address = parse_address(typed)
        self.try_once([address])
        self.keep([address])

    def try_once(self, addresses: Sequence[Address]) -> None:
        self._sessions.network.reach(addresses)

    def keep(self, typed: Sequence[Address]) -> None:
        # Only these, or it would bring back any that another process has since forgotten.
        self._disk.put_chore(("addresses", *typed), partial(_save_typed, typed))

    async def forget(self, address: Address) -> None:
        self._sessions.network.forget(address)
        await self._disk.saved()
        if not await self._disk.call(partial(_forget, address)):
            known = ", ".join(map(show_address, await self.typed())) or "none"
            raise NotFound(f"{show_address(address)} is not remembered. Typed addresses: {known}.")

    async def typed(self) -> list[Address]:
        with suppress(MusterError):  # the status tells of a failing disk
            await self._disk.saved()
        return await self._disk.call(read_typed)

    async def learnt(self) -> list[Learnt]:
        """Of those who are still members."""
        learnt = await self._disk.call(read_learnt)
        return [(member, address) for member, address in learnt if self._membership.role(member)]

    async def _drop_forgotten(self) -> None:
        """Stop trying the typed addresses that another process of this profile has forgotten."""
        known = set(await self._disk.call(read_typed))
        for address in self._known - known:
            self._sessions.network.forget(address)
        self._known = known

    async def _keep_learning(self) -> None:
        while True:
            with suppress(MusterError):  # the status tells of a failing disk
                await self._drop_forgotten()
            await wait_for_event(self._arrival, _REVIEW_S)
            links, me = self._sessions.network.status().links, self._membership.me.id
            # In order of arrival, so that a short command does not displace its laptop's window.
            present = [
                (member, address)
                for peer, member in self._sessions.members.items()
                if member != me and peer in links and (address := _elsewhere(links[peer].address))
            ]
            if not set(present) <= set(self._present):
                self._disk.put_chore("learnt addresses", partial(_save_learnt, present))
            self._present = present
            await asyncio.sleep(0.1)  # a whole team may be arriving


def _is_ip(host: str) -> bool:
    with suppress(ValueError):
        ip_address(host)
        return True
    return False


def _elsewhere(shown: str) -> Address | None:
    with suppress(MusterError, ValueError):
        address = parse_address(shown)
        return None if ip_address(address[0]).is_loopback else address
    return None
