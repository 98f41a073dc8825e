"""A table's tile: the grid, its menu, and a bar that shows its collisions."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QCursor, QResizeEvent
from PySide6.QtWidgets import QMenu, QWidget

from live_objects import Tile
from plugins.table.grid import Grid
from plugins.table.grid_model import Index
from plugins.table.model import Table
from ui import kit


class TableView(QWidget):
    def __init__(self, table: Table, tile: Tile) -> None:
        super().__init__()
        self._table, self._tile = table, tile
        self.grid = grid = Grid(table, tile)
        self.collision_bar = kit.CollisionBar(table, tile, self)
        self.collision_bar.changed.connect(self._fit_bar)
        self.collision_bar.chosen.connect(self._go_to)
        grid.selectionModel().currentChanged.connect(self._turn_bar)
        self.setLayout(kit.column(grid, self.collision_bar, gap=0))
        self.setFocusProxy(grid)
        for widget in (grid, grid.horizontalHeader(), grid.verticalHeader()):
            widget.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
            widget.customContextMenuRequested.connect(partial(self._pop_menu, widget))
        for label, act in (
            ("Add a row", table.add_row),
            ("Add a column", table.add_column),
            ("Use the first row as titles", table.promote_first_row),
        ):
            kit.action(self, label, partial(grid.attempt, act))
        tile.hold(
            table.team.subscribe(lambda topic: self._follow_role() if topic == "members" else None)
        )
        self._follow_role()

    def menu(self, *, for_rows: bool = True, for_columns: bool = True) -> QMenu:
        """What can be done with the selection."""
        grid, table, here = self.grid, self._table, self.grid.currentIndex()
        menu = QMenu(self._tile.window())
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        cells = grid.selected()
        rows, columns = {row for row, _ in cells}, {column for _, column in cells}
        row = min(max(here.row(), 0), len(table.row_ids))
        column = min(max(here.column(), 0), len(table.column_ids))
        real_row, real_column = row < len(table.row_ids), column < len(table.column_ids)
        rows, columns = rows or {row}, columns or {column}

        def add(label: str, act: Callable[[], object], enabled: bool = True) -> None:
            menu.addAction(label, lambda: grid.attempt(act)).setEnabled(enabled and table.writable)

        add("Cut", grid.cut, bool(cells))
        menu.addAction("Copy", grid.copy).setEnabled(bool(cells))
        add("Paste", grid.paste)
        if for_rows:
            menu.addSeparator()
            add("Insert row above", lambda: table.add_row(at=row))
            add("Insert row below", lambda: table.add_row(at=row + 1), real_row)
            add("Move row up\tAlt+Up", lambda: grid.nudge(True, -1), real_row and row > 0)
            add(
                "Move row down\tAlt+Down", lambda: grid.nudge(True, 1), row + 1 < len(table.row_ids)
            )
            add(
                "Delete rows" if len(rows) > 1 else "Delete row",
                lambda: table.delete_rows(rows),
                real_row,
            )
        if for_columns:
            menu.addSeparator()
            add("Rename column", lambda: grid.rename(max(here.column(), 0)))
            add("Insert column left", lambda: table.add_column(at=column))
            add("Insert column right", lambda: table.add_column(at=column + 1), real_column)
            add("Sort A to Z", lambda: table.sort(column), real_column)
            add("Sort Z to A", lambda: table.sort(column, descending=True), real_column)
            label = "Delete columns" if len(columns) > 1 else "Delete column"
            add(label, lambda: table.delete_columns(columns), real_column)
        # The places above are only right for the table as it is now.
        grid.cells.layoutChanged.connect(menu.close)
        return menu

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_bar()

    def _fit_bar(self) -> None:
        self.collision_bar.setFixedHeight(self.collision_bar.height_in(self.size()))

    def _turn_bar(self, here: Index) -> None:
        self.collision_bar.turn_to(
            (here.row(), here.column()), (here.row(), -1), (-1, here.column())
        )

    def _go_to(self, row: int, column: int) -> None:
        self.grid.scrollTo(self.grid.cells.index(max(row, 0), max(column, 0)))
        if min(row, column) >= 0:
            self.grid.setCurrentIndex(self.grid.cells.index(row, column))

    def _pop_menu(self, widget: QWidget, at: QPoint) -> None:
        grid, chosen = self.grid, self.grid.selectionModel()
        if widget is grid.horizontalHeader() and not chosen.isColumnSelected(grid.columnAt(at.x())):
            grid.selectColumn(grid.columnAt(at.x()))
        elif widget is grid.verticalHeader() and not chosen.isRowSelected(grid.rowAt(at.y())):
            grid.selectRow(grid.rowAt(at.y()))
        on_titles, on_numbers = widget is grid.horizontalHeader(), widget is grid.verticalHeader()
        self.menu(for_rows=not on_titles, for_columns=not on_numbers).popup(QCursor.pos())

    def _follow_role(self) -> None:
        for action in self.actions():
            action.setEnabled(self._table.writable)
        self.grid.catch_up()
