import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated, Literal

import msgspec

from live_objects import Items, LiveObject, Packet, Peer, Stream

WIDTH, HEIGHT, PEN_WIDTH = 1600, 1000, 7
MAX_POINTS = 1000
COLOURS = {"Black": "#1e2029", "Red": "#e03131", "Blue": "#1971c2", "Green": "#2f9e44"}

# Whatever a teammate sends is checked against these types before the plugin sees it.
Colour = Literal["Black", "Red", "Blue", "Green"]
Coordinate = Annotated[int, msgspec.Meta(ge=0, le=WIDTH)]
Point = tuple[Coordinate, Coordinate]


@dataclass(frozen=True)
class Stroke:
    points: Annotated[tuple[Point, ...], msgspec.Meta(min_length=1, max_length=MAX_POINTS)]
    colour: Colour = "Black"


class Sketch(LiveObject, type="sketch", label="Sketch", icon="ph.scribble-loop", size=(520, 390)):
    """Draw together, and see each line as it is drawn."""

    strokes = Items(Stroke)
    pens = Stream()

    def trace(self, stroke: Stroke) -> None:
        """Show a stroke that is still being drawn. Each packet has it all, so any may be lost."""
        self.pens.send(msgspec.msgpack.encode(stroke))

    def watch_pens(self, callback: Callable[[Peer, Stroke], object]) -> Callable[[], None]:
        def hear(packet: Packet) -> None:
            with suppress(msgspec.DecodeError):
                if packet.path != "local":
                    callback(packet.peer, msgspec.msgpack.decode(packet.payload, type=Stroke))

        return self.pens.listen(hear)

    def draw(self, stroke: Stroke) -> str:
        with self.step():
            key = self.strokes.add(stroke)
        self.record("stroke", amount=len(stroke.points), colour=stroke.colour)
        return key

    def erase(self, at: Point, reach: float = 20) -> None:
        for key, stroke in list(self.strokes.items()):
            lines = pairwise(stroke.points[:1] + stroke.points)
            if any(_distance(at, *line) <= reach for line in lines):
                del self.strokes[key]
                self.record("erase")

    def search_text(self) -> str:
        return ""

    def as_svg(self) -> str:
        lines = [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" fill="none" '
            f'stroke-width="{PEN_WIDTH}" stroke-linecap="round" stroke-linejoin="round">'
        ]
        for stroke in self.strokes.values():
            points = " ".join(f"{x},{y}" for x, y in stroke.points[:1] + stroke.points)
            lines.append(f'<polyline stroke="{COLOURS[stroke.colour]}" points="{points}"/>')
        return "\n".join([*lines, "</svg>\n"])


def _distance(point: Point, start: Point, end: Point) -> float:
    (x, y), (dx, dy) = start, (end[0] - start[0], end[1] - start[1])
    along = ((point[0] - x) * dx + (point[1] - y) * dy) / (dx * dx + dy * dy or 1)
    along = min(max(along, 0), 1)
    return math.dist(point, (x + along * dx, y + along * dy))
