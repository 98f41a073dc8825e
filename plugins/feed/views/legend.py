"""The plot's key: each curve's colour, name and value. A click hides a curve, for this viewer."""

from typing import NamedTuple

from PySide6.QtCore import QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

_MARGIN, _ROW, _SWATCH, _GAP = 12, 20, 14, 16
_NAME_WIDTH, _MORE_WIDTH = 200, 90


class LegendEntry(NamedTuple):
    key: str
    colour: QColor
    name: str
    value: str
    age: str
    hidden: bool


class Legend(QWidget):
    toggled = Signal(str)
    more_asked = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.entries: list[LegendEntry] = []
        self.left_out = 0  # how many of them it has no room for
        self._boxes: list[QRectF] = []
        self._more = QRectF()
        self._room = QSize()
        self._widths: dict[str, int] = {}
        self._current = 0  # for the keyboard
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setToolTip("Click a channel to hide or show it")

    def show_entries(self, entries: list[LegendEntry], room: QSize) -> None:
        if (entries, room) != (self.entries, self._room):
            self.entries, self._room = entries, room
            self.setAccessibleName(
                "; ".join(f"{e.name} {e.value} {e.age}".strip() for e in entries)
            )
            self._flow()

    def _name(self, entry: LegendEntry) -> str:
        return self.fontMetrics().elidedText(entry.name, Qt.TextElideMode.ElideMiddle, _NAME_WIDTH)

    def _flow(self) -> None:
        advance = self.fontMetrics().horizontalAdvance
        x, y, right = _MARGIN, 2, self._room.width() - _MARGIN
        self._boxes = []
        for entry in self.entries:
            # An entry only ever widens, or the key would shuffle as its digits change.
            width = _SWATCH + advance(f"{self._name(entry)}  {entry.value}")
            width = self._widths[entry.key] = max(width, self._widths.get(entry.key, 0))
            width += advance(f"  {entry.age}") if entry.age else 0
            if x > _MARGIN and x + width > right:
                if y + 2 * _ROW > self._room.height():
                    break
                x, y = _MARGIN, y + _ROW
            self._boxes.append(QRectF(x, y, width, _ROW))
            x += width + _GAP
        if len(self._boxes) < len(self.entries):
            while x > _MARGIN and x + _MORE_WIDTH > right:
                x = round(self._boxes.pop().left())
        self.left_out = len(self.entries) - len(self._boxes)
        self._more = QRectF(x, y, _MORE_WIDTH, _ROW) if self.left_out else QRectF()
        self.setFixedHeight(y + _ROW + 6)
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for entry, box in zip(self.entries, self._boxes, strict=False):
            if box.contains(event.position()):
                self.toggled.emit(entry.key)
        if self._more.contains(event.position()):
            self.more_asked.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not self._boxes:
            event.ignore()
        elif event.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            self._current += 1 if event.key() == Qt.Key.Key_Right else -1
            self.update()
        elif event.key() == Qt.Key.Key_Space:
            self.toggled.emit(self.entries[self._current % len(self._boxes)].key)
        else:
            event.ignore()

    def paintEvent(self, event: QPaintEvent) -> None:
        palette, advance = self.palette(), self.fontMetrics().horizontalAdvance
        quiet = palette.placeholderText().color()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(palette.link().color())
            if self.left_out:
                painter.drawText(
                    self._more, Qt.AlignmentFlag.AlignVCenter, f"{self.left_out} more…"
                )
            if self.hasFocus() and self._boxes:
                ring = self._boxes[self._current % len(self._boxes)].adjusted(-4, 0, 4, 0)
                painter.drawRoundedRect(ring, 4, 4)
            for entry, box in zip(self.entries, self._boxes, strict=False):
                painter.setOpacity(0.45 if entry.hidden else 1)
                painter.setPen(QPen(entry.colour, 1.5))
                painter.setBrush(Qt.BrushStyle.NoBrush if entry.hidden else entry.colour)
                painter.drawEllipse(QRectF(box.left() + 1, box.center().y() - 3.5, 7, 7))
                rest = box.adjusted(_SWATCH, 0, _GAP, 0)
                for text, colour in (
                    (self._name(entry), quiet),
                    (entry.value, quiet if entry.age else palette.text().color()),
                    (entry.age, palette.brightText().color()),
                ):
                    painter.setPen(colour)
                    painter.drawText(rest, Qt.AlignmentFlag.AlignVCenter, text)
                    rest.setLeft(rest.left() + advance(text + "  "))
