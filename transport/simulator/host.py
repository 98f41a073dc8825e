"""A simulated machine, with its faults, and the networks opened on it."""

from __future__ import annotations

import asyncio
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from math import inf

from transport.endpoint import Endpoint
from transport.interface import Address, Event, Status
from transport.protocol.core import Core
from transport.simulator.sites import HOME, SimulatedSite

_SOCKET_DATAGRAMS = 4096


@dataclass(eq=False)
class SimulatedHost:
    """The settings may be changed at any time."""

    name: str
    ip: str
    loss: float | None = None
    """Of what it receives, in place of the LAN's."""
    multicast_loss: float = 0.0
    """Further loss of the multicast that it receives. 1 blocks it."""
    delay_s: float = 0.0
    """Added to all that it sends and receives."""
    bits_per_s: float = inf
    """What it can receive. A queue of `queue_s` stands before the link."""
    queue_s: float = 0.02
    clock_offset_s: float = 0.0
    sent_bytes: int = 0

    networks: dict[int, SimulatedNetwork] = field(default_factory=dict, repr=False)
    side: int = 0
    site: SimulatedSite = field(default=HOME, repr=False)
    paused_until: float = -inf
    busy_until: float = -inf
    burst_left: int = 0


class SimulatedNetwork(Endpoint):
    def __init__(
        self,
        carry: Callable[[SimulatedNetwork, Address, bytes], None],
        host: SimulatedHost,
        port: int,
        core: Core,
        on_events: Callable[[Sequence[Event]], None],
    ) -> None:
        super().__init__(core, on_events, Counter())
        self._carry, self.host, self.port, self.core = carry, host, port, core
        self.groups: Sequence[Address] = ()
        self._arrivals: list[tuple[list[bytes], Address, float]] = []
        self._waiting = 0
        self._timer: asyncio.TimerHandle | None = None
        self._timer_at = inf
        self._dead = False
        self._wake()

    def status(self) -> Status:
        return replace(super().status(), interfaces=["sim0"], port=self.port)

    def arrive(self, datagram: bytes, source: Address) -> None:
        if self._waiting >= _SOCKET_DATAGRAMS:
            return
        self._waiting += 1
        now = self._loop.time()
        if self._arrivals and self._arrivals[-1][1:] == (source, now):
            self._arrivals[-1][0].append(datagram)  # a train, as a socket would hand it over
        else:
            self._arrivals.append(([datagram], source, now))

    def crash(self) -> None:
        self._fall_silent()
        self._detach()

    def run(self, now: float = -inf) -> None:
        self._woken = False
        if self._dead:
            return
        now = max(now, self._loop.time())
        if now < self.host.paused_until:
            self._arm(self.host.paused_until)
            return
        commanded = bool(self._commands) or not self.groups
        self._turn(now)
        if commanded:
            self.groups = self._core.groups()
        self._arm(now if self._commands else self._core.deadline())

    def _arm(self, when: float) -> None:
        if when < self._timer_at:
            if self._timer:
                self._timer.cancel()
            self._timer_at, self._timer = when, self._loop.call_at(when, self._on_timer)

    def _on_timer(self) -> None:
        when, self._timer_at, self._timer = self._timer_at, inf, None
        self.run(when)

    def _wake(self, urgent: bool = False) -> None:
        if not self._woken:
            self._woken = True
            self._loop.call_soon(self.run)

    def _turn(self, now: float) -> None:
        arrivals, self._arrivals, self._waiting = self._arrivals, [], 0
        outgoing, events = self._step(now, arrivals)
        if events:
            self._post(self._deliver, events, self.core.event_offset())
        for address, datagrams in outgoing:
            for datagram in datagrams:
                self._sent_bytes += len(datagram)
                self._carry(self, address, datagram)

    def _post(self, action: Callable[..., None], *arguments: object) -> None:
        self._loop.call_soon(action, *arguments)

    def _shut_down(self) -> None:
        while self._commands and not self._dead:
            self._turn(self._loop.time())
        self._detach()

    def _detach(self) -> None:
        if not self._dead:
            self._dead = True
            del self.host.networks[self.port]
            if self._timer:
                self._timer.cancel()
