"""Garmin's FIT: the records of an activity or a course, and its named points."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, BinaryIO

import fitdecode

from live_objects import report_progress, wording
from plugins.feed.reading.context import ParseContext
from plugins.feed.recordings.samples import About, Mark, Sample

_EPOCH_S = 631_065_600  # the last day of 1989
_FIRST_DATE = 0x10000000  # a smaller stamp counts from when the device was switched on
_SEMICIRCLE = 180 / 2**31
_AXES = {"position_lat": "lat", "position_long": "lon"}
_READINGS = {"hrv", "hr", "lap", "length", "monitoring", "gps_metadata", "accelerometer_data"}
_FRAMES_JUDGED = 1500


def _frames(file: BinaryIO | bytes) -> Iterator[Any]:
    yield from fitdecode.FitReader(
        file,
        processor=None,
        check_crc=fitdecode.CrcCheck.READONLY,
        error_handling=fitdecode.ErrorHandling.IGNORE,
    )


def has_positions(head: bytes) -> bool:
    """Whether its records have room for one, since the first fix may be a long way in."""
    with suppress(Exception):  # the head ends in the middle of a frame
        for frame, _ in zip(_frames(head), range(_FRAMES_JUDGED), strict=False):
            defines = frame.frame_type == fitdecode.FIT_FRAME_DEFINITION
            if defines and any(each.name in _AXES for each in frame.field_defs):
                return True
    return False


def _messages(file: BinaryIO, size: int, context: ParseContext) -> Iterator[Any]:
    try:
        for count, frame in enumerate(_frames(file)):
            if count % 256 == 0:
                report_progress(file.tell(), size)
            if frame.frame_type == fitdecode.FIT_FRAME_DATA:
                yield frame
            elif frame.frame_type == fitdecode.FIT_FRAME_CRC and not frame.matched:
                context.note("Its checksum is wrong, so some values may be damaged.")
    except Exception:  # besides its own errors, fitdecode asserts and indexes
        context.note("The file is cut short or damaged; read up to there.")


def parse(file: BinaryIO, size: int, about: About, context: ParseContext) -> Iterator[Sample]:
    unread: set[str] = set()
    paused, first = False, True
    for message in _messages(file, size, context):
        if message.name == "record":
            values = _values(message, about.units, unread)
            stamp = values.pop("timestamp", None)
            if isinstance(stamp, float) and first:
                first, about.relative = False, stamp < _FIRST_DATE
            dated = isinstance(stamp, float) and about.relative == (stamp < _FIRST_DATE)
            time = float(stamp or 0) + _EPOCH_S * (not about.relative) if dated else None
            yield Sample(time, values, paused)
            paused = False
        elif message.name in ("event", "course", "course_point", "location"):
            values = _values(message, {}, set())
            name, lat, lon = str(values.get("name", "")), values.get("lat"), values.get("lon")
            if message.name == "course":
                about.name = name
            elif isinstance(lat, float) and isinstance(lon, float):
                about.marks.append(Mark(name, lat, lon, str(values.get("type", ""))))
            elif values.get("event") == "timer":
                paused |= str(values.get("event_type")).startswith("stop")
        elif message.name in _READINGS:
            unread.add(f"{message.name} messages")
    if unread:
        context.note(f"Left out: {wording.listing(sorted(unread), most=8)}.")


def _values(message: Any, units: dict[str, str], unread: set[str]) -> dict[str, float | str]:
    values: dict[str, float | str] = {}
    for each in message.fields:
        name, value = str(each.name), each.value
        if value is None:
            continue
        if name.startswith("unknown_"):
            unread.add("fields that its maker has not published")
        elif not isinstance(value, int | float | str):
            unread.add(wording.one_line(name)[:40])
        elif name in _AXES and not isinstance(value, str):
            values[_AXES[name]] = round(value * _SEMICIRCLE, 8)
        # An enhanced field is the plain one with more range.
        elif (plain := name.removeprefix("enhanced_")) != name or name not in values:
            values[plain] = value if isinstance(value, str) else round(float(value), 9)
            if each.units and isinstance(each.units, str):
                units[plain] = {"C": "°C", "percent": "%", "watts": "W"}.get(each.units, each.units)
    return values
