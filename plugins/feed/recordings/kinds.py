"""Telling a recording's format by its first bytes, and handing it to its parser."""

import pkgutil
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from live_objects import MusterError, Option, decode_text
from plugins.feed import options
from plugins.feed.reading.context import ParseContext
from plugins.feed.recordings.samples import About, Sample

SUFFIXES = (".fit", ".tcx", ".srt")
OPTIONS = [
    *(option for option in options.LINES if option.name == "zone"),
    Option(
        "axes",
        "Order of coordinates",
        help="Which comes first in a drone's GPS(…)",
        choices=("lon-lat", "lat-lon"),
    ),
]
_HEAD_BYTES = 64 << 10
_SIGNS = {
    "tcx": re.compile(r"\s*(?:<[?!][^<>]*>\s*)*+<(?:\w+:)?TrainingCenterDatabase\b"),
    "srt": re.compile(
        r"(?is)\s*\d+\s+[\d:,.]+ *--> .{0,1500}?(?:\blatitude *:|\b(?:GPS|RTK) ?\(|\[iso *:)"
    ),
}
_PLACED = re.compile(r"(?i)latitude|(?:GPS|RTK) ?\(")


def kind_of(head: bytes) -> str | None:
    if head[8:12] == b".FIT":
        return "fit"
    text = decode_text(head[:4096])[0]
    return next((kind for kind, sign in _SIGNS.items() if sign.match(text)), None)


def fits_feed(name: str, head: bytes) -> float:
    """Above a map's score only if it has no positions, as from a treadmill."""
    if (kind := kind_of(head)) is None:
        return 0.0
    if kind == "fit":
        from plugins.feed.recordings.fit import has_positions

        return 0.75 if has_positions(head) else 0.85
    return 0.75 if _PLACED.search(decode_text(head)[0]) else 0.85


class Recording:
    """`about` and the context's notes are complete once the samples have been read."""

    def __init__(self, path: Path, given: Mapping[str, str] | ParseContext) -> None:
        self._path, self.about = path, About()
        self.context = given if isinstance(given, ParseContext) else ParseContext(given)

    def samples(self) -> Iterator[Sample]:
        with self._path.open("rb") as file:
            if (kind := kind_of(file.read(_HEAD_BYTES))) is None:
                raise MusterError("It is not FIT, TCX, or a DJI drone's SRT.")
            file.seek(0)
            parse = pkgutil.resolve_name(f"plugins.feed.recordings.{kind}:parse")
            yield from parse(file, self._path.stat().st_size, self.about, self.context)
