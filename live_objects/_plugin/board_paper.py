"""A board on paper: its shapes, and in each tile's place its object's own paper form."""

from __future__ import annotations

import asyncio
import math
from collections.abc import AsyncIterator
from copy import copy
from typing import TYPE_CHECKING, NamedTuple

from live_objects import _limits as limits
from live_objects._callbacks import log
from live_objects._errors import MusterError
from live_objects._objects.board import Board, Placement
from live_objects._objects.board_drawing import Shape

from . import paper
from .board_art import Art, art_of
from .page import Page, why_not_embedded

if TYPE_CHECKING:
    from PySide6.QtCore import QRectF
    from PySide6.QtGui import QPagedPaintDevice, QPainter

_MARGIN, _TITLE, _PAD = 32, 32, 10
_NOWHERE = ((0, 0), (0, 0))
_UNPRINTABLE = 0.04  # of a sheet's shorter side, along each edge
_LONGEST_PDF_PT = 14_400  # the most that readers must take
_PNG_PIXELS, _LONGEST_PNG = 40_000_000, 16_000


class _Card(NamedTuple):
    frame: QRectF
    name: str
    html: str
    sources: set[str]  # the objects that are wired into its own


class BoardPicture:
    """A board as it was when `take` was called. The painting is done off the event loop."""

    def __init__(self, board: Board, page: Page, cards: dict[str, _Card]) -> None:
        from PySide6.QtCore import QRectF

        self._name, self._page, self._cards = board.name, page, list(cards.values())
        self._foot = page.foot(board.name)
        frames = {key: card.frame for key, card in cards.items()}
        self._under, self._over, self._frames = list[Art](), list[Art](), list[QRectF]()
        for shape in sorted(board.drawing.shapes.values(), key=lambda s: (s.kind, s.y, s.x, s.id)):
            if art := art_of(shape, frames):
                (self._over if shape.points else self._under).append(art)
                self._frames += [art.bounds] * (shape.kind == "frame")
        tile_of = {tile.object: key for key, tile in board.tiles.items() if key in cards}
        for key, card in cards.items():
            for source in sorted(card.sources & tile_of.keys()):
                wire = Shape("", "arrow", 0, 0, 0, 0, "", "blue", _NOWHERE, (tile_of[source], key))
                if art := art_of(wire, frames):
                    art.pen.setWidthF(1)
                    self._under.append(art)
        whole = QRectF()
        for area in (*frames.values(), *(art.bounds for art in self._under + self._over)):
            whole = whole.united(area)
        whole.setWidth(max(whole.width(), paper.WIDTH))  # room for the foot
        self._whole = whole

    @classmethod
    async def take(cls, board: Board, page: Page | None = None) -> BoardPicture:
        paper.need_qt()
        from PySide6.QtCore import QRectF

        page, cards = page or Page(board.team, enclosing=[board.id]), dict[str, _Card]()
        present = {info.id for info in board.team.objects()}
        for tile in sorted(board.tiles.values(), key=lambda tile: (tile.z, tile.id)):
            if tile.object in present:
                name, absence = why_not_embedded(board.team, tile.object, [board.id])
                if len(cards) >= limits.PAPER_EMBEDS:
                    absence = f"One printout shows at most {limits.PAPER_EMBEDS:,} objects."
                html, sources = page.note(absence), set[str]()
                if not absence:
                    html, sources = await _form(board, tile, page)
                cards[tile.id] = _Card(
                    QRectF(tile.x, tile.y, tile.width, tile.height), name, html, sources
                )
                await asyncio.sleep(0)
        return cls(board, page, cards)

    @property
    def wide(self) -> bool:
        return self._whole.width() > self._whole.height()

    @property
    def sheet(self) -> tuple[float, float, float, float]:
        """The left, top, width and height on the board of what `png` and `pdf` show."""
        area = _with_margins(self._whole)
        return area.x(), area.y(), area.width(), area.height()

    def pdf(self) -> bytes:
        """One page, of the board's own size."""
        from PySide6.QtCore import QBuffer, QMarginsF
        from PySide6.QtGui import QPageSize, QPdfWriter

        size = _with_margins(self._whole).size()
        size *= min(72 / 96, _LONGEST_PDF_PT / max(size.width(), size.height()))
        buffer = QBuffer()
        buffer.open(QBuffer.OpenModeFlag.WriteOnly)
        writer = QPdfWriter(buffer)
        writer.setTitle(self._name)
        exact = QPageSize.SizeMatchPolicy.ExactMatch
        writer.setPageSize(QPageSize(size, QPageSize.Unit.Point, "", exact))
        writer.setPageMargins(QMarginsF())
        self._to_sheets(writer, [self._whole])
        del writer  # before the buffer that it borrows
        return bytes(buffer.data().data())

    def png(self) -> bytes:
        from PySide6.QtCore import QBuffer
        from PySide6.QtGui import QImage, QPainter

        size = _with_margins(self._whole).size()
        width, height = size.width(), size.height()
        size *= min(2, math.sqrt(_PNG_PIXELS / (width * height)), _LONGEST_PNG / max(width, height))
        pixels = math.ceil(size.width()), math.ceil(size.height())
        image = QImage(*pixels, QImage.Format.Format_RGB32)
        image.fill("white")
        with QPainter(image) as painter:
            self._paint(painter, self._whole)
        buffer = QBuffer()
        buffer.open(QBuffer.OpenModeFlag.WriteOnly)
        image.save(buffer, "png")  # type: ignore[call-overload]
        return bytes(buffer.data().data())

    def print(self, printer: QPagedPaintDevice) -> None:
        """All of it on one sheet, and then each frame on its own, where it can be read."""
        self._to_sheets(printer, [self._whole, *self._frames], _UNPRINTABLE)

    def _to_sheets(self, device: QPagedPaintDevice, areas: list[QRectF], edge: float = 0) -> None:
        from PySide6.QtGui import QPainter

        if not (painter := QPainter()).begin(device):
            raise MusterError("The printer cannot be used.")
        with painter:
            for number, area in enumerate(areas):
                if number:
                    device.newPage()
                self._paint(painter, area, edge)

    def _paint(self, painter: QPainter, area: QRectF, edge: float = 0) -> None:
        from PySide6.QtCore import QPointF
        from PySide6.QtGui import QColor, QFont, QPainter

        sheet, device = _with_margins(area), painter.device()
        edge *= min(device.width(), device.height())
        width, height = device.width() - 2 * edge, device.height() - 2 * edge
        scale = min(width / sheet.width(), height / sheet.height())
        painter.resetTransform()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.translate((device.width() - sheet.width() * scale) / 2, edge)
        painter.scale(scale, scale)
        painter.translate(-sheet.topLeft())
        for art in self._under:
            _paint_art(painter, art, area)
        for card in self._cards:
            if area.contains(card.frame.center()):
                self._paint_card(painter, card)
        for art in self._over:
            _paint_art(painter, art, area)
        small = QFont()
        small.setPixelSize(11)
        painter.setFont(small)
        painter.setPen(QColor("#676c7b"))
        painter.drawText(area.bottomLeft() + QPointF(0, _MARGIN), self._foot)

    def _paint_card(self, painter: QPainter, card: _Card) -> None:
        from PySide6.QtCore import QPointF, Qt
        from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPen

        room, bold = card.frame.adjusted(_PAD, _TITLE, -_PAD, -_PAD), QFont()
        bold.setPixelSize(13)
        bold.setWeight(QFont.Weight.DemiBold)
        name = QFontMetricsF(bold).elidedText(card.name, Qt.TextElideMode.ElideRight, room.width())
        painter.setPen(QPen(QColor("#ccd0da"), 1))
        painter.setBrush(QColor("white"))
        painter.drawRoundedRect(card.frame, 8, 8)
        painter.setFont(bold)
        painter.setPen(QColor("#1e2029"))
        painter.drawText(room.topLeft() + QPointF(1, -11), name)
        paper.paint_within(painter, room, card.html, self._page._drawings)


