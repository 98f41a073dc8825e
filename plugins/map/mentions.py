"""Positions in running text, such as a radio call. Only what can hardly be anything else counts."""

import re
from contextlib import suppress
from typing import NamedTuple

from live_objects import MusterError
from plugins.map.coordinates import parse_place
from plugins.map.geodesy import Point

_MOST = 5
_ANGLE = r"\d{1,5}(?:[.,]\d+)?(?:[°'′’\"″ -]{1,2}\d\d?(?:[.,]\d+)?){0,2}[°'′’\"″]?"
_FORMS = (
    r"\d\d? ?[C-X] ?[A-Z]{2} ?(?:\d{3,5} \d{3,5}|\d{6,10})",
    r"\d\d? ?[C-X] \d{6,7} ?m?E?[ ,]+\d{7} ?m?N?",
    rf"N(?:orth)? ?{_ANGLE}[ ,]+[EW](?:[ae]st)? ?{_ANGLE}",
    rf"S(?:outh)? ?{_ANGLE}[ ,]+[EW](?:[ae]st)? ?{_ANGLE}",
    rf"{_ANGLE} ?[NS](?:[ou]{{1,2}}r?th)?[ ,]+{_ANGLE} ?[EW](?:[ae]st)?",
    r"[-−+]?\d\d?\.\d{3,}°?[ ,;/]+[-−+]?\d{1,3}\.\d{3,}°?",
    r"(?-i:[A-Z]{2}) ?(?:\d{3,5} \d{3,5}|\d{6,10})",
)
_DATUM = re.compile(  # ED is also an MGRS square
    r"\b((?:WGS|NAD|ETRS|OSGB|AGD|GDA|NZGD|SAD)[ -]?(?:\d\d|\d{4})|ED[ -]?(?:50|1950(?! \d{4})))\b",
    re.IGNORECASE,
)
_POSITION = re.compile(rf"(?<![\w.−-])(?:{'|'.join(_FORMS)})(?!\w|\.\d)", re.IGNORECASE)


class Mention(NamedTuple):
    text: str
    point: Point


def mentions_in(text: str, near: Point | None = None) -> list[Mention]:
    """With `near`, a grid reference may lack its zone.

    One datum holds for all. Of several, each position needs its own, or none can be trusted.
    """
    datums, positions = _DATUM.findall(text), _POSITION.findall(_DATUM.sub(";", text))
    if len({re.sub(r"\W", "", each.upper()) for each in datums}) < 2:
        datums = (datums[:1] or [""]) * len(positions)
    if len(datums) != len(positions):
        return []
    found = []
    for position, datum in list(zip(positions, datums, strict=True))[:_MOST]:
        words = f"{position.strip()} {datum}".strip()
        with suppress(MusterError):
            found.append(Mention(words, parse_place(words, near)))
    return found
