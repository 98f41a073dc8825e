"""The tile of check-ins: a countdown for each unit."""

import math

from PySide6.QtWidgets import QWidget

from live_objects import Tile, wording
from plugins.alert import Alerting
from plugins.radio import limits
from plugins.radio.checkins import CheckIns
from plugins.radio.units import Unit
from ui import kit

_SOON = 0.1  # of its interval


class UnitRow(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.name, self.about = kit.OneLine(), kit.OneLine(tone="quiet")
        self.name.setFont(kit.font(13, bold=True))
        self.left = kit.heading("", 16)
        line = kit.row(kit.column(self.name, self.about, gap=0), self.left)
        line.setStretch(0, 1)
        self.setLayout(line)

    def show_unit(self, unit: Unit, now: float) -> None:
        self.name.setText(" · ".join(filter(None, (unit.name, unit.segment))))
        heard = f"heard {wording.local_time(unit.heard):%H:%M}" if unit.heard else "not heard yet"
        if unit.due is None:
            self.about.setText(" · ".join([unit.state, *[heard] * bool(unit.heard)]))
            self.left.setText("")
            return
        every = f"every {wording.duration(unit.every_s)}" + " (none is set)" * unit.guessed
        self.about.setText(f"{unit.state} · {heard} · {every}")
        left_s = unit.due - now
        clock = wording.stopwatch(abs(math.ceil(left_s)))
        self.left.setText(clock if left_s > 0 else f"Overdue {clock}")
        soon = left_s < _SOON * unit.every_s
        self.left.set_tone("danger" if left_s <= 0 else "warning" if soon else "good")


class CheckInsView(QWidget):
    def __init__(self, checkins: CheckIns, tile: Tile) -> None:
        super().__init__()
        self._checkins, self.rows = checkins, list[UnitRow]()
        advice = "Wire in a radio log, and a table with the columns Unit, State and Every."
        self._empty = kit.EmptyState("ph.alarm", "No units yet", advice)
        self._column, content = kit.column(kit.STRETCH, margin=kit.S), QWidget()
        content.setLayout(self._column)
        self._list = kit.scrolled(content)
        self.trouble = kit.label(tone="warning", wrap=True)
        self.trouble.setContentsMargins(kit.S, 0, kit.S, kit.S)
        self.arm = kit.button("Nobody is alerted. Raise alarms", lambda: tile.spawn(self._arm()))
        self.arm.hide()
        self.setLayout(kit.column(self._empty, self._list, self.trouble, self.arm, gap=0))
        tile.hold(checkins.changed.add(tile.watch(checkins, self._refresh, every_s=1)))
        tile.every(3, lambda: tile.spawn(self._look_for_listeners()))
        tile.spawn(checkins.ready())

    async def _arm(self) -> None:
        await self._checkins.alert()
        self.arm.hide()

    async def _look_for_listeners(self) -> None:
        wanted = self._checkins.writable and bool(self._checkins.units)
        self.arm.setVisible(wanted and not await Alerting(self._checkins).listeners())

    def _refresh(self) -> None:
        units = sorted(self._checkins.units, key=lambda each: each.due or math.inf)[: limits.UNITS]
        while len(self.rows) < len(units):
            self.rows.append(row := UnitRow())
            self._column.insertWidget(len(self.rows) - 1, row)
        for at, row in enumerate(self.rows):
            row.setVisible(at < len(units))
        for row, unit in zip(self.rows, units, strict=False):
            row.show_unit(unit, self._checkins.team.clock.now())
        self._empty.setVisible(not units)
        self._list.setVisible(bool(units))
        self.trouble.say("\n".join(self._checkins.troubles))
