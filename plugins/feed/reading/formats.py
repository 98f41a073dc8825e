"""Judges whether a file is a sensor log. Every dropped file is offered here."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePath

from live_objects import decode_text, read_coordinate
from plugins.feed.names import names_identifier
from plugins.feed.reading.cells import IDENTIFIER, is_number
from plugins.feed.reading.line_forms import plain_line
from plugins.feed.reading.line_kinds import commonest_format
from plugins.feed.reading.pairs import TAG, are_labelled

_NUMERIC = re.compile(r"[-+−]?[.,]?\d[-+\d.,:/eETZ]*|[AP]M|0[xX][\da-fA-F]+")
_TIMED = re.compile(r"(?:^|[,;\t\"_ ])(?:time|timestamp|datetime|t|ts|millis)\b", re.I)
_IDENTIFIER = re.compile(IDENTIFIER)
_CLOCK_OR_EPOCH = re.compile(r"\d:\d\d|^1\d{18}$")
_CONTROLS = re.compile(r"(?<=[^\n\x00])[\x00-\x08\x0e-\x1a]+(?=[^\n\x00])")  # within a line
_ADDED = re.compile(rf"log time|{TAG}=[^,]*")
_LOG_SUFFIXES = (".csv", ".tsv", ".dat", ".txt", ".log", ".lvm", ".asc", "")


def fits(name: str, head: bytes) -> float:
    """How likely it is that a file which starts like this is a sensor log."""
    suffix = PurePath(name).suffix.lower()
    text = decode_text(head)[0]
    lines = [plain_line(line[:2000]) for line in [x for x in text.split("\n") if x.strip()][:400]]
    kind = commonest_format(lines)
    if kind == "nmea":  # which a receiver may mix with its own binary messages
        return 0.9
    if sum(len(run.strip("\0")) or 1 for run in _CONTROLS.findall(text)) > max(2, len(text) / 30):
        return 0.0
    if suffix == ".nmea" or text.startswith("LabVIEW Measurement"):
        return 0.9
    if suffix in (".jsonl", ".ndjson"):
        return 0.7
    if kind == "json" or re.match(r"\s*\[\s*\{", text):
        flat = '"geometry"' not in text and (len(lines) > 1 or text.lstrip().startswith("["))
        return 0.7 if flat and any(map(_TIMED.search, [text[:2000], *lines[:1]])) else 0.3 * flat
    if kind is None or suffix not in _LOG_SUFFIXES:
        return 0.0
    body = [line for line in lines[len(lines) // 2 :] if not line.startswith("#\0")][:50]
    timed = suffix in (".csv", ".tsv") and any(map(_TIMED.search, lines[:3]))
    paired = kind == "pairs" or are_labelled(lines)
    tokens = [token for line in body for token in _tokens(line, paired=paired, timed=timed)]
    share = sum(bool(_NUMERIC.fullmatch(token)) for token in tokens) / max(1, len(tokens))
    if paired:
        return 0.7 if share >= 0.3 and len(lines) > 2 else 0.0
    if suffix in (".csv", ".tsv") and not timed and _is_list(lines[0], tokens):
        return 0.1
    return 0.7 if share > 0.6 or (timed and share >= 0.5) else 0.1


def _tokens(line: str, *, paired: bool, timed: bool) -> Iterator[str]:
    """Its words and numbers. Beside a time, "850 W" or "70.65 E" is just a number."""
    for cell in re.split(r"[,;\t|]", _ADDED.sub("", line)):
        if timed and _is_reading(cell.strip().strip('"').replace('""', '"')):
            yield "0"
        else:
            yield from filter(None, re.split(r"[\s:=]+" if paired else r'[\s"]+', cell))


def _is_reading(cell: str) -> bool:
    return is_number(cell) or any(read_coordinate(cell, axis) for axis in ("lat", "lon"))


def _is_list(header: str, tokens: Sequence[str]) -> bool:
    """Whether these are badges, phone numbers and the like, with no clock among them."""
    if any(map(_CLOCK_OR_EPOCH.search, tokens)):
        return False
    names = re.split(r"[,;\t|]", header[:2000])
    return all(map(names_identifier, names)) or any(map(_IDENTIFIER.fullmatch, tokens))
