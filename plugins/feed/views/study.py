"""What XY, Spectrum and States share: a figure that is worked out anew for the chosen span."""

import asyncio
import math
import time
from collections.abc import Mapping, Sequence
from typing import Any
from weakref import WeakSet

from PySide6.QtCore import QEvent, QRectF, Qt
from PySide6.QtGui import (
    QColor,
    QKeyEvent,
    QMouseEvent,
    QPaintDevice,
    QPainter,
    QPaintEvent,
    QPalette,
    QPixmap,
    QWheelEvent,
)
from PySide6.QtWidgets import QSizePolicy, QWidget

from live_objects import LiveObject, MusterError, Page, Tile, Wire
from plugins.feed import limits
from plugins.feed.model import finite
from plugins.feed.views.cache import SeriesCache
from plugins.feed.views.figure import Figure, prepare
from plugins.feed.views.frame import SeriesView
from plugins.feed.views.tracks import RECENT_RUNS, Input, Track, inputs_of
from plugins.feed.views.wording import decimals_for, time_text
from ui import kit

Settings = Mapping[str, Any]

_KEPT = "kept span"
_REST_PER_STUDY = 5  # rows that keep coming must leave the laptop time for other work
_OPEN: WeakSet["StudyView"] = WeakSet()


class StudyView(SeriesView):
    uses_cursors = True
    update_interval_s = 0.25

    def __init__(self, source: LiveObject, tile: Tile) -> None:
        self._news, self._rest_until = True, -math.inf
        super().__init__(source, tile)
        self._asked: object = None
        self._working: asyncio.Task[None] | None = None
        self._choices: dict[str, kit.DropDown] = {}
        self.shared = kit.shared_time(tile, self._hear)
        self.canvas, self.remarks = Canvas(self.shared), kit.label(tone="quiet", wrap=True)
        self.remarks.setFont(kit.font(11))
        self.remarks.setContentsMargins(kit.M, 0, kit.M, kit.S)
        self._controls = kit.row()
        self._controls.setContentsMargins(kit.M, kit.XS, kit.M, kit.XS)
        self._body.addLayout(self._controls)
        self.keep = kit.action(self, "Keep this span, for everyone", self._keep, "ph.lock-simple")
        self.keep.setCheckable(True)
        self.button(self.keep)
        self.set_content(self.canvas, self.remarks)
        if self.feed:
            tile.spawn(self.feed.follow_wires(self._watch_also))
        _OPEN.add(self)
        tile.hold(lambda: _OPEN.discard(self))

    def add_choice(self, setting: str, name: str) -> kit.DropDown:
        """One of the tile's settings, which are the team's."""
        choice = self._choices[setting] = kit.drop_down(name)
        choice.setToolTip(name)
        choice.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        choice.activated.connect(lambda: self.tile.settings.update({setting: choice.currentData()}))
        self._controls.addWidget(choice, 1)
        return choice

    @staticmethod
    async def study(inputs: Sequence[Input], settings: Settings, span: kit.Span | None) -> Figure:
        raise NotImplementedError

    def offer(self, inputs: Sequence[Input]) -> None:
        """Fill the choices."""

    @property
    def span(self) -> kit.Span | None:
        cursors = self.shared.cursors if self.uses_cursors else None
        return _kept(self.tile.settings) or cursors or self.shared.span

    def outdate(self) -> None:
        self._news = True
        super().outdate()

    def redraw(self) -> None:
        self.keep.setChecked(bool(_kept(self.tile.settings)))
        self.keep.setEnabled(self.source.writable and bool(self.span))
        for choice in self._choices.values():
            choice.setEnabled(self.source.writable)
        asked = dict(self.tile.settings), self.span
        if self._working and not self._working.done():
            return  # it looks again when it has finished
        if asked != self._asked or (self._news and time.monotonic() >= self._rest_until):
            self._asked, self._news = asked, False
            self._working = self.tile.spawn(self._work_out(*asked))
        elif self._news:
            super().outdate()

    async def _work_out(self, settings: Settings, span: kit.Span | None) -> None:
        began = time.monotonic()
        try:
            self.offer(inputs := await inputs_of(self.source))
            figure = await self.study(inputs, settings, span)
        except MusterError as error:
            figure = Figure(str(error))
        self._rest_until = (now := time.monotonic()) + _REST_PER_STUDY * (now - began)
        self.show_figure(figure)
        self.touch()

    def show_figure(self, figure: Figure) -> None:
        self.canvas.figure = figure
        self.canvas.setAccessibleDescription("\n".join([*figure.key, *figure.remarks]))
        self.canvas.repaint_figure()
        self.remarks.say("" if type(figure) is Figure else " ".join(figure.remarks))

    def _hear(self, name: str) -> None:
        if name == "pointer":
            self.canvas.update()
        else:
            self.touch()

    def _keep(self) -> None:
        if self.keep.isChecked() and (span := self.span):
            self.tile.settings[_KEPT] = [float(span.start), float(span.end), bool(span.relative)]
        else:
            self.tile.settings.pop(_KEPT, None)

    async def _watch_also(self, wire: Wire) -> None:
        source = await self.source.team.get(wire.source, timeout=None)
        cache = SeriesCache(source, self.outdate, history=False, into=self.source)
        cache.set_shown(self.tile.visible)
        self.caches.append(cache)
        try:
            await cache.run()
        finally:
            self.caches.remove(cache)
            self.outdate()

    @classmethod
    async def paper(cls, source: LiveObject, page: Page) -> str:
        """Of the span that is kept, or else the one that this user has on screen."""
        views = (each for each in _OPEN if type(each) is cls and each.source is source)
        shown = next((v.span for v in views if dict(v.tile.settings) == dict(page.settings)), None)
        try:
            inputs = await inputs_of(source)
            figure = await cls.study(inputs, page.settings, _kept(page.settings) or shown)
        except MusterError as error:
            return page.note(str(error))

        def paint(device: QPaintDevice) -> None:
            palette = QPalette(QColor("white"))
            palette.setColor(QPalette.ColorRole.PlaceholderText, QColor("#676c7b"))
            palette.setColor(QPalette.ColorRole.Mid, QColor("#c9ccd6"))
            with QPainter(device) as painter:
                prepare(painter)
                figure.paint(painter, QRectF(0, 0, page.width, page.height), palette)

        return page.drawing(paint) + page.note(" ".join(figure.remarks))


