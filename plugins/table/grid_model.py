"""A Table as Qt's views want it, with blank rows and columns past the end to type into."""

from html import escape
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, QPointF, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPixmap

from live_objects import Column, MusterError, Tile, wording
from plugins.table.cells import column_letters
from plugins.table.filters import EXAMPLES, value_of
from plugins.table.links import Reading
from plugins.table.looks import shown
from plugins.table.model import Table
from plugins.table.pickers import options_of
from ui import kit

Index = QModelIndex | QPersistentModelIndex
_Role = Qt.ItemDataRole
_ROOT = QModelIndex()
# An empty table still looks like one.
_LEAST_ROWS, _LEAST_COLUMNS = 6, 4
_PLAIN = Column("")
_ICONS = {
    "number": "ph.hash",
    "time": "ph.clock",
    "choice": "ph.list-bullets",
    "tick": "ph.check-square",
    "member": "ph.user",
}


class GridModel(QAbstractTableModel):
    def __init__(self, table: Table, tile: Tile) -> None:
        super().__init__()
        self.table, self._tile = table, tile
        self.row_ids, self.column_ids = table.row_ids, table.column_ids
        self._rows, self._columns = self._shape()
        self._filtered: set[int] = set()
        self._read_marks()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else self._rows

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else self._columns

    def holds(self, index: Index) -> bool:
        rows, columns = len(self.table.row_ids), len(self.table.column_ids)
        return 0 <= index.row() < rows and 0 <= index.column() < columns

    def text(self, index: Index) -> str:
        return shown(self.table, *self.ids(index)) if self.holds(index) else ""

    def form(self, column: int) -> Column:
        """A guess is not enough to change how a column looks or is edited."""
        ids = self.table.column_ids
        known = 0 <= column < len(ids) and not self.table.is_guessed(ids[column])
        return self.table.form(ids[column]) if known else _PLAIN

    def reading(self, index: Index) -> Reading | None:
        link = self.table.link_at("/".join(self.ids(index)))
        return self.table.readings.of(link) if link else None

    def is_wired(self, index: Index) -> bool:
        return self.table.wired.fills("/".join(self.ids(index)))

    def misfit(self, index: Index) -> str:
        """Why a cell is not of its column's kind, if it is not."""
        form, text = self.form(index.column()), self.text(index).strip()
        if not text or form.kind == "text" or self.is_wired(index):
            return ""
        if form.kind in EXAMPLES:
            unit = f" in {form.unit}," if form.unit else ""
            words = f"This is not a {form.kind}{unit} such as {EXAMPLES[form.kind]}."
            return words if value_of(form, text) is None else ""
        among = "the team's members" if form.kind == "member" else "the column's choices"
        return "" if text in options_of(self.table.team, form) else f"This is not one of {among}."

    def mark_filtered(self, columns: set[int]) -> None:
        if columns != self._filtered:
            self._filtered = columns
            self.headerDataChanged.emit(Qt.Orientation.Horizontal, 0, self._columns - 1)

    def remark(self, index: Index) -> str:
        table = self.table
        if reading := self.reading(index):
            link = table.readings.links["/".join(self.ids(index))]
            source = next((i.name for i in table.team.objects() if i.id == link.source), "a feed")
            age = reading.age(table.team.clock.now())
            return f"The latest {wording.shortened(link.channel, 60)} of {source}: {age}"
        if self.is_wired(index) and table.wired.is_gone(self.ids(index)[0]):
            return "This row has left its source. It stays because somebody wrote in it."
        return self.misfit(index)

    def rivals(self, index: Index) -> list[str]:
        return self.table.rivals(index.row(), index.column()) if self.holds(index) else []

    def ids(self, index: Index) -> tuple[str, ...]:
        """Of its row and its column; none for a blank cell past the end."""
        if not self.holds(index):
            return ()
        return self.table.row_ids[index.row()], self.table.column_ids[index.column()]

    def title(self, column: int) -> str:
        return self._titles[column] if column < len(self._titles) else ""

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        if role in (_Role.DisplayRole, _Role.EditRole):
            return self.text(index)
        if role == _Role.AccessibleDescriptionRole:
            return self.remark(index)
        if role == _Role.ToolTipRole and (remark := self.remark(index)):
            return kit.tooltip(f"{self.text(index)[:200]}\n{remark}".strip())
        if role == _Role.ToolTipRole and (len(text := self.text(index)) > 16 or "\n" in text):
            return f"<p style='white-space:pre-wrap'>{escape(text[:2000])}</p>"
        return None

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole
    ) -> Any:
        if role == _Role.DecorationRole and orientation == Qt.Orientation.Horizontal:
            return _amber_corner() if section in self._two_titles else self.icon(section)
        if role != _Role.DisplayRole:
            return None
        if orientation == Qt.Orientation.Vertical:
            return str(section + 1)
        return " ".join(self.title(section)[:200].split()) or column_letters(section)

    def icon(self, column: int) -> QIcon | None:
        if column in self._filtered:
            return kit.icon("ph.funnel", "accent")
        name = _ICONS.get(self.form(column).kind)
        return kit.icon(name, "quiet") if name else None

    def flags(self, index: Index) -> Qt.ItemFlag:
        flags = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
        editable = self.table.writable and not self.is_wired(index)
        return flags | Qt.ItemFlag.ItemIsEditable if editable else flags

    def enter(self, index: Index, value: str, over: str) -> None:
        try:
            self.table.enter(index.row(), index.column(), value, over)
        except MusterError as error:
            self._tile.notify(str(error))

    def follow(self, local: bool) -> None:
        """Catch up with the table. The selection and an open editor stay on their cells."""
        table = self.table
        self._read_marks()
        shape = self._shape()
        same = self.row_ids == table.row_ids and self.column_ids == table.column_ids
        if not same or shape != (self._rows, self._columns):
            self._resize(max(shape[0], self._rows), max(shape[1], self._columns))
            self.layoutAboutToBeChanged.emit()
            if held := self.persistentIndexList():
                rows = places(self.row_ids, table.row_ids, self._rows, shape[0], local)
                columns = places(self.column_ids, table.column_ids, self._columns, shape[1], local)
                moved = [self.index(rows[each.row()], columns[each.column()]) for each in held]
                self.changePersistentIndexList(held, moved)
            self.row_ids, self.column_ids = table.row_ids, table.column_ids
            self.layoutChanged.emit()
            self._resize(*shape)
        if self._rows and self._columns:
            self.dataChanged.emit(self.index(0, 0), self.index(self._rows - 1, self._columns - 1))
            self.headerDataChanged.emit(Qt.Orientation.Horizontal, 0, self._columns - 1)

    def _read_marks(self) -> None:
        table = self.table
        self._titles, self.returned = table.titles, table.returned
        contested = table.column_titles.contested()
        self._two_titles = {at for at, each in enumerate(table.column_ids) if each in contested}

    def _shape(self) -> tuple[int, int]:
        rows, columns = len(self.table.row_ids), len(self.table.column_ids)
        spare = self.table.writable
        return max(rows + spare, _LEAST_ROWS), max(columns + spare, _LEAST_COLUMNS)

    def _resize(self, rows: int, columns: int) -> None:
        if rows > self._rows:
            self.beginInsertRows(_ROOT, self._rows, rows - 1)
            self._rows = rows
            self.endInsertRows()
        elif rows < self._rows:
            self.beginRemoveRows(_ROOT, rows, self._rows - 1)
            self._rows = rows
            self.endRemoveRows()
        if columns > self._columns:
            self.beginInsertColumns(_ROOT, self._columns, columns - 1)
            self._columns = columns
            self.endInsertColumns()
        elif columns < self._columns:
            self.beginRemoveColumns(_ROOT, columns, self._columns - 1)
            self._columns = columns
            self.endRemoveColumns()


def _amber_corner() -> QPixmap:
    mark = QPixmap(10, 10)
    mark.fill(Qt.GlobalColor.transparent)
    with QPainter(mark) as painter:
        paint_corner(painter, QPointF(10, 0))
    return mark


def paint_corner(painter: QPainter, corner: QPointF) -> None:
    """The sign of a value that has a rival."""
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(kit.AMBER))
    painter.drawPolygon([corner, corner - QPointF(10, 0), corner + QPointF(0, 10)])


def places(old: list[str], new: list[str], shown: int, room: int, local: bool) -> list[int]:
    """Where each row or column goes; -1 if it is gone.

    A blank one that we filled stays put. One that a teammate's row took moves on, so that what is
    being typed there does not overwrite theirs.
    """
    found = {each: index for index, each in enumerate(new)}
    shift = 0 if local else len(new) - len(old)
    blanks = (min(index + shift, room - 1) for index in range(len(old), shown))
    return [*(found.get(each, -1) for each in old), *blanks]
