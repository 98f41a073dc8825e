"""Finding an object or a member by what a user typed."""

from __future__ import annotations

import asyncio
import re
from collections.abc import Sequence
from contextlib import suppress

from live_objects._callbacks import log
from live_objects._errors import Ambiguous, NotFound
from live_objects._roster.membership import Member
from live_objects._storage.entries import make_log_id
from live_objects._sync.barrier import Barrier
from live_objects._sync.catalog import LOG_ID, Catalog

from .object import LiveObject


def id_of(given: LiveObject | Member | str) -> str:
    return given if isinstance(given, str) else given.id


def find_object(catalog: Catalog, name: str) -> bytes | None:
    """By id or name. Of several with one name, the newest that is not in the trash."""
    named = catalog.named(name)
    return named[-1] if named else None


def choose_object(catalog: Catalog, name: str, prefer: bytes | None = None) -> bytes:
    """The one object that a name means. A member who gives a name again means the newest by it.

    Between several members' objects it chooses only that of the member `prefer`.
    """
    named = catalog.named(name) or [require_object(catalog, name)]
    if len(named) == 1:
        return named[0]
    namers = {each: listing.namer for each in named if (listing := catalog.get(each))}
    by_several = len(set(namers.values())) > 1
    fitting = [each for each in named if namers[each] == prefer] if by_several else named
    if not fitting:
        raise _ambiguity(catalog, name, named)
    others = ", ".join(each.hex() for each in named if each != fitting[-1])
    which = "your own" if len(fitting) < len(named) else "the newest"
    log.warning("This is %s %s. The others' ids: %s.", which, name, others)
    return fitting[-1]


def _ambiguity(catalog: Catalog, name: str, named: Sequence[bytes]) -> Ambiguous:
    infos = map(catalog.info, named)
    choices = ", ".join(f"{each.id} ({each.creator.name}'s {each.type})" for each in infos)
    return Ambiguous(f"{len(named)} objects are called {name}. Give one's id: {choices}.")


def require_object(catalog: Catalog, name: str) -> bytes:
    if (found := find_object(catalog, name)) is not None:
        return found
    if any(each.name == name for _, each in catalog.items()):
        raise NotFound(f"{name} is in the trash. `muster restore` brings it back.")
    raise NotFound(f"This team has no object called {name!r}. `muster ls` lists them.")


def set_trashed(catalog: Catalog, name: str, trashed: bool) -> None:
    named = catalog.named(name, not trashed)
    if len(named) > 1:
        raise _ambiguity(catalog, name, named)
    if not named:
        require_object(catalog, name)
    elif catalog.info(named[0]).trashed != trashed:
        catalog.set_trashed(named[0], trashed)


async def await_object(
    catalog: Catalog, barrier: Barrier, name: str, timeout: float | None
) -> None:
    """Wait for an object to arrive, and for what teammates nearby have added to it."""
    with suppress(TimeoutError):
        async with asyncio.timeout(timeout):
            await barrier.caught_up(LOG_ID)
            while (found := find_object(catalog, name)) is None:
                await catalog.changed.next()
            await barrier.caught_up(make_log_id(found))


def require_member(members: Sequence[Member], name: str) -> Member:
    found = [each for each in members if each.id == name]
    alike = re.compile(rf"{re.escape(name.casefold())}( \(\d+\))?")
    found = found or [each for each in members if alike.fullmatch(each.name.casefold())]
    if len(found) > 1:
        ids = ", ".join(f"{each.id} for {each.name}" for each in found)
        raise Ambiguous(f"Several members are called {name}. Give one's id: {ids}.")
    if not found:
        raise NotFound(f"No member is called {name!r}. `muster members` lists them.")
    return found[0]
