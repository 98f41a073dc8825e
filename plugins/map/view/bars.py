"""What surrounds the map: the line under it, and the cards for zooming, a typed place, and news."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QSizePolicy, QVBoxLayout, QWidget

from plugins.map import limits
from plugins.map.view.canvas import MapCanvas
from plugins.map.view.controls import FloatingCard, IconButton, menu_at_pointer, plain_label
from plugins.map.view.menus import add_files, fill_style_menu
from plugins.map.view.state import MapViewState
from plugins.map.view.tools import Select
from plugins.map.view.tracker_layer import age_text


class StatusLine(QWidget):
    """The coordinates under the pointer, and whatever most needs saying."""

    def __init__(self, state: MapViewState, canvas: MapCanvas) -> None:
        super().__init__()
        self._state = state
        self._canvas = canvas
        choose = partial(menu_at_pointer, state.tile, partial(fill_style_menu, state))
        self.place = IconButton("ph.crosshair-simple", "Style of coordinates", choose, " ")
        self.news = plain_label(quiet=True)
        self.news.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.news.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        row = QHBoxLayout(self)
        row.setContentsMargins(4, 2, 12, 2)
        row.addWidget(self.place)
        row.addWidget(self.news, 1)

    def refresh(self) -> None:
        canvas = self._canvas
        uncovered = canvas.camera.rect.adjusted(0, 0, -canvas.covered_px, 0)
        place, selected = canvas.camera.place_at(uncovered.center()), self._state.feature
        if canvas.pointer:
            place = canvas.camera.place_at(canvas.pointer)
        elif selected and selected.kind == "marker":
            place = selected.position  # other numbers here might be read out in place of its own
        self.place.setText(self._state.place_text(place))
        room = self.width() - self.place.sizeHint().width() - 28
        self.news.setText(
            self.fontMetrics().elidedText(self._news(), Qt.TextElideMode.ElideRight, room)
        )

    def _news(self) -> str:
        canvas, state = self._canvas, self._state
        if not isinstance(canvas.tool, Select):
            return canvas.tool.hint()
        for layer in canvas.scenery.bases:
            if layer.problem:
                return f"{layer.base.name}: {layer.problem}"
            if not layer.ready:
                return f"Base map arriving: {state.map.team.blobs.progress(layer.base.ref):.0%}"
        if (collided := canvas.scenery.collided) and state.feature not in collided:
            which = collided[0].name or f"A {collided[0].kind}"
            more = f" and {len(collided) - 1} more" if len(collided) > 1 else ""
            return f"{which}{more}: changed by two people at once"
        if state.map.trackers.crowded:
            return f"Only the latest {limits.FEED_TRACKERS} senders of a feed are shown"
        for tracker in canvas.scenery.trackers:
            if tracker.position is None:
                return f"{tracker.name}: {age_text(tracker)}"
            if tracker.id == canvas.following:
                place = state.place_text(tracker.position)
                return f"Following {tracker.name} · {place} · {age_text(tracker)}"
        bases = canvas.scenery.bases
        notes = [layer.base.attribution for layer in bases]
        if bases and all(layer.is_stretched(canvas.camera) for layer in bases):
            notes.insert(0, "The base map has no detail this close")
        if hidden := canvas.scenery.hidden_count():
            notes.insert(0, f"{hidden:,} hidden from you")
        return canvas.tool.hint() or " · ".join(filter(None, dict.fromkeys(notes)))


class ZoomCard(FloatingCard):
    def __init__(self, canvas: MapCanvas) -> None:
        super().__init__(canvas)
        column = QVBoxLayout(self)
        column.setContentsMargins(2, 2, 2, 2)
        column.setSpacing(0)
        column.addWidget(IconButton("ph.plus", "Zoom in (+)", partial(canvas.zoom, 1)))
        column.addWidget(IconButton("ph.minus", "Zoom out (−)", partial(canvas.zoom, -1)))
        column.addWidget(IconButton("ph.corners-out", "Show everything", canvas.frame_all))
        canvas.resized.connect(lambda: self._fit(canvas))

    def _fit(self, canvas: MapCanvas) -> None:
        self.adjustSize()
        self.move(8, canvas.height() - self.height() - 36)


class PlaceCard(FloatingCard):
    """Reads a typed place back, before anything is shared."""

    def __init__(self, canvas: MapCanvas, add: Callable[[], None]) -> None:
        super().__init__(canvas)
        self.text = plain_label()
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.add = QPushButton("Add marker")
        self.add.setProperty("primary", True)
        self.add.clicked.connect(add)
        row = QHBoxLayout(self)
        row.setContentsMargins(12, 8, 4, 8)
        row.setSpacing(8)
        row.addWidget(self.text)
        row.addWidget(self.add)
        row.addWidget(IconButton("ph.x", "Close", partial(canvas.set_pin, None)))
        self.hide()


class EmptyCard(FloatingCard):
    def __init__(self, state: MapViewState, canvas: MapCanvas) -> None:
        super().__init__(canvas)
        title = plain_label("Nothing on this map yet")
        font = title.font()
        font.setBold(True)
        title.setFont(font)
        advice = "Drop a base map, a GPS file or a feed here,\ntype a coordinate, or pick a tool."
        self.add = QPushButton("Add a map file…")
        self.add.clicked.connect(partial(add_files, state))
        column = QVBoxLayout(self)
        column.setContentsMargins(16, 12, 16, 12)
        column.setSpacing(8)
        for label in (title, plain_label(advice, quiet=True)):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
            column.addWidget(label)
        column.addWidget(self.add, alignment=Qt.AlignmentFlag.AlignCenter)
