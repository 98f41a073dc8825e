"""Finding an object or a member by what a user typed."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from . import _catalog
from ._callbacks import wait_for_event
from ._catalog import Catalog
from ._entries import lane_id
from ._errors import MusterError, NotFound
from ._membership import Member
from ._peer import LocalPeer

if TYPE_CHECKING:
    from ._object import LiveObject


def id_of(given: LiveObject | Member | str) -> str:
    return given if isinstance(given, str) else given.id


def find_object(catalog: Catalog, name: str) -> bytes | None:
    """By id or name. Of several with one name, the newest that is not in the trash."""
    with suppress(ValueError):
        if catalog.get(object_id := bytes.fromhex(name)):
            return object_id
    named = [key for key, each in catalog.items() if each.name == name and not each.trashed]
    return named[-1] if named else None


def require_object(catalog: Catalog, name: str) -> bytes:
    if (found := find_object(catalog, name)) is not None:
        return found
    if any(each.name == name for _, each in catalog.items()):
        raise NotFound(f"{name} is in the trash. `muster restore` brings it back.")
    raise NotFound(f"This team has no object called {name!r}. `muster ls` lists them.")


async def await_object(peer: LocalPeer, name: str, timeout: float | None) -> None:
    """Wait for an object to arrive, and for what teammates nearby have added to it."""
    changed = asyncio.Event()
    stop = peer.catalog.changed.add(lambda _: changed.set())
    try:
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                await peer.caught_up(_catalog.LANE)
                while (found := find_object(peer.catalog, name)) is None:
                    await wait_for_event(changed, None)
                await peer.caught_up(lane_id(found))
    finally:
        stop()


def require_member(members: Sequence[Member], name: str) -> Member:
    found = [each for each in members if each.id == name]
    found = found or [each for each in members if each.name.casefold() == name.casefold()]
    if len(found) > 1:
        ids = ", ".join(each.id for each in found)
        raise MusterError(f"Several members are called {name}. Give one's id: {ids}.")
    if not found:
        raise NotFound(f"No member is called {name!r}. `muster members` lists them.")
    return found[0]
