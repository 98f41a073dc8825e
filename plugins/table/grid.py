"""The grid: selection, keys, the clipboard, and headers that are dragged, sized and renamed."""

from collections.abc import Callable
from functools import partial

import msgspec
from PySide6.QtCore import QEvent, QMimeData, Qt
from PySide6.QtGui import QFocusEvent, QGuiApplication, QKeyEvent, QKeySequence, QMouseEvent
from PySide6.QtWidgets import QFrame, QHeaderView, QTableView, QWidget

from live_objects import Change, MusterError, Tile, csv_text
from plugins.table.cell_delegate import CellDelegate, CellEditor
from plugins.table.columns import TitleEditor, Widths
from plugins.table.files import split_cells
from plugins.table.grid_model import GridModel, Index
from plugins.table.model import Table
from plugins.table.picking import Picking
from ui import kit

# The cells as they are, without the guard that keeps text from becoming a formula elsewhere.
_OURS = "application/x-muster-cells"
_Standard = QKeySequence.StandardKey
_READINGS_S = 0.2


class Grid(QTableView):
    def __init__(self, table: Table, tile: Tile) -> None:
        super().__init__()
        self.table, self._tile = table, tile
        self.cells = GridModel(table, tile)
        self.cells.setParent(self)
        self.setModel(self.cells)
        self.delegate = CellDelegate(self, self.cells)
        self.setItemDelegate(self.delegate)
        self.setAccessibleName("Table")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setStyleSheet(
            "QTableView { border: none; border-radius: 0; gridline-color: palette(mid); }"
            "QHeaderView { background: palette(base); }"
        )
        self.setHorizontalScrollMode(self.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollMode(self.ScrollMode.ScrollPerItem)
        across, down = self.horizontalHeader(), self.verticalHeader()
        across.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        across.setTextElideMode(Qt.TextElideMode.ElideRight)
        across.setStretchLastSection(True)
        down.setDefaultAlignment(Qt.AlignmentFlag.AlignCenter)
        down.setDefaultSectionSize(self.fontMetrics().height() + 14)
        down.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        for header, move in ((across, table.move_column), (down, table.move_row)):
            header.setHighlightSections(False)
            header.setSectionsMovable(True)
            header.sectionMoved.connect(partial(self._dragged, header, move))
        across.sectionDoubleClicked.connect(self.rename)

        self._widths = Widths(across, table, tile)
        self._behind = kit.Throttle(tile, 0, self.catch_up)
        self._local = False
        self.picking = Picking(self, self.cells, tile, self.attempt)
        self._new_readings = kit.Throttle(tile, _READINGS_S, self._show_readings)
        tile.every(1, self._show_readings)  # they age
        tile.hold(table.subscribe(self._changed))
        tile.hold(table.presence.subscribe(self._show_visitors))
        tile.hold(lambda: table.presence.set("cell", None))
        tile.hold(self._finish_typing)
        kit.remember_scrolling(self, self.verticalScrollBar(), tile, "table/down")
        kit.remember_scrolling(self, self.horizontalScrollBar(), tile, "table/across")
        self._show_visitors()

    def attempt(self, act: Callable[[], object]) -> None:
        """Change the table, showing a refusal rather than raising it."""
        try:
            act()
        except MusterError as error:
            self._tile.notify(str(error))
        self.catch_up()

    def catch_up(self) -> None:
        self._behind.cancel()
        bar, old = self.verticalScrollBar(), self.cells.row_ids
        top = old[bar.value()] if 0 < bar.value() < len(old) and not self._local else None
        current = self.currentIndex()
        row, column = current.row(), current.column()
        self.setAutoScroll(False)
        self.cells.follow(self._local)
        if row >= 0 and not self.currentIndex().isValid():
            last_row, last_column = self.cells.rowCount() - 1, self.cells.columnCount() - 1
            self.setCurrentIndex(self.cells.index(min(row, last_row), min(column, last_column)))
        self._widths.apply()
        if top is not None and top in self.table.row_ids:
            self.updateGeometries()
            bar.setValue(self.table.row_ids.index(top))
        self.setAutoScroll(True)

    def selected(self) -> list[tuple[int, int]]:
        """The selected cells that exist, and that no filter hides."""
        rows, columns = len(self.table.row_ids), len(self.table.column_ids)
        return [
            (row, column)
            for block in self.selectionModel().selection().toList()
            for row in range(block.top(), min(block.bottom() + 1, rows))
            if not self.isRowHidden(row)
            for column in range(block.left(), min(block.right() + 1, columns))
        ]

    def is_editing(self) -> bool:
        return self.state() == self.State.EditingState

    def copy(self) -> None:
        if not (cells := self.selected()):
            return
        rows, columns = (sorted(set(each)) for each in zip(*cells, strict=True))
        block = [[self.table.cell(row, column) for column in columns] for row in rows]
        data = QMimeData()
        data.setText(csv_text(block, "\t"))
        data.setData(_OURS, msgspec.json.encode(block))
        QGuiApplication.clipboard().setMimeData(data)

    def cut(self) -> None:
        self.copy()
        self.clear()

    def clear(self) -> None:
        self.attempt(lambda: self.table.clear(self.selected()))

    def paste(self) -> None:
        self.attempt(self._paste)

    def rename(self, column: int) -> None:
        table, before = self.table, self.cells.title(column)
        named = table.column_ids[column : column + 1]  # a teammate may move it meanwhile

        def done(title: str | None) -> None:
            if title is not None and named:
                self.attempt(lambda: table.enter_title(named[0], title, before))
            elif title is not None:
                self.attempt(lambda: table.set_title(max(column, len(table.column_ids)), title))

        if table.writable and column >= 0:
            TitleEditor(self.horizontalHeader(), column, before, done)

    def event(self, event: QEvent) -> bool:
        # Without this, the window's own Delete, Copy and Undo would act on the tile instead.
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride:
            plain = not event.modifiers() & Qt.KeyboardModifier.ControlModifier
            if self._command(event) or (plain and event.key() != Qt.Key.Key_Escape):
                event.accept()
                return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if command := self._command(event):
            command()
        else:
            super().keyPressEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        self.picking.click(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if not self.picking.double_click(event):
            super().mouseDoubleClickEvent(event)

    def commitData(self, editor: QWidget) -> None:
        super().commitData(editor)
        self.catch_up()

    def currentChanged(self, current: Index, previous: Index) -> None:
        super().currentChanged(current, previous)
        self._share_place()

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        self._share_place()
        self.viewport().update()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if not self.is_editing():
            self.table.presence.set("cell", None)
        self.viewport().update()

    def _command(self, event: QKeyEvent) -> Callable[[], object] | None:
        commands: dict[QKeySequence.StandardKey, Callable[[], object]] = {
            _Standard.Copy: self.copy,
            _Standard.Cut: self.cut,
            _Standard.Paste: self.paste,
            _Standard.Delete: self.clear,
            _Standard.SelectAll: self.selectAll,
            _Standard.Undo: lambda: self.attempt(self.table.undo),
            _Standard.Redo: lambda: self.attempt(self.table.redo),
        }
        key, here = Qt.Key(event.key()), self.currentIndex()
        if command := self.picking.command(event):
            return command
        if key == Qt.Key.Key_Backspace:
            return self.clear
        if key in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and here.isValid():
            return lambda: self.table.writable and self.edit(here)
        steps = {Qt.Key.Key_Up: -1, Qt.Key.Key_Left: -1, Qt.Key.Key_Down: 1, Qt.Key.Key_Right: 1}
        if key in steps and event.modifiers() & Qt.KeyboardModifier.AltModifier:
            return partial(self.nudge, key in (Qt.Key.Key_Up, Qt.Key.Key_Down), steps[key])
        return next((act for keys, act in commands.items() if event.matches(keys)), None)

    def nudge(self, row: bool, by: int) -> None:
        """Move the current row or column by one place."""
        here, table = self.currentIndex(), self.table
        at, ids = (here.row(), table.row_ids) if row else (here.column(), table.column_ids)
        if 0 <= at < len(ids) and 0 <= at + by < len(ids):
            self.attempt(lambda: (table.move_row if row else table.move_column)(at, at + by))
            self.scrollTo(self.currentIndex())

    def _paste(self) -> None:
        data = QGuiApplication.clipboard().mimeData()
        if data is None or not data.text():
            return
        try:
            block = msgspec.json.decode(data.data(_OURS).data(), type=list[list[str]])
        except msgspec.MsgspecError:
            text = data.text().replace("\r\n", "\n").replace("\r", "\n")
            block = [row or [""] for row in split_cells(text, "\t")]
        chosen, here = self.selected(), self.currentIndex()
        if len(chosen) > 1 and [*map(len, block)] == [1]:
            self.table.fill(chosen, block[0][0])
        else:
            corner = min([*chosen, (max(here.row(), 0), max(here.column(), 0))])
            if any(map(self.isRowHidden, range(corner[0], corner[0] + len(block)))):
                raise MusterError("That would overwrite rows that a filter hides. Show all first.")
            self.table.paste(*corner, block)

    def _show_readings(self) -> None:
        if self.table.readings.links and self._tile.visible:
            self.cells.dataChanged.emit(self.cells.index(0, 0), self.cells.index(0, 0))
            self._widths.apply()
            self.viewport().update()

    def _changed(self, change: Change) -> None:
        """A teammate's batch is shown at once; our own may be thousands of edits, so it waits."""
        if change.part == "readings":
            self._new_readings()
            return
        self._local = change.local
        if not change.local and not self._rescue_typing():
            self.catch_up()
        else:
            self._behind()

    def _rescue_typing(self) -> bool:
        """Whether the cell being typed in has just been deleted. If so, it is brought back."""
        here, rows, columns = self.currentIndex(), self.cells.row_ids, self.cells.column_ids
        table = self.table
        if not (self._typed_in() and table.writable):
            return False
        row, column = rows[here.row() :][:1], columns[here.column() :][:1]
        if set(row) <= set(table.row_ids) and set(column) <= set(table.column_ids):
            return False
        table.touch("".join(row), "".join(column))  # a blank row or column has no id yet
        return True

    def _typed_in(self) -> list[CellEditor]:
        editors = self.viewport().findChildren(CellEditor)
        return [each for each in editors if each.isModified() and not each.isHidden()]

    def _finish_typing(self) -> None:
        for editor in self._typed_in():
            self.delegate.setModelData(editor, self.cells, self.currentIndex())
        for title in self.findChildren(TitleEditor):
            title.finish(keep=True)

    def _dragged(
        self, header: QHeaderView, move: Callable[[int, int], None], _: int, old: int, new: int
    ) -> None:
        if header.logicalIndex(old) == old:
            return  # this is the move below, which puts Qt's own order back
        header.moveSection(new, old)
        across = header is self.horizontalHeader()
        count = len(self.table.column_ids if across else self.table.row_ids)
        if old < count:
            self.attempt(lambda: move(old, min(new, count - 1)))

    def _share_place(self) -> None:
        ids = self.cells.ids(self.currentIndex()) if self.hasFocus() else ()
        self.table.presence.set("cell", list(ids) or None)

    def _show_visitors(self) -> None:
        self.delegate.visitors = {
            (ids[0], ids[1]): peer.member.colour
            for peer, ids in self.table.presence.others("cell").items()
            if isinstance(ids, list | tuple) and [*map(type, ids)] == [str, str]
        }
        self.viewport().update()
