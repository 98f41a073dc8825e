"""The peers within reach: who each one is, and RPC between them.

The team's key shows only that a peer is some member. It says which by signing both peer ids,
and nothing else from it counts until the roster knows that member.
"""

from __future__ import annotations

import asyncio
import itertools
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

from msgspec import Raw

from live_objects import _limits as limits
from live_objects._callbacks import Signal, Tasks, Unsubscribe
from live_objects._encoding import Count, Id8, Id16, Packed, Rpc, Signature, decode, encode
from live_objects._errors import Malformed, MusterError
from live_objects._roster.identity import verify
from live_objects._roster.membership import Member, Membership
from transport.interface import Gap, MessageReceived, Network, PeerDown, PeerId, PeerUp, Priority

T = TypeVar("T")
R = TypeVar("R", bound=Rpc)

REPLY_TIMEOUT_S = 20.0


@dataclass(frozen=True)
class Peer:
    """One running process of a member."""

    id: str
    member: Member


class Unreachable(Exception):
    """The peer left, fell silent, or could not answer."""


class Silent(Unreachable):
    """The peer is on the network, but its program does not answer."""


class _Hello(Packed, frozen=True, tag=0):
    member: Id8
    signature: Signature
    roster: Id16
    opening: bool


class _Records(Packed, frozen=True, tag=1):
    records: list[bytes]


class _Request(Packed, frozen=True, tag=2):
    number: Count
    tag: str
    body: Raw


class _Reply(Packed, frozen=True, tag=3):
    number: Count
    done: bool
    body: Raw


_Envelope: Any = _Hello | _Records | _Request | _Reply


@dataclass
class _Session:
    hello: _Hello | None = None
    member: bytes | None = None
    early: list[MessageReceived] = field(default_factory=list)
    waiting: dict[int, asyncio.Future[_Reply | None]] = field(default_factory=dict)
    serving: int = 0

    def abandon_requests(self) -> None:
        for reply in self.waiting.values():
            if not reply.done():
                reply.set_result(None)


