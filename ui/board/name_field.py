"""A field laid over the canvas, in which a tile's name or a shape's words are typed."""

from PySide6.QtCore import QRect, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QLineEdit

from ui import kit, limits
from ui.board.viewport import Viewport


class NameField(QLineEdit):
    named = Signal(str)
    ended = Signal()

    def __init__(self, canvas: Viewport, name: str, most: int = limits.NAME_LENGTH) -> None:
        super().__init__(name, canvas)
        self._canvas = canvas
        self._over = False
        self.setAccessibleName("Name")
        self.setMaxLength(max(most, len(name)))
        self.setFont(kit.font(bold=True))
        self.selectAll()

    def open(self, box: QRect) -> None:
        self.setGeometry(box)
        self._canvas.looked.connect(self.clearFocus)
        self.show()
        self.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Escape, Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._end(keep=event.key() != Qt.Key.Key_Escape)
            self._canvas.setFocus()
        else:
            super().keyPressEvent(event)
            event.accept()  # or the canvas would move the tile with Up and Down

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if event.reason() != Qt.FocusReason.PopupFocusReason:
            self._end(keep=True)

    def _end(self, *, keep: bool) -> None:
        if not self._over:
            self._over = True
            self.ended.emit()
            if keep:
                self.named.emit(self.text())
            self.deleteLater()
