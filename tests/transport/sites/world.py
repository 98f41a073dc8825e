"""Teams that span simulated sites, and streams sent across them."""

import asyncio
import struct

from tests.transport.crowd import Peer, acquainted, now, until
from transport import Priority

PORT = 7000
_STAMP = struct.Struct("!Id")


class Team(dict):
    """Peers by the name of their host."""

    def __init__(self, lan):
        self.lan = lan

    async def open(self, *hosts, typed=(), **settings):
        peers = [(host, PORT) for host in typed]
        for host in hosts:
            self[host] = await Peer.open(self.lan.opener(host), port=PORT, peers=peers, **settings)

    async def settle(self, seconds=4):
        await acquainted(list(self.values()))
        await asyncio.sleep(seconds)

    def name(self, peer_id):
        return next((host for host, peer in self.items() if peer.id == peer_id), None)

    def status(self, host):
        return self[host].network.status()

    def via(self, host, other):
        return [self.name(each) for each in self[host].link(self[other]).via]

    def posts(self, host):
        """The bridge and the standby of a host's site."""
        site = self.status(host).sites[0]
        return self.name(site.bridge), self.name(site.standby)

    def crash(self, host):
        self.lan.crash(host)
        return self.pop(host)

    async def all_talk(self, size=3000):
        word = b"%f" % now() + bytes(size)
        for peer in self.values():
            peer.network.publish(1, word, Priority.EDIT)
        await until(lambda: all(p.payloads().count(word) == len(self) - 1 for p in self.values()))


async def two_sites(lan, near="ab", far="xyz", *, nat=False, **wan):
    """The first host of `far` types the address of the first of `near`."""
    lan.site("near", *near)
    lan.site("far", *far, nat=nat)
    vars(lan.wan("near", "far")).update(wan)
    team = Team(lan)
    await team.open(*near, *far[1:])
    await team.open(far[0], typed=near[0])
    await team.settle()
    return team


async def stream(sender, count, gap_s, size=1000, channel=1, lifetime_s=None):
    priority = Priority.VIDEO if lifetime_s else Priority.FEED
    for number in range(count):
        payload = _STAMP.pack(number, now()).ljust(size, b".")
        sender.network.publish(channel, payload, priority, lifetime_s)
        await asyncio.sleep(gap_s)


def heard(peer, channel=1):
    """Of a stream: each message's number, delay and time of arrival."""
    rows = [
        (*_STAMP.unpack_from(message.payload), at)
        for message, at in peer.arrivals()
        if message.channel == channel
    ]
    return [(number, at - sent, at) for number, sent, at in rows]


def numbers(peer, channel=1):
    return [number for number, _, _ in heard(peer, channel)]
