"""`cat --at`: an object as it was at a moment, or as far as it had reached a member."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime
from typing import Annotated, cast

import typer

from app.running import note
from live_objects import LiveObject, MusterError, NotFound, Past, Team

_NO_DATE_BEFORE_S = 1e8
_AHEAD_S = 60.0  # a time rounded up to the minute is no mistake

At = Annotated[
    str | None,
    typer.Option("--at", metavar="TIME", help="As it was then: ISO 8601, on the team's clock."),
]
SeenBy = Annotated[
    str | None,
    typer.Option("--as-seen-by", metavar="MEMBER", help="Only what had reached them by --at."),
]


def is_elapsed(text: str) -> bool:
    """Whether a time is in seconds since a recording's start, and so no moment of the team's."""
    with suppress(ValueError):
        return abs(float(text)) < _NO_DATE_BEFORE_S
    return False


@asynccontextmanager
async def as_it_was(
    team: Team, name: str, at: str, seen_by: str | None
) -> AsyncIterator[LiveObject]:
    """By its present name, or else by the one that it had then."""
    time = parse_moment(at)
    if time > team.clock.now() + _AHEAD_S:
        note(f"{_iso(time)} is still to come. A time with no zone is in UTC.")
    await team.synced()  # other objects may be shown in it, and session logs come last of all
    async with await team.at(time, seen_by) as past:
        obj = await _find(past, name)
        if obj.trashed:
            note(f"{obj.name} was in the trash then.")
        if past.caveat:
            note(past.caveat)
        yield obj


async def _find(past: Past, name: str) -> LiveObject:
    today: LiveObject | None = None
    with suppress(NotFound):
        today = cast(LiveObject, await past.present.get(name))
        return cast(LiveObject, await past.get(today.id))
    with suppress(NotFound):
        return cast(LiveObject, await past.get(name))
    if today is None:
        raise NotFound(f"No object is called {name!r}, or was then. `muster ls` lists them.")
    state = f"had not reached {past.seen_by.name}" if past.seen_by else "had not been made"
    span = await past.span([today])
    advice = f" Its history starts at {_iso(span[0])}." if span else ""
    if "series" in today._offers:
        advice += " --to cuts a recording by its own times."
    raise NotFound(f"{today.name} {state} by {_iso(past.time)}. {past.caveat}".strip() + advice)


def parse_moment(text: str) -> float:
    with suppress(ValueError):
        if _NO_DATE_BEFORE_S <= float(text) < 100 * _NO_DATE_BEFORE_S:
            return float(text)
    with suppress(ValueError, OverflowError):
        given = datetime.fromisoformat(text)
        return given.replace(tzinfo=given.tzinfo or UTC).astimezone(UTC).timestamp()
    raise MusterError(f"“{text}” is no time on the team's clock. Give such as 2024-03-15T12:00Z.")


def _iso(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).isoformat().replace("+00:00", "Z")
