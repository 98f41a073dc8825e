"""The pointer, for views that are tested with no desktop."""

from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QApplication


def hover(widget, point):
    """`QTest.mouseMove` would go to whichever window lies on top there, perhaps another test's."""
    here, none = QPointF(point), Qt.MouseButton.NoButton
    keys = Qt.KeyboardModifier.NoModifier
    event = QMouseEvent(QEvent.Type.MouseMove, here, widget.mapToGlobal(here), none, none, keys)
    QApplication.sendEvent(widget, event)
