"""Tells the kinds of line apart."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Literal

Format = Literal["nmea", "json", "pairs", "delimited"]

_NMEA = re.compile(r"\$[A-Z][A-Z0-9]{3,5},.{0,250}\*[0-9A-Fa-f]{2}")
_PAIR = re.compile(r">?([^\W\d][\w./%°()\[\] -]{0,63})[:=]\s*(?:[-+.]? ?\d|[^\W\d]+[,;\s]+\w+[:=])")
_BARE_CELL = re.compile(r"[,;\t]\s*[-+.\d][^:=]*?(?:[\t;]|$)")
_WORDY_DATE = re.compile(r"[^:=]* \d\d?:\d\d(?::\d\d| ?[AP]M|[^:=]*[,;\t]\s*[-+.\d])")


def format_of(line: str) -> Format | None:
    """What kind of readings the line could hold, if any."""
    line = line.strip()[:2000]
    if line.startswith(("#", "//", "```")):
        return None
    if _NMEA.search(line):
        return "nmea"
    if line.startswith("{"):
        return "json"
    if _PAIR.match(line) and not _WORDY_DATE.match(line):
        several = line.count(":") + line.count("=") > 1
        if several or not _BARE_CELL.search(line):
            return "pairs"
    return "delimited" if re.search(r"\d", line) else None


def commonest_format(lines: Sequence[str]) -> Format | None:
    """The kind of most lines, leaving aside the first ones, which may be metadata."""
    formats = [kind for line in lines if (kind := format_of(line))]
    counts = Counter(formats[len(formats) // 2 :])
    if 4 * counts["nmea"] > counts.total():  # the rest are sentences that were cut short
        return "nmea"
    return counts.most_common(1)[0][0] if counts else None
