"""What becomes of each object when a board is copied as a template."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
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
        return self.fate.copied and self.object.always_open


async def plan_template(board: Board, keep: Collection[str] = ()) -> list[Planned]:
    """The objects on a board, what their copies hold or are wired to, and what watches those."""
    team = board.team
    unseen = {info.id for info in team.objects() if info.type != "board"}
    plan, waiting = list[Planned](), [tile.object for tile in board.tiles.values()]
    keep, on_board = set(keep), set(waiting)
    while waiting:
        if (key := waiting.pop(0)) in unseen:
            unseen.remove(key)
            plan.append(planned := _decide(await team.get(key), key in keep))
            if planned.fate.copied:
                inside = Hooks(planned.object).embedded()
                waiting += (*(wire.source for wire in planned.object.wires), *inside)
                if planned.kept:  # a text's own pictures and tables are part of its content
                    keep.update(set(inside) - on_board)

    # Rules and formulas that name what is copied, on whatever board: no copy goes unwatched.
    copied = {each.object.id for each in plan if each.fate.copied}
    others = [
        _decide(await team.get(info.id), info.id in keep)
        for info in team.objects()
        if info.id in unseen and _watches(team.plugins, info.type)
    ]
    others = [each for each in others if each.fate.copied]
    while found := next((each for each in others if _names_any(each.object, copied)), None):
        others.remove(found)
        plan.append(found)
        copied.add(found.object.id)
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


def _watches(plugins: Plugins, type: str) -> bool:
    """Whether all that a type holds is worked out from other objects, as with a rule."""
    kind = plugins.type(type)
    if kind is None or not kind.accepts or plugins.sources(type):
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
