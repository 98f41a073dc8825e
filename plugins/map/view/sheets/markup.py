"""What is on the map, drawn so that no meaning is lost in black and white, and its legend."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainterPath

from plugins.map import rings
from plugins.map.assignments import kind_of_state
from plugins.map.features import Feature
from plugins.map.units import length_text
from plugins.map.view.camera import Bounds, Camera, Floats
from plugins.map.view.coverage_layer import SHADE
from plugins.map.view.feature_layer import FeatureLayer
from plugins.map.view.ink import SYMBOLS, faded, pen, symbol_of
from plugins.map.view.outline import Outline, filled, polygon
from plugins.map.view.paper import PaperInk, PaperPainter, name_trails
from plugins.map.view.sheets.lettering import BLACK, WHITE, advance, write
from plugins.map.view.state import MapViewState

_HATCHES = {"done": (1,), "overdue": (1, -1), "needs help": (1, -1)}  # the slopes of their lines
_HATCH_PX = 15
_TRAIL = "#0b6a48"
_ROW_PX = 19
_YOURS = "Your segment"


class SheetInk(PaperInk):
    """Darker than the screen's, whose orange would print as a pale grey."""

    def __init__(self) -> None:
        super().__init__()
        self.quiet = BLACK

    def _legible(self, name: str) -> QColor:
        return super()._legible(name).darker(135)


class SheetPainter(PaperPainter):
    own: Sequence[Feature] = ()
    """On an assignment's sheet, its segments. No other is then shaded."""

    def shape(self, feature: Feature, paths: list[Floats], fill: bool = True) -> None:
        given, colour = feature.assignment, self.ink.colour(feature)
        line = pen(colour, 2)
        if self.own and (given or (feature.kind == "area" and fill)):
            if all(feature.id != each.id for each in self.own):
                self.stroke(paths, pen(self.ink.quiet, 1.6))
            return
        state = given and kind_of_state(given.state)
        if feature.kind == "area" and fill and state != "planned":
            self.fillPath(filled(paths), faded(colour, 0.22 if state == "out" else 0.08))
            self._hatch(filled(paths), _HATCHES.get(state or "", ()), colour)
        if state == "planned":
            line.setDashPattern([4, 3])
        elif feature.is_track:
            line.setDashPattern([0.1, 2])
        elif not fill:
            line.setWidthF(1.3)
            line.setDashPattern([9, 3, 0.1, 3])
        self.stroke(paths, line)

    def emphasize(self, paths: list[Floats]) -> None:
        self.stroke(paths, pen(WHITE, 8))
        self.stroke(paths, pen(BLACK, 4.5))

    def _hatch(self, path: QPainterPath, slopes: Sequence[int], colour: QColor) -> None:
        box = path.boundingRect() & self.camera.rect
        self.save()
        self.setClipPath(path, Qt.ClipOperation.IntersectClip)
        self.setPen(pen(colour, 0.6))
        starts = range(int(box.left() - box.height()), int(box.right()), _HATCH_PX)
        for slope, x in product(slopes, starts):
            ys = (box.bottom(), box.top())[::slope]
            self.drawLine(QPointF(x, ys[0]), QPointF(x + box.height(), ys[1]))
        self.restore()


