"""Pinning a picture, such as a floor plan: three of its points, and the place of each."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QTransform, QWheelEvent
from PySide6.QtWidgets import QButtonGroup, QProgressBar, QRadioButton, QWidget

from live_objects import MusterError
from plugins.map.coordinates import parse_place
from plugins.map.geodesy import Point
from plugins.map.ground.pins import Pin, check_pins, stretch
from plugins.map.ground.reading import add_picture, glimpse
from plugins.map.view.base_layer import bounds_of
from plugins.map.view.camera import Camera, project
from plugins.map.view.canvas import MapCanvas
from plugins.map.view.ink import Ink, MapPainter, pen
from plugins.map.view.state import MapViewState
from ui import kit

_KINDS = "Pictures (*.png *.jpg *.jpeg *.webp *.gif *.bmp *.tif *.tiff *.pdf)"
_INTRO = (
    "Choose three points far apart, such as corners. Click each on the picture, then click its "
    "place on the map or type it. Drag to pan, and scroll to zoom."
)


async def pin_picture(state: MapViewState, canvas: MapCanvas) -> None:
    if path := await kit.ask_file(state.tile.window(), "Pin a picture", _KINDS):
        data = await state.map.offload(glimpse, path)
        image = await state.map.offload(kit.decode_image, data, 3000)
        await kit.accepted(PinDialog(state, canvas, path, image))


class _Pane(QWidget):
    """Pans and zooms a camera, and tells of clicks."""

    def __init__(
        self,
        name: str,
        camera: Camera,
        draw: Callable[[MapPainter], None],
        clicked: Callable[[QPointF], None],
    ) -> None:
        super().__init__(accessibleName=name)
        self.camera, self._draw, self._clicked = camera, draw, clicked
        self._ink = Ink(self, self.devicePixelRatioF())
        self._pressed, self._dragged = QPointF(), False
        self.setMinimumSize(440, 360)
        self.setCursor(Qt.CursorShape.CrossCursor)

    def look(self, camera: Camera) -> None:
        self.camera = camera.sized(self.width(), self.height())
        self.update()

    def resizeEvent(self, event: QEvent) -> None:
        self.look(self.camera)

    def paintEvent(self, event: QEvent) -> None:
        with MapPainter(self, self.camera, self._ink) as painter:
            painter.fillRect(self.rect(), self._ink.ground)
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            self._draw(painter)
            painter.use(pen(self.palette().mid().color(), 2), None)
            painter.drawRect(self.rect())

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.look(self.camera.zoomed(event.angleDelta().y() / 240, event.position()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed, self._dragged = event.position(), False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._dragged or (event.position() - self._pressed).manhattanLength() >= 4:
            self.look(self.camera.panned(event.position() - self._pressed))
            self._pressed, self._dragged = event.position(), True

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if not self._dragged:
            self._clicked(event.position())


class PinDialog(kit.Sheet):
    def __init__(self, state: MapViewState, canvas: MapCanvas, path: Path, image: QImage) -> None:
        super().__init__(state.tile.window(), f"Pin {path.name}", _INTRO, width=960)
        self._state, self._canvas, self._path, self._image = state, canvas, path, image
        self._spots: list[QPointF | None] = [None] * 3  # in the picture's pixels
        self._places: list[Point | None] = [None] * 3
        self.picture = _Pane("Picture", Camera(0.5, 0.5, 4), self._draw_picture, self._pick_spot)
        self.map = _Pane("Map", canvas.camera, self._draw_map, self._pick_place)
        self.add(kit.row(self.picture, self.map))
        self.body.setStretch(0, 1)
        self.setMinimumHeight(640)
        self._chosen = QButtonGroup(self)
        self.fields = [kit.field(f"Place of point {n}", "", "Its coordinates") for n in (1, 2, 3)]
        points = kit.row()
        for at, field in enumerate(self.fields):
            self._chosen.addButton(button := QRadioButton(f"Point {at + 1}"), at)
            button.setChecked(not at)
            field.textEdited.connect(partial(self._typed, at))
            field.editingFinished.connect(partial(self._reveal, at))
            points.addWidget(button)
            points.addWidget(field, 1)
        self.advice = kit.label(tone="quiet")
        self._bar = QProgressBar(maximum=0, textVisible=False)
        self._bar.setMaximumHeight(6)
        self.add(points, self.advice, self._bar)
        self._bar.hide()
        self.go = self.offer("Add to the map", self._go)
        self._chosen.idClicked.connect(self._refresh)
        canvas.changed.connect(self.map.update)  # as tiles arrive
        self._refresh()

    def picture_to_pane(self) -> QTransform:
        """The picture lies in the middle of its camera's world, and at first fills the pane."""
        camera, image = self.picture.camera, self._image
        fit = min(420 / image.width(), 340 / image.height()) * 2 ** (camera.zoom - 4)
        middle = camera.pixels(np.array([(0.5, 0.5)]))[0]
        moved = QTransform().translate(*middle).scale(fit, fit)
        return moved.translate(-image.width() / 2, -image.height() / 2)

    def _pick_spot(self, spot: QPointF) -> None:
        spot = self.picture_to_pane().inverted()[0].map(spot)
        if QRectF(self._image.rect()).contains(spot):
            at = self._chosen.checkedId()
            if self._spots[at] is not None and self._places[at] and None in self._spots:
                self._chosen.button(at := self._spots.index(None)).setChecked(True)
            self._spots[at] = spot
            self.fields[at].setFocus()
            self._refresh()

    def _pick_place(self, spot: QPointF) -> None:
        at = self._chosen.checkedId()
        self._places[at] = place = self.map.camera.place_at(spot)
        self.fields[at].setText(self._state.place_text(place))
        self._refresh()

    def _typed(self, at: int, text: str) -> None:
        self._places[at] = None
        self._chosen.button(at).setChecked(True)
        with suppress(MusterError):  # it may be half typed
            self._places[at] = parse_place(text, self.map.camera.centre)
        self._refresh()

    def _reveal(self, at: int) -> None:
        if known := [place[:2] for place in self._places if place]:
            camera = self.map.camera
            if camera.zoom < 10 or not all(
                camera.rect.contains(camera.spot(Point(*p))) for p in known
            ):
                boxes = [(x, y, x, y) for x, y in project(known).tolist()]
                self.map.look(camera.fitted(boxes, margin_px=90))

    def _pins(self) -> list[Pin]:
        pairs = zip(self._spots, self._places, strict=True)
        return [(spot.x(), spot.y(), place) for spot, place in pairs if spot is not None and place]

    def _refresh(self) -> None:
        at, pins, sound = self._chosen.checkedId(), self._pins(), False
        self.error.say("")
        if len(pins) == 3:
            advice = "To move a point, choose it and click again."
            with self.complaining():
                check_pins(pins)
                sound = True
                if (off := stretch(pins)) > 0.1:
                    advice = f"These pins stretch the picture by {off:.0%}. {advice}"
        elif self._spots[at] is None:
            advice = f"Click point {at + 1} on the picture."
        elif self._places[at] is None:
            advice = f"Now click the place of point {at + 1} on the map, or type it."
        else:
            advice = "Click the next point on the picture."
        self.advice.say(advice)
        self.go.setEnabled(sound and self._bar.isHidden())
        self.picture.update()
        self.map.update()

    def _draw_picture(self, painter: MapPainter) -> None:
        painter.setTransform(to_pane := self.picture_to_pane())
        painter.drawImage(0, 0, self._image)
        painter.resetTransform()
        self._draw_pins(painter, [None if s is None else to_pane.map(s) for s in self._spots])

    def _draw_map(self, painter: MapPainter) -> None:
        self._canvas.scenery.paint(painter)
        spots = [painter.camera.spot(place) if place else None for place in self._places]
        if self.go.isEnabled():
            pixels = [(x, y, 1) for x, y, _ in self._pins()]
            matrix = np.linalg.solve(pixels, [(s.x(), s.y()) for s in spots if s is not None])
            painter.save()
            painter.setTransform(QTransform(*matrix.ravel().tolist()))
            painter.setOpacity(0.7)
            painter.drawImage(0, 0, self._image)
            painter.restore()
        self._draw_pins(painter, spots)

    def _draw_pins(self, painter: MapPainter, spots: list[QPointF | None]) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        ink = painter.ink
        for at, spot in enumerate(spots):
            if spot is not None:
                colour = ink.accent if at == self._chosen.checkedId() else ink.quiet
                painter.circle(spot, 4, pen(ink.paper, 1.5), colour)
                painter.pill(QRectF(spot.x() - 10, spot.y() - 27, 20, 20), str(at + 1), colour)

    def _go(self) -> None:
        width, height = self._image.width() / 100, self._image.height() / 100
        pins = "; ".join(
            f"{x / width:.4f}%,{y / height:.4f}%={place.lat:.8f}, {place.lon:.8f}"
            for x, y, place in self._pins()
        )
        self.go.setEnabled(False)
        self.advice.say("Making the base map…")
        self._bar.show()
        self.rejected.connect(self._state.tile.spawn(self._add(pins)).cancel)

    async def _add(self, pins: str) -> None:
        with self.complaining():
            base = await add_picture(self._state.map, self._path, {"pin": pins})
            self._canvas.frame([bounds_of(base)])
            self.accept()
            return
        self._bar.hide()
        self.advice.say("")
        self.go.setEnabled(True)
