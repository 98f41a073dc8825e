"""Addresses at which a teammate may be, for when multicast does not find it.

They are typed by the user, found by mDNS, left behind by a peer that fell silent, or passed on by
a member: peers whose views of the team differ introduce those that they know.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from math import inf

from transport import limits
from transport.interface import Address, PeerId
from transport.protocol import wire
from transport.protocol.clock import Timer
from transport.protocol.context import PeerContext
from transport.protocol.link import PeerLink

_INTRODUCED_S = 5.0
_LOST_S = 3600.0
_INTRODUCTIONS = 16
"""In one datagram, even if every address is as long as can be."""
_FIRST_GAP_S = 0.025
_UNMET_S = 1.5
"""A peer that is still being introduced after this long may be out of direct reach."""


def _as_seen_here(host: str, introducer: str) -> str:
    """Loopback, and the interface number of a link-local address, are the introducer's own."""
    if host.startswith("127.") or host == "::1":
        return introducer
    if "%" in host:
        return host.partition("%")[0] + "".join(introducer.partition("%")[1:])
    return host


@dataclass
class _Candidate:
    until: float
    longest_gap_s: float
    due: float
    gap_s: float = _FIRST_GAP_S
    far: bool = False
    """No multicast reaches it, so only a pre-auth request to it can settle a change of key."""

    @property
    def given(self) -> bool:
        """Typed or found, and so kept until it is withdrawn."""
        return self.until == inf


class Candidates:
    def __init__(self, context: PeerContext, call: Callable[[Address], None]) -> None:
        self._context, self._call = context, call
        self._candidates: dict[Address, _Candidate] = {}
        self._unmet: dict[PeerId, float] = {}
        """When each was first introduced."""
        self._timer = Timer(context.clock, self._on_timer)

    def give(self, address: Address, typed: bool) -> None:
        self._add(address, inf, 1.0 if typed else 5.0)

    def withdraw(self, address: Address) -> None:
        self._candidates.pop(address, None)

    def remember(self, link: PeerLink) -> None:
        if link.address[1] and self._add(link.address, _LOST_S, 2.0):
            self._candidates[link.address].far = link.far

    def suggest(self, address: Address) -> None:
        self._add(address, 1.0, 0.25)

    def pre_auth_targets(self) -> list[Address]:
        return [address for address, each in self._candidates.items() if each.given or each.far]

    def is_unmet(self, peer: PeerId) -> bool:
        return peer in self._unmet and peer not in self._context.links

    def hurry(self) -> None:
        for candidate in self._candidates.values():
            candidate.due, candidate.gap_s = 0.0, _FIRST_GAP_S
        self._timer.after(0)

    def view(self) -> int:
        digest = int.from_bytes(self._context.peer)
        for link in self._context.links.values():
            digest ^= int.from_bytes(link.peer)
        return digest

    def introduce(self, link: PeerLink, most: int = limits.PEERS) -> None:
        if link.far:  # it learns of the others from the overlay
            return
        others = [
            other
            for other in self._context.peers_up()
            if other is not link and other.address[1] and not other.far
        ]
        others = self._context.random.sample(others, min(most, len(others)))
        for at in range(0, len(others), _INTRODUCTIONS):
            some = others[at : at + _INTRODUCTIONS]
            self._context.tell(link, wire.Introduce([(each.peer, *each.address) for each in some]))

    def on_introduce(self, link: PeerLink, introduce: wire.Introduce) -> None:
        context, now = self._context, self._context.clock.now
        if not link.address[1]:
            return
        self._unmet = {peer: at for peer, at in self._unmet.items() if now - at < _INTRODUCED_S}
        for peer, host, port in introduce.peers:
            if peer == context.peer or peer in context.links:
                continue
            if not self._add((_as_seen_here(host, link.address[0]), port), _INTRODUCED_S, 1):
                continue
            if peer not in self._unmet and len(self._unmet) < limits.PEERS:
                self._unmet[peer] = now
            elif now - self._unmet.get(peer, now) > _UNMET_S and not context.detour:
                context.tell(link, wire.PingFor(peer))  # or it may only have died

    def _add(self, address: Address, lifetime_s: float, longest_gap_s: float) -> bool:
        now = self._context.clock.now
        known = self._candidates.get(address)
        if known is not None:
            known.until = max(known.until, now + lifetime_s)
            known.longest_gap_s = min(known.longest_gap_s, longest_gap_s)
            return True
        if len(self._candidates) >= limits.CANDIDATES:
            self._context.refused["too many addresses"] += 1
            return False
        self._candidates[address] = _Candidate(now + lifetime_s, longest_gap_s, now)
        self._timer.within(0)
        return True

    def _on_timer(self) -> None:
        context, now = self._context, self._context.clock.now
        linked = {link.home or link.address for link in context.links.values()}
        linked.update(link.address for link in context.links.values())
        for address, candidate in list(self._candidates.items()):
            if candidate.until < now or (address in linked and not candidate.given):
                del self._candidates[address]
                continue
            if candidate.due <= now:
                if address not in linked and context.team_key is not None:
                    self._call(address)
                candidate.due = now + candidate.gap_s
                candidate.gap_s = min(candidate.longest_gap_s, candidate.gap_s * 1.5)
            self._timer.within(candidate.due - now)
