"""Phosphor icons, drawn straight from the font that qtawesome ships.

Importing qtawesome itself takes a quarter of the time to the first board, since it loads most of
Qt and a dozen other fonts. It also fixes an icon's colour, where these follow the theme.
"""

import json
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from PySide6.QtCore import QPoint, QRect, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QIconEngine, QPainter, QPainterPath, QPixmap, QRawFont

_EM = 256
_STAND_IN = "cube"


@cache
def _phosphor() -> tuple[QRawFont, dict[str, str]]:
    spec = find_spec("qtawesome")
    assert spec is not None
    fonts = Path(str(spec.origin)).with_name("fonts")
    codes = json.loads(next(fonts.glob("phosphor*.json")).read_bytes())
    return QRawFont(str(next(fonts.glob("phosphor*.ttf"))), _EM), codes


def exists(name: str) -> bool:
    return name.removeprefix("ph.") in _phosphor()[1]


@cache
def _outline(name: str) -> QPainterPath:
    font, codes = _phosphor()
    code = codes[name.removeprefix("ph.") if exists(name) else _STAND_IN]
    (glyph,) = font.glyphIndexesForString(chr(int(code, 16)))
    return font.pathForGlyph(glyph).translated(0, font.ascent())


class GlyphEngine(QIconEngine):
    """Keeps the QColors it is given, not copies, and so paints in whatever they now are."""

    def __init__(self, name: str, colour: QColor, disabled: QColor) -> None:
        super().__init__()
        self._name, self._colour, self._disabled = name, colour, disabled

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        side = min(rect.width(), rect.height())
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.translate(
            rect.x() + (rect.width() - side) / 2, rect.y() + (rect.height() - side) / 2
        )
        painter.scale(side / _EM, side / _EM)
        colour = self._disabled if mode == QIcon.Mode.Disabled else self._colour
        painter.fillPath(_outline(self._name), colour)
        painter.restore()

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        pixmap = QPixmap(size)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            self.paint(painter, QRect(QPoint(), size), mode, state)
        return pixmap

    def clone(self) -> "GlyphEngine":
        return GlyphEngine(self._name, self._colour, self._disabled)
