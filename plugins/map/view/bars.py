"""What surrounds the map: the line under it, and the cards for zooming, a typed place, and news."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QWidget

from plugins.map import limits
from plugins.map.view.base_layer import credited
from plugins.map.view.canvas import MapCanvas
from plugins.map.view.coverage_layer import coverage_note
from plugins.map.view.menus import add_files, fill_style_menu
from plugins.map.view.state import MapViewState
from plugins.map.view.tools import Select
from plugins.map.view.tracker_layer import age_text
from ui import kit


class StatusLine(QWidget):
    """The coordinates under the pointer, and whatever most needs saying."""

    def __init__(self, state: MapViewState, canvas: MapCanvas) -> None:
        super().__init__()
        self._state = state
        self._canvas = canvas
        self.place = kit.tool("ph.crosshair-simple", "Style of coordinates", self._choose_style)
        self.place.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.news = kit.OneLine(tone="quiet")
        self.setLayout(row := kit.row(self.place, kit.STRETCH, self.news))
        row.setContentsMargins(kit.XS, 2, kit.M, 2)

    def refresh(self) -> None:
        canvas = self._canvas
        uncovered = canvas.camera.rect.adjusted(0, 0, -canvas.covered_px, 0)
        place, selected = canvas.camera.place_at(uncovered.center()), self._state.feature
        if canvas.pointer:
            place = canvas.camera.place_at(canvas.pointer)
        elif selected and selected.kind == "marker":
            place = selected.position  # other numbers here might be read out in place of its own
        self.place.setText(self._state.place_text(place))
        self.news.setText(self._news())

    def _choose_style(self) -> None:
        kit.pop_menu(self._state.tile.window(), partial(fill_style_menu, self._state))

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
        notes = credited(canvas.camera, bases)
        if bases and all(layer.is_stretched(canvas.camera) for layer in bases):
            notes.insert(0, "The base map has no detail this close")
        if not state.map.coverage.latest.trouble:
            notes.insert(0, coverage_note(state))
        if hidden := canvas.scenery.hidden_count():
            notes.insert(0, f"{hidden:,} hidden from you")
        return canvas.tool.hint() or " · ".join(filter(None, dict.fromkeys(notes)))


class FloatingCard(QFrame):
    """Floats over the canvas, and keeps the pointer from reaching through."""

    def __init__(self, canvas: MapCanvas) -> None:
        super().__init__(canvas)
        self.setObjectName("card")
        self.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)
        self.setCursor(Qt.CursorShape.ArrowCursor)


class ZoomCard(FloatingCard):
    def __init__(self, canvas: MapCanvas) -> None:
        super().__init__(canvas)
        closer = kit.tool("ph.plus", "Zoom in (+)", partial(canvas.zoom, 1))
        further = kit.tool("ph.minus", "Zoom out (−)", partial(canvas.zoom, -1))
        whole = kit.tool("ph.corners-out", "Show everything", canvas.frame_all)
        self.setLayout(kit.column(closer, further, whole, gap=0, margin=2))
        canvas.resized.connect(lambda: self._fit(canvas))

    def _fit(self, canvas: MapCanvas) -> None:
        self.adjustSize()
        self.move(8, canvas.height() - self.height() - 36)


class PlaceCard(FloatingCard):
    """Reads a typed place back, before anything is shared."""

    def __init__(self, canvas: MapCanvas, add: Callable[[], None]) -> None:
        super().__init__(canvas)
        self.text = kit.label()
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.add = kit.button("Add marker", add, kind="primary")
        close = kit.tool("ph.x", "Close", partial(canvas.set_pin, None))
        self.setLayout(row := kit.row(self.text, self.add, close))
        row.setContentsMargins(kit.M, kit.S, kit.XS, kit.S)
        self.hide()


class EmptyCard(FloatingCard):
    def __init__(self, state: MapViewState, canvas: MapCanvas) -> None:
        super().__init__(canvas)
        self.add = kit.button("Add a map file…", lambda: state.tile.spawn(add_files(state)))
        advice = "Drop a base map, GPS file, feed or table here,\ntype a position or pick a tool."
        empty = kit.EmptyState("ph.map-trifold", "Nothing on this map yet", advice, self.add)
        empty.advice.setWordWrap(False)
        self.setLayout(kit.column(empty))
