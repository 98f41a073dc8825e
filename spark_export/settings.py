"""What an analyst may choose about an analysis."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from spark_export.errors import AnalysisError


@dataclass(frozen=True, kw_only=True)
class Settings:
    pause_hours: float = 4.0
    """A team starts a new exercise when nobody has acted for this long."""

    limits: Mapping[str, float] = field(default_factory=dict)
    """Upper limits by channel name, for the time that feeds spent over them."""

    exercise: str | None = None
    """The exercise that the report tells in full: `N`, `TEAM` or `TEAM:N`. Default: the latest."""

    def __post_init__(self) -> None:
        if not 0.1 <= self.pause_hours <= 24 * 366:
            raise AnalysisError("The pause between exercises must be from 0.1 hours to a year.")


def parse_settings(pause_hours: float, limits: Iterable[str], exercise: str | None) -> Settings:
    """From a command line, where a limit is `CHANNEL=VALUE`."""
    return Settings(pause_hours=pause_hours, limits=dict(map(_limit, limits)), exercise=exercise)


def _limit(text: str) -> tuple[str, float]:
    channel, _, number = text.rpartition("=")
    try:
        value = float(number)
    except ValueError:
        value = math.nan
    if not channel.strip() or not math.isfinite(value):
        raise AnalysisError(f"A limit looks like thrust=2400, not {text}.")
    return channel.strip(), value
