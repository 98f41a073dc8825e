"""A plot's two cursors, and a table of each curve's figures between them, from every sample."""

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QFrame, QTableWidget, QTableWidgetItem, QWidget

from live_objects import Figures, LiveObject, MusterError, Tile, measure, spreadsheet_text, wording
from plugins.feed import limits
from plugins.feed.views.curves import Plotted
from plugins.feed.views.reads import Chore
from plugins.feed.views.wording import decimals_for, time_text, value_text, with_unit
from plugins.feed.views.zoom import Ends, Zoom, ends_of
from ui import kit

# A tile of the usual size cuts off the last, so a burn's figures come first.
_TITLES = ("Channel", "Duration", "Maximum", "At", "Integral", "Mean", "RMS", "Minimum")
_SENT = ("Channel", "From", "To", "Samples", "Duration (s)", "Minimum", "Maximum")
_SENT_TITLES = (*_SENT, "Time of maximum", "Mean", "RMS", "Integral", "Unit")
_ROW_PX = 22


class Measuring(QWidget):
    def __init__(
        self, source: LiveObject, tile: Tile, zoom: Zoom, changed: Callable[[], None]
    ) -> None:
        super().__init__()
        self._source, self._tile, self._zoom, self._changed = source, tile, zoom, changed
        self.cursors = ends_of(tile.private.get("plot/cursors"))
        self.figures: list[tuple[Plotted, Figures | None]] = []
        self._plotted: Sequence[Plotted] = ()
        self._offset_s: float | None = None
        self._terms: object = None
        self._measured: Ends = 0, 0
        self._chore = Chore(tile, self._measure, rest_s=0.1)
        self.caption = kit.OneLine(tone="quiet")
        self.table = QTableWidget(0, len(_TITLES))
        self.table.setShowGrid(False)
        self.table.setWordWrap(False)
        self.table.setAccessibleName("Figures")
        self.table.setHorizontalHeaderLabels(_TITLES)
        self.table.setFrameShape(QFrame.Shape.NoFrame)
        self.table.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.table.setTabKeyNavigation(False)
        self.table.setFont(kit.font(12))
        self.table.verticalHeader().hide()
        self.table.verticalHeader().setDefaultSectionSize(_ROW_PX)
        self.table.horizontalHeader().setDefaultAlignment(_alignment(1))
        if first := self.table.horizontalHeaderItem(0):
            first.setTextAlignment(_alignment(0))
        self.bar = kit.row(self.caption, gap=2, margin=(kit.M, 0, kit.XS, 0), grow=self.caption)
        self._pin = kit.action(self, "Pin these figures", self._pin_figures, "ph.push-pin")
        self._send = kit.action(self, "Send to a table", self._send_soon, "ph.table")
        copy = kit.action(self, "Copy these figures", self._copy, "ph.copy", "Ctrl+C")
        for action in (self._pin, self._send, copy):
            self.bar.addWidget(kit.tool_for(action))
        self.setLayout(kit.column(self.bar, kit.row(self.table, margin=(kit.S, 0, 0, 0)), gap=0))
        self.hide()

    def put(self, cursors: Ends | None) -> None:
        self._keep(cursors)
        self._zoom.mark(cursors)
        self._changed()

    def _keep(self, cursors: Ends | None) -> None:
        self.cursors = cursors and (float(cursors[0]), float(cursors[1]))
        self._tile.private["plot/cursors"] = self.cursors and list(self.cursors)

    def keep_up(self, plotted: Sequence[Plotted], offset_s: float | None, room_px: int) -> None:
        if self.cursors and (shared := self._zoom.cursors) and shared != self.cursors:
            self._keep(shared)
        self.setVisible(bool(self.cursors))
        if not self.cursors:
            return
        self._plotted, self._offset_s = plotted, offset_s
        self._pin.setEnabled(any(each.cache.feed for each in plotted) and self._source.writable)
        self._send.setEnabled(self._source.writable)
        rows = max(1, min(len(plotted), room_px // _ROW_PX - 2))
        bar, header = self.table.horizontalScrollBar(), self.table.horizontalHeader()
        below = bar.sizeHint().height() if bar.maximum() else 0
        self.table.setFixedHeight(header.sizeHint().height() + rows * _ROW_PX + below + 2)
        end = self.cursors[1]
        curves = [
            (*each.curve[:5], each.curve.shift, each.curve.trace.revision, min(span[1], end))
            for each in plotted
            if (span := each.extent())
        ]
        if (self.cursors, curves) != self._terms:
            self._terms = self.cursors, curves
            self._chore()

    async def _measure(self) -> None:
        if not (cursors := self.cursors):
            return
        figures, refusal, asked = [], "", dict[object, list[Figures]]()
        for each in self._plotted:
            cache, key, shift = each.cache, each.channel.key, each.curve.shift
            if (question := (cache, key.column, shift)) not in asked:
                span, name = (cursors[0] - shift, cursors[1] - shift), cache.name(key.column)
                try:
                    asked[question] = await measure(cache.source, name, *span, into=cache.into)
                except MusterError as error:
                    asked[question], refusal = [], str(error)
            own = (f for f in asked[question] if (f.sender, f.run, f.relative) == key[2:])
            figures.append((each, next((f for f in own if f.unit in (key.unit, "")), None)))
        self.figures, self._measured = figures, cursors
        apart = _seconds(round(cursors[1] - cursors[0], self._decimals()))
        self.caption.setText(refusal or f"{self._span_text()} · {apart} apart")
        self._fill()
        self._changed()

    def _decimals(self) -> int:
        start, end = self._measured
        return max(3, decimals_for((end - start) / 1000)) if end > start else 3

    def _time(self, time: float) -> str:
        start, end = self._measured
        text = time_text(time, self._offset_s, self._decimals())
        return (
            text.partition(" ")[2] if self._offset_s is not None and end - start < 86_400 else text
        )

    def _span_text(self) -> str:
        return " to ".join(map(self._time, self._measured))

    def _cells(self, each: Plotted, found: Figures | None) -> list[str]:
        name, unit = each.curve.name, each.curve.unit
        if not found:
            return [name, *"–" * (len(_TITLES) - 1)]
        low, high, mean, rms = (
            with_unit(value_text(float(value)), unit)
            for value in (found.minimum, found.maximum, found.mean, found.rms)
        )
        at = self._time(found.time_of_maximum + each.curve.shift)
        integral = with_unit(value_text(float(found.integral)), _times_seconds(unit))
        return [name, _seconds(found.duration_s), high, at, integral, mean, rms, low]

    def _fill(self) -> None:
        self.table.setRowCount(len(self.figures))
        said = []
        for row, (each, found) in enumerate(self.figures):
            for column, text in enumerate(cells := self._cells(each, found)):
                self.table.setItem(row, column, item := QTableWidgetItem(text))
                item.setTextAlignment(_alignment(column))
                if not column:
                    item.setForeground(each.curve.colour)
            said.append(_sentence(cells))
        self.table.resizeColumnsToContents()
        for column in range(len(_TITLES)):
            self.table.setColumnWidth(column, min(self.table.columnWidth(column) + 2, 200))
        self.table.setAccessibleDescription("\n".join(said))

    def _chosen(self) -> list[tuple[Plotted, Figures]]:
        """The selected rows, or else all."""
        rows = {index.row() for index in self.table.selectedIndexes()}
        chosen = (pair for row, pair in enumerate(self.figures) if not rows or row in rows)
        return [(each, found) for each, found in chosen if found]

    def _pin_figures(self) -> None:
        for each, found in self._chosen():
            if feed := each.cache.feed:
                name, duration, high, at, integral, mean, *_ = self._cells(each, found)
                text = f"Peak {high}, integral {integral}, mean {mean}, over {duration}"
                text += f" ({wording.shortened(name, 80)}, {self._span_text()}; peak at {at})"
                feed.pin(found.time_of_maximum, text[: limits.NOTE_CHARS], run=found.run)

    def _rows(self) -> list[list[str]]:
        """In full, under `_SENT_TITLES`."""
        rows = []
        for each, f in self._chosen():
            start, end, peak = (
                self._full_time(time + each.curve.shift)
                for time in (f.start, f.end, f.time_of_maximum)
            )
            before = (f"{n:.12g}" for n in (f.count, f.duration_s, f.minimum, f.maximum))
            after = (f"{n:.12g}" for n in (f.mean, f.rms, f.integral))
            rows.append([each.curve.name, start, end, *before, peak, *after, each.curve.unit])
        return rows

    def _full_time(self, time: float) -> str:
        return f"{time:.12g}" if self._offset_s is None else time_text(time, 0, 6) + "Z"

    def _copy(self) -> None:
        lines = ("\t".join(map(spreadsheet_text, row)) for row in (_SENT_TITLES, *self._rows()))
        QApplication.clipboard().setText("\n".join(lines))

    def _send_soon(self) -> None:
        self._tile.spawn(self._send_figures(self._rows()))

    async def _send_figures(self, rows: list[list[str]]) -> None:
        """To the table that this tile's figures went to before, or else to a new one beside it."""
        team, settings = self._source.team, self._tile.settings
        if not rows:
            raise MusterError("There are no readings between the cursors.")
        known = (
            i.id for i in team.objects() if i.type == "table" and i.id == settings.get("table")
        )
        table: Any = await team.get(used) if (used := next(known, None)) else None
        if table is None or not set(_SENT_TITLES) <= set(table.titles):
            table = team.create("table", f"Figures of {wording.shortened(self._source.name, 60)}")
            for column, title in enumerate(_SENT_TITLES):
                table.set_title(column, title)
            settings["table"] = table.id
            self._tile.place(table)
        for row in rows:
            cells = dict(zip(_SENT_TITLES, row, strict=True))
            filled = max((at for at, had in enumerate(table.rows, 1) if any(had)), default=0)
            table.add_row([cells.get(title, "") for title in table.titles], filled)
        self._tile.notify(f"Sent the figures to “{table.name}”")


def _alignment(column: int) -> Qt.AlignmentFlag:
    side = Qt.AlignmentFlag.AlignRight if column else Qt.AlignmentFlag.AlignLeft
    return side | Qt.AlignmentFlag.AlignVCenter


def _seconds(duration_s: float) -> str:
    return f"{duration_s:.6g} s" if duration_s >= 1e-3 else time_text(duration_s, None)


def _times_seconds(unit: str) -> str:
    return unit.removesuffix("/s") if unit.endswith("/s") else f"{unit}·s" if unit else ""


def _sentence(cells: Sequence[str]) -> str:
    named = zip(_TITLES[1:], cells[1:], strict=True)
    return f"{cells[0]}: " + ", ".join(f"{title} {cell}" for title, cell in named)
