"""The thread that feeds the core from sockets, sends what it gives back, and sleeps until due.

All of that is `_turn`, and whoever holds the lock may take one. The caller of `publish` does for a
lone message, which then need not wait for the thread to wake. Messages that follow closely are left
to the thread, which packs them together. An idle event loop takes turns to read (`shortcut.py`).
"""

from __future__ import annotations

import contextlib
import socket
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from random import Random, SystemRandom

from transport.endpoint import Endpoint
from transport.interface import Address, Event, NetworkError, NetworkSettings, Status
from transport.protocol import wire
from transport.protocol.core import Core
from transport.protocol.tuning import Tuning
from transport.sockets.discovery import Mdns
from transport.sockets.event_queue import EventQueue
from transport.sockets.interfaces import check_names, usable_interfaces
from transport.sockets.shortcut import LOOK_IN_S, Shortcut
from transport.sockets.socket_set import SocketSet
from transport.sockets.typed import TypedAddresses
from transport.sockets.udp import UdpSocket, readable

_now = time.perf_counter  # before Python 3.13, `monotonic` ticks every 16 ms on Windows

_SWITCH_INTERVAL_S = 0.0005
"""How long a busy thread may keep the interpreter from this one. Python's default is 5 ms."""
_LONE_GAP_S = 0.0002
_SCAN_S = 2.0


