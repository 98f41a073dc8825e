"""A drop-down list whose choice changes only while the user can see the list."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QWheelEvent
from PySide6.QtWidgets import QComboBox

_Key = Qt.Key
_STEPS = (_Key.Key_Up, _Key.Key_Down, _Key.Key_PageUp, _Key.Key_PageDown)
_JUMPS = (_Key.Key_Left, _Key.Key_Right, _Key.Key_Home, _Key.Key_End)


class DropDown(QComboBox):
    """Qt's own takes a passing wheel or a stray key for a choice, which may be the team's."""

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        jumps = event.key() in _JUMPS or (event.text() and event.text().isprintable())
        if event.key() in _STEPS or (jumps and not self.isEditable()):
            self.showPopup()
        else:
            super().keyPressEvent(event)
