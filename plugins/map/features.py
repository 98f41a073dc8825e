"""A feature: one marker, line or area, as an immutable value."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import Any, Literal, NamedTuple

from plugins.map import geodesy
from plugins.map.geodesy import Point

Kind = Literal["marker", "line", "area"]
Parts = tuple[tuple[Point, ...], ...]

FEWEST_POINTS: dict[Kind, int] = {"marker": 1, "line": 1, "area": 3}
COLOURS = {
    "red": "#e03131",
    "orange": "#f76707",
    "yellow": "#f2b705",
    "green": "#2f9e44",
    "cyan": "#0c9fb5",
    "blue": "#1c6fe0",
    "magenta": "#b02fc4",
    "black": "#212529",
}
_DEFAULT_COLOURS: dict[Kind, str] = {"marker": "red", "line": "blue", "area": "orange"}
# The years 1 to 9999: what a date can be written as.
_TIMES = (-62_135_596_800, 253_402_300_799)


class Rival(NamedTuple):
    """What somebody did to a feature without having seen how it is now."""

    field: str
    """A detail such as "name", with its text; "shape", with a bare feature; or "removed"."""
    value: "str | Feature | None" = None

    @property
    def words(self) -> str:
        if self.value is None:
            return "Somebody removed this while somebody else was changing it"
        if isinstance(self.value, str):
            text = next((n for n, code in COLOURS.items() if code == self.value), self.value)
            return f"Also written as its {self.field}: {text}"
        if self.value.kind == "marker":
            return f"Also moved to {self.value.position.lat:.5f}, {self.value.position.lon:.5f}"
        return "Also given another shape"


class Assignment(NamedTuple):
    """What a wired row says of a segment."""

    state: str
    unit: str
    colour: str


@dataclass(frozen=True)
class Feature:
    """`parts` holds a marker's one point, a line's separate segments, or an area's open rings.

    A ring whose index is in `holes` is cut out of the last ring before it that is not.
    """

    kind: Kind
    parts: Parts
    holes: frozenset[int] = frozenset()
    id: str = ""
    name: str = ""
    notes: str = ""
    colour: str = ""
    symbol: str = ""
    folder: str = ""
    photos: tuple[str, ...] = ()
    properties: Mapping[str, Any] = field(default_factory=dict)
    rivals: tuple[Rival, ...] = ()
    source: str = ""
    """Of a marker that follows a row: the id of the object that has the row."""
    assignment: Assignment | None = None
    swept: bool | None = None
    """Of a line: whether it counts towards coverage, if somebody has said."""

    @property
    def position(self) -> Point:
        """Where a marker is, or a line or an area starts."""
        return self.parts[0][0]

    @property
    def words(self) -> str:
        """What a search looks through."""
        rivals = (rival.value for rival in self.rivals if isinstance(rival.value, str))
        return " ".join((self.name, self.notes, self.folder, *rivals))

    @property
    def own_colour(self) -> str:
        return self.colour or COLOURS[_DEFAULT_COLOURS[self.kind]]

    @property
    def shown_colour(self) -> str:
        return self.assignment.colour if self.assignment else self.own_colour

    @property
    def is_track(self) -> bool:
        """Whether somebody went along it. A line with no times is taken for a plan."""
        if self.kind != "line" or self.swept is not None:
            return self.kind == "line" and bool(self.swept)
        times = (point.time for part in self.parts for point in part if point.time is not None)
        first = next(times, None)
        return any(time != first for time in times)

    @property
    def point_count(self) -> int:
        return sum(map(len, self.parts))

    @cached_property
    def length_m(self) -> float:
        """A line's length, without the gaps between its segments, or an area's perimeter."""
        if self.kind == "area":
            return sum(geodesy.length_m([*ring, ring[0]]) for ring in self.parts)
        return sum(map(geodesy.length_m, self.parts))

    @cached_property
    def area_m2(self) -> float:
        if self.kind != "area":
            return 0.0
        return sum(
            geodesy.area_m2(ring) * (-1 if index in self.holes else 1)
            for index, ring in enumerate(self.parts)
        )

    def contains(self, point: Point) -> bool:
        """Whether this is an area with the point inside it."""
        return self.kind == "area" and sum(geodesy.encloses(r, point) for r in self.parts) % 2 == 1

    @cached_property
    def fingerprint(self) -> str:
        """The same for the same feature, whichever format it has been through."""
        return fingerprint(self.kind, self.parts, self.name, self.notes)


def fingerprint(kind: Kind, parts: Iterable[Iterable[Point]], name: str, notes: str) -> str:
    digest = hashlib.blake2b(digest_size=16)
    words = (unicodedata.normalize("NFC", text).split() for text in (name, notes))
    # It is stored, and what `repr` escapes differs between versions of Python.
    digest.update(ascii((kind, *words)).encode())
    for part in parts:
        spots = [(round(y * 1e7), round(x * 1e7), round(t) if t else 0) for y, x, _, t in part]
        if kind == "area":
            spots.sort()  # formats disagree on which way a ring runs
        digest.update(repr([spot for spot, _ in groupby(spots)]).encode())
    return digest.hexdigest()


def checked_point(
    lat: float, lon: float, altitude: float | None = None, time: float | None = None
) -> Point | None:
    """None if the place is impossible. An impossible altitude or time is only left out."""
    if not geodesy.on_earth(lat, lon):
        return None
    return Point(
        lat,
        lon,
        altitude if altitude is not None and abs(altitude) < 1e9 else None,
        time if time is not None and _TIMES[0] <= time <= _TIMES[1] else None,
    )


def read_colour(value: object) -> str:
    """ "#rrggbb" from hex digits or a plain name, and "" from anything else."""
    if not (text := value.strip().lower() if isinstance(value, str) else ""):
        return ""
    if match := re.fullmatch(r"#?([0-9a-f]{6})", text):
        return f"#{match[1]}"
    if re.fullmatch(r"#[0-9a-f]{3}", text):
        return "#" + "".join(digit * 2 for digit in text[1:])
    return COLOURS.get(text.removeprefix("dark"), "")
