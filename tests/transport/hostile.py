"""A core in mid-session, to be fed bad datagrams. The fuzzer and the property tests share it."""

from collections import deque
from random import Random

from transport import NetworkSettings
from transport.protocol import wire
from transport.protocol.clock import Budget, CoreClock
from transport.protocol.core import Core
from transport.protocol.sealing import Sealer

KEY, PRE_AUTH_KEY = bytes(range(32)), b"d" * 32
NOT_STATE = {"refused", "_refused", "outbox", "_counter"}


class Session:
    """Three cores that have talked over a lossy wire, and a recording of all that they said."""

    def __init__(self, relaying=False):
        """With `relaying`, the third is at another site, and hears only the victim."""
        self.now, self._relaying = 0.0, relaying
        self.cores = [
            Core(NetworkSettings(KEY, b"team"), lambda: self.now, Random(seed), lambda: self.now)
            for seed in range(3)
        ]
        self.victim, self.member, _ = self.cores
        self.recording, self.heard, self.events = [], [], []
        self._random, self._gone = Random(1), []
        for core in self.cores:
            core.regions.set_followed(1, True)
            core.pre_auth.keys = [PRE_AUTH_KEY]
        if relaying:
            for core, near in zip(self.cores, ("12", "12", "3"), strict=True):
                core.context.is_local = lambda host, near=near: host[-1] in near
            self.cores[2].candidates.give(self.address(self.victim), typed=True)
        self.run(1 if relaying else 0.1)
        for step in range(12):
            self.member.sending.publish([1], [bytes(step * 200)], 1, None)
            self.member.sending.send(self.victim.context.peer, [b"private"], 4)
            self.victim.sending.publish([1], [bytes(step * 200)], 3, 0.2 if step % 2 else None)
            self.member.pre_auth_request(PRE_AUTH_KEY, b"request", None)
            self.run(0.06, loss=0.15)
        self.run(0.3)

    def address(self, core):
        return (f"10.0.0.{self.cores.index(core) + 1}", 7000)

    def leave(self, core):
        core.leave()
        self._step(core, 0)
        self._gone.append(core)

    def run(self, seconds, loss=0.0):
        end = self.now + seconds
        for _ in range(5000):
            running = [core for core in self.cores if core not in self._gone]
            moved = [self._step(core, loss) for core in running]
            if not any(moved):
                if self.now >= end:
                    return
                soonest = min(core.deadline() for core in running)
                self.now = max(self.now, min(end, soonest))
        raise AssertionError("the cores never came to rest")

    def _step(self, core, loss):
        core.advance(self.now)
        outgoing, events = core.finish()
        core.context.unread_bytes = 0
        if core is self.victim:
            self.events += events
        for address, datagrams in outgoing:
            self.recording += datagrams
            for other in self.cores:
                if other is not core and address in self._ways(core, other):
                    arrived = [each for each in datagrams if self._random.random() >= loss]
                    self.heard += arrived if other is self.victim else []
                    other.advance(self.now)
                    other.receive(arrived, self.address(core))
        return bool(outgoing)

    def _ways(self, sender, hearer):
        if self._relaying and self.cores[2] in (sender, hearer):
            return [self.address(hearer)] * (self.victim in (sender, hearer))
        return [self.address(hearer), *hearer.groups()]

    def as_outsider(self, datagram):
        """Returns the bytes sent in reply."""
        self.victim.receive([datagram], ("10.9.9.9", 9))
        replies, self.victim.context.outbox = self.victim.context.outbox, []
        return sum(len(reply) for _, datagrams in replies for reply in datagrams)

    def as_member(self, body, kind=wire.TO_ALL):
        """Send any bytes at all, properly sealed as a control message or as the overlay's."""
        context = self.member.context
        datagram = context.sealer.seal(context.key, context.header(kind), body[:1400])
        self.victim.receive([datagram], self.address(self.member))

    def as_members_data(self, flow, number, style, lifetime_ms, body):
        context = self.member.context
        fields = (wire.PREFIX, wire.DATA, context.peer, flow, number, style, lifetime_ms, 1)
        packet = context.sealer.seal(
            context.key, wire.DATA_HEADER.pack(*fields) + b"\3", body[:1400]
        )
        self.victim.receive([packet], self.address(self.member))


def state_of(thing, seen=None):
    """Everything that a core remembers, but for its counts of refusals and its rate limits."""
    seen = {} if seen is None else seen
    if isinstance(thing, int | float | bytes | str | range | None):
        return thing
    if isinstance(thing, Budget | CoreClock | Random | Sealer) or callable(thing):
        return None
    if isinstance(thing, dict):
        return [(state_of(key, seen), state_of(value, seen)) for key, value in thing.items()]
    if isinstance(thing, list | tuple | set | frozenset | deque):
        return [state_of(item, seen) for item in thing]
    if id(thing) in seen:
        return seen[id(thing)]
    seen[id(thing)] = len(seen)
    names = (
        getattr(thing, "__struct_fields__", None)
        or getattr(thing, "__slots__", None)
        or vars(thing)
    )
    return {name: state_of(getattr(thing, name), seen) for name in names if name not in NOT_STATE}
