"""Admission: those who lack the team's current key read the roster over the pre-auth channel.

The roster holds that key sealed to each member, so a newcomer, a member who slept through a
removal, and the two sides of a healed partition all do the same thing. They ask for it a page
at a time, each sealed to the caller's own key and no larger than the request.
"""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from live_objects import _limits as limits
from live_objects._callbacks import Tasks, wait_for_event
from live_objects._encoding import Count, Id16, Key, Name, Packed, Signature, decode, encode
from live_objects._errors import Malformed, MusterError, NotAllowed
from live_objects._host import Host
from live_objects._roster.identity import NONCE_BYTES, Identity, member_id
from live_objects._roster.invite_code import InviteKeys
from live_objects._roster.membership import Membership
from live_objects._roster.records import Admit, Issue, key_check, read_record
from live_objects._roster.roster import Roster
from transport.interface import (
    Address,
    Event,
    Network,
    NetworkSettings,
    PreAuthReply,
    PreAuthRequest,
    Status,
)

from .invites import Invites

PAGE_BYTES = 850
RETRY_S = 0.1
TRIES = 20
HAIL_S = 3.0
READING_S = 60.0


class Hail(Packed, frozen=True, tag=0):
    """Who is there, and which key do you use?"""

    member: Key
    key: bytes = b""


class RosterRequest(Packed, frozen=True, tag=1):
    member: Key
    offset: Count
    admission: tuple[Name, Signature] | None = None


class RosterPage(Packed, frozen=True, tag=2):
    member: Key
    sealed: bytes


class _Contents(Packed, frozen=True):
    digest: Id16
    total: Count
    """Zero tells the caller that it was removed."""
    offset: Count
    data: bytes


def _read(payload: bytes) -> Hail | RosterRequest | RosterPage | None:
    try:
        return decode(payload, Hail | RosterRequest | RosterPage)  # type: ignore[arg-type]
    except Malformed:
        return None


class _Reading:
    """One roster, being read from one address."""

    def __init__(self, me: Identity, network: Network, key: bytes, address: Address) -> None:
        self._me, self._network, self._key, self.address = me, network, key, address
        self._data = bytearray()
        self._digest = b""
        self._total: int | None = None
        self._progress = asyncio.Event()
        self.source = b""
        self.abandoned = False

    async def run(self, admission: tuple[str, bytes] | None = None) -> bytes | None:
        """The packed roster; empty if we were removed; None if the other side fell silent."""
        silences = restarts = 0
        while len(self._data) != self._total:
            before = len(self._data), self._digest
            request = RosterRequest(self._me.key, len(self._data), admission)
            self._network.pre_auth_request(self._key, encode(request), self.address)
            await wait_for_event(self._progress, RETRY_S)
            silences = silences + 1 if before == (len(self._data), self._digest) else 0
            restarts += before[1] != self._digest
            if max(silences, restarts) > TRIES or self.abandoned:
                return None
        return bytes(self._data)

    def take(self, page: RosterPage) -> None:
        with suppress(Malformed):
            contents = decode(self._me.unseal(page.member, page.sealed), _Contents)
            full = len(contents.data) == min(PAGE_BYTES, contents.total - contents.offset)
            if contents.total > limits.ROSTER_BYTES or (contents.data and not full):
                return
            if (contents.digest, member_id(page.member)) != (self._digest, self.source):
                self._data.clear()
                self._digest, self.source = contents.digest, member_id(page.member)
                self._total = contents.total
                self._progress.set()
            if contents.offset == len(self._data):
                self._data += contents.data[: (self._total or 0) - len(self._data)]
                self._progress.set()


