"""A table's tile: the grid, its menu, and a bar that shows a cell's other value."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QAction, QColor, QCursor, QPainter, QPaintEvent
from PySide6.QtWidgets import QHBoxLayout, QLabel, QMenu, QPushButton, QVBoxLayout, QWidget

from live_objects import Tile
from plugins.table.cell_delegate import RIVAL_COLOUR
from plugins.table.grid import Grid
from plugins.table.model import Table


class RivalBar(QWidget):
    """Shown on a cell that two members changed while out of each other's reach."""

    def __init__(self, grid: Grid) -> None:
        super().__init__()
        self._grid = grid
        self.label = QLabel(textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        self.take, self.keep = QPushButton("Use that"), QPushButton("Keep this")
        self.take.clicked.connect(lambda: self._settle(grid.cells.rivals(grid.currentIndex())[0]))
        self.keep.clicked.connect(lambda: self._settle(grid.cells.text(grid.currentIndex())))
        row = QHBoxLayout(self)
        row.setContentsMargins(12, 8, 8, 8)
        row.addWidget(self.label, 1)
        row.addWidget(self.take)
        row.addWidget(self.keep)
        self.hide()
        grid.selectionModel().currentChanged.connect(self._follow)
        grid.cells.dataChanged.connect(self._follow)

    def paintEvent(self, event: QPaintEvent) -> None:
        tint = QColor(RIVAL_COLOUR)
        tint.setAlpha(40)
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), tint)

    def _follow(self) -> None:
        rivals = self._grid.cells.rivals(self._grid.currentIndex())
        values = (" ".join(value[:120].split()) for value in rivals[:3])
        quoted = ", ".join(f"“{value}”" if value else "an empty cell" for value in values)
        self.label.setText(f"Also written at the same time: {quoted}")
        for button in (self.take, self.keep):
            button.setVisible(self._grid.table.writable)
        self.setVisible(bool(rivals))

    def _settle(self, value: str) -> None:
        here, table = self._grid.currentIndex(), self._grid.table
        self._grid.attempt(lambda: table.set_cell(here.row(), here.column(), value))
        self._grid.setFocus()


class TableView(QWidget):
    def __init__(self, table: Table, tile: Tile) -> None:
        super().__init__()
        self._table, self._tile = table, tile
        self.grid = grid = Grid(table, tile)
        self.rival_bar = RivalBar(grid)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(grid, 1)
        layout.addWidget(self.rival_bar)
        self.setFocusProxy(grid)
        for widget in (grid, grid.horizontalHeader(), grid.verticalHeader()):
            widget.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
            widget.customContextMenuRequested.connect(partial(self._pop_menu, widget))
        for label, act in (
            ("Add a row", table.add_row),
            ("Add a column", table.add_column),
            ("Use the first row as titles", table.promote_first_row),
        ):
            action = QAction(label, self)
            action.triggered.connect(lambda _=False, act=act: grid.attempt(act))
            self.addAction(action)
        tile.hold(
            table.team.subscribe(lambda topic: self._follow_role() if topic == "members" else None)
        )
        self._follow_role()

    def menu(self) -> QMenu:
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
        menu.addSeparator()
        add("Insert row above", lambda: table.add_row(at=row))
        add("Insert row below", lambda: table.add_row(at=row + 1), real_row)
        add("Move row up\tAlt+Up", lambda: grid.nudge(True, -1), real_row and row > 0)
        add("Move row down\tAlt+Down", lambda: grid.nudge(True, 1), row + 1 < len(table.row_ids))
        add(
            "Delete rows" if len(rows) > 1 else "Delete row",
            lambda: table.delete_rows(rows),
            real_row,
        )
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

    def _pop_menu(self, widget: QWidget, at: QPoint) -> None:
        grid, chosen = self.grid, self.grid.selectionModel()
        if widget is grid.horizontalHeader() and not chosen.isColumnSelected(grid.columnAt(at.x())):
            grid.selectColumn(grid.columnAt(at.x()))
        elif widget is grid.verticalHeader() and not chosen.isRowSelected(grid.rowAt(at.y())):
            grid.selectRow(grid.rowAt(at.y()))
        self.menu().popup(QCursor.pos())

    def _follow_role(self) -> None:
        for action in self.actions():
            action.setEnabled(self._table.writable)
        self.grid.catch_up()
