"""Gets the attention of a user who is not looking: a sound, and the desktop's own notification."""

import html
import math
import shutil
import wave
from array import array
from pathlib import Path
from typing import Any

from PySide6.QtCore import QProcess, QUrl
from PySide6.QtWidgets import QApplication, QSystemTrayIcon

from live_objects import Notice
from ui.context import WindowContext
from ui.kit.theme import app_icon

_RATE_HZ = 44_100
_NOTE_S = 0.17
_TUNES_HZ = {
    "notice": (660, 880),
    "warning": (880, 660, 880, 660),
    "critical": (1175, 1175, 1175, 0, 1175, 1175, 0, 0, 1175, 1175, 1175),
}


class Bell:
    def __init__(self, context: WindowContext) -> None:
        self._context = context
        self._effects: dict[str, Any] = {}
        self._tray: QSystemTrayIcon | None = None

    def sound(self, level: str) -> None:
        try:
            from PySide6.QtMultimedia import QMediaDevices, QSoundEffect
        except ImportError:
            QApplication.beep()
            return
        if QMediaDevices.defaultAudioOutput().isNull():
            QApplication.beep()
            return
        if level not in self._effects:
            write_tune(path := self._context.scratch_file(f"{level}.wav"), level)
            self._effects[level] = QSoundEffect(self._context)
            self._effects[level].setSource(QUrl.fromLocalFile(path))
        self._effects[level].play()

    def tell_desktop(self, notice: Notice) -> None:
        window, title = self._context.window, f"Muster: {self._context.team.name}"
        body = f"{notice.text}\n{notice.detail}".strip()
        QApplication.alert(window)
        # Linux desktops with no tray still take notifications, and read markup in them.
        if program := shutil.which("notify-send"):
            urgency = "critical" if notice.level == "critical" else "normal"
            text = html.escape(body, quote=False).replace("\\", "\\\\")
            QProcess.startDetached(program, ["-a", "Muster", "-u", urgency, "--", title, text])
        elif QSystemTrayIcon.isSystemTrayAvailable():
            if self._tray is None:
                self._tray = QSystemTrayIcon(app_icon(), window)
                self._tray.messageClicked.connect(window.activateWindow)
                self._tray.show()
            self._tray.showMessage(title, body, QSystemTrayIcon.MessageIcon.Warning)


def write_tune(path: Path, level: str) -> None:
    count, samples = round(_NOTE_S * _RATE_HZ), array("h")
    for pitch_hz in _TUNES_HZ[level]:
        turn = math.tau * pitch_hz / _RATE_HZ
        # Each note swells and fades, or it would click.
        samples.extend(
            round(20_000 * min(1, n / 300, (count - n) / 2000) * math.sin(turn * n))
            for n in range(count)
        )
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, _RATE_HZ, 0, "NONE", ""))
        file.writeframes(samples.tobytes())
