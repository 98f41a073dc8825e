"""Copies of objects, and of boards as templates."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from loro import Frontiers

from . import _limits as limits
from ._board import Board
from ._crdt import guarded
from ._errors import NotAllowed, NotFound
from ._object import LiveObject
from ._part import MergedPart
from ._ports import Wire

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
    """What people fill in (documents, tables, maps) is copied. Live things stay shared."""
    board = copy_object(team, original, name)
    assert isinstance(board, Board)
    copies: dict[str, LiveObject] = {}
    for tile in board.tiles.values():
        try:
            shown = await team.get(tile.object)
        except NotFound:
            continue
        still = all(isinstance(part, MergedPart) for part in shown._parts.values())
        still = still and "series" not in shown._offers  # readings are live, even if derived
        known = not shown.missing_plugin and not shown._binding._outdated
        if still and known and not isinstance(shown, Board):
            if shown.id not in copies:
                title = f"{shown.name} ({name})"[: limits.NAME_CHARS]
                copies[shown.id] = copy_object(team, shown, title)
            board._retarget(tile.id, copies[shown.id].id)
    for copy in copies.values():
        for wire in copy.wires:
            if wire.source in copies:
                copy._wires["/".join(Wire(copies[wire.source].id, wire.port))] = True
                del copy._wires["/".join(wire)]
    board._binding.merged.forget_steps()
    return board
