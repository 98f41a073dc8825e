"""What a peer knows and has measured of one other."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from transport import limits
from transport.interface import Address, LinkStatus, PeerId
from transport.protocol.clock import Budget, CoreClock
from transport.protocol.sealing import ReplayWindow

NOTICEABLE_LOSS = 0.003


@dataclass(slots=True, eq=False)
class LossMeter:
    """A recent share of losses: over a few hundred samples, or some seconds if they are scarce."""

    arrived: float = 0.0
    lost: float = 0.0

    @property
    def samples(self) -> float:
        return self.arrived + self.lost

    @property
    def share(self) -> float:
        # The floor keeps one early loss from reading as a terrible link.
        return self.lost / max(20.0, self.arrived + self.lost)

    def count(self, lost: int) -> None:
        """One arrival, which revealed `lost` losses."""
        self.arrived += 1
        self.lost += min(lost, 16)

    def age(self) -> None:
        kept = min(0.96, 200 / (self.samples or 1))
        self.arrived *= kept
        self.lost *= kept


def joint_share(meters: Sequence[LossMeter]) -> float:
    return LossMeter(sum(m.arrived for m in meters), sum(m.lost for m in meters)).share


class PeerLink:
    def __init__(
        self, clock: CoreClock, peer: PeerId, key: bytes, address: Address, slot: int, session: int
    ) -> None:
        self.peer, self.key, self.address = peer, key, address
        self.window = ReplayWindow()
        self.up = False
        self.home: Address | None = None
        """While `address` is a relayed one: where it can also be reached directly, if anywhere."""
        self.far = False
        """It is at another site."""
        self.rerouted_at = -float("inf")

        self.slot, self.session = slot, session
        """Its bit in our audiences, and our first flow that may include it."""
        self.bit = 1 << slot
        self.their_bit = self.their_session = 0
        self.confirmed = False
        """It is known to hold our slot and session."""

        self.heard_at = self.address_heard_at = self.multicast_heard_at = clock.now
        self.multicast = False
        """Whether it wants our traffic by multicast."""
        self.wanted_multicast = False
        """What we last asked of it."""
        self.beacon = 0
        self.beacon_interval_s = 1.0
        self.serial_out = self.serial_in = 0

        self.rtt_s: float | None = None
        self.rtt_spread_s = 0.0
        self.clock_offset_s: float | None = None
        self._offset_rtt_s = self.least_transit_s = float("inf")
        self.multicast_loss, self.unicast_loss = LossMeter(), LossMeter()
        self.reported_loss = 0.0
        """The loss that it says it suffers."""
        self.swamped_until = -1.0
        """Until when multicast that it does not follow should be kept off its link."""
        self.retransmits = Budget(clock, limits.RETRANSMITS_PER_S, limits.RETRANSMIT_BURST)

        self.incarnation = 0
        self.suspect = False
        self.direct = self.lateral = self.requested = self.given_up = 0

    @property
    def meters(self) -> list[LossMeter]:
        """Of the paths in use."""
        return [self.unicast_loss, *[self.multicast_loss] * self.wanted_multicast]

    @property
    def timeout_s(self) -> float:
        """How long a reply may take before it is taken for lost."""
        if self.rtt_s is None:
            return 0.02
        return self.rtt_s + max(0.001, min(4 * self.rtt_spread_s, self.rtt_s))

    def measure_rtt(self, sample_s: float) -> None:
        if self.rtt_s is None:
            self.rtt_s, self.rtt_spread_s = sample_s, sample_s / 4
            return
        self.rtt_spread_s += (abs(sample_s - self.rtt_s) - self.rtt_spread_s) / 4
        # A slow reply is usually a busy process, not the path: fall fast and rise slowly.
        if sample_s < self.rtt_s:
            self.rtt_s += (sample_s - self.rtt_s) * 0.75
        else:
            self.rtt_s += min(sample_s - self.rtt_s, 4 * self.rtt_s + 0.001) / 8

    def measure_offset(self, offset_s: float, rtt_s: float) -> None:
        """Keep the reading from the quickest exchange, unless it has aged or a clock was set."""
        self._offset_rtt_s *= 1.2
        stepped = abs(offset_s - (self.clock_offset_s or 0.0)) > rtt_s + self._offset_rtt_s
        if rtt_s <= self._offset_rtt_s or stepped:
            self.clock_offset_s, self._offset_rtt_s = offset_s, rtt_s

    def status(self) -> LinkStatus:
        host, port = self.home or self.address
        written = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
        return LinkStatus(
            address=written if port else "",
            rtt_s=self.rtt_s,
            loss=joint_share(self.meters),
            clock_offset_s=self.clock_offset_s,
            direct=self.direct,
            lateral=self.lateral,
            requested=self.requested,
            given_up=self.given_up,
            suspect=self.suspect,
            multicast=self.multicast,
        )
