"""What wired rows say of a map's segments: who has each, and how far they are with it."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from live_objects import Column, HeldRows, read_quantity, wording
from plugins.map import limits
from plugins.map.features import COLOURS, Assignment, read_colour

NEEDED = "columns called Segment and State"
SEGMENT = ("segment", "sector", "division", "zone")
STATE = ("state", "status")
UNIT = ("unit", "team", "crew", "callsign")
EVERY = ("every", "interval")
_SHORTEST_S, _LONGEST_S = 1.0, 7 * 86_400.0
_SPELT_OUT = re.compile(
    r"(?i)(?<![a-z])(?:(m)(?:ins?|inutes?)?|(h)(?:rs?|ours?)|(s)ec(?:ond)?s?)\.?$"
)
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


def interval_s(text: str, column: Column) -> float | None:
    """Between check-ins. A bare number is in its column's unit, or else in minutes."""
    text = _SPELT_OUT.sub(lambda m: "min" if m[1] else (m[2] or m[3]).lower(), text.strip())
    number, unit = read_quantity(text, comma=column.comma) or (0, "")
    seconds, unit = read_quantity(f"{number} {unit or column.unit or 'min'}", unit="s") or (0, "")
    return seconds if unit == "s" and _SHORTEST_S <= seconds <= _LONGEST_S else None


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
