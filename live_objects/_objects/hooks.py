"""What Muster asks of a type, beyond the methods that the first release let it override.

A type may have used any other name for a purpose of its own, so only a marked method counts.
"""

from __future__ import annotations

import inspect
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from live_objects._parts.choices import Collision
from live_objects._roster.membership import Member

from .object import LiveObject
from .ports import Event, LimitLine
from .queries import Description
from .tally import Run, Stretch, Tally
from .traits import marked_hook

Method = TypeVar("Method", bound=Callable[..., Any])


def hook(method: Method) -> Method:
    """Mark a method as the type's answer to the one of that name in `Hooks`."""
    if method.__name__ not in _NAMES:
        raise TypeError(f"There is no hook {method.__name__!r}. Choose from: {', '.join(_NAMES)}.")
    method.__hook__ = True  # type: ignore[attr-defined]
    return method


class Hooks:
    """Asks an object of any type. The answer is its `@hook` method's, or else the usual one."""

    def __init__(self, obj: LiveObject) -> None:
        self._object = obj
        for name in set[str]().union(*map(vars, type(obj).__mro__)).intersection(_NAMES):
            if method := marked_hook(type(obj), name):
                setattr(self, name, method.__get__(obj))

    @staticmethod
    def has(kind: type[LiveObject], name: str) -> bool:
        """Whether a type gives an answer of its own."""
        return marked_hook(kind, name) is not None

    async def collisions(self) -> list[Collision]:
        """Those that it keeps until somebody settles them."""
        return []

    async def copied(self, original: Any) -> None:
        """It is a duplicate, with the merged state of `original` and empty logs."""

    async def describe(self, port: str, *, recent: bool = False) -> Description:
        """A port's channels, units and senders; with `recent`, those of its newest rows."""
        return await LiveObject.describe(self._object, port, recent=recent)

    def embedded(self) -> list[str]:
        """The ids of the objects that it shows inside itself, which a template brings along."""
        return []

    def leave_team(self) -> None:
        """On a draft for a board's file: delete what is kept only for undo, or for this team."""

    async def pack_logs(self) -> list[Any]:
        """What its logs hold, as plain values, for a board's file that is to have them."""
        return []

    async def arrive(self, logs: list[Any]) -> None:
        """It has come from a board's file, after its sources. `logs` is a stranger's, or empty."""

    def limit_lines(self, source: str) -> list[LimitLine]:
        """The bounds that it sets on the series of the object with that id, for plots to draw."""
        return []

    def marks(self) -> list[Event] | Awaitable[list[Event]]:
        """What a time bar marks of its whole history. Without this, its "events" port is used."""
        return []

    def member_places(self, member: Member) -> list[tuple[float, float]]:
        """The latitude and longitude of each live fix that it has of a member."""
        return []

    def member_attributes(
        self, member: Member, places: list[tuple[float, float]]
    ) -> dict[str, list[str]]:
        """What it knows now of a member's `area` or `task`. `places` are from all objects."""
        return {}

    def rewound(self) -> None:
        """In a replay, its logs or its sources' have gone back or leapt: drop what came of them.

        Without this the object is dropped, and it and its views are made afresh.
        """

    def port_edition(self) -> object:
        """Something that changes when rows that its ports gave no longer hold: views start over."""

    async def post_notices(self) -> None:
        """Post now all that its state calls for. It has caught up with the peers in reach."""

    def published_channel(self, shown: str) -> str:
        """The lasting name of a channel that the team may rename. A wire's filter keeps that."""
        return shown

    async def rewired(self) -> None:
        """Do now what `run` would do about a wire that came or went, as this process may end."""

    def row_titles(self) -> list[str] | None:
        """The names of the columns on its "rows" port, if it can tell without reading them."""
        return None

    async def run_pieces(self) -> list[Run] | None:
        """Its series' runs, oldest first and in any number of pieces, if it need not read them."""
        return None

    def shown_channel(self, published: str, unit: str) -> tuple[str, str]:
        """The name and unit that the team has given a channel."""
        return published, unit

    async def tallies(
        self, channel: str, start: float, end: float
    ) -> list[tuple[Stretch, Tally]] | None:
        """Of a channel's samples with `start <= time < end`, if it need not read them."""
        return None

    async def template_stops(self) -> str:
        """A sentence for the user on what `start_afresh` would now pause or stop, if anything."""
        return ""


_NAMES = [name for name, each in vars(Hooks).items() if inspect.isfunction(each) and name[0] != "_"]
