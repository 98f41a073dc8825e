"""The application's side of a network, whatever carries its datagrams.

Calls become commands in one queue, and `_step`, the only code that runs the core, takes them. A
subclass decides when and on which thread that happens, and moves the datagrams and events.
"""

from __future__ import annotations

import asyncio
import logging
import threading
from abc import ABC, abstractmethod
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from itertools import groupby
from math import isfinite
from operator import itemgetter
from typing import Any

from transport import limits
from transport.interface import (
    MAX_MESSAGE_BYTES,
    MAX_PRE_AUTH_BYTES,
    MAX_PRE_AUTH_KEYS,
    Address,
    Event,
    PeerId,
    PreAuthRequest,
    Priority,
    Status,
)
from transport.protocol.context import Outgoing
from transport.protocol.core import Core, Manner

_log = logging.getLogger(__name__)

Arrival = tuple[Sequence[bytes], Address, float]
"""Datagrams, their source, and when they reached the machine: infinity if that is not known."""

_FAREWELL_S = 1.0
"""How long `close` waits for what was sent to be acknowledged."""
_COMMANDS_PER_STEP = 4096
_QUEUE_BYTES = [0, *(limits.QUEUE_BYTES[priority] for priority in Priority)]
_LASTING: list[Manner] = [(n, None, None) for n in range(len(_QUEUE_BYTES))]
"""Shared by a whole flood of commands, which spares making and comparing one for each."""
_MESSAGE_COST = limits.MESSAGE_COST_BYTES


def _check_key(key: bytes) -> bytes:
    if len(key) != 32:
        raise ValueError(f"a key has 32 bytes, not {len(key)}")
    return key


def _check_channel(channel: int) -> int:
    if not 0 <= channel < 1 << 64:
        raise ValueError(f"channel {channel} is not an unsigned 64-bit number")
    return channel


def _check_pre_auth(payload: bytes) -> bytes:
    if len(payload) > MAX_PRE_AUTH_BYTES:
        raise ValueError(
            f"a pre-auth datagram holds {MAX_PRE_AUTH_BYTES} bytes, not {len(payload)}"
        )
    return payload


