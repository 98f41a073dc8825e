"""Small state that lives as long as its peer: pointers, carets, a viewer's wishes."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from typing import Any

from live_objects import _limits as limits
from live_objects._callbacks import Signal, Tasks, Unsubscribe
from live_objects._encoding import Count, Id12, Packed, Rpc, Signature, decode, encode
from live_objects._errors import LimitExceeded, Malformed
from live_objects._storage.replica import Replica
from transport.interface import PeerId, Priority

from .channels import PRESENCE
from .sessions import Peer, PeerSessions, Unreachable

_State = dict[str, Any]


class _Update(Packed, frozen=True):
    object: Id12
    number: Count
    state: _State


class _Announcement(Packed, frozen=True):
    signature: Signature
    update: bytes


class Recall(Rpc, frozen=True, tag="presence"):
    """Tell me all of your presence."""


class PresenceBoard:
    """Every object's presence. Changes are multicast, and a peer that missed some asks for all."""

    def __init__(self, replica: Replica, sessions: PeerSessions, tasks: Tasks) -> None:
        self._replica, self.sessions, self._tasks = replica, sessions, tasks
        self._mine: dict[bytes, _State] = {}
        self._number = 0
        self._loop = asyncio.get_running_loop()
        self._closed = False
        self._unsent: dict[bytes, None] = {}
        self._quiet_until = 0.0
        self.theirs: dict[PeerId, dict[bytes, _Update]] = {}
        self.watchers: dict[bytes, Signal[[]]] = {}
        sessions.listen(PRESENCE, lambda message, _: self._receive(message.peer, message.payload))
        sessions.serve(Recall, self._tell)
        sessions.arrived.add(self._ask)
        sessions.departed.add(self._forget)
        sessions.missed.add(lambda peer, channel: self._ask(peer) if channel == PRESENCE else None)

    def set(self, object_id: bytes, key: str, value: object) -> None:
        if self._closed:
            return
        before = self._mine.get(object_id, {})
        state = {name: each for name, each in {**before, key: value}.items() if each is not None}
        if len(encoded := encode(state)) > limits.PRESENCE_BYTES:
            most = limits.PRESENCE_BYTES >> 10
            raise LimitExceeded(f"Presence holds at most {most} KB an object.")
        if (state := decode(encoded, _State)) == before:
            return
        self._mine[object_id] = state
        if not self._unsent:
            self._loop.call_at(self._quiet_until, self._send)
        self._unsent[object_id] = None

    def close(self) -> None:
        self._unsent.clear()
        self._closed = True

    def _send(self) -> None:
        self._quiet_until = self._loop.time() + limits.PRESENCE_INTERVAL_S
        for object_id in self._unsent:
            self.sessions.network.publish(PRESENCE, self._announce(object_id), Priority.EDIT)
            if not self._mine[object_id]:
                del self._mine[object_id]
        self._unsent.clear()

    def _announce(self, object_id: bytes) -> bytes:
        self._number += 1
        update = encode(_Update(object_id, self._number, self._mine[object_id]))
        signature = self._replica.membership.sign(b"presence", self.sessions.network.peer + update)
        return encode(_Announcement(signature, update))

    async def _tell(self, _peer: PeerId, _request: Recall) -> list[bytes]:
        return [self._announce(object_id) for object_id in self._mine]

    def _ask(self, peer: PeerId) -> None:
        self._tasks.spawn(self._recall(peer))

    async def _recall(self, peer: PeerId) -> None:
        before = dict(self.theirs.get(peer, {}))
        try:
            announcements = await self.sessions.ask(peer, Recall(), list[bytes])
        except Unreachable:
            return
        for announcement in announcements:
            self._receive(peer, announcement)
        held = self.theirs.get(peer, {})
        for object_id in [each for each, update in before.items() if held.get(each) is update]:
            del held[object_id]  # it was cleared in a message that we missed
            self._notify(object_id)

    def _receive(self, peer: PeerId, data: bytes) -> None:
        member = self.sessions.members.get(peer)
        if member is None:
            return
        try:
            if len(data) > limits.PRESENCE_BYTES + 200:
                raise Malformed("too large")
            signed = decode(data, _Announcement)
            update = decode(signed.update, _Update)
            sound = self._replica.membership.signed_by
            if not sound(member, b"presence", peer + signed.update, signed.signature):
                raise Malformed("bad signature")
        except Malformed:
            self._replica.refused["malformed presence"] += 1
            return
        held = self.theirs.setdefault(peer, {})
        if update.object in held and held[update.object].number >= update.number:
            return
        held.pop(update.object, None)
        held[update.object] = update
        if len(held) > limits.PRESENCE_OBJECTS:
            self._notify(held.pop(next(iter(held))).object)
        self._notify(update.object)

    def _forget(self, peer: PeerId, _member: bytes, _left: bool) -> None:
        for object_id in self.theirs.pop(peer, ()):
            self._notify(object_id)

    def _notify(self, object_id: bytes) -> None:
        if watchers := self.watchers.get(object_id):
            watchers.notify()


class Presence:
    """What each peer is doing in one object right now. It is never stored."""

    def __init__(self, board: PresenceBoard, object_id: bytes) -> None:
        self._board, self._object = board, object_id

    def set(self, key: str, value: object) -> None:
        """Show a small value to the others. None takes it back."""
        self._board.set(self._object, key, value)

    def others(self, key: str) -> dict[Peer, Any]:
        """Each other peer's value, as it sent it: check its shape before use."""
        return {
            self._board.sessions.peer(peer): held[self._object].state[key]
            for peer, held in self._board.theirs.items()
            if self._object in held and key in held[self._object].state
        }

    def subscribe(self, callback: Callable[[], object]) -> Unsubscribe:
        return self._board.watchers.setdefault(self._object, Signal()).add(callback)