class SocketNetwork(Endpoint):
    def __init__(
        self,
        settings: NetworkSettings,
        on_events: Callable[[Sequence[Event]], None],
        tuning: Tuning | None = None,
    ) -> None:
        self._names = settings.interfaces
        if self._names is not None:
            check_names(self._names)
        refused: Counter[str] = Counter()
        everywhere = (wire.PRE_AUTH_GROUP, wire.team_groups(settings.team)[0])
        self._sockets = sockets = SocketSet(
            settings.port, self._names is not None, everywhere, refused
        )
        try:
            sockets.use(usable_interfaces(self._names))
        except NetworkError:
            sockets.close()
            raise
        random = Random(SystemRandom().getrandbits(256))
        buffer_packets = min([udp.buffer_packets for udp in sockets.senders], default=64)
        core = Core(settings, _now, random, time.time, tuning, sockets.is_local, buffer_packets)
        super().__init__(core, on_events, refused)
        self._wakeup_reader, self._wakeup_writer = socket.socketpair()
        self._wakeup_reader.setblocking(False)
        self._wakeup_writer.setblocking(False)
        self._shortcut = Shortcut(self._loop, self._on_readable)
        self._event_queue = EventQueue(self._deliver, self._post, self._shortcut.offer, _now)
        self._sockets.on_change = self._on_sockets_changed
        self._on_sockets_changed()
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run, name="muster-network", daemon=True)
        self._mdns: Mdns | None = None
        self._groups_version: object = None
        self._asleep_until = self._stepped_at = 0.0
        self._scan_at = _now() + _SCAN_S
        self._typed = TypedAddresses(partial(self._call, core.add_address), super().forget)
        # What the caller follows straight after opening is then part of the handshake.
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
                self._refused["host name, while interfaces are confined"] += 1

    def forget(self, address: Address) -> None:
        self._typed.forget(address)

    def status(self) -> Status:
        with self._lock:
            names = [interface.name for interface in self._sockets.interfaces]
        return replace(super().status(), interfaces=names, port=self._sockets.port)

    def _on_mdns(self, address: Address, present: bool) -> None:
        if present:
            self._call(self._core.add_address, address, False)
        elif address not in self._typed:
            self._call(self._core.remove_address, address)

    def _restart_mdns(self) -> None:
        if self._mdns:
            self._mdns.stop()
        sockets, confined = self._sockets, self._names is not None
        self._mdns = Mdns(self.peer, sockets.port, sockets.interfaces, confined, self._on_mdns)

    def _turn(self, ready: Sequence[UdpSocket], deliver: Callable[[], None] | None) -> bool:
        """Feed the core and drain it, under the lock. `deliver` is called if there are events.

        Returns whether the thread has to wake sooner than it meant to.
        """
        core, sockets = self._core, self._sockets
        try:
            began = _now()
            arrivals = sockets.read(ready) if ready else ()
            if arrivals:
                self._shortcut.judge(began, arrivals[0][2])
            outgoing, events = self._step(_now(), arrivals)
            if events:
                self._event_queue.waiting.append((events, core.event_offset()))
                if deliver:
                    deliver()
            if self._groups_version != core.groups_version():
                self._groups_version = core.groups_version()
                sockets.listen(core.groups())
                sockets.set_members(core.peer_hosts())
            if outgoing:
                self._sent_bytes += sockets.send(outgoing)
        except Exception:
            # Whatever was in hand is as good as lost on the wire, which the protocol survives.
            self._note_error()
            return True
        return core.deadline() < self._asleep_until or bool(self._commands)

    def _wake(self, urgent: bool = False) -> None:
        lone = urgent and _now() - self._stepped_at > _LONE_GAP_S
        if lone and self._lock.acquire(blocking=False):
            try:
                soon = self._turn((), self._event_queue.run_soon)
            finally:
                self._lock.release()
            self._stepped_at = _now()
        else:
            soon = self._woken = True
        if soon:
            self._wake_thread()

    def _on_readable(self) -> None:
        if _now() > self._shortcut.open_until:
            self._shortcut.withdraw()
            self._wake_thread()
            return
        with self._lock:
            soon = self._turn(self._shortcut.ready(), None)
        if soon:
            self._wake_thread()
        self._event_queue.run()

    def _wake_thread(self) -> None:
        with contextlib.suppress(OSError):
            self._wakeup_writer.send(b"!")

    def _on_sockets_changed(self) -> None:
        self._shortcut.watch(list(self._sockets.by_socket.values()))
        self._wake_thread()

    def _post(self, action: Callable[..., None], *arguments: object) -> None:
        try:
            self._loop.call_soon_threadsafe(action, *arguments)
        except RuntimeError:  # the loop was closed without closing this network
            self._stop.set()

    def _shut_down(self) -> None:
        self._shortcut.withdraw()
        self._stop.set()
        self._wake_thread()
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
            self._sockets.close()
            self._wakeup_reader.close()
            self._wakeup_writer.close()

    def _run(self) -> None:
        ready: list[UdpSocket] = []
        try:
            while not self._stop.is_set() or self._commands:
                with self._lock:
                    self._woken = False
                    if _now() >= self._scan_at:
                        self._scan()
                    self._turn(ready, self._event_queue.run_soon)
                    # The wake-up that came with the stop may be spent already.
                    busy = self._commands or self._stop.is_set()
                    deadline = 0.0 if busy else self._core.deadline()
                    self._asleep_until = min(deadline, self._scan_at)
                ready = self._wait()
                self._asleep_until = 0.0
        finally:
            self._release()

    def _scan(self) -> None:
        """Follow interfaces as they come, go and change address."""
        self._scan_at, before = _now() + _SCAN_S, self._sockets.interfaces
        try:
            interfaces = usable_interfaces(self._names)
            if set(interfaces) != set(before):
                with contextlib.suppress(NetworkError):  # tried again at the next scan
                    self._sockets.use(interfaces)
            if self._sockets.interfaces != before:
                self._restart_mdns()
                self._call(self._core.look_around)
            self._sockets.set_members(self._core.peer_hosts())
        except Exception:
            self._note_error()

    def _wait(self) -> list[UdpSocket]:
        """Returns the sockets that have something, once there is anything to do."""
        while (now := _now()) < self._shortcut.open_until:
            left_s = self._asleep_until - now
            if readable([self._wakeup_reader], max(0.0, min(left_s, LOOK_IN_S))):
                self._wakeup_reader.recv(4096)
                left_s = 0.0
            ready = self._shortcut.ready()
            if ready or left_s <= LOOK_IN_S:
                return ready
        watched = self._sockets.by_socket
        woken = readable([self._wakeup_reader, *watched], max(0.0, self._asleep_until - now))
        if self._wakeup_reader in woken:
            self._wakeup_reader.recv(4096)
        return [watched[each] for each in woken if each in watched]
