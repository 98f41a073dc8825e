"""How a cell is painted and edited."""

from PySide6.QtCore import QAbstractItemModel, QEvent, QObject, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QPen
from PySide6.QtWidgets import (
    QLineEdit,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from plugins.table.grid_model import GridModel, Index
from plugins.table.limits import MAX_CELL_CHARACTERS

RIVAL_COLOUR = "#e59a16"
PADDING = 8
# A line edit cannot show a line break, but must not lose one.
_BREAK = "↵"


class CellEditor(QLineEdit):
    def __init__(self, parent: QWidget, name: str) -> None:
        super().__init__(parent, maxLength=MAX_CELL_CHARACTERS)
        self.setAccessibleName(name)
        self.setStyleSheet(
            "QLineEdit { border: 2px solid palette(highlight); border-radius: 2px; padding: 0 4px;"
            " min-height: 0; background: palette(base); }"
        )


class CellDelegate(QStyledItemDelegate):
    def __init__(self, grid: QTableView, model: GridModel) -> None:
        super().__init__(grid)
        self._grid, self._model = grid, model
        self.visitors: dict[tuple[str, str], str] = {}
        """The colour of the teammate on each cell, by row and column id."""

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        model, palette, cell = self._model, self._grid.palette(), QRectF(option.rect)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        focused = self._grid.hasFocus()
        if option.state & QStyle.StateFlag.State_Selected:
            tint = palette.highlight().color()
            tint.setAlpha(36 if focused else 18)
            painter.fillRect(cell, palette.base())  # over the style's own solid selection
            painter.fillRect(cell, tint)
        room = cell.adjusted(PADDING, 0, -PADDING + 2, 0)
        text = model.text(index)[:500].replace("\n", f" {_BREAK} ")
        text = option.fontMetrics.elidedText(text, Qt.TextElideMode.ElideRight, int(room.width()))
        painter.setPen(palette.text().color())
        painter.drawText(room, Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine, text)
        if model.rivals(index):
            corner = cell.topRight()
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(RIVAL_COLOUR))
            painter.drawPolygon([corner, corner - QPointF(10, 0), corner + QPointF(0, 10)])
        outline = None
        if focused and index == self._grid.currentIndex():
            outline = palette.highlight().color().name()
        elif self.visitors and model.holds(index):
            ids = model.table.row_ids[index.row()], model.table.column_ids[index.column()]
            outline = self.visitors.get(ids)
        if outline:
            painter.setPen(QPen(QColor(outline), 2))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRoundedRect(cell.adjusted(1, 1, -1, -1), 2, 2)
        painter.restore()

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: Index) -> QWidget:
        return CellEditor(parent, "Cell")

    def setEditorData(self, editor: QWidget, index: Index) -> None:
        # Qt calls this again on every change of the table; a teammate's must not undo our typing.
        if isinstance(editor, QLineEdit) and not editor.property("filled"):
            editor.setProperty("filled", True)
            editor.setText(self._model.text(index).replace("\n", _BREAK))

    def setModelData(self, editor: QWidget, model: QAbstractItemModel, index: Index) -> None:
        if isinstance(editor, QLineEdit) and editor.isModified():
            editor.setModified(False)
            model.setData(index, editor.text().replace(_BREAK, "\n"))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Enter keeps the value and moves down, as in a spreadsheet. Alt+Enter breaks the line."""
        if not (
            isinstance(watched, QLineEdit)
            and isinstance(event, QKeyEvent)
            and event.type() == QEvent.Type.KeyPress
            and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        ):
            return super().eventFilter(watched, event)
        if event.modifiers() & Qt.KeyboardModifier.AltModifier:
            watched.insert(_BREAK)
            return True
        self.commitData.emit(watched)
        self.closeEditor.emit(watched)
        here = self._grid.currentIndex()
        if (below := here.siblingAtRow(here.row() + 1)).isValid():
            self._grid.setCurrentIndex(below)
        return True
