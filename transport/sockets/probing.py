"""Tests the network by using it, through the same sockets and rules as a peer.

Any member of any team answers a datagram that it cannot open with a stateless reject, which
repeats the sender's id. So a probe needs no key, and its id says which probe it was. Ten rounds a
second go to the pre-auth multicast group, and to each address that is given, advertised or heard.
"""

from __future__ import annotations

import contextlib
import errno
import os
import socket
import struct
import threading
import time
from collections import Counter
from collections.abc import Sequence
from queue import SimpleQueue

from transport import limits
from transport.endpoint import Arrival
from transport.interface import MAX_PRE_AUTH_BYTES, Address, NetworkError, NetworkSettings
from transport.protocol import wire
from transport.sockets import udp
from transport.sockets.adapters import list_adapters
from transport.sockets.discovery import Mdns
from transport.sockets.interface_sockets import InterfaceSockets, tie
from transport.sockets.interfaces import Ip, check_names, parse_ip, usable_interfaces
from transport.sockets.socket_set import SocketSet
from transport.sockets.typed import TypedAddresses
from transport.survey import Obstacle, Survey, Target

_ROUNDS, _ROUND_S = 40, 0.1
"""Longer than the 3 s between a member's hails, and than the system looks for an absent host."""
_LAST_ANSWERS_S = 0.3
_TARGETS = 128
_MAGIC = b"\xd0\xc7\x08"
_TAG = struct.Struct("!5sBBB")
"""A probe's id: the magic and this test's random bytes, its way, its target and its round."""
_MULTICAST, _UNICAST, _SMALL, _LARGEST = range(4)
_REQUEST_BYTES = wire.HEADER.size + 18 + MAX_PRE_AUTH_BYTES + wire.TAG_BYTES
_SHAPES = {
    _MULTICAST: (wire.PRE_AUTH_REQUEST, _REQUEST_BYTES),
    _UNICAST: (wire.PRE_AUTH_REQUEST, _REQUEST_BYTES),
    _SMALL: (wire.HELLO, 64),
    _LARGEST: (wire.HELLO, limits.DATAGRAM_BYTES),
}
_IP_RECVERR, _IPV6_RECVERR = 11, 25
_OBSTACLES: dict[int | None, Obstacle] = {
    errno.ENETUNREACH: "no-route",
    errno.EPERM: "forbidden",
    errno.EACCES: "forbidden",
    errno.EHOSTUNREACH: "no-host",
    errno.EHOSTDOWN: "no-host",
    errno.ECONNREFUSED: "port-closed",
    errno.ECONNRESET: "port-closed",  # as Windows says it
}


def survey(settings: NetworkSettings, stop: threading.Event) -> Survey:
    """Takes some seconds, unless stopped. Of the settings, it uses the interfaces and peers."""
    result = Survey(list_adapters(settings.interfaces))
    with contextlib.ExitStack() as running:
        try:
            check_names(settings.interfaces or ())
            _Probing(settings, result, running).run(stop)
        except NetworkError as error:
            result.error = str(error)
    return result


