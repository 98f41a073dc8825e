"""The thread that feeds the core from sockets, sends what it gives back, and sleeps until due.

A lone message does not wait for that thread to wake: the caller runs the core itself, if it is
free. Messages that follow closely are left to the thread, which packs them together. Likewise an
idle loop may do the reading (`shortcut.py`).
"""

from __future__ import annotations

import contextlib
import select
import selectors
import socket
import sys
import threading
import time
from collections.abc import Callable, Sequence
from random import Random, SystemRandom

from transport.endpoint import Arrival, Endpoint
from transport.interface import Address, Event, NetworkError, Settings
from transport.protocol import wire
from transport.protocol.core import Core
from transport.protocol.station import Outgoing
from transport.protocol.tuning import Tuning
from transport.sockets.deliveries import Deliveries
from transport.sockets.discovery import Mdns
from transport.sockets.interfaces import check_names, parse_ip, usable_interfaces
from transport.sockets.plugs import Plugs
from transport.sockets.shortcut import LOOK_IN_S, Shortcut
from transport.sockets.typed import TypedAddresses
from transport.sockets.udp import UdpSocket

_now = time.perf_counter  # before Python 3.13, `monotonic` ticks every 16 ms on Windows

_SWITCH_INTERVAL_S = 0.0005
"""How long a busy thread may keep the interpreter from this one. Python's default is 5 ms."""
_LONE_GAP_S = 0.0002
_READ_DATAGRAMS = 4096
_SCAN_S = 2.0
_SELECT_LIMIT = 1024


