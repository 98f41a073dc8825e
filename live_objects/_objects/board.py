"""A board: the object whose state is a layout of tiles."""

from __future__ import annotations

import builtins
from collections.abc import Callable, MutableMapping
from dataclasses import dataclass, replace
from typing import Any

from live_objects._callbacks import Signal, Unsubscribe
from live_objects._errors import LimitExceeded, NotAllowed, NotFound
from live_objects._parts.collections import Map
from live_objects._parts.log import Log

from .board_comments import Comments, Remark
from .board_drawing import Drawing
from .board_geometry import read_number, read_pair
from .hooks import hook
from .lookup import id_of, require_object
from .object import LiveObject

MAX_TILES = 2000
MIN_SIDE, MAX_SIDE = 80.0, 10_000.0
GAP = 24.0
ROW_WIDTH = 1400.0
_MOST_BENEATH = 32  # a tile that is put on a higher pile than this may lie on anything
_MOST_MOVED = 100  # at one look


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
    locked: bool = False


def _overlap(a: Placement, b: Placement) -> bool:
    across = a.x < b.x + b.width and b.x < a.x + a.width
    return across and a.y < b.y + b.height and b.y < a.y + a.height


class Board(LiveObject, type="board", icon="ph.squares-four", palette=False):
    """A canvas of tiles."""

    # A key for each field, "tile/field", so that one member's move merges with another's resize.
    # Removing a tile deletes only its "object", which lets undo bring back all the rest.
    # "over" lists the tiles that its placer saw it overlap, and "new" lasts until it is arranged.
    _layout = Map()
    _drawing = Map()
    _remarks = Log(Remark)
    _receipts = Log(str, role="viewer")  # the mentions that each member has read

    def opened(self) -> None:
        self._tiles: dict[str, Placement] = {}
        self._aside: set[str] = set()  # tiles that have made way here, but not yet in the layout
        self._look_due = False
        self._watchers: Signal[[set[str]]] = Signal()
        self._refresh(set(self._layout))
        self._make_way()
        self._layout.subscribe(self._refresh)
        self.drawing = Drawing(self, self, self._drawing)
        self.comments = Comments(self, self._object_of, self._remarks, self._receipts)
        if self._binding.live:  # a tile that comes back from the trash may find its place taken
            self._binding.catalog.changed.add(lambda _: self._look_soon())

    @property
    def tiles(self) -> dict[str, Placement]:
        return dict(self._tiles)

    @property
    def locked(self) -> bool:
        """Whether the whole layout is held still. Tiles can still be added, and worked in."""
        return self._drawing.get("locked") is True

    @locked.setter
    def locked(self, locked: bool) -> None:
        if locked != self.locked:
            self._drawing["locked"] = bool(locked)

    def lock(self, tile: str, locked: bool = True) -> None:
        """Keep a tile from being moved, resized or taken off, until any editor unlocks it."""
        if self._require(tile).locked != locked:
            self._layout[f"{tile}/locked"] = bool(locked)

    def require_unlocked(self, tile: str) -> None:
        self.drawing.require_unlocked()
        if self._require(tile).locked:
            raise NotAllowed("That tile is locked. Unlock it in its menu.")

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
        object_id = require_object(self._binding.catalog, id_of(obj)).hex()
        usual = (self.team.type_of(object_id) or LiveObject).size
        size = [width or usual[0], height or usual[1]]
        at = [x, y] if x is not None and y is not None else self._free_spot(size[0], size[1])
        tile = self._binding.host.random_bytes(6).hex()
        with self.step():
            self._layout.update({f"{tile}/at": at, f"{tile}/size": size, f"{tile}/z": self._top()})
            self._layout.update({f"{tile}/new": True, f"{tile}/object": object_id})
            self._note_overlaps(tile)
        self.record("place", object=object_id)
        return self._tiles[tile]

    def move(self, tile: str, x: float, y: float) -> None:
        self._arrange(tile, "at", [x, y], "move")

    def resize(self, tile: str, width: float, height: float) -> None:
        self._arrange(tile, "size", [width, height], "resize")

    def to_front(self, tile: str) -> None:
        z = self._require(tile).z
        if any(other.z >= z for other in self._tiles.values() if other.id != tile):
            self._layout[f"{tile}/z"] = self._top()

    def set_view(self, tile: str, label: str | None) -> None:
        self._set(tile, "view", label, "view")

    def remove(self, tile: str) -> None:
        """Take a tile off the board. Its object stays in the team."""
        self.require_unlocked(tile)
        self.record("remove", object=self._require(tile).object)
        del self._layout[f"{tile}/object"]

    def settings(self, tile: str) -> MutableMapping[str, Any]:
        """What a tile's view has chosen to share with the team."""
        return self._layout.within(f"{tile}/settings/")

    def watch(self, callback: Callable[[set[str]], builtins.object]) -> Unsubscribe:
        """Get the ids of tiles that came, went, or changed in place or settings."""
        return self._watchers.add(callback)

    def search_text(self) -> str:
        return "\n".join(shape.text for shape in self.drawing.shapes.values() if shape.text)

    @hook
    async def post_notices(self) -> None:
        self.comments._post_notices()

    def _object_of(self, tile: str) -> str | None:
        return self._tiles[tile].object if tile in self._tiles else None

    def _forget_all_but(self, objects: set[str]) -> None:
        """Also what removed tiles left behind for undo."""
        kept = {tile.id for tile in self._tiles.values() if tile.object in objects}
        for key in list(self._layout):
            if key.partition("/")[0] not in kept:
                del self._layout[key]
        self.drawing._forget_all_but(kept)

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

    def _arrange(self, tile: str, field: str, value: list[float], action: str) -> None:
        if self._layout.get(f"{self._require(tile).id}/{field}") != value:
            self.require_unlocked(tile)
            self._set(tile, field, value, action)
            self._layout.pop(f"{tile}/new", None)
            self._note_overlaps(tile)

    def _note_overlaps(self, tile: str) -> None:
        # Called from a subscriber, the edit has not been announced yet.
        if (placed := self._read(tile)) and self._tiles.get(tile) != placed:
            self._refresh({f"{tile}/"})
        placed = self._tiles[tile]
        near = [t for t in self._tiles.values() if t.id != tile and _overlap(t, placed)]
        beneath = [t.id for t in near if not self._in_trash(t)]
        over = beneath if len(beneath) <= _MOST_BENEATH else "any"
        if over != self._layout.get(f"{tile}/over", []):
            self._layout[f"{tile}/over"] = over

    def _in_trash(self, tile: Placement) -> bool:
        try:
            listing = self._binding.catalog.get(bytes.fromhex(tile.object))
        except ValueError:
            return True
        return listing is not None and listing.trashed

    def _top(self) -> float:
        return max((tile.z for tile in self._tiles.values()), default=0) + 1

    def _free_spot(
        self, width: float, height: float, leaving: Placement | None = None
    ) -> list[float]:
        """The first from the board's top left, or from where a tile is `leaving`."""
        tiles = [t for t in self._tiles.values() if t is not leaving]
        start = [leaving] if leaving else tiles
        left, top = min((t.x for t in start), default=0), min((t.y for t in start), default=0)
        below, row = sorted(tiles, key=lambda t: -t.y), list[Placement]()
        for y in sorted({top, *(max(top, t.y + t.height + GAP) for t in tiles)}):
            while below and below[-1].y < y + height + GAP:
                row.append(below.pop())
            x, row = left, [t for t in row if y < t.y + t.height + GAP]
            for tile in sorted(row, key=lambda t: t.x):
                if tile.x < x + width + GAP:
                    x = max(x, tile.x + tile.width + GAP)
            if x == left or x + width <= left + ROW_WIDTH:
                return [x, y]
        raise AssertionError("below the lowest tile there is always room")

    def _read(self, tile: str) -> Placement | None:
        shown, view = self._layout.get(f"{tile}/object"), self._layout.get(f"{tile}/view")
        if not isinstance(shown, str):
            return None
        x, y = read_pair(self._layout.get(f"{tile}/at"))
        width, height = read_pair(self._layout.get(f"{tile}/size"), MIN_SIDE, MAX_SIDE)
        z = read_number(self._layout.get(f"{tile}/z"), 0, 1e12)
        view = view if isinstance(view, str) else None
        locked = self._layout.get(f"{tile}/locked") is True
        return Placement(tile, shown, x, y, width, height, z, view, locked)

    def _refresh(self, keys: set[str]) -> None:
        changed = set()
        for tile in sorted({key.partition("/")[0] for key in keys}):
            was = self._tiles.get(tile)
            if now := self._read(tile):
                self._tiles[tile] = now
            elif was:
                del self._tiles[tile]
            if was or now:
                changed.add(tile)
            if was != now:
                self._look_soon()
        if changed:
            self._watchers.notify(changed)

    def _look_soon(self) -> None:
        """Not at once: the layout cannot be changed from within its announcement of a change."""

        async def look() -> None:
            self._look_due = False
            self._make_way()
            self.comments._post_notices()  # they name objects, which may have come or gone
            if self._aside and self.writable:
                moved, self._aside = [self._tiles[tile] for tile in sorted(self._aside)], set()
                with self.beyond_undo():
                    self._layout.update({f"{t.id}/at": [t.x, t.y] for t in moved})

        if self._binding.live and not self._look_due:
            self._look_due = True
            self._binding.spawn(look())

    def _make_way(self) -> None:
        """Move aside each new tile that overlaps another when nobody meant it to.

        Every peer works this out alike, so a viewer sees both tiles before any editor has looked.
        """
        before = {tile: self._tiles[tile] for tile in self._aside if tile in self._tiles}
        self._tiles.update({tile: self._read(tile) or was for tile, was in before.items()})
        self._aside = set(sorted(self._in_the_way())[:_MOST_MOVED])
        for tile in (self._tiles[each] for each in sorted(self._aside)):
            x, y = self._free_spot(tile.width, tile.height, leaving=tile)
            self._tiles[tile.id] = replace(tile, x=x, y=y)
        if moved := {t for t in {*before, *self._aside} if before.get(t) != self._tiles[t]}:
            self._watchers.notify(moved)

    def _in_the_way(self) -> set[str]:
        found, level = set[str](), list[Placement]()
        for tile in sorted(self._tiles.values(), key=lambda t: (t.y, t.id)):
            if self._layout.get(f"{tile.id}/over") == "any":
                continue
            level = [t for t in level if tile.y < t.y + t.height and t.id not in found]
            for other in level:
                if _overlap(tile, other) and (mover := self._mover(tile, other)):
                    found.add(mover)
                    if mover == tile.id:
                        break
            level.append(tile)
        return found

    def _mover(self, a: Placement, b: Placement) -> str | None:
        """Of two tiles that overlap, the later new one, unless that was meant or cannot be seen."""
        for tile, other in ((a, b), (b, a)):
            over = self._layout.get(f"{tile.id}/over")
            if (isinstance(over, list) and other.id in over) or self._in_trash(tile):
                return None
        new = [(t.z, t.id) for t in (a, b) if self._layout.get(f"{t.id}/new") and not t.locked]
        return max(new)[1] if new else None
