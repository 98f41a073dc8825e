"""Pages, one under another. Only the pieces that are in sight are drawn, at the screen's size."""

import math
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, product
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QImage,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QFrame

from plugins.file.pdf.limits import PIECE_PX
from plugins.file.pdf.renderer import Box, Match
from ui import kit

ZOOMS = (0.25, 16.0)  # times the tile's width
_SHARPEST_PIXELS = 8_000_000
_SPARE_PIECES = 6
_FOUND, _CURRENT = QColor(255, 214, 0, 90), QColor(255, 120, 0, 120)


class Piece(NamedTuple):
    page: int
    size: tuple[int, int]
    """Of the whole page, in pixels."""
    part: tuple[int, int, int, int]


class PagesArea(QAbstractScrollArea):
    lacking = Signal()
    moved = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.sizes: list[tuple[float, float]] = []
        self.zoom = 1.0
        self.pieces: dict[Piece, QImage] = {}
        self.problems: dict[int, str] = {}
        self.matches: list[Match] = []
        self.current = 0
        self._wanted: list[Piece] = []
        self._tops, self._width = [0.0], 1.0
        self._grip = QPointF()
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setAccessibleName("Pages")
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.viewport().setCursor(Qt.CursorShape.OpenHandCursor)

    @property
    def place(self) -> float:
        """How many pages lie above the top edge."""
        return self._place_at(0)

    @property
    def page(self) -> int:
        bar = self.verticalScrollBar()
        return int(self._place_at(self.viewport().height() * bar.value() / (bar.maximum() + 1)))

    def show_pages(self, sizes: list[tuple[float, float]]) -> None:
        self.sizes, self.matches, self.problems, self._wanted = sizes, [], {}, []
        self.pieces.clear()
        self._lay_out()

    def go_to(self, place: float, above: float = 0) -> None:
        if self.sizes:
            page = min(max(int(place), 0), len(self.sizes) - 1)
            top, bottom = self._tops[page : page + 2]
            y = top + (bottom - top) * min(place - page, 1) - above
            self.verticalScrollBar().setValue(round(max(y, 0)))

    def zoom_to(self, zoom: float, about: QPointF | None = None) -> None:
        about, bar = about or QRectF(self.viewport().rect()).center(), self.horizontalScrollBar()
        place, across = self._place_at(about.y()), (about.x() - self._left()) / self._width
        self.zoom = min(max(zoom, ZOOMS[0]), ZOOMS[1])
        self._lay_out()
        self.go_to(place, about.y())
        bar.setValue(round(kit.S + across * self._width - about.x()))
        self.moved.emit()

    def show_match(self, index: int) -> None:
        self.current = index
        page, boxes = self.matches[index]
        away = self._on_page(page, boxes[0]).center() - QRectF(self.viewport().rect()).center()
        self._scroll_by(away)
        self.viewport().update()

    def missing(self) -> Piece | None:
        lacking = (p for p in self._wanted if p not in self.pieces and p.page not in self.problems)
        return next(lacking, None)

    def put(self, piece: Piece, picture: QImage) -> None:
        self.pieces[piece] = picture
        for old in [each for each in self.pieces if each not in self._wanted][:-_SPARE_PIECES]:
            del self.pieces[old]
        self.viewport().update()

    def paintEvent(self, event: QPaintEvent) -> None:
        room, self._wanted = QRectF(self.viewport().rect()), []
        with QPainter(self.viewport()) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.fillRect(room, kit.colours["fill"])
            sharpest = math.sqrt(_SHARPEST_PIXELS / max(room.width() * room.height(), 1))
            density = min(max(abs(painter.deviceTransform().m11()), 0.25), sharpest)
            last = min(int(self._place_at(room.height())) + 1, len(self.sizes))
            for page in range(int(self.place), last):
                self._wanted += self._pieces_in(page, room, density)
                self._paint_page(painter, page, room)
        if self.missing():
            self.lacking.emit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        place = self.place
        self._lay_out()
        self.go_to(place)

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        self.viewport().update()
        self.moved.emit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.zoom_to(self.zoom * 1.25 ** (event.angleDelta().y() / 120), event.position())
        else:
            super().wheelEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._grip = event.position()
        event.setAccepted(event.button() == Qt.MouseButton.LeftButton)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton:
            self._scroll_by(self._grip - event.position())
            self._grip = event.position()

    def _scroll_by(self, way: QPointF) -> None:
        for bar, by in ((self.horizontalScrollBar(), way.x()), (self.verticalScrollBar(), way.y())):
            bar.setValue(round(min(max(bar.value() + by, 0), bar.maximum())))

    def _lay_out(self) -> None:
        room = self.viewport().size()
        self._width = max((room.width() - 2 * kit.S) * self.zoom, 16)
        tallest = (1 << 30) // max(len(self.sizes), 1)  # a scroll bar counts in 32 bits
        heights = (min(round(self._width * down / across), tallest) for across, down in self.sizes)
        self._tops = list(accumulate((max(each, 1) + kit.S for each in heights), initial=0.0))
        for bar, whole, seen in (
            (self.horizontalScrollBar(), self._width + 2 * kit.S, room.width()),
            (self.verticalScrollBar(), self._tops[-1] + kit.S, room.height()),
        ):
            bar.setRange(0, max(round(whole) - seen, 0))
            bar.setPageStep(seen)
            bar.setSingleStep(24)
        self.viewport().update()

    def _place_at(self, y: float) -> float:
        if not self.sizes:
            return 0.0
        y = min(max(y + self.verticalScrollBar().value(), 0), self._tops[-1] - 1)
        page = bisect_right(self._tops, y) - 1
        return page + (y - self._tops[page]) / (self._tops[page + 1] - self._tops[page])

    def _left(self) -> int:
        centred = round((self.viewport().width() - self._width) / 2)
        return max(centred, kit.S) - self.horizontalScrollBar().value()

    def _on_page(self, page: int, box: Box = (0, 0, 1, 1)) -> QRectF:
        top = self._tops[page] + kit.S - self.verticalScrollBar().value()
        width, height = round(self._width), self._tops[page + 1] - self._tops[page] - kit.S
        one, other = (
            QPointF(self._left() + x * width, top + y * height) for x, y in (box[:2], box[2:])
        )
        return QRectF(one, other).normalized()

    def _pieces_in(self, page: int, room: QRectF, density: float) -> Iterator[Piece]:
        sheet = self._on_page(page)
        seen = sheet.intersected(room).translated(-sheet.topLeft())
        width, height = math.ceil(sheet.width() * density), math.ceil(sheet.height() * density)

        def starts(low: float, high: float, most: int) -> range:
            first = int(low * density) // PIECE_PX * PIECE_PX
            return range(first, min(int(high * density), most), PIECE_PX)

        tops, lefts = (
            starts(seen.top(), seen.bottom(), height),
            starts(seen.left(), seen.right(), width),
        )
        for top, left in () if seen.isEmpty() else product(tops, lefts):
            part = left, top, min(PIECE_PX, width - left), min(PIECE_PX, height - top)
            yield Piece(page, (width, height), part)

    def _paint_page(self, painter: QPainter, page: int, room: QRectF) -> None:
        sheet = self._on_page(page)
        painter.fillRect(sheet.adjusted(-1, -1, 1, 1), kit.colours["line"])
        painter.fillRect(sheet, Qt.GlobalColor.white)
        held = [piece for piece in self.pieces if piece.page == page]
        # Those of another size stand in, underneath, until the sharp ones come.
        for piece in sorted(held, key=self._wanted.__contains__):
            (across, down), (left, top, width, height) = piece.size, piece.part
            box = left / across, top / down, (left + width) / across, (top + height) / down
            painter.drawImage(self._on_page(page, box), self.pieces[piece])
        for index, (at, boxes) in enumerate(self.matches):
            for box in boxes if at == page else ():
                found = self._on_page(page, box).adjusted(-1, -2, 1, 2)
                painter.fillRect(found, _CURRENT if index == self.current else _FOUND)
        if problem := self.problems.get(page):
            painter.setPen(Qt.GlobalColor.darkGray)  # on white paper, in either theme
            how = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
            painter.drawText(sheet.intersected(room), how, f"This page cannot be shown.\n{problem}")
