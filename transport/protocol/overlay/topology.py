"""The map that follows from everybody's adverts: sites, bridges and routes.

Every peer with the same adverts draws the same map, so the election needs no messages of its own.
An edge counts only if both ends report it. A site is whatever near edges connect. Between two sites
one tunnel is active, and routes run from site to site, so all that is bound for one site takes the
same tunnel and can cross it as one copy.
"""

from __future__ import annotations

import heapq
from collections.abc import Mapping, Set
from typing import NamedTuple

from transport.protocol.overlay import messages
from transport.protocol.overlay.messages import CORRECTING, IN_USE, SILENT, Advert, Tag

_RELAY_MS = 10
"""Charged for each tunnel, so that a detour must be clearly better."""
_SILENT_COST = 1e7
_BAD_LOSS_PERCENT = 15


def cost(rtt_ms: float, loss_percent: float) -> float:
    return (rtt_ms + _RELAY_MS) * (1 + loss_percent / 10)


class EdgeReport(NamedTuple):
    """What one end says of a tunnel."""

    rtt_ms: int
    loss_percent: int
    flags: int


class Edge(NamedTuple):
    """A tunnel, at the worst that either end says of it."""

    ends: tuple[Tag, Tag]
    rtt_ms: int
    loss_percent: int
    silent: bool
    correcting: bool
    users: int
    """How many of its ends have it in use."""

    @property
    def cost(self) -> float:
        return _SILENT_COST if self.silent else cost(self.rtt_ms, self.loss_percent)

    def rank(self, doubted: Set[Tag]) -> tuple[object, ...]:
        """Least is best. The tunnel in use stays so while it works."""
        bad = self.loss_percent > _BAD_LOSS_PERCENT
        return self.silent, bad, -self.users, len(doubted & {*self.ends}), self.ends


def _edge(ends: tuple[Tag, Tag], *said: EdgeReport) -> Edge:
    rtts_ms, losses, flags = zip(*said, strict=True)
    silent, correcting, users = (
        sum(bool(each & flag) for each in flags) for flag in (SILENT, CORRECTING, IN_USE)
    )
    return Edge(ends, max(rtts_ms), max(losses), silent > 0, correcting > 0, users)


def reports(advert: Advert) -> dict[Tag, EdgeReport]:
    rows = map(messages.FAR_EDGE.unpack, messages.split(advert.far, messages.FAR_EDGE.size))
    return {other: EdgeReport(*rest) for other, *rest in rows}


class Topology:
    def __init__(self, me: Tag, adverts: Mapping[Tag, Advert]) -> None:
        self._me, self._adverts = me, adverts
        claimed = {tag: set(messages.split(each.near)) - {tag} for tag, each in adverts.items()}
        self.near = {
            tag: {other for other in others if tag in claimed.get(other, ())}
            for tag, others in claimed.items()
        }
        self._steps: dict[Tag, dict[Tag, Tag]] = {}
        self._exits: dict[Tag, dict[Tag, Edge]] = {}
        self.site_of: dict[Tag, Tag] = {}
        """A site is named after its least member."""
        for tag in sorted(adverts):
            if tag not in self.site_of:
                self.site_of.update(dict.fromkeys(self._steps_from(tag), tag))

        said = {tag: reports(advert) for tag, advert in adverts.items()}
        # A bridge that has died is noticed first on its busiest tunnel. Its others are no better.
        doubted = {tag for rows in said.values() for tag, row in rows.items() if row.flags & SILENT}
        self.edges = sorted(self._find_edges(said, claimed), key=lambda edge: edge.rank(doubted))
        self._active: dict[Tag, dict[Tag, Edge]] = {site: {} for site in self.site_of.values()}
        for edge in self.edges:
            one, other = (self.site_of[end] for end in edge.ends)
            self._active[one].setdefault(other, edge)
            self._active[other].setdefault(one, edge)

        home = self.site_of[me]
        self.sites: dict[Tag, list[Tag]] = {site: [] for site in [home, *self._exits_from(home)]}
        """Those that can be reached, this peer's own first, with their members."""
        for tag, site in sorted(self.site_of.items()):
            if site in self.sites:
                self.sites[site].append(tag)
        self.edges = [edge for edge in self.edges if self.site_of[edge.ends[0]] in self.sites]
        self.reachable = {tag for members in self.sites.values() for tag in members}

    @property
    def is_plain(self) -> bool:
        """One site, in which all reach each other directly."""
        return all(len(self.near[tag]) == len(self.reachable) - 1 for tag in self.reachable)

    def is_active(self, edge: Edge) -> bool:
        one, other = (self.site_of[end] for end in edge.ends)
        return self._active[one][other] is edge

    def next_hop(self, at: Tag, goal: Tag) -> Tag | None:
        if goal not in self.reachable or goal == at:
            return None
        here, there = self.site_of[at], self.site_of[goal]
        if here != there:
            ours, theirs = self._exits_from(here)[there].ends
            if self.site_of[ours] != here:
                ours, theirs = theirs, ours
            if ours == at:
                return theirs
            goal = ours
        return self._steps_from(at)[goal]

    def via(self, goal: Tag) -> list[Tag]:
        path = [self._me]
        while (step := self.next_hop(path[-1], goal)) and step != goal and step not in path:
            path.append(step)
        return path[1:]

    def gateways(self, site: Tag) -> list[Tag]:
        """The bridge, then the standby: the two members that seek tunnels to other sites."""
        working = [edge for edge in self.edges if not edge.silent]
        linked = {end for edge in working for end in edge.ends}
        active = [end for edge in working if self.is_active(edge) for end in edge.ends]

        def rank(tag: Tag) -> tuple[object, ...]:
            return -active.count(tag), not self._adverts[tag].steady, tag not in linked, tag

        return sorted(self.sites[site], key=rank)[:2]

    def _find_edges(
        self, said: Mapping[Tag, Mapping[Tag, EdgeReport]], claimed: Mapping[Tag, set[Tag]]
    ) -> list[Edge]:
        edges = {}
        for tag, rows in sorted(said.items()):
            for other, report in rows.items():
                if other not in said or self.site_of[other] == self.site_of[tag]:
                    continue
                # Ends with different netmasks may disagree on whether the other is near.
                reply = said[other].get(tag) or (report if tag in claimed[other] else None)
                if reply is not None:
                    ends = (min(tag, other), max(tag, other))
                    edges[ends] = _edge(ends, report, reply)
        return list(edges.values())

    def _steps_from(self, start: Tag) -> dict[Tag, Tag]:
        """For each member of its site, the first step on a shortest way there."""
        if start not in self._steps:
            queue = sorted(self.near[start])
            steps = self._steps[start] = {start: start, **{tag: tag for tag in queue}}
            for tag in queue:
                further = sorted(self.near[tag].difference(steps))
                steps.update(dict.fromkeys(further, steps[tag]))
                queue += further
        return self._steps[start]

    def _exits_from(self, start: Tag) -> dict[Tag, Edge]:
        """For each other site, the first tunnel on the cheapest way there."""
        if start not in self._exits:
            exits = self._exits[start] = {}
            heap = [(edge.cost, site, site) for site, edge in self._active[start].items()]
            heapq.heapify(heap)
            while heap:
                spent, site, first = heapq.heappop(heap)
                if site != start and site not in exits:
                    exits[site] = self._active[start][first]
                    for onward, edge in self._active[site].items():
                        heapq.heappush(heap, (spent + edge.cost, onward, first))
        return self._exits[start]
