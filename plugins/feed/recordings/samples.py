"""What a recording's parser yields, and what it learns on the way."""

from dataclasses import dataclass, field
from typing import NamedTuple


class Sample(NamedTuple):
    time: float | None
    values: dict[str, float | str]
    """A position is `lat` and `lon` in degrees, and `altitude` in metres."""
    resumed: bool = False
    """The recording was paused just before it."""


class Mark(NamedTuple):
    """A named place on a course."""

    name: str
    lat: float
    lon: float
    notes: str = ""


@dataclass
class About:
    name: str = ""
    relative: bool = False
    """Times count from the start, and not from 1970."""
    units: dict[str, str] = field(default_factory=dict)
    marks: list[Mark] = field(default_factory=list)
