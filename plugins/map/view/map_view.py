"""The map's tile: a bar of tools and a search box, the canvas with its cards, and a status line."""

from contextlib import nullcontext
from functools import partial
from pathlib import Path

from PySide6.QtCore import QPoint, QPointF, QSignalBlocker, Qt, QTimer
from PySide6.QtGui import QDragMoveEvent, QDropEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from live_objects import Change, MusterError, Tile, Wire
from plugins.map.coordinates import read_place
from plugins.map.features import Feature
from plugins.map.formats.shapefile import without_sidecars
from plugins.map.geodesy import Point
from plugins.map.model import SharedMap
from plugins.map.pictures import PHOTO_SUFFIXES
from plugins.map.view.bars import EmptyCard, PlaceCard, StatusLine, ZoomCard
from plugins.map.view.canvas import MapCanvas
from plugins.map.view.contents import matching
from plugins.map.view.menus import add_file, add_tile_actions, fill_place_menu
from plugins.map.view.panel import Panel
from plugins.map.view.photo_drop import drop_photos
from plugins.map.view.state import MapViewState
from plugins.map.view.tools import DrawArea, DrawLine, Measure, PlaceMarker, Select, Split, Tool
from ui import kit

_TOOLS: dict[type[Tool], tuple[str, str]] = {
    Select: ("ph.cursor", "Select and pan"),
    PlaceMarker: ("ph.map-pin", "Add a marker"),
    DrawLine: ("ph.line-segments", "Draw a line"),
    DrawArea: ("ph.polygon", "Draw an area"),
    Split: ("ph.scissors", "Split an area"),
    Measure: ("ph.ruler", "Measure"),
}
_MANY_FEATURES = 2000  # with more, changes are gathered for a moment before they are drawn
_FEW_CHANGES = 3  # these are somebody's edits, which teammates should see at once


