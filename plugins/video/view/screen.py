"""The picture itself, with the few words that are drawn over it."""

from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import (
    QCloseEvent,
    QColor,
    QFont,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
)
from PySide6.QtWidgets import QSizePolicy, QWidget

from ..pictures import Picture, Size

# Video is watched against near-black in either theme.
_GROUND = QColor("#101216")
_SHADE = QColor(16, 18, 22, 190)
_LIVE = QColor("#ff5a52")
_CAUTION = QColor("#ffc861")
_MARGIN = 8


@dataclass(frozen=True)
class ScreenText:
    badge: str = ""
    live: bool = False
    caution: str = ""
    notice: str = ""
    """Centred, over a dimmed picture."""
    health: tuple[str, ...] = ()


def image_of(picture: Picture) -> QImage:
    """Shares the picture's memory, so it is good only for as long as the picture is."""
    plane = picture.rgb.planes[0]
    pixels = memoryview(plane)
    return QImage(pixels, plane.width, plane.height, plane.line_size, QImage.Format.Format_RGB32)


class Screen(QWidget):
    double_clicked = Signal()
    closed = Signal()
    painted = Signal(object)
    """Gives each picture as it is first painted."""

    def __init__(self) -> None:
        super().__init__()
        self.picture: Picture | None = None
        self.overlay = ScreenText()
        self.pixels: Size | None = None
        """How large it was last drawn on the monitor, at the board's zoom."""
        self._fresh = False
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setAccessibleName("Video picture")

    def show_picture(self, picture: Picture | None) -> None:
        self.picture, self._fresh = picture, True
        self.update()

    def set_overlay(self, overlay: ScreenText) -> None:
        if overlay != self.overlay:
            self.overlay = overlay
            self.setAccessibleDescription(
                " ".join((overlay.badge, overlay.caution, overlay.notice))
            )
            self.update()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.double_clicked.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.isWindow() and event.key() in (Qt.Key.Key_Escape, Qt.Key.Key_F):
            self.close()
        else:
            super().keyPressEvent(event)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.closed.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        area = QRectF(self.rect())
        with QPainter(self) as painter:
            on_monitor = painter.deviceTransform().mapRect(area)
            self.pixels = (max(16, round(on_monitor.width())), max(16, round(on_monitor.height())))
            painter.fillRect(area, _GROUND)
            if self.picture:
                image = image_of(self.picture)
                size = QSizeF(image.size()).scaled(area.size(), Qt.AspectRatioMode.KeepAspectRatio)
                target = QRectF(QPointF(), size)
                target.moveCenter(area.center())
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
                painter.drawImage(target.toRect(), image)
            self._paint_overlay(painter, area)
        if self._fresh and self.picture:
            self._fresh = False
            self.painted.emit(self.picture)

    def _paint_overlay(self, painter: QPainter, area: QRectF) -> None:
        overlay = self.overlay
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if overlay.notice:
            painter.fillRect(area, QColor(16, 18, 22, 150))
            painter.setPen(QColor("white"))
            flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
            painter.drawText(area.adjusted(24, 0, -24, 0), flags, overlay.notice)
        font = QFont(self.font())
        font.setPixelSize(12)
        painter.setFont(font)
        top = float(_MARGIN)
        if overlay.badge:
            dot = _LIVE if overlay.live else None
            top = self._pill(painter, top, (overlay.badge,), QColor("white"), dot)
        if overlay.caution:
            top = self._pill(painter, top, (overlay.caution,), _CAUTION)
        if overlay.health:
            self._pill(painter, top, overlay.health, QColor("#e4e7ec"))

    def _pill(
        self,
        painter: QPainter,
        top: float,
        lines: tuple[str, ...],
        colour: QColor,
        dot: QColor | None = None,
    ) -> float:
        """Draws lines on a dark rounded ground, and returns where the next may start."""
        metrics = painter.fontMetrics()
        indent = 22 if dot else 8
        room = self.width() - 2 * _MARGIN - indent - 8
        shown = [metrics.elidedText(line, Qt.TextElideMode.ElideRight, room) for line in lines]
        width = max(map(metrics.horizontalAdvance, shown)) + indent + 8
        step = metrics.height() + 2
        box = QRectF(_MARGIN, top, width, step * len(shown) + 6)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(_SHADE)
        painter.drawRoundedRect(box, 6, 6)
        if dot:
            painter.setBrush(dot)
            painter.drawEllipse(QPointF(box.left() + 12, box.center().y()), 4, 4)
        painter.setPen(colour)
        for row, line in enumerate(shown):
            painter.drawText(
                QPointF(_MARGIN + indent, top + 4 + metrics.ascent() + row * step), line
            )
        return box.bottom() + 4
