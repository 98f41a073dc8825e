"""Check-ins: a countdown for each unit that is out, from wired assignments and calls."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from contextlib import aclosing
from typing import Self, cast

from live_objects import (
    Change,
    Column,
    LiveObject,
    Rows,
    Signal,
    Value,
    follow_rows,
    hook,
    offers,
)
from plugins.alert import Alerting
from plugins.map.assignments import EVERY, STATE, UNIT
from plugins.radio import limits
from plugins.radio.alarms import Alarms
from plugins.radio.calls import unit_key
from plugins.radio.countdowns import Countdowns
from plugins.radio.health import warn_while_blind
from plugins.radio.units import column_among, holds_calls

_TIMES = tuple(Column(name, "time") for name in ("Out since", "Last heard", "Due"))


class CheckIns(
    Countdowns,
    type="checkins",
    label="Check-ins",
    icon="ph.alarm",
    size=(360, 260),
    always_open=True,
    template_keeps="Its wires, and whom it alerts",
    event_kinds={"overdue": "A unit is overdue"},
):
    """A countdown for each unit that is out, and an alarm if it does not call in time."""

    armed = Value(bool, default=False)
    accepts = ("rows",)

    def opened(self) -> None:
        super().opened()
        self._arming = asyncio.Lock()
        self.subscribe(self._hear)

    async def run(self) -> None:
        self.spawn(warn_while_blind(self))
        await Alarms(self).run()

    def _hear(self, change: Change) -> None:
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

        def titles(names: Sequence[str]) -> list[str]:
            found = [each.name for held in tables if (each := column_among(held, names))]
            return found or [names[0].capitalize()]

        states, intervals = titles(STATE), titles(EVERY)
        columns = {each.name: each for held in tables for each in held.columns}
        columns |= {each.name: each for each in (*map(Column, states + intervals), *_TIMES)}
        now, rows = self.team.clock.now(), dict[str, dict[str, object]]()
        for each in self.assignments:
            unit = self.by_key.get(unit_key(each.unit)) if each.out else None
            state = each.state or ("Out" if each.out else "")
            if unit and unit.is_overdue(now):
                state = "Overdue" if state.casefold() == "out" else f"Overdue, {state}"
            elif each.searched and not each.out and state:
                state += f", {each.searched}" + "%" * each.searched[-1].isdigit()
            times = (unit.since, unit.heard, unit.due) if unit else (None,) * 3
            timed = {column.name: time for column, time in zip(_TIMES, times, strict=True)}
            # As it is counted, so that a unit's sheet says what its alarm goes by.
            every_s = unit.every_s if unit else each.every_s or limits.USUAL_S
            every = f"{every_s:g} s" if every_s % 60 else f"{every_s / 60:g} min"
            amended = dict.fromkeys(states, state) | dict.fromkeys(intervals, every)
            rows[each.key] = {**each.cells, **amended, **timed}
        return list(columns.values()), rows
