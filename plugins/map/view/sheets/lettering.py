"""Plain text on a sheet."""

from functools import cache

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter

BLACK, WHITE = QColor("black"), QColor("white")
_WRAPPED = Qt.TextFlag.TextWordWrap


@cache
def font(size: int, bold: bool = False) -> QFont:
    made = QFont()
    made.setPixelSize(size)
    made.setBold(bold)
    made.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    made.setFeature(QFont.Tag("calt"), 0)  # a PDF loses the meaning of an alternate colon or dash
    return made


def advance(text: str, size: int, bold: bool = False) -> float:
    return QFontMetricsF(font(size, bold)).horizontalAdvance(text)


def write(
    painter: QPainter,
    x: float,
    baseline: float,
    text: str,
    size: int,
    bold: bool = False,
    *,
    anchor: float = 0,
    room: float = 2000,
) -> float:
    """One line, and its width. `anchor` is the share of it that lies left of `x`."""
    metrics = QFontMetricsF(font(size, bold))
    text = metrics.elidedText(" ".join(text.split()), Qt.TextElideMode.ElideRight, room)
    width = metrics.horizontalAdvance(text)
    painter.setFont(font(size, bold))
    painter.setPen(BLACK)
    painter.drawText(QPointF(x - anchor * width, baseline), text)
    return width


def paragraph(painter: QPainter, box: QRectF, text: str, size: int = 10) -> None:
    """In smaller type, if it would not fit."""
    while size > 6 and height_of(text, size, box.width()) > box.height():
        size -= 1
    painter.setFont(font(size))
    painter.setPen(BLACK)
    painter.drawText(box, _WRAPPED, text)


def height_of(text: str, size: int, width: float) -> float:
    return QFontMetricsF(font(size)).boundingRect(QRectF(0, 0, width, 0), _WRAPPED, text).height()
