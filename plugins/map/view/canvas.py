"""The map itself: paints the scenery, and turns pointer and keys into camera moves and tools."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QImage, QKeyEvent, QMouseEvent, QNativeGestureEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from plugins.map.features import Feature
from plugins.map.geodesy import Point
from plugins.map.tracker import Tracker
from plugins.map.view.camera import Bounds, Camera
from plugins.map.view.ink import Ink, MapPainter, pen
from plugins.map.view.scenery import Scenery
from plugins.map.view.state import MapViewState
from plugins.map.view.tools import DrawArea, DrawLine, Measure, Select, Split, Tool
from ui import kit

_Key = Qt.Key
_DRAG_PX = 4
_PANS = {
    _Key.Key_Left: (80, 0),
    _Key.Key_Right: (-80, 0),
    _Key.Key_Up: (0, 80),
    _Key.Key_Down: (0, -80),
}
_ZOOMS = {_Key.Key_Plus: 1, _Key.Key_Equal: 1, _Key.Key_Minus: -1}
_ERASERS = (_Key.Key_Delete, _Key.Key_Backspace)
_COMMAND_KEYS = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier
_CLOSE_ZOOM = 13.0


class MapCanvas(QWidget):
    changed = Signal()  # the pointer, the camera, the tool or the pin
    made = Signal(Feature)
    resized = Signal()

    def __init__(self, state: MapViewState) -> None:
        super().__init__()
        self._state = state
        self.scenery = Scenery(state, self._scenery_changed)
        self.camera = Camera()
        self.tool: Tool = Select(state, self.scenery.features)
        self.pointer: QPointF | None = None
        self.pin: Point | None = None  # a typed place, or one picked on a profile
        self.covered_px = 0  # at the right, by the panel
        self.following: str | None = None  # a tracker's id, or a feed's until it has a fix
        self._steered = False  # until the viewer takes the camera, it keeps everything in sight
        self._unframed = True
        self._approaching = False
        self._remembered: dict[str, object] = {}
        self._ink = Ink(self)
        self._pressed: QPointF | None = None
        self._dragging = self._tool_drags = False
        self._zooming = kit.Debounce(state.tile, 0.12, self.update)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(160, 100)
        self.setAccessibleName("Map")
        self._recall()
        self.changed.connect(self._remember)

    def _recall(self) -> None:
        state = self._state
        if view := state.recall("camera", tuple[float, float, float]):
            self.camera, self._steered = Camera(*view), True
        self.following = state.recall("following", str)
        self._approaching = not self._steered
        name, places = state.recall("drawing", tuple[str, list[Point]]) or ("", [])
        for kind in (DrawLine, DrawArea, Split, Measure):
            if kind.__name__ == name:
                self.tool = tool = kind(state, self.scenery.features)
                tool.points = places
                self.setCursor(tool.cursor)

    def _remember(self) -> None:
        camera, tool = self.camera, self.tool
        current: dict[str, object] = {
            "camera": self._steered and (camera.x, camera.y, camera.zoom),
            "following": self.following,
            "drawing": isinstance(tool, DrawLine) and (type(tool).__name__, list(tool.points)),
        }
        for key, value in current.items():
            # This runs at every move of the pointer.
            if key not in self._remembered or value != self._remembered[key]:
                self._state.remember(key, value)
        self._remembered = current

    def use(self, tool: type[Tool]) -> None:
        self.tool = tool(self._state, self.scenery.features)
        self.setCursor(tool.cursor)
        self._touch()

    def look(self, camera: Camera) -> None:
        self.camera, self._steered, self.following = camera, True, None
        self._touch()

    def zoom(self, steps: float, about: QPointF | None = None) -> None:
        following = self.following
        self.look(self.camera.zoomed(steps, None if following else about))
        self.following = following
        self._zooming()

    def frame(self, boxes: list[Bounds], margin_px: int = 36) -> None:
        if boxes:
            self.look(self.camera.fitted(boxes, self.covered_px, margin_px))

    def frame_features(self, features: Sequence[Feature]) -> None:
        self.frame(self.scenery.features.bounds(features))

    def frame_all(self) -> None:
        self.look(self._framed())

    def go_to(self, place: Point) -> None:
        self.look(self.camera.centred(place, self.covered_px, _CLOSE_ZOOM))

    def reveal(self, place: Point) -> None:
        """Pans just enough to bring a place out from under the panel."""
        overlap = self.camera.spot(place).x() - (self.width() - self.covered_px - 40)
        if 0 < overlap < self.covered_px + 40:
            self.look(self.camera.panned(QPointF(-overlap, 0)))

    def follow(self, tracker: Tracker | str) -> None:
        """Keeps a live marker in the middle, from its first fix until the viewer pans."""
        if isinstance(tracker, Tracker):
            tracker = tracker.id if tracker.position else tracker.wire.source
        self.following, self._approaching = tracker, True
        self._touch()

    def set_pin(self, place: Point | None) -> None:
        self.pin = place
        self._touch()

    def content_changed(self) -> None:
        self._unframed = True
        self._scenery_changed()

    def tracker_at(self, spot: QPointF) -> Tracker | None:
        for tracker in self.scenery.trackers:
            place = tracker.position
            if place and (self.camera.spot(place) - spot).manhattanLength() < 14:
                return tracker
        return None

    def picture(self) -> QImage:
        """The view without its cards, fine enough to print."""
        image = QImage(self.size() * 3, QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(3)
        with MapPainter(image, self.camera, Ink(self, 3)) as painter:
            self.scenery.paint(painter)
        return image

    def _framed(self) -> Camera:
        if boxes := self.scenery.bounds():
            return self.camera.fitted(boxes, self.covered_px)
        if bases := self.scenery.bases:
            return self.camera.fitted([bases[-1].bounds], self.covered_px, 0)
        return Camera().sized(self.width(), self.height())

    def _aim(self) -> None:
        before = self.camera
        followed = (t for t in self.scenery.trackers if self.following in (t.id, t.wire.source))
        if (tracker := next(followed, None)) and (place := tracker.position):
            self.following = tracker.id
            zoom = _CLOSE_ZOOM + 2 if self._approaching else 0.0
            self.camera = self.camera.centred(place, self.covered_px, zoom)
            self._approaching, self._steered = False, True
        elif self._unframed and not self._steered:
            self.camera = self._framed()
        self._unframed = False
        if self.camera != before:
            self.changed.emit()

    def _scenery_changed(self) -> None:
        if self._state.tile.visible:
            self._touch()

    def _touch(self) -> None:
        if feature := self.tool.made:
            self.use(Select)
            self.made.emit(feature)
        self.update()
        self.changed.emit()

    def paintEvent(self, event: QEvent) -> None:
        self._aim()
        with MapPainter(self, self.camera, self._ink) as painter:
            # On a zoomed board there are more or fewer pixels than the widget's size says.
            density = min(4.0, max(0.25, round(painter.deviceTransform().m11(), 2)))
            if self._ink.density != density:
                self._ink = painter.ink = Ink(self, density)
            self.scenery.paint(painter, self._zooming.pending)
            self.tool.paint(painter)
            if self.pin:
                _paint_pin(painter, self.camera.spot(self.pin))
            for y in (0, self.height() - 1):
                painter.fillRect(0, y, self.width(), 1, self.palette().mid())
        if (description := self.scenery.describe()) != self.accessibleDescription():
            self.setAccessibleDescription(description)

    def resizeEvent(self, event: QEvent) -> None:
        self.camera, self._unframed = self.camera.sized(self.width(), self.height()), True
        self.resized.emit()

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.FontChange):
            self._ink = Ink(self)
        elif event.type() == QEvent.Type.Leave:
            self.pointer = None
            self.changed.emit()
        elif isinstance(event, QNativeGestureEvent):
            if event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture:
                self.zoom(event.value() * 1.5, event.position())
                return True
        elif event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent):
            event.setAccepted(self._takes(event))  # or Delete would remove the whole tile
            return True
        return super().event(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom(event.angleDelta().y() / 240, event.position())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._aim()
            self._pressed, self._dragging, self._steered = event.position(), False, True

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.pointer = spot = event.position()
        if self._pressed is None:
            self.tool.hover(self.camera, spot)
            if isinstance(self.tool, Select):
                self._point_at(self.tool, spot)
                return
        elif self._dragging or (spot - self._pressed).manhattanLength() >= _DRAG_PX:
            if not self._dragging:
                shift = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
                self._tool_drags = self.tool.grab(self.camera, self._pressed, shift)
                self._dragging = True
            if self._tool_drags:
                self.tool.drag(self.camera, spot)
            else:
                self.setCursor(Qt.CursorShape.ClosedHandCursor)
                self.look(self.camera.panned(spot - self._pressed))
            self._pressed = spot
        self._touch()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton or self._pressed is None:
            return
        self._pressed = None
        self.setCursor(self.tool.cursor)
        if self._dragging:
            self.tool.drop()
        elif isinstance(self.tool, Select) and (tracker := self.tracker_at(event.position())):
            self.follow(tracker)
        else:
            self.pin = None
            self.tool.click(self.camera, event.position())
        self._touch()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            return
        if not isinstance(self.tool, Select):
            self.tool.finish()
        elif self._state.feature is None:
            self.zoom(1, event.position())
        self._touch()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = _Key(event.key())
        if not self._takes(event):
            event.ignore()
        elif key in _PANS:
            self.look(self.camera.panned(QPointF(*_PANS[key])))
        elif key in _ZOOMS:
            self.zoom(_ZOOMS[key])
        elif key in _ERASERS:
            self.tool.erase()
        elif key == _Key.Key_Escape:
            self.pin = None
            self._state.select(None)
            self.use(Select)
        else:
            self.tool.finish()
        self._touch()

    def _takes(self, event: QKeyEvent) -> bool:
        if event.modifiers() & _COMMAND_KEYS:
            return False
        if event.key() == _Key.Key_Escape:
            return bool(self.pin or self._state.feature or not isinstance(self.tool, Select))
        return event.key() in (*_PANS, *_ZOOMS, *_ERASERS, _Key.Key_Return, _Key.Key_Enter)

    def _point_at(self, tool: Select, spot: QPointF) -> None:
        if tool.handle_at(self.camera, spot):
            self.setCursor(Qt.CursorShape.SizeAllCursor)
        elif self.tracker_at(spot) or self.scenery.features.at(self.camera, spot):
            self.setCursor(Qt.CursorShape.PointingHandCursor)
        else:
            self.setCursor(tool.cursor)
        self.changed.emit()


def _paint_pin(painter: MapPainter, spot: QPointF) -> None:
    for colour, width in ((painter.ink.paper, 5), (painter.ink.accent, 2)):
        painter.circle(spot, 8, pen(colour, width), None)
        for step in (QPointF(1, 0), QPointF(-1, 0), QPointF(0, 1), QPointF(0, -1)):
            painter.drawLine(spot + step * 4, spot + step * 13)
