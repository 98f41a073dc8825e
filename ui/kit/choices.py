"""A drop-down list whose choice changes only while the user can see the list."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QWheelEvent
from PySide6.QtWidgets import QComboBox

_Key = Qt.Key
_STEPS = (_Key.Key_Up, _Key.Key_Down, _Key.Key_PageUp, _Key.Key_PageDown)
_JUMPS = (_Key.Key_Left, _Key.Key_Right, _Key.Key_Home, _Key.Key_End)


class DropDown(QComboBox):
    """Qt's own takes a passing wheel or a stray key for a choice, which may be the team's."""

    def offer(self, options: Mapping[Any, str]) -> None:
        """Replace the values and their words, and keep the choice if it is still there."""
        held = {self.itemData(at): self.itemText(at) for at in range(self.count())}
        if held != options:
            chosen = self.currentData()
            self.clear()
            for value, words in options.items():
                self.addItem(words, value)
            self.choose(chosen)

    def choose(self, value: object) -> None:
        """The first is chosen if no item has this value."""
        self.setCurrentIndex(max(0, self.findData(value)))

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        jumps = event.key() in _JUMPS or (event.text() and event.text().isprintable())
        if event.key() in _STEPS or (jumps and not self.isEditable()):
            self.showPopup()
        else:
            super().keyPressEvent(event)


def drop_down(name: str, options: Mapping[Any, str] | None = None) -> DropDown:
    """`options` has each value with its words. Long words never widen it."""
    made = DropDown()
    made.setAccessibleName(name)
    made.setSizeAdjustPolicy(made.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    made.offer(options or {})
    return made
