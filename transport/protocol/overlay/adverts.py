"""Everybody's latest word on whom they reach, and this peer's own.

A new advert is pushed on to the neighbours that its sender does not reach. What that misses shows
in the digest that every probe carries, and is made good by an exchange of versions.
"""

from __future__ import annotations

import zlib
from collections.abc import Collection

from transport import limits
from transport.protocol import wire
from transport.protocol.context import PeerContext
from transport.protocol.overlay import messages
from transport.protocol.overlay.messages import Advert, AdvertVersions, Tag
from transport.protocol.overlay.neighbour import Neighbour
from transport.protocol.overlay.topology import EdgeReport, Topology, cost, reports

_STEADY_S = 2.0
_UNREACHABLE_S = 10.0
"""An advert is kept this long without a route to its peer, since the route's may be on its way."""
_NOTABLE_CHANGE = 1.25
"""In a tunnel's cost. A smaller one is not advertised, so routes do not flap."""


def is_portable(host: str) -> bool:
    """Whether an address means the same on another machine."""
    return not (host.startswith("127.") or host == "::1" or "%" in host)


class Adverts:
    def __init__(self, context: PeerContext) -> None:
        self._context, self._me = context, messages.tag(context.peer)
        self._steady_at = context.clock.now + _STEADY_S
        self._own = Advert(context.peer, 0, False, b"", b"", [])
        self.clear()

    def clear(self) -> None:
        self._own = Advert(self._context.peer, self._own.version, False, b"", b"", [])
        self.table: dict[Tag, Advert] = {self._me: self._own}
        self._reachable_at: dict[Tag, float] = {}
        self.topology = Topology(self._me, dict(self.table))
        self.digest = 0
        self._changed = False

    def speak(self, neighbours: Collection[Neighbour]) -> None:
        """Advertise afresh, if anything worth telling has changed."""
        live = sorted((each for each in neighbours if each.live), key=lambda each: each.tag)
        near = [each.tag for each in live if each.near][: limits.MAPPED_PEERS]
        far = [each for each in neighbours if not (each.gone or each.near)][: limits.TUNNELS]
        before = reports(self._own)
        rows = [(each.tag, *self._report(each, before.get(each.tag))) for each in far]
        # What those far away see comes first: it is the address that passes a NAT.
        seen = [each.sees_us_at for each in sorted(live, key=lambda each: each.near)]
        addresses = [each for each in dict.fromkeys(seen) if each and is_portable(each[0])]
        advert = Advert(
            self._context.peer,
            self._own.version,
            self._context.clock.now >= self._steady_at,
            b"".join(near),
            b"".join(messages.FAR_EDGE.pack(*row) for row in sorted(rows)),
            addresses[: messages.MOST_ADDRESSES],
        )
        if advert != self._own:
            advert.version += 1
            self._own = self.table[self._me] = advert
            self._changed = True
            self._push(advert, live)

    def on_advert(self, sender: Tag, advert: Advert, neighbours: Collection[Neighbour]) -> None:
        tag = messages.tag(advert.peer)
        held = self.table.get(tag)
        if tag == self._me or (held is not None and held.version >= advert.version):
            return
        if held is None and len(self.table) >= limits.MAPPED_PEERS:
            self._context.refused["too many peers to relay for"] += 1
            return
        self.table[tag], self._reachable_at[tag] = advert, self._context.clock.now
        self._changed = True
        served = {sender, tag, *self.topology.near.get(sender, ()), *messages.split(advert.near)}
        self._push(advert, [each for each in neighbours if each.tag not in served and each.live])

    def summary(self) -> AdvertVersions:
        rows = (messages.VERSION.pack(tag, each.version) for tag, each in self.table.items())
        return AdvertVersions(b"".join(rows))

    def on_summary(self, neighbour: Neighbour, summary: AdvertVersions) -> None:
        rows = messages.split(summary.versions, messages.VERSION.size)
        theirs = dict(map(messages.VERSION.unpack, rows))
        for tag in sorted(self.topology.reachable):
            if self.table[tag].version > theirs.get(tag, 0):
                self._push(self.table[tag], [neighbour])

    def redraw(self) -> bool:
        """Bring `topology` and `digest` up to date. Returns whether they had to be."""
        now, changed = self._context.clock.now, self._changed
        self._reachable_at.update(dict.fromkeys(self.topology.reachable, now))
        if changed:
            self._changed = False
            self.topology = Topology(self._me, dict(self.table))
            held = [(tag, self.table[tag].version) for tag in sorted(self.topology.reachable)]
            self.digest = zlib.crc32(b"".join(messages.VERSION.pack(*each) for each in held))
        for tag in self.table.keys() - self.topology.reachable:
            if now - self._reachable_at[tag] > _UNREACHABLE_S:
                del self.table[tag], self._reachable_at[tag]
        return changed

    def _push(self, advert: Advert, neighbours: Collection[Neighbour]) -> None:
        body = wire.encode(advert)
        for neighbour in neighbours:
            neighbour.send(body)

    @staticmethod
    def _report(neighbour: Neighbour, before: EdgeReport | None) -> EdgeReport:
        rtt_ms = min(0xFFFF, round(1000 * (neighbour.rtt_s or 0)))
        loss_percent = round(100 * neighbour.loss)
        if before is not None:
            ratio = cost(rtt_ms, loss_percent) / cost(before.rtt_ms, before.loss_percent)
            if 1 / _NOTABLE_CHANGE < ratio < _NOTABLE_CHANGE:
                rtt_ms, loss_percent = before.rtt_ms, before.loss_percent
        flags = (
            messages.SILENT * (not neighbour.live)
            | messages.IN_USE * neighbour.in_use
            | messages.CORRECTING * neighbour.tunnel.correcting
        )
        return EdgeReport(rtt_ms, loss_percent, flags)
