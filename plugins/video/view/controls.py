"""The bar under the picture. It holds no state of the video's: the tile tells it what to show."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QMouseEvent, QResizeEvent
from PySide6.QtWidgets import (
    QPushButton,
    QSizePolicy,
    QSlider,
    QStyle,
    QWidget,
)

from ui import kit

_HEIGHT = 40
_ROOMY = 440
_NARROW = 300
_PLAY, _PAUSE = ("Play", "ph.play", "quiet"), ("Pause", "ph.pause", "quiet")
_UNMUTE, _MUTE = ("Turn sound on", "ph.speaker-slash", "quiet"), ("Mute", "ph.speaker-high", "text")
_RECORD, _STOP = (
    ("Record", "ph.record", "quiet"),
    ("Stop recording", "ph.stop-circle-fill", "danger"),
)


class Controls(QWidget):
    def __init__(self, view: QWidget) -> None:
        super().__init__()
        self.share, self.stop = QPushButton("Share video…"), QPushButton("Stop sharing")
        self.play = kit.action(view, "Play", icon="ph.play", key="Space")
        self.next_take = kit.action(view, "Show the other recording", icon="ph.swap", key="N")
        self.sound = kit.action(view, "Turn sound on", icon="ph.speaker-slash", key="M")
        self.record = kit.action(view, "Record", icon="ph.record", key="R")
        self.snapshot = kit.action(view, "Snapshot to the board", icon="ph.camera", key="S")
        self.health = kit.action(view, "Show health", icon="ph.activity", key="H")
        self.health.setCheckable(True)
        self.full_screen = kit.action(view, "Full screen", icon="ph.corners-out", key="F")
        self._buttons = {action: kit.tool_for(action) for action in view.actions()}
        self.zero = kit.action(view, "Make this picture time zero", icon="ph.flag", key="Z")
        self.position = _JumpingSlider("Position")
        self.position.setSingleStep(5000)
        self.position.setPageStep(30_000)
        self.volume = _JumpingSlider("Volume")
        self.volume.setRange(0, 100)
        self.volume.setValue(80)
        self.volume.setFixedWidth(64)
        self.status = kit.label(tone="quiet")
        self.status.setIndent(kit.XS)
        self._sounding = False

        play, next_take, sound, *others = self._buttons.values()
        self._row = kit.row(
            self.share, self.stop, play, next_take, self.position, self.status, gap=kit.XS
        )
        self._row.setContentsMargins(kit.S, kit.XS, kit.S, kit.XS)
        self._row.setStretchFactor(self.position, 1)
        self._row.addStretch(0)
        for widget in (sound, self.volume, *others):
            self._row.addWidget(widget)
        self.setLayout(self._row)
        self.setFixedHeight(_HEIGHT)

    def show_modes(self, *, playing: bool, sounding: bool, recording: bool) -> None:
        for action, text, icon, colour in (
            (self.play, *(_PAUSE if playing else _PLAY)),
            (self.sound, *(_MUTE if sounding else _UNMUTE)),
            (self.record, *(_STOP if recording else _RECORD)),
        ):
            if action.text() != text:  # a new icon would have its button painted again
                kit.relabel(action, text, icon, colour)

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

    def _fit(self) -> None:
        self.volume.setVisible(self._sounding and self.width() >= _ROOMY)
        self.status.setVisible(self.width() >= _NARROW)
        extras = (self.snapshot, self.health) if self.width() < _NARROW else ()
        for action, button in self._buttons.items():
            button.setVisible(action.isVisible() and action not in extras)


class _JumpingSlider(QSlider):
    """A click goes straight to that place, as in any player."""

    def __init__(self, name: str) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setAccessibleName(name)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        across = round(event.position().x())
        self.setSliderPosition(
            QStyle.sliderValueFromPosition(self.minimum(), self.maximum(), across, self.width())
        )
        super().mousePressEvent(event)
