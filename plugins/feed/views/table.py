"""The newest rows as a table, newest first."""

import bisect
import itertools
import math

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtWidgets import QApplication, QFrame, QTableView

from live_objects import Series, Tile, spreadsheet_text
from plugins.feed import limits
from plugins.feed.model import Feed
from plugins.feed.views.frame import FeedView
from plugins.feed.views.wording import time_text

Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()


class TableView(FeedView):
    update_interval_s = 0.2

    def __init__(self, feed: Feed, tile: Tile) -> None:
        super().__init__(feed, tile)
        self.rows = Rows()
        self.table = QTableView(showGrid=False, wordWrap=False)
        self.table.setAlternatingRowColors(True)
        self.table.setModel(self.rows)
        self.table.setFrameShape(QFrame.Shape.NoFrame)
        self.table.verticalHeader().hide()
        self.table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        self.table.horizontalHeader().setResizeContentsPrecision(30)
        self.pause = self.action("Pause", "ph.pause", self.touch, "P")
        self.pause.setCheckable(True)
        self.button(self.pause)
        self.action("Copy", "ph.copy", self._copy, "Ctrl+C")
        self.set_content(self.table)

    def redraw(self) -> None:
        recording = self.recording
        if not self.pause.isChecked():
            labels = (self.feed.channel(c.column, c.unit) for c in recording.channels.values())
            headings = ["Time", *(f"{name} ({unit})" if unit else name for name, unit in labels)]
            pieces = recording.recent()
            reshaped = headings != self.rows.headings
            offset_s = recording.utc_offset_s(float(pieces[-1].time[-1]))
            self.rows.show(pieces, list(recording.channels), headings, offset_s)
            if reshaped:
                self.table.resizeColumnsToContents()
                for column in range(len(headings)):
                    width = self.table.columnWidth(column) + 16
                    self.table.setColumnWidth(column, min(max(width, 96), 240))
        if self.rows.rowCount() == limits.TABLE_ROWS:
            self.status.setText(f"{self.status.text()} · the newest {limits.TABLE_ROWS:,} rows")

    def _copy(self) -> None:
        cells = sorted(self.table.selectedIndexes(), key=lambda cell: (cell.row(), cell.column()))
        rows = (row for _, row in itertools.groupby(cells, QModelIndex.row))
        lines = ("\t".join(spreadsheet_text(cell.data()) for cell in row) for row in rows)
        QApplication.clipboard().setText("\n".join(lines))


class Rows(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.headings: list[str] = []
        self._columns: list[str] = []
        self._pieces: list[Series] = []
        self._ends = [0]
        self._offset_s = 0.0

    def show(
        self, pieces: list[Series], columns: list[str], headings: list[str], offset_s: float
    ) -> None:
        ends = [0, *itertools.accumulate(len(piece.time) for piece in reversed(pieces))]
        had, has = self.rowCount(), min(ends[-1], limits.TABLE_ROWS)
        reshaped = headings != self.headings or has < had
        if reshaped:
            self.beginResetModel()
        elif has > had:
            self.beginInsertRows(_ROOT, had, has - 1)
        self._pieces, self._ends, self._offset_s = pieces[::-1], ends, offset_s
        self._columns, self.headings = columns, headings
        if reshaped:
            self.endResetModel()
        elif has > had:
            self.endInsertRows()
        self.dataChanged.emit(self.index(0, 0), self.index(has - 1, len(columns)))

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
        if index.column() == 0:
            seconds = float(piece.time[row])
            return f"{seconds:.10g}" if piece.relative else time_text(seconds, self._offset_s)
        values = piece.columns.get(self._columns[index.column() - 1])
        if values is None or isinstance(values, list):
            return " ".join((values[row] or "").split()) if values else ""
        return "" if math.isnan(values[row]) else f"{values[row]:.10g}"
