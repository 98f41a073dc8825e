"""Draws live markers. A position that is not known to be fresh is hollow, grey, and says so."""

import math
import zlib

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from live_objects import wording
from plugins.map.formats.result import iso_time
from plugins.map.tracker import Tracker
from plugins.map.view.camera import Camera, project_path
from plugins.map.view.ink import Ink, faded, mix, pen, stroke
from plugins.map.view.outline import Outline

_COLOURS = ("#0b8a5c", "#1c6fe0", "#9c36b5", "#d9480f", "#0b7f94", "#c2255c")
_GREY = QColor("#7d818c")
_ALL_GREY_S = 120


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
        self._trails: dict[str, tuple[object, Outline]] = {}

    def trail(self, tracker: Tracker) -> Outline:
        version = len(tracker.trail), tracker.position
        known = self._trails.get(tracker.id)
        if known is None or known[0] != version:
            places = np.array(tracker.trail).reshape(-1, 2)
            pieces = np.split(places, np.flatnonzero(np.isnan(places[:, 0])))
            parts = [piece[~np.isnan(piece[:, 0])] for piece in pieces]
            outline = Outline(project_path(part) for part in parts if len(part))
            known = self._trails[tracker.id] = version, outline
        return known[1]

    def paint(self, painter: QPainter, camera: Camera, ink: Ink, trackers: list[Tracker]) -> None:
        placed = [(t, camera.spot(t.position)) for t in trackers if t.position]
        for tracker, _ in placed:
            painter.setPen(pen(ink.legible(tracker_colour(tracker).name()), 2.6))
            for pixels in self.trail(tracker).drawn(camera):
                stroke(painter, pixels, camera)
        near = camera.rect.adjusted(-20, -20, 20, 20)
        heads = sorted(
            ((t, spot) for t, spot in placed if near.contains(spot)), key=lambda head: head[0].live
        )
        for tracker, spot in heads:
            self._paint_head(painter, camera, ink, tracker, spot)
        taken: list[QRectF] = []
        for tracker, spot in reversed(heads):
            taken.append(_paint_name(painter, camera, ink, tracker, spot, taken))

    def _paint_head(
        self, painter: QPainter, camera: Camera, ink: Ink, tracker: Tracker, spot: QPointF
    ) -> None:
        colour, live = tracker_colour(tracker), tracker.live
        if live:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(faded(colour, 0.25))
            painter.drawEllipse(spot, 14, 14)
            self._paint_heading(painter, camera, tracker, spot, colour)
        painter.setPen(pen(QColor("white") if live else colour, 2.5))
        painter.setBrush(colour if live else ink.paper)
        painter.drawEllipse(spot, 7, 7)

    def _paint_heading(
        self, painter: QPainter, camera: Camera, tracker: Tracker, spot: QPointF, colour: QColor
    ) -> None:
        recent = self.trail(tracker).paths[-1][-6:]
        east, south = (recent[-1] - recent[0]) * camera.scale * camera.metres_per_pixel
        if math.hypot(east, south) < 5:  # metres; a receiver at rest wanders about this much
            return
        painter.save()
        painter.translate(spot)
        painter.rotate(math.degrees(math.atan2(south, east)))
        painter.setBrush(colour)
        painter.drawPolygon([QPointF(17, 0), QPointF(7, 6.5), QPointF(7, -6.5)])
        painter.restore()


def _paint_name(
    painter: QPainter,
    camera: Camera,
    ink: Ink,
    tracker: Tracker,
    spot: QPointF,
    taken: list[QRectF],
) -> QRectF:
    """Names of units that are together stack up, so that none hides another's age."""
    text = " ".join(tracker.name[:30].split()) + ("" if tracker.live else f" · {age_text(tracker)}")
    text += " · trail thinned" if tracker.thinned else ""
    size, above = ink.pill_size(text), spot.y() > 40 + 22 * len(taken)
    left = max(2.0, min(spot.x() - size.width() / 2, camera.width - size.width() - 2))
    box = QRectF(QPointF(left, spot.y() + (-38 if above else 18)), size)
    while camera.rect.intersects(box) and any(map(box.intersects, taken)):
        box.translate(0, -22 if above else 22)
    ink.pill(painter, box.topLeft(), text, tracker_colour(tracker))
    return box
