"""How things look on the map: colours for the theme, strokes, and cached symbols and labels."""

import math
from collections.abc import Callable
from functools import lru_cache

from PySide6.QtCore import QPointF, QRect, QRectF, QSizeF, Qt
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontMetricsF,
    QPainter,
    QPainterPath,
    QPalette,
    QPen,
    QPixmap,
)

from plugins.map.features import DEFAULT_COLOURS, Feature
from plugins.map.view.camera import Camera, Floats
from plugins.map.view.outline import polygon, runs_in_sight
from ui import kit

# Each symbol's label, icon, and the words by which other programs' symbols are matched to it.
SYMBOLS = {
    "point": ("Point", "", ()),
    "lkp": ("Last known point", "ph.crosshair-bold", ("lkp", "pls", "ipp")),
    "clue": ("Clue", "ph.magnifying-glass-bold", ("clue",)),
    "flag": ("Flag", "ph.flag-fill", ("flag",)),
    "danger": ("Hazard", "ph.warning-fill", ("danger", "hazard", "skull")),
    "hut": ("Base or shelter", "ph.house-fill", ("hut", "camp", "lodg", "shelter", "residence")),
    "automobile": ("Vehicle", "ph.car-fill", ("automobile", "car", "parking", "circle-p", "truck")),
    "person": ("Person", "ph.user-fill", ("person", "subject")),
    "firstaid": ("First aid", "ph.first-aid-fill", ("firstaid", "medical", "hospital")),
    "peak": ("Summit", "ph.triangle-fill", ("peak", "summit", "climb", "scrambl", "mountain")),
    "water": ("Water", "ph.drop-fill", ("water", "drinking", "spring")),
    "photo": ("Photo", "ph.camera-fill", ("photo", "camera")),
}
_LABEL_PX = 170


@lru_cache(maxsize=1024)
def known_symbol(name: str) -> str:
    for symbol, (_, _, words) in SYMBOLS.items():
        if name.lower().startswith(words):
            return symbol
    return "point"


def symbol_of(feature: Feature) -> str:
    symbol = known_symbol(feature.symbol)
    return "photo" if symbol == "point" and feature.photos else symbol


def mix(a: QColor, b: QColor, share_of_b: float) -> QColor:
    channels = (a.redF(), b.redF()), (a.greenF(), b.greenF()), (a.blueF(), b.blueF())
    red, green, blue = (x + (y - x) * share_of_b for x, y in channels)
    return QColor.fromRgbF(red, green, blue)


def faded(colour: QColor, opacity: float) -> QColor:
    result = QColor(colour)
    result.setAlphaF(opacity)
    return result


def pen(colour: QColor, width: float) -> QPen:
    round_ends = Qt.PenCapStyle.RoundCap
    return QPen(colour, width, Qt.PenStyle.SolidLine, round_ends, Qt.PenJoinStyle.BevelJoin)


def stroke(painter: QPainter, pixels: Floats, camera: Camera) -> None:
    for run in runs_in_sight(pixels, camera):
        if len(run) == 1 or (len(run) == 2 and (run[0] == run[1]).all()):
            painter.drawPoint(QPointF(*run[0]))
        # Qt's cost grows faster than a path's length, so long ones go in pieces.
        for start in range(0, len(run) - 1, 64):
            painter.drawPolyline(polygon(run[start : start + 65]))


def _brightness(colour: QColor) -> float:
    return 0.3 * colour.redF() + 0.59 * colour.greenF() + 0.11 * colour.blueF()


