"""The wire between simulated hosts: loss, bursts, delay, reordering, duplicates and partitions."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Iterable, Sequence
from itertools import count
from math import ceil, inf
from random import Random

from transport.interface import Address, Event, Network, NetworkError, NetworkSettings, Opener
from transport.protocol.core import Core
from transport.protocol.tuning import Tuning
from transport.protocol.wire import MULTICAST_PORT
from transport.simulator.host import SimulatedHost, SimulatedNetwork
from transport.simulator.sites import SimulatedSite, Wan

_TICK_S = 0.00005
"""Datagrams that arrive within one tick are handled together, as a socket would batch them."""
_FRAME_BYTES = 42
_EPOCH_S = 1_800_000_000.0


class SimulatedLan:
    """Runs on whichever event loop is running. The public attributes may be set at any time."""

    def __init__(
        self,
        seed: int,
        loss: float = 0.0,
        delay_s: float = 0.0002,
        *,
        burst: int = 1,
        jitter_s: float = 0.0,
        duplicates: float = 0.0,
        tuning: Tuning | None = None,
    ) -> None:
        self.loss = loss
        """The share of datagrams lost, independently at each host."""
        self.burst = burst
        """How many are lost in a row."""
        self.delay_s = delay_s
        self.jitter_s = jitter_s
        """The most extra delay, drawn for each datagram, which reorders them."""
        self.duplicates = duplicates
        self.multicast = True
        self.floods = False
        """Whether multicast takes up the links of hosts that have not joined its group."""
        self.tap: Callable[[Address, Address, bytes], bool] | None = None
        """Sees each datagram's source, destination and bytes. Returning False drops it for all."""
        self._tuning = tuning
        self._random = Random(seed)
        self._hosts: dict[str, SimulatedHost] = {}
        self._ports = count(40_000)
        self._due: dict[int, list[tuple[SimulatedNetwork, bytes, Address]]] = {}
        self._by_ip: dict[str, SimulatedHost] = {}
        self._sites: dict[str, SimulatedSite] = {}
        self._wans: dict[frozenset[str], Wan] = {}
        self._in_range: set[frozenset[str]] | None = None

    def host(self, name: str) -> SimulatedHost:
        if name not in self._hosts:
            self._hosts[name] = SimulatedHost(name, "")
            self.readdress(name)
        return self._hosts[name]

    def readdress(self, name: str) -> None:
        """Give a host a new address."""
        host, number = self._hosts[name], len(self._by_ip)
        host.ip = f"{host.site.subnet}{number // 250}.{number % 250 + 1}"
        self._by_ip[host.ip] = host

    def site(self, name: str, *hosts: str, nat: bool = False) -> SimulatedSite:
        """Put hosts on a network of their own, or move them there. Multicast stays within it."""
        if name not in self._sites:
            self._sites[name] = SimulatedSite(name, len(self._sites) + 1, nat)
        for host in hosts:
            self.host(host).site = self._sites[name]
            self.readdress(host)
        return self._sites[name]

    def wan(self, one: str, other: str) -> Wan:
        """The way between two sites. There is none until it is asked for."""
        return self._wans.setdefault(frozenset((one, other)), Wan())

    def radio(self, pairs: Iterable[Iterable[str]]) -> None:
        """From now on, only these pairs of a site's hosts hear each other."""
        self._in_range = {frozenset(pair) for pair in pairs}

    def opener(self, host: str) -> Opener:
        machine = self.host(host)

        async def open_network(
            settings: NetworkSettings, on_events: Callable[[Sequence[Event]], None]
        ) -> Network:
            port = settings.port or next(self._ports)
            if port in machine.networks:
                raise NetworkError(f"Port {port} is in use. Choose another.")
            clock, random = asyncio.get_running_loop().time, Random(self._random.getrandbits(64))

            def wall() -> float:
                return _EPOCH_S + clock() + machine.clock_offset_s

            def is_local(ip: str) -> bool:
                return ip.startswith(machine.site.subnet)

            core = Core(settings, clock, random, wall, self._tuning, is_local)
            for name, their_port in settings.peers:
                ip = self._hosts[name].ip if name in self._hosts else name
                core.add_address((ip, their_port))
            machine.networks[port] = SimulatedNetwork(self._carry, machine, port, core, on_events)
            return machine.networks[port]

        return open_network

    def partition(self, *groups: Iterable[str]) -> None:
        """Cut each group off from all other hosts. Those not named stay together."""
        for host in self._hosts.values():
            host.side = 0
        for side, group in enumerate(groups, start=1):
            for name in group:
                self.host(name).side = side

    def heal(self) -> None:
        self.partition()

    def crash(self, host: str) -> None:
        """Its networks go silent with no goodbye. New ones may be opened on it."""
        for network in list(self.host(host).networks.values()):
            network.crash()

    def pause(self, host: str, seconds: float) -> None:
        """Stop its networks for a while. What arrives waits, as far as a socket would hold it."""
        self.host(host).paused_until = asyncio.get_running_loop().time() + seconds

    def _carry(self, sender: SimulatedNetwork, destination: Address, datagram: bytes) -> None:
        origin = sender.host
        source = (origin.ip, sender.port)
        origin.sent_bytes += len(datagram) + _FRAME_BYTES
        if self.tap and not self.tap(source, destination, datagram):
            return
        if destination[1] != MULTICAST_PORT:
            self._unicast(origin, source, destination, datagram)
            return
        for host in self._hosts.values() if self.multicast else [origin]:
            networks = host.networks.values()
            hearers = [
                each for each in networks if destination in each.groups and each is not sender
            ]
            if (
                host.site is origin.site
                and (hearers or self.floods)
                and not (host.multicast_loss and self._random.random() < host.multicast_loss)
            ):
                self._reach(origin, host, hearers, datagram, source)

    def _unicast(
        self, origin: SimulatedHost, source: Address, destination: Address, datagram: bytes
    ) -> None:
        (ip, port), wan_s = destination, 0.0
        if not ip.startswith(origin.site.subnet):
            there = next((site for site in self._sites.values() if site.owns(ip)), None)
            wan = self._wans.get(frozenset((origin.site.name, there.name))) if there else None
            if there is None or wan is None:
                return
            source = origin.site.going_out(source, destination)
            if not wan.carries(origin.site, len(datagram) + _FRAME_BYTES, self._random):
                return
            ip, port = there.coming_in(source, destination) or ("", 0)
            wan_s = wan.delay_s
        host = self._by_ip.get(ip)
        if host and host.ip == ip and port in host.networks:
            self._reach(origin, host, [host.networks[port]], datagram, source, wan_s)

    def _reach(
        self,
        origin: SimulatedHost,
        host: SimulatedHost,
        networks: list[SimulatedNetwork],
        datagram: bytes,
        source: Address,
        wan_s: float = 0.0,
    ) -> None:
        if host.side != origin.side or not self._hears(host, origin) or self._loses(host):
            return
        loop = asyncio.get_running_loop()
        when = loop.time() + wan_s + self.delay_s + origin.delay_s + host.delay_s
        if host.bits_per_s < inf:
            if host.busy_until - when > host.queue_s:
                return
            wire_s = (len(datagram) + _FRAME_BYTES) * 8 / host.bits_per_s
            when = host.busy_until = max(when, host.busy_until) + wire_s
        random = self._random.random
        for _ in range(2 if self.duplicates and random() < self.duplicates else 1):
            tick = ceil((when + (self.jitter_s and self.jitter_s * random())) / _TICK_S)
            if tick not in self._due:
                self._due[tick] = []
                loop.call_at(tick * _TICK_S, self._on_tick, tick)
            for network in networks:
                self._due[tick].append((network, datagram, source))

    def _hears(self, host: SimulatedHost, origin: SimulatedHost) -> bool:
        if self._in_range is None or host is origin or host.site is not origin.site:
            return True
        return frozenset((host.name, origin.name)) in self._in_range

    def _loses(self, host: SimulatedHost) -> bool:
        loss = self.loss if host.loss is None else host.loss
        if not loss:
            return False
        if not host.burst_left and self._random.random() < loss / (self.burst * (1 - loss) + loss):
            host.burst_left = self.burst
        if host.burst_left:
            host.burst_left -= 1
            return True
        return False

    def _on_tick(self, tick: int) -> None:
        arrivals = self._due.pop(tick)
        for network, datagram, source in arrivals:
            network.arrive(datagram, source)
        for network in dict.fromkeys(arrival[0] for arrival in arrivals):
            network.run()
