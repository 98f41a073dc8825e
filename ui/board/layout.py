"""Where tiles go: snapping to neighbours and the grid, and finding room for a new one."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from PySide6.QtCore import QLineF, QPointF, QRectF, QSizeF

from live_objects import Placement
from ui import limits

GRID = 8
GAP = 24


class Snap(NamedTuple):
    shift: float
    guide: float | None  # the neighbour's line that it settled on


def snap(moving: Sequence[float], lines: Iterable[float], reach: float) -> Snap:
    """The least shift that puts an edge on a line within reach, or else on the grid."""
    shift, line = min(
        ((line - edge, line) for line in lines for edge in moving),
        key=lambda pair: abs(pair[0]),
        default=(float("inf"), 0.0),
    )
    if abs(shift) <= reach:
        return Snap(shift, line)
    return Snap(round(moving[0] / GRID) * GRID - moving[0], None)


def frame_of(placement: Placement) -> QRectF:
    return QRectF(placement.x, placement.y, placement.width, placement.height)


def bounds(frames: Iterable[QRectF]) -> QRectF:
    whole = QRectF()
    for frame in frames:
        whole = whole.united(frame)
    return whole


def confine(frame: QRectF) -> QRectF:
    """A frame that Qt can draw, whatever numbers a teammate or a script gave."""
    x, y, width, height = frame.x(), frame.y(), frame.width(), frame.height()
    reach = limits.BOARD_REACH - limits.MAX_TILE_SIDE
    # With the constant first, min and max both discard a NaN.
    return QRectF(
        round(max(-reach, min(reach, x))),
        round(max(-reach, min(reach, y))),
        round(min(limits.MAX_TILE_SIDE, max(limits.MIN_TILE_WIDTH, width))),
        round(min(limits.MAX_TILE_SIDE, max(limits.MIN_TILE_HEIGHT, height))),
    )


def on_grid(point: QPointF) -> QPointF:
    return QPointF(round(point.x() / GRID) * GRID, round(point.y() / GRID) * GRID)


def into_sight(frame: QRectF, sight: QRectF) -> QRectF:
    """Shifted as little as will show it whole, or else its top left corner."""
    room = sight.adjusted(GRID, GRID, -GRID, -GRID)
    x = max(room.left(), min(frame.x(), room.right() - frame.width()))
    y = max(room.top(), min(frame.y(), room.bottom() - frame.height()))
    return QRectF(on_grid(QPointF(x, y)), frame.size())


def room_for(size: QSizeF, near: QPointF, taken: Sequence[QRectF], sight: QRectF) -> QPointF:
    """The free spot nearest to `near`, and in sight if any is: `near` itself, or beside a tile."""
    spots = [on_grid(near)]
    for frame in taken:
        spots += [
            QPointF(frame.right() + GAP, frame.top()),
            QPointF(frame.left(), frame.bottom() + GAP),
            QPointF(frame.left() - GAP - size.width(), frame.top()),
            QPointF(frame.left(), frame.top() - GAP - size.height()),
        ]
    spots.sort(key=lambda at: (not sight.contains(QRectF(at, size)), QLineF(at, near).length()))
    margin = GAP - 1
    return next(
        spot
        for spot in spots
        if not any(
            map(QRectF(spot, size).adjusted(-margin, -margin, margin, margin).intersects, taken)
        )
    )
