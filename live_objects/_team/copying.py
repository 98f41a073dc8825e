"""Copies of objects, and of boards as templates."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import partial

from loro import Frontiers, LoroDoc

from live_objects import _limits as limits
from live_objects._callbacks import log
from live_objects._crdt.documents import guarded
from live_objects._errors import MusterError, NotAllowed
from live_objects._objects.board import Board
from live_objects._objects.hooks import Hooks
from live_objects._objects.object import LiveObject

from .plain_state import state_of
from .template_plan import Fate, Planned, attachments, maps_of, plan_template


def copy_object(original: LiveObject, name: str) -> LiveObject:
    """A new object with the same merged state and files, and empty logs."""
    if original._binding.outdated:
        raise NotAllowed("A newer plugin wrote this object. Update yours to copy it.")
    copy: LiveObject = original.team.create(original.type, name)
    _fill(copy, original)
    for ref in attachments(original):
        copy.attach(ref)
    return copy


async def copy_board(original: Board, name: str, kept: Collection[str]) -> LiveObject:
    """For a new case: the layout, with only the structure of each object that is not `kept`."""
    team, plan = original.team, await plan_template(original, kept)
    board, copies = team.create(Board, name), dict[str, LiveObject]()
    for obj in (each.object for each in plan if each.fate.copied):
        stem = obj.name.removesuffix(f" ({original.name})")
        # Commands publish by name, so the name goes to the copy, and with it the next run.
        takes_name = team.plugins.sources(obj.type) and await _vacate(stem, obj, original)
        copies[obj.id] = team.create(obj.type, stem if takes_name else _named_after(stem, board))
    ids = {key: copy.id for key, copy in copies.items()}
    left_out = {each.object.id for each in plan if each.fate is Fate.LEFT_OUT}
    present = {info.id for info in team.objects()} - left_out
    with _drafting(board):
        _fill(board, original)
        board._forget_all_but(present)
        _redirect(board, ids)
    shown = {tile.object for tile in original.tiles.values()}
    shown.update(key for each in plan for key in Hooks(each.object).embedded())
    with board.beyond_undo():
        for each in plan:
            if each.needs_tile and each.object.id not in shown:
                board.place(copies[each.object.id])
    failed = []
    copied = {each.object.id: each for each in plan if each.fate.copied}
    wired = {key: [wire.source for wire in each.object.wires] for key, each in copied.items()}
    for each in (copied[key] for key in sources_first(wired)):
        try:
            await _make_counterpart(each, copies[each.object.id], ids, present)
        except Exception:
            log.exception("The %s plugin failed to start a copy afresh", each.object.type)
            failed.append(f"“{copies[each.object.id].name}”")
    if failed:
        raise MusterError(
            f"“{board.name}” is made, but a plugin failed, so these are empty: {', '.join(failed)}."
        )
    return board


async def _make_counterpart(
    planned: Planned, copy: LiveObject, ids: Mapping[str, str], present: Collection[str]
) -> None:
    original = planned.object
    with _drafting(copy):
        if planned.fate is Fate.EMPTY:
            copy._wires.update(original._wires)
        else:
            _fill(copy, original)
        for wire in copy.wires:
            if wire.source not in present:
                del copy._wires["/".join(wire)]
        absent = (info.id for info in copy.team.objects() if info.id not in present)
        left_out = (*absent, *(key for key in Hooks(original).embedded() if key not in present))
        _redirect(copy, {**ids, **dict.fromkeys(left_out, "")})
        if planned.fate is Fate.AFRESH:
            await copy.start_afresh(original)
    state = str(copy._binding.merged.document.get_deep_value())
    for ref in attachments(original):
        if planned.fate is Fate.WHOLE or ref in state:
            copy.attach(ref)


@contextmanager
def _drafting(obj: LiveObject) -> Iterator[None]:
    """Only the outcome of the block is stored, so what it deletes is in no history or `.live` file.

    Its edits are made under another loro peer's id, and only this peer's own are ever written out.
    """
    merged = obj._binding.merged
    obj._binding.replica.flush()
    draft = merged.document
    start = draft.oplog_frontiers
    draft.peer_id ^= 1
    try:
        yield
        obj.flush()
    finally:
        merged.start_over()
    _apply(obj, draft, start)


def _fill(copy: LiveObject, original: LiveObject) -> None:
    original.flush()
    fill_from(copy, original._binding.merged.document)


def fill_from(copy: LiveObject, document: LoroDoc) -> None:
    _apply(copy, document, Frontiers())  # type: ignore[no-untyped-call]


def _apply(obj: LiveObject, source: LoroDoc, since: Frontiers) -> None:
    source.commit()
    state, merged = guarded(source.diff, since, source.oplog_frontiers), obj._binding.merged
    merged.replay(partial(merged.document.apply_diff, state))
    merged.forget_steps()


def sources_first(sources: Mapping[str, Collection[str]]) -> Iterator[str]:
    """So that a rule starts afresh on a feed that is ready. In a loop, any may be first."""
    waiting = dict(sources)
    while waiting:
        ready = (key for key, wired in waiting.items() if waiting.keys().isdisjoint(wired))
        del waiting[key := next(ready, next(iter(waiting)))]
        yield key


async def _vacate(name: str, obj: LiveObject, board: Board) -> bool:
    """Rename the last run's source after its board. False if the name is something else's."""
    if obj.name == name:
        obj.name = _named_after(name, board)
        return True
    team = board.team
    for info in team.objects():
        if info.type == "board":
            for held in await plan_template(other := await team.get(info.id)):
                if held.fate.copied and (held.object.name, held.object.type) == (name, obj.type):
                    held.object.name = _named_after(name, other)
    return all(info.name != name for info in team.objects())


def _named_after(stem: str, board: LiveObject) -> str:
    return f"{stem} ({board.name})"[: limits.NAME_CHARS]


def _redirect(obj: LiveObject, ids: Mapping[str, str]) -> None:
    """Make its wires, embeds and settings point at the copies."""
    document, merged = obj._binding.merged.document, obj._binding.merged
    was = state_of(document)
    now = was.pointing_at(ids)
    maps = {part._name: part for part in maps_of(obj)}
    for name, entries in was.maps.items():
        changed = {key: each for key, each in now.maps[name].items() if entries.get(key) != each}
        if part := maps.get(name):  # which also settles its rivals
            for key in entries.keys() - now.maps[name].keys():
                del part[key]
            part.update(changed)
        else:
            for key, value in changed.items():
                merged.replay(partial(document.get_map(name).insert, key, value))
    for name, items in now.lists.items():
        for at, item in enumerate(items):
            if item != was.lists[name][at]:
                merged.replay(partial(document.get_movable_list(name).set, at, item))
    for name, runs in now.texts.items():
        end = 0
        for (text, styles), (_, before) in zip(runs, was.texts[name], strict=True):
            start, end = end, end + len(text)
            for style in (style for style in styles if styles[style] != before.get(style)):
                mark = document.get_text(name).mark
                merged.replay(partial(mark, start, end, style, styles[style]))
