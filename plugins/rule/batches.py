"""What a batch says of where it comes from, whether a feed stored it or a formula computed it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TypeVar

from live_objects import LiveObject, MusterError, Series, basis_of, provenance_of
from plugins.rule import limits

Key = TypeVar("Key")
Value = TypeVar("Value")


@dataclass(frozen=True)
class Computed(Series):
    """A derived feed's batch."""

    sender: str = field(default="", compare=False)
    """Whose rows it is computed from, under the name that they had then."""
    sensor: str = field(default="", compare=False)
    """The device that sent the rows that set its pace."""


def sensor_of(batch: object) -> str:
    return batch.sensor if isinstance(batch, Computed) else provenance_of(batch).device


def published_at(batch: object) -> float | None:
    """On the team's clock, for a recording too."""
    if (taken := provenance_of(batch).taken) is not None:
        return taken
    return basis.time if (basis := basis_of(batch)) else None


def paced_at(batch: object) -> float | None:
    """When a live batch's rows came. A computed one is older, if a slower input is part of it."""
    taken = provenance_of(batch).taken
    if taken is not None and isinstance(batch, Computed) and batch.basis:
        return batch.basis.time
    return taken


def require_whole(feed: LiveObject, series: Series) -> None:
    if series.provenance.thinned:
        raise MusterError(
            f"This laptop does not store teammates' sensor data, so it cannot give every row of "
            f"“{feed.name}”. Use another laptop, or turn storing on in the network panel."
        )


def remember(held: dict[Key, Value], key: Key, value: Value) -> Value:
    """Keep something for a sender or a run, as the one most lately heard."""
    held.pop(key, None)
    held[key] = value
    if len(held) > limits.SENDERS:
        del held[next(iter(held))]
    return value
