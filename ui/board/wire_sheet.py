"""A wire, examined: its rate, its latest values and its filter."""

import asyncio

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtWidgets import QGridLayout, QListWidget, QListWidgetItem, QWidget

from live_objects import Hooks, LiveObject, Wire, WireFilter, filter_of, wording
from live_objects._front_end import FILTERS, channels_of, other_units
from ui import kit, limits
from ui.board.editing import Editor
from ui.board.wire_meter import SHOWN, WireMeter
from ui.context import WindowContext

_REFRESH_MS = 250
_ROW_PX = 26
_MOST_UNITS = 6


async def examine(context: WindowContext, edit: Editor, wire: Wire, target: LiveObject) -> None:
    source = await context.team.get(wire.source)
    channels = await channels_of(source, wire.port)
    WireSheet(context, edit, source, target, wire, channels).open()


class WireSheet(kit.Sheet):
    def __init__(
        self,
        context: WindowContext,
        edit: Editor,
        source: LiveObject,
        target: LiveObject,
        wire: Wire,
        channels: dict[str, str],
    ) -> None:
        """`channels` has each one's unit."""
        names = (wording.shortened(context.title(each.id), 28) for each in (source, target))
        super().__init__(context.window, " → ".join(names), width=480)
        self._context, self._edit = context, edit
        self._source, self._target, self._wire = source, target, wire
        self._metering: asyncio.Task[None] | None = None
        self._filter: WireFilter | None = None
        self.rate = kit.label(tone="quiet", wrap=True)
        self.lines = [(kit.OneLine("", tone="quiet"), kit.OneLine("")) for _ in range(SHOWN)]
        latest = QGridLayout()
        latest.setHorizontalSpacing(kit.M)
        latest.setVerticalSpacing(kit.XS)
        for at, line in enumerate(self.lines):
            for column, cell in enumerate(line):
                latest.addWidget(cell, at, column)
                latest.setColumnStretch(column, 1 + 2 * column)
        self.add(self.rate, latest)
        self._add_filter(channels)
        self._add_buttons()
        timer = QTimer(self, interval=_REFRESH_MS)
        timer.timeout.connect(self._refresh)
        timer.start()
        self.finished.connect(timer.stop)
        self.finished.connect(self._stop)
        self._refresh()

    def _add_filter(self, channels: dict[str, str]) -> None:
        fitting = FILTERS.get(self._wire.port, ())
        self._channels = channels
        self.channels = QListWidget()
        self.channels.setAccessibleName("Columns" if self._wire.port == "rows" else "Channels")
        self.channels.setFixedHeight(min(max(len(channels), 2), 5) * _ROW_PX + kit.S)
        for name in channels:
            QListWidgetItem(name, self.channels).setSizeHint(QSize(0, _ROW_PX))
        # One for each kind of unit, under the first that a channel has.
        kinds = {frozenset([u, *other_units(u)]): u for u in reversed(channels.values())}
        self.units = {
            own: kit.drop_down(f"Give {own} in", {"": own} | {u: u for u in other_units(own)})
            for own in [own for own in kinds.values() if other_units(own)][::-1][:_MOST_UNITS]
        }
        self.word = kit.field("Only with the word", hint="Any")
        self.word.setMaxLength(limits.NAME_LENGTH)
        self._fields: list[QWidget] = [self.channels] * bool(channels)
        self._fields += [*self.units.values(), *[self.word] * ("word" in fitting)]
        for field in self._fields:
            field.setEnabled(self._context.can_edit)
        self.summary = kit.label(wrap=True)
        self.add(self.summary, kit.form(*self._fields))
        self.summary.setVisible(bool(fitting))

    def _add_buttons(self) -> None:
        self.remove = kit.button("Remove the wire", self._remove)
        self.clear = kit.button("Remove the filter", lambda: self._set(WireFilter()))
        for at, button in enumerate((self.remove, self.clear)):
            self.buttons.insertWidget(at, button)
            button.setVisible(self._context.can_edit)
        if self._fields and self._context.can_edit:
            self.apply = self.offer("Filter", self._apply, cancel="Close")
        else:
            self.offer("Close", self.accept, cancel="")

    def _refresh(self) -> None:
        if self._wire not in self._target.wires:
            self.reject()
            return
        if (now := filter_of(self._target, self._wire)) != self._filter:
            self._show_filter(now)
        self.rate.setText(self._meter.rate)
        latest = self._meter.latest
        for at, line in enumerate(self.lines):
            for cell, text in zip(line, latest[at] if at < len(latest) else ("", ""), strict=True):
                cell.setText(wording.one_line(text[:200]))
                cell.setVisible(at < len(latest))
        self.resize(self.width(), max(self.height(), self.sizeHint().height()))

    def _show_filter(self, now: WireFilter) -> None:
        """It may be a teammate's. What passed under the old one no longer tells anything."""
        self._stop()
        self._filter, self._meter = now, WireMeter(self._source, self._target, self._wire)
        self._metering = self._context.jobs.start(self._meter.run())
        shown = tuple(Hooks(self._source).shown_channel(name, "")[0] for name in now.channels)
        words = str(WireFilter(shown, now.units, now.word))
        self.summary.setText(f"Filtered: {words}." if now else "No filter: everything passes.")
        self.clear.setVisible(bool(now) and self._context.can_edit)
        for item in self._items():
            passes = not shown or item.text() in shown
            item.setCheckState(Qt.CheckState.Checked if passes else Qt.CheckState.Unchecked)
        for choice in self.units.values():
            choice.choose(next((unit for unit in now.units if choice.findData(unit) > 0), ""))
        self.word.setText(now.word)

    def _items(self) -> list[QListWidgetItem]:
        return [self.channels.item(at) for at in range(self.channels.count())]

    def _apply(self) -> None:
        ticked = [i.text() for i in self._items() if i.checkState() == Qt.CheckState.Checked]
        if self._channels and not ticked:
            self.complain("Tick at least one, or remove the wire.")
            return
        passing = [other_units(self._channels[name]) for name in ticked]
        chosen = (choice.currentData() for choice in self.units.values())
        units = tuple(unit for unit in chosen if any(unit in each for each in passing))
        channels = tuple(ticked) if len(ticked) < len(self._channels) else ()
        self._set(WireFilter(channels, units, self.word.text()))

    def _set(self, chosen: WireFilter) -> None:
        async def store() -> None:
            self.error.hide()
            with self.complaining():
                await self._edit.filter_wire(self._wire, self._target, chosen)

        storing = self._context.jobs.start(store())
        self.finished.connect(lambda: storing.cancel())

    def _remove(self) -> None:
        self._context.jobs.start(self._edit.unwire(self._wire, self._target))
        self.accept()

    def _stop(self) -> None:
        if self._metering:
            self._metering.cancel()
