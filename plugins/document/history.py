"""Earlier versions of a document: who wrote each, what it added, and a way back to it."""

from collections.abc import Callable
from datetime import UTC, datetime

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPixmap
from PySide6.QtWidgets import (
    QFrame,
    QHBoxLayout,
    QListWidget,
    QListWidgetItem,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from live_objects import Version, edits_between
from plugins.document.limits import MAX_VERSIONS_LISTED
from plugins.document.model import Document
from plugins.document.page import DocumentPage


class History(QWidget):
    def __init__(self, document: Document, leave: Callable[[], None]) -> None:
        super().__init__()
        self._document, self._leave = document, leave
        self._versions = document.history()[::-1]
        self.page: DocumentPage | None = None

        self.list = QListWidget()
        self.list.setAccessibleName("Versions")
        self.list.setFrameShape(QFrame.Shape.NoFrame)
        self.list.setFixedWidth(156)
        self.list.setStyleSheet(
            "QListWidget { outline: none; }"
            "QListWidget::item { padding: 6px; border-radius: 6px; }"
            "QListWidget::item:selected { background: palette(mid); color: palette(text); }"
        )
        self.list.setIconSize(QSize(10, 10))
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        for version in self._versions[:MAX_VERSIONS_LISTED]:
            self.list.addItem(QListWidgetItem(_dot(_colour(version)), _label(version)))
        self.list.currentRowChanged.connect(self._show)

        self.restore = QPushButton("Restore this version")
        self.restore.setProperty("primary", True)
        self.restore.setEnabled(False)
        self.restore.clicked.connect(self._restore)
        back = QPushButton("Back")
        back.clicked.connect(lambda: leave())

        self._columns = QHBoxLayout()
        self._columns.setContentsMargins(8, 8, 0, 0)
        self._columns.addWidget(self.list, 0, Qt.AlignmentFlag.AlignLeft)
        buttons = QHBoxLayout()
        buttons.setContentsMargins(12, 0, 12, 12)
        buttons.addWidget(back)
        buttons.addStretch()
        buttons.addWidget(self.restore)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addLayout(self._columns, 1)
        layout.addLayout(buttons)
        self.list.setCurrentRow(0)
        self.setFocusProxy(self.list)

    def _show(self, row: int) -> None:
        version = self._versions[row]
        then = self._document.at(version)
        earlier = self._versions[row + 1 : row + 2]
        before = self._document.at(earlier[0]).text if earlier else ""
        if self.page:
            self.page.hide()
            self.page.deleteLater()
        self.page = page = DocumentPage(then)
        page.setReadOnly(True)
        page.setAccessibleName("This version")
        self._columns.addWidget(page, 1)
        added = [edit for edit in edits_between(before, then.text) if edit.inserted]
        colour = _colour(version).name()
        page.tint("added", [(e.position, e.position + len(e.inserted), colour) for e in added])
        if added:
            page.show()
            self._columns.activate()
            page.select(added[0].position)
        self.restore.setEnabled(self._document.writable and row > 0)

    def _restore(self) -> None:
        self._document.restore(self._versions[self.list.currentRow()])
        self._leave()


def _label(version: Version) -> str:
    name = " ".join(version.member.name.split()) if version.member else "Someone"
    try:
        return f"{name}\n{datetime.fromtimestamp(version.time, UTC).astimezone():%d %b, %H:%M:%S}"
    except (OverflowError, OSError, ValueError):
        return name


def _colour(version: Version) -> QColor:
    return QColor(version.member.colour if version.member else "gray")


def _dot(colour: QColor) -> QIcon:
    dot = QPixmap(40, 40)
    dot.fill(Qt.GlobalColor.transparent)
    with QPainter(dot) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour)
        painter.drawEllipse(2, 2, 36, 36)
    icon = QIcon(dot)
    icon.addPixmap(dot, QIcon.Mode.Selected)
    return icon
