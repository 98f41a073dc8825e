"""Many peers that run the real rounds of gossip and the real averaging, on the real transport.

They have no rosters or databases, which would make 200 of them too slow to start.
"""

import asyncio
from itertools import count
from random import Random

from live_objects._callbacks import Tasks
from live_objects._encoding import decode, encode
from live_objects._network.gossip import GossipHandler, GossipItems, GossipService
from live_objects._network.sessions import Unreachable
from live_objects.testing import until
from plugins.summary.averaging import Averaging, Contribution, Share
from transport.interface import MessageReceived, NetworkSettings, PeerDown, PeerUp, Priority
from transport.simulator import SimulatedLan


class Gossiper:
    """Stands where a team's `PeerSessions` would."""

    def __init__(self, name, value, tasks, chance):
        self.name, self.value, self.tasks = name, value, tasks
        self.members, self._waiting, self._numbers = {}, {}, count()
        self.sent_bytes = self.largest = 0
        self.results = []
        """When each set of figures was ready, and the figures."""
        self.mill = GossipService(self, tasks, chance.randbytes)

    def summarise(self, topic=bytes(16)):
        clock = asyncio.get_running_loop().time
        averaging = Averaging(
            "battery",
            lambda: Contribution(self.name, self.value),
            lambda: len(self.members) + 1,
            lambda figures, _: self.results.append((clock(), figures)),
        )
        handler = GossipHandler(
            averaging.tick,
            lambda: encode(averaging.pick()),
            lambda item: averaging.merge(decode(item, Share)),
        )
        self.mill.join(topic, handler)

    def serve(self, _kind, answer):
        self._answer = answer

    async def ask(self, peer, request, _shape):
        number = next(self._numbers)
        waiting = self._waiting[number] = asyncio.Future()
        self._send(peer, number, False, request)
        try:
            return await asyncio.wait_for(waiting, 20)
        except TimeoutError:
            raise Unreachable from None
        finally:
            del self._waiting[number]

    def on_events(self, events):
        for event in events:
            if isinstance(event, PeerUp):
                self.members[event.peer] = b""
            elif isinstance(event, PeerDown):
                self.members.pop(event.peer, None)
            elif isinstance(event, MessageReceived):
                number, is_reply, gossip = decode(event.payload, tuple[int, bool, GossipItems])
                if not is_reply:
                    self.tasks.spawn(self._reply(event.peer, number, gossip))
                elif (waiting := self._waiting.get(number)) and not waiting.done():
                    waiting.set_result(gossip)

    async def _reply(self, peer, number, gossip):
        self._send(peer, number, True, await self._answer(peer, gossip))

    def _send(self, peer, *message):
        self.network.send(peer, payload := encode(message), Priority.EDIT)
        self.sent_bytes += len(payload)
        self.largest = max(self.largest, len(payload))


class Crowd:
    def __init__(self, size, seed=0, loss=0.0):
        self.lan, self._loss, self._tasks = SimulatedLan(seed), loss, Tasks()
        chance = Random(seed)
        self.peers = [
            Gossiper(f"{seed} {n}", chance.lognormvariate(3, 1), self._tasks, chance)
            for n in range(size)
        ]

    async def __aenter__(self):
        for peer in self.peers:
            peer.network = await self.lan.opener(peer.name)(
                NetworkSettings(bytes(32)), peer.on_events
            )
        await until(lambda: all(len(p.members) == len(self.peers) - 1 for p in self.peers), 120)
        self.lan.loss = self._loss
        return self

    async def __aexit__(self, *_):
        await self._tasks.close()
        for peer in self.peers:
            self.lan.crash(peer.name)

    def worst_error(self):
        """Over every peer's latest count, minimum, mean and maximum, as a share of the truth."""
        values = [peer.value for peer in self.peers]
        truth = len(values), min(values), sum(values) / len(values), max(values)
        if not all(peer.results for peer in self.peers):
            return 1.0
        latest = [peer.results[-1][1] for peer in self.peers]
        return max(
            abs(got / true - 1)
            for each in latest
            for got, true in zip(
                (each.count, each.minimum, each.mean, each.maximum), truth, strict=True
            )
        )
