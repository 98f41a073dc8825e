"""Why one object cannot be wired into another, and what would work instead."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .object import LiveObject

_CARRIES = {"series": "readings", "frames": "video"}


def misfit(target: LiveObject, source: LiveObject) -> str | None:
    if source.id == target.id:
        return "An object cannot be wired to itself."
    if lacking := [each for each in (source, target) if each.missing_plugin]:
        return lack_of_plugin(lacking[0])
    if target.accepts and source.offered() and target._fitting_port(source) is not None:
        return None
    if not target.accepts:
        why = f"{target.name} takes no input."
    elif not source.offered():
        why = f"{source.name} has nothing to send."
    else:
        takes, gives = _words(target.accepts, "or"), _words(source.offered(), "and")
        why = f"{target.name} takes {takes}, but {source.name} gives {gives}."
    return " ".join(filter(None, [why, _advice(target, source)]))


def lack_of_plugin(obj: LiveObject) -> str:
    return f"{obj.name} is a {obj.type}, and no plugin for that is installed here."


def _advice(target: LiveObject, source: LiveObject) -> str:
    plugins = target.team.plugins

    def fits(offered: Collection[str], accepts: Collection[str]) -> bool:
        return any(plugins._route(offered, port) for port in accepts)

    kinds = [kind for kind in plugins.types() if kind.type != source.type]
    if takers := [kind.label for kind in kinds if fits(source.offered(), kind.accepts)]:
        return f"{source.name} can be wired into: {_words(sorted(takers), 'or')}."
    if givers := [k.label for k in plugins.types() if fits(k._offers, target.accepts)]:
        return f"{target.name} can take from: {_words(sorted(givers), 'or')}."
    return "A document or a chat can show it." if source.type != "board" else ""


def _words(names: Iterable[str], joint: str) -> str:
    *most, last = (_CARRIES.get(name, name) for name in names)
    return f"{', '.join(most)} {joint} {last}" if most else last
