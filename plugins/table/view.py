"""A table's tile: the grid, its menu, and a bar that shows its collisions."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QCursor, QResizeEvent
from PySide6.QtWidgets import QMenu, QWidget

from live_objects import LiveObject, Tile
from plugins.table.footer import Footer
from plugins.table.forms import FilterSheet, KindSheet, choose_channel, place_of
from plugins.table.grid import Grid
from plugins.table.grid_model import Index
from plugins.table.model import Table
from ui import kit


class TableView(QWidget, kit.Holder):
    def __init__(self, table: Table, tile: Tile) -> None:
        super().__init__()
        self._table, self._tile = table, tile
        self.grid = grid = Grid(table, tile)
        self.footer = Footer(grid, tile)
        self.collision_bar = kit.CollisionBar(table, tile, self)
        self.collision_bar.changed.connect(self._fit_bar)
        self.collision_bar.chosen.connect(self._go_to)
        grid.selectionModel().currentChanged.connect(self._turn_bar)
        self.setLayout(kit.column(grid, self.footer, self.collision_bar, gap=0))
        self.footer.refresh()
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
        if for_rows and for_columns:
            self._offer_links(menu, here)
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
            add("Kind of column…", lambda: KindSheet(table, self._tile, column).open(), real_column)
            add("Filter…", lambda: FilterSheet(table, self._tile, column).open(), real_column)
            summed = real_column and table.is_summed(table.column_ids[column])
            label = "Hide the sum" if summed else "Show the sum"
            add(label, lambda: table.set_column(column, sum=not summed), real_column)
            add("Insert column left", lambda: table.add_column(at=column))
            add("Insert column right", lambda: table.add_column(at=column + 1), real_column)
            add("Sort A to Z", lambda: table.sort(column), real_column)
            add("Sort Z to A", lambda: table.sort(column, descending=True), real_column)
            label = "Delete columns" if len(columns) > 1 else "Delete column"
            add(label, lambda: table.delete_columns(columns), real_column)
        # The places above are only right for the table as it is now.
        grid.cells.layoutChanged.connect(menu.close)
        return menu

    def holds(self, kind: type[LiveObject] | None) -> bool:
        views = self._table.team.plugins.views(kind.type) if kind else []
        return any(view.port == "series" for view in views)

    def aim(self, point: QPoint | None) -> str:
        index = None if point is None else self._index_at(point)
        fits = index is not None and self._can_link(index)
        self.grid.delegate.aimed_at = index if fits else None
        self.grid.viewport().update()
        return "Show its latest value in this cell" if fits else ""

    def receiver(self, point: QPoint) -> kit.Receiver:
        return self._linker(self._index_at(point))

    def _index_at(self, point: QPoint) -> Index:
        return self.grid.indexAt(self.grid.viewport().mapFrom(self, point))

    def _can_link(self, index: Index) -> bool:
        return index.isValid() and self._table.writable and not self.grid.cells.is_wired(index)

    def _linker(self, index: Index) -> kit.Receiver:
        table, row, column = self._table, index.row(), index.column()
        row_id, column_id = table.row_ids[row : row + 1], table.column_ids[column : column + 1]

        def link(source: LiveObject, channel: str) -> None:
            rows, columns = table.row_ids, table.column_ids
            down = place_of(rows, row_id[0]) if row_id else max(row, len(rows))
            across = place_of(columns, column_id[0]) if column_id else max(column, len(columns))
            table.link_cell(down, across, source, channel)
            self.grid.catch_up()

        def receive(
            obj: LiveObject, view: str = "", settings: Mapping[str, Any] | None = None
        ) -> None:
            self._tile.spawn(choose_channel(self._tile, obj, partial(link, obj)))

        return receive

    def _offer_links(self, menu: QMenu, here: Index) -> None:
        team, receive = self._table.team, self._linker(here)

        async def link(source: str) -> None:
            receive(await team.get(source))

        def choose(source: str) -> None:
            self._tile.spawn(link(source))

        sources = menu.addMenu("Show a latest value")
        sources.setEnabled(self._can_link(here))
        for info in sorted(team.objects(), key=lambda info: info.name.casefold()):
            if info.type != self._table.type and self.holds(team.plugins.type(info.type)):
                name = kit.caption(info.name, 60)
                sources.addAction(name, partial(choose, info.id))
        if sources.isEmpty():
            sources.addAction("The team has no feeds yet").setEnabled(False)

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