class Markup(FeatureLayer):
    def __init__(self, state: MapViewState, trails: Sequence[Feature]) -> None:
        super().__init__(state)
        self._trails = [(_as_track(trail), Outline.of(trail)) for trail in trails]

    def draw(self, painter: SheetPainter) -> None:
        camera = painter.camera
        for trail, outline in self._trails:
            painter.shape(trail, outline.drawn(camera))
        for feature in painter.own:
            painter.emphasize(self.outline(feature).drawn(camera))
        self.paint(painter, 0)
        name_trails(painter, self.trails_ending_in(camera))

    def trails_ending_in(self, camera: Camera) -> list[Feature]:
        return [t for t, _ in self._trails if camera.rect.contains(camera.spot(t.parts[-1][-1]))]

    def paint_legend(self, painter: SheetPainter, box: QRectF) -> None:
        """One entry for each kind of thing that is on this page, in two rows."""
        camera, state = painter.camera, self._state
        seen = [each for each, _ in self._in_sight(camera, (0, 0, camera.width, camera.height), 0)]
        seen += [t for t, line in self._trails if _crosses(line.drawn(camera), camera)]
        entries: dict[str, Feature | None] = {}
        for feature in sorted(seen, key=lambda each: each.kind != "marker"):
            entries.setdefault(_meaning(feature, painter.own), feature)
        if state.map.coverage.latest.ground and (width_m := state.map.coverage.width_m):
            entries[f"Swept, {length_text(width_m, state.imperial)}"] = None
        order = sorted(entries, key=lambda words: words != _YOURS)
        widths = [advance(words, 10, words == _YOURS) + 44 for words in order]
        shrink = min(1, 2 * box.width() / (sum(widths) + max(widths, default=1)))
        painter.save()
        painter.translate(box.topLeft())
        painter.scale(shrink, shrink)
        x = y = 0.0
        for words, width in zip(order, widths, strict=True):
            if x + width > box.width() / shrink:
                x, y = 0, y + _ROW_PX
            self._paint_sample(painter, entries[words], QRectF(x + 2, y + 4, 24, 11))
            write(painter, x + 32, y + 13, words, 10, words == _YOURS)
            x += width
        painter.restore()

    def _paint_sample(self, painter: SheetPainter, feature: Feature | None, box: QRectF) -> None:
        if feature is None:
            painter.fillRect(box, faded(QColor(SHADE), 0.38))
            return
        (x, y), ring = box.center().toTuple(), rings.radius_m(feature) is not None
        painter.save()
        painter.translate(x, y)
        if feature.kind == "marker":
            painter.scale(0.85, 0.85)
            painter.marker(feature, 0, 0)
        else:
            painter.translate(-box.width() / 2, -box.height() / 2)
            outline = [(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)]
            shares = [(0, 0.5), (1, 0.5)] if ring or feature.kind == "line" else outline
            paths = [np.array(shares, dtype=float) * (box.width(), box.height())]
            meaning = _meaning(feature, painter.own)
            if meaning == _YOURS:
                painter.emphasize(paths)
            elif meaning == "Area" and self._state.map.markers.assigning:
                painter.stroke(paths, pen(painter.ink.quiet, 1.6))
            else:
                painter.shape(feature, paths, fill=not ring)
        painter.restore()

    def _touching(self, camera: Camera, box: Bounds, margin: float) -> tuple[list[int], Floats]:
        """A feature's bounds lie askew on a frame, so all four corners count."""
        _, bounds = self.shown
        corners = np.stack([camera.pixels(bounds[:, c]) for c in product((0, 2), (1, 3))])
        low, high = corners.min(axis=0), corners.max(axis=0)
        touching = ((high + margin >= box[:2]) & (low - margin <= box[2:])).all(axis=1)
        return np.flatnonzero(touching).tolist(), np.hstack((low, high))[touching]


def _meaning(feature: Feature, own: Sequence[Feature]) -> str:
    if feature.kind == "marker":
        return SYMBOLS[symbol_of(feature)][0]
    if any(feature.id == each.id for each in own):
        return _YOURS
    if rings.radius_m(feature) is not None and not (own and feature.assignment):
        return "Range ring"
    if own and (feature.assignment or feature.kind == "area"):
        return "Other segment"
    if feature.assignment:
        return (kind_of_state(feature.assignment.state) or "other state").capitalize()
    return "Track" if feature.is_track else feature.kind.capitalize()


def _as_track(trail: Feature) -> Feature:
    return Feature("line", trail.parts, name=trail.name, colour=_TRAIL, swept=True)


def _crosses(paths: list[Floats], camera: Camera) -> bool:
    return any(polygon(path).boundingRect().intersects(camera.rect) for path in paths)
