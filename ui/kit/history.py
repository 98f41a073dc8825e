"""Earlier versions of an object: who wrote each, how it looked, and a way back to it."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtWidgets import QFrame, QListWidget, QListWidgetItem, QWidget

from live_objects import LiveObject, Version, wording
from ui import limits
from ui.kit import controls, layouts, theme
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
            self.list.addItem(_item(version))
        self.split = controls.button("Show each edit", self._split)
        self.split.setEnabled(False)
        self.list.currentRowChanged.connect(self._show)
        self._inside = layouts.column(margin=theme.XS)
        card = layouts.panel(self._inside, "card")
        card.setMinimumHeight(380)
        self.add(layouts.row(layouts.column(self.list, self.split), card))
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
        self.split.setEnabled(version.is_run)

    def _split(self) -> None:
        """List the single edits of the chosen version in its place."""
        row = self.list.currentRow()
        self._versions[row : row + 1] = edits = self._object.history(self._versions[row])[::-1]
        with QSignalBlocker(self.list):
            self.list.takeItem(row)
            for at, edit in enumerate(edits[: limits.VERSIONS_LISTED], row):
                self.list.insertItem(at, _item(edit))
            while len(edits) > limits.VERSIONS_LISTED and self.list.item(at + 1):
                self.list.takeItem(at + 1)  # the list has no gaps
            self.list.setCurrentRow(row)
        self.list.setFocus()
        self._show(row)

    def _clear(self) -> None:
        if self.preview:
            self.preview.close()
        self.preview = None
        layouts.clear(self._inside)

    def _restore(self) -> None:
        self._object.restore(self._versions[self.list.currentRow()])


def _item(version: Version) -> QListWidgetItem:
    name = " ".join(version.member.name.split())
    label = f"{name}\n{wording.local_time(version.time):%d %b, %H:%M:%S}"
    return QListWidgetItem(theme.icon("ph.circle-fill", version.member.colour), label)
