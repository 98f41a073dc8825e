"""Passing marks that only this user sees: a selection band, snap guides, a hint by the pointer."""

from collections.abc import Sequence

from PySide6.QtCore import QLineF, QPoint, QRectF, Qt
from PySide6.QtGui import QColor, QPainterPath, QPen
from PySide6.QtWidgets import QGraphicsPathItem, QGraphicsView

from ui import kit
from ui.kit import colours
from ui.kit.layouts import panel

ABOVE_TILES = 1e15


class Marks:
    def __init__(self, view: QGraphicsView) -> None:
        self._view = view
        self._outline, self._guides = QGraphicsPathItem(), QGraphicsPathItem()
        for item in (self._outline, self._guides):
            item.setZValue(ABOVE_TILES)
            item.setAcceptedMouseButtons(Qt.MouseButton.NoButton)
            view.scene().addItem(item)
        self.words = kit.label(wrap=True)
        self._bubble = panel(kit.row(self.words, margin=kit.S), "toast")
        self._bubble.setParent(view)
        self._bubble.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._bubble.hide()

    def outline(self, frame: QRectF | None) -> None:
        path, wash = QPainterPath(), QColor(colours["accent"])
        wash.setAlpha(24)
        if frame is not None:
            path.addRoundedRect(frame, 4, 4)
        self._outline.setPen(QPen(colours["accent"], 0))
        self._outline.setBrush(wash)
        self._outline.setPath(path)

    def guides(self, lines: Sequence[QLineF]) -> None:
        path = QPainterPath()
        for line in lines:
            path.moveTo(line.p1())
            path.lineTo(line.p2())
        self._guides.setPen(QPen(colours["accent"], 0, Qt.PenStyle.DashLine))
        self._guides.setPath(path)

    def hint(self, text: str, pointer: QPoint) -> None:
        self.words.setText(text)
        self._bubble.setVisible(bool(text))
        if text:
            width = min(320, self.words.fontMetrics().horizontalAdvance(text) + 2 * kit.S + 4)
            self._bubble.resize(width, self._bubble.heightForWidth(width))
            room = self._view.size() - self._bubble.size()
            x, y = pointer.x() + kit.L, pointer.y() + kit.XL
            self._bubble.move(max(0, min(x, room.width())), max(0, min(y, room.height())))

    def clear(self) -> None:
        self.outline(None)
        self.guides([])
        self.hint("", QPoint())
