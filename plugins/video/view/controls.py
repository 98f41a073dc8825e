"""The bar under the picture. It holds no state of the video's: the tile tells it what to show."""

import qtawesome
from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QAction, QMouseEvent, QPalette, QResizeEvent
from PySide6.QtWidgets import (
    QHBoxLayout,
    QLabel,
    QPushButton,
    QSizePolicy,
    QSlider,
    QStyle,
    QToolButton,
    QWidget,
)

_HEIGHT = 40
_ROOMY = 440
_NARROW = 300


class Controls(QWidget):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._icons: dict[QAction, tuple[str, bool]] = {}
        self._buttons: dict[QAction, QToolButton] = {}
        self.setFixedHeight(_HEIGHT)
        self._row = QHBoxLayout(self)
        self._row.setContentsMargins(8, 4, 8, 4)
        self._row.setSpacing(4)
        self.share = QPushButton("Share video…", self)
        self.stop = QPushButton("Stop sharing", self)
        for button in (self.share, self.stop):
            self._row.addWidget(button, alignment=Qt.AlignmentFlag.AlignLeft)
        self.play = self._button("Play", "ph.play", "Space")
        self.next_take = self._button("Show the other recording", "ph.swap", "N")
        self.position = self._slider("Position")
        self.position.setSingleStep(5000)
        self.position.setPageStep(30_000)
        self._row.setStretchFactor(self.position, 1)
        self.status = QLabel(self, textFormat=Qt.TextFormat.PlainText)
        self.status.setForegroundRole(QPalette.ColorRole.PlaceholderText)
        self.status.setIndent(4)
        self._row.addWidget(self.status)
        self._row.addStretch(0)
        self.sound = self._button("Turn sound on", "ph.speaker-slash", "M")
        self.volume = self._slider("Volume")
        self.volume.setRange(0, 100)
        self.volume.setValue(80)
        self.volume.setFixedWidth(64)
        self.record = self._button("Record", "ph.record", "R")
        self.snapshot = self._button("Snapshot to the board", "ph.camera", "S")
        self.health = self._button("Show health", "ph.activity", "H")
        self.health.setCheckable(True)
        self.full_screen = self._button("Full screen", "ph.corners-out", "F")
        self._sounding = False

    @property
    def commands(self) -> list[QAction]:
        return list(self._buttons)

    def relabel(self, action: QAction, text: str, icon: str, *, alert: bool = False) -> None:
        action.setText(text)
        action.setToolTip(f"{text} ({action.shortcut().toString()})")
        if self._icons.get(action) != (icon, alert):
            self._icons[action] = (icon, alert)
            self._tint(action)

    def arrange(self, *, seekable: bool, sounding: bool) -> None:
        """Leave out what does not apply, and what does not fit: the tile's menu has it all."""
        self.position.setVisible(seekable)
        # Beside the position bar the time keeps its width; a status line takes what is left.
        policy = QSizePolicy.Policy.Fixed if seekable else QSizePolicy.Policy.Ignored
        self.status.setSizePolicy(policy, QSizePolicy.Policy.Preferred)
        self._row.setStretchFactor(self.status, 0 if seekable else 1)
        self._sounding = sounding
        self._fit()

    def minimumSizeHint(self) -> QSize:
        return QSize(120, _HEIGHT)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            for action in self._icons:
                self._tint(action)

    def _fit(self) -> None:
        self.volume.setVisible(self._sounding and self.width() >= _ROOMY)
        self.status.setVisible(self.width() >= _NARROW)
        extras = (self.snapshot, self.health) if self.width() < _NARROW else ()
        for action, button in self._buttons.items():
            button.setVisible(action.isVisible() and action not in extras)

    def _tint(self, action: QAction) -> None:
        icon, alert = self._icons[action]
        role = QPalette.ColorRole.BrightText if alert else QPalette.ColorRole.Text
        action.setIcon(qtawesome.icon(icon, color=self.palette().color(role)))

    def _button(self, text: str, icon: str, key: str) -> QAction:
        action = QAction(self)
        action.setShortcut(key)
        action.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        self.relabel(action, text, icon)
        button = self._buttons[action] = QToolButton(self, autoRaise=True)
        button.setIconSize(QSize(16, 16))
        button.setDefaultAction(action)
        self._row.addWidget(button)
        return action

    def _slider(self, name: str) -> QSlider:
        slider = _JumpingSlider(Qt.Orientation.Horizontal, self)
        slider.setAccessibleName(name)
        self._row.addWidget(slider)
        return slider


class _JumpingSlider(QSlider):
    """A click goes straight to that place, as in any player."""

    def mousePressEvent(self, event: QMouseEvent) -> None:
        across = round(event.position().x())
        self.setSliderPosition(
            QStyle.sliderValueFromPosition(self.minimum(), self.maximum(), across, self.width())
        )
        super().mousePressEvent(event)
