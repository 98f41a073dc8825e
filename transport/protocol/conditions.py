"""The state of this peer's own way in: how much it loses, and whether that is noise or overflow.

Redundancy cures noise and worsens overflow. The two are told apart by delay: beacons and pings
carry their sender's time, and arrive later than usual only if they stood in a queue.
"""

from collections import deque
from collections.abc import Iterable
from math import inf
from statistics import median_low

from transport.protocol.link import PeerLink, joint_share

_CROWDED_DELAY_S = 0.012
_DRIFT_S = 0.0002
"""Allowed for each sample, since two clocks never run quite alike."""
_SWAMPED_LOSS = 0.3


class Conditions:
    def __init__(self) -> None:
        self.loss = 0.0
        self.burst_packets = 1.0
        """How many packets are usually lost in a row."""
        self.uncovered = 0.0
        """The share of recent losses that no spare copy recovered."""
        self.overflowing_until = -inf
        """This peer's own streams are losing runs of packets on their way out."""
        self.crowded = self._was_swamped = False
        self._delays: deque[float] = deque(maxlen=5)

    @property
    def noise(self) -> float:
        """The loss to report: that which redundancy would help."""
        return 0.0 if self.crowded else self.loss

    @property
    def swamped(self) -> bool:
        return self.crowded and self.loss > _SWAMPED_LOSS

    def on_stamp(self, link: PeerLink, stamp_us: int, now: float) -> None:
        transit_s = now - stamp_us / 1e6
        link.least_transit_s = min(link.least_transit_s + _DRIFT_S, transit_s)
        self._delays.append(transit_s - link.least_transit_s)
        self.crowded = median_low(self._delays) > _CROWDED_DELAY_S

    def on_loss(self, packets: int, share: float) -> None:
        self.loss = max(self.loss, min(0.05, share))
        self.burst_packets += (min(packets, 8) - self.burst_packets) / 16
        self.uncovered += (1 - self.uncovered) / 16

    def on_recovered_by_copy(self) -> None:
        self.uncovered -= self.uncovered / 16

    def review(self, links: Iterable[PeerLink]) -> None:
        meters = [meter for link in links for meter in link.meters]
        if self._was_swamped and not self.crowded:
            for meter in meters:  # or the overflow would now pass for noise, and be brought back
                meter.lost = 0.0
        self._was_swamped = self.swamped or (self._was_swamped and self.crowded)
        self.loss = joint_share(meters)
