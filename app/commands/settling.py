"""Changes that collided: the `settle` command, and what `cat` says of them."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from hashlib import blake2b
from typing import Annotated

import typer

from app.options import team_command
from app.running import note
from live_objects import Choice, Collision, Hooks, LiveObject, NotFound, Team
from live_objects.wording import printable

_NOTED = 10
_PAUSE_S = 1.0


@team_command
async def settle(
    team: Team,
    name: Annotated[str, typer.Argument(metavar="NAME", help="A note, document or table.")],
    code: Annotated[
        str | None, typer.Argument(metavar="[CODE]", help="A choice, as the list gives it.")
    ] = None,
) -> None:
    """List the places where two members' changes collided, or take one of the choices.

    Example: muster settle Plan
    """
    obj: LiveObject = await team.get(name)
    await team.caught_up(obj)
    found = await Hooks(obj).collisions()
    if code is None:
        print("\n".join(map(_describe, found)) or f"Nothing in {obj.name} has collided.")
        return
    choices = {_code(each, choice): choice for each in found for choice in each.choices}
    if code not in choices:
        raise NotFound(
            f"{obj.name} has no choice {code!r}, and may have changed since you looked. "
            "Leave the code out to list them."
        )
    choices[code].take()


@asynccontextmanager
async def noting_collisions(obj: LiveObject, follow: bool) -> AsyncIterator[None]:
    """Say on stderr what has collided: after the block, or if following, as it happens."""
    contested = Hooks.has(type(obj), "collisions")
    watching = asyncio.create_task(_watch(obj)) if follow and contested else None
    try:
        yield
    finally:
        if watching:
            watching.cancel()
    if not follow:
        await _note(obj, [])


async def _watch(obj: LiveObject) -> None:
    changed, noted = asyncio.Event(), list[str]()
    obj.subscribe(lambda _: changed.set())
    while True:
        changed.clear()
        noted = await _note(obj, noted)
        await changed.wait()
        await asyncio.sleep(_PAUSE_S)


async def _note(obj: LiveObject, noted: list[str]) -> list[str]:
    found = list(map(_describe, await Hooks(obj).collisions()))
    if fresh := [each for each in found if each not in noted]:
        more = f"\n…and {len(fresh) - _NOTED:,} more." * (len(fresh) > _NOTED)
        note("\n" + "\n".join(fresh[:_NOTED]) + more)
        note(f"To take a choice: muster settle {obj.id} CODE")
    return found


def _describe(collision: Collision) -> str:
    rows = [_indented(collision.summary)]
    for choice in collision.choices:
        text = "" if choice.text is None else f": {choice.text or '(nothing)'}"
        rows.append(f"  {_code(collision, choice)}  {_indented(choice.label + text)}")
    return "\n".join(rows)


def _indented(text: str) -> str:
    """Further lines are indented, so that no text can pass for a choice."""
    return "\n            ".join(map(printable, text.split("\n")))


def _code(collision: Collision, choice: Choice) -> str:
    """It follows from all that was listed, so it cannot choose what the user has not read."""
    return blake2b(repr((collision, choice)).encode(), digest_size=4).hexdigest()
