"""How a peer is doing, as `muster status` and the window show it."""

from __future__ import annotations

from dataclasses import dataclass

from ._links import Peer
from ._peer import LocalPeer


@dataclass(frozen=True)
class Link:
    """What was measured of one other peer. The counts say how its messages got here."""

    peer: Peer
    address: str
    rtt_s: float | None
    loss: float
    clock_offset_s: float | None
    direct: int
    lateral: int
    requested: int
    caught_up: int
    given_up: int
    suspect: bool
    multicast: bool


@dataclass(frozen=True)
class TeamStatus:
    saved: bool
    """Whether this process's edits are all on its disk."""
    copies: int
    """How many laptops have confirmed saving them, this one included."""
    problem: str | None
    interfaces: list[str]
    port: int
    links: list[Link]
    refused: dict[str, int]
    sent_bytes: int
    received_bytes: int


def status_of(peer: LocalPeer) -> TeamStatus:
    network = peer.network.status()
    links = [
        Link(
            peer=peer.links.peer(other),
            address=link.address,
            rtt_s=link.rtt_s,
            loss=link.loss,
            clock_offset_s=link.clock_offset_s,
            direct=link.direct,
            lateral=link.lateral,
            requested=link.requested,
            caught_up=peer.session_log.caught_up[other],
            given_up=link.given_up,
            suspect=link.suspect,
            multicast=link.multicast,
        )
        for other, link in network.links.items()
        if other in peer.links.members
    ]
    refused = {**network.refused, **peer.replica.refused}
    return TeamStatus(
        saved=peer.receipts.saved,
        copies=peer.receipts.copies,
        problem=peer.problem,
        interfaces=list(network.interfaces),
        port=network.port,
        links=links,
        refused={reason: count for reason, count in refused.items() if count},
        sent_bytes=network.sent_bytes,
        received_bytes=network.received_bytes,
    )