class PeerSessions:
    def __init__(
        self, membership: Membership, network: Network, refused: Counter[str], tasks: Tasks
    ) -> None:
        self._membership, self.network = membership, network
        self._refused, self._tasks = refused, tasks
        self._sessions: dict[PeerId, _Session] = {}
        self._numbers = itertools.count()
        self._services: dict[str, tuple[Any, Callable[[PeerId, Any], Awaitable[object]]]] = {}
        self._channels: dict[int, Signal[[MessageReceived, bytes]]] = {}
        self.members: dict[PeerId, bytes] = {}
        """The peers that have said who they are."""
        self.arrived: Signal[[PeerId]] = Signal()
        self.departed: Signal[[PeerId, bytes, bool]] = Signal()
        self.missed: Signal[[PeerId, int]] = Signal()
        self._key = membership.key
        self._known = set(membership.roster.records)
        membership.changed.add(self._roster_changed)

    @property
    def greeting(self) -> bool:
        """Whether some peer is up, and has yet to say who it is."""
        return len(self._sessions) > len(self.members)

    def peer(self, peer: PeerId) -> Peer:
        member = self.members.get(peer, self._membership.me.id)
        return Peer(peer.hex(), self._membership.member(member))

    def listen(
        self, channel: int, callback: Callable[[MessageReceived, bytes], None]
    ) -> Unsubscribe:
        """Follow a channel. The callback gets each message, and its sender's member id."""
        if channel not in self._channels:
            self.network.follow(channel)
        remove = self._channels.setdefault(channel, Signal()).add(callback)

        def stop() -> None:
            remove()
            if channel in self._channels and not self._channels[channel]:
                del self._channels[channel]
                self.network.unfollow(channel)

        return stop

    def serve(self, kind: type[R], answer: Callable[[PeerId, R], Awaitable[object]]) -> None:
        self._services[kind.tag()] = kind, answer

    async def ask(self, peer: PeerId, request: Rpc, shape: type[T]) -> T:
        session, number = self._sessions.get(peer), next(self._numbers)
        payload = encode(_Request(number, request.tag(), Raw(encode(request))))
        if not (session and session.member and self.network.send(peer, payload, Priority.EDIT)):
            raise Unreachable
        waiting = session.waiting[number] = asyncio.get_running_loop().create_future()
        try:
            async with asyncio.timeout(REPLY_TIMEOUT_S):
                reply = await waiting
            if reply is None or not reply.done:
                raise Unreachable
            return decode(reply.body, shape)
        except TimeoutError:
            raise Silent from None
        except Malformed:
            raise Unreachable from None
        finally:
            del session.waiting[number]

    def on_event(self, event: PeerUp | PeerDown | MessageReceived | Gap) -> None:
        if isinstance(event, MessageReceived):
            self._receive(event)
        elif isinstance(event, PeerUp):
            self._sessions[event.peer] = _Session()
            self._say_hello(event.peer, opening=True)
        elif isinstance(event, PeerDown):
            self._forget(event.peer, left=event.left)
            self._sessions.pop(event.peer, None)
        elif event.channel is not None:
            self.missed.notify(event.peer, event.channel)
        elif event.peer in self._sessions:  # what was lost may have been a greeting or a reply
            self._sessions[event.peer].abandon_requests()
            self._say_hello(event.peer, opening=True)

    def _receive(self, message: MessageReceived) -> None:
        session = self._sessions.get(message.peer)
        if session is None:
            return
        try:
            envelope = decode(message.payload, _Envelope) if message.channel is None else None
        except Malformed:
            self._refused["malformed request"] += 1
            return
        if isinstance(envelope, _Hello):
            self._on_hello(message.peer, session, envelope)
        elif isinstance(envelope, _Records):
            self._on_records(message.peer, session, envelope)
        elif session.member is None:
            if len(session.early) < limits.EARLY_MESSAGES:
                session.early.append(message)
            else:
                self._refused["message from an unnamed peer"] += 1
        elif message.channel is not None:
            if listeners := self._channels.get(message.channel):
                listeners.notify(message, session.member)
        elif isinstance(envelope, _Request):
            self._on_request(message.peer, session, envelope)
        elif envelope and (reply := session.waiting.get(envelope.number)) and not reply.done():
            reply.set_result(envelope)

    def _say_hello(self, peer: PeerId, *, opening: bool) -> None:
        signature = self._membership.sign(b"hello", self.network.peer + peer)
        hello = _Hello(self._membership.me.id, signature, self._membership.roster.digest, opening)
        self.network.send(peer, encode(hello), Priority.EDIT)

    def _on_hello(self, peer: PeerId, session: _Session, hello: _Hello) -> None:
        if hello.opening:
            self._forget(peer, left=False)  # it lost us, even if we never lost it
            self._say_hello(peer, opening=False)
        session.hello = hello
        if hello.roster != self._membership.roster.digest:
            self._send_records(peer, self._membership.roster.records)
        self._recognise(peer, session)

    def _on_records(self, peer: PeerId, session: _Session, records: _Records) -> None:
        if session.hello is None:
            return
        claimed = session.hello.member
        # The roster that names the sender may be the one that it is sending.
        state = self._membership.roster.merged(records.records).state.members.get(claimed)
        if state and self._signed_hello(peer, session.hello, state.key):
            self._membership.merge(records.records, source=claimed)

    def _signed_hello(self, peer: PeerId, hello: _Hello, key: bytes) -> bool:
        ids = peer + self.network.peer
        return verify(key, b"hello", self._membership.team, ids, hello.signature)

    def _recognise(self, peer: PeerId, session: _Session) -> None:
        hello = session.hello
        if session.member or hello is None or not self._membership.role(hello.member):
            return
        key = self._membership.roster.state.members[hello.member].key
        if not self._signed_hello(peer, hello, key):
            self._refused["peer under another's name"] += 1
            return
        session.member = self.members[peer] = hello.member
        self.arrived.notify(peer)
        early, session.early = session.early, []
        for message in early:
            self._receive(message)

    def _forget(self, peer: PeerId, *, left: bool) -> None:
        session = self._sessions.get(peer)
        if session and session.member:
            session.member = session.hello = None
            session.abandon_requests()
            self.departed.notify(peer, self.members.pop(peer), left)

    def _roster_changed(self) -> None:
        key = self._membership.key
        news = [record for record in self._membership.roster.records if record not in self._known]
        self._known.update(news)
        if key != self._key:
            # Nothing more is said under the old key: the pre-auth channel carries the news.
            self._key = key
            for peer in list(self._sessions):
                self._forget(peer, left=False)
            self._sessions.clear()
            self.network.rekey(key or self._membership.me.sign(b"alone", b"", b"")[:32])
            return
        for peer, session in list(self._sessions.items()):
            if session.member and not self._membership.role(session.member):
                self._forget(peer, left=False)
            self._recognise(peer, session)
            if news:
                self._send_records(peer, news)

    def _send_records(self, peer: PeerId, records: list[bytes]) -> None:
        self.network.send(peer, encode(_Records(records)), Priority.EDIT)

    def _on_request(self, peer: PeerId, session: _Session, request: _Request) -> None:
        if request.tag in self._services and session.serving < limits.REQUESTS_PER_PEER:
            session.serving += 1
            self._tasks.spawn(self._answer(peer, session, request))
        else:
            self._refused["unknown or excess request"] += 1
            self._reply(peer, request, None, done=False)

    async def _answer(self, peer: PeerId, session: _Session, request: _Request) -> None:
        kind, answer = self._services[request.tag]
        result, done = None, False
        try:
            with suppress(MusterError, Unreachable):
                result, done = await answer(peer, decode(request.body, kind)), True
        finally:
            session.serving -= 1
            if self._sessions.get(peer) is session:
                self._reply(peer, request, result, done=done)

    def _reply(self, peer: PeerId, request: _Request, result: object, *, done: bool) -> None:
        payload = encode(_Reply(request.number, done, Raw(encode(result))))
        priority = Priority.BULK if len(payload) > 4096 else Priority.EDIT
        if not self.network.send(peer, payload, priority) and done:
            self._reply(peer, request, None, done=False)
