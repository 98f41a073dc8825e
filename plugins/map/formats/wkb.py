"""Well-known binary geometry, as GeoJSON.

GEOS would do it, but a deeply nested collection overflows its stack and ends the process.
"""

import cmath
import math
import struct
from typing import Any

from plugins.map import limits
from plugins.map.formats.result import check_points

Geometry = dict[str, Any]
_ARC_STEP = math.radians(4)  # as GDAL does


class Wkb:
    """`geometry` raises ValueError or struct.error for what is damaged, or of an unknown kind."""

    def __init__(self, data: bytes, at: int) -> None:
        self._data, self._at = data, at
        self._points = 0
        self.curved = self.measured = False

    def geometry(self, depth: int = 0) -> Geometry:
        if depth > limits.GEOMETRY_DEPTH:
            raise ValueError("nested too deeply")
        order = "<" if self._take("B")[0] else ">"
        [code] = self._take(f"{order}I")
        more, kind = divmod(code & 0x3FFFFFFF, 1000)  # ISO adds thousands, and others set flags
        z, m = bool(more & 1 or code >> 31), bool(more & 2 or code >> 30 & 1)
        self.measured |= m

        def positions(count: int) -> list[list[float]]:
            self._count(count)
            [packed] = self._take(f"{count * 8 * (2 + z + m)}s")
            return list(map(list, struct.iter_unpack(f"{order}{2 + z}d{8 * m}x", packed)))

        def size() -> int:
            return int(self._take(f"{order}I")[0])

        def members(*kinds: str) -> list[Geometry]:
            self._count(count := size())
            found = [self.geometry(depth + 1) for _ in range(count)]
            if kinds and any(each["type"] not in kinds for each in found):
                raise ValueError("a member of the wrong kind")
            return found

        def joined(kind: str) -> list[Any]:
            return [each["coordinates"] for each in members(kind)]

        shape: Any
        match kind:
            case 1:
                name, shape = "Point", positions(1)[0]
            case 2:
                name, shape = "LineString", positions(size())
            case 3 | 17:  # or a triangle
                self._count(rings := size())
                name, shape = "Polygon", [positions(size()) for _ in range(rings)]
            case 4:
                name, shape = "MultiPoint", joined("Point")
            case 5 | 11:  # or of curves
                name, shape = "MultiLineString", joined("LineString")
            case 6 | 12 | 15 | 16:  # or of curved areas, or of the faces of a surface
                name, shape = "MultiPolygon", joined("Polygon")
            case 7:
                return {"type": "GeometryCollection", "geometries": members()}
            case 8:
                name, shape = "LineString", self._arcs(positions(size()))
            case 9:  # lines and arcs, end to end
                parts = enumerate(joined("LineString"))
                name, shape = "LineString", [p for n, part in parts for p in part[n > 0 :]]
            case 10:
                name, shape = "Polygon", joined("LineString")
            case _:
                raise ValueError("an unknown kind")
        return {"type": name, "coordinates": shape}

    def _take(self, layout: str) -> tuple[Any, ...]:
        values = struct.unpack_from(layout, self._data, self._at)
        self._at += struct.calcsize(layout)
        return values

    def _count(self, more: int) -> None:
        if more > len(self._data) + 100:
            raise ValueError("more than it holds")
        self._points += more
        check_points(self._points // 3)  # parts are counted too

    def _arcs(self, points: list[list[float]]) -> list[list[float]]:
        """Each arc runs from one point, through the next, to the one after."""
        self.curved, line = True, points[:1]
        for start, through, end in zip(points[::2], points[1::2], points[2::2], strict=False):
            try:
                between = _arc(*(complex(*point[:2]) for point in (start, through, end)))
            except ArithmeticError:  # the three are in a straight line
                between = [complex(*through[:2])]
            self._count(len(between))
            line += [*([spot.real, spot.imag, *through[2:]] for spot in between), end]
        return line


def _arc(start: complex, through: complex, end: complex) -> list[complex]:
    if start == end:
        centre, sweep = (start + through) / 2, math.tau
    else:
        bend = (end - start) / (through - start)
        centre = start + (through - start) * (bend - abs(bend) ** 2) / (2j * bend.imag)
        sweep = cmath.phase((end - centre) / (start - centre)) % math.tau
        sweep -= math.tau * (bend.imag < 0)
    steps = max(2, math.ceil(abs(sweep) / _ARC_STEP))
    return [centre + (start - centre) * cmath.rect(1, sweep * n / steps) for n in range(1, steps)]
