"""Peers that record what they hear, on a simulated LAN or on real sockets."""

import asyncio
import functools

from transport import Gap, MessageReceived, NetworkSettings, PeerDown, PeerUp
from transport.simulator import VirtualLoop

KEY = bytes(range(32))


class Peer:
    def __init__(self):
        self.events = []
        self.times = []
        self.up = set()

    @classmethod
    async def open(cls, opener, channels=(1,), key=KEY, team=b"team", **settings):
        self = cls()
        self.network = await opener(NetworkSettings(key, team, **settings), self._on_events)
        self.id = self.network.peer
        for channel in channels:
            self.network.follow(channel)
        return self

    def _on_events(self, events):
        self.events += events
        self.times += [asyncio.get_running_loop().time()] * len(events)
        for event in events:
            if isinstance(event, PeerUp):
                assert event.peer not in self.up
                self.up.add(event.peer)
            elif isinstance(event, PeerDown):
                self.up.remove(event.peer)
            elif isinstance(event, MessageReceived | Gap):
                assert event.peer in self.up

    def of(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    def payloads(self, sender=None, channel=...):
        return [
            message.payload
            for message in self.of(MessageReceived)
            if (sender is None or message.peer == sender.id) and channel in (..., message.channel)
        ]

    def arrivals(self):
        pairs = zip(self.events, self.times, strict=True)
        return [(event, time) for event, time in pairs if isinstance(event, MessageReceived)]

    def link(self, other):
        return self.network.status().links[other.id]


def now():
    return asyncio.get_running_loop().time()


async def until(condition, timeout=30, step=0.005):
    """Returns how long it took."""
    start = now()
    while not condition():
        assert now() - start < timeout, "timed out"
        await asyncio.sleep(step)
    return now() - start


async def acquainted(peers, timeout=30):
    everyone = {peer.id for peer in peers}
    return await until(lambda: all(peer.up >= everyone - {peer.id} for peer in peers), timeout)


async def gather(lan, size, channels=(1,)):
    """A team on hosts named "0", "1" and so on, once all have met."""
    peers = [await Peer.open(lan.opener(str(host)), channels) for host in range(size)]
    await acquainted(peers)
    return peers


def run_virtually(coroutine):
    """An error in any callback fails the run."""
    errors = []
    with asyncio.Runner(loop_factory=VirtualLoop) as runner:
        runner.get_loop().set_exception_handler(lambda _, context: errors.append(context))
        try:
            return runner.run(coroutine)
        finally:
            if errors:
                raise errors[0].get("exception") or AssertionError(errors[0])


def simulated(test):
    @functools.wraps(test)
    def run(*args, **kwargs):
        run_virtually(test(*args, **kwargs))

    return run