class AdmissionService:
    """A member's side: admits invite holders, and looks for teammates on another key."""

    def __init__(
        self, membership: Membership, invites: Invites, network: Network, host: Host, tasks: Tasks
    ) -> None:
        self._issued = invites
        self._membership, self._network, self._host, self._tasks = membership, network, host, tasks
        self._invites: dict[bytes, bytes] = {}
        self._readings: dict[Address, _Reading] = {}
        self._roster_changed = asyncio.Event()
        self._eager_hails = 0
        membership.changed.add(self._set_pre_auth_keys)
        invites.changed.add(self._set_pre_auth_keys)
        self._set_pre_auth_keys()
        tasks.spawn(self._keep_hailing())

    @property
    def busy(self) -> bool:
        return bool(self._readings)

    def on_event(self, event: PreAuthRequest | PreAuthReply) -> None:
        message = _read(event.payload)
        if isinstance(event, PreAuthRequest):
            if invited := event.key != self._membership.roster.pre_auth_key:
                self._issued.refresh()  # this laptop may just have woken
                if event.key not in self._invites:
                    return
            if isinstance(message, RosterRequest):
                self._serve(event, message)
            elif isinstance(message, Hail) and (
                invited or self._compare_keys(message, event.caller)
            ):
                self._network.pre_auth_reply(event, self._hail())
        elif isinstance(message, Hail):
            self._compare_keys(message, event.responder)
        elif isinstance(message, RosterPage) and event.responder in self._readings:
            self._readings[event.responder].take(message)

    def _set_pre_auth_keys(self) -> None:
        roster = self._membership.roster
        issued = roster.state.invites
        names = [name for name in self._issued.open if name in issued][-limits.OPEN_INVITES :]
        self._invites = {issued[name].issue.pre_auth_key: name for name in names}
        self._network.set_pre_auth_keys(
            [roster.pre_auth_key, *self._invites] if self._membership.key else []
        )
        self._eager_hails = 4
        self._roster_changed.set()

    async def _keep_hailing(self) -> None:
        while True:
            if self._membership.key:
                self._network.pre_auth_request(self._membership.roster.pre_auth_key, self._hail())
            self._eager_hails -= 1
            await wait_for_event(self._roster_changed, RETRY_S if self._eager_hails > 0 else HAIL_S)

    def _hail(self) -> bytes:
        return encode(Hail(self._membership.me.key, key_check(self._membership.key or b"")))

    def _compare_keys(self, hail: Hail, address: Address) -> bool:
        """Whether the other uses another key. If so, its roster may say why."""
        if self._membership.key is None or hail.key == key_check(self._membership.key):
            return False
        if address not in self._readings and self._make_room():
            me, key = self._membership.me, self._membership.roster.pre_auth_key
            reading = self._readings[address] = _Reading(me, self._network, key, address)
            self._tasks.spawn(self._read_roster(reading))
        return True

    def _make_room(self) -> bool:
        """The removed can still hail, so a member has one safe place, once it has answered."""
        if len(self._readings) < limits.REQUESTS_PER_PEER:
            return True
        placed = set()
        for address, reading in self._readings.items():
            if reading.source in placed or not self._membership.role(reading.source):
                self._readings.pop(address).abandoned = True
                return True
            placed.add(reading.source)
        return False

    async def _read_roster(self, reading: _Reading) -> None:
        try:
            packed = await asyncio.wait_for(reading.run(), READING_S)
            if packed:
                self._membership.merge(decode(packed, list[bytes]), source=reading.source)
            elif packed is not None and self._membership.role(reading.source):
                self._membership.hear_of_removal()
        except (Malformed, TimeoutError):
            pass
        finally:
            if not reading.abandoned:
                del self._readings[reading.address]

    def _serve(self, request: PreAuthRequest, ask: RosterRequest) -> None:
        membership, caller = self._membership, member_id(ask.member)
        if ask.admission and request.key in self._invites and not membership.role(caller):
            name, proof = ask.admission
            with suppress(NotAllowed):
                membership.record(Admit(ask.member, name, self._invites[request.key], proof))
        roster = membership.roster
        state = roster.state.members.get(caller)
        if state is None or state.key != ask.member:
            return
        packed = b"" if state.removed else roster.packed
        data = packed[ask.offset : ask.offset + PAGE_BYTES]
        contents = encode(_Contents(roster.digest, len(packed), ask.offset, data))
        sealed = membership.me.seal(ask.member, contents, self._host.random_bytes(NONCE_BYTES))
        self._network.pre_auth_reply(request, encode(RosterPage(membership.me.key, sealed)))


class Newcomer:
    """An invite holder's side: finds any member, is admitted, and reads the roster."""

    def __init__(self, me: Identity, name: str, invite: InviteKeys) -> None:
        self._me, self._invite = me, invite
        self._admission = name, invite.identity.sign(b"admit", b"", me.key + name.encode())
        self._heard: dict[Address, None] = {}
        self._answered = False
        self._someone = asyncio.Event()
        self._reading: _Reading | None = None

    async def enter(self, host: Host, settings: NetworkSettings, timeout: float) -> Roster:
        network = await host.open_network(settings, self._on_events)
        try:
            async with asyncio.timeout(timeout):
                while True:
                    network.pre_auth_request(self._invite.pre_auth_key, encode(Hail(self._me.key)))
                    await wait_for_event(self._someone, 2 * RETRY_S)
                    if self._heard and (roster := await self._ask(network)):
                        return roster
        except TimeoutError:
            raise MusterError(self._explain(network.status())) from None
        finally:
            await network.close()

    async def _ask(self, network: Network) -> Roster | None:
        address = next(iter(self._heard))
        self._reading = _Reading(self._me, network, self._invite.pre_auth_key, address)
        packed = await self._reading.run(self._admission)
        del self._heard[address]
        with suppress(Malformed):
            roster = Roster.unpack(packed or b"")
            changes = (read_record(data).change for data in roster.records)
            keys = {change.key for change in changes if isinstance(change, Issue)}
            if self._invite.identity.key in keys and roster.state.role(self._me.id):
                return roster
        return None

    def _on_events(self, events: Sequence[Event]) -> None:
        for event in events:
            if not isinstance(event, PreAuthReply):
                continue
            message, reading = _read(event.payload), self._reading
            if isinstance(message, Hail) and len(self._heard) < limits.MEMBERS:
                self._heard[event.responder] = None
                self._answered = True
                self._someone.set()
            elif isinstance(message, RosterPage) and reading and reading.address == event.responder:
                reading.take(message)

    def _explain(self, status: Status) -> str:
        if self._answered:
            return (
                "A member answered, but did not finish admitting you. The network may be too "
                f"weak here, or the team may have its {limits.MEMBERS} members. Try again."
            )
        if any(reason.startswith("wire version") for reason in status.refused):
            return (
                "Another version of Muster is running nearby, and nobody on this version knows "
                "the invite. Install the same version on both laptops."
            )
        if status.strangers:
            return (
                "Muster is running nearby, but nobody there knows this invite. It may be wrong, "
                "lapsed, revoked or for another team. Ask a member for a new one."
            )
        return (
            "Nobody is nearby. Check that you are on the same network as a member, and that "
            "Muster is open on their laptop (the window, or `muster serve`). If the network "
            "blocks discovery, give their address: --peer HOST:PORT. `muster doctor` finds out "
            "what is in the way."
        )
