"""Draws live markers. A position that is not known to be fresh is hollow, grey, and says so."""

import math
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSizeF
from PySide6.QtGui import QColor, QImage, QPainter, QPixmap

from live_objects import wording
from plugins.map.formats.result import iso_time
from plugins.map.geodesy import Point, wrap_longitude
from plugins.map.tracker import Tracker
from plugins.map.view.camera import Camera, project, project_path
from plugins.map.view.ink import Ink, MapPainter, faded, mix, pen
from plugins.map.view.outline import Outline
from plugins.map.view.sliding import SlidingPicture

_COLOURS = ("#0b8a5c", "#1c6fe0", "#9c36b5", "#d9480f", "#0b7f94", "#c2255c")
_GREY = QColor("#7d818c")
_ALL_GREY_S = 120
_AT_REST_DEGREES = 4.5e-5  # five metres: a receiver at rest wanders about this much
_STACK = 8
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
    return QColor(_colour(tracker, tracker.live))


def _colour(tracker: Tracker, live: bool) -> str:
    turn = zlib.crc32(tracker.wire.source.encode()) + tracker.number
    colour = _COLOURS[turn % len(_COLOURS)]
    if live:
        return colour
    age_s = tracker.age_s
    return mix(
        QColor(colour), _GREY, 0.9 if age_s is not None and age_s < _ALL_GREY_S else 1
    ).name()


class Head(NamedTuple):
    live: bool
    place: Point
    colour: str
    text: str
    heading: int | None  # in degrees, clockwise from east


class TrackerLayer:
    """Keeps a picture of the trails, to which a new fix adds only its own stretch."""

    def __init__(self) -> None:
        self._trails: WeakKeyDictionary[Tracker, tuple[object, Outline]] = WeakKeyDictionary()
        # Each trail's colour, its array, which thinning replaces, and how much of that is drawn.
        self._drawn: dict[Tracker, tuple[str, object, int]] = {}
        self.picture = SlidingPicture(self._paint_trails)

    def trail(self, tracker: Tracker) -> Outline:
        version = len(tracker.trail), tracker.position
        known = self._trails.get(tracker)
        if known is None or known[0] != version:
            known = self._trails[tracker] = version, _outline(tracker.trail)
        return known[1]

    def update(self, trackers: list[Tracker]) -> list[Head]:
        heads = {each: _head(each, each.position) for each in trackers if each.position}
        old = self._drawn
        self._drawn = {t: (head.colour, t.trail, len(t.trail)) for t, head in heads.items()}
        if old.keys() != heads.keys() or any(
            colour != heads[t].colour or trail is not t.trail
            for t, (colour, trail, _) in old.items()
        ):
            self.picture.outdate()
        elif grown := [t for t, (_, _, length) in old.items() if length != len(t.trail)]:
            with self.picture.adding() as painter:
                for tracker in grown:
                    if painter:
                        new = _outline(tracker.trail[max(0, old[tracker][2] - 2) :])
                        _paint_trail(painter, new, heads[tracker].colour)
        return list(heads.values())

    def _paint_trails(self, painter: MapPainter, margin_px: int) -> None:
        camera = painter.camera
        outlines = [self.trail(tracker) for tracker in self._drawn]
        boxes = np.array([each.bounds for each in outlines]).reshape(-1, 4)
        middles = (boxes[:, 0] + boxes[:, 2]) / 2
        low, high = (camera.pixels(corner, middles) for corner in (boxes[:, :2], boxes[:, 2:]))
        seen: Any = ((high > -4) & (low - 4 < (camera.width, camera.height))).all(axis=1)
        for outline, (colour, _, _), near in zip(outlines, self._drawn.values(), seen, strict=True):
            if near:
                _paint_trail(painter, outline, colour)


def _outline(trail: Sequence[float]) -> Outline:
    places = np.array(trail).reshape(-1, 2)
    pieces = np.split(places, np.flatnonzero(np.isnan(places[:, 0])))
    parts = [piece[~np.isnan(piece[:, 0])] for piece in pieces]
    return Outline(project_path(part) for part in parts if len(part))


