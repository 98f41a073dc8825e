"""A watch's tile: whether it holds, what is watched, and whether the team is alerted."""

import time
from collections.abc import Callable, Coroutine
from functools import partial
from typing import Any

import qtawesome
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QCursor, QPalette
from PySide6.QtWidgets import (
    QCheckBox,
    QHBoxLayout,
    QLabel,
    QMenu,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from live_objects import Tile
from plugins.alert import Alerting
from plugins.summary.view import attribute_names
from plugins.summary.watch import Watch

_LOOKS = {
    "true": ("ph.check-circle-fill", "#2f9e44"),
    "false": ("ph.warning-fill", "#e03131"),
    "unknown": ("ph.eye", "#868e96"),
    "cut off": ("ph.wifi-slash", "#b08000"),
}
_MOST_CHOICES = 40

_Choice = Callable[..., Coroutine[Any, Any, None]]


class WatchView(QWidget):
    def __init__(self, watch: Watch, tile: Tile) -> None:
        super().__init__()
        self._watch, self._tile = watch, tile
        self._followed: set[str] = set()
        self._icon = QLabel()
        self.headline, self.caption = (
            QLabel(textFormat=Qt.TextFormat.PlainText, wordWrap=True) for _ in range(2)
        )
        self.headline.setStyleSheet("font-size: 16px; font-weight: 600;")
        self.caption.setForegroundRole(QPalette.ColorRole.PlaceholderText)
        self.alerting = QCheckBox("Alert the team")
        self.alerting.clicked.connect(lambda on: tile.spawn(self._set_alerting(on)))
        self.choose = QPushButton("Choose…")
        self.choose.clicked.connect(self._pop_menu)
        foot = QHBoxLayout()
        foot.addWidget(self.alerting)
        foot.addStretch()
        foot.addWidget(self.choose)
        column = QVBoxLayout(self)
        column.setContentsMargins(12, 8, 12, 12)
        column.setSpacing(4)
        column.addStretch()
        for label in (self._icon, self.headline, self.caption):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
            label.setMinimumWidth(1)
            column.addWidget(label)
        column.addStretch()
        column.addLayout(foot)
        for subscribe in (watch.on_state, watch.subscribe, watch.team.subscribe):
            tile.hold(subscribe(self._refresh))
        tile.on_visible(self._refresh)
        self._refresh()

    def choices(self) -> dict[str, _Choice]:
        watch, team = self._watch, self._watch.team

        async def of_object(expect: _Choice, id: str, alert: bool) -> None:
            await expect(await team.get(id), alert=alert)

        found: dict[str, _Choice] = {}
        for info in team.objects()[::-1]:
            if info.type == "video":
                recording = partial(of_object, watch.expect_recording, info.id)
                found[f"Someone is recording “{info.name}”"] = recording
            if info.type in ("video", "feed"):
                sharing = partial(of_object, watch.expect_sharing, info.id)
                found[f"Someone is sharing “{info.name}”"] = sharing
        found = dict(list(found.items())[:_MOST_CHOICES])
        for name in attribute_names(team)[:_MOST_CHOICES]:
            values = {team.attributes.of(each).get(name) for each in team.members}
            for value in sorted(each for each in values if isinstance(each, str))[:8] or [""]:
                label = f"Someone has {name}{f' = {value}' if value else ''}"
                found[label] = partial(watch.expect_attribute, name, value)
        return found

    def _pop_menu(self) -> None:
        menu = QMenu(self._tile.window())
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        alert = self.alerting.isChecked() or self._watch.condition is None
        for label, choose in self.choices().items():
            act = partial(lambda choose: self._tile.spawn(choose(alert=alert)), choose)
            menu.addAction(label.replace("&", "&&"), act)
        menu.popup(QCursor.pos())

    def _refresh(self, topic: object = None) -> None:
        if not self._tile.visible or topic in ("saving", "peers"):
            return
        watch = self._watch
        glyph, colour = _LOOKS[watch.state]
        self._icon.setPixmap(qtawesome.icon(glyph, color=colour).pixmap(QSize(44, 44), 2))
        self.headline.setText(watch.sentence("Nobody" if watch.state == "false" else "Someone"))
        self.caption.setText(self._caption())
        self.choose.setVisible(watch.writable)
        self.alerting.setVisible(watch.condition is not None)
        self.alerting.setEnabled(watch.writable)
        self._tile.spawn(self._show_alerting())

    def _caption(self) -> str:
        watch = self._watch
        if watch.condition is None:
            return "Drop a video or a feed here, or choose what must stay true."
        if watch.state == "true":
            return f"True of {watch.witness.name}" if watch.witness else "True"
        lapses = watch.lapses
        if watch.state == "false" and (watch.witness or lapses):
            who = f"It was true of {watch.witness.name}. " if watch.witness else ""
            when = time.localtime(min(max(lapses[-1].time, 86_400), 1e10)) if lapses else None
            return who + (time.strftime("Last lapse: %d %b %H:%M", when) if when else "")
        return {
            "false": "The team is alerted only once it has been true.",
            "cut off": "You are cut off from the others, so this may no longer be true.",
        }.get(watch.state, "Asking those in reach…")

    async def _set_alerting(self, on: bool) -> None:
        try:
            await self._watch.set_alerting(on)
        finally:
            await self._show_alerting()

    async def _show_alerting(self) -> None:
        for alerts in await Alerting(self._watch).candidates():
            if alerts.id not in self._followed:
                self._followed.add(alerts.id)
                self._tile.hold(alerts.subscribe(self._alerts_changed))
        self.alerting.setChecked(bool(await Alerting(self._watch).listeners()))

    def _alerts_changed(self, change: Any) -> None:
        if change.part == "wires":
            self._refresh()
