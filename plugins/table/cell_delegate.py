"""How a cell is painted and edited."""

from PySide6.QtCore import QAbstractItemModel, QEvent, QObject, QRectF, Qt
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import (
    QLineEdit,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from plugins.table.grid_model import GridModel, Index, paint_corner
from plugins.table.limits import MAX_CELL_CHARACTERS
from ui import kit

PADDING = 8
_BREAK = "↵"
_BREAK_ROOM = 6


class CellEditor(QLineEdit):
    """Holds the cell's own characters. A line break, which Qt shows as a space, is painted on."""

    def __init__(self, parent: QWidget, name: str) -> None:
        super().__init__(parent, maxLength=2 * MAX_CELL_CHARACTERS)  # Qt counts an emoji as two
        self.original: str | None = None
        self._dropped = ""
        self.textChanged.connect(self._make_room)
        self.setAccessibleName(name)
        self.setStyleSheet(
            "QLineEdit { border: 2px solid palette(highlight); border-radius: 2px; padding: 0 4px;"
            " min-height: 0; background: palette(base); }"
        )

    @property
    def value(self) -> str:
        return self._dropped + self.text()

    def start_with(self, text: str) -> None:
        self.original = text
        self.setText(text)
        self._dropped = text.removesuffix(self.text())  # Qt takes U+FEFF for a byte order mark

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if "\n" not in self.text():
            return
        shown, advance = self.displayText(), self.fontMetrics().horizontalAdvance
        left = self.cursorRect().center().x() - advance(shown, self.cursorPosition())
        with QPainter(self) as painter:
            painter.setPen(self.palette().placeholderText().color())
            start = 0
            for at in (at for at, each in enumerate(self.text()) if each == "\n"):
                left += advance(shown[start : at + 1])
                start = at + 1
                room = QRectF(left - advance(" "), 0, advance(" "), self.height())
                if room.left() > self.width():
                    break
                painter.drawText(room, Qt.AlignmentFlag.AlignCenter, _BREAK)

    def _make_room(self, text: str) -> None:
        font = self.font()
        font.setWordSpacing(_BREAK_ROOM * ("\n" in text))
        self.setFont(font)


class CellDelegate(QStyledItemDelegate):
    def __init__(self, grid: QTableView, model: GridModel) -> None:
        super().__init__(grid)
        self._grid, self._model = grid, model
        self.visitors: dict[tuple[str, ...], str] = {}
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
        if model.returned and not model.returned.isdisjoint(model.ids(index)):
            tint = QColor(kit.AMBER)
            tint.setAlpha(48)
            painter.fillRect(cell, tint)
        room = cell.adjusted(PADDING, 0, -PADDING + 2, 0)
        text = model.text(index)[:500].replace("\n", f" {_BREAK} ")
        text = option.fontMetrics.elidedText(text, Qt.TextElideMode.ElideRight, int(room.width()))
        painter.setPen(palette.text().color())
        painter.drawText(room, Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine, text)
        if model.rivals(index):
            paint_corner(painter, cell.topRight())
        outline = None
        if focused and index == self._grid.currentIndex():
            outline = palette.highlight().color().name()
        elif self.visitors:
            outline = self.visitors.get(model.ids(index))
        if outline:
            painter.setPen(QPen(QColor(outline), 2))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRoundedRect(cell.adjusted(1, 1, -1, -1), 2, 2)
        painter.restore()

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: Index) -> QWidget:
        return CellEditor(parent, "Cell")

    def setEditorData(self, editor: QWidget, index: Index) -> None:
        # Qt calls this again on every change of the table; a teammate's must not undo our typing.
        if isinstance(editor, CellEditor) and editor.original is None:
            editor.start_with(self._model.text(index))

    def setModelData(self, editor: QWidget, model: QAbstractItemModel, index: Index) -> None:
        if isinstance(editor, CellEditor) and editor.isModified():
            editor.setModified(False)
            self._model.enter(index, editor.value, editor.original or "")
            editor.original = editor.value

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
            watched.insert("\n")
            return True
        self.commitData.emit(watched)
        self.closeEditor.emit(watched)
        here = self._grid.currentIndex()
        if (below := here.siblingAtRow(here.row() + 1)).isValid():
            self._grid.setCurrentIndex(below)
        return True
