"""What is drawn around a board's tiles: headings, frames, arrows and strokes of the pen."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, Protocol

from live_objects._callbacks import Signal, Unsubscribe
from live_objects._errors import LimitExceeded, MusterError, NotAllowed, NotFound
from live_objects._parts.collections import Map

from .board_geometry import read_pair
from .object import LiveObject

MAX_SHAPES, MAX_POINTS, MAX_CHARS = 5000, 2000, 200
MAX_INK = 100_000  # points in all of a board's strokes
COLOURS = ("", "red", "orange", "green", "blue", "purple")
LAYOUT_LOCKED = "This board’s layout is locked. Unlock it in the Board menu."
_SIDES = {"heading": (10, 400), "frame": (48, 50_000), "arrow": (0, 0), "stroke": (0, 0)}

Point = tuple[float, float]


@dataclass(frozen=True)
class Shape:
    id: str
    kind: str
    """One of "heading", "frame", "arrow" and "stroke"."""
    x: float
    y: float
    width: float
    height: float
    """A frame's, or that of a heading's letters."""
    text: str
    colour: str
    points: tuple[Point, ...]
    """A stroke's course or an arrow's two ends, measured from x and y."""
    tiles: tuple[str, ...]
    """For each end of an arrow, the tile that it follows, or "" if it is free."""

    def covers(self, x: float, y: float) -> bool:
        return self.x <= x <= self.x + self.width and self.y <= y <= self.y + self.height


class _Layout(Protocol):
    @property
    def tiles(self) -> Mapping[str, Any]: ...
    def move(self, tile: str, x: float, y: float) -> None: ...


class Drawing:
    """`board.drawing`. Each field has a key, "shape/field", so edits of different fields merge.

    Removing a shape deletes only its "kind", which lets undo bring back all the rest.
    """

    def __init__(self, board: LiveObject, layout: _Layout, fields: Map) -> None:
        self._board, self._layout, self._fields = board, layout, fields
        self._shapes: dict[str, Shape] = {}
        self._ink: dict[str, int] = {}  # the number of points in each stroke, shown or not
        self._hidden: set[str] = set()
        self._watchers: Signal[[set[str]]] = Signal()
        self._refresh(set(fields))
        fields.subscribe(self._refresh)

    @property
    def shapes(self) -> dict[str, Shape]:
        return dict(self._shapes)

    def add_heading(
        self, text: str, x: float, y: float, size: float = 32, colour: str = ""
    ) -> Shape:
        return self._add("heading", text, colour, at=[x, y], size=[size, size])

    def add_frame(
        self, text: str, x: float, y: float, width: float, height: float, colour: str = ""
    ) -> Shape:
        return self._add("frame", text, colour, at=[x, y], size=[width, height])

    def add_arrow(
        self, start: str | Point, end: str | Point, text: str = "", colour: str = ""
    ) -> Shape:
        """Each end is a point, or the id of a tile to follow. It is shown while its tiles are."""
        if start == end:
            raise MusterError("An arrow needs two different ends.")
        return self._add("arrow", text, colour, start=self._end(start), end=self._end(end))

    def add_stroke(self, points: Sequence[Point], colour: str = "") -> Shape:
        if not 0 < len(points) <= MAX_POINTS:
            raise LimitExceeded(f"A stroke has from 1 to {MAX_POINTS:,} points.")
        left, top = points[0]
        course = [[round(x - left, 1), round(y - top, 1)] for x, y in points]
        return self._add("stroke", "", colour, at=[left, top], points=course)

    def duplicate(self, shape: str, x: float, y: float) -> Shape:
        was = self._require(shape)
        fields = {key: self._fields.get(f"{shape}/{key}") for key in ("size", "points")}
        fields |= {key: self._fields.get(f"{shape}/{key}") for key in ("start", "end")}
        kept = {key: value for key, value in fields.items() if value is not None}
        return self._add(was.kind, was.text, was.colour, at=[x, y], **kept)

    def move(self, shape: str, x: float, y: float) -> None:
        """A frame takes along what is in it."""
        was = self._require(shape)
        self.shift([shape], [], x - was.x, y - was.y)

    def shift(
        self,
        shapes: Iterable[str],
        tiles: Iterable[str],
        across: float,
        down: float,
        *,
        carrying: bool = True,
    ) -> None:
        """Move several shapes and tiles as one step: if `carrying`, with what is in the frames."""
        if carrying:
            shapes, tiles = self.carried(shapes, tiles)
        moving, placed = [self._require(key) for key in sorted(shapes)], self._layout.tiles
        with self._board.step():
            for shape in moving:
                self._set(shape.id, "at", [shape.x + across, shape.y + down])
            for tile in sorted(tiles):
                self._layout.move(tile, placed[tile].x + across, placed[tile].y + down)

    def carried(self, shapes: Iterable[str], tiles: Iterable[str]) -> tuple[set[str], set[str]]:
        """The shapes and tiles that move when these do. A locked tile stays where it is."""
        shapes, tiles, placed = set(shapes), set(tiles), self._layout.tiles
        for frame in [s for s in self._shapes.values() if s.id in shapes and s.kind == "frame"]:
            shapes.update(s.id for s in self._shapes.values() if _lies_in(s, frame))
            for tile in placed.values():
                if frame.covers(tile.x + tile.width / 2, tile.y + tile.height / 2):
                    tiles.add(tile.id)
        return shapes, {key for key in tiles if key in placed and not placed[key].locked}

    def resize(self, shape: str, width: float, height: float) -> None:
        self._set(shape, "size", [width, height])

    def reframe(self, shape: str, x: float, y: float, width: float, height: float) -> None:
        """Change a frame's outline, and leave what is in it where it is."""
        with self._board.step():
            self._set(shape, "at", [x, y])
            self.resize(shape, width, height)

    def set_end(self, arrow: str, index: int, to: str | Point) -> None:
        """Put an arrow's tail (0) or head (1) on a tile or at a point."""
        was = self._require(arrow)
        if was.kind != "arrow" or to == was.tiles[1 - index]:
            raise MusterError("An arrow needs two different ends.")
        relative = to if isinstance(to, str) else (to[0] - was.x, to[1] - was.y)
        self._set(arrow, ("start", "end")[index], self._end(relative))

    def set_text(self, shape: str, text: str) -> None:
        self._set(shape, "text", _checked_text(text))

    def set_colour(self, shape: str, colour: str) -> None:
        self._set(shape, "colour", _checked_colour(colour))

    def remove(self, shape: str) -> None:
        """What is in a frame stays."""
        self.require_unlocked(self._require(shape).kind)
        del self._fields[f"{shape}/kind"]

    def watch(self, callback: Callable[[set[str]], object]) -> Unsubscribe:
        """Get the ids of shapes that came, went or changed. Locking the layout gives none."""
        return self._watchers.add(callback)

    def require_unlocked(self, kind: str = "") -> None:
        """The pen is for passing remarks, which a locked layout still takes."""
        if kind != "stroke" and self._fields.get("locked") is True:
            raise NotAllowed(LAYOUT_LOCKED)

    def _forget_all_but(self, tiles: Collection[str]) -> None:
        """Drop the arrows to other tiles, and what removed shapes left behind for undo."""
        shapes = self._shapes.values()
        kept = {s.id for s in shapes if all(tile in tiles for tile in s.tiles if tile)}
        for key in list(self._fields):
            if key != "locked" and key.partition("/")[0] not in kept:
                del self._fields[key]

    def _add(self, kind: str, text: str, colour: str, **fields: Any) -> Shape:
        self.require_unlocked(kind)
        if len(self._shapes) >= MAX_SHAPES:
            raise LimitExceeded(f"A board holds at most {MAX_SHAPES:,} shapes. Remove some first.")
        if kind == "stroke" and sum(self._ink.values()) + len(fields["points"]) > MAX_INK:
            raise LimitExceeded(
                f"The pen’s strokes on a board have at most {MAX_INK:,} points. Erase some first."
            )
        fields |= {"text": _checked_text(text), "colour": _checked_colour(colour), "kind": kind}
        shape = self._board._binding.host.random_bytes(6).hex()
        with self._board.step():
            self._fields.update({f"{shape}/{key}": value for key, value in fields.items()})
        self._board.record("draw", kind=kind)
        added = self._read(shape)
        assert added
        return added

    def _end(self, end: str | Point) -> str | list[float]:
        if isinstance(end, str) and end not in self._layout.tiles:
            raise NotFound("That tile is no longer on the board.")
        return end if isinstance(end, str) else list(end)

    def _require(self, shape: str) -> Shape:
        if found := self._read(shape):
            return found
        raise NotFound("That shape is no longer on the board.")

    def _set(self, shape: str, field: str, value: Any) -> None:
        self.require_unlocked(self._require(shape).kind)
        if self._fields.get(f"{shape}/{field}") != value:
            self._fields[f"{shape}/{field}"] = value

    def _read(self, shape: str) -> Shape | None:
        field = self._fields.within(f"{shape}/").get
        kind, text, colour = field("kind"), field("text"), field("colour")
        if not isinstance(kind, str) or kind not in _SIDES:
            return None
        course = {"arrow": [field("start"), field("end")], "stroke": field("points")}.get(kind, [])
        course = course[:MAX_POINTS] if isinstance(course, list) else []
        if kind == "stroke" and not course:
            return None
        return Shape(
            shape,
            kind,
            *read_pair(field("at")),
            *read_pair(field("size"), *_SIDES[kind]),
            text=" ".join(text[:MAX_CHARS].split()) if isinstance(text, str) else "",
            colour=colour if colour in COLOURS else "",
            points=tuple(map(read_pair, course)),
            tiles=tuple(end if isinstance(end, str) else "" for end in course if kind == "arrow"),
        )

    def _refresh(self, keys: set[str]) -> None:
        changed = {key.partition("/")[0] for key in keys if "/" in key}
        for key in changed:
            stroke = self._fields.get(f"{key}/kind") == "stroke"
            if stroke and isinstance(points := self._fields.get(f"{key}/points"), list):
                self._ink[key] = min(len(points), MAX_POINTS)
            else:
                self._ink.pop(key, None)
        hidden = self._overflow()
        changed |= hidden ^ self._hidden
        self._hidden = hidden
        for key in changed:
            if key not in hidden and (shape := self._read(key)):
                self._shapes[key] = shape
            else:
                self._shapes.pop(key, None)
        self._watchers.notify(changed)

    def _overflow(self) -> set[str]:
        """Members who draw apart can pass the limit together. Past twice it, all hide the same."""
        if sum(self._ink.values()) <= 2 * MAX_INK:
            return set()
        strokes = sorted(self._ink)
        totals = accumulate(self._ink[key] for key in strokes)
        return {key for key, total in zip(strokes, totals, strict=True) if total > 2 * MAX_INK}


def _lies_in(shape: Shape, frame: Shape) -> bool:
    if shape.kind == "arrow":
        spots = [at for at, tile in zip(shape.points, shape.tiles, strict=True) if not tile]
    else:
        spots = [*shape.points, (0, 0), (shape.width, shape.height)]
    return bool(spots) and all(frame.covers(shape.x + x, shape.y + y) for x, y in spots)


def _checked_text(text: str) -> str:
    if len(text) > MAX_CHARS:
        raise LimitExceeded(f"A heading or a label has at most {MAX_CHARS} characters.")
    return text


def _checked_colour(colour: str) -> str:
    if colour not in COLOURS:
        raise MusterError(f"There is no colour {colour!r}. Choose from: {', '.join(COLOURS[1:])}.")
    return colour
