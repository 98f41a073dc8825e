"""What the rest of Muster sees of the network: bytes in, bytes out.

Real sockets and the simulator both offer `Network`. Every method is called, and every event is
delivered, on the event loop that opened it.
"""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Literal, NamedTuple, Protocol

from msgspec import Struct

PeerId = bytes
"""Eight random bytes, new at each launch."""

Address = tuple[str, int]

Path = Literal["direct", "lateral", "request"]
"""How a message arrived: at first try, rebuilt from a repair, or sent again after a NACK."""

MAX_MESSAGE_BYTES = 8 << 20
MAX_PRE_AUTH_BYTES = 1000
MAX_PRE_AUTH_KEYS = 65


class NetworkError(Exception):
    """The network cannot be opened as asked. The message says what to do."""


class Priority(IntEnum):
    """Lower values leave first. Membership traffic goes before all of these."""

    EDIT = 1
    FEED = 2
    VIDEO = 3
    BULK = 4


class PeerUp(NamedTuple):
    """Comes before any message from `peer`, and again if it returns after a `PeerDown`."""

    peer: PeerId


class PeerDown(NamedTuple):
    peer: PeerId
    left: bool
    """It said goodbye, rather than fell silent."""


class MessageReceived(Struct, frozen=True, gc=False):
    """A flood is made of these, so they are kept from the garbage collector."""

    peer: PeerId
    channel: int | None
    """None for a message sent to this peer alone."""
    payload: bytes
    path: Path


class Gap(NamedTuple):
    """Messages from `peer` were given up: they expired, or this peer fell too far behind."""

    peer: PeerId
    channel: int | None


class PreAuthRequest(NamedTuple):
    """Somebody who holds one of the keys given to `set_pre_auth_keys` is asking for something."""

    key: bytes
    caller: Address
    payload: bytes


class PreAuthReply(NamedTuple):
    """The reply to one of this peer's requests."""

    key: bytes
    responder: Address
    payload: bytes


Event = PeerUp | PeerDown | MessageReceived | Gap | PreAuthRequest | PreAuthReply


@dataclass(frozen=True)
class LinkStatus:
    """What this peer has measured of one other. Counts are totals since it came up."""

    address: str
    """Where it can be reached directly. Empty if only other peers can reach it."""
    rtt_s: float | None
    loss: float
    """Recent share of its datagrams that did not arrive at first try."""
    clock_offset_s: float | None
    """Its wall clock minus ours, good to half of `rtt_s`."""
    direct: int
    lateral: int
    requested: int
    given_up: int
    suspect: bool = False
    multicast: bool = True
    """Whether it is reached by multicast, or by unicast copies."""
    via: Sequence[PeerId] = ()
    """The peers that pass on what is sent to it, nearest first."""


@dataclass(frozen=True)
class SiteStatus:
    """Peers on one network, who hear each other directly or over radio hops."""

    members: Sequence[PeerId]
    bridge: PeerId | None
    """The member that carries the site's traffic to others."""
    standby: PeerId | None
    """Another member that has a working link, ready to take over."""


@dataclass(frozen=True)
class SiteLinkStatus:
    """A link between members of two sites."""

    ends: tuple[PeerId, PeerId]
    state: Literal["active", "standby", "silent"]
    """Of the links between two sites, one is active."""
    rtt_s: float | None
    loss: float
    """Before FEC."""
    correcting: bool
    """Whether FEC is on, in either direction."""


@dataclass(frozen=True)
class Status:
    interfaces: Sequence[str] = ()
    port: int = 0
    links: Mapping[PeerId, LinkStatus] = field(default_factory=dict)
    strangers: int = 0
    """Muster processes noticed nearby that do not share this key."""
    refused: Mapping[str, int] = field(default_factory=dict)
    """Whatever was dropped, counted by reason."""
    sent_bytes: int = 0
    received_bytes: int = 0
    sites: Sequence[SiteStatus] = ()
    """This peer's own first. Empty on one network where all reach each other directly."""
    site_links: Sequence[SiteLinkStatus] = ()
    relayed: int = 0
    """Datagrams that this peer has passed on for others."""
    mended: int = 0
    """Datagrams that it rebuilt from a link's FEC or from compensation packets."""


class Network(Protocol):
    """One peer's end of a team's traffic."""

    @property
    def peer(self) -> PeerId:
        """This peer's id. It outlasts `rekey`."""

    def follow(self, channel: int) -> None:
        """Receive what others publish on a 64-bit channel from now on."""

    def unfollow(self, channel: int) -> None: ...

    def followers(self, channel: int) -> frozenset[PeerId]:
        """The other peers known to follow a channel."""

    def publish(
        self, channel: int, payload: bytes, priority: Priority, lifetime_s: float | None = None
    ) -> bool:
        """Send to a channel's other followers, once and in this sender's order.

        A sender uses one priority for each channel, and need not follow it. With a lifetime,
        repair stops after that long and receivers move on with a `Gap`. Returns False, and
        counts it, if the queue of that priority is full.
        """

    def send(self, peer: PeerId, payload: bytes, priority: Priority) -> bool:
        """Send to one peer, reliably while it stays up, in order within a priority."""

    async def drain(self, priority: Priority) -> None:
        """Backpressure: wait until the queue of that priority has room to spare."""

    def reach(self, addresses: Sequence[Address]) -> None:
        """Try these too, as if they had been in `NetworkSettings.peers`."""

    def forget(self, address: Address) -> None:
        """Stop trying one that was given. A peer that is up stays so."""

    def rekey(self, key: bytes) -> None:
        """Use only this key from now on: every peer goes down, and those who hold it come up."""

    def set_pre_auth_keys(self, keys: Collection[bytes]) -> None:
        """The 32-byte keys under which strangers may send pre-auth requests."""

    def pre_auth_request(self, key: bytes, payload: bytes, address: Address | None = None) -> None:
        """Send one unreliable datagram under a pre-auth key, to an address or to all nearby."""

    def pre_auth_reply(self, request: PreAuthRequest, payload: bytes) -> None:
        """Reply once to a request. The reply is never larger on the wire than the request."""

    def impair(self, loss: float) -> None:
        """Drop this share of arriving datagrams, to show recovery. 1 cuts both directions."""

    def status(self) -> Status: ...

    async def close(self) -> None:
        """Say goodbye and stop."""


@dataclass(frozen=True)
class NetworkSettings:
    key: bytes | None
    """The team's 32-byte key. Without one, a peer has only the pre-auth channel."""
    team: bytes = b""
    """A stable id, from which the team's multicast addresses are derived."""
    port: int = 0
    peers: Sequence[Address] = ()
    """Typed addresses to try beside discovery. A host may be a name."""
    interfaces: Sequence[str] | None = None
    """Interface names that confine all traffic, mDNS included. None means all usable ones."""
    remembered: Sequence[Address] = ()
    """IP addresses at which teammates were met before. They are tried less eagerly."""


Opener = Callable[[NetworkSettings, Callable[[Sequence[Event]], None]], Awaitable[Network]]
"""Opens a network, given where to deliver each batch of events."""
