"""Failure detection: SWIM, with Lifeguard's refinements.

Each period a peer pings one other. With no reply it asks a few more to try, and then tells the
team that it suspects the target, which can refute that with a higher incarnation. From Lifeguard:

- A peer whose own probes go wrong doubts itself, and probes more slowly. Witnesses report failure
  too, so that their silence counts against the asker and not the target.
- A suspicion starts with a long timeout, which shrinks as others independently confirm it.
- Those who hold a suspicion tell the suspect, again and again, so that it can refute in time.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from math import log

from transport.interface import PeerId
from transport.protocol import wire
from transport.protocol.candidates import Candidates
from transport.protocol.clock import Timer
from transport.protocol.context import PeerContext
from transport.protocol.link import PeerLink

_PERIOD_S = 0.5
_STEP_S = 0.125
"""A probe takes four steps: ping, ping again, ask witnesses, and wait for them."""
_WITNESSES = 3
_WORST_HEALTH = 3
_LONGEST_S, _SHORTEST_S = 3.0, 2.0
"""With a period to be picked and one to be probed, a death shows within five seconds."""
_CONFIRMATIONS = 3
_UNREACHABLE_S = 8.0
"""A peer that others vouch for, or that is heard but cannot hear, is still of no use."""
_STALL_S = 0.5
_OUT_OF_REACH_S = 1.5


@dataclass
class _Probe:
    link: PeerLink
    step: int = 0
    answered: bool = False
    silent_witnesses: int = 0


@dataclass
class _Suspicion:
    since: float
    accusers: set[PeerId] = field(default_factory=set)

    def timeout_s(self, others: int) -> float:
        wanted = min(_CONFIRMATIONS, others - 1)
        if wanted < 1:
            return _LONGEST_S
        progress = min(1.0, log(len(self.accusers)) / log(wanted + 1))
        return _LONGEST_S - (_LONGEST_S - _SHORTEST_S) * progress


class Swim:
    def __init__(
        self, context: PeerContext, candidates: Candidates, on_dead: Callable[[PeerLink], None]
    ) -> None:
        self._context, self._candidates, self._on_dead = context, candidates, on_dead
        self.health = 0
        """Lifeguard's local health multiplier: 0 is well."""
        self._incarnation = 0
        self._round: list[PeerLink] = []
        self._probe: _Probe | None = None
        self._suspicions: dict[PeerLink, _Suspicion] = {}
        self._unanswered_since: dict[PeerLink, float] = {}
        self._errands: dict[tuple[PeerId, PeerId], float] = {}
        """Pings made for others, by asker and target."""
        self._step = Timer(context.clock, self._on_step)
        self._watch = Timer(context.clock, self._on_watch)
        self._watch_due = 0.0

    def add(self, link: PeerLink) -> None:
        self._round.insert(self._context.random.randint(0, len(self._round)), link)
        self._step.within(_PERIOD_S)
        self._ping(link)  # for the clock offset

    def forget(self, link: PeerLink) -> None:
        self._suspicions.pop(link, None)
        self._unanswered_since.pop(link, None)
        if self._probe and self._probe.link is link:
            self._probe = None

    def on_ping(self, link: PeerLink, ping: wire.Ping) -> None:
        context = self._context
        link.reported_loss = ping.loss
        context.conditions.on_stamp(link, ping.stamp_us, context.clock.arrived)
        wall_us = int(context.wall() * 1e6)
        context.tell(link, wire.Pong(ping.stamp_us, wall_us, context.conditions.noise, ping.asker))
        if ping.view and ping.view != self._candidates.view():
            self._candidates.introduce(link, most=16)

    def on_pong(self, link: PeerLink, pong: wire.Pong) -> None:
        context = self._context
        link.reported_loss = pong.loss
        rtt_s = context.clock.since_s(pong.echo_us)
        if rtt_s >= 0:
            link.measure_rtt(rtt_s)
            link.measure_offset(pong.wall_us / 1e6 + rtt_s / 2 - context.wall(), rtt_s)
        self._unanswered_since.pop(link, None)
        self._acquit(link)
        if self._probe and self._probe.link is link:
            self._probe.answered = True
        if pong.asker and self._errands.pop((pong.asker, link.peer), None) is not None:
            self._testify(pong.asker, link.peer, reached=True)

    def on_ping_for(self, link: PeerLink, request: wire.PingFor) -> None:
        target = self._context.links.get(request.target)
        if target is None:
            self._testify(link.peer, request.target, reached=False)
            return
        self._errands[link.peer, target.peer] = self._context.clock.now
        self._ping(target, asker=link.peer)
        self._keep_watch()

    def on_witness(self, link: PeerLink, witness: wire.Witness) -> None:
        if self._probe and self._probe.link.peer == witness.target:
            self._probe.silent_witnesses -= 1
            self._probe.answered |= witness.reached

    def is_out_of_reach(self, peer: PeerId) -> bool:
        """Whether it has let so many pings pass that loss does not explain it."""
        link, now = self._context.links.get(peer), self._context.clock.now
        return link is not None and now - self._unanswered_since.get(link, now) > _OUT_OF_REACH_S

    def on_suspect(self, link: PeerLink, suspect: wire.Suspect) -> None:
        context = self._context
        if suspect.target != context.peer:
            target = context.links.get(suspect.target)
            if target is not None and target.up and suspect.incarnation >= target.incarnation:
                self._accuse(target, link.peer)
        elif suspect.incarnation >= self._incarnation:
            self._incarnation += 1
            self.health = min(_WORST_HEALTH, self.health + 1)
            context.tell_all(wire.Alive(self._incarnation))
        else:
            context.tell(link, wire.Alive(self._incarnation))

    def on_alive(self, link: PeerLink, alive: wire.Alive) -> None:
        if alive.incarnation > link.incarnation:
            link.incarnation = alive.incarnation
            self._acquit(link)

    def _ping(self, link: PeerLink, asker: PeerId | None = None, view: int = 0) -> None:
        context = self._context
        context.tell(
            link, wire.Ping(context.clock.stamp_us(), context.conditions.noise, view, asker)
        )

    def _testify(self, asker: PeerId, target: PeerId, reached: bool) -> None:
        if link := self._context.links.get(asker):
            self._context.tell(link, wire.Witness(target, reached))

    def _on_step(self) -> None:
        context, probe = self._context, self._probe
        if probe is None or probe.answered or probe.step == 3:
            if probe is not None:
                self._conclude(probe)
            self._probe = None
            if probe is not None and probe.answered and probe.step < 3:
                self._step.after((3 - probe.step) * _STEP_S)
                return
            target = self._next_target()
            if target is None:
                return
            probe = self._probe = _Probe(target)
            self._ping(target, view=self._candidates.view())
        else:
            probe.step += 1
            self._ping(probe.link)
            if probe.step == 1:
                self._unanswered_since.setdefault(probe.link, context.clock.now)
                others = [each for each in context.peers_up() if each is not probe.link]
                for each in context.random.sample(others, min(_WITNESSES, len(others))):
                    context.tell(each, wire.PingFor(probe.link.peer))
                    probe.silent_witnesses += 1
        self._step.after(max(_STEP_S, min(0.5, probe.link.timeout_s)) * (1 + self.health / 3))

    def _conclude(self, probe: _Probe) -> None:
        if probe.link in self._unanswered_since:
            self._keep_watch()
        if probe.answered:
            self.health = max(0, self.health - 1)
            return
        self.health = min(_WORST_HEALTH, self.health + (probe.silent_witnesses > 0))
        self._accuse(probe.link, self._context.peer)
        self._context.tell_all(wire.Suspect(probe.link.peer, probe.link.incarnation))

    def _next_target(self) -> PeerLink | None:
        """One that has missed its beacons, or else the next in a shuffled round."""
        context = self._context
        links, now = context.peers_up(), context.clock.now
        quiet = [
            link
            for link in links
            if link.wanted_multicast
            and now - link.heard_at > 1.5 * link.beacon_interval_s
            and not link.suspect
        ]
        if quiet:
            return context.random.choice(quiet)
        self._round = [link for link in self._round if link.up]
        if not self._round:
            self._round = context.random.sample(links, len(links))
        return self._round.pop() if self._round else None

    def _accuse(self, link: PeerLink, accuser: PeerId) -> None:
        link.suspect = True
        suspicion = self._suspicions.setdefault(link, _Suspicion(self._context.clock.now))
        suspicion.accusers.add(accuser)
        self._keep_watch()

    def _acquit(self, link: PeerLink) -> None:
        link.suspect = False
        self._suspicions.pop(link, None)

    def _keep_watch(self) -> None:
        self._watch.within(_STEP_S)
        self._watch_due = self._watch.when

    def _on_watch(self) -> None:
        context, now = self._context, self._context.clock.now
        if now - self._watch_due > _STALL_S:
            # This process was not running, which is no fault of the suspects.
            for suspicion in self._suspicions.values():
                suspicion.since += now - self._watch_due
            self._unanswered_since = dict.fromkeys(self._unanswered_since, now)
        for (asker, target), since in list(self._errands.items()):
            if now - since >= _STEP_S * 0.8:
                del self._errands[asker, target]
                self._testify(asker, target, reached=False)
        for link in list(self._suspicions | self._unanswered_since):
            if self._is_dead(link):
                self._on_dead(link)
                continue
            self._ping(link)
            if link.suspect:
                context.tell(link, wire.Suspect(link.peer, link.incarnation))
        if self._suspicions or self._unanswered_since or self._errands:
            self._keep_watch()

    def _is_dead(self, link: PeerLink) -> bool:
        now = self._context.clock.now
        if now - self._unanswered_since.get(link, now) > _UNREACHABLE_S:
            return True
        suspicion = self._suspicions.get(link)
        if suspicion is None or now - link.heard_at < _SHORTEST_S:
            return False
        return now - suspicion.since >= suspicion.timeout_s(len(self._context.links))
