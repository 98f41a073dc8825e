"""What passes along a wire, and setting its filter."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from live_objects import wording
from live_objects._errors import MusterError, NotFound

from . import wiring
from .bookmarks import Bookmarks
from .filters import WireFilter, stored_form
from .hooks import Hooks
from .object import LiveObject
from .ports import Wire
from .queries import Description
from .units import conversion, other_units


async def channels_of(source: LiveObject, port: str) -> dict[str, str]:
    """The channels or columns that a filter can choose from, each with its unit."""
    if port == "rows":
        return {c.name: "" async for rows in source.read(port, False) for c in rows.columns}
    found = await Hooks(source).describe(port) if port == "series" else Description()
    return {name: each.unit for name, each in found.channels.items()}


async def describe_into(
    target: LiveObject, source: LiveObject, *, recent: bool = False
) -> Description:
    """A source's series, as it reaches `target` through the filter of their wire."""
    whole = await Hooks(source).describe("series", recent=recent)
    chosen = wiring.filter_of(target, Wire(source.id, "series"))
    return chosen._describe(whole, Hooks(source).shown_channel)


async def checked_filter(source: LiveObject, port: str, chosen: WireFilter) -> WireFilter:
    """As it is to be stored. A source that has sent nothing yet is trusted to fit it."""
    chosen = WireFilter(tuple(chosen.channels), tuple(chosen.units), chosen.word.strip())
    chosen._check(port)
    hooks = Hooks(source)
    known = await channels_of(source, port) if chosen.channels or chosen.units else {}
    shown = [n if n in known else hooks.shown_channel(n, "")[0] for n in chosen.channels]
    if known and (unknown := [name for name in shown if name not in known]):
        raise NotFound(f"{source.name} has no “{unknown[0]}”. Choose from: {_list(known)}.")
    units = [unit for name, unit in known.items() if name in shown or not shown]
    for wanted in chosen.units if known else ():
        if not any(conversion(unit, wanted) for unit in units):
            fitting = _list(other for unit in units for other in other_units(unit))
            hint = f"Choose from: {fitting}." if fitting else "They have no unit that converts."
            raise MusterError(f"No channel on this wire can be given in {wanted}. {hint}")
    return replace(chosen, channels=tuple(map(hooks.published_channel, shown)))


async def set_filter(target: LiveObject, wire: Wire, chosen: WireFilter) -> None:
    """Replace a wire's filter, for everybody. An empty one removes it."""
    source = await target.team.get(wire.source)
    if store_filter(target, wire, await checked_filter(source, wire.port, chosen)):
        await renew_bookmarks(target, wire)


def store_filter(target: LiveObject, wire: Wire, chosen: WireFilter) -> bool:
    """One that has been checked, whatever its source holds now. False if it was there."""
    target._binding.require()
    if wire not in target.wires:
        raise NotFound(f"That wire to {target.name} has been removed.")
    if chosen == wiring.filter_of(target, wire):
        return False
    target._wires["/".join(wire)] = stored_form(chosen)
    target.record("filter wire", source=wire.source, filter=str(chosen)[:200])
    return True


async def renew_bookmarks(target: LiveObject, wire: Wire) -> None:
    """At once, or what comes before a teammate gets round to it would be passed over."""
    source = await target.team.get(wire.source)
    for name, part in target._parts.items():
        if isinstance(part, Bookmarks):
            await getattr(target, name)._renew(source, wire.port)


def _list(names: Iterable[str]) -> str:
    return wording.one_line(", ".join(list(dict.fromkeys(names))[:20]))
