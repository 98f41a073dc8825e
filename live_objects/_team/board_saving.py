"""Saving a board as a file that any team can open.

Each object is shaped as a template would shape it, but on a draft, so the team is left as it was.
"""

from __future__ import annotations

import tempfile
from collections.abc import AsyncIterator, Collection
from functools import partial
from typing import Any

import msgspec

from live_objects._callbacks import log
from live_objects._crdt.documents import new_document
from live_objects._encoding import encode
from live_objects._errors import MusterError
from live_objects._objects.board import Board
from live_objects._objects.hooks import Hooks
from live_objects._objects.object import LiveObject
from live_objects._parts.items import Items

from .board_format import Held, id_in_file, pack
from .plain_state import State, state_of
from .template_plan import Fate, Planned, attachments, plan_file, redirected

_CHUNK_BYTES = 1 << 20


def write(board: Board, follow: bool) -> AsyncIterator[bytes]:
    """As a `Writer`."""
    if follow:
        raise MusterError("A board's file cannot be followed.")
    return write_board(board)


async def write_board(
    board: Board, keep: Collection[str] | None = None, logs: bool = False
) -> AsyncIterator[bytes]:
    """`keep` is the objects that bring their content, by default all that the board shows."""
    team, host = board.team, board._binding.host
    team.flush()
    plan = [each for each in await plan_file(board, keep) if each.fate is not Fate.LEFT_OUT]
    objects = [board, *(each.object for each in plan)]
    places = {obj.id: id_in_file(at) for at, obj in enumerate(objects)}
    ids = {info.id: "" for info in (*team.objects(), *team.objects(trashed=True))} | places
    layout = _draft(board)
    layout._forget_all_but(set(places))
    held = [await _held(board, _state(layout), [], ids)]
    for each in plan:
        try:
            held.append(await _hold(each, ids, places, logs))
        except Exception as error:
            log.exception("The %s plugin failed to shape a copy for a file", each.object.type)
            raise MusterError(f"“{each.object.name}” cannot go in the file: {error}") from error
    files = {}
    for each_held in held:
        for ref in each_held.files:
            if team.blobs.progress(ref) < 1 and not team.peers:
                raise MusterError(f"A file in “{each_held.name}” has not reached this laptop yet.")
            files[ref] = await team.blobs.path(ref)
    with tempfile.TemporaryFile() as out:
        await host.offload(partial(pack, held, files, out))
        out.seek(0)
        while chunk := await host.offload(partial(out.read, _CHUNK_BYTES)):
            yield chunk


async def _hold(planned: Planned, ids: dict[str, str], places: dict[str, str], logs: bool) -> Held:
    original, fate = planned.object, planned.fate
    draft = _draft(original, empty=fate is Fate.EMPTY)
    if fate is Fate.EMPTY:
        draft._wires.update(original._wires)
    elif fate is Fate.AFRESH:
        await draft.start_afresh(LiveObject._copy(original, _document(original)))
    state = _state(draft)
    if fate is Fate.SHARED and not planned.kept:
        state = state.about(places)
    carried = await Hooks(original).pack_logs() if logs and planned.kept else []
    return await _held(original, state, carried, ids, shared=fate is Fate.SHARED)


def standing_state(obj: LiveObject) -> State:
    """Its merged state, less what is kept only for undo."""
    return _state(_draft(obj))


def _document(obj: LiveObject) -> Any:
    obj._binding.merged.document.commit()
    return obj._binding.merged.document.fork()


def _draft(obj: LiveObject, *, empty: bool = False) -> Any:
    draft = LiveObject._copy(obj, new_document() if empty else _document(obj))
    draft._binding.is_draft = True
    return draft


def _state(draft: LiveObject) -> State:
    Hooks(draft).leave_team()
    for name, part in draft._parts.items():
        if isinstance(part, Items):
            getattr(draft, name)._forget_deleted()
    draft.flush()
    return state_of(draft._binding.merged.document)


async def _held(
    obj: LiveObject, state: State, logs: list[Any], ids: dict[str, str], *, shared: bool = False
) -> Held:
    binding = obj._binding
    members = {each.id for each in binding.membership.members.values()}

    def for_strangers() -> tuple[State, list[Any], bytes]:
        fields = msgspec.structs.astuple(state.pointing_at(ids))
        both = _anonymous([fields, redirected(logs, ids)], members)
        return msgspec.convert(both[0], State), both[1], encode(both)

    state, logs, said = await binding.host.offload(for_strangers)
    # One that was replaced or deleted stays attached, and nothing names it.
    files = [ref for ref in attachments(obj) if ref.encode() in said]
    version = max(obj.version, binding.listing.version if binding.listing else 1)
    return Held(obj.type, obj.name, version, state, logs, files, shared)


def _anonymous(value: Any, members: set[str]) -> Any:
    """Without members' ids, or the name in a record that is signed with one, as a tick is."""
    if isinstance(value, str):
        return "" if value in members else value
    if isinstance(value, list | tuple):
        return [_anonymous(each, members) for each in value]
    if isinstance(value, dict):
        signers = [key for key, each in value.items() if isinstance(each, str) and each in members]
        blank = (*signers, "name", "author") if signers else ()
        return {
            key: None if key in blank else _anonymous(each, members)
            for key, each in sorted(value.items())
            if members.isdisjoint(key.split("/"))
        }
    return value
