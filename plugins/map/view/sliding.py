"""A picture that is larger than the view, so that most frames of a pan only slide it."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QPoint, QPointF, QRect, QRectF
from PySide6.QtGui import QImage, QPainter

from plugins.map.view.camera import Camera
from plugins.map.view.ink import Ink, MapPainter

_MARGIN_PX = 160
_MOST_STRETCH = 2.1
_SLOW_S = 0.006
_SMOOTH = QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform


class SlidingPicture:
    """`draw(painter, margin_px)` paints it.

    If that is slow, and it is not `opaque`, a pan paints only the strip that comes into reach.
    Labels may then be cut at the seam, so it says that it is `patched`.
    """

    def __init__(self, draw: Callable[[MapPainter, int], None], *, opaque: bool = False) -> None:
        self._draw, self._opaque = draw, opaque
        self._image = QImage()
        self._taken: tuple[Camera, Ink] | None = None
        self._slow = self.patched = False
        self._margin_px = 0

    def outdate(self) -> None:
        self._taken = None

    def lag_px(self, camera: Camera, ink: Ink) -> float:
        """How far a pan has left it behind."""
        if not self._taken or self._taken[0].zoom != camera.zoom or self._margin_px < _MARGIN_PX:
            return 0
        off = self._box(camera, ink).center() - camera.rect.center()
        return max(abs(off.x()), abs(off.y()))

    def catch_up(self, camera: Camera, ink: Ink) -> None:
        box = self._box(camera, ink)
        if self._opaque or not self._slow or not self._taken or not box.contains(camera.rect):
            self._repaint(camera, ink)
            return
        off = ((box.center() - camera.rect.center()) * ink.density).toPoint()
        step = QPoint(off.x(), 0) if abs(off.x()) > abs(off.y()) else QPoint(0, off.y())
        whole = self._image.rect()
        self._image = self._image.copy(whole.translated(-step))
        taken = _moved(self._taken[0], -QPointF(step) / ink.density)
        side = QRect(0, 0, abs(step.x()) or whole.width(), abs(step.y()) or whole.height())
        if step.x() + step.y() < 0:
            side.moveBottomRight(whole.bottomRight())
        place = QRectF(QPointF(side.topLeft()) / ink.density, side.size().toSizeF() / ink.density)
        place.setSize(place.toAlignedRect().size())
        part = _moved(taken, place.center() - taken.rect.center())
        part = replace(part, width=int(place.width()), height=int(place.height()))
        strip = self._painted(QImage(side.size(), self._image.format()), part, ink, 0)
        with QPainter(self._image) as painter:
            painter.drawImage(place.topLeft(), strip)
        self._taken, self.patched = (taken, ink), True

    def paint(self, painter: MapPainter, zooming: bool) -> QPointF | None:
        """While `zooming`, a stretched picture will do. Otherwise, says where its corner is."""
        camera, ink = painter.camera, painter.ink
        box = self._box(camera, ink)
        stretched = self._taken is not None and self._taken[0].zoom != camera.zoom
        if not box.contains(camera.rect) or (stretched and not zooming):
            self._repaint(camera, ink)
            box, stretched = self._box(camera, ink), False
        if stretched:
            painter.drawImage(box, self._image)
            return None
        corner = (box.topLeft() * ink.density).toPoint()
        painter.drawImage(QPointF(corner) / ink.density, self._image)
        return box.topLeft()

    @contextmanager
    def adding(self) -> Iterator[MapPainter | None]:
        """To draw more on it, unless it is to be painted afresh anyway."""
        if self._taken is None:
            yield None
        else:
            with MapPainter(self._image, *self._taken) as painter:
                painter.setRenderHints(_SMOOTH)
                yield painter

    def _box(self, camera: Camera, ink: Ink) -> QRectF:
        """Where it lies in the view; nowhere if it is out of date."""
        if self._taken is None or self._taken[1] is not ink:
            return QRectF()
        taken = self._taken[0]
        stretch = camera.scale / taken.scale
        box = QRectF(QPointF(), taken.rect.size() * stretch)
        box.moveCenter(QPointF(*camera.pixels(np.array([(taken.x, taken.y)]))[0]))
        return box if stretch <= _MOST_STRETCH else QRectF()

    def _repaint(self, camera: Camera, ink: Ink) -> None:
        # A feature is drawn in one copy of the world, so the picture is no wider than that.
        self._margin_px = margin = min(_MARGIN_PX, max(1, int(camera.scale - camera.width) // 2))
        camera = replace(camera, width=camera.width + 2 * margin, height=camera.height + 2 * margin)
        if self._image.size() != (size := (camera.rect.size() * ink.density).toSize()):
            formats = QImage.Format.Format_ARGB32_Premultiplied, QImage.Format.Format_RGB32
            self._image = QImage(size, formats[self._opaque])
        started = time.perf_counter()
        self._painted(self._image, camera, ink, margin)
        self._slow = time.perf_counter() - started > _SLOW_S
        self._taken, self.patched = (camera, ink), False

    def _painted(self, image: QImage, camera: Camera, ink: Ink, margin_px: int) -> QImage:
        image.setDevicePixelRatio(ink.density)
        if not self._opaque:
            image.fill(0)
        with MapPainter(image, camera, ink) as painter:
            painter.setRenderHints(_SMOOTH)
            self._draw(painter, margin_px)
        return image


def _moved(camera: Camera, by: QPointF) -> Camera:
    """Unlike a pan, it may pass the top of the world."""
    return replace(camera, x=camera.x + by.x() / camera.scale, y=camera.y + by.y() / camera.scale)
