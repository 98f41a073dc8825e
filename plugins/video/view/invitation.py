"""What a video tile shows before it has had a picture."""

import qtawesome
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QLabel, QPushButton, QVBoxLayout, QWidget

_QUIET = QPalette.ColorRole.PlaceholderText
_CENTRE = Qt.AlignmentFlag.AlignCenter


class Invitation(QWidget):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._icon = QLabel(self, alignment=_CENTRE)
        self._words = QLabel(self, alignment=_CENTRE, wordWrap=True)
        self._words.setForegroundRole(_QUIET)
        self.share = QPushButton("Share video…", self)
        column = QVBoxLayout(self)
        column.setSpacing(12)
        column.addStretch()
        column.addWidget(self._icon)
        column.addWidget(self._words)
        column.addWidget(self.share, alignment=_CENTRE)
        column.addStretch()
        self._tint()

    def offer(self, may_share: bool) -> None:
        self.share.setVisible(may_share)
        self._words.setText(
            "Share a camera or screen, or drop a video file here."
            if may_share
            else "Nobody is sharing video yet."
        )

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            self._tint()

    def _tint(self) -> None:
        icon = qtawesome.icon("ph.video-camera", color=self.palette().color(_QUIET))
        self._icon.setPixmap(icon.pixmap(32, 32))