async def _form(board: Board, tile: Placement, page: Page) -> tuple[str, set[str]]:
    inner = copy(page)
    inner.width, inner.height = int(tile.width) - 2 * _PAD - 2, int(tile.height) - _TITLE - _PAD - 2
    try:
        obj = await board.team.get(tile.object)
        await board.team.caught_up(obj)
        html = await inner.draw(obj, tile.view or "", board.settings(tile.id))
        return html, {wire.source for wire in obj.wires}
    except Exception as error:
        if not isinstance(error, MusterError):
            log.exception("A tile could not be put on paper")
        return page.note(f"It could not be printed. {error}"), set()


def _with_margins(area: QRectF) -> QRectF:
    return area.adjusted(-_MARGIN, -_MARGIN, _MARGIN, _MARGIN * 3 / 2)


def _paint_art(painter: QPainter, art: Art, area: QRectF) -> None:
    from PySide6.QtCore import QPointF
    from PySide6.QtGui import QFontMetricsF

    if area.intersects(art.bounds):
        painter.setPen(art.pen)
        painter.setBrush(art.wash)
        painter.drawPath(art.path)
        painter.setPen(art.ink)
        painter.setFont(art.font)
        painter.drawText(art.box.topLeft() + QPointF(0, QFontMetricsF(art.font).ascent()), art.text)


async def write_pdf(board: Board, follow: bool) -> AsyncIterator[bytes]:
    yield await board.offload((await BoardPicture.take(board)).pdf)


async def write_png(board: Board, follow: bool) -> AsyncIterator[bytes]:
    yield await board.offload((await BoardPicture.take(board)).png)
