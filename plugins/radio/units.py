"""Reads assignments and calls out of wired rows, and works out when each unit is due."""

import re
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct

from live_objects import Column, HeldRows, Record, wording
from plugins.map.assignments import EVERY, SEGMENT, STATE, UNIT, interval_s
from plugins.radio import limits
from plugins.radio.calls import unit_key

_SEARCHED = ("searched", "pod")
_ROLES = (UNIT, SEGMENT, STATE, _SEARCHED, EVERY)
_TITLES = {title for titles in _ROLES for title in titles}
# Any other state, such as "Needs help", is watched: a word that is not known must not end that.
_NOT_OUT = ("", "planned", "done", "back", "cancelled", "canceled", "released")
_ROW_CHARS = 200
_FORMER_NAMES = 8


class Move(Struct, frozen=True, array_like=True):
    """A laptop saw a unit go out, or come back. A cell cannot say when it was written."""

    unit: Annotated[str, Meta(max_length=4 * limits.NAME_CHARS)]
    trip: Annotated[int, Meta(ge=1, le=1_000_000)]
    out: bool
    row: Annotated[str, Meta(max_length=_ROW_CHARS)] = ""
    """An assignment that it is out on, by which it is known under a new name."""


class Trip(NamedTuple):
    number: int = 0
    since: float = 0.0
    back: float | None = 0.0
    seen: frozenset[tuple[str, str]] = frozenset()
    """The id of each member whose laptop saw it out, with the row."""
    former: tuple[tuple[str, float], ...] = ()
    """The names that it had on this trip, each with the time until which it had it."""


class Assignment(NamedTuple):
    key: str
    unit: str
    segment: str
    state: str
    searched: str
    out: bool
    every_s: float | None
    cells: Mapping[str, str]


@dataclass(frozen=True)
class Unit:
    name: str
    state: str
    segment: str
    every_s: float
    guessed: bool
    """Whether it has the usual interval, for want of one of its own."""
    since: float | None
    """When it went out, if it is out."""
    heard: float | None
    call: str
    """The key of the last call from it."""
    rows: tuple[str, ...]
    """The keys of the assignments that it is out on."""

    @property
    def due(self) -> float | None:
        return None if self.since is None else max(self.since, self.heard or 0) + self.every_s

    def is_overdue(self, now: float) -> bool:
        return self.due is not None and self.due <= now


class SourceRows(HeldRows):
    """Rows whose columns keep their roles when they are retitled."""

    def __init__(self, source: str, roles: Container[str]) -> None:
        super().__init__()
        self._source, self._roles = source, roles

    def had_role(self, column: Column, names: Sequence[str]) -> bool:
        """And its title gives it no other."""
        title = _title(column)
        free = title in names or title not in _TITLES
        return free and self._role(column, names) in self._roles

    def unnoted_roles(self) -> list[str]:
        found = ((column_among(self, names), names) for names in _ROLES)
        roles = (self._role(column, names) for column, names in found if column and column.key)
        return [role for role in roles if role not in self._roles]

    def _role(self, column: Column, names: Sequence[str]) -> str:
        return f"{self._source}/{names[0]}/{column.key[:_ROW_CHARS]}"


def _title(column: Column) -> str:
    return column.name.strip().casefold()


def column_among(held: SourceRows, names: Sequence[str]) -> Column | None:
    """The one with the usual title, or else the one that had the role, or one with a synonym."""
    titled = [each for name in names for each in held.columns if _title(each) == name]
    if titled and _title(titled[0]) == names[0]:
        return titled[0]
    return next(iter([each for each in held.columns if held.had_role(each, names)] + titled), None)


def holds_calls(held: SourceRows) -> bool:
    return bool(column_among(held, ["from"]) and column_among(held, ["heard"]))


