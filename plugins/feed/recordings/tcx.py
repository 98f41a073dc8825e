"""Garmin's TCX: the track points of an activity or a course, read as the file streams by."""

import math
import re
from collections.abc import Iterator
from typing import BinaryIO
from xml.parsers import expat

from live_objects import MusterError
from plugins.feed import limits
from plugins.feed.reading import dates
from plugins.feed.reading.context import ParseContext
from plugins.feed.recordings.clock import WallClock
from plugins.feed.recordings.samples import About, Mark, Sample
from plugins.feed.recordings.text import text_blocks

_CHANNELS = {
    "LatitudeDegrees": ("lat", ""),
    "LongitudeDegrees": ("lon", ""),
    "AltitudeMeters": ("altitude", "m"),
    "DistanceMeters": ("distance", "m"),
    "HeartRateBpm": ("heart_rate", "bpm"),
    "Cadence": ("cadence", "rpm"),
    "RunCadence": ("cadence", "rpm"),
    "Speed": ("speed", "m/s"),
    "Watts": ("power", "W"),
}
_POINTS = ("Trackpoint", "CoursePoint")
_LONE_AMPERSAND = re.compile(r"&(?!#\w+;|(?:amp|lt|gt|quot|apos);|#?\w{0,8}\Z)")
_DEPTH = 64


def parse(file: BinaryIO, size: int, about: About, context: ParseContext) -> Iterator[Sample]:
    handler, parser = _Handler(about, context), expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = handler.start, handler.end
    parser.CharacterDataHandler = handler.texts.append
    parser.EntityDeclHandler = parser.AttlistDeclHandler = _refuse_declaration
    try:
        for index, text in enumerate(text_blocks(file, size)):
            # Strava puts spaces before the declaration.
            parser.Parse(_LONE_AMPERSAND.sub("&amp;", text if index else text.lstrip()))
            yield from handler.take()
        parser.Parse("", True)
    except expat.ExpatError as error:
        context.note(f"The file is cut short or broken at line {error.lineno}; read up to there.")
    yield from handler.take()


def _refuse_declaration(*_: object) -> None:
    raise MusterError("It declares XML entities or defaults, which are unsafe to expand.")


class _Handler:
    def __init__(self, about: About, context: ParseContext) -> None:
        self._about, self._context, self._clock = about, context, WallClock(context)
        self.texts: list[str] = []
        self._open: list[str] = []
        self._point: dict[str, str] | None = None
        self._samples: list[Sample] = []
        self._resumed = False
        self._previous = ""  # the last element to end

    def take(self) -> list[Sample]:
        taken, self._samples = self._samples, []
        return taken

    def start(self, tag: str, _: object) -> None:
        if len(self._open) == _DEPTH:
            raise MusterError(f"Its XML is nested more than {_DEPTH} deep.")
        self._open.append(tag := tag.rpartition(":")[2])
        self.texts.clear()
        if tag in _POINTS:
            self._point = {}
        # A lap carries straight on, but a second track within one follows a pause.
        elif tag in ("Activity", "Course") or tag == self._previous == "Track":
            self._resumed = True

    def end(self, _: str) -> None:
        self._previous = tag = self._open.pop()
        text = "".join(self.texts).strip()[: limits.LINE_CHARS]
        self.texts.clear()
        if self._point is None:
            if tag == "Name" and self._open[-1:] == ["Course"]:
                self._about.name = text
        elif tag in _POINTS:
            self._add(tag, self._point)
            self._point = None
        elif text and len(self._point) < limits.COLUMNS:
            self._point[self._open[-1] if tag == "Value" else tag] = text

    def _add(self, tag: str, point: dict[str, str]) -> None:
        stamp = dates.stamp(when, False) if (when := point.pop("Time", "")) else None
        values: dict[str, float | str] = {}
        for key, text in point.items():
            name, unit = _CHANNELS.get(key, (key, ""))
            try:
                values[name] = float(text.replace(",", "."))
            except ValueError:
                values[name] = text
            if unit:
                self._about.units[name] = unit
        if tag == "Trackpoint":
            self._samples.append(Sample(stamp and self._clock.utc(stamp), values, self._resumed))
            self._resumed = False
            return
        lat, lon = values.get("lat", math.nan), values.get("lon", math.nan)
        if isinstance(lat, float) and isinstance(lon, float):
            notes = point.get("Notes") or point.get("PointType", "")
            self._about.marks.append(Mark(point.get("Name", ""), lat, lon, notes))
