"""What one file yields: its features, each with a lasting id, and a count of all left out."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any

from live_objects import LimitExceeded, MusterError, decode_text, encoding_notes, wording
from plugins.map import limits
from plugins.map.features import FEWEST_POINTS, Feature, Kind, checked_point, read_colour
from plugins.map.geodesy import Point, wrap_longitude

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_NOT_TEXT = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def xml_safe(text: str) -> str:
    """Without the characters that XML or UTF-8 cannot hold."""
    return _NOT_TEXT.sub("", text)


def iso_time(seconds: float) -> str:
    moment = _EPOCH + timedelta(milliseconds=round(seconds * 1000))
    return moment.isoformat(timespec="milliseconds")[:-6].removesuffix(".000") + "Z"


def number(value: object) -> float | None:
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
    def __init__(self, encoding: str = "") -> None:
        self._encoding = encoding
        self.guesses: dict[str, str] = {}
        self.features: list[Feature] = []
        self.photos: dict[str, list[bytes]] = {}  # by feature id
        self.remarks: list[str] = []
        self._left_out: Counter[tuple[str, str]] = Counter()
        self._ids: Counter[str] = Counter()
        self._points = 0
        self._bad_place = ""

    def decode(self, data: bytes, declared: str = "") -> str:
        text, encoding = decode_text(data, self._encoding or declared)
        if not text.isascii():  # which reads the same by any guess
            self.guesses["encoding"] = encoding
        self.remarks += (note.rstrip(".") for note in encoding_notes(text, encoding))
        return text

    def leave_out(self, noun: str, why: str = "") -> None:
        self._left_out[noun, why] += 1

    def point(
        self, lat: object, lon: object, altitude: object = None, time: object = None
    ) -> Point | None:
        """A point from numbers or text as found, or None, counted, if it is nowhere."""
        self._points += 1
        check_points(self._points)
        north, east = number(lat), number(lon)
        if north is not None and east is not None:
            east = wrap_longitude(east) if abs(east) <= 360 else east
            if point := checked_point(north, east, number(altitude), self._time(time)):
                return point
        self._bad_place = self._bad_place or f"latitude {lat!s:.20}, longitude {lon!s:.20}"
        self.leave_out("point", f"with an impossible position (the first: {self._bad_place})")
        return None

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
        for index, part in enumerate(parts):
            points = [point for point in part if point]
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
        feature = Feature(kind, tuple(kept), frozenset(kept_holes), **details)
        if feature.point_count > limits.FEATURE_POINTS:
            raise LimitExceeded(
                f"“{feature.name or kind}” has more than {limits.FEATURE_POINTS:,} points. "
                "Split or simplify it."
            )
        if len(self.features) == limits.FEATURES:
            raise LimitExceeded(f"It has more than {limits.FEATURES:,} features. Split it up.")
        self.features.append(replace(feature, id=self._lasting_id(id, feature)))
        if photos:
            self.photos[self.features[-1].id] = list(photos[: limits.FEATURE_PHOTOS])

    def _text(self, text: str, limit: int) -> str:
        text = text.strip()
        if len(text) > limit:
            self.leave_out("ending", f"of text over {limit:,} characters")
        return xml_safe(text[:limit])

    def _properties(self, properties: Mapping[str, Any]) -> Mapping[str, Any]:
        try:
            text = json.dumps(properties, ensure_ascii=False, allow_nan=False)
            if len(text.encode()) <= limits.PROPERTIES_BYTES:
                return properties
        except (ValueError, RecursionError):
            pass
        self.leave_out("set", "of extra properties, too large or malformed")
        return {}

    def _lasting_id(self, given: object, feature: Feature) -> str:
        """The same on every laptop and at every reading, which is why nothing is doubled."""
        # Only a UUID names a feature beyond its own file: many files have a feature 1.
        uid = given.replace("-", "").lower() if isinstance(given, str) else ""
        if not re.fullmatch("[0-9a-f]{32}", uid):
            uid = feature.fingerprint
        self._ids[uid] += 1
        if self._ids[uid] == 1:
            return uid
        return hashlib.blake2b(f"{uid} {self._ids[uid]}".encode(), digest_size=16).hexdigest()

    def notes(self) -> list[str]:
        """What was read and what was not. Raises if only broken positions were found."""
        if self._bad_place and not self.features:
            raise MusterError(
                f"None of its positions is on Earth (the first: {self._bad_place}). Latitude and "
                "longitude may be swapped, or not in degrees. Export it as WGS 84."
            )
        kinds = Counter(feature.kind for feature in self.features)
        found = [wording.count(kinds[kind], kind) for kind in FEWEST_POINTS if kinds[kind]]
        notes = [", ".join(found) or "No features"]
        if lines := [part for f in self.features if f.kind == "line" for part in f.parts]:
            points = wording.count(sum(map(len, lines)), "track point")
            notes.append(f"{points} in {wording.count(len(lines), 'segment')}")
        for (noun, why), count in self._left_out.items():
            notes.append(f"Left out {wording.count(count, noun)} {why}".strip())
        return notes + self.remarks
