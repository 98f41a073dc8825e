"""Teammates on this board: their pointers, selections and drags, and ours as told to them.

It all travels as the board's presence, so it vanishes with its peer. Anything may arrive there,
and whatever is not well formed is left undrawn.
"""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QPainterPath, QPen, QPolygonF
from PySide6.QtWidgets import (
    QGraphicsItem,
    QGraphicsPathItem,
    QGraphicsRectItem,
    QStyleOptionGraphicsItem,
    QWidget,
)

from live_objects import Board, Member, Peer
from ui import kit, limits
from ui.board.marks import ABOVE_TILES
from ui.board.scene import BoardScene
from ui.board.tile import RADIUS

_KEYS = ("pointer", "selection", "moving", "sight")
_ARROW = QPolygonF([QPointF(0, 0), QPointF(14, 6), QPointF(8, 8), QPointF(6, 14)])


def _numbers(value: object, length: int) -> list[float] | None:
    if not isinstance(value, list | tuple) or len(value) != length:
        return None
    sound = all(isinstance(n, int | float) and abs(n) <= limits.BOARD_REACH for n in value)
    return [float(n) for n in value] if sound else None


def _some(value: object) -> Sequence[object]:
    return value[: limits.SHOWN_SELECTION] if isinstance(value, list | tuple) else ()


def _flat(frame: QRectF) -> list[int]:
    return [round(n) for n in (frame.x(), frame.y(), frame.width(), frame.height())]


def sight_of(board: Board, member_id: str) -> QRectF | None:
    """The part of a board that a member is looking at, if they have it on screen."""
    for peer, value in board.presence.others("sight").items():
        if peer.member.id == member_id and (box := _numbers(value, 4)) and min(box[2:]) > 0:
            return QRectF(*box)
    return None


def show_sight(board: Board, sight: QRectF) -> None:
    board.presence.set("sight", _flat(sight))


class Pointer(QGraphicsRectItem):
    def __init__(self, member: Member) -> None:
        super().__init__()
        self.member = member
        metrics = QFontMetrics(kit.font(12))
        self._name = metrics.elidedText(
            " ".join(member.name.split()), Qt.TextElideMode.ElideRight, 160
        )
        self._tag = QRectF(12, 14, metrics.horizontalAdvance(self._name) + kit.L, 20)
        self.setRect(QRectF(QPointF(-3, -3), self._tag.bottomRight()))
        self.setFlag(QGraphicsItem.GraphicsItemFlag.ItemIgnoresTransformations)
        self.setAcceptedMouseButtons(Qt.MouseButton.NoButton)
        self.setZValue(ABOVE_TILES)

    def paint(
        self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None
    ) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setBrush(QColor(self.member.colour))
        painter.setPen(Qt.PenStyle.NoPen)
        painter.drawRoundedRect(self._tag, 10, 10)
        painter.setPen(QPen(Qt.GlobalColor.white, 1))
        painter.drawPolygon(_ARROW)
        painter.setFont(kit.font(12))
        painter.drawText(self._tag, Qt.AlignmentFlag.AlignCenter, self._name)


class RemoteCursors:
    def __init__(self, scene: BoardScene) -> None:
        self._scene = scene
        self._presence = scene.board.presence
        self.pointers: dict[Peer, Pointer] = {}
        self._ghosts: list[QGraphicsPathItem] = []
        self._held: dict[str, str] = {}
        self._unsubscribe = self._presence.subscribe(self._redraw)
        scene.selection_changed.connect(self._show_selection)
        self._redraw()

    def show_pointer(self, point: QPointF | None) -> None:
        self._presence.set("pointer", None if point is None else [*point.toPoint().toTuple()])

    def show_moving(self, frames: list[QRectF]) -> None:
        self._presence.set("moving", [_flat(f) for f in frames[: limits.SHOWN_SELECTION]] or None)

    def close(self) -> None:
        self._unsubscribe()
        self._scene.selection_changed.disconnect(self._show_selection)
        for key in _KEYS:
            self._presence.set(key, None)

    def _show_selection(self) -> None:
        ids = [tile.id for tile in self._scene.selection[: limits.SHOWN_SELECTION]]
        self._presence.set("selection", ids or None)

    def _redraw(self) -> None:
        self._draw_pointers()
        self._draw_selections()
        self._draw_drags()

    def _draw_pointers(self) -> None:
        others = self._presence.others("pointer")
        points = {peer: xy for peer, value in others.items() if (xy := _numbers(value, 2))}
        for peer in self.pointers.keys() - points.keys():
            self._scene.removeItem(self.pointers.pop(peer))
        for peer, (x, y) in points.items():
            if peer not in self.pointers:
                self.pointers[peer] = Pointer(peer.member)
                self._scene.addItem(self.pointers[peer])
            self.pointers[peer].setPos(x, y)

    def _draw_selections(self) -> None:
        held = {
            tile_id: peer.member.colour
            for peer, ids in self._presence.others("selection").items()
            for tile_id in _some(ids)
            if isinstance(tile_id, str)
        }
        for tile_id in held.keys() | self._held.keys():
            if tile := self._scene.tiles.get(tile_id):
                tile.restyle(held_by=held.get(tile_id, ""))
        self._held = held

    def _draw_drags(self) -> None:
        while self._ghosts:
            self._scene.removeItem(self._ghosts.pop())
        for peer, frames in self._presence.others("moving").items():
            path = QPainterPath()
            for frame in _some(frames):
                if (box := _numbers(frame, 4)) and max(map(abs, box[2:])) <= limits.MAX_TILE_SIDE:
                    path.addRoundedRect(QRectF(*box), RADIUS, RADIUS)
            ghost = QGraphicsPathItem(path)
            ghost.setPen(QPen(QColor(peer.member.colour), 2, Qt.PenStyle.DashLine))
            ghost.setAcceptedMouseButtons(Qt.MouseButton.NoButton)
            ghost.setZValue(ABOVE_TILES)
            self._scene.addItem(ghost)
            self._ghosts.append(ghost)
