"""A map on paper: all that is on it, as lines and text, over a picture of its base maps.

It is drawn by the layers that draw the screen, in an ink whose labels and symbols are not pixels.
"""

from collections.abc import Callable, Mapping
from functools import partial
from types import SimpleNamespace
from typing import Any, NamedTuple, cast

from PySide6.QtCore import QObject, QPointF, QRectF
from PySide6.QtGui import QColor, QImage, QPainter, QPalette, QPen, QPicture, QPixmap
from PySide6.QtWidgets import QWidget

from live_objects import MusterError, Page, Tile, wording
from plugins.map.features import Feature
from plugins.map.model import SharedMap
from plugins.map.view.base_layer import bounds_of
from plugins.map.view.camera import Camera
from plugins.map.view.coverage_layer import coverage_note
from plugins.map.view.feature_layer import FeatureLayer
from plugins.map.view.grid import label_grid, paint_grid, paint_scale
from plugins.map.view.ground_picture import open_ground
from plugins.map.view.ink import Ink, MapPainter, pen
from plugins.map.view.outline import Outline
from plugins.map.view.state import MapViewState

_DENSITY = 2
_TRAIL = QColor("#0b8a5c")


class PaperInk(Ink):
    def __init__(self) -> None:
        widget = QWidget()
        widget.setPalette(QPalette(QColor("white")))
        super().__init__(widget, _DENSITY)
        self.ground, self.quiet = QColor("#f9fafb"), QColor("#676c7b")

    def _sprite(self, width: float, height: float, draw: Callable[[QPainter], None]) -> QPixmap:
        return cast(QPixmap, draw)  # only `place` looks at a sprite


class PaperPainter(MapPainter):
    def setPen(self, line: Any) -> None:
        """A line of one pixel on a screen would be too fine to see from a printer."""
        super().setPen(
            pen(line.color(), 0.7) if isinstance(line, QPen) and line.isCosmetic() else line
        )

    def place(self, sprite: Any, left: float, top: float) -> None:
        self.save()
        self.translate(left, top)
        sprite(self)
        self.restore()


class Still(NamedTuple):
    """A map with all that is wired to it read, and what is to be said under it."""

    state: MapViewState
    trails: list[Feature]
    remarks: list[str]
    owner: QObject  # of the state

    @classmethod
    async def of(
        cls, map: SharedMap, settings: Mapping[str, Any], private: Mapping[str, Any]
    ) -> "Still":
        await map.ready()
        private = {**private, "selected": None}  # its glow would look like part of the map
        tile = SimpleNamespace(settings=settings, private=private, on_settings=lambda _: None)
        state = MapViewState(map, cast(Tile, tile), owner := QObject())
        remarks = [*map.markers.troubles, *filter(None, [coverage_note(state)])]
        try:
            trails = [t for t in await map.trails() if t.parts and t.id not in state.hidden]
        except MusterError as error:
            trails, remarks = [], [*remarks, str(error)]
        return cls(state, trails, remarks, owner)


async def draw(map: SharedMap, page: Page) -> str:
    state, trails, remarks, owner = await Still.of(map, page.settings, {})
    features = FeatureLayer(state)
    boxes = [*features.shown[1].tolist(), *(Outline.of(trail).bounds for trail in trails)]
    if not (boxes := boxes or [bounds_of(base) for base in map.base_maps]):
        return page.note(" ".join(["Nothing is on this map.", *remarks]))
    camera, ink = Camera().sized(page.width, page.height).fitted(boxes, margin_px=44), PaperInk()
    async with open_ground(map) as opened:
        ground = await opened.seen_by(camera, _DENSITY)
    image = ground.image if ground.names or ground.credit else None
    html = page.drawing(partial(_paint, state, features, trails, image, camera, ink))
    del owner
    remarks += last_fixes(trails)
    remarks += [f"Base map: {name}" for name in ground.names]
    remarks += filter(None, [ground.credit, *ground.remarks])
    return html + page.note(" · ".join([f"Centre {state.place_text(camera.centre)}", *remarks]))


def last_fixes(trails: list[Feature]) -> list[str]:
    times = ((trail.name, trail.parts[-1][-1].time) for trail in trails)
    return [f"{name}: last fix {wording.moment(time)}" for name, time in times if time]


def name_trails(painter: MapPainter, trails: list[Feature]) -> None:
    """Each at its last fix."""
    camera, ink = painter.camera, painter.ink
    for trail in trails:
        spot, (width, height) = camera.spot(trail.parts[-1][-1]), ink.label_size(trail.name)
        painter.circle(spot, 5, pen(_TRAIL, 2), ink.paper)
        left = max(0.0, min(spot.x() - width / 2, camera.width - width))
        painter.place(ink.label(trail.name), left, spot.y() - height - 6)


def _paint(
    state: MapViewState,
    features: FeatureLayer,
    trails: list[Feature],
    ground: QImage | None,
    camera: Camera,
    ink: Ink,
    device: QPicture,
) -> None:
    with PaperPainter(cast(QImage, device), camera, ink) as painter:
        painter.fillRect(camera.rect, ink.ground)
        if ground:
            painter.drawImage(camera.rect, ground, QRectF(ground.rect()))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        grid = paint_grid(painter, state.style)
        features.paint(painter, 0)
        for trail in trails:
            painter.stroke(Outline.of(trail).drawn(camera), pen(_TRAIL, 2))
        name_trails(painter, trails)
        label_grid(painter, grid, QPointF())
        paint_scale(painter, state.imperial)
        painter.use(pen(QColor("#ccd0da"), 1), None)
        painter.drawRect(camera.rect.adjusted(0.5, 0.5, -0.5, -0.5))
