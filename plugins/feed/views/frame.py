"""What the four views share: a status line, an empty state, and redrawing only when needed."""

import math
import time
from collections.abc import Callable, Iterator

import qtawesome
from PySide6.QtCore import QEvent, QSize, Qt, QTimer
from PySide6.QtGui import QAction, QIcon, QPalette, QResizeEvent
from PySide6.QtWidgets import (
    QHBoxLayout,
    QLabel,
    QMessageBox,
    QPushButton,
    QSizePolicy,
    QStackedLayout,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from live_objects import Tile
from plugins.feed.model import Feed, finite
from plugins.feed.views.recording import Recording
from plugins.feed.views.settings import SettingsDialog
from plugins.feed.views.wording import duration_text

_FRAME_S = 1 / 60
_REST_PER_DRAW = 10  # on a busy laptop, taking rows in matters more than showing each
_STATUS_WIDTH_PX = 190


class FeedView(QWidget):
    """A view puts its widget in with `set_content`, and draws in `redraw`."""

    update_interval_s = 0.1
    wants_history = False

    def __init__(self, feed: Feed, tile: Tile) -> None:
        super().__init__()
        self.feed = feed
        self.tile = tile
        self._icons: dict[QAction, str] = {}
        self._buttons: list[QToolButton] = []
        self._drawn_at = -math.inf
        self._draw_s = 0.0
        self._frame = QTimer(self, singleShot=True)
        self._frame.timeout.connect(self.refresh)
        self._ageing = QTimer(self, interval=1000)
        self._ageing.timeout.connect(self.touch)
        self._build()
        if rate_hz := finite(tile.private.get("feed/rate_hz")):
            feed.watch_rate_hz = rate_hz
        self.recording = Recording(feed, self.outdate, history=self.wants_history)
        self.recordings = [self.recording]
        tile.spawn(self.recording.run())
        tile.hold(feed.subscribe(lambda _: self.outdate()))
        tile.hold(feed.team.subscribe(lambda topic: self.outdate() if topic == "sharing" else None))
        tile.hold(self._frame.stop)
        tile.hold(self._ageing.stop)
        tile.on_settings(self.touch)
        tile.on_visible(self._set_shown)
        self._set_shown(tile.visible)
        self._configure = self.action("Channels and retention…", "ph.sliders", self._open_settings)

    def _build(self) -> None:
        self.status = QLabel(textFormat=Qt.TextFormat.PlainText)
        self.status.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.problems = QToolButton(autoRaise=True)
        self.problems.clicked.connect(self._open_problems)
        self._bar = QHBoxLayout()
        self._bar.setContentsMargins(12, 4, 4, 0)
        self._bar.setSpacing(2)
        self._bar.addWidget(self.status, 1)
        self._bar.addWidget(self.problems)

        self._hint = QLabel(alignment=Qt.AlignmentFlag.AlignCenter, wordWrap=True)
        self._hint.setForegroundRole(QPalette.ColorRole.PlaceholderText)
        self._start = QPushButton("Connect a source…")
        self._start.hide()
        self._start.clicked.connect(lambda: self.tile.choose_source())
        pages = QWidget(), QWidget()
        empty = QVBoxLayout(pages[0])
        empty.setSpacing(12)
        empty.addStretch()
        empty.addWidget(self._hint)
        empty.addWidget(self._start, alignment=Qt.AlignmentFlag.AlignCenter)
        empty.addStretch()

        self._body = QVBoxLayout(pages[1])
        self._body.setContentsMargins(0, 0, 0, 0)
        self._body.setSpacing(0)
        self._body.addLayout(self._bar)
        self._pages = QStackedLayout(self)
        self.setMinimumSize(120, 80)
        for page in pages:
            self._pages.addWidget(page)

    def set_content(self, *widgets: QWidget) -> None:
        for index, widget in enumerate(widgets):
            self._body.addWidget(widget, int(index == 0))
        self.setFocusProxy(widgets[0])
        self.button(self._configure)

    def action(self, text: str, icon: str, run: Callable[[], object], key: str = "") -> QAction:
        action = QAction(text, self)
        action.setShortcut(key)
        action.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        action.triggered.connect(lambda: run())
        self.addAction(action)
        self.set_icon(action, icon)
        return action

    def set_icon(self, action: QAction, icon: str) -> None:
        self._icons[action] = icon
        drawn = qtawesome.icon(icon, color=self.palette().placeholderText().color())
        action.setIcon(QIcon(drawn.pixmap(32, 32)))  # a font icon is drawn anew at every frame

    def button(self, action: QAction) -> QToolButton:
        button = QToolButton(autoRaise=True)
        button.setIconSize(QSize(16, 16))
        button.setDefaultAction(action)
        self._bar.addWidget(button)
        self._buttons.append(button)
        return button

    def dialog_parent(self) -> QWidget:
        return self.tile.window() or self

    def touch(self) -> None:
        """The user did something: redraw at the next frame."""
        self._redraw_after(_FRAME_S)

    def outdate(self) -> None:
        """Rows arrived: redraw no more often than they are worth."""
        self._redraw_after(max(self.update_interval_s, min(_REST_PER_DRAW * self._draw_s, 1)))

    def _redraw_after(self, interval_s: float) -> None:
        wait_ms = round(1000 * max(0, self._drawn_at + interval_s - time.monotonic()))
        if self.tile.visible and not 0 <= self._frame.remainingTime() <= wait_ms:
            self._frame.start(wait_ms)

    def refresh(self) -> None:
        self._frame.stop()
        self._drawn_at = time.monotonic()
        channels = [c for recording in self.recordings for c in recording.channels.values()]
        self._pages.setCurrentIndex(bool(channels))
        shared = (each.object for each in self.feed.team.sharing)
        connected = any(isinstance(each, Feed) and each.current is self.feed for each in shared)
        self._start.setVisible(self.feed.writable and self.recording.began_empty and not connected)
        if channels:
            self._show_status()
            self.redraw()
            self._draw_s = time.monotonic() - self._drawn_at
        elif not self.recording.began_empty:
            self._hint.setText("Loading…")
        elif self.recording.thinned:
            self._hint.setText("Waiting for readings.\nThis laptop shows only live ones.")
        elif "positions" in self.feed.offered():
            self._hint.setText("No position fix yet.")
        elif connected:
            self._hint.setText("Waiting for the first reading.")
        else:
            self._hint.setText("No readings yet.\nDrop a log file here, or connect a sensor.")
        if not any(channel.live for channel in channels):
            self._ageing.stop()
        elif self.tile.visible and not self._ageing.isActive():
            self._ageing.start()

    def redraw(self) -> None:
        raise NotImplementedError

    def _show_status(self) -> None:
        now = self.feed.team.clock.now()
        live = [c for r in self.recordings for c in r.channels.latest() if c.live]
        ages = [channel.stale_s(now) or 0 for channel in live]
        silent = bool(ages) and all(ages)
        if silent and self.feed._succession.latest is not self.feed:  # as it is meant to be
            silent, live = False, []
        if silent:
            text = f"No readings for {duration_text(min(ages))}"
        elif live:
            text = "Live"
        else:
            rows = sum(recording.rows for recording in self.recordings)
            text = f"Recording, {rows:,} rows" if self.wants_history else "Recording"
        if any(r.thinned and (live or not (r.feed and r.feed.whole)) for r in self.recordings):
            text += ", thinned" if live else ", of which this laptop stores only a part"
        self.status.setText(" · ".join([text, *self._remarks()]))
        roles = QPalette.ColorRole
        self.status.setForegroundRole(roles.BrightText if silent else roles.PlaceholderText)
        problems = self._problem_lines()
        self.problems.setVisible(bool(problems))
        if problems:
            self.problems.setText(problems[0].rstrip(":")[:40].replace("&", "&&"))

    def _remarks(self) -> Iterator[str]:
        if (current := self.feed.current) is not self.feed:
            yield f"new ones go to “{current.name}”"
        elif (latest := self.feed._succession.latest) is not self.feed:
            yield f"replaced by “{latest.name}”"
        if (senders := max(map(len, self.recording.channels.senders.values()), default=0)) > 1:
            yield f"{senders} senders"
        if any(recording.channels.left_out is not None for recording in self.recordings):
            yield "too many channels to show the oldest"
        yield from (recording.refusal for recording in self.recordings if recording.refusal)

    def _problem_lines(self) -> list[str]:
        lines = self.feed.settings.get("problems")
        return [str(line)[:200] for line in lines[:40]] if isinstance(lines, list) else []

    def _open_problems(self) -> None:
        box = QMessageBox(self.dialog_parent())
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        box.setWindowTitle("What could not be read")
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setText("\n".join(self._problem_lines()))
        box.open()

    def shown_channels(self) -> list[str] | None:
        """The keys of the channels on show, or None if the view always shows all."""
        return None

    def _open_settings(self) -> None:
        SettingsDialog(
            self.feed, self.recordings, self.shown_channels(), self.tile, self.dialog_parent()
        ).open()

    def _set_shown(self, shown: bool) -> None:
        for recording in self.recordings:
            recording.set_shown(shown)
        self._ageing.stop()
        self.touch()

    def fit_buttons(self) -> None:
        """A narrow tile keeps its status; the buttons' actions are still in its menu."""
        room = self.width() - _STATUS_WIDTH_PX
        for button in self._buttons:
            wanted = button.defaultAction().isVisible()
            room -= button.sizeHint().width() * wanted
            button.setVisible(wanted and room >= 0)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.fit_buttons()
        self.touch()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and self._icons:
            for action, icon in self._icons.items():
                self.set_icon(action, icon)
            self.touch()
