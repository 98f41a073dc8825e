"""Decides who gets each press, key and turn of the wheel: a tile's view, or the board."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QEvent, QPoint, QPointF, Qt, Signal
from PySide6.QtGui import (
    QAction,
    QContextMenuEvent,
    QDragEnterEvent,
    QDragLeaveEvent,
    QDragMoveEvent,
    QDropEvent,
    QFocusEvent,
    QKeyEvent,
    QMouseEvent,
    QNativeGestureEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QApplication, QGraphicsProxyWidget, QWidget

from ui.board import gestures, layout, sketching
from ui.board.body import TileBody
from ui.board.drops import Drops
from ui.board.editing import Editor
from ui.board.scene import BoardScene
from ui.board.shapes import ShapeItem
from ui.board.tile import TileItem, Zone
from ui.board.tools import KEYS, Tools
from ui.board.viewport import Viewport

_EDGE_PX = 5
_PAN_STEP_PX = 64
_ARROWS = {
    Qt.Key.Key_Left.value: QPoint(-1, 0),
    Qt.Key.Key_Right.value: QPoint(1, 0),
    Qt.Key.Key_Up.value: QPoint(0, -1),
    Qt.Key.Key_Down.value: QPoint(0, 1),
}
_Keys = Qt.KeyboardModifier


class Canvas(Viewport):
    menu_wanted = Signal(QPoint)  # for the selection, or for the board if there is none
    views_wanted = Signal(QPoint)
    wire_pressed = Signal(object)
    rename_wanted = Signal()
    maximise_wanted = Signal()
    comments_wanted = Signal()

    def __init__(
        self, stage: BoardScene, edit: Editor, board_at: Callable[[QPoint], str | None]
    ) -> None:
        super().__init__(stage)
        self._edit, self._board_at = edit, board_at
        self.drops = Drops(self, edit)
        self.tools = Tools(self, edit)
        self._gesture: gestures.Gesture | None = None
        self._hovered: TileItem | None = None
        self._space_held = False
        self.setAcceptDrops(True)
        self.viewport().setMouseTracking(True)

    @property
    def typing_in(self) -> TileBody | None:
        """The body whose view has the keyboard."""
        item = self.stage.focusItem()
        body = item.widget() if isinstance(item, QGraphicsProxyWidget) else None
        return body if isinstance(body, TileBody) else None

    def cancel_gesture(self) -> None:
        gesture, self._gesture = self._gesture, None
        if gesture:
            gesture.cancel()

    def visit(self, item: TileItem | ShapeItem) -> None:
        self.setFocus()
        self.leave_view()
        self._select([item])
        self.reveal(item.frame)
        self.steered.emit()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._gesture:
            return
        stage, button = self.stage, event.button()
        tile, zone, edges = self._under(self.point(event))
        if button == Qt.MouseButton.MiddleButton or self._space_held:
            self._gesture = gestures.Pan(self, event)
            return
        if self._press_drawing(event):
            return
        self.drops.clicked = None if tile else self.point(event)
        if tile and zone is Zone.BODY:
            stage.select([tile])
            super().mousePressEvent(event)
            if tile.body and not tile.body.focusWidget():
                tile.take_keyboard()  # the press fell between the view's controls
            return
        self.leave_view()
        adding = bool(event.modifiers() & (_Keys.ShiftModifier | _Keys.ControlModifier))
        if tile and adding and button == Qt.MouseButton.LeftButton:
            self._toggle(tile)
            return
        if tile and (tile not in stage.selection or zone is not Zone.TITLE):
            stage.select([tile])
        if button != Qt.MouseButton.LeftButton:
            self._select(stage.chosen if tile else [])
        elif tile is None:
            if wire := stage.wire_at(self.point(event)):
                self.wire_pressed.emit(wire)
            else:
                self._gesture = gestures.Band(self, event)
        elif edges:
            self._gesture = gestures.Resize(self, self._edit, event, tile, edges)
        elif zone is Zone.TITLE:
            if stage.board.writable and (
                stage.shapes.selection or any(map(stage.held, stage.selection))
            ):
                self._gesture = sketching.Shift(self, self._edit, event)
            elif stage.board.writable:
                self._gesture = gestures.Move(
                    self, self._edit, event, self._board_at, self._carry_out
                )
        elif zone is Zone.MAXIMISE:
            self.maximise_wanted.emit()
        elif zone is Zone.COMMENTS:
            self.comments_wanted.emit()
        elif zone is not None:
            corner = self.mapFromScene(tile.pos() + tile.buttons()[zone].bottomLeft())
            wanted = self.views_wanted if zone is Zone.SWITCHER else self.menu_wanted
            wanted.emit(self.mapToGlobal(corner))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point = self.point(event)
        self.cursors.show_pointer(point)
        if self._gesture:
            self._gesture.move(event)
            return
        if self.stage.mouseGrabberItem():
            super().mouseMoveEvent(event)
            return
        if not self._space_held and (cursor := self.tools.cursor_at(point)) is not None:
            self.show_cursor(cursor)
            return
        tile, zone, edges = self._under(point)
        if self._hovered and self._hovered is not tile:
            self._hovered.restyle(hovered=None)
        self._hovered = tile
        if tile:
            tile.restyle(hovered=None if zone in (Zone.TITLE, Zone.BODY) else zone)
        # A view sets its own cursor as the event reaches it, so ours steps aside for that.
        self.show_cursor(None)
        super().mouseMoveEvent(event)
        if self._space_held:
            self.show_cursor(Qt.CursorShape.OpenHandCursor)
        elif edges:
            self.show_cursor(gestures.resize_cursor(edges))
        elif tile is None and self.stage.wire_at(point):
            self.show_cursor(Qt.CursorShape.PointingHandCursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._gesture is None:
            super().mouseReleaseEvent(event)
        elif event.buttons() == Qt.MouseButton.NoButton:
            gesture, self._gesture = self._gesture, None
            with self.stage.context.jobs.reporting():
                gesture.finish(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        tile, zone, _ = self._under(self.point(event))
        if self.tools.tool:
            self.mousePressEvent(event)
        elif (shape := self.tools.shape_at(self.point(event))) is not None:
            self._select([shape])
            self.rename_wanted.emit()
        elif zone is Zone.BODY:
            super().mouseDoubleClickEvent(event)
        elif tile and zone is Zone.TITLE and event.button() == Qt.MouseButton.LeftButton:
            self.stage.select([tile])
            if tile.look.far:
                self.visit(tile)
            else:
                self.rename_wanted.emit()
        else:
            self.mousePressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        by_mouse = event.reason() == QContextMenuEvent.Reason.Mouse
        over_view = self._under(self.mapToScene(event.pos()))[1] is Zone.BODY
        if over_view and not self.stage.shapes.selection if by_mouse else self.typing_in:
            super().contextMenuEvent(event)
            if event.isAccepted():
                return
        event.accept()
        self.menu_wanted.emit(event.globalPos())

    def wheelEvent(self, event: QWheelEvent) -> None:
        tile, zone, _ = self._under(self.point(event))
        if event.modifiers() & _Keys.ControlModifier:
            factor = 1.0015 ** event.angleDelta().y()
            self.zoom_to(self.zoom * factor, event.position().toPoint())
        elif zone is Zone.BODY and self.stage.selection == [tile]:
            super().wheelEvent(event)
        else:
            by = event.angleDelta() if event.pixelDelta().isNull() else event.pixelDelta()
            sideways = event.modifiers() & _Keys.ShiftModifier and not by.x()
            self.pan(-(by.transposed() if sideways else by))
        event.accept()

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QNativeGestureEvent):
            if event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture:
                self.zoom_to(self.zoom * (1 + event.value()), event.position().toPoint())
            return True
        return super().viewportEvent(event)

    def leaveEvent(self, event: QEvent) -> None:
        self.cursors.show_pointer(None)
        if self._hovered:
            self._hovered.restyle(hovered=None)

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride and self._view_action(event):
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, stage = event.key(), self.stage
        if action := self._view_action(event):
            action.trigger()
        elif self.typing_in:
            QApplication.sendEvent(stage, event)
            if key == Qt.Key.Key_Escape and not event.isAccepted():
                self.leave_view()
        else:
            with stage.context.jobs.reporting():
                self._press_key(event)

    def _press_key(self, event: QKeyEvent) -> None:
        key, stage, tools = event.key(), self.stage, self.tools
        entering = key in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        plain = event.modifiers() == _Keys.NoModifier and not self._gesture
        letter = chr(key) if plain and key < 128 else ""
        if key == Qt.Key.Key_Escape:
            self._select(stage.chosen if self._gesture else [])
            self.cancel_gesture()
            tools.take("")
        elif key == Qt.Key.Key_Space:
            self._hold_space(True)
        elif letter in KEYS and stage.board.writable:
            tools.take(KEYS[letter])
        elif letter == "C":
            self.comments_wanted.emit()
        elif entering and tools.tool:
            tools.use_mid_screen()
        elif entering and stage.selection:
            self.visit(stage.selection[0])
            stage.type_into(stage.selection[0])
        elif entering and stage.chosen:
            self.rename_wanted.emit()
        elif key in _ARROWS and stage.chosen and stage.board.writable:
            step = _ARROWS[key] * (1 if event.modifiers() & _Keys.ShiftModifier else layout.GRID)
            self._nudge(step, resizing=bool(event.modifiers() & _Keys.AltModifier))
        elif key in _ARROWS:
            self.pan(_ARROWS[key] * _PAN_STEP_PX)
        else:
            event.ignore()

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and not event.isAutoRepeat():
            self._hold_space(False)
        super().keyReleaseEvent(event)

    def focusNextPrevChild(self, next: bool) -> bool:
        if self.typing_in:
            return super().focusNextPrevChild(next)
        # Tab goes through tiles and shapes in reading order, and then on to the rest of the window.
        items = sorted(self.stage.everything, key=lambda t: (t.frame.y(), t.frame.x(), t.id))
        items = items if next else items[::-1]
        after = items.index(self.stage.chosen[0]) + 1 if self.stage.chosen else 0
        if after < len(items) and self.hasFocus():
            self.visit(items[after])
            return True
        self.stage.select([])
        return QWidget.focusNextPrevChild(self, next)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._hold_space(False)
        super().focusOutEvent(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        super().dragEnterEvent(event)
        event.setAccepted(self.drops.enter(event))

    def dragMoveEvent(self, event: QDragMoveEvent) -> None:
        self.drops.move(event)

    def dragLeaveEvent(self, event: QDragLeaveEvent) -> None:
        super().dragLeaveEvent(event)
        self.drops.leave()

    def dropEvent(self, event: QDropEvent) -> None:
        self.activateWindow()
        self.setFocus()
        self.drops.drop(event)

    def _press_drawing(self, event: QMouseEvent) -> bool:
        """Whether the press was for the tool in hand, or on a shape."""
        tools, left = self.tools, event.button() == Qt.MouseButton.LeftButton
        if left and (gesture := tools.grab_handle(event)):
            self._gesture = gesture
        elif left and tools.tool:
            self.leave_view()
            self._gesture = tools.press(event)
        elif (shape := tools.shape_at(self.point(event))) is None:
            return False
        elif left and event.modifiers() & (_Keys.ShiftModifier | _Keys.ControlModifier):
            self._toggle(shape)
        else:
            self.leave_view()
            self._select(self.stage.chosen if shape in self.stage.chosen else [shape])
            if left and self.stage.board.writable:
                self._gesture = sketching.Shift(self, self._edit, event)
        return True

    def _select(self, items: Sequence[TileItem | ShapeItem]) -> None:
        tiles = [item for item in items if isinstance(item, TileItem)]
        self.stage.select(tiles, [item for item in items if isinstance(item, ShapeItem)])

    def _toggle(self, item: TileItem | ShapeItem) -> None:
        kept = [other for other in self.stage.chosen if other is not item]
        self._select(kept if item in self.stage.chosen else [*kept, item])

    def _nudge(self, step: QPoint, *, resizing: bool) -> None:
        if self.stage.shapes.selection:
            self.tools.nudge(step, resizing=resizing)
            return
        self._edit.require_unlocked(self.stage.selection)
        near = QPoint() if resizing else step
        shift = near.x(), near.y(), step.x(), step.y()
        frames = {tile: tile.frame.adjusted(*shift) for tile in self.stage.selection}
        self._edit.reframe({tile: layout.confine(f) for tile, f in frames.items()})

    def _carry_out(self, object_ids: list[str]) -> None:
        self.cancel_gesture()
        self.drops.drag_out(object_ids)

    def _under(self, point: QPointF) -> tuple[TileItem | None, Zone | None, Qt.Edge]:
        reach = _EDGE_PX / self.zoom if self.stage.board.writable else 0
        tile = self.stage.tile_at(point, reach)
        if tile is None:
            return None, None, Qt.Edge(0)
        edges = tile.edges_at(point, reach) if reach and not self.stage.held(tile) else Qt.Edge(0)
        return tile, None if edges else tile.zone_at(point), edges

    def _view_action(self, event: QEvent) -> QAction | None:
        body = self.typing_in
        return body.shortcut(event) if body and isinstance(event, QKeyEvent) else None

    def _hold_space(self, held: bool) -> None:
        if held != self._space_held:
            self._space_held = held
            self.show_cursor(Qt.CursorShape.OpenHandCursor if held else None)