def heard_in(held: SourceRows) -> Iterator[tuple[str, float, str]]:
    """Each call's sender, time and key."""
    sender, heard = column_among(held, ["from"]), column_among(held, ["heard"])
    if sender and heard:
        heard = heard._replace(kind="time")
        for key, row in held.rows.items():
            if isinstance(time := heard.value(row.get(heard.name, "")), float):
                yield unit_key(row.get(sender.name, "")), time, key


def assignments_in(held: SourceRows, source: str) -> Iterator[Assignment]:
    columns = [column_among(held, each) for each in _ROLES]
    for key, row in held.rows.items() if columns[0] and not holds_calls(held) else ():
        unit, segment, state, searched, every = (
            wording.one_line(row.get(each.name, "")[: limits.NAME_CHARS]).strip() if each else ""
            for each in columns
        )
        word = next(iter(re.findall(r"\w+", state.casefold())), state)
        out = not columns[2] or word not in _NOT_OUT
        every_s = interval_s(every, columns[4]) if columns[4] else None
        yield Assignment(f"{source}/{key}", unit, segment, state, searched, out, every_s, row)


def trips_in(moves: Iterable[Record[Move]]) -> dict[str, Trip]:
    """Each unit's latest. Of laptops that saw the same move, the first to see it counts."""
    times: dict[tuple[str, int, bool], float] = {}
    seen: dict[tuple[str, int], set[tuple[str, str]]] = {}
    for record in moves:
        move = record.value
        key = move.unit, move.trip, move.out
        times[key] = min(record.time, times.get(key, record.time))
        if move.out:
            seen.setdefault(key[:2], set()).add((record.member.id, move.row))
    trips: dict[tuple[str, int], Trip] = {}
    holders: dict[str, tuple[str, int]] = {}
    for noted, unit, number in sorted((t, *key[:2]) for key, t in times.items() if key[2]):
        own = {row for _, row in seen[unit, number] if row}
        since, former = noted, list[tuple[str, float]]()
        # It goes on from its own last trip after a slip, and from its rows' after a renaming.
        for earlier in sorted({(unit, number - 1), *(holders[r] for r in own if r in holders)}):
            before = trips.get(earlier)
            if before and before.back is not None and noted - before.back < limits.SLIP_S:
                since = min(since, before.since)
                former += [*before.former, (earlier[0], noted)]
        back = times.get((unit, number, False))
        trips[unit, number] = Trip(
            number, since, back, frozenset(seen[unit, number]), tuple(former[-_FORMER_NAMES:])
        )
        holders |= dict.fromkeys(own, (unit, number))
    return {unit: trip for (unit, _), trip in sorted(trips.items())}


def units_of(
    assignments: Iterable[Assignment],
    calls: Iterable[tuple[str, float, str]],
    trips: Mapping[str, Trip],
    now: float,
) -> dict[str, Unit]:
    """One for each name, however many rows it has. Those that are out come first."""
    made: dict[str, list[tuple[float, str]]] = {}
    for sender, time, key in calls:
        if time <= now + limits.AHEAD_S:
            made.setdefault(sender, []).append((time, key))
    rows: dict[str, list[Assignment]] = {}
    for each in assignments:
        if each.unit:
            rows.setdefault(unit_key(each.unit), []).append(each)
    units = {}
    for key, own in rows.items():
        out, trip = [each for each in own if each.out], trips.get(key, Trip())
        shown = out or own[-1:]
        every_s = min((each.every_s for each in shown if each.every_s), default=None)
        since = None if not out else trip.since if trip.back is None else now
        segment = ", ".join(each.segment for each in shown if each.segment)
        former = (c for old, until in trip.former for c in made.get(old, ()) if c[0] <= until)
        heard, call = max([*made.get(key, ()), *former], default=(None, ""))
        keys = tuple(each.key[-_ROW_CHARS:] for each in out)
        name, state = shown[0].unit, shown[0].state or ("Out" if out else "Planned")
        units[key] = Unit(
            name, state, segment, every_s or limits.USUAL_S, not every_s, since, heard, call, keys
        )
    return dict(sorted(units.items(), key=lambda pair: pair[1].since is None))
