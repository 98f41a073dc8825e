"""The tile of a radio log: the calls, a filter, and a form that needs no mouse."""

from functools import partial

from PySide6.QtWidgets import QWidget

from live_objects import Tile
from plugins.radio import limits
from plugins.radio.calls import Call, unit_key
from plugins.radio.checkins import CheckIns
from plugins.radio.files import FILTER
from plugins.radio.log import RadioLog
from plugins.radio.view.call_form import CallForm
from plugins.radio.view.call_list import CallList
from plugins.radio.view.marking import Marker
from ui import kit


class RadioLogView(QWidget):
    def __init__(self, log: RadioLog, tile: Tile) -> None:
        super().__init__()
        self._log, self._tile = log, tile
        self._listed, self._units = limits.LISTED, list[str]()
        self._watchers: dict[str, CheckIns] = {}
        self.filter = kit.drop_down("Show calls of")
        self.filter.activated.connect(self._choose_unit)
        self._more = kit.button("Show earlier", self._show_earlier)
        self._marker = Marker(log, tile, self._watchers)
        self.calls, self.form = CallList(self._marker), CallForm(log, tile)
        advice = "Type who called, whom, and what was said. Enter logs it."
        self._empty = kit.EmptyState("ph.broadcast", "No calls yet", advice)
        self.form.up.connect(self.calls.pick_last)
        self.form.logged.connect(self._show_logged)
        self.calls.left.connect(self.form.sender_name.setFocus)
        self.calls.correction_wanted.connect(self._correct)
        top = kit.row(self.filter, self._more, margin=(kit.S, kit.XS, kit.S, kit.XS))
        top.setStretch(0, 1)
        column = kit.column(top, self._empty, self.calls, self.form, gap=0)
        column.setStretch(1, 1)
        column.setStretch(2, 1)
        self.setLayout(column)
        self.setFocusProxy(self.form.sender_name)
        self._outdate = tile.watch(log, self._refresh)
        tile.on_settings(self._outdate)
        tile.hold(log.team.subscribe(partial(self._hear, tile)))
        tile.spawn(self._find_watchers())

    def _hear(self, tile: Tile, topic: str) -> None:
        if topic == "objects":
            tile.spawn(self._find_watchers())

    async def _find_watchers(self) -> None:
        """Check-ins know the names of units that have not called yet, and the map."""
        team = self._log.team
        for info in team.objects():
            if info.type == CheckIns.type and info.id not in self._watchers:
                self._watchers[info.id] = watcher = await team.get(info.id)
                self._tile.hold(watcher.changed.add(self._outdate))
        await self._marker.look_around()
        self._outdate()

    @property
    def _unit(self) -> str:
        held = self._tile.settings if self._log.writable else self._tile.private
        return str(held.get(FILTER) or "")

    def _choose_unit(self) -> None:
        """It is the tile's setting, so that printing the tile prints that unit's calls."""
        held = self._tile.settings if self._log.writable else self._tile.private
        held[FILTER] = self.filter.currentData()
        self._refresh()

    def _show_earlier(self) -> None:
        self._listed += limits.LISTED
        self._refresh()

    def _correct(self, call: Call) -> None:
        if self._log.writable:
            self.form.correct(call)

    def _show_logged(self, call: Call) -> None:
        assigned = {unit_key(name) for name in self._assigned()}
        if self._unit and not call.involves(self._unit):
            self._tile.notify(f"Logged. It is hidden while only {self._unit} is shown.")
        elif assigned and assigned.isdisjoint(map(unit_key, (call.sender, call.to))):
            self._tile.notify(f"Logged. {call.sender} has no assignment, so no countdown is reset.")
        self._refresh()
        self.calls.reveal(call)

    def _assigned(self) -> list[str]:
        watchers = self._watchers.values()
        own = (each for each in watchers if any(w.source == self._log.id for w in each.wires))
        return [unit.name for each in own for unit in each.units]

    def _refresh(self) -> None:
        log, unit = self._log, self._unit
        heard = (name for each in reversed(log.calls) for name in (each.sender, each.to))
        names: dict[str, str] = {}
        for name in filter(None, dict.fromkeys([*self._assigned(), *heard, unit])):
            names.setdefault(unit_key(name), name)
        if (units := sorted(names.values())) != self._units or not self.filter.count():
            self._units = units
            self.filter.offer({"": "All units"} | {name: name for name in units})
            self.form.suggest(units)
        self.filter.choose(names.get(unit_key(unit), ""))
        entries = log.of_unit(unit) if unit else log.entries
        self.calls.show_calls(entries[-self._listed :], log.writable)
        self._more.setVisible(len(entries) > self._listed)
        self._empty.setVisible(not log.entries)
        self.calls.setVisible(bool(log.entries))
        self.form.setVisible(log.writable)
