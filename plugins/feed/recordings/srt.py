"""The subtitles that a DJI drone writes beside its video. Its models spell a cue in three ways:

[iso : 100] [latitude: 41.42] [longitude: 2.23] [rel_alt: 1.3 abs_alt: 132.8]
HOME(149.02,-20.25) 2017.08.05 14:11:51 GPS(149.02,-20.25,16) BAROMETER:1.9 ISO:100
F/2.8, SS 320, ISO 100, GPS (8.65, 49.88, 19), D 23.2m, H 15.7m, H.S 0.5m/s
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import BinaryIO

from live_objects import MusterError, read_quantity
from plugins.feed import limits
from plugins.feed.reading import dates
from plugins.feed.reading.context import ParseContext
from plugins.feed.recordings.clock import WallClock
from plugins.feed.recordings.samples import About, Sample
from plugins.feed.recordings.text import text_blocks

_CUE = re.compile(r"(?m)^(?:\d+[ \t]*\n)?(\d\d?):(\d\d):(\d\d)[,.](\d{1,3}) *--> .*$")
_STAMP = re.compile(
    r"\b(\d{4})[-./](\d\d?)[-./](\d\d?) (\d\d?:\d\d:\d\d)(?:[,.:](\d{3})(?:,(\d+))?)?"
)
_TAG = re.compile(r"</?font[^<>]*>")
_FIELD = re.compile(
    r"\b([A-Za-z][\w.]{0,30}+)(?:"
    r" ?\(([^()]{0,80})\)"  # GPS(1, 2, 3)
    r"| ?: ?(?![A-Za-z][\w.]* ?:)([^\s,\[\]]+)"  # iso : 100
    r"|[ /]([-+]?\d[^\s,\[\]]*))"  # H 15.7m
)
_FRACTION = re.compile(r"1/(\d+\.?\d*)")
_NAMES = {
    "latitude": "lat",
    "longitude": "lon",
    "longtitude": "lon",
    "abs_alt": "altitude",
    "rel_alt": "height",
    "h": "height",
    "d": "distance",
    "h.s": "speed",
    "v.s": "climb",
    "f": "fnum",
    "ss": "shutter",
    "srtcnt": "frame",
    "framecnt": "frame",
}
_IN_METRES = ("altitude", "height", "barometer")
_CUE_CHARACTERS = 4_000
_Field = tuple[str, str, str, str]


def parse(file: BinaryIO, size: int, about: About, context: ParseContext) -> Iterator[Sample]:
    if context.option("axes") not in ("", "lon-lat", "lat-lon"):
        raise MusterError("--axes is lon-lat or lat-lon.")
    clock, start_s, first = WallClock(context), None, True

    @lru_cache(1024)  # most of a cue's fields are as in the one before
    def read(fields: str) -> dict[str, float | str]:
        values: dict[str, float | str] = {}
        for field in _FIELD.findall(fields):
            values |= read_one(field)
        return values

    @lru_cache(1024)  # some models put no brackets between them
    def read_one(field: _Field) -> dict[str, float | str]:
        return _values(field, about.units, context)

    for at_s, text in _cues(file, size, context):
        if found := _STAMP.search(text):
            text = text[: found.start()] + " " + text[found.end() :]
            year, month, day, time, milli, micro = found.groups("")
            fraction = f".{milli}{micro:0>3}" if milli else ""
            if stamp := dates.stamp(f"{year}-{month}-{day} {time}{fraction}", False):
                start_s = clock.utc(stamp) - at_s
        if first and start_s is None:
            about.relative = True
            context.note("It gives no date, so times are seconds into the video.")
        first = False
        values: dict[str, float | str] = {}
        for some in map(read, _TAG.sub(" ", text).split("]")):
            values |= some
        if values:
            yield Sample(round(at_s + (0 if about.relative else start_s or 0), 6), values)


def _cues(file: BinaryIO, size: int, context: ParseContext) -> Iterator[tuple[float, str]]:
    """Each one's seconds into the video, and its text."""
    rest = ""
    for block in text_blocks(file, size):
        text = rest + block
        heads = list(_CUE.finditer(text))
        for head, following in pairwise(heads):
            yield _start_s(head), text[head.end() : following.start()][:_CUE_CHARACTERS]
        rest = text[heads[-1].start() :][: limits.LINE_CHARS] if heads else ""
    if last := _CUE.match(rest):
        text = rest[last.end() :][:_CUE_CHARACTERS].rstrip("\0\x1a")
        if text.endswith("\n") or text.rstrip().endswith((">", "]", "m/s")):
            yield _start_s(last), text
        else:  # half a number would be a wrong one
            context.note("The file ends in the middle of a line, whose last value is left out.")
            yield _start_s(last), re.sub(r"[^\s,\[\]:(]+\Z", "", text)


def _start_s(head: re.Match[str]) -> float:
    hours, minutes, seconds, milli = map(int, head.groups())
    return hours * 3600 + minutes * 60 + seconds + milli / 1000


def _values(field: _Field, units: dict[str, str], context: ParseContext) -> dict[str, float | str]:
    values: dict[str, float | str] = {}

    def put(name: str, cell: str) -> None:
        try:
            values[name] = float(cell)
        except ValueError:
            if (part := _FRACTION.fullmatch(cell)) and float(part[1]):
                values[name], units[name] = 1 / float(part[1]), "s"
            elif name in _IN_METRES and (found := read_quantity(cell.lower())):
                values[name] = found[0] * (0.3048 if found[1] == "ft" else 1)
            elif found := read_quantity(cell, unit=units.get(name, "")):
                values[name] = found[0]
                units.setdefault(name, found[1])
            elif cell.lower() != "n/a":
                values[name] = cell

    key, group, after_colon, after_space = field
    name = _NAMES.get(key := key.lower(), key)
    cells = [cell.strip() for cell in group.split(",")]
    if len(cells) == 1:
        if cell := cells[0] or after_colon or after_space:
            put(name, cell)
    else:
        names = [f"{name}_{index}" for index in range(1, len(cells) + 1)]
        if name in ("gps", "rtk"):
            metres = cells[-1][-1:] in ("M", "m")
            names[:3] = *_axes(cells, context), "gps_altitude" if metres else "satellites"
            cells[-1] = cells[-1].lower()
        elif name == "home":
            names[:2] = (f"home_{axis}" for axis in _axes(cells, context))
        for each, cell in zip(names, cells, strict=False):
            put(each, cell)
    units.update((name, "m") for name in _IN_METRES if name in values)
    return values


def _axes(cells: list[str], context: ParseContext) -> list[str]:
    """Longitude comes first, but on the Matrice, which also writes M after a third number."""
    if order := context.option("axes") or context.guesses.get("axes"):
        return order.split("-")
    first, second = (abs((read_quantity(cell) or (0,))[0]) for cell in cells[:2])
    matrice = cells[-1][-1:] in ("M", "m")
    order = "lat-lon" if second > 90 or (matrice and first <= 90) else "lon-lat"
    if first or second:  # 0, 0 says nothing
        context.guesses["axes"] = order
        if max(first, second) <= 90:
            word, other = ("latitude", "lon-lat") if matrice else ("longitude", "lat-lon")
            context.note(f"GPS(…) was read with the {word} first (--axes {other} swaps them).")
    return order.split("-")
