"""What becomes of each object when a board is copied as a template, or saved as a file."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any

from live_objects._objects.board import Board
from live_objects._objects.hooks import Hooks
from live_objects._objects.object import LiveObject
from live_objects._objects.traits import Traits
from live_objects._parts.collections import Map
from live_objects._parts.part import MergedPart
from live_objects._plugin.registry import Plugins


class Fate(Enum):
    AFRESH = auto()  # a copy that its type has cleared of the old case
    EMPTY = auto()  # a new object with only its wires, as its type does not say what is structure
    WHOLE = auto()
    SHARED = auto()
    LEFT_OUT = auto()

    @property
    def copied(self) -> bool:
        return self in (Fate.AFRESH, Fate.EMPTY, Fate.WHOLE)


@dataclass(frozen=True)
class Planned:
    object: LiveObject
    usual: Fate
    if_kept: Fate
    kept: bool
    """Whether the user has asked to keep its content."""

    @property
    def fate(self) -> Fate:
        return self.if_kept if self.kept else self.usual

    @property
    def needs_tile(self) -> bool:
        """Its copy acts by itself, as a rule does, so it must not be out of sight."""
        return self.fate.copied and acts_alone(self.object)


def acts_alone(obj: LiveObject) -> bool:
    return obj.always_open and obj.belongs_to_board() and not Traits.of(obj).own_content


async def plan_template(board: Board, keep: Collection[str] = ()) -> list[Planned]:
    """The objects on a board, what their copies hold or are wired to, and what watches those."""
    return await _gather(board, keep, for_file=False)


async def plan_file(board: Board, keep: Collection[str] | None = None) -> list[Planned]:
    """The same, and whatever else those need in another team, as a rule needs the Alerts.

    Unless `keep` says which, all that the board shows or is fed by brings its content.
    """
    team = board.team
    plan = await _gather(board, keep, for_file=True)
    ids = {each.object.id for each in plan if each.fate is not Fate.LEFT_OUT}
    for info in (*team.objects(), *team.objects(trashed=True)):
        kind = team.plugins.type(info.type)
        if kind and kind.belongs_to_board is not LiveObject.belongs_to_board and info.id not in ids:
            obj = await team.get(info.id)
            if not obj.belongs_to_board() and any(wire.source in ids for wire in obj.wires):
                plan.append(_decide_for_file(obj, False))
    return plan


async def _gather(board: Board, keep: Collection[str] | None, *, for_file: bool) -> list[Planned]:
    team, decide = board.team, _decide_for_file if for_file else _decide
    unseen = {info.id for info in team.objects() if info.type != "board"}
    plan, waiting = list[Planned](), [tile.object for tile in board.tiles.values()]
    kept, on_board = set(keep or ()), set(waiting)

    async def take_waiting(all_kept: bool) -> None:
        while waiting:
            if (key := waiting.pop(0)) in unseen:
                unseen.remove(key)
                plan.append(planned := decide(await team.get(key), all_kept or key in kept))
                if planned.fate.copied:
                    inside = Hooks(planned.object).embedded()
                    waiting.extend((*(wire.source for wire in planned.object.wires), *inside))
                    # A text's own pictures and tables are part of its content. In a file, which
                    # others will read, each is a choice of its own.
                    if planned.kept and not for_file:
                        kept.update(set(inside) - on_board)

    await take_waiting(keep is None)

    # Rules and formulas that name what is copied, on whatever board: no copy goes unwatched.
    copied = {each.object.id for each in plan if each.fate.copied}
    others = [
        decide(await team.get(info.id), info.id in kept)
        for info in team.objects()
        if info.id in unseen and _watches(team.plugins, info.type)
    ]
    others = [each for each in others if each.fate.copied]
    while found := next((each for each in others if _names_any(each.object, copied)), None):
        others.remove(found)
        plan.append(found)
        unseen.remove(found.object.id)
        copied.add(found.object.id)
        if for_file:  # in this team, its other inputs are there already
            waiting.extend(wire.source for wire in found.object.wires)
    await take_waiting(False)
    return plan


async def what_stops(plan: Iterable[Planned]) -> list[str]:
    """What the user must be told of the originals. Ask before the copy is made."""
    said = [await Hooks(each.object).template_stops() for each in plan if each.fate is Fate.AFRESH]
    return list(dict.fromkeys(filter(None, said)))


def _decide(obj: LiveObject, kept: bool) -> Planned:
    if obj.missing_plugin or obj._binding.outdated:  # so nothing here can tell what is in it
        usual, if_kept = Fate.LEFT_OUT, Fate.SHARED
    elif not obj.belongs_to_board():
        usual = if_kept = Fate.SHARED
    else:
        traits = Traits.of(obj)
        knows_how = traits.template_keeps or type(obj).start_afresh is not LiveObject.start_afresh
        holds_files = bool(attachments(obj)) and not traits.template_keeps
        usual = Fate.LEFT_OUT if holds_files else Fate.AFRESH if knows_how else Fate.EMPTY
        if _watches(obj.team.plugins, obj.type):  # shared, it would go on watching the old case
            if_kept = usual if usual is Fate.AFRESH else Fate.WHOLE
        else:
            merges = all(isinstance(part, MergedPart) for part in obj._parts.values())
            if_kept = Fate.WHOLE if merges or not traits.logs_are_content else Fate.SHARED
    return Planned(obj, usual, if_kept, kept)


def _decide_for_file(obj: LiveObject, kept: bool) -> Planned:
    """Another team can share nothing with this one."""
    planned = _decide(obj, kept)
    return planned if planned.usual is Fate.SHARED else replace(planned, if_kept=Fate.WHOLE)


def _watches(plugins: Plugins, type: str) -> bool:
    """Whether all that a type holds is worked out from other objects, as with a rule."""
    kind = plugins.type(type)
    if kind is None or not kind.accepts or plugins.sources(type) or Traits.of(kind).own_content:
        return False
    return kind.always_open or "series" in kind._offers


def attachments(obj: LiveObject) -> list[str]:
    listing = obj._binding.listing
    return list(listing.blobs) if listing else []


def maps_of(obj: LiveObject) -> Iterator[Map]:
    yield obj._wires
    yield from (getattr(obj, name) for name, part in obj._parts.items() if isinstance(part, Map))


def _names_any(obj: LiveObject, ids: set[str]) -> bool:
    values = [value for part in maps_of(obj) for value in part.values()]
    return bool(redirected(values, dict.fromkeys(ids, "")) != values)


def redirected(value: Any, ids: Mapping[str, str]) -> Any:
    """Ids are long and random, so one that stands alone or between slashes is no coincidence."""
    if isinstance(value, str):
        return "/".join(ids.get(step, step) for step in value.split("/"))
    if isinstance(value, list):
        return [redirected(each, ids) for each in value]
    if isinstance(value, dict):
        return {redirected(key, ids): redirected(each, ids) for key, each in value.items()}
    return value


def redirected_entries(entries: Mapping[str, Any], ids: Mapping[str, str]) -> dict[str, Any]:
    """Less those whose key names an object that is left out, whose new id is empty."""
    return {
        redirected(key, ids): redirected(value, ids)
        for key, value in entries.items()
        if all(ids.get(step) != "" for step in key.split("/"))
    }
