"""Moves sealed bytes between the peers of a team. docs/transport.md explains how."""

import asyncio
import threading
from collections.abc import Callable, Sequence

from transport.interface import (
    MAX_MESSAGE_BYTES,
    MAX_PRE_AUTH_BYTES,
    MAX_PRE_AUTH_KEYS,
    Address,
    Event,
    Gap,
    LinkStatus,
    MessageReceived,
    Network,
    NetworkError,
    NetworkSettings,
    Opener,
    Path,
    PeerDown,
    PeerId,
    PeerUp,
    PreAuthReply,
    PreAuthRequest,
    Priority,
    SiteLinkStatus,
    SiteStatus,
    Status,
)
from transport.survey import Survey

__all__ = [
    "MAX_MESSAGE_BYTES",
    "MAX_PRE_AUTH_BYTES",
    "MAX_PRE_AUTH_KEYS",
    "Address",
    "Event",
    "Gap",
    "LinkStatus",
    "MessageReceived",
    "Network",
    "NetworkError",
    "NetworkSettings",
    "Opener",
    "Path",
    "PeerDown",
    "PeerId",
    "PeerUp",
    "PreAuthReply",
    "PreAuthRequest",
    "Priority",
    "SiteLinkStatus",
    "SiteStatus",
    "Status",
    "Survey",
    "open_network",
    "survey_network",
]


async def open_network(
    settings: NetworkSettings, on_events: Callable[[Sequence[Event]], None]
) -> Network:
    """Open a network on real sockets. Follow channels before the next `await`, to miss nothing."""
    from transport.sockets.driver import SocketNetwork

    return SocketNetwork(settings, on_events)


async def survey_network(settings: NetworkSettings) -> Survey:
    """Test the chosen interfaces, and the addresses in `peers`, for some seconds. Needs no key."""
    from transport.sockets.probing import survey

    stop = threading.Event()
    try:
        return await asyncio.to_thread(survey, settings, stop)
    finally:
        stop.set()
