"""How a peer is doing, as `muster status` and the window show it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from live_objects._network.sessions import Peer, PeerSessions
from live_objects._sync.receipts import Receipts
from transport.interface import PeerId


@dataclass(frozen=True)
class Link:
    """What was measured of one other peer. The counts say how its messages got here."""

    peer: Peer
    address: str
    """Empty if only other peers can reach it."""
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
    via: list[Peer]
    """The peers that pass on what is sent to it, nearest first."""


@dataclass(frozen=True)
class Site:
    """Peers on one network. Its bridge carries their traffic to other sites."""

    peers: list[Peer]
    bridge: Peer | None
    standby: Peer | None


@dataclass(frozen=True)
class SiteLink:
    """A link between peers of two sites. Its loss is what error correction has to mend."""

    ends: tuple[Peer, Peer]
    state: Literal["active", "standby", "silent"]
    rtt_s: float | None
    loss: float
    correcting: bool


@dataclass(frozen=True)
class Finding:
    """One result of testing the network, in words for its user."""

    check: Literal["interfaces", "mdns", "multicast", "unicast", "team", "clocks"]
    verdict: Literal["good", "unknown", "warning", "problem"]
    cause: str
    """A stable name for what was found, such as "multicast-blocked"."""
    text: str
    advice: str = ""
    address: str = ""
    """With the cause "remembered", what to give to `Profile.forget_address`."""


@dataclass(frozen=True)
class TeamStatus:
    saved: bool
    """Whether this process's edits are all on its disk."""
    copies: int
    """How many laptops have confirmed saving all that this one contributed, itself included."""
    problem: str | None
    interfaces: list[str]
    port: int
    links: list[Link]
    refused: dict[str, int]
    sent_bytes: int
    received_bytes: int
    peer: Peer
    """This process."""
    sites: list[Site]
    """This peer's own first. Empty on one network where all reach each other directly."""
    site_links: list[SiteLink]
    relayed: int
    """Packets passed on for others."""
    mended: int
    """Packets rebuilt from what bridges and relays add to make up for loss."""
    stranded: list[str]
    """The ids of the objects with changes of this laptop's that the team will not get."""


def status_of(
    sessions: PeerSessions,
    receipts: Receipts,
    *,
    caught_up: Mapping[PeerId, int],
    refused: Mapping[str, int],
    stranded: Iterable[bytes],
    problem: str | None,
) -> TeamStatus:
    network = sessions.network.status()
    # A peer that has yet to say who it is has no name to show.
    named = {each: sessions.peer(each) for each in (sessions.network.peer, *sessions.members)}

    def known(ids: Iterable[PeerId]) -> list[Peer]:
        return [named[each] for each in ids if each in named]

    links = [
        Link(
            peer=named[other],
            address=link.address,
            rtt_s=link.rtt_s,
            loss=link.loss,
            clock_offset_s=link.clock_offset_s,
            direct=link.direct,
            lateral=link.lateral,
            requested=link.requested,
            caught_up=caught_up[other],
            given_up=link.given_up,
            suspect=link.suspect,
            multicast=link.multicast,
            via=known(link.via),
        )
        for other, link in network.links.items()
        if other in sessions.members
    ]
    sites = [
        Site(peers, named.get(site.bridge or b""), named.get(site.standby or b""))
        for site in network.sites
        if (peers := known(site.members))
    ]
    site_links = [
        SiteLink((ends[0], ends[1]), link.state, link.rtt_s, link.loss, link.correcting)
        for link in network.site_links
        if len(ends := known(link.ends)) == 2
    ]
    refused = {**network.refused, **refused}
    return TeamStatus(
        saved=receipts.saved,
        copies=receipts.copies,
        problem=problem,
        interfaces=list(dict.fromkeys(network.interfaces)),
        port=network.port,
        links=links,
        refused={reason: count for reason, count in refused.items() if count},
        sent_bytes=network.sent_bytes,
        received_bytes=network.received_bytes,
        peer=named[sessions.network.peer],
        sites=sites,
        site_links=site_links,
        relayed=network.relayed,
        mended=network.mended,
        stranded=[object_id.hex() for object_id in stranded],
    )
