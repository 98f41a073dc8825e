"""The choices in loss recovery that a simulation or benchmark may want to fix."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    """None means that the value follows what is measured."""

    repair_targets: float | None = None
    """Ricochet's c. Zero turns lateral repair off."""
    stagger: int | None = None
    early_flush: bool = True
    tail_recovery: bool = True
    """Whether senders follow a burst with spare copies, tail parity and heartbeats."""
    token_period_s: float = 0.05
    nack_delay_s: float | None = None
    nack_retry_s: float | None = None
