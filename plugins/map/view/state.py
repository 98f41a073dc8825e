"""One viewer's state of a map, which the canvas and the panels share.

The selection and what is hidden are private, and remembered. The style of coordinates and the units
are kept with the tile, so that a team reads the same numbers to each other.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

import msgspec
from PySide6.QtCore import QObject, Signal

from live_objects import MusterError, Tile
from plugins.map.coordinates import STYLES, format_place
from plugins.map.features import Feature
from plugins.map.geodesy import Point
from plugins.map.model import SharedMap
from plugins.map.units import area_text, length_text

T = TypeVar("T")
_ON_BY_DEFAULT = {"labels"}


class MapViewState(QObject):
    changed = Signal()  # a setting, or what is hidden
    selected = Signal()

    def __init__(self, map: SharedMap, tile: Tile, parent: QObject) -> None:
        super().__init__(parent)
        self.map = map
        self.tile = tile
        # Ids of features and trackers, and refs of base maps.
        self.hidden: set[str] = self.recall("hidden", set[str]) or set()
        self._selected = self.recall("selected", str)
        self._own_settings = self.recall("settings", dict[str, str | bool]) or {}  # a viewer's
        tile.on_settings(self.changed.emit)

    def recall(self, key: str, kind: type[T]) -> T | None:
        try:
            return msgspec.convert(self.tile.private.get(key), kind)
        except msgspec.ValidationError:
            return None

    def remember(self, key: str, value: object) -> None:
        if value:
            self.tile.private[key] = value
        else:
            self.tile.private.pop(key, None)

    @property
    def feature(self) -> Feature | None:
        return self.map.features.get(self._selected or "")

    def can_change(self, feature: Feature) -> bool:
        return self.map.writable and not feature.source

    def select(self, feature: Feature | None) -> None:
        uid = feature.id if feature else None
        if uid != self._selected:
            self._selected = uid
            self.remember("selected", uid)
            self.selected.emit()

    def show(self, ids: set[str], shown: bool) -> None:
        self.hidden = self.hidden - ids if shown else self.hidden | ids
        self.remember("hidden", sorted(self.hidden))
        self.changed.emit()

    def _setting(self, name: str) -> object:
        return self._own_settings.get(name, self.tile.settings.get(name))

    def set(self, name: str, value: str | bool) -> None:
        if self.map.writable:
            self._own_settings.pop(name, None)
            self.tile.settings[name] = value
        else:
            self._own_settings[name] = value
        self.remember("settings", self._own_settings)
        self.changed.emit()

    def is_on(self, switch: str) -> bool:
        value = self._setting(switch)
        return value if isinstance(value, bool) else switch in _ON_BY_DEFAULT

    def toggle(self, switch: str) -> None:
        self.set(switch, not self.is_on(switch))

    @property
    def style(self) -> str:
        style = self._setting("coordinates")
        return style if isinstance(style, str) and style in STYLES else "degrees"

    @property
    def imperial(self) -> bool:
        return self.is_on("imperial")

    def place_text(self, place: Point) -> str:
        return format_place(place, self.style)

    def read_back(self, place: Point) -> str:
        """The place in a second style: MGRS, as the radio wants it, unless that is the first."""
        return format_place(place, "degrees" if self.style == "mgrs" else "mgrs")

    def size_text(self, feature: Feature) -> str:
        if feature.kind == "area":
            return area_text(feature.area_m2, self.imperial)
        return length_text(feature.length_m, self.imperial) if feature.kind == "line" else ""

    def swept_text(self, feature: Feature) -> str:
        """Rounded down, so that 100% leaves nothing out."""
        share = self.map.coverage.latest.shares.get(feature.id)
        return "" if share is None else f"{int(100 * share + 1e-6)}% swept"

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Shows why a change was refused, and goes on. From a slot, the window shows it anyway."""
        try:
            yield
        except MusterError as error:
            self.tile.notify(str(error))
