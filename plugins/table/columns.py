"""The columns' widths and titles, as they are changed on their header."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QFocusEvent, QGuiApplication, QKeyEvent
from PySide6.QtWidgets import QHeaderView

from live_objects import Tile
from plugins.table.cell_delegate import PADDING, CellEditor
from plugins.table.looks import shown
from plugins.table.model import Table

_WIDTHS = range(40, 1_200)
_FITTED_WIDTHS = range(84, 261)
_CELLS_MEASURED = 600
# These stand in for an icon, and for the age of a linked value.
_MARK, _AGE = "MM", " 59 min ago"


class Widths:
    """Each column is as wide as someone dragged it, or else grows to fit its first rows."""

    def __init__(self, header: QHeaderView, table: Table, tile: Tile) -> None:
        self._header, self._table, self._tile = header, table, tile
        self._fitted: dict[str, int] = {}
        self._applying = False
        header.setMinimumSectionSize(_WIDTHS.start)
        header.setDefaultSectionSize(_FITTED_WIDTHS.start)
        header.sectionResized.connect(self._resized)
        tile.on_settings(self.apply)
        self.apply()

    def apply(self) -> None:
        self._applying = True
        table, measure = self._table, self._header.fontMetrics().horizontalAdvance
        rows = range(min(len(table.row_ids), _CELLS_MEASURED // max(len(table.column_ids), 1), 40))
        for column, (id_, title) in enumerate(zip(table.column_ids, table.titles, strict=True)):
            width = self._tile.settings.get(f"width/{id_}")
            if not (isinstance(width, int) and width in _WIDTHS):
                marks = "" if table.is_guessed(id_) else _MARK
                texts = [f"{title}  {marks}", *(self._text(row, id_) + marks for row in rows)]
                needed = max(measure(text[:60]) for text in texts) + 2 * PADDING + 4
                held = self._fitted.get(id_, _FITTED_WIDTHS.start)
                width = self._fitted[id_] = max(min(needed, _FITTED_WIDTHS[-1]), held)
            self._header.resizeSection(column, width)
        self._applying = False

    def _text(self, row: int, column_id: str) -> str:
        table, row_id = self._table, self._table.row_ids[row]
        linked = table.link_at(f"{row_id}/{column_id}")
        return shown(table, row_id, column_id) + (_AGE if linked else "")

    def _resized(self, column: int, old: int, new: int) -> None:
        by_hand = self._header.underMouse() and QGuiApplication.mouseButtons()
        ids = self._table.column_ids
        if by_hand and not self._applying and column < len(ids) and self._table.writable:
            self._tile.settings[f"width/{ids[column]}"] = new


class TitleEditor(CellEditor):
    """Lies over a column's header. `done` gets the new title, or None if it was left as it was."""

    def __init__(
        self, header: QHeaderView, column: int, title: str, done: Callable[[str | None], None]
    ) -> None:
        super().__init__(header.viewport(), "Column title")
        self._header = header
        self._done: Callable[[str | None], None] | None = done
        left = header.sectionViewportPosition(column)
        self.setGeometry(left, 0, header.sectionSize(column), header.height())
        self.start_with(title)
        self.selectAll()
        self.show()
        self.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Escape):
            self.finish(keep=event.key() != Qt.Key.Key_Escape)
        else:
            super().keyPressEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if event.reason() != Qt.FocusReason.PopupFocusReason:
            self.finish(keep=True)

    def finish(self, keep: bool) -> None:
        done, self._done = self._done, None
        if done:
            done(self.value if keep and self.isModified() else None)
            if self.hasFocus() and (grid := self._header.parentWidget()):
                grid.setFocus()
            self.hide()
            self.deleteLater()
