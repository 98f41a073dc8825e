"""One viewer's way of looking at a map, which the canvas and the panels share.

The selection and what is hidden are private. The style of coordinates and the units are kept with
the tile, so that a team reads the same numbers to each other.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from PySide6.QtCore import QObject, Signal

from live_objects import MusterError, Tile
from plugins.map.coordinates import STYLES, format_place
from plugins.map.features import Feature
from plugins.map.geodesy import Point
from plugins.map.model import SharedMap
from plugins.map.units import area_text, length_text


class Outlook(QObject):
    changed = Signal()  # a setting, or what is hidden
    selected = Signal()

    def __init__(self, map: SharedMap, tile: Tile, parent: QObject) -> None:
        super().__init__(parent)
        self.map = map
        self.tile = tile
        self.hidden: set[str] = set()  # ids of features and feeds, and refs of base maps
        self._selected: str | None = None
        self._private: dict[str, Any] = {}  # a viewer's settings, which cannot be shared
        tile.on_settings(self.changed.emit)

    @property
    def feature(self) -> Feature | None:
        return self.map.features.get(self._selected or "")

    def select(self, feature: Feature | None) -> None:
        uid = feature.id if feature else None
        if uid != self._selected:
            self._selected = uid
            self.selected.emit()

    def show(self, ids: set[str], shown: bool) -> None:
        self.hidden = self.hidden - ids if shown else self.hidden | ids
        self.changed.emit()

    def setting(self, name: str) -> object:
        return self._private.get(name, self.tile.settings.get(name))

    def set(self, name: str, value: str | bool) -> None:
        (self.tile.settings if self.map.writable else self._private)[name] = value
        self.changed.emit()

    @property
    def style(self) -> str:
        style = self.setting("coordinates")
        return style if isinstance(style, str) and style in STYLES else "degrees"

    @property
    def imperial(self) -> bool:
        return self.setting("imperial") is True

    def place_text(self, place: Point) -> str:
        return format_place(place, self.style)

    def read_back(self, place: Point) -> str:
        """The place in a second style: MGRS, as the radio wants it, unless that is the first."""
        return format_place(place, "degrees" if self.style == "mgrs" else "mgrs")

    def size_text(self, feature: Feature) -> str:
        if feature.kind == "area":
            return area_text(feature.area_m2, self.imperial)
        return length_text(feature.length_m, self.imperial) if feature.kind == "line" else ""

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Shows why a change was refused."""
        try:
            yield
        except MusterError as error:
            self.tile.notify(str(error))
