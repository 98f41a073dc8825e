"""A board: the object whose state is a layout of tiles."""

from __future__ import annotations

import builtins
import math
from collections.abc import Callable, Iterator, MutableMapping
from dataclasses import dataclass
from typing import Any

from ._callbacks import Subscribers, Unsubscribe
from ._collections import Map
from ._errors import LimitExceeded, NotFound
from ._lookup import id_of, require_object
from ._object import LiveObject

MAX_TILES = 2000
MIN_SIDE, MAX_SIDE, MAX_REACH = 80.0, 10_000.0, 1e6
GAP = 24.0
ROW_WIDTH = 1400.0


@dataclass(frozen=True)
class Placement:
    """Where a tile is, and what it shows."""

    id: str
    object: str
    x: float
    y: float
    width: float
    height: float
    z: float
    view: str | None


def _number(value: Any, low: float, high: float) -> float:
    sound = isinstance(value, int | float) and not math.isnan(value)
    return float(min(max(value if sound else 0, low), high))


def _pair(value: Any, low: float, high: float) -> list[float]:
    pair = value if isinstance(value, list) and len(value) == 2 else [0, 0]
    return [_number(each, low, high) for each in pair]


class Board(LiveObject, type="board", icon="ph.squares-four", palette=False):
    """A canvas of tiles."""

    # A key for each field, "tile/field", so that one member's move merges with another's resize.
    # Removing a tile deletes only its "object", which lets undo bring back all the rest.
    _layout = Map()

    def opened(self) -> None:
        self._tiles: dict[str, Placement] = {}
        self._found_spots: dict[str, Placement] = {}  # tiles that this process found room for
        self._watchers: Subscribers[[set[str]]] = Subscribers()
        self._refresh(set(self._layout))
        self._layout.subscribe(self._refresh)

    @property
    def tiles(self) -> dict[str, Placement]:
        return dict(self._tiles)

    def place(
        self,
        obj: LiveObject | str,
        x: float | None = None,
        y: float | None = None,
        width: float | None = None,
        height: float | None = None,
    ) -> Placement:
        """Add a tile for an object, its id or its name. Without x and y, at the first free spot."""
        if len(self._tiles) >= MAX_TILES:
            raise LimitExceeded(f"A board holds at most {MAX_TILES:,} tiles. Start another board.")
        object_id = require_object(self._binding.peer.catalog, id_of(obj)).hex()
        usual = (self.team._type_of(object_id) or LiveObject).size
        size = [width or usual[0], height or usual[1]]
        chosen = x is not None and y is not None
        at = [x, y] if chosen else self._free_spot(*size)
        tile = self._binding.replica.host.random_bytes(6).hex()
        with self.step():
            self._layout.update({f"{tile}/at": at, f"{tile}/size": size, f"{tile}/z": self._top()})
            self._layout[f"{tile}/object"] = object_id
        self.record("place", object=object_id)
        self._refresh({f"{tile}/"} if tile not in self._tiles else set())
        if not chosen:
            self._found_spots[tile] = self._tiles[tile]
        return self._tiles[tile]

    def move(self, tile: str, x: float, y: float) -> None:
        self._set(tile, "at", [x, y], "move")

    def resize(self, tile: str, width: float, height: float) -> None:
        self._set(tile, "size", [width, height], "resize")

    def to_front(self, tile: str) -> None:
        z = self._require(tile).z
        if any(other.z >= z for other in self._tiles.values() if other.id != tile):
            self._layout[f"{tile}/z"] = self._top()

    def set_view(self, tile: str, label: str | None) -> None:
        self._set(tile, "view", label, "view")

    def remove(self, tile: str) -> None:
        """Take a tile off the board. Its object stays in the team."""
        self.record("remove", object=self._require(tile).object)
        del self._layout[f"{tile}/object"]

    def settings(self, tile: str) -> MutableMapping[str, Any]:
        """What a tile's view has chosen to share with the team."""
        return _Settings(self._layout, f"{tile}/settings/")

    def watch(self, callback: Callable[[set[str]], builtins.object]) -> Unsubscribe:
        """Get the ids of tiles that came, went, or changed in place or settings."""
        return self._watchers.add(callback)

    def search_text(self) -> str:
        return ""

    def _require(self, tile: str) -> Placement:
        if not isinstance(tile, str):
            raise TypeError(f"Give the tile's id, not a {type(tile).__name__}.")
        if tile not in self._tiles:
            raise NotFound("That tile is no longer on the board.")
        return self._tiles[tile]

    def _set(self, tile: str, field: str, value: Any, action: str) -> None:
        self._require(tile)
        if self._layout.get(f"{tile}/{field}") != value:
            self._layout[f"{tile}/{field}"] = value
            self._binding.tallies.setdefault(action, [1, 1])

    def _top(self) -> float:
        return max((tile.z for tile in self._tiles.values()), default=0) + 1

    def _free_spot(self, width: float, height: float) -> list[float]:
        tiles = self._tiles.values()
        left, top = min((t.x for t in tiles), default=0), min((t.y for t in tiles), default=0)
        below, row = sorted(tiles, key=lambda t: -t.y), list[Placement]()
        for y in sorted({top, *(t.y + t.height + GAP for t in tiles)}):
            while below and below[-1].y < y + height + GAP:
                row.append(below.pop())
            x, row = left, [t for t in row if y < t.y + t.height + GAP]
            for tile in sorted(row, key=lambda t: t.x):
                if tile.x < x + width + GAP:
                    x = max(x, tile.x + tile.width + GAP)
            if x == left or x + width <= left + ROW_WIDTH:
                return [x, y]
        raise AssertionError("below the lowest tile there is always room")

    def _refresh(self, keys: set[str]) -> None:
        touched = {key.partition("/")[0] for key in keys}
        changed = {tile for tile in touched if tile in self._tiles}
        for tile in sorted(touched):
            shown, view = self._layout.get(f"{tile}/object"), self._layout.get(f"{tile}/view")
            if not isinstance(shown, str):
                self._tiles.pop(tile, None)
                continue
            x, y = _pair(self._layout.get(f"{tile}/at"), -MAX_REACH, MAX_REACH)
            width, height = _pair(self._layout.get(f"{tile}/size"), MIN_SIDE, MAX_SIDE)
            z = _number(self._layout.get(f"{tile}/z"), 0, 1e12)
            view = view if isinstance(view, str) else None
            self._tiles[tile] = Placement(tile, shown, x, y, width, height, z, view)
            changed.add(tile)
        if changed:
            self._watchers.notify(changed)
        if self._crowded():
            self._binding.peer.tasks.spawn(self._make_way())

    def _crowded(self) -> Placement | None:
        """Commands that start together find the same free spot. The lowest id may keep it."""
        first: dict[tuple[float, float, float], str] = {}
        for tile in self._tiles.values() if self._found_spots else ():
            spot = tile.x, tile.y, tile.z
            first[spot] = min(first.get(spot, tile.id), tile.id)
        unmoved = (t for t in self._found_spots.values() if self._tiles.get(t.id) == t)
        return next((t for t in unmoved if first[t.x, t.y, t.z] != t.id), None)

    async def _make_way(self) -> None:
        while self.writable and (tile := self._crowded()):
            self._layout[f"{tile.id}/at"] = self._free_spot(tile.width, tile.height)
            self._refresh({f"{tile.id}/"})
            self._found_spots[tile.id] = self._tiles[tile.id]


class _Settings(MutableMapping[str, Any]):
    def __init__(self, layout: Map, prefix: str) -> None:
        self._layout, self._prefix = layout, prefix

    def __getitem__(self, key: str) -> Any:
        return self._layout[self._prefix + key]

    def __setitem__(self, key: str, value: Any) -> None:
        self._layout[self._prefix + key] = value

    def __delitem__(self, key: str) -> None:
        del self._layout[self._prefix + key]

    def __iter__(self) -> Iterator[str]:
        keys = (key for key in self._layout if key.startswith(self._prefix))
        return (key.removeprefix(self._prefix) for key in keys)

    def __len__(self) -> int:
        return sum(1 for _ in self)