class _Probing:
    def __init__(
        self, settings: NetworkSettings, result: Survey, running: contextlib.ExitStack
    ) -> None:
        self._result, self._running = result, running
        self._confined = settings.interfaces is not None
        self._stem = _MAGIC + os.urandom(2)
        self._own_hosts = {each.ip for each in usable_interfaces(None)}
        self._adapters = {adapter.name: adapter for adapter in result.adapters}
        self._targets: list[Target] = []
        self._witnesses: list[tuple[Target, udp.UdpSocket]] = []
        self._news: SimpleQueue[tuple[Address | None, Address]] = SimpleQueue()
        """From other threads: what was given, if anything, and an address found for it."""
        refused: Counter[str] = Counter()
        self._sockets = SocketSet(0, self._confined, (), refused)
        running.callback(self._sockets.close)
        self._sockets.use(usable_interfaces(settings.interfaces))
        self._outward = [nic for nic in self._sockets if nic.interface.name in self._adapters]
        self._sockets.listen([wire.PRE_AUTH_GROUP, *wire.team_groups(os.urandom(8))], self._outward)
        for nic in self._outward:
            joins = not refused[f"multicast on {nic.interface.name}"]
            self._adapters[nic.interface.name].joins = joins
        for address in settings.peers[: _TARGETS // 2]:
            self._give(address)

    def run(self, stop: threading.Event) -> None:
        if not self._outward and not self._result.given:
            return
        interfaces = [nic.interface for nic in self._outward]
        mdns = Mdns(os.urandom(8), None, interfaces, self._confined, self._on_mdns)
        self._running.callback(mdns.stop)
        mdns.started.wait(10 if interfaces else 0)
        for number in range(_ROUNDS):
            if stop.is_set():
                return
            self._take_news()
            for nic in self._outward:
                self._send_to_all(nic, number)
            for index, target in enumerate(self._targets):
                self._send_to_one(index, target, number)
            self._ask_witnesses(number)
            self._listen(_ROUND_S)
        self._listen(_LAST_ANSWERS_S)
        self._result.mdns_echoes = mdns.hears_itself
        self._result.mdns_error = next(iter(mdns.failures), "")

    def _give(self, given: Address) -> None:
        typed = TypedAddresses(lambda address: self._news.put((given, address)), lambda _: None)
        self._running.callback(typed.close)
        self._result.given[given] = unresolved = Target(given, obstacle="unknown-name")
        if not typed.add(given, may_look_up=not self._confined):  # the resolver cannot be confined
            unresolved.obstacle = "not-chosen"

    def _on_mdns(self, address: Address, present: bool) -> None:
        if present:
            self._news.put((None, address))

    def _take_news(self) -> None:
        while not self._news.empty():
            given, address = self._news.get()
            if given is None:
                if target := self._notice(address):
                    target.advertised = True
                continue
            # Of a name's several addresses, one of IPv4 is the likeliest.
            better = self._result.given[given].obstacle == "unknown-name" or "." in address[0]
            if better and (target := self._target(address)):
                self._result.given[given] = target
                self._add_witness(target)

    def _target(self, address: Address) -> Target | None:
        known = next((each for each in self._targets if each.address == address), None)
        ip = parse_ip(address[0])
        if known or ip is None or len(self._targets) >= _TARGETS:
            return known
        self._targets.append(Target(address, self._is_near(ip)))
        return self._targets[-1]

    def _is_near(self, ip: Ip) -> bool:
        return any(nic.interface.is_on_link(ip) for nic in self._outward)

    def _notice(self, address: Address) -> Target | None:
        """This machine's own peers prove nothing about the network."""
        if address[0] in self._own_hosts or not (target := self._target(address)):
            return None
        self._result.found[address] = target
        return target

    def _add_witness(self, target: Target) -> None:
        """The system tells only a connected socket why its datagrams get nowhere."""
        sender, ipv6 = self._sockets.route(target.address[0]), ":" in target.address[0]
        if sender is None:
            return
        nic = next((each for each in self._sockets if each.sender is sender), None)
        home = nic.interface.ip if nic and self._confined else "::" if ipv6 else ""
        try:
            witness = udp.UdpSocket((home, 0))
            self._running.callback(witness.socket.close)
            if nic and nic.tied and not tie(witness.socket, nic.interface):
                return
            if udp.LINUX:
                level = socket.IPPROTO_IPV6 if ipv6 else socket.IPPROTO_IP
                witness.try_option(level, _IPV6_RECVERR if ipv6 else _IP_RECVERR, 1)
            witness.connect(target.address)
            self._witnesses.append((target, witness))
        except OSError as error:
            target.obstacle = _OBSTACLES.get(error.errno)

    def _ask_witnesses(self, number: int) -> None:
        for target, witness in self._witnesses:
            try:
                if number % 10 == 0 and not target.answers:
                    witness.socket.send(self._probe(_UNICAST, 0, number))
                witness.socket.recv(2048)
            except OSError as error:
                target.obstacle = _OBSTACLES.get(error.errno, target.obstacle)

    def _probe(self, way: int, index: int, number: int) -> bytes:
        kind, size = _SHAPES[way]
        tag = _TAG.pack(self._stem, way, index, number)
        return wire.HEADER.pack(wire.PREFIX, kind, tag, 0, wire.FIRST_COUNTER).ljust(size, b"\0")

    def _send_to_all(self, nic: InterfaceSockets, number: int) -> None:
        adapter = self._adapters[nic.interface.name]
        if not nic.aim(echo=True):
            adapter.send_error = "it has no multicast"
            return
        try:
            nic.sender.write([self._probe(_MULTICAST, 0, number)], nic.group(wire.PRE_AUTH_GROUP))
        except OSError as error:
            adapter.send_error = str(error.strerror).lower()

    def _send_to_one(self, index: int, target: Target, number: int) -> None:
        sender = self._sockets.route(target.address[0])
        if sender is None:
            target.obstacle = "not-chosen" if self._confined else "no-route"
            return
        ways = [_UNICAST]
        # These two show among what the other peer has dropped, so few are sent.
        if target.asked % 4 == 3 and not target.answers:
            ways.append(_SMALL)
        if target.asked % 4 == 1 and target.by_unicast and not target.answers_largest:
            ways.append(_LARGEST)
        target.asked += 1
        try:
            sender.write([self._probe(way, index, number) for way in ways], target.address)
        except OSError as error:
            target.obstacle = _OBSTACLES.get(error.errno, target.obstacle)

    def _listen(self, seconds: float) -> None:
        listeners, senders = self._sockets.listeners, self._sockets.senders
        watched = [each.socket for each in listeners + senders]
        end = time.monotonic() + seconds
        while watched and (left_s := end - time.monotonic()) > 0:
            udp.readable(watched, left_s)
            for datagram, source in _read(listeners):
                self._on_multicast(datagram, source)
            for datagram, source in _read(senders):
                self._on_unicast(datagram, source)

    def _on_multicast(self, datagram: bytes, source: Address) -> None:
        if datagram[4:].startswith(self._stem):
            for nic in self._outward:
                self._adapters[nic.interface.name].echoes |= nic.interface.ip == source[0]
        elif datagram[4:].startswith(_MAGIC) or not self._is_plausible(source[0]):
            return
        elif target := self._notice(source):
            target.heard, target.peer = True, datagram[4:12]
            target.version = None if datagram[2] == wire.VERSION else datagram[2]

    def _is_plausible(self, host: str) -> bool:
        """A source can be forged, and must not be able to aim the probes at a distant host."""
        ip = parse_ip(host)
        return ip is not None and (self._is_near(ip) or (ip.is_private and not ip.is_loopback))

    def _on_unicast(self, datagram: bytes, source: Address) -> None:
        tag = datagram[wire.HEADER.size :]
        rejected = datagram[3] == wire.STATELESS_REJECT
        if not (rejected and len(tag) == _TAG.size and tag.startswith(self._stem)):
            return
        _, way, index, number = _TAG.unpack(tag)
        if way != _MULTICAST and index < len(self._targets):
            source = self._targets[index].address
        elif way != _MULTICAST or source[0] in self._own_hosts:
            return
        if target := self._notice(source) or self._target(source):
            target.peer = datagram[4:12]
            target.answers_small |= way == _SMALL
            target.answers_largest |= way == _LARGEST
            if way in (_MULTICAST, _UNICAST):
                (target.by_unicast if way == _UNICAST else target.by_multicast).add(number)


def _read(sockets: Sequence[udp.UdpSocket]) -> list[tuple[bytes, Address]]:
    arrivals: list[Arrival] = []
    for each in sockets:
        each.read(arrivals, 1024)
    return [
        (datagram, source)
        for train, source, _ in arrivals
        for datagram in train
        if len(datagram) >= wire.HEADER.size and datagram.startswith(wire.MAGIC)
    ]
