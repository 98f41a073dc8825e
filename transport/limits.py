"""Every bound on what the network holds or does. What passes one is counted in `Status.refused`."""

from transport.interface import Priority

DATAGRAM_BYTES = 1452
"""Fits an Ethernet frame under either version of IP."""
PACKET_BYTES = 1232
"""A data packet, which leaves room in a datagram for a repair that covers it."""

PEERS = 512
CHANNELS = 65_536
"""Followed by one peer."""

QUEUE_BYTES = {
    Priority.EDIT: 32 << 20,
    Priority.FEED: 32 << 20,
    Priority.VIDEO: 16 << 20,
    Priority.BULK: 64 << 20,
}
"""Waiting to be sent. `drain` waits until an eighth of this or less is in use."""
MESSAGE_COST_BYTES = 16
"""Charged to a queue for each message, so that empty ones are bounded too."""

FLOW_PACKETS = 16_384
"""How far a follower may fall behind on one flow before it is left to catch up."""
STALL_S = 5.0
"""How long a full flow waits for a follower that makes no progress at all."""
KEPT_PACKETS = 49_152
"""Kept for sending again, over all flows."""
HELD_PACKETS = 49_152
"""Received out of order, over all flows."""
FLOWS = 4096
"""Open from one peer."""
UNREAD_BYTES = 8 << 20
"""Received but not yet taken by the application. Beyond this, backpressure stops senders."""
UNREAD_MOST_BYTES = 64 << 20

NACK_PACKETS = 128
"""Asked for in one NACK."""
RETRANSMIT_BURST = 1024
RETRANSMITS_PER_S = 200
"""To one peer, on top of what its progress earns."""

REPAIR_PACKETS = 8
"""Covered by one repair."""
REPAIRS_PER_S = 2000
STORED_REPAIRS = 1024
RECENT_PACKETS = 4096
"""Remembered for undoing repairs: between this many and twice as many."""

HANDSHAKES_PER_S = 2000
PRE_AUTH_PER_S = 1000
PRE_AUTH_PER_CALLER_PER_S = 400
REJECTS_PER_S = 500
CALLERS = 1024
"""Whose pre-auth requests are remembered, to refuse replays."""
STRANGERS = 256
ADVERTISED = 64
"""Peers remembered from mDNS."""
CANDIDATES = 1024
"""Addresses being tried."""

MAPPED_PEERS = 160
"""In a team that spans sites or radio hops. Their versions fill one datagram."""
TUNNELS = 64
"""From one peer to peers at other sites."""
HOPS = 24
RELAYED_PER_S = 40_000
PARITY_PER_S = 5000
"""Taken from one neighbour. Solving for lost datagrams is dearer than passing them on."""
UPKEEP_PER_S = 5000
"""Probes, adverts and summaries taken from all neighbours together."""
SUMMARIES_PER_S = 20
"""Answered for one neighbour, since each answer may be the whole map."""
