"""How things look on the map: colours for the theme, cached sprites, and their painter."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Self

from PySide6.QtCore import QPointF, QRect, QRectF, QSizeF, Qt
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontMetricsF,
    QImage,
    QPainter,
    QPainterPath,
    QPen,
    QPixmap,
)
from PySide6.QtWidgets import QWidget

from plugins.map.features import Feature
from plugins.map.view.camera import Camera, Floats
from plugins.map.view.outline import filled, polygon, runs_in_sight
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
_LINE_PX = 2.2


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


def _brightness(colour: QColor) -> float:
    return 0.3 * colour.redF() + 0.59 * colour.greenF() + 0.11 * colour.blueF()


class Ink:
    """For a widget's present palette and font, and one density of pixels."""

    def __init__(self, widget: QWidget, density: float = 1) -> None:
        self.density, palette = density, widget.palette()
        self.paper = palette.base().color()
        self.ground = palette.alternateBase().color()
        self.text = palette.text().color()
        self.quiet = palette.placeholderText().color()
        self.accent = palette.highlight().color()
        self.dark = _brightness(self.paper) < 0.5
        self.warning = QColor(kit.colours["warning"])
        self.font = QFont(widget.font())
        self.font.setPixelSize(11)
        self.bold = QFont(self.font)
        self.bold.setWeight(QFont.Weight.DemiBold)
        self.legible = lru_cache(maxsize=1024)(self._legible)
        self.marker = lru_cache(maxsize=1024)(self._marker)
        self.label_size = lru_cache(maxsize=4096)(self._label_size)
        self.label = lru_cache(maxsize=1024)(self._label)

    def colour(self, feature: Feature) -> QColor:
        return self.legible(feature.shown_colour)

    def pill_size(self, text: str) -> QSizeF:
        return QSizeF(QFontMetricsF(self.bold).horizontalAdvance(text) + 16, 20)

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


class MapPainter(QPainter):
    """Paints what a camera sees, in one ink."""

    def __init__(self, device: QWidget | QImage, camera: Camera, ink: Ink) -> None:
        super().__init__(device)
        self.camera, self.ink = camera, ink

    def __enter__(self) -> Self:
        return self

    def place(self, sprite: QPixmap, left: float, top: float) -> None:
        """On whole pixels, which keeps it sharp."""
        density = self.ink.density
        corner = QPointF(round(left * density) / density, round(top * density) / density)
        self.drawPixmap(corner, sprite)

    def use(self, edge: QPen | None, fill: QColor | None) -> None:
        self.setPen(Qt.PenStyle.NoPen if edge is None else edge)
        self.setBrush(Qt.BrushStyle.NoBrush if fill is None else fill)

    def circle(self, spot: QPointF, radius: float, edge: QPen | None, fill: QColor | None) -> None:
        self.use(edge, fill)
        self.drawEllipse(spot, radius, radius)

    def stroke(self, paths: list[Floats], line: QPen) -> None:
        self.setPen(line)
        for run in runs_in_sight(paths, self.camera):
            if len(run) == 1 or (len(run) == 2 and (run[0] == run[1]).all()):
                self.drawPoint(QPointF(*run[0]))
            # Qt's cost grows faster than a path's length, so long ones go in pieces.
            for start in range(0, len(run) - 1, 64):
                self.drawPolyline(polygon(run[start : start + 65]))

    def shape(self, feature: Feature, paths: list[Floats], fill: bool = True) -> None:
        colour = self.ink.colour(feature)
        if feature.kind == "area" and fill:
            # The stroke covers the edge, and filling is far quicker without smoothing.
            self.setRenderHint(QPainter.RenderHint.Antialiasing, False)
            self.fillPath(filled(paths), faded(colour, 0.26 if feature.assignment else 0.14))
            self.setRenderHint(QPainter.RenderHint.Antialiasing)
        self.stroke(paths, pen(colour, _LINE_PX))

    def marker(self, feature: Feature, x: float, y: float, symbol: str = "") -> None:
        sprite = self.ink.marker(feature.shown_colour, symbol or symbol_of(feature))
        self.place(sprite, x - 12, y - 12)

    def pill(self, box: QRectF, text: str, fill: QColor) -> None:
        self.use(None, fill)
        self.drawRoundedRect(box, 10, 10)
        self.setPen(_on(fill))
        self.setFont(self.ink.bold)
        self.drawText(box, Qt.AlignmentFlag.AlignCenter, text)


def _on(fill: QColor) -> QColor:
    return QColor("#16181d" if _brightness(fill) > 0.55 else "white")
