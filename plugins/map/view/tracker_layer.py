"""Draws live markers. A position that is not known to be fresh is hollow, grey, and says so."""

import math
import zlib
from weakref import WeakKeyDictionary

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QTransform

from live_objects import wording
from plugins.map.formats.result import iso_time
from plugins.map.tracker import Tracker
from plugins.map.view.camera import project_path
from plugins.map.view.ink import MapPainter, faded, mix, pen
from plugins.map.view.outline import Outline

_COLOURS = ("#0b8a5c", "#1c6fe0", "#9c36b5", "#d9480f", "#0b7f94", "#c2255c")
_GREY = QColor("#7d818c")
_ALL_GREY_S = 120
_ARROWHEAD = QPointF(17, 0), QPointF(7, 6.5), QPointF(7, -6.5)


def age_text(tracker: Tracker) -> str:
    if tracker.position is None:
        return "no fix yet"
    if tracker.live:
        return "live"
    if (age_s := tracker.age_s) is not None:
        return wording.ago(age_s)
    if (stamp := tracker.position.time) is not None:
        return f"last fix {iso_time(stamp)[:16].replace('T', ' ')} UTC"
    return "age unknown"


def tracker_colour(tracker: Tracker) -> QColor:
    turn = zlib.crc32(tracker.wire.source.encode()) + tracker.number
    colour = QColor(_COLOURS[turn % len(_COLOURS)])
    if tracker.live:
        return colour
    age_s = tracker.age_s
    return _GREY if age_s is None else mix(colour, _GREY, min(1.0, 0.9 + age_s / _ALL_GREY_S / 10))


class TrackerLayer:
    def __init__(self) -> None:
        self._trails: WeakKeyDictionary[Tracker, tuple[object, Outline]] = WeakKeyDictionary()

    def trail(self, tracker: Tracker) -> Outline:
        version = len(tracker.trail), tracker.position
        known = self._trails.get(tracker)
        if known is None or known[0] != version:
            places = np.array(tracker.trail).reshape(-1, 2)
            pieces = np.split(places, np.flatnonzero(np.isnan(places[:, 0])))
            parts = [piece[~np.isnan(piece[:, 0])] for piece in pieces]
            outline = Outline(project_path(part) for part in parts if len(part))
            known = self._trails[tracker] = version, outline
        return known[1]

    def paint(self, painter: MapPainter, trackers: list[Tracker]) -> None:
        camera = painter.camera
        placed = [(t, camera.spot(t.position)) for t in trackers if t.position]
        for tracker, _ in placed:
            colour = painter.ink.legible(tracker_colour(tracker).name())
            painter.stroke(self.trail(tracker).drawn(camera), pen(colour, 2.6))
        near = camera.rect.adjusted(-20, -20, 20, 20)
        heads = [(tracker, spot) for tracker, spot in placed if near.contains(spot)]
        heads.sort(key=lambda head: head[0].live)
        for tracker, spot in heads:
            colour = tracker_colour(tracker)
            if tracker.live:
                painter.circle(spot, 14, None, faded(colour, 0.25))
                self._paint_heading(painter, tracker, spot)
                painter.circle(spot, 7, pen(QColor("white"), 2.5), colour)
            else:
                painter.circle(spot, 7, pen(colour, 2.5), painter.ink.paper)
        taken: list[QRectF] = []
        for tracker, spot in reversed(heads):
            taken.append(_paint_name(painter, tracker, spot, taken))

    def _paint_heading(self, painter: MapPainter, tracker: Tracker, spot: QPointF) -> None:
        camera, recent = painter.camera, self.trail(tracker).paths[-1][-6:]
        east, south = (recent[-1] - recent[0]) * camera.scale * camera.metres_per_pixel
        if math.hypot(east, south) < 5:  # metres; a receiver at rest wanders about this much
            return
        turned = QTransform().translate(spot.x(), spot.y()).rotateRadians(math.atan2(south, east))
        painter.use(None, tracker_colour(tracker))
        painter.drawPolygon([turned.map(corner) for corner in _ARROWHEAD])


def _paint_name(
    painter: MapPainter, tracker: Tracker, spot: QPointF, taken: list[QRectF]
) -> QRectF:
    """Names of units that are together stack up, so that none hides another's age."""
    text = " ".join(tracker.name[:30].split()) + ("" if tracker.live else f" · {age_text(tracker)}")
    text += " · trail thinned" if tracker.thinned else ""
    size, above = painter.ink.pill_size(text), spot.y() > 40 + 22 * len(taken)
    left = max(2.0, min(spot.x() - size.width() / 2, painter.camera.width - size.width() - 2))
    box = QRectF(QPointF(left, spot.y() + (-38 if above else 18)), size)
    while painter.camera.rect.intersects(box) and any(map(box.intersects, taken)):
        box.translate(0, -22 if above else 22)
    painter.pill(box, text, tracker_colour(tracker))
    return box