class Ink:
    """For one palette, font and density of pixels."""

    def __init__(self, palette: QPalette, font: QFont, density: float) -> None:
        self.density = density
        self.paper = palette.base().color()
        self.ground = palette.alternateBase().color()
        self.text = palette.text().color()
        self.quiet = palette.placeholderText().color()
        self.accent = palette.highlight().color()
        self.dark = _brightness(self.paper) < 0.5
        self.warning = QColor(kit.colours["warning"])
        self.font = QFont(font)
        self.font.setPixelSize(11)
        self.bold = QFont(self.font)
        self.bold.setWeight(QFont.Weight.DemiBold)
        self.legible = lru_cache(maxsize=1024)(self._legible)
        self.marker = lru_cache(maxsize=1024)(self._marker)
        self.label_size = lru_cache(maxsize=4096)(self._label_size)
        self.label = lru_cache(maxsize=1024)(self._label)

    def colour(self, feature: Feature) -> QColor:
        return self.legible(feature.colour or DEFAULT_COLOURS[feature.kind])

    def place(self, painter: QPainter, sprite: QPixmap, left: float, top: float) -> None:
        """On whole pixels, which keeps it sharp."""
        density = self.density
        corner = QPointF(round(left * density) / density, round(top * density) / density)
        painter.drawPixmap(corner, sprite)

    def pill_size(self, text: str) -> QSizeF:
        return QSizeF(QFontMetricsF(self.bold).horizontalAdvance(text) + 16, 20)

    def pill(self, painter: QPainter, corner: QPointF, text: str, fill: QColor) -> None:
        box = QRectF(corner, self.pill_size(text))
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(fill)
        painter.drawRoundedRect(box, 10, 10)
        painter.setPen(_on(fill))
        painter.setFont(self.bold)
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)

    def _legible(self, name: str) -> QColor:
        """The colour, unless it would vanish into the ground, as black does in the dark."""
        colour = QColor(name)
        brightness = _brightness(colour)
        if self.dark and brightness < 0.48:
            return mix(colour, QColor("white"), (0.48 - brightness) / (1 - brightness) * 1.2)
        if not self.dark and brightness > 0.72:
            return mix(colour, QColor("black"), 1 - 0.72 / brightness)
        return colour

    def _marker(self, colour: str, symbol: str) -> QPixmap:
        """A disc with the symbol in it; a plain point is smaller."""
        icon, fill = SYMBOLS[symbol][1], self.legible(colour)

        def draw(painter: QPainter) -> None:
            middle, radius = QPointF(12, 12), 10.0 if icon else 5.5
            painter.setPen(pen(self.paper, 1.5))
            painter.setBrush(fill)
            painter.drawEllipse(middle, radius, radius)
            if icon:
                kit.icon(icon, _on(fill).name()).paint(painter, QRect(5, 5, 14, 14))

        return self._sprite(24, 24, draw)

    def _label_size(self, text: str) -> tuple[float, float]:
        """Far quicker than making the label, most of which find no room."""
        metrics = QFontMetricsF(self.bold)
        return min(_LABEL_PX, metrics.horizontalAdvance(text)) + 4, metrics.height() + 2

    def _label(self, text: str, quiet: bool = False) -> QPixmap:
        font = self.font if quiet else self.bold
        metrics = QFontMetricsF(font)
        text = metrics.elidedText(" ".join(text.split()), Qt.TextElideMode.ElideRight, _LABEL_PX)

        def draw(painter: QPainter) -> None:
            baseline = QPointF(2, 1 + round(metrics.ascent()))
            halo = QPainterPath()
            halo.addText(baseline, font, text)
            painter.strokePath(halo, pen(faded(self.ground, 0.9), 3))
            painter.setFont(font)
            painter.setPen(self.quiet if quiet else self.text)
            painter.drawText(baseline, text)

        return self._sprite(metrics.horizontalAdvance(text) + 4, metrics.height() + 2, draw)

    def _sprite(self, width: float, height: float, draw: Callable[[QPainter], None]) -> QPixmap:
        sprite = QPixmap(math.ceil(width * self.density), math.ceil(height * self.density))
        sprite.setDevicePixelRatio(self.density)
        sprite.fill(Qt.GlobalColor.transparent)
        with QPainter(sprite) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            draw(painter)
        return sprite


def _on(fill: QColor) -> QColor:
    return QColor("#16181d" if _brightness(fill) > 0.55 else "white")
