"""What the four views share: a status line, an empty state, and redrawing only when needed."""

import math
import time
from collections.abc import Iterator

from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import QAction, QPalette, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QStackedLayout, QToolButton, QWidget

from live_objects import LiveObject, Tile, wording
from plugins.feed import options
from plugins.feed.model import Feed, finite
from plugins.feed.views.cache import SeriesCache
from plugins.feed.views.channels import Channel
from plugins.feed.views.settings import SettingsDialog
from ui import kit

_FRAME_S = 1 / 60
_REST_PER_DRAW = 4  # on a busy laptop, taking rows in matters more than showing each
_STATUS_WIDTH_PX = 190


class SeriesView(QWidget):
    """Of any series. A view puts its widget in with `set_content`, and draws in `redraw`."""

    update_interval_s = 0.1
    wants_history = False

    def __init__(self, source: LiveObject, tile: Tile) -> None:
        super().__init__()
        self.source, self.tile = source, tile
        self.cache = SeriesCache(source, self.outdate, history=self.wants_history)
        self.cache.reloaded = self.show_reloaded
        self.caches = [self.cache]
        self.feed = self.cache.feed
        self._buttons: list[QToolButton] = []
        self._drawn_at = -math.inf
        self._draw_s = 0.0
        self._frame = QTimer(self, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        self._frame.timeout.connect(self._draw_frame)
        self._touched = False
        self._build()
        if self.feed and (rate_hz := finite(tile.private.get("feed/rate_hz"))):
            self.feed.watch_rate_hz = rate_hz
        tile.spawn(self.cache.run())
        tile.hold(
            source.team.subscribe(lambda topic: self.outdate() if topic == "sharing" else None)
        )
        tile.hold(self._frame.stop)
        tile.every(1, self._tick)
        tile.on_settings(self.touch)
        tile.on_visible(self._set_shown)
        self._set_shown(tile.visible)
        title = "Channels and retention…" if self.feed else "Channels…"
        self._configure = kit.action(self, title, self.open_settings, "ph.sliders")

    def _build(self) -> None:
        self.status = kit.OneLine()
        self.status.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.problems = QToolButton(autoRaise=True)
        self.problems.clicked.connect(self._open_problems)
        self._bar = kit.row(self.status, self.problems, gap=2)
        self._bar.setContentsMargins(kit.M, kit.XS, kit.XS, 0)
        self._bar.setStretch(0, 1)
        self._body = kit.column(self._bar, gap=0)

        self._hint = kit.label(tone="quiet", wrap=True)
        self._hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._start = kit.button("Connect a source…", lambda: self.tile.choose_source())
        self._start.hide()
        start = kit.row(kit.STRETCH, self._start, kit.STRETCH)
        empty = kit.column(kit.STRETCH, self._hint, start, kit.STRETCH, gap=kit.M, margin=kit.S)

        self._pages = QStackedLayout(self)
        self.setMinimumSize(120, 80)
        for layout in (empty, self._body):
            self._pages.addWidget(page := QWidget())
            page.setLayout(layout)

    def set_content(self, *widgets: QWidget) -> None:
        for index, widget in enumerate(widgets):
            self._body.addWidget(widget, int(index == 0))
        self.setFocusProxy(widgets[0])
        self._configure.setVisible(bool(self.feed) or self.shown_channels() is not None)
        self.button(self._configure)

    def button(self, action: QAction) -> QToolButton:
        self._buttons.append(button := kit.tool_for(action))
        self._bar.addWidget(button)
        return button

    def dialog_parent(self) -> QWidget:
        return self.tile.window() or self

    def _tick(self) -> None:
        for cache in self.caches:
            cache.check_edition()
        if any(channel.live for each in self.caches for channel in each.channels.values()):
            self.touch()

    def touch(self) -> None:
        """The user did something: redraw at the next frame."""
        self._touched = True
        self._redraw_after(_FRAME_S)

    def outdate(self) -> None:
        """Rows arrived: redraw no more often than they are worth."""
        if self.source.team.moment is not None:  # in replay, they come of the user's seeking
            return self.touch()
        return self._redraw_after(
            max(self.update_interval_s, min(_REST_PER_DRAW * self._draw_s, 1))
        )

    def _redraw_after(self, interval_s: float) -> None:
        wait_ms = round(1000 * max(0, self._drawn_at + interval_s - time.monotonic()))
        if self.tile.visible and not 0 <= self._frame.remainingTime() <= wait_ms:
            self._frame.start(wait_ms)

    def _draw_frame(self) -> None:
        if not self._touched and self.can_advance():
            self._drawn_at = time.monotonic()
            self.advance()
            self._draw_s = time.monotonic() - self._drawn_at
            self.outdate()  # its words are still to catch up
        else:
            self.refresh()

    def can_advance(self) -> bool:
        """Whether `advance` will do for new rows: a cheaper `redraw`, which leaves the words."""
        return False

    def advance(self) -> None:
        raise NotImplementedError

    def show_reloaded(self) -> None:
        """At once, as the next seek may empty the cache before another frame."""
        if self.tile.visible:
            self.refresh()

    def refresh(self) -> None:
        self._frame.stop()
        if any(cache.reloading for cache in self.caches):
            return
        self._drawn_at, self._touched = time.monotonic(), False
        filled, feed = any(each.channels for each in self.caches), self.feed
        self._pages.setCurrentIndex(filled)
        shared = (each.object for each in self.source.team.sharing)
        connected = not feed or any(isinstance(e, Feed) and e.current is feed for e in shared)
        self._start.setVisible(self.source.writable and self.cache.began_empty and not connected)
        if filled:
            self._show_status()
            self.redraw()
            self._draw_s = time.monotonic() - self._drawn_at
        else:
            self._hint.setText(self.cache.refusal or self._why_empty(connected))

    def _why_empty(self, connected: bool) -> str:
        if not self.cache.began_empty:
            return "Loading…"
        if self.cache.thinned:
            return "Waiting for readings.\nThis laptop shows only live ones."
        if self.feed and "positions" in self.feed.offered():
            return "No position fix yet."
        if self.source.team.moment is not None:
            return "No readings by this moment."
        if connected:
            return "Waiting for the first reading."
        return "No readings yet.\nDrop a log file here, or connect a sensor."

    def redraw(self) -> None:
        raise NotImplementedError

    def _show_status(self) -> None:
        now = self.source.team.clock.now()
        latest = [channel for each in self.caches for channel in each.channels.latest()]
        live = [channel for channel in latest if channel.live]
        ages = [channel.stale_s(now) or 0 for channel in live]
        silent = bool(ages) and all(ages)
        if silent and self.feed and self.feed.successor:  # as it is meant to be
            silent, live = False, []
        if silent:
            text = f"No readings for {wording.age(min(ages))}"
        elif live:
            text = "Live" if self.source.team.moment is None else "Replay"
        else:
            rows = self.row_count()
            text = f"Recording, {rows:,} rows" if rows else "Recording"
        if any(each.thinned and (live or not each.complete) for each in self.caches):
            text += ", thinned" if live else ", of which this laptop stores only a part"
        self.status.setText(" · ".join([text, *dict.fromkeys(self._remarks(latest, now))]))
        roles = QPalette.ColorRole
        self.status.setForegroundRole(roles.BrightText if silent else roles.PlaceholderText)
        problems = self._problem_lines()
        self.problems.setVisible(bool(problems))
        if problems:
            self.problems.setText(problems[0].rstrip(":")[:40].replace("&", "&&"))

    def row_count(self) -> int:
        """Of its own source, if it knows."""
        return 0

    def _remarks(self, latest: list[Channel], now: float) -> Iterator[str]:
        if (feed := self.feed) and feed.current is not feed:
            yield f"new ones go to “{feed.current.name}”"
        elif feed and feed.successor:
            yield f"replaced by “{feed.successor.name}”"
        for channel in latest:
            if problem := channel.provenance.problem:
                yield problem
            elif stopped := channel.provenance.stale:
                yield f"{stopped} last sent {wording.ago(channel.stale_s(now) or 0)}"
        if (senders := max(map(len, self.cache.channels.senders.values()), default=0)) > 1:
            yield f"{senders} senders"
        if any(cache.channels.left_out is not None for cache in self.caches):
            yield "too many channels to show the oldest"
        yield from (cache.refusal for cache in self.caches if cache.refusal)

    def _problem_lines(self) -> list[str]:
        lines = self.feed.problems[:40] if self.feed else []
        return [wording.without_flags(line[:200], options.LINES) for line in lines]

    def _open_problems(self) -> None:
        kit.inform(self.dialog_parent(), "What could not be read", "\n".join(self._problem_lines()))

    def shown_channels(self) -> list[str] | None:
        """The keys of the channels on show, or None if the view always shows all."""
        return None

    def open_settings(self) -> None:
        SettingsDialog(self.caches, self.shown_channels(), self.tile, self.dialog_parent()).open()

    def _set_shown(self, shown: bool) -> None:
        for cache in self.caches:
            cache.set_shown(shown)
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
        if event.type() == QEvent.Type.PaletteChange and self._buttons:
            self.touch()  # curves keep the colours that they were drawn with
