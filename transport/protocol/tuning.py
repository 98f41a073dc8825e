"""The choices in loss recovery that a simulation or benchmark may want to fix."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    """None means that the value follows what is measured."""

    repair_targets: float | None = None
    """Ricochet's c. Zero turns lateral repair off."""
    stagger: int | None = None
    early_flush: bool = True
    cover: bool = True
    """Whether senders mark and cover the last packets of a burst."""
    token_period_s: float = 0.05
    request_delay_s: float | None = None
    request_retry_s: float | None = None
