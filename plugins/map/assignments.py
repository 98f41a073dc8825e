"""What wired rows say of a map's segments: who has each, and how far they are with it."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from live_objects import HeldRows, wording
from plugins.map import limits
from plugins.map.features import COLOURS, Assignment, read_colour

NEEDED = "columns called Segment and State"
SEGMENT = ("segment", "sector", "division", "zone")
STATE = ("state", "status")
UNIT = ("unit", "team", "crew", "callsign")
# Of several rows for one segment, the first of these is shown. None is any other state.
_STATES = {
    "needs help": "red",
    "overdue": "red",
    "out": "orange",
    "planned": "blue",
    None: "magenta",
    "done": "green",
}


def title_among(titles: Iterable[str], names: Sequence[str]) -> str:
    return next((t for name in names for t in titles if t.strip().casefold() == name), "")


def fits(titles: Sequence[str]) -> bool:
    return bool(title_among(titles, SEGMENT) and title_among(titles, STATE))


def read(held: HeldRows, names: Collection[str]) -> Iterator[tuple[str, Assignment]]:
    """Each segment that a row names."""
    titles = [column.name for column in held.columns]
    columns = [title_among(titles, each) for each in (SEGMENT, STATE, UNIT, ("colour", "color"))]
    for row in held.rows.values() if fits(titles) else ():
        cell, state, unit, colour = (
            wording.one_line(row.get(title, "")[: limits.NAME_CHARACTERS]).strip()
            for title in columns
        )
        found = Assignment(
            state, unit, read_colour(colour) or COLOURS[_STATES[kind_of_state(state)]]
        )
        for name in names_in(cell, names):
            yield name, found


def names_in(cell: str, names: Collection[str]) -> list[str]:
    """A name that is among `names` may have a comma in it."""
    parts = [cell] if cell.casefold() in names else re.split("[,;]", cell)
    return [name.strip() for name in parts if name.strip()]


def foremost(named: Iterable[tuple[str, Assignment]]) -> dict[str, Assignment]:
    """One for each name in lower case, with all the units that are in that state."""
    rows = defaultdict(list)
    for name, each in named:
        rows[name.casefold()].append(each)
    chosen = {}
    for name, found in rows.items():
        first = min(found, key=lambda each: (list(_STATES).index(kind_of_state(each.state)), each))
        units = {
            each.unit for each in found if kind_of_state(each.state) == kind_of_state(first.state)
        }
        chosen[name] = first._replace(unit=", ".join(sorted(units - {""})))
    return chosen


def kind_of_state(state: str) -> str | None:
    words = state.casefold() or "planned"
    return next((kind for kind in _STATES if kind and re.match(rf"{kind}\b", words)), None)