class SocketNetwork(Endpoint):
    def __init__(
        self,
        settings: Settings,
        on_events: Callable[[Sequence[Event]], None],
        tuning: Tuning | None = None,
    ) -> None:
        self._names = settings.interfaces
        if self._names is not None:
            check_names(self._names)
        random = Random(SystemRandom().getrandbits(256))
        core = Core(settings, _now, random, time.time, tuning)
        super().__init__(core, on_events)
        everywhere = (wire.DOOR_GROUP, core.station.team_group)
        self._plugs = Plugs(
            settings.port, self._names is not None, everywhere, core.station.refused
        )
        try:
            self._plugs.use(usable_interfaces(self._names))
        except NetworkError:
            self._plugs.close()
            raise
        core.station.is_local = self._is_local
        buffers = [udp.buffer_packets for udp in self._plugs.senders]
        core.station.buffer_packets = min(buffers, default=64)
        self._bell, self._rope = socket.socketpair()
        self._bell.setblocking(False)
        self._rope.setblocking(False)
        self._shortcut = Shortcut(self._loop, self._on_readable)
        self._deliveries = Deliveries(self._deliver, self._post, self._shortcut.offer, _now)
        self._reading_on_loop = False
        self._plugs.on_change = self._on_sockets_changed
        self._on_sockets_changed()
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run, name="muster-network", daemon=True)
        self._mdns: Mdns | None = None
        self._listening: tuple[int, bytes | None] | None = None
        self._asleep_until = self._stepped_at = 0.0
        self._scan_at = _now() + _SCAN_S
        self._typed = TypedAddresses(self._give_typed, self._withdraw)
        # What the caller follows straight after opening is then part of the first greeting.
        self._woken = True
        self._loop.call_soon(self._start, settings.peers)

    def _start(self, typed: Sequence[Address]) -> None:
        if self._closed:
            return
        sys.setswitchinterval(min(sys.getswitchinterval(), _SWITCH_INTERVAL_S))
        self.reach(typed)
        self._restart_mdns()
        self._thread.start()

    def reach(self, addresses: Sequence[Address]) -> None:
        for address in addresses:
            # The system's resolver cannot be confined.
            if not self._typed.add(address, may_look_up=self._names is None):
                self._core.station.refused["host name, while interfaces are confined"] += 1

    def forget(self, address: Address) -> None:
        self._typed.forget(address)

    def _is_local(self, host: str) -> bool:
        ip = parse_ip(host)
        if ip is None or ip.is_loopback or "%" in host:
            return True
        return any(each.is_on_link(ip) for each in self._plugs.interfaces)

    def _give_typed(self, address: Address) -> None:
        self._call(self._core.candidates.give, address, True)

    def _withdraw(self, address: Address) -> None:
        self._call(self._core.candidates.withdraw, address)

    def _on_mdns(self, address: Address, present: bool) -> None:
        if present:
            self._call(self._core.candidates.give, address, False)
        elif address not in self._typed:
            self._withdraw(address)

    def _restart_mdns(self) -> None:
        if self._mdns:
            self._mdns.stop()
        plugs, confined = self._plugs, self._names is not None
        self._mdns = Mdns(self.peer, plugs.port, plugs.interfaces, confined, self._on_mdns)

    def _wake(self, urgent: bool = False) -> None:
        now = _now()
        if urgent and now - self._stepped_at > _LONE_GAP_S and self._lock.acquire(blocking=False):
            try:
                soon = self._step_on_loop(now, ())
            finally:
                self._lock.release()
            self._stepped_at = _now()
            if soon:
                self._ring()
        else:
            self._woken = True
            self._ring()

    def _step_on_loop(self, now: float, arrivals: Sequence[Arrival]) -> bool:
        """Returns whether the thread has to wake sooner than it meant to."""
        try:
            self._step(now, arrivals)
        except Exception:
            self._note_error()
            return True
        return self._core.deadline() < self._asleep_until or bool(self._commands)

    def _on_readable(self) -> None:
        if _now() > self._shortcut.open_until:
            self._shortcut.withdraw()
            self._ring()
            return
        with self._lock:
            self._reading_on_loop = True
            try:
                arrivals = self._read(self._shortcut.ready())
                soon = self._step_on_loop(_now(), arrivals)
            finally:
                self._reading_on_loop = False
        if soon:
            self._ring()
        self._deliveries.run()

    def _hand_over(self, events: Sequence[Event], read_bytes: int) -> None:
        self._deliveries.waiting.append((events, read_bytes))
        if not self._reading_on_loop:
            self._deliveries.run_soon()

    def _ring(self) -> None:
        with contextlib.suppress(OSError):
            self._rope.send(b"!")

    def _transmit(self, outgoing: list[Outgoing]) -> None:
        core, station = self._core, self._core.station
        if self._listening != (core.regions.version, station.team_key):
            self._listening = (core.regions.version, station.team_key)
            self._plugs.listen(core.groups())
            self._note_members()
        if outgoing:
            self._sent_bytes += self._plugs.send(outgoing)

    def _on_sockets_changed(self) -> None:
        self._shortcut.watch(list(self._plugs.by_socket.values()))
        self._ring()

    def _note_members(self) -> None:
        self._plugs.set_members(link.address[0] for link in self._core.station.links.values())

    def _post(self, action: Callable[..., None], *arguments: object) -> None:
        try:
            self._loop.call_soon_threadsafe(action, *arguments)
        except RuntimeError:  # the loop was closed without closing this network
            self._stop.set()

    def _whereabouts(self) -> tuple[Sequence[str], int]:
        with self._lock:
            return [interface.name for interface in self._plugs.interfaces], self._plugs.port

    def _shut_down(self) -> None:
        self._shortcut.withdraw()
        self._stop.set()
        self._ring()
        if self._thread.ident is None:
            self._release()
        else:
            self._thread.join()

    def _release(self) -> None:
        self._typed.close()
        with self._lock:
            if self._mdns:
                self._mdns.stop()
            self._shortcut.close()
            self._plugs.close()
            self._bell.close()
            self._rope.close()

    def _run(self) -> None:
        ready: list[UdpSocket] = []
        try:
            while not self._stop.is_set() or self._commands:
                with self._lock:
                    self._turn(ready)
                    deadline = 0.0 if self._commands else self._core.deadline()
                    self._asleep_until = min(deadline, self._scan_at)
                ready = self._wait()
                self._asleep_until = 0.0
        finally:
            self._release()

    def _turn(self, ready: list[UdpSocket]) -> None:
        self._woken = False
        try:
            arrivals, now = self._read(ready), _now()
            if now >= self._scan_at:
                self._scan_at = now + _SCAN_S
                self._scan()
            self._step(now, arrivals)
        except Exception:
            # Whatever was in hand is as good as lost on the wire, which the protocol survives.
            self._note_error()

    def _scan(self) -> None:
        """Follow interfaces as they come, go and change address."""
        interfaces = usable_interfaces(self._names)
        if set(interfaces) != set(self._plugs.interfaces):
            before = self._plugs.interfaces
            with contextlib.suppress(NetworkError):  # tried again at the next scan
                self._plugs.use(interfaces)
            if self._plugs.interfaces != before:
                self._restart_mdns()
                self._core.look_around()
        self._note_members()

    def _wait(self) -> list[UdpSocket]:
        """Returns the sockets that have something, once there is anything to do."""
        while (now := _now()) < self._shortcut.open_until:
            left_s = self._asleep_until - now
            if _readable([self._bell], max(0.0, min(left_s, LOOK_IN_S))):
                self._bell.recv(4096)
                left_s = 0.0
            ready = self._shortcut.ready()
            if ready or left_s <= LOOK_IN_S:
                return ready
        watched = self._plugs.by_socket
        readable = _readable([self._bell, *watched], max(0.0, self._asleep_until - now))
        if self._bell in readable:
            self._bell.recv(4096)
        return [watched[each] for each in readable if each in watched]

    def _read(self, ready: list[UdpSocket]) -> list[Arrival]:
        unicast: list[Arrival] = []
        for udp in self._plugs.senders:
            if udp in ready:
                udp.read(unicast, _READ_DATAGRAMS)
        # Unicast often speaks of multicast sent just before it, so that is read last and taken
        # first. Otherwise a packet still in its socket would look lost.
        arrivals: list[Arrival] = []
        began = _now()
        for udp in self._plugs.listeners:
            if unicast or udp in ready:
                udp.read(arrivals, _READ_DATAGRAMS)
        arrivals += unicast
        if arrivals:
            self._shortcut.judge(began, arrivals[0])
        return arrivals


def _readable(sockets: list[socket.socket], timeout_s: float) -> list[socket.socket]:
    """`select` alone keeps time to better than a millisecond, but takes only low descriptors."""
    if sys.platform == "win32" or max(each.fileno() for each in sockets) < _SELECT_LIMIT:
        return select.select(sockets, [], [], timeout_s)[0]
    with selectors.PollSelector() as selector:
        for each in sockets:
            selector.register(each, selectors.EVENT_READ, each)
        return [key.data for key, _ in selector.select(timeout_s)]
