"""Earlier versions of an object: who wrote each, how it looked, and a way back to it."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QFrame, QListWidget, QListWidgetItem, QWidget

from live_objects import LiveObject, Version, wording
from ui import limits
from ui.kit import layouts, theme
from ui.kit.dialogs import Sheet
from ui.kit.labels import EmptyState


class HistoryDialog(Sheet):
    """`draw` is given what a `View`'s `changes` is. Its widget is closed when it is done with."""

    def __init__(
        self,
        parent: QWidget | None,
        obj: LiveObject,
        draw: Callable[[Any, Any, Version], QWidget],
    ) -> None:
        intro = "Restoring a version is a new change for the whole team, which you can undo."
        super().__init__(parent, f"History of “{obj.name}”", intro, width=800)
        self._object, self._draw = obj, draw
        self._versions = obj.history()[::-1]
        self.preview: QWidget | None = None

        self.list = QListWidget()
        self.list.setObjectName("versions")
        self.list.setIconSize(QSize(12, 12))
        self.list.setAccessibleName("Versions")
        self.list.setFrameShape(QFrame.Shape.NoFrame)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setFixedWidth(170)
        for version in self._versions[: limits.VERSIONS_LISTED]:
            dot = theme.icon("ph.circle-fill", version.member.colour)
            self.list.addItem(QListWidgetItem(dot, _label(version)))
        self.list.currentRowChanged.connect(self._show)
        self._inside = layouts.column(margin=theme.XS)
        card = layouts.panel(self._inside, "card")
        card.setMinimumHeight(380)
        self.add(layouts.row(self.list, card))
        self.restore = self.submit("Restore this version", self._restore, cancel="Close")
        self.restore.setEnabled(False)
        self.finished.connect(self._clear)
        if self._versions:
            self.list.setCurrentRow(0)
        else:
            advice = "Each member’s changes will be listed here."
            self._inside.addWidget(EmptyState("ph.clock", "No changes yet", advice))

    def _show(self, row: int) -> None:
        self._clear()
        version, *earlier = self._versions[row : row + 2]
        before = self._object.at(earlier[0]) if earlier else None
        self.preview = self._draw(self._object.at(version), before, version)
        self._inside.addWidget(self.preview)
        self.restore.setEnabled(row > 0 and self._object.writable)

    def _clear(self) -> None:
        if self.preview:
            self.preview.close()
        self.preview = None
        layouts.clear(self._inside)

    def _restore(self) -> None:
        self._object.restore(self._versions[self.list.currentRow()])


def _label(version: Version) -> str:
    name = " ".join(version.member.name.split())
    return f"{name}\n{wording.local_time(version.time):%d %b, %H:%M:%S}"
