"""Whether each peer's traffic should come by multicast or by unicast copies.

The receiver decides, since it alone sees what arrives, and tells the sender when it changes its
mind. Beacons go on by multicast either way, so a path that recovers is noticed. A packet has the
same number on both paths, so nothing is lost or repeated in the change.
"""

from transport.protocol import wire
from transport.protocol.link import PeerLink

SWAMPED_S = 60.0
"""How long senders spare a peer whose link overflowed. Then they try multicast again."""
_MISSED_BEACONS = 5
_BAD_LOSS = 0.15
_GOOD_LOSS = 0.05
_ENOUGH_SAMPLES = 25


def on_beacon(link: PeerLink, hello: wire.Hello, now: float) -> None:
    if hello.beacon > link.beacon:
        link.multicast_loss.count(hello.beacon - link.beacon - 1 if link.beacon else 0)
        link.beacon, link.multicast_heard_at = hello.beacon, now
        link.beacon_interval_s = min(30.0, max(0.1, hello.interval_ms / 1000))


def prefers_multicast(link: PeerLink, now: float, crowded: bool) -> bool:
    if crowded:  # a full queue drops both kinds, and copies would not fit either
        return link.wanted_multicast
    if now - link.multicast_heard_at > _MISSED_BEACONS * link.beacon_interval_s:
        # Silence on both paths says nothing about which is better.
        return link.wanted_multicast and link.heard_at < now - 1.0
    many, one = link.multicast_loss, link.unicast_loss
    if link.wanted_multicast:
        measured = min(many.samples, one.samples) >= _ENOUGH_SAMPLES
        return not (measured and many.share > _BAD_LOSS and one.share < many.share / 4)
    return link.beacon > 0 and many.share <= max(_GOOD_LOSS, 1.5 * one.share)
