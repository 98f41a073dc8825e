"""The plot's key: each curve's colour, name and value. A click hides a curve, for this viewer."""

from typing import NamedTuple

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

_MARGIN, _ROW, _SWATCH, _GAP = 12, 20, 14, 16
_NAME_WIDTH = 200


class LegendEntry(NamedTuple):
    key: str
    colour: QColor
    name: str
    value: str
    age: str
    hidden: bool


class Legend(QWidget):
    toggled = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.entries: list[LegendEntry] = []
        self._boxes: list[QRectF] = []
        self._room = 0
        self._widths: dict[str, int] = {}
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setToolTip("Click a channel to hide or show it")

    def show_entries(self, entries: list[LegendEntry], room: int) -> None:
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
        x, y = _MARGIN, 2
        self._boxes = []
        for entry in self.entries:
            # An entry only ever widens, or the key would shuffle as its digits change.
            width = _SWATCH + advance(f"{self._name(entry)}  {entry.value}")
            width = self._widths[entry.key] = max(width, self._widths.get(entry.key, 0))
            width += advance(f"  {entry.age}") if entry.age else 0
            if x > _MARGIN and x + width > self._room - _MARGIN:
                x, y = _MARGIN, y + _ROW
            self._boxes.append(QRectF(x, y, width, _ROW))
            x += width + _GAP
        self.setFixedHeight(y + _ROW + 6)
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for entry, box in zip(self.entries, self._boxes, strict=True):
            if box.contains(event.position()):
                self.toggled.emit(entry.key)

    def paintEvent(self, event: QPaintEvent) -> None:
        palette, advance = self.palette(), self.fontMetrics().horizontalAdvance
        quiet = palette.placeholderText().color()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for entry, box in zip(self.entries, self._boxes, strict=True):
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