class Endpoint(ABC):
    def __init__(
        self, core: Core, on_events: Callable[[Sequence[Event]], None], refused: Counter[str]
    ) -> None:
        """`refused` counts what is dropped outside the core."""
        self._core, self._on_events, self._refused = core, on_events, refused
        self.peer = core.peer
        self._loop = asyncio.get_running_loop()
        self._lock = threading.Lock()
        """Held by whichever thread is running the core."""
        self._commands: deque[tuple[Any, Any, Any]] = deque()
        """(manner, channel, payload), or (None, a function, its arguments)."""
        self._woken = False
        self._closed = False

        # Each count is written by one side only, so neither needs the lock.
        self._offered = [0] * len(_QUEUE_BYTES)
        self._taken = [0] * len(_QUEUE_BYTES)
        self._gone = [0] * len(_QUEUE_BYTES)
        self._read_offset = self._sent_bytes = self._received_bytes = 0
        self._waiters: list[tuple[Callable[[], bool], asyncio.Future[None]]] = []

    def follow(self, channel: int) -> None:
        self._call(self._core.set_followed, _check_channel(channel), True)

    def unfollow(self, channel: int) -> None:
        self._call(self._core.set_followed, channel, False)

    def followers(self, channel: int) -> frozenset[PeerId]:
        with self._lock:
            return self._core.followers(channel)

    def publish(
        self, channel: int, payload: bytes, priority: Priority, lifetime_s: float | None = None
    ) -> bool:
        size = len(payload)
        offered = self._offered[priority] + size + _MESSAGE_COST
        if size > MAX_MESSAGE_BYTES or offered - self._gone[priority] > _QUEUE_BYTES[priority]:
            return self._refuse(size)
        if self._closed:
            return False
        if channel >> 64:
            _check_channel(channel)
        if lifetime_s is None:
            manner = _LASTING[priority]
        elif isfinite(lifetime_s):
            manner = (priority, lifetime_s, None)
        else:
            raise ValueError(f"a lifetime is a finite number of seconds, not {lifetime_s}")
        self._offered[priority] = offered
        self._commands.append((manner, channel, payload))
        if not self._woken:
            self._wake(urgent=True)
        return True

    def send(self, peer: PeerId, payload: bytes, priority: Priority) -> bool:
        size = len(payload)
        offered = self._offered[priority] + size + _MESSAGE_COST
        if size > MAX_MESSAGE_BYTES or offered - self._gone[priority] > _QUEUE_BYTES[priority]:
            return self._refuse(size)
        if self._closed:
            return False
        self._offered[priority] = offered
        self._commands.append(((priority, None, peer), 0, payload))
        if not self._woken:
            self._wake(urgent=priority != Priority.BULK)
        return True

    async def drain(self, priority: Priority) -> None:
        spare = _QUEUE_BYTES[priority] // 8
        await self._until(lambda: self._offered[priority] - self._gone[priority] <= spare)

    def rekey(self, key: bytes) -> None:
        self._call(self._core.rekey, _check_key(key))

    def set_pre_auth_keys(self, keys: Collection[bytes]) -> None:
        if len(keys) > MAX_PRE_AUTH_KEYS:
            raise ValueError(
                f"at most {MAX_PRE_AUTH_KEYS} pre-auth keys can be set, not {len(keys)}"
            )
        self._call(self._core.set_pre_auth_keys, [_check_key(key) for key in keys])

    def pre_auth_request(self, key: bytes, payload: bytes, address: Address | None = None) -> None:
        self._call(self._core.pre_auth_request, _check_key(key), _check_pre_auth(payload), address)

    def pre_auth_reply(self, request: PreAuthRequest, payload: bytes) -> None:
        self._call(self._core.pre_auth_reply, request, _check_pre_auth(payload))

    def reach(self, addresses: Sequence[Address]) -> None:
        for address in addresses:
            self._call(self._core.add_address, address)

    def forget(self, address: Address) -> None:
        self._call(self._core.remove_address, address)

    def impair(self, loss: float) -> None:
        self._call(self._core.impair, loss)

    def status(self) -> Status:
        with self._lock:
            status = self._core.status()
            refused = dict(self._refused + Counter(status.refused))
        sent, received = self._sent_bytes, self._received_bytes
        return replace(status, refused=refused, sent_bytes=sent, received_bytes=received)

    async def close(self) -> None:
        if self._closed:
            return
        try:
            self._call(self._core.request_acks)
            async with asyncio.timeout(_FAREWELL_S):
                await self._until(self._owes_nothing)
        except TimeoutError:
            pass
        finally:
            self._call(self._core.leave)
            self._fall_silent()
            self._shut_down()

    @abstractmethod
    def _wake(self, urgent: bool = False) -> None:
        """See that `_step` runs soon, and set `_woken` until it does."""

    @abstractmethod
    def _post(self, action: Callable[..., None], *arguments: object) -> None:
        """Run something on the application's loop."""

    @abstractmethod
    def _shut_down(self) -> None:
        """Run the remaining commands, and release everything."""

    def _fall_silent(self) -> None:
        self._closed = True
        self._release_waiters()

    def _call(self, action: Callable[..., None], *arguments: object) -> None:
        if not self._closed:
            self._commands.append((None, action, arguments))
            if not self._woken:
                self._wake()

    def _refuse(self, size: int) -> bool:
        self._refused["message too large" if size > MAX_MESSAGE_BYTES else "queue full"] += 1
        return False

    def _owes_nothing(self) -> bool:
        with self._lock:
            return not self._commands and not self._core.awaits_acks()

    async def _until(self, condition: Callable[[], bool]) -> None:
        while not (self._closed or condition()):
            waiter = (condition, self._loop.create_future())
            self._waiters.append(waiter)
            self._wake()  # the step that met the condition may have ended before the append
            try:
                await waiter[1]
            finally:
                self._waiters.remove(waiter)

    def _release_waiters(self) -> None:
        for condition, future in self._waiters:
            if not future.done() and (self._closed or condition()):
                future.set_result(None)

    def _step(self, now: float, arrivals: Iterable[Arrival]) -> tuple[list[Outgoing], list[Event]]:
        """Run the core once. The caller holds the lock."""
        core = self._core
        core.advance(now, self._read_offset)
        if self._commands:
            self._run_commands()
        for datagrams, source, arrived in arrivals:
            self._received_bytes += sum(map(len, datagrams))
            core.receive(datagrams, source, arrived)
        output = core.finish()
        if self._taken != self._gone:
            queued = core.queued_bytes()
            self._gone = [taken - left for taken, left in zip(self._taken, queued, strict=False)]
        if self._waiters:
            self._post(self._release_waiters)
        return output

    def _run_commands(self) -> None:
        take = self._commands.popleft
        commands = [take() for _ in range(min(len(self._commands), _COMMANDS_PER_STEP))]
        for manner, run in groupby(commands, key=itemgetter(0)):
            if manner is None:
                for _, action, arguments in run:
                    try:
                        action(*arguments)
                    except Exception:
                        self._note_error()
                continue
            _, channels, payloads = zip(*run, strict=True)
            self._taken[manner[0]] += sum(map(len, payloads)) + _MESSAGE_COST * len(payloads)
            try:
                self._core.queue(manner, channels, list(payloads))
            except Exception:
                self._note_error(len(payloads))

    def _note_error(self, count: int = 1) -> None:
        self._refused["internal error"] += count
        _log.exception("The network hit an error, and carries on")

    def _deliver(self, events: Sequence[Event], offset: int) -> None:
        self._read_offset = offset
        if not self._closed:
            self._on_events(events)
