"""Moves sealed bytes between the peers of a team. docs/transport.md explains how."""

from collections.abc import Callable, Sequence

from transport.interface import (
    MAX_DOORS,
    MAX_KNOCK_BYTES,
    MAX_MESSAGE_BYTES,
    Address,
    Answer,
    Event,
    Gap,
    Knock,
    LinkStatus,
    Message,
    Network,
    NetworkError,
    Opener,
    Path,
    PeerDown,
    PeerId,
    PeerUp,
    Priority,
    Settings,
    Status,
)

__all__ = [
    "MAX_DOORS",
    "MAX_KNOCK_BYTES",
    "MAX_MESSAGE_BYTES",
    "Address",
    "Answer",
    "Event",
    "Gap",
    "Knock",
    "LinkStatus",
    "Message",
    "Network",
    "NetworkError",
    "Opener",
    "Path",
    "PeerDown",
    "PeerId",
    "PeerUp",
    "Priority",
    "Settings",
    "Status",
    "open_network",
]


async def open_network(settings: Settings, on_events: Callable[[Sequence[Event]], None]) -> Network:
    """Open a network on real sockets. Follow channels before the next `await`, to miss nothing."""
    from transport.sockets.driver import SocketNetwork

    return SocketNetwork(settings, on_events)