def _paint_trail(painter: MapPainter, trail: Outline, colour: str) -> None:
    painter.stroke(trail.drawn(painter.camera), pen(painter.ink.legible(colour), 2.6))


def _head(tracker: Tracker, place: Point) -> Head:
    live = tracker.live
    text = " ".join(tracker.name[:30].split()) + ("" if live else f" · {age_text(tracker)}")
    text += " · trail thinned" if tracker.thinned else ""
    return Head(live, place, _colour(tracker, live), text, _heading(tracker) if live else None)


def _heading(tracker: Tracker) -> int | None:
    recent = tracker.trail[-12:]
    while math.isnan(sum(recent)):  # only since the last gap
        del recent[:2]
    if not recent:
        return None
    east = wrap_longitude(recent[-1] - recent[1]) * math.cos(math.radians(recent[0]))
    south = recent[0] - recent[-2]
    if math.hypot(east, south) < _AT_REST_DEGREES:
        return None
    return round(math.degrees(math.atan2(south, east)) / 5) * 5


def paint_heads(painter: MapPainter, heads: list[Head]) -> None:
    camera, ink = painter.camera, painter.ink
    spots = camera.pixels(project([head.place[:2] for head in heads])).tolist()
    near = [
        (head, x, y)
        for head, (x, y) in zip(heads, spots, strict=True)
        if -20 <= x <= camera.width + 20 and -20 <= y <= camera.height + 20
    ]
    near.sort(key=lambda each: each[0].live)
    for head, x, y in near:
        painter.place(_disc(ink, head.colour, head.live, head.heading), x - 18, y - 18)
    taken: list[QRectF] = []
    view = camera.rect
    # Names of units that are together stack up, so that none hides another's age.
    for head, x, y in reversed(near):
        pill, size = _pill(ink, head.text, head.colour)
        above = y > 40 + 22 * min(len(taken), _STACK)
        left = max(2.0, min(x - size.width() / 2, camera.width - size.width() - 2))
        box = QRectF(QPointF(left, y + (-38 if above else 18)), size)
        while view.intersects(box) and any(map(box.intersects, taken)):
            box.translate(0, -22 if above else 22)
        painter.place(pill, box.x(), box.y())
        taken.append(box)


@contextmanager
def _drawing(sprite: QImage, ink: Ink) -> Iterator[MapPainter]:
    sprite.setDevicePixelRatio(ink.density)
    sprite.fill(0)
    with MapPainter(sprite, Camera(), ink) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        yield painter


def _blank(size: QSizeF, ink: Ink) -> QImage:
    pixels = QRectF(QPointF(), size * ink.density).toAlignedRect().size()
    return QImage(pixels, QImage.Format.Format_ARGB32_Premultiplied)


@lru_cache(maxsize=1024)
def _disc(ink: Ink, name: str, live: bool, heading: int | None) -> QPixmap:
    colour, middle = QColor(name), QPointF()
    with _drawing(sprite := _blank(QSizeF(36, 36), ink), ink) as painter:
        painter.translate(18, 18)
        if live:
            painter.circle(middle, 14, None, faded(colour, 0.25))
            if heading is not None:
                painter.rotate(heading)
                painter.use(None, colour)
                painter.drawPolygon(_ARROWHEAD)
            painter.circle(middle, 7, pen(QColor("white"), 2.5), colour)
        else:
            painter.circle(middle, 7, pen(colour, 2.5), ink.paper)
    return QPixmap.fromImage(sprite)


@lru_cache(maxsize=1024)
def _pill(ink: Ink, text: str, colour: str) -> tuple[QPixmap, QSizeF]:
    with _drawing(sprite := _blank(size := ink.pill_size(text), ink), ink) as painter:
        painter.pill(QRectF(QPointF(), size), text, QColor(colour))
    return QPixmap.fromImage(sprite), size
