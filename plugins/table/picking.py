"""The clicks and keys that tick a cell, or open its picker."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QMenu, QTableView

from live_objects import Tile
from plugins.table.cell_delegate import MARK_PX, PADDING
from plugins.table.forms import place_of
from plugins.table.grid_model import GridModel, Index
from plugins.table.pickers import PICKED, fill_picker

_MARK_ROOM_PX = MARK_PX + 2 * PADDING
_KEYS = (Qt.Key.Key_Space, Qt.Key.Key_Return, Qt.Key.Key_Enter)


class Picking:
    def __init__(
        self,
        grid: QTableView,
        cells: GridModel,
        tile: Tile,
        attempt: Callable[[Callable[[], object]], None],
    ) -> None:
        self._grid, self._cells, self._tile, self._attempt = grid, cells, tile, attempt

    def command(self, event: QKeyEvent) -> Callable[[], object] | None:
        here = self._grid.currentIndex()
        if self._cells.is_wired(here) and (event.key() in _KEYS or event.text().isalnum()):
            refuse = partial(self._cells.table.wired.refuse, ["/".join(self._cells.ids(here))])
            return partial(self._attempt, refuse)
        if event.key() in _KEYS and (kind := self._kind(here)):
            return partial(self._tick if kind == "tick" else self._pick, here)
        return None

    def click(self, event: QMouseEvent) -> None:
        """On a tick's box, or on the arrow of a picker."""
        index = self._grid.indexAt(at := event.position().toPoint())
        alone = self._grid.selectionModel().selectedIndexes() == [index]
        if event.button() != Qt.MouseButton.LeftButton or event.modifiers() or not alone:
            return
        kind, cell = self._kind(index), self._grid.visualRect(index)
        if kind == "tick" and at.x() - cell.left() < _MARK_ROOM_PX:
            self._tick(index)
        elif kind in PICKED and cell.right() - at.x() < _MARK_ROOM_PX:
            self._pick(index)

    def double_click(self, event: QMouseEvent) -> bool:
        """Whether it is dealt with. A time is edited as text."""
        kind = self._kind(index := self._grid.indexAt(event.position().toPoint()))
        if kind in ("choice", "member"):
            self._pick(index)
        return kind in ("choice", "member", "tick")

    def _kind(self, index: Index) -> str:
        """Empty for a cell that can only be typed in, or not at all."""
        cells, kind = self._cells, self._cells.form(index.column()).kind
        editable = index.isValid() and cells.flags(index) & Qt.ItemFlag.ItemIsEditable
        return kind if editable and kind in (*PICKED, "tick") and not cells.reading(index) else ""

    def _tick(self, index: Index) -> None:
        form = self._cells.form(index.column())
        if (ticked := form.value(self._cells.text(index))) is None:
            self._grid.edit(index)  # a click must not wipe out words
        else:
            self._writer(index)(form.text(not ticked))

    def _pick(self, index: Index) -> None:
        grid, cells, put = self._grid, self._cells, self._writer(index)
        menu = QMenu(self._tile.window())
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        form, held = cells.form(index.column()), cells.text(index)
        fill_picker(menu, cells.table.team, self._tile, form, held, put)
        menu.addSeparator()
        menu.addAction("Type\tF2", lambda: grid.edit(grid.currentIndex()))
        menu.addAction("Clear", lambda: put("")).setEnabled(bool(held))
        menu.popup(grid.viewport().mapToGlobal(grid.visualRect(index).bottomLeft()))

    def _writer(self, index: Index) -> Callable[[str], None]:
        table, over = self._cells.table, self._cells.text(index)
        row, column_id = index.row(), table.column_ids[index.column()]
        row_id = table.row_ids[row : row + 1]

        def write(text: str) -> None:
            at = place_of(table.row_ids, row_id[0]) if row_id else max(row, len(table.row_ids))
            table.enter(at, place_of(table.column_ids, column_id), text, over)

        return lambda text: self._attempt(partial(write, text))
