"""Copies of objects, and of boards as templates."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from loro import Frontiers

from . import _limits as limits
from ._board import Board
from ._collections import Map
from ._crdt import guarded
from ._errors import NotAllowed
from ._object import LiveObject

if TYPE_CHECKING:
    from ._team import Team


def copy_object(team: Team, original: LiveObject, name: str) -> LiveObject:
    """A new object with the same merged state and files, and empty logs."""
    if original._binding._outdated:
        raise NotAllowed("A newer plugin wrote this object. Update yours to copy it.")
    original.flush()
    source = original._binding.merged.document
    source.commit()
    copy: LiveObject = team.create(original.type, name)
    state = guarded(source.diff, Frontiers(), source.oplog_frontiers)  # type: ignore[no-untyped-call]
    merged = copy._binding.merged
    merged.replay(partial(merged.document.apply_diff, state))
    merged.forget_steps()
    listing = original._binding.peer.catalog.get(original._binding.id)
    for ref in list(listing.blobs if listing else ()):
        copy.attach(ref)
    return copy


async def copy_board(team: Team, original: Board, name: str) -> LiveObject:
    """For the next run or exercise: what belongs to the board is copied, and the rest shared."""
    originals = await _belongings(team, original)
    originals += await _dependants(team, originals)
    board, copies = copy_object(team, original, name), dict[str, LiveObject]()
    for obj in originals:
        stem = obj.name.removesuffix(f" ({original.name})")
        # Commands publish by name, so the name goes to the copy, and with it the next run.
        takes_name = team._plugins.sources(obj.type) and await _vacate(team, stem, obj, original)
        copies[obj.id] = copy_object(team, obj, stem if takes_name else _named_after(stem, board))
    ids = {key: copy.id for key, copy in copies.items()}
    for copy in (board, *copies.values()):
        _redirect(copy, ids)
    for obj in originals:
        await copies[obj.id].start_afresh(obj)
    for copy in (board, *copies.values()):
        copy._binding.merged.forget_steps()
    return board


async def _vacate(team: Team, name: str, obj: LiveObject, board: Board) -> bool:
    """Rename the last run's source after its board. False if the name is something else's."""
    if obj.name == name:
        obj.name = _named_after(name, board)
        return True
    for info in team.objects():
        if info.type == "board":
            for held in await _belongings(team, other := await team.get(info.id)):
                if (held.name, held.type) == (name, obj.type):
                    held.name = _named_after(name, other)
    return all(info.name != name for info in team.objects())


def _named_after(stem: str, board: LiveObject) -> str:
    return f"{stem} ({board.name})"[: limits.NAME_CHARS]


async def _belongings(team: Team, board: Board) -> list[LiveObject]:
    """Of the objects on a board, and of those that are wired into them."""
    unseen = {info.id for info in team.objects() if info.type != "board"}
    found, waiting = [], [tile.object for tile in board.tiles.values()]
    while waiting:
        if (key := waiting.pop(0)) in unseen:
            unseen.remove(key)
            obj = await team.get(key)
            if _can_copy(obj) and obj.belongs_to_board():
                found.append(obj)
                waiting += (wire.source for wire in obj.wires)
    return found


async def _dependants(team: Team, copied: list[LiveObject]) -> list[LiveObject]:
    """Rules and formulas that name what is copied, on whatever board: no copy goes unwatched."""
    ids, others = {obj.id for obj in copied}, []
    for info in team.objects():
        kind = team._plugins.type(info.type)
        acts = kind and kind.accepts and (kind.always_open or "series" in kind._offers)
        if acts and info.id not in ids and _can_copy(obj := await team.get(info.id)):
            others.append(obj)
    found = []
    while dependant := next((obj for obj in others if _names_any(obj, ids)), None):
        others.remove(dependant)
        found.append(dependant)
        ids.add(dependant.id)
    return found


def _can_copy(obj: LiveObject) -> bool:
    return not obj.missing_plugin and not obj._binding._outdated


def _maps(obj: LiveObject) -> Iterator[Map]:
    yield obj._wires
    yield from (getattr(obj, name) for name, part in obj._parts.items() if isinstance(part, Map))


def _names_any(obj: LiveObject, ids: set[str]) -> bool:
    values = [value for part in _maps(obj) for value in part.values()]
    return bool(_redirected(values, dict.fromkeys(ids, "")) != values)


def _redirect(obj: LiveObject, ids: Mapping[str, str]) -> None:
    """Make its wires and settings point at the copies."""
    for part in _maps(obj):
        for key, value in dict(part).items():
            new_key, new_value = _redirected([key, value], ids)
            if new_key != key:
                del part[key]
            if (new_key, new_value) != (key, value):
                part[new_key] = new_value


def _redirected(value: Any, ids: Mapping[str, str]) -> Any:
    """Ids are long and random, so one that stands alone or between slashes is no coincidence."""
    if isinstance(value, str):
        return "/".join(ids.get(step, step) for step in value.split("/"))
    if isinstance(value, list):
        return [_redirected(each, ids) for each in value]
    if isinstance(value, dict):
        return {_redirected(key, ids): _redirected(each, ids) for key, each in value.items()}
    return value
