"""Phosphor icons, drawn straight from the font that qtawesome ships.

Importing qtawesome itself takes a quarter of the time to the first board, since it loads most of
Qt and a dozen other fonts. It also fixes an icon's colour, where these follow the theme.
"""

import json
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import (
    QColor,
    QIcon,
    QIconEngine,
    QImage,
    QPainter,
    QPainterPath,
    QPixmap,
    QRawFont,
)

_EM = 256
_STAND_IN = "cube"


@cache
def _phosphor() -> tuple[QRawFont, dict[str, str]]:
    spec = find_spec("qtawesome")
    assert spec is not None
    fonts = Path(str(spec.origin)).with_name("fonts")
    codes = json.loads(next(fonts.glob("phosphor*.json")).read_bytes())
    return QRawFont(str(next(fonts.glob("phosphor*.ttf"))), _EM), codes


def has_icon(name: str) -> bool:
    return name.removeprefix("ph.") in _phosphor()[1]


@cache
def _outline(name: str) -> QPainterPath:
    font, codes = _phosphor()
    code = codes[name.removeprefix("ph.") if has_icon(name) else _STAND_IN]
    (glyph,) = font.glyphIndexesForString(chr(int(code, 16)))
    return font.pathForGlyph(glyph).translated(0, font.ascent())


class GlyphEngine(QIconEngine):
    """Keeps the QColors it is given, not copies, and so paints in whatever they now are."""

    def __init__(self, name: str, off: QColor, on: QColor, disabled: QColor) -> None:
        super().__init__()
        self._name, self._off, self._on, self._disabled = name, off, on, disabled

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        _paint(painter, rect, self._name, self._colour(mode, state))

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        rgba = self._colour(mode, state).rgba()
        return QPixmap.fromImage(_picture(self._name, size.width(), size.height(), rgba))

    def clone(self) -> "GlyphEngine":
        return GlyphEngine(self._name, self._off, self._on, self._disabled)

    def _colour(self, mode: QIcon.Mode, state: QIcon.State) -> QColor:
        if mode == QIcon.Mode.Disabled:
            return self._disabled
        return self._on if state == QIcon.State.On else self._off


@lru_cache(256)
def _picture(name: str, width: int, height: int, rgba: int) -> QImage:
    """Kept, since the buttons of a live tile are painted again at every frame."""
    picture = QImage(width, height, QImage.Format.Format_ARGB32_Premultiplied)
    picture.fill(Qt.GlobalColor.transparent)
    with QPainter(picture) as painter:
        _paint(painter, picture.rect(), name, QColor.fromRgba(rgba))
    return picture


def _paint(painter: QPainter, rect: QRect, name: str, colour: QColor) -> None:
    side = min(rect.width(), rect.height())
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.translate(rect.x() + (rect.width() - side) / 2, rect.y() + (rect.height() - side) / 2)
    painter.scale(side / _EM, side / _EM)
    painter.fillPath(_outline(name), colour)
    painter.restore()
