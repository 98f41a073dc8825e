"""What one file yields: its features, each with a lasting id, and a count of all left out."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from itertools import groupby, repeat
from typing import Any

from live_objects import (
    LimitExceeded,
    MusterError,
    decode_text,
    encoding_notes,
    report_progress,
    wording,
)
from plugins.map import limits
from plugins.map.features import (
    FEWEST_POINTS,
    Feature,
    Kind,
    checked_point,
    fingerprint,
    read_colour,
)
from plugins.map.formats.projection import HOW_TO_NAME_ONE, Projection, is_wgs84
from plugins.map.geodesy import Point, on_earth, wrap_longitude

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_NOT_TEXT = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_UUID = re.compile("[0-9a-f]{32}")
_json = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode


def xml_safe(text: str) -> str:
    """Without the characters that XML or UTF-8 cannot hold."""
    return _NOT_TEXT.sub("", text)


def iso_time(seconds: float) -> str:
    moment = _EPOCH + timedelta(milliseconds=round(seconds * 1000))
    return moment.isoformat(timespec="milliseconds")[:-6].removesuffix(".000") + "Z"


def number(value: object) -> float | None:
    if value is None or type(value) is float:
        return value
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        return None
    try:
        return float(value.replace(",", ".") if isinstance(value, str) else value)
    except (ValueError, OverflowError):
        return None


def check_points(count: int) -> None:
    if count > limits.FILE_POINTS:
        raise LimitExceeded(f"It has more than {limits.FILE_POINTS:,} points. Split it up.")


class ImportResult:
    def __init__(self, encoding: str = "", system: str = "") -> None:
        """What the user gives holds over what the file says."""
        self._encoding, self._chosen_system = encoding, system
        self._projections: dict[str, Projection] = {}
        self._projection: Projection | None = None
        self._no_system = ""
        self.guesses: dict[str, str] = {}
        self.features: list[Feature] = []
        self.photos: dict[str, list[bytes]] = {}  # by feature id
        self._remarks: dict[str, None] = {}
        self._left_out: Counter[tuple[str, str]] = Counter()
        self._ids: Counter[str] = Counter()
        self._points = 0
        self._bad_place = ""

    def decode(self, data: bytes, declared: str = "") -> str:
        return self._decoded(data, declared)[0]

    def encoding_of(self, data: bytes, declared: str) -> str:
        return self._decoded(data, declared)[1]

    def _decoded(self, data: bytes, declared: str) -> tuple[str, str]:
        text, encoding = decode_text(data, self._encoding or declared)
        if not text.isascii():  # which reads the same by any guess
            self.guesses["encoding"] = encoding
        for note in encoding_notes(text, encoding):
            self.remark(note)
        return text, encoding

    def remark(self, text: str) -> None:
        self._remarks[text.rstrip(".")] = None

    def leave_out(self, noun: str, why: str = "", count: int = 1) -> None:
        if count:
            self._left_out[noun, why] += count

    def use_system(self, system: str, missing: str = "") -> None:
        """The coordinate system of the points that follow. `missing` is said if there is none."""
        system = self._chosen_system or system
        self._no_system = "" if system else missing
        if self._no_system:
            self.remark(f"{missing}, so it was read as WGS 84 degrees {HOW_TO_NAME_ONE}")
        if not system or is_wgs84(system):
            self._projection = None
            return
        if system not in self._projections:
            if len(self._projections) == limits.SYSTEMS:
                raise LimitExceeded(f"It uses more than {limits.SYSTEMS} coordinate systems.")
            self._projections[system] = Projection(system)
        self._projection = self._projections[system]

    def point(
        self, lat: object, lon: object, altitude: object = None, time: object = None
    ) -> Point | None:
        """A point from numbers or text as found, or None, counted, if it is nowhere."""
        self._points += 1
        check_points(self._points)
        if self._points % 4096 == 0:
            report_progress(0, 0)
        north, east, up = number(lat), number(lon), number(altitude)
        if north is not None and east is not None:
            if self._projection:
                east, north, up = self._projection.place(east, north, up)
            elif self._no_system and 1000 < max(abs(north), abs(east)) < 1e9:
                # Such a grid's few points near its origin would pass for degrees.
                raise MusterError(
                    f"{self._no_system}, and {east:.0f}, {north:.0f} is not in degrees "
                    f"{HOW_TO_NAME_ONE}."
                )
            east = wrap_longitude(east) if 180 < abs(east) <= 360 else east
            if point := checked_point(north, east, up, None if time is None else self._time(time)):
                return point
        self.nowhere(f"latitude {lat!s:.20}", f"longitude {lon!s:.20}")
        return None

    def plain_line(self, positions: list[Any]) -> list[Point | None] | None:
        """Quickly, if all are sound pairs of east and north. Otherwise None: ask for each point."""
        if set(map(type, positions)) != {list} or set(map(len, positions)) != {2}:
            return None
        lons: Sequence[float]
        lats: Sequence[float]
        lons, lats = zip(*positions, strict=True)
        if {*map(type, lons), *map(type, lats)} != {float}:
            return None
        check_points(self._points + len(positions))
        if self._projection:
            lons, lats = self._projection.places(lons, lats)
        if not all(map(on_earth, lats, lons)):
            return None
        self._points += len(positions)
        # As `Point(lat, lon)`, without a call into Python for each.
        return list(map(tuple.__new__, repeat(Point), zip(lats, lons, repeat(None), repeat(None))))

    def nowhere(self, *written: str) -> None:
        self._bad_place = self._bad_place or wording.one_line(f"{', '.join(written):.80}")
        self.leave_out("point", f"with an impossible position (the first: {self._bad_place})")

    def _time(self, value: object) -> float | None:
        if not isinstance(value, str):
            return number(value)
        if not value.strip():
            return None
        try:
            moment = datetime.fromisoformat(value.strip().upper().replace(" UTC", "Z"))
        except ValueError:
            self.leave_out("time", "not in ISO 8601 form (the points are kept)")
            return None
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()

    def add(
        self,
        kind: Kind,
        parts: Iterable[Sequence[Point | None]],
        *,
        holes: Iterable[int] = (),
        id: object = None,
        colour: object = "",
        properties: Mapping[str, Any] | None = None,
        photos: Sequence[bytes] = (),
        **texts: str,
    ) -> None:
        kept: list[tuple[Point, ...]] = []
        inner, kept_holes, outer_kept = set(holes), set(), False
        for index, part in enumerate(self._mended(parts) if kind == "line" else parts):
            points = list(filter(None, part))
            if kind == "area" and len(points) > 1 and points[0][:2] == points[-1][:2]:
                points.pop()
            whole = len(points) >= FEWEST_POINTS[kind]
            if index not in inner:
                outer_kept = whole
            if whole and outer_kept:
                if index in inner:
                    kept_holes.add(len(kept))
                kept.append(tuple(points))
            elif points:
                self.leave_out("ring", "with under three corners")
        if not kept:
            self.leave_out(f"empty {'track' if kind == 'line' else kind}")
            return
        details: dict[str, Any] = {key: self._text(texts[key], limits.TEXTS[key]) for key in texts}
        details |= {"colour": read_colour(colour), "properties": self._properties(properties or {})}
        mark = fingerprint(kind, kept, details.get("name", ""), details.get("notes", ""))
        uid = self._lasting_id(id, mark)
        feature = Feature(kind, tuple(kept), frozenset(kept_holes), uid, **details)
        vars(feature)["fingerprint"] = mark  # or it would be worked out again
        if kind == "marker" and feature.position[:2] == (0, 0):
            self.remark("A marker is at exactly 0, 0, which often means that there was no fix")
        if feature.point_count > limits.FEATURE_POINTS:
            raise LimitExceeded(
                f"“{feature.name or kind}” has more than {limits.FEATURE_POINTS:,} points. "
                "Split or simplify it."
            )
        if len(self.features) == limits.FEATURES:
            raise LimitExceeded(f"It has more than {limits.FEATURES:,} features. Split it up.")
        self.features.append(feature)
        if photos:
            self.photos[uid] = list(photos[: limits.FEATURE_PHOTOS])

    def _mended(self, parts: Iterable[Sequence[Point | None]]) -> list[list[Point]]:
        """A line's segments, less the points with no fix, and with lone points joined up."""
        segments = [list(filter(None, part)) for part in parts]
        fixes = [[point for point in part if point.lat or point.lon] for part in segments]
        if fixes != segments and _zero_is_no_fix(segments):
            lost = sum(map(len, segments)) - sum(map(len, fixes))
            self.leave_out("point", "at exactly 0, 0, which means no fix", lost)
            segments = fixes
        if len(segments) == 1:
            return segments
        mended = []
        for lone, group in groupby(filter(None, segments), lambda part: len(part) == 1):
            run = list(group)
            if lone and len(run) > 1:
                self.remark("Segments that each held one point were joined")
                run = [[point for [point] in run]]
            mended += run
        return mended

    def _text(self, text: str, limit: int) -> str:
        if not (text := text.strip()):
            return ""
        if len(text) > limit:
            self.leave_out("ending", f"of text over {limit:,} characters")
        return xml_safe(text[:limit])

    def _properties(self, properties: Mapping[str, Any]) -> Mapping[str, Any]:
        try:
            if not properties or len(_json(properties).encode()) <= limits.PROPERTIES_BYTES:
                return properties
        except (ValueError, RecursionError):
            pass
        self.leave_out("set", "of extra properties, too large or malformed")
        return {}

    def _lasting_id(self, given: object, fingerprint: str) -> str:
        """The same on every laptop and at every reading, which is why nothing is doubled."""
        # Only a UUID names a feature beyond its own file: many files have a feature 1.
        uid = given.replace("-", "").lower() if isinstance(given, str) else ""
        if not _UUID.fullmatch(uid):
            uid = fingerprint
        self._ids[uid] += 1
        if self._ids[uid] == 1:
            return uid
        return hashlib.blake2b(f"{uid} {self._ids[uid]}".encode(), digest_size=16).hexdigest()

    def notes(self) -> list[str]:
        """What was read and what was not. Raises if only broken positions were found."""
        if self._bad_place and not self.features:
            raise MusterError(
                f"None of its positions is on Earth (the first: {self._bad_place}). Latitude and "
                "longitude may be swapped, or not in degrees "
                f"{HOW_TO_NAME_ONE}."
            )
        kinds = Counter(feature.kind for feature in self.features)
        found = [wording.count(kinds[kind], kind) for kind in FEWEST_POINTS if kinds[kind]]
        notes = [", ".join(found) or "No features"]
        if lines := [part for f in self.features if f.kind == "line" for part in f.parts]:
            points = wording.count(sum(map(len, lines)), "track point")
            notes.append(f"{points} in {wording.count(len(lines), 'segment')}")
        for (noun, why), count in self._left_out.items():
            notes.append(f"Left out {wording.count(count, noun)} {why}".strip())
        shifts = (note for each in self._projections.values() for note in each.notes())
        return [*notes, *dict.fromkeys(shifts), *self._remarks]


def _zero_is_no_fix(segments: list[list[Point]]) -> bool:
    """It is in a recording, and in a line that is otherwise far from there. A meridian's is not."""
    points = [point for part in segments for point in part]
    others = [point for point in points if point.lat or point.lon]
    if not others or any(point.time is not None for point in points):
        return True
    lats, lons = [point.lat for point in others], [point.lon for point in others]
    extent = max(lats) - min(lats) + max(lons) - min(lons)
    return len(others) > 1 and 5 * extent < abs(lats[0]) + abs(lons[0])