class MapView(QWidget):
    def __init__(self, map: SharedMap, tile: Tile) -> None:
        super().__init__()
        self._map = map
        self._tile = tile
        self._typed: Point | None = None
        self._datum_note = ""
        self.state = state = MapViewState(map, tile, self)
        self.canvas = canvas = MapCanvas(state)
        ZoomCard(canvas)
        self._empty_card = EmptyCard(state, canvas)
        self.place_card = PlaceCard(canvas, self._mark_typed_place)
        self.panel = Panel(state, canvas)
        self.status = StatusLine(state, canvas)
        self.unplaced = kit.label(tone="warning", wrap=True)
        self.unplaced.setContentsMargins(kit.S, kit.XS, kit.S, 0)
        self.tools = {tool: kit.tool(*_TOOLS[tool], partial(self._use, tool)) for tool in _TOOLS}
        self.search = QLineEdit(placeholderText="Coordinates or a name", clearButtonEnabled=True)
        self.search.setAccessibleName(self.search.placeholderText())
        self.list_button = kit.tool("ph.list-bullets", "List what is here", self._toggle_list)
        self._lay_out()
        add_tile_actions(self, state, canvas)
        self.setFocusProxy(canvas)
        self.setAcceptDrops(True)
        for part in self.findChildren(QWidget):
            part.setAcceptDrops(False)  # or a field would take a photo's path for text

        self.search.returnPressed.connect(self._go)
        self.search.textChanged.connect(self._searching)
        canvas.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        canvas.customContextMenuRequested.connect(self._offer_menu)
        canvas.made.connect(self._name_new)
        self._outdate_bars = tile.watch(map, self._refresh_bars)
        for signal in (canvas.changed, canvas.resized, state.selected):
            signal.connect(self._outdate_bars)
        state.changed.connect(self._content_changed)
        # Not a `kit.Throttle`, since its wait grows with the number of features.
        self._redraw = QTimer(self, singleShot=True)
        self._redraw.timeout.connect(self._draw_gathered)
        self._gathered, self._dropped = set[str](), ""
        self._sources = {wire.source for wire in map.wires}
        self._wired: list[tuple[str, str]] = []

        tile.hold(self.panel.inspector.put_away)
        tile.hold(map.watch(self._markup_changed))
        tile.hold(map.merged.add(canvas.frame_features))
        tile.hold(map.markers.troubled.add(self._features_changed))
        tile.hold(map.coverage.changed.add(self._coverage_changed))
        tile.hold(map.markers.arrived.add(self._frame_dropped))
        tile.hold(map.subscribe(self._part_changed))
        tile.hold(map.trackers.changed.add(self._trackers_changed))
        tile.hold(map.team.subscribe(lambda t: state.changed.emit() if t == "members" else None))
        tile.hold(map.team.blobs.subscribe(self._outdate_bars))
        tile.every(1, lambda: self._trackers_changed() if self._wired else None)  # they age
        tile.on_visible(lambda _: self._wake())
        self._wake()
        self._recall()

    def _recall(self) -> None:
        state, selected = self.state, self.state.feature
        self.list_button.setChecked(bool(state.recall("listing", bool)))
        self.panel.list(self.list_button.isChecked())
        self.panel.inspector.recall()
        # A search would close the selected feature's card.
        with QSignalBlocker(self.search) if selected else nullcontext():
            self.search.setText(state.recall("search", str) or "")
        self.list_button.toggled.connect(partial(state.remember, "listing"))

    def _lay_out(self) -> None:
        for button in (*self.tools.values(), self.list_button):
            button.setCheckable(True)
        self.search.setMaximumWidth(340)
        bar = kit.row(*self.tools.values(), kit.STRETCH, self.search, self.list_button, gap=kit.XS)
        bar.setContentsMargins(kit.S, kit.XS, kit.S, kit.XS)
        bar.setStretchFactor(self.search, 8)
        self.setLayout(column := kit.column(bar, self.canvas, self.unplaced, self.status, gap=0))
        column.setStretchFactor(self.canvas, 1)

    def _wake(self) -> None:
        if self._tile.visible:
            self.state.changed.emit()
        self._trackers_changed()

    def _content_changed(self) -> None:
        self.canvas.scenery.refresh_bases()
        self._features_changed()

    def _markup_changed(self, changed: set[str]) -> None:
        if len(self._map.features) < _MANY_FEATURES:
            self._features_changed()
        else:
            self._gathered |= changed
            if not self._redraw.isActive():  # a lone change is drawn at once
                self._redraw.start(0)

    def _draw_gathered(self) -> None:
        if self._gathered:
            changed, self._gathered = self._gathered, set()
            few = len(changed) <= _FEW_CHANGES
            self._features_changed(changed if few else None)
            self._redraw.start(len(self._map.features) // (200 if few else 20))

    def _frame_dropped(self, source: str) -> None:
        if source == self._dropped:
            self._dropped = ""
            features = self._map.features.values()
            self.canvas.frame_features([each for each in features if each.source == source])

    def _features_changed(self, changed: set[str] | None = None) -> None:
        self.canvas.scenery.refresh_features(changed)
        self.canvas.content_changed()
        self.panel.content_changed()

    def _coverage_changed(self) -> None:
        self._features_changed(set())

    def _part_changed(self, change: Change) -> None:
        if change.part == "layers":
            self._content_changed()
        elif change.part == "wires":
            sources = {wire.source for wire in self._map.wires}
            if change.local and (new := sources - self._sources):
                self._dropped = new.pop()
                if Wire(self._dropped, "rows") not in self._map.wires:
                    self.canvas.follow(self._dropped)
            self._sources = sources

    def _trackers_changed(self) -> None:
        wired = [(tracker.id, tracker.name) for tracker in self._map.trackers]
        if wired != self._wired:
            self._wired = wired
            self.panel.content_changed()
        if self.panel.contents.isVisible():
            self.panel.contents.show_ages()
        self.canvas.content_changed()

    def _refresh_bars(self) -> None:
        model, canvas = self._map, self.canvas
        for tool, button in self.tools.items():
            button.setChecked(type(canvas.tool) is tool)
            button.setVisible(model.writable or tool in (Select, Measure))
        self.status.refresh()
        self.unplaced.say(
            " ".join(filter(None, [*model.markers.troubles, model.coverage.latest.trouble]))
        )
        idle = isinstance(canvas.tool, Select) and canvas.pin is None and self.panel.isHidden()
        self._empty_card.setVisible(idle and not (model.features or model.layers or model.wires))
        self._empty_card.add.setVisible(model.writable)
        self._empty_card.adjustSize()
        self._empty_card.move(canvas.rect().center() - self._empty_card.rect().center())
        if canvas.pin is not self._typed:
            self._typed = None
        card = self.place_card
        card.setVisible(self._typed is not None)
        if place := self._typed:
            lines = self.state.place_text(place), self.state.read_back(place), self._datum_note
            card.text.setText("\n".join(filter(None, lines)))
            card.add.setVisible(model.writable)
            card.adjustSize()
            card.move(max(8, (canvas.width() - canvas.covered_px - card.width()) // 2), 24)

    def _use(self, tool: type[Tool]) -> None:
        if tool not in (Select, Split):
            self.state.select(None)
        self.canvas.use(tool)
        self.canvas.setFocus()

    def _toggle_list(self) -> None:
        self.state.select(None)
        self.panel.list(self.list_button.isChecked())
        self._outdate_bars()

    def _searching(self, text: str) -> None:
        """Lists what matches, unless the text is on its way to being a coordinate."""
        self.state.remember("search", text)
        self.canvas.set_pin(None)
        text = text.strip()
        digits = any(map(str.isdigit, text))
        by_name = bool(text and (not digits or matching(self.state, text)))
        if by_name:
            self.state.select(None)
        self.panel.list(by_name or self.list_button.isChecked(), text if by_name else "")

    def _go(self) -> None:
        """Enter goes to the place or the name. A second Enter marks the place."""
        text = self.search.text().strip()
        if self._typed and self._typed is self.canvas.pin:
            self._mark_typed_place()
            return
        found = matching(self.state, text)
        for tracker in self._map.trackers:
            name, typed = tracker.name.casefold(), text.casefold()
            if typed == name or (typed and typed in name and not found):
                self.canvas.follow(tracker)
                return
        named = [feature for feature in found if text.casefold() in feature.name.casefold()]
        try:
            near = self.canvas.camera.centre
            place, self._datum_note = (None, "") if named else read_place(text, near)
        except MusterError as error:
            place = None
            if text and not found:
                digits = any(map(str.isdigit, text))
                self._tile.notify(str(error) if digits else f"Nothing here matches “{text}”.")
        if place:
            self.state.select(None)
            self.panel.list(self.list_button.isChecked())
            self._typed = place
            self.canvas.set_pin(place)
            self.canvas.go_to(place)
        elif text:
            self.state.select(found[0] if len(found) == 1 else None)
            self.canvas.frame_features(found)

    def _mark_typed_place(self) -> None:
        if self._typed:
            marker = self._map.add_marker(self._typed)
            self.search.clear()
            self._name_new(marker)

    def _name_new(self, feature: Feature) -> None:
        self.state.select(feature)
        if feature.kind == "marker":
            self.canvas.reveal(feature.position)
        self.panel.inspector.name.setFocus()
        self.panel.inspector.name.selectAll()

    def _offer_menu(self, spot: QPoint) -> None:
        if self.canvas.childAt(spot) is None:
            fill = partial(fill_place_menu, self.state, self.canvas, QPointF(spot))
            kit.pop_menu(self._tile.window(), fill)

    def dragMoveEvent(self, event: QDragMoveEvent) -> None:
        paths = _paths(event)
        if self.window().graphicsProxyWidget():  # the board finds a place for any other file
            paths = [path for path in paths if path.suffix.lower() in PHOTO_SUFFIXES]
        if paths and self._map.writable:
            event.acceptProposedAction()

    dragEnterEvent = dragMoveEvent

    def dropEvent(self, event: QDropEvent) -> None:
        spot = self.canvas.mapFrom(self, event.position())
        self._tile.spawn(self._take_files(_paths(event), spot))
        event.acceptProposedAction()

    async def _take_files(self, paths: list[Path], spot: QPointF) -> None:
        canvas = self.canvas
        place = canvas.camera.place_at(spot)
        target = canvas.scenery.features.at(canvas.camera, spot)
        if self.panel.isVisible() and self.panel.geometry().contains(spot.toPoint()):
            target = self.state.feature
        elif target and target.kind != "marker":
            target = None
        photos = [path for path in paths if path.suffix.lower() in PHOTO_SUFFIXES]
        for path in without_sidecars(path for path in paths if path not in photos):
            await add_file(self.state, path)
        await drop_photos(self.state, canvas, photos, target or place)


def _paths(event: QDropEvent) -> list[Path]:
    return [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
