"""The newest rows as a table, newest first."""

import bisect
import itertools
import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtWidgets import QApplication, QFrame, QScrollBar, QTableView

from live_objects import LiveObject, Series, Tile, spreadsheet_text
from plugins.feed import limits
from plugins.feed.columns import heading
from plugins.feed.model import finite
from plugins.feed.views.frame import SeriesView
from plugins.feed.views.wording import time_text
from ui import kit

Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()


class TableColumn(NamedTuple):
    heading: str
    text: Callable[[Series, int], str]  # of one row in a piece


class RowsView(SeriesView):
    update_interval_s = 0.2

    def __init__(self, source: LiveObject, tile: Tile) -> None:
        super().__init__(source, tile)
        self.rows = Rows()
        self.table = QTableView(showGrid=False, wordWrap=False)
        self.table.setAlternatingRowColors(True)
        self.table.setModel(self.rows)
        self.table.setFrameShape(QFrame.Shape.NoFrame)
        self.table.verticalHeader().hide()
        self.table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        self.table.horizontalHeader().setResizeContentsPrecision(30)
        self.pause = kit.action(self, "Pause", self.touch, "ph.pause", "P")
        self.pause.setCheckable(True)
        self.button(self.pause)
        kit.action(self, "Copy", self._copy, "ph.copy", "Ctrl+C")
        self.set_content(self.table)
        for key, bar in (
            ("table/down", self.table.verticalScrollBar()),
            ("table/across", self.table.horizontalScrollBar()),
        ):
            bar.actionTriggered.connect(partial(self._remember_scroll, key, bar))
            bar.rangeChanged.connect(partial(self._restore_scroll, key, bar))

    def redraw(self) -> None:
        cache = self.cache
        if not self.pause.isChecked():
            pieces = cache.recent()
            columns = list(self._columns(cache.utc_offset_s(float(pieces[-1].time[-1]))))
            reshaped = [column.heading for column in columns] != self.rows.headings
            self.rows.show(pieces, columns)
            if reshaped:
                self.table.resizeColumnsToContents()
                for column in range(len(columns)):
                    width = self.table.columnWidth(column) + 16
                    self.table.setColumnWidth(column, min(max(width, 72), 240))
        if self.rows.rowCount() == limits.TABLE_ROWS:
            self.status.setText(f"{self.status.text()} · the newest {limits.TABLE_ROWS:,} rows")

    def _columns(self, offset_s: float) -> Iterator[TableColumn]:
        channels = self.cache.channels
        kinds = {key.relative for key in channels}
        if False in kinds:
            yield TableColumn(
                "Time", lambda s, row: "" if s.relative else time_text(s.time[row], offset_s)
            )
        if True in kinds:
            title = "Elapsed (s)" if False in kinds else "Time"
            yield TableColumn(title, lambda s, row: f"{s.time[row]:.10g}" if s.relative else "")
        if len(senders := {key.sender for key in channels}) > 1:
            yield TableColumn(
                "Sender", lambda s, _: channels.sender_text(s.provenance.sender, senders)
            )
        if channels.runs.most > 1:
            yield TableColumn("Run", self._run_text)
        for column, unit in dict.fromkeys(channel.key[:2] for channel in channels.values()):
            title = heading(self.cache.name(column), unit)
            yield TableColumn(title, partial(self._value_text, column, unit))

    def _run_text(self, piece: Series, _row: int) -> str:
        """A number, or how far back it is if the first runs are not among these rows."""
        runs, source = self.cache.channels.runs, piece.provenance
        if (number := runs.of(source.sender, source.run)) is None:
            return ""
        if self.cache.from_the_start:
            return str(number)
        return f"{back} back" if (back := runs.count(source.sender) - number) else "latest"

    def _value_text(self, column: str, unit: str, piece: Series, row: int) -> str:
        cache, values = self.cache, piece.columns.get(column)
        if values is None:
            return ""
        own = cache.unit(column, piece.units.get(column, ""))
        if cache.channels.units.of(piece.provenance.sender, column, own) != unit:
            return ""
        if isinstance(values, list):
            return " ".join((values[row] or "").split())
        return "" if math.isnan(values[row]) else f"{values[row]:.10g}"

    def _remember_scroll(self, key: str, bar: QScrollBar, *_: object) -> None:
        self.tile.private[key] = bar.sliderPosition()

    def _restore_scroll(self, key: str, bar: QScrollBar, *_: object) -> None:
        if (place := finite(self.tile.private.get(key))) and place > bar.value():
            bar.setValue(int(min(place, bar.maximum())))

    def _copy(self) -> None:
        cells = sorted(self.table.selectedIndexes(), key=lambda cell: (cell.row(), cell.column()))
        rows = (row for _, row in itertools.groupby(cells, QModelIndex.row))
        lines = ("\t".join(spreadsheet_text(cell.data()) for cell in row) for row in rows)
        QApplication.clipboard().setText("\n".join(lines))


class Rows(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.headings: list[str] = []
        self._columns: list[TableColumn] = []
        self._pieces: list[Series] = []
        self._ends = [0]

    def show(self, pieces: list[Series], columns: list[TableColumn]) -> None:
        headings = [column.heading for column in columns]
        ends = [0, *itertools.accumulate(len(piece.time) for piece in reversed(pieces))]
        had, has = self.rowCount(), min(ends[-1], limits.TABLE_ROWS)
        reshaped = headings != self.headings or has < had
        if reshaped:
            self.beginResetModel()
        elif has > had:
            self.beginInsertRows(_ROOT, had, has - 1)
        self._pieces, self._ends = pieces[::-1], ends
        self._columns, self.headings = columns, headings
        if reshaped:
            self.endResetModel()
        elif has > had:
            self.endInsertRows()
        self.dataChanged.emit(self.index(0, 0), self.index(has - 1, len(columns) - 1))

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else min(self._ends[-1], limits.TABLE_ROWS)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.headings)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> object:
        if role == Qt.ItemDataRole.TextAlignmentRole:
            return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        across = orientation == Qt.Orientation.Horizontal
        return self.headings[section] if across and role == Qt.ItemDataRole.DisplayRole else None

    def data(self, index: Index, role: int = 0) -> object:
        if role == Qt.ItemDataRole.TextAlignmentRole:
            return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        number = bisect.bisect_right(self._ends, index.row()) - 1
        piece, row = self._pieces[number], self._ends[number] - index.row() - 1
        return self._columns[index.column()].text(piece, row)
