"""The list of what is on a map: live positions, features by folder, and base maps.

Its ticks hide things from this viewer only.
"""

import re
from collections import defaultdict
from functools import cache, partial

from PySide6.QtCore import QPoint, QSize, Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from live_objects import Wire
from plugins.map import rings
from plugins.map.features import Feature
from plugins.map.view.canvas import MapCanvas
from plugins.map.view.ink import SYMBOLS, Ink, symbol_of
from plugins.map.view.state import MapViewState
from plugins.map.view.tracker_layer import age_text, tracker_colour
from ui import kit

_ID = Qt.ItemDataRole.UserRole
_MEASURED_POINTS = 50_000  # in one listing; the rest show their size when selected


def matching(state: MapViewState, text: str) -> list[Feature]:
    words = text.casefold().split()
    features = state.map.features.values()
    return [each for each in features if all(word in each.words.casefold() for word in words)]


class ContentsList(QTreeWidget):
    def __init__(self, state: MapViewState, canvas: MapCanvas) -> None:
        super().__init__(columnCount=2)
        self._state = state
        self._canvas = canvas
        self._opened: dict[str, bool] = {}
        self._tracker_rows: dict[str, QTreeWidgetItem] = {}
        self.setHeaderHidden(True)
        self.setIndentation(14)
        self.setUniformRowHeights(True)
        self.setFrameShape(QTreeWidget.Shape.NoFrame)
        self.setAccessibleName("On this map")
        self.setSelectionMode(QTreeWidget.SelectionMode.NoSelection)  # it would hide a row's colour
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.header().resizeSection(1, 76)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.customContextMenuRequested.connect(self._offer_menu)
        self.itemChanged.connect(self._ticked)
        self.itemClicked.connect(self._clicked)
        self.itemActivated.connect(self._open)
        self.itemExpanded.connect(lambda item: self._opened.update({item.text(0): True}))
        self.itemCollapsed.connect(lambda item: self._opened.update({item.text(0): False}))
        self._just_ticked = False

    def rebuild(self, search: str) -> None:
        state, scrolled = self._state, self.verticalScrollBar().value()
        ink = Ink(self)
        folders: defaultdict[str, list[QTreeWidgetItem]] = defaultdict(list)
        icon = cache(lambda name, colour: kit.icon(name, ink.legible(colour).name()))
        features, measured = matching(state, search), 0
        for feature in sorted(features, key=_listed):
            look = _icon_name(feature), feature.shown_colour
            look = ("ph.warning-fill", ink.warning.name()) if feature.rivals else look
            measured += feature.point_count * (20 if feature.kind == "area" else 1)
            size = state.size_text(feature) if measured < _MEASURED_POINTS else ""
            size = state.swept_text(feature) or size
            name = feature.name or feature.kind.capitalize()
            folders[feature.folder].append(self._row(feature.id, name, size, icon(*look)))
        self._tracker_rows = {
            tracker.id: self._row(tracker.id, tracker.name, "", QIcon())
            for tracker in state.map.trackers
            if search.casefold() in tracker.name.casefold()
        }
        base_icon = kit.icon("ph.map-trifold", "quiet")
        bases = [
            self._row(base.ref, base.name, "Base map", base_icon)
            for base in ([] if search else state.map.base_maps)
        ]
        self.blockSignals(True)
        self.clear()
        self.addTopLevelItems(list(self._tracker_rows.values()))
        loose = folders.pop("", [])
        for name in sorted(folders, key=str.casefold):
            self._add_folder(name, folders[name], bool(search), len(features) <= 30)
        self.addTopLevelItems(loose + bases)
        if not self.topLevelItemCount():
            empty = QTreeWidgetItem(self, ["Nothing matches" if search else "Nothing here yet"])
            empty.setDisabled(True)
            empty.setFirstColumnSpanned(True)
        self.setRootIsDecorated(bool(folders))
        self.blockSignals(False)
        self.show_ages()
        self.doItemsLayout()
        self.verticalScrollBar().setValue(scrolled)

    def show_ages(self) -> None:
        self.blockSignals(True)
        for tracker in self._state.map.trackers:
            if row := self._tracker_rows.get(tracker.id):
                known = tracker.position is None or tracker.age_s is not None
                row.setText(0, tracker.name)
                row.setText(1, age_text(tracker) if known else "not live")
                row.setIcon(0, kit.icon("ph.broadcast", tracker_colour(tracker).name()))
        self.blockSignals(False)

    def _row(self, uid: str, name: str, detail: str, icon: QIcon) -> QTreeWidgetItem:
        row = QTreeWidgetItem([" ".join(name.split()), detail])
        row.setData(0, _ID, uid)
        row.setIcon(0, icon)
        row.setSizeHint(0, QSize(0, 24))
        row.setCheckState(0, _tick(uid not in self._state.hidden))
        row.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        row.setForeground(1, self.palette().placeholderText())
        return row

    def _add_folder(self, name: str, rows: list[QTreeWidgetItem], found: bool, few: bool) -> None:
        folder = self._row("", name, str(len(rows)), QIcon())
        folder.addChildren(rows)
        folder.setCheckState(0, _tick(not self._ids(folder) <= self._state.hidden))
        self.addTopLevelItem(folder)
        folder.setExpanded(found or self._opened.get(folder.text(0), few))

    def _ids(self, item: QTreeWidgetItem) -> set[str]:
        rows = [item.child(index) for index in range(item.childCount())] or [item]
        return {row.data(0, _ID) for row in rows if row}

    def _features(self, item: QTreeWidgetItem) -> list[Feature]:
        features = self._state.map.features
        return [features[uid] for uid in self._ids(item) if uid in features]

    def _ticked(self, item: QTreeWidgetItem) -> None:
        self._just_ticked = True
        self._state.show(self._ids(item), item.checkState(0) == Qt.CheckState.Checked)

    def _clicked(self, item: QTreeWidgetItem) -> None:
        if not self._just_ticked:
            self._open(item)
        self._just_ticked = False

    def _open(self, item: QTreeWidgetItem) -> None:
        ids, features = self._ids(item), self._features(item)
        if features and not item.childCount():
            self._state.select(features[0])
        self._canvas.frame_features(features)
        self._canvas.frame([b.bounds for b in self._canvas.scenery.bases if b.base.ref in ids], 0)
        for tracker in self._state.map.trackers:
            if tracker.id in ids:
                self._canvas.follow(tracker)

    def _offer_menu(self, spot: QPoint) -> None:
        item = self.itemAt(spot)
        if item and item.data(0, _ID) is not None and self._state.map.writable:
            remove = partial(self._remove, self._ids(item))
            label = "Remove all in this folder" if item.childCount() else "Remove from the map"
            if item.data(0, _ID) in self._tracker_rows:
                label = "Remove its whole feed from the map"
            elif any(feature.source for feature in self._features(item)):
                label = "Remove its whole table from the map"
            kit.pop_menu(self._state.tile.window(), lambda menu: menu.addAction(label, remove))

    def _remove(self, ids: set[str]) -> None:
        model = self._state.map
        features = [model.features[uid] for uid in ids & model.features.keys()]
        model.remove(*(feature for feature in features if not feature.source))
        for source in {feature.source for feature in features if feature.source}:
            model.unwire(Wire(source, "rows"))
        for base in model.base_maps:
            if base.ref in ids:
                model.remove_base_map(base)
        for wire in {tracker.wire for tracker in model.trackers if tracker.id in ids}:
            model.unwire(wire)


def _listed(feature: Feature) -> tuple[object, ...]:
    """Rings by their radius, and A2 before A10."""
    name = re.sub(r"\d+", lambda number: number[0].zfill(9), feature.name.casefold())
    return not name, rings.radius_m(feature) or 0, name, feature.id


def _tick(shown: bool) -> Qt.CheckState:
    return Qt.CheckState.Checked if shown else Qt.CheckState.Unchecked


def _icon_name(feature: Feature) -> str:
    if feature.kind == "marker":
        return SYMBOLS[symbol_of(feature)][1] or "ph.map-pin-fill"
    return "ph.line-segments" if feature.kind == "line" else "ph.polygon"
