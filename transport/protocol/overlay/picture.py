"""The map, as a status reports it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal

from transport.interface import PeerId, SiteLinkStatus, SiteStatus
from transport.protocol.overlay.adverts import Adverts
from transport.protocol.overlay.messages import Tag
from transport.protocol.overlay.neighbour import Neighbour


def sites(adverts: Adverts) -> list[SiteStatus]:
    topology = adverts.topology
    linked = {end for edge in topology.edges if not edge.silent for end in edge.ends}
    found = []
    for site, members in topology.sites.items():
        posts: list[PeerId | None] = [
            adverts.table[tag].peer for tag in topology.gateways(site) if tag in linked
        ]
        bridge, standby, *_ = [*posts, None, None]
        found.append(SiteStatus([adverts.table[tag].peer for tag in members], bridge, standby))
    return [] if topology.is_plain else found


def site_links(
    adverts: Adverts, me: Tag, neighbours: Mapping[Tag, Neighbour]
) -> list[SiteLinkStatus]:
    found = []
    for edge in adverts.topology.edges:
        one, other = edge.ends
        state: Literal["active", "standby", "silent"] = (
            "silent" if edge.silent else "active" if adverts.topology.is_active(edge) else "standby"
        )
        rtt_s: float | None = edge.rtt_ms / 1000
        loss = edge.loss_percent / 100
        # Adverts are coarse, and this peer knows its own tunnels better.
        if me in edge.ends and (neighbour := neighbours.get(other if one == me else one)):
            rtt_s, loss = neighbour.rtt_s, max(neighbour.loss, neighbour.reported_loss)
        ends = (adverts.table[one].peer, adverts.table[other].peer)
        found.append(SiteLinkStatus(ends, state, rtt_s, loss, edge.correcting))
    return found
