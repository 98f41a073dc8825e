"""Wires: a curve from each source's tile to its target's, with a knob by which to examine it."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPainterPath, QPainterPathStroker, QPen, QPolygonF
from PySide6.QtWidgets import QGraphicsPathItem, QStyleOptionGraphicsItem, QWidget

from live_objects import LiveObject, Wire, filter_of
from ui import kit
from ui.board.tile import TileItem
from ui.kit import colours

_KNOB = 9
_ARROW = 8
_DETOURS = (64, 240)  # how far out a wire may swing to pass a tile
_SAMPLES = 24


class WireItem(QGraphicsPathItem):
    def __init__(self, wire: Wire, owner: LiveObject, source: TileItem, target: TileItem) -> None:
        super().__init__()
        self.wire = wire
        self.owner = owner
        self.source = source
        self.target = target
        self._heading, self._filtered = QPointF(1, 0), bool(filter_of(owner, wire))
        # The pen is never drawn with. Its width makes the item's bounds take in the knob.
        self.setPen(QPen(Qt.GlobalColor.transparent, 2 * _KNOB + 4))
        self.setAcceptedMouseButtons(Qt.MouseButton.NoButton)
        self.setZValue(-1)

    @property
    def knob(self) -> QPointF:
        return self.path().pointAtPercent(0.5)

    def is_at(self, point: QPointF) -> bool:
        if not self.boundingRect().contains(point):
            return False
        line = QPainterPathStroker(QPen(Qt.GlobalColor.black, _KNOB)).createStroke(self.path())
        return QLineF(self.knob, point).length() <= _KNOB + 3 or line.contains(point)

    def route(self, tiles: Iterable[TileItem]) -> None:
        """Go round other tiles if need be: from under one, a wire would seem to start there."""
        others = [tile.frame for tile in tiles if tile not in (self.source, self.target)]
        courses = _courses(self.source.frame, self.target.frame)
        direct = next(courses)
        clear = (course for course in chain([direct], courses) if _is_clear(course[0], others))
        path, self._heading = next(clear, direct)
        self.setPath(path)

    def paint(
        self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None
    ) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(colours["accent"], 2))
        painter.drawPath(self.path())
        start, tip = self.path().pointAtPercent(0), self.path().currentPosition()
        base = tip - self._heading * _ARROW
        wing = QPointF(self._heading.y(), self._heading.x()) * _ARROW / 2
        painter.setBrush(colours["accent"])
        painter.drawEllipse(start, 3, 3)
        painter.drawPolygon(QPolygonF([tip, base + wing, base - wing]))
        if QLineF(start, tip).length() > 4 * _KNOB:
            painter.setBrush(colours["base"])
            painter.drawEllipse(self.knob, _KNOB, _KNOB)
            corner = self.knob.toPoint()
            glyph = "ph.funnel-fill" if self._filtered else "ph.link-bold"
            kit.icon(glyph, "link").paint(painter, corner.x() - 6, corner.y() - 6, 12, 12)


def _courses(a: QRectF, b: QRectF) -> Iterator[tuple[QPainterPath, QPointF]]:
    """Each with its heading at the end. The first joins the two sides that face each other."""
    gaps = {
        (1, 0): b.left() - a.right(),
        (-1, 0): a.left() - b.right(),
        (0, 1): b.top() - a.bottom(),
        (0, -1): a.top() - b.bottom(),
    }
    ahead = QPointF(*max(gaps, key=gaps.__getitem__))
    pull = ahead * max(max(gaps.values()) / 2, kit.M)
    yield _curve(_side(a, ahead), pull, -pull, _side(b, -ahead)), ahead
    for reach in _DETOURS:
        for out in (ahead.transposed(), -ahead.transposed()):
            start, end = _side(a, out), _side(b, out)
            lag = QPointF.dotProduct(end - start, out)
            leave, arrive = out * (reach + max(0, lag)), out * (reach + max(0, -lag))
            yield _curve(start, leave, arrive, end), -out


def _curve(start: QPointF, leave: QPointF, arrive: QPointF, end: QPointF) -> QPainterPath:
    path = QPainterPath(start)
    path.cubicTo(start + leave, end + arrive, end)
    return path


def _is_clear(path: QPainterPath, frames: Sequence[QRectF]) -> bool:
    box = path.controlPointRect().adjusted(-1, -1, 1, 1)
    return not any(
        frame.contains(path.pointAtPercent(n / _SAMPLES))
        for frame in filter(box.intersects, frames)
        for n in range(_SAMPLES + 1)
    )


def _side(frame: QRectF, heading: QPointF) -> QPointF:
    return frame.center() + QPointF(heading.x() * frame.width(), heading.y() * frame.height()) / 2


def wires_between(
    tiles: Collection[TileItem], objects: Mapping[str, LiveObject]
) -> Iterator[WireItem]:
    """Each runs from the nearest of its source's tiles."""
    tiles_of: dict[str, list[TileItem]] = {}
    for tile in tiles:
        tiles_of.setdefault(tile.object_id, []).append(tile)
    for target in tiles:
        owner = objects.get(target.object_id)
        for wire in owner.wires if owner and owner.accepts else ():
            if owner and (sources := tiles_of.get(wire.source)):
                middle = target.frame.center()
                nearest = min(sources, key=lambda t: QLineF(t.frame.center(), middle).length())
                yield WireItem(wire, owner, nearest, target)
