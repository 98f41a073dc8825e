"""Applies a tile's filters to its grid, and says below it what is shown and what it adds up to."""

from PySide6.QtWidgets import QWidget

from live_objects import Tile
from plugins.table.filters import total_of
from plugins.table.grid import Grid
from plugins.table.looks import filtered, filters_in, summary
from ui import kit

_REST_S = 0.2  # a filter or a sum reads a whole column
_MOST_SELECTED = 5_000


class Footer(QWidget):
    def __init__(self, grid: Grid, tile: Tile) -> None:
        super().__init__()
        self._grid, self._table, self._tile = grid, grid.table, tile
        self._hidden: set[int] = set()
        self.words = kit.label(tone="quiet", wrap=True)
        self.show_all = kit.tool("ph.funnel", "Show all", self.clear_filters, titled=True)
        line = kit.row(self.words, self.show_all)
        line.setStretch(0, 1)
        line.setContentsMargins(kit.S, kit.XS, kit.XS, kit.XS)
        self.setLayout(line)
        self.hide()
        soon = kit.Throttle(tile, _REST_S, self.refresh)
        grid.cells.dataChanged.connect(soon)
        grid.cells.layoutChanged.connect(soon)
        grid.selectionModel().selectionChanged.connect(soon)
        tile.on_settings(self.refresh)

    def clear_filters(self) -> None:
        for key in [key for key in self._tile.settings if key.startswith("filter/")]:
            del self._tile.settings[key]

    def refresh(self) -> None:
        grid, table, settings = self._grid, self._table, self._tile.settings
        filters, passing = filters_in(table, settings), filtered(table, settings)
        hidden = set(range(len(table.row_ids))).difference(passing) if filters else set()
        if grid.hasFocus() or grid.is_editing():  # a row does not vanish while it is filled in
            hidden.discard(grid.currentIndex().row())
        if hidden or self._hidden:
            # Qt moves hidden rows along with a change of layout, so each is asked.
            for row in range(grid.cells.rowCount()):
                if grid.isRowHidden(row) != (row in hidden):
                    grid.setRowHidden(row, row in hidden)
        self._hidden = hidden
        grid.cells.mark_filtered(set(filters))
        words = " · ".join(filter(None, (summary(table, settings, passing), self._selected())))
        self.words.setText(words)
        self.show_all.setVisible(bool(filters) and table.writable)
        self.setVisible(bool(words))

    def _selected(self) -> str:
        blocks = self._grid.selectionModel().selection().toList()
        if (
            len(blocks) != 1
            or blocks[0].width() != 1
            or not 1 < blocks[0].height() < _MOST_SELECTED
        ):
            return ""
        cells, table = self._grid.selected(), self._table
        if not cells or (form := table.form(table.column_ids[cells[0][1]])).kind != "number":
            return ""
        return f"Sum of selection: {total_of(form, (table.cell(*each) for each in cells))}"