class Canvas(QWidget):
    def __init__(self, shared: kit.SharedTime) -> None:
        super().__init__()
        self.figure, self._shared = Figure("Working it out…"), shared
        self._picture: QPixmap | None = None  # so that a moving pointer redraws no curve
        self._drawn_for: object = None
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("Figure")

    def repaint_figure(self) -> None:
        self._picture = None
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        box = QRectF(self.rect()).adjusted(kit.M, kit.XS, -kit.XS, -kit.XS)
        ratio, palette = self.devicePixelRatioF(), self.palette()
        if not self._picture or self._drawn_for != (box, ratio, palette.base().color()):
            self._drawn_for = box, ratio, palette.base().color()
            self._picture = QPixmap(self.size() * ratio)
            self._picture.setDevicePixelRatio(ratio)
            self._picture.fill(Qt.GlobalColor.transparent)
            with QPainter(self._picture) as painter:
                painter.setFont(self.font())
                prepare(painter)
                self.figure.paint(painter, box, palette)
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._picture)
            if type(self.figure) is Figure:
                painter.setPen(palette.placeholderText().color())
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(box, flags, " ".join(self.figure.remarks))
            prepare(painter)
            self.figure.paint_pointer(painter, palette, self._shared)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.figure.point(event.position(), self._shared)
        self.update()

    def leaveEvent(self, event: QEvent) -> None:
        self.figure.point(None, self._shared)
        self.update()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.figure.pan(-event.angleDelta().x() / 1200, self._shared)
        notches = event.angleDelta().y() / 120
        self.figure.zoom(1.25**-notches, event.position().x(), self._shared)
        self.repaint_figure()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        keys, plain = Qt.Key, not event.modifiers() & Qt.KeyboardModifier.ControlModifier
        factors = {keys.Key_Plus: 0.5, keys.Key_Equal: 0.5, keys.Key_Minus: 2}
        if event.key() in (keys.Key_Left, keys.Key_Right):
            self.figure.pan(0.1 if event.key() == keys.Key_Right else -0.1, self._shared)
        elif plain and (factor := (factors | {keys.Key_Home: math.inf}).get(keys(event.key()))):
            self.figure.zoom(factor, None, self._shared)
        else:
            event.ignore()
        self.repaint_figure()


def chosen(inputs: Sequence[Input], key: object, usual: Input) -> Input:
    return next((each for each in inputs if each.key == key), usual)


def span_text(start: float, end: float, offset_s: float | None) -> str:
    decimals = decimals_for((end - start) / 1000 or 1)
    first, last = (time_text(each, offset_s, decimals) for each in (start, end))
    if offset_s is not None:  # one day is named once
        last = last.removeprefix(first.partition(" ")[0] + " ")
    return f"{first} to {last}"


def left_out(tracks: Sequence[Track], shown: int, found: int) -> list[str]:
    remarks = {
        f"Only the newest {limits.STUDIED_SAMPLES:,} samples are used.": any(t.cut for t in tracks),
        "Earlier runs are left out.": any(each.runs > RECENT_RUNS for each in tracks),
        f"{shown} of {found} are shown.": shown < found,
    }
    return list(filter(remarks.get, remarks))


def _kept(settings: Settings) -> kit.Span | None:
    match settings.get(_KEPT):
        case [first, last, bool(relative)]:
            start, end = finite(first), finite(last)
            if start is not None and end is not None:
                fits = limits.EARLIEST_TIME_S < start < end < limits.LATEST_TIME_S
                return kit.Span(start, end, relative) if fits else None
    return None
