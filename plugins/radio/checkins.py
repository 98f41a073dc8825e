"""Check-ins: a countdown for each unit that is out, from wired assignments and calls."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from contextlib import aclosing
from functools import cached_property
from typing import Self, cast

from live_objects import (
    Change,
    Column,
    Events,
    LiveObject,
    Log,
    NotFound,
    Rows,
    Signal,
    Value,
    follow_rows,
    hook,
    offers,
)
from plugins.alert import Alerting
from plugins.radio import limits
from plugins.radio.alarms import Alarms
from plugins.radio.calls import unit_key
from plugins.radio.inputs import Inputs
from plugins.radio.units import (
    STATE,
    UNIT,
    Assignment,
    Move,
    Trip,
    Unit,
    assignments_in,
    column_among,
    heard_in,
    holds_calls,
    trips_in,
    units_of,
)

_TIMES = tuple(Column(name, "time") for name in ("Out since", "Last heard", "Due"))


class CheckIns(
    LiveObject,
    type="checkins",
    label="Check-ins",
    icon="ph.alarm",
    size=(360, 260),
    always_open=True,
    template_keeps="Its wires, and whom it alerts",
    event_kinds={"overdue": "A unit is overdue"},
):
    """A countdown for each unit that is out, and an alarm if it does not call in time."""

    moves = Log(Move)
    overdue = Events()
    armed = Value(bool, default=False)
    accepts = ("rows",)

    def opened(self) -> None:
        self.changed: Signal[[]] = Signal()
        """Also tells of its wired rows, which `subscribe` does not."""
        self._inputs, self._alarms = Inputs(self, self.outdate), Alarms(self)
        self._arming = asyncio.Lock()
        self.subscribe(self._hear)
        self.hold(self.team.clock.subscribe(self.outdate))

    async def run(self) -> None:
        await self._alarms.run()

    async def ready(self) -> None:
        """Wait until its wired rows have been read."""
        await self._inputs.ready()

    def outdate(self) -> None:
        for name in ("trips", "assignments", "by_key"):
            vars(self).pop(name, None)
        self.changed.notify()

    def _hear(self, change: Change) -> None:
        self.outdate()
        if change.part == "wires" and change.local:
            self.spawn(self.rewired())

    @hook
    async def rewired(self) -> None:
        """It alerts from its first wire on, since a countdown that tells nobody is a trap."""
        async with self._arming:
            if self.wires and not self.armed and not await Alerting(self).listeners():
                await self._alert({})

    async def alert(self, **terms: object) -> LiveObject:
        """Set the terms of its alarms. Returns the team's Alerts, which is made if need be."""
        async with self._arming:
            return await self._alert(terms)

    async def _alert(self, terms: dict[str, object]) -> LiveObject:
        alerts = await Alerting(self).start(**{"severity": "critical", **terms})
        with self.beyond_undo():
            self.armed = True
        return alerts

    async def start_afresh(self, original: Self) -> None:
        if original.writable:  # else it is for a file
            await Alerting(original).copy_to(self)

    def misfit(self, source: LiveObject) -> str | None:
        if isinstance(source, CheckIns) and source is not self:
            return f"{source.name} counts down already. Wire its sources into {self.name}."
        return super().misfit(source)

    def search_text(self) -> str:
        return ""

    # Reading

    @property
    def units(self) -> list[Unit]:
        """Those that are out come first."""
        return list(self.by_key.values())

    def unit(self, name: str) -> Unit:
        if (found := self.by_key.get(unit_key(name))) is None:
            raise NotFound(f"{self.name} has no unit called “{name}”.")
        return found

    @property
    def troubles(self) -> list[str]:
        """Why it may miss an alarm, or raise a false one."""
        found, held = self._inputs.troubles, self._inputs.held.values()
        if self.units and self.inputs_whole and not any(map(holds_calls, held)):
            found.append("Wire a radio log in, or no call can reset a countdown.")
        if any(each.out and each.segment and not each.unit for each in self.assignments):
            found.append("An assignment is out with no unit, so nobody is waited for.")
        if sum(each.since is not None for each in self.units) > limits.UNITS:
            found.append(f"Only the first {limits.UNITS} units that are out raise alarms.")
        return found

    @property
    def inputs_whole(self) -> bool:
        return self._inputs.whole

    @cached_property
    def trips(self) -> dict[str, Trip]:
        return trips_in(self.moves)

    @cached_property
    def assignments(self) -> list[Assignment]:
        held = self._inputs.held.items()
        return [each for source, rows in held for each in assignments_in(rows, source)]

    @cached_property
    def by_key(self) -> dict[str, Unit]:
        calls = (call for held in self._inputs.held.values() for call in heard_in(held))
        return units_of(self.assignments, calls, self.trips, self.team.clock.now())

    # Ports

    @offers("rows")
    async def _rows_port(self, follow: bool) -> AsyncIterator[Rows]:
        await self.ready()
        lapsed: Signal[[]] = Signal()
        timer = self.spawn(self._tell_of_lapses(lapsed)) if follow else None
        try:
            rows = follow_rows(self, follow, self._rows, [self.changed.add, lapsed.add])
            async with aclosing(cast(AsyncGenerator[Rows, None], rows)) as batches:
                async for batch in batches:
                    yield batch
        finally:
            if timer:
                timer.cancel()

    async def _tell_of_lapses(self, lapsed: Signal[[]]) -> None:
        """Where no editor is on, or in a replay, no event marks the moment."""
        before: list[bool] = []
        while True:
            now = self.team.clock.now()
            if (late := [each.is_overdue(now) for each in self.units]) != before:
                before = late
                lapsed.notify()
            await asyncio.sleep(1)

    def _rows(self) -> tuple[Sequence[Column], dict[str, dict[str, object]]]:
        """Each assignment, with its times, and its state as a map should show it."""
        tables = [
            held
            for held in self._inputs.held.values()
            if column_among(held, UNIT) and not holds_calls(held)
        ]
        states = [found.name for held in tables if (found := column_among(held, STATE))] or [
            "State"
        ]
        columns = {each.name: each for held in tables for each in held.columns}
        columns |= {each.name: each for each in (*map(Column, states), *_TIMES)}
        now, rows = self.team.clock.now(), {}
        for each in self.assignments:
            unit = self.by_key.get(unit_key(each.unit)) if each.out else None
            state = each.state or ("Out" if each.out else "")
            if unit and unit.is_overdue(now):
                state = "Overdue" if state.casefold() == "out" else f"Overdue, {state}"
            elif each.searched and not each.out and state:
                state += f", {each.searched}" + "%" * each.searched[-1].isdigit()
            times = (unit.since, unit.heard, unit.due) if unit else (None,) * 3
            timed = {column.name: time for column, time in zip(_TIMES, times, strict=True)}
            rows[each.key] = {**each.cells, **dict.fromkeys(states, state), **timed}
        return list(columns.values()), rows
