"""Twice a second: acts on what has been measured of each link, then lets the measurements age."""

from __future__ import annotations

from transport.protocol import routes, wire
from transport.protocol.clock import Timer
from transport.protocol.context import PeerContext
from transport.protocol.ricochet import Ricochet
from transport.protocol.sending import Sending

_PERIOD_S = 0.5


class LinkMonitor:
    def __init__(self, context: PeerContext, sending: Sending, ricochet: Ricochet) -> None:
        self._context, self._sending, self._ricochet = context, sending, ricochet
        self._complained_at = context.clock.now - routes.SWAMPED_S
        self._timer = Timer(context.clock, self._on_timer)

    def start(self) -> None:
        """It then runs for as long as there is any link."""
        self._timer.within(_PERIOD_S)

    def _on_timer(self) -> None:
        context = self._context
        conditions, links, now = context.conditions, context.peers_up(), context.clock.now
        conditions.review(links)
        if conditions.swamped and now - self._complained_at > routes.SWAMPED_S / 10:
            self._complained_at = now
            for link in links:
                self._sending.notify(link, wire.Swamped())
        for link in links:
            wanted = routes.prefers_multicast(link, now, conditions.crowded)
            if wanted != link.wanted_multicast:
                link.wanted_multicast = wanted
                self._sending.notify(link, wire.Route(wanted))
            link.unicast_loss.age()
            link.multicast_loss.age()
        self._ricochet.adapt()
        if context.links:
            self._timer.after(_PERIOD_S)
