"""Tells the kinds of line apart. It is light to import, as every dropped file is offered here."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import PurePath
from typing import Literal

from live_objects import decode_text
from plugins.feed.names import names_identifier
from plugins.feed.reading.cells import IDENTIFIER

Format = Literal["nmea", "json", "pairs", "delimited"]

_CLOCK = r"(?:\d{1,4}[-/.]\d\d?[-/.]\d{1,4}[T ])?\d\d?:\d\d:\d\d(?:[.,]\d{1,9})?Z?"
CLOCK_PREFIX = re.compile(rf"\[({_CLOCK})\] ?|({_CLOCK})(?: -> |:? (?=[^\W\d]\w{{0,63}}[:=]))")
_NMEA = re.compile(r"\$[A-Z][A-Z0-9]{3,5},.{0,250}\*[0-9A-Fa-f]{2}")
_PAIR = re.compile(r">?[^\W\d][\w./%°()\[\] -]{0,63}[:=] ?(?:[-+.]?\d|[^\W\d]+[,;\s]+\w+[:=])")
_BARE_CELL = re.compile(r"[,;\t]\s*[-+.\d][^:=]*?(?:[\t;]|$)")
_NUMERIC = re.compile(r"[-+−]?[.,]?\d[-+\d.,:/eETZ]*|[AP]M")
_TIMED = re.compile(r"(?:^|[,;\t\"_ ])(?:time|timestamp|datetime|t|ts|millis)\b", re.I)
_IDENTIFIER = re.compile(IDENTIFIER)
_CLOCK_OR_EPOCH = re.compile(r"\d:\d\d|^1\d{18}$")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a]")
_LOG_SUFFIXES = (".csv", ".tsv", ".dat", ".txt", ".log", ".lvm", ".asc", "")


def format_of(line: str) -> Format | None:
    """What kind of readings the line could hold, if any."""
    line = line.strip()[:2000]
    if line.startswith(("#", "//", "```")):
        return None
    if _NMEA.search(line):
        return "nmea"
    if line.startswith("{"):
        return "json"
    if _PAIR.match(line) and (line.count(":") + line.count("=") > 1 or not _BARE_CELL.search(line)):
        return "pairs"
    return "delimited" if re.search(r"\d", line) else None


def commonest_format(lines: Sequence[str]) -> Format | None:
    """The kind of most lines, leaving aside the first ones, which may be metadata."""
    formats = [kind for line in lines if (kind := format_of(line))]
    counts = Counter(formats[len(formats) // 2 :])
    if 4 * counts["nmea"] > counts.total():  # the rest are sentences that were cut short
        return "nmea"
    return counts.most_common(1)[0][0] if counts else None


def fits(name: str, head: bytes) -> float:
    """How likely it is that a file which starts like this is a sensor log."""
    suffix = PurePath(name).suffix.lower()
    text = decode_text(head)[0]
    if len(_CONTROL.findall(text.rstrip("\0"))) > len(text) / 30:
        return 0.0
    lines = [line for line in text.split("\n") if line.strip()][:400]
    lines = [line[found.end() :] if (found := CLOCK_PREFIX.match(line)) else line for line in lines]
    kind = commonest_format(lines)
    if kind == "nmea" or suffix == ".nmea":
        return 0.9
    if suffix in (".jsonl", ".ndjson"):
        return 0.7
    if kind == "json" or re.match(r"\s*\[\s*\{", text):
        flat = '"geometry"' not in text and (len(lines) > 1 or text.lstrip().startswith("["))
        return 0.7 if flat and _TIMED.search(text[:2000]) else 0.3 * flat
    if kind is None or suffix not in _LOG_SUFFIXES:
        return 0.0
    body = lines[len(lines) // 2 :][:50]
    separators = r"[,;\t|\s\"]+" if kind == "delimited" else r"[,;\t|\s:=]+"
    tokens = [token for line in body for token in re.split(separators, line[:2000]) if token]
    share = sum(bool(_NUMERIC.fullmatch(token)) for token in tokens) / max(1, len(tokens))
    if kind == "pairs":
        return 0.7 if share >= 0.3 and len(lines) > 2 else 0.0
    timed = suffix in (".csv", ".tsv") and any(map(_TIMED.search, lines[:3]))
    if suffix in (".csv", ".tsv") and not timed and _is_list(lines[0], tokens):
        return 0.1
    return 0.7 if share > 0.6 or (timed and share >= 0.5) else 0.1


def _is_list(header: str, tokens: Sequence[str]) -> bool:
    """Whether these are badges, phone numbers and the like, with no clock among them."""
    if any(map(_CLOCK_OR_EPOCH.search, tokens)):
        return False
    names = re.split(r"[,;\t|]", header[:2000])
    return all(map(names_identifier, names)) or any(map(_IDENTIFIER.fullmatch, tokens))
