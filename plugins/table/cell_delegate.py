"""How a cell is painted and edited."""

from PySide6.QtCore import QAbstractItemModel, QEvent, QObject, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetrics, QKeyEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import (
    QCompleter,
    QLineEdit,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from plugins.table.filters import EXAMPLES, value_of
from plugins.table.grid_model import GridModel, Index, paint_corner
from plugins.table.limits import MAX_CELL_CHARACTERS
from plugins.table.links import Reading
from plugins.table.pickers import PICKED, options_of
from ui import kit

PADDING = 8
MARK_PX = 16
"""Of a tick's box, and of the arrow that opens a picker."""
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
        self.aimed_at: Index | None = None
        """The cell that a drop would link."""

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
        elif model.is_wired(index) and not option.state & QStyle.StateFlag.State_Selected:
            tint = QColor(kit.colours["fill"])
            tint.setAlpha(130)
            painter.fillRect(cell, tint)
        self._paint_content(painter, cell.adjusted(PADDING, 0, -PADDING + 2, 0), index)
        if model.rivals(index):
            paint_corner(painter, cell.topRight())
        outline = None
        if index == self.aimed_at or (focused and index == self._grid.currentIndex()):
            outline = palette.highlight().color().name()
        elif self.visitors:
            outline = self.visitors.get(model.ids(index))
        if outline:
            painter.setPen(QPen(QColor(outline), 2))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRoundedRect(cell.adjusted(1, 1, -1, -1), 2, 2)
        painter.restore()

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: Index) -> QWidget:
        editor, form = CellEditor(parent, "Cell"), self._model.form(index.column())
        editor.setPlaceholderText(EXAMPLES.get(form.kind, "") if form.kind == "time" else form.unit)
        if form.kind == "number":
            editor.setAlignment(Qt.AlignmentFlag.AlignRight)
        if options := options_of(self._model.table.team, form):
            completer = QCompleter(options, editor)
            completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
            completer.setCompletionMode(QCompleter.CompletionMode.InlineCompletion)
            editor.setCompleter(completer)
            # Qt takes a completion for the program's own text, and would not keep it.
            # Its last letter, typed over the completion, changes only the selection.
            for signal in (editor.textChanged, editor.selectionChanged, completer.highlighted):
                signal.connect(lambda *_: editor.setModified(editor.value != editor.original))
        return editor

    def _paint_content(self, painter: QPainter, room: QRectF, index: Index) -> None:
        model, form = self._model, self._model.form(index.column())
        text, ink = model.text(index)[:500].replace("\n", f" {_BREAK} "), "text"
        wired = model.is_wired(index)
        if reading := model.reading(index):
            ink = self._paint_age(painter, room, reading, text)
        elif form.kind == "tick" and model.holds(index) and value_of(form, text) is not None:
            icon = ("ph.check-square", "accent") if value_of(form, text) else ("ph.square", "quiet")
            _paint_mark(painter, room.left(), room, *icon)
            return
        elif wired and model.table.wired.is_gone(model.ids(index)[0]):
            ink = "quiet"
        elif model.misfit(index):
            ink = "warning"
            painter.setPen(QPen(kit.colours[ink], 1, Qt.PenStyle.DotLine))
            painter.drawLine(room.bottomLeft() - QPointF(0, 5), room.bottomRight() - QPointF(0, 5))
        editable = model.table.writable and not wired and not reading
        if form.kind in PICKED and editable and index == self._grid.currentIndex():
            room.setRight(room.right() - MARK_PX)
            _paint_mark(painter, room.right(), room, "ph.caret-down", "quiet")
        right = form.kind == "number" and not reading
        side = Qt.AlignmentFlag.AlignRight if right else Qt.AlignmentFlag.AlignLeft
        text = painter.fontMetrics().elidedText(
            text, Qt.TextElideMode.ElideRight, int(room.width())
        )
        painter.setPen(kit.colours[ink])
        painter.drawText(
            room, side | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine, text
        )

    def _paint_age(self, painter: QPainter, room: QRectF, reading: Reading, text: str) -> str:
        """In the room that the value leaves. Returns the value's ink."""
        now, font = self._model.table.team.clock.now(), painter.font()
        stale, small = reading.freshness.is_stale(now), kit.font(11)
        left = room.width() - painter.fontMetrics().horizontalAdvance(text) - kit.XS
        age = QFontMetrics(small).elidedText(
            reading.age(now), Qt.TextElideMode.ElideRight, int(left)
        )
        painter.setFont(small)
        painter.setPen(kit.colours["warning" if stale else "quiet"])
        painter.drawText(room, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, age)
        painter.setFont(font)
        return "quiet" if stale else "link"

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
        rows = range(here.row() + 1, self._model.rowCount())
        if below := next((row for row in rows if not self._grid.isRowHidden(row)), None):
            self._grid.setCurrentIndex(here.siblingAtRow(below))
        return True


def _paint_mark(painter: QPainter, left: float, room: QRectF, icon: str, colour: str) -> None:
    top = round(room.center().y() - MARK_PX / 2)
    kit.icon(icon, colour).paint(painter, round(left), top, MARK_PX, MARK_PX)
