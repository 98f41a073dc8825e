"""Which columns of a CSV hold a place, by their headings."""

import re
from typing import NamedTuple

from live_objects import split_row

_LINES_TRIED = 30
_COLUMNS = 1000
_WORDS = re.compile(r"[A-Z]?[a-zà-ÿ]+|[A-Z]+(?![a-z])")
_FILLERS = {
    "gps",
    "wgs",
    "dd",
    "dms",
    "ddm",
    "dec",
    "decimal",
    "deg",
    "degrees",
    "point",
    "m",
    "ft",
}
_FILLERS |= {"feet", "meters", "metres", "n", "s", "e", "w", "coord", "utm", "in"}
_LAT = {"lat", "latitude", "latitud", "latitudine", "breite", "breitengrad"}
_LON = {"lon", "long", "lng", "longitude", "longitud", "longitudine", "länge", "längengrad"}
_GRIDS = [({"northing"}, {"easting"}), ({"y"}, {"x"})]
_WHOLE = {"coordinates", "coords", "latlon", "latlng", "latlong", "mgrs", "usng", "wkt", "geometry"}
_VAGUE = {"position", "location", "gps", "utm", "coordinate"}
_HEIGHT = {"alt", "altitude", "ele", "elev", "elevation", "z"}
_NAME = {"waypoint", "wpt", "point", "place", "site", "station", "ident", "id"}
_SIDE = re.compile(r"(?i)(?:(?:lat|lo?ng?)\w*?[ _]?)?(?:n[/_]?s|e[/_]?w|ref|dir|hem\w*)")


class Columns(NamedTuple):
    separator: str
    line: int
    titles: list[str]
    place: tuple[int, ...]
    """North and east, or the one column that has both."""
    grid: bool
    sides: dict[int, int]
    """The column that has an axis's N or S, or E or W."""
    signs: dict[int, str]
    """The same, from a heading such as "Longitude (W)"."""
    height: int | None
    feet: bool
    name: int | None
    time: int | None


def find_columns(text: str, separator: str = "") -> Columns | None:
    for number, line in enumerate(text[: 2**16].split("\n")[:_LINES_TRIED]):
        mark = separator or max(",;\t|", key=line.count)
        titles = [title.strip() for title in split_row(line, mark)[:_COLUMNS]]
        if len(titles) > 1 and (columns := columns_among(titles, mark, number)):
            return columns
    return None


def columns_among(titles: list[str], separator: str, line: int) -> Columns | None:
    words = [{word.lower() for word in _WORDS.findall(title)} for title in titles]

    def exactly(names: set[str]) -> int | None:
        cores = (each - _FILLERS or each for each in words)
        return next((index for index, core in enumerate(cores) if core and core <= names), None)

    def roughly(names: set[str], others: set[str]) -> int | None:
        """Such as "Site latitude", if there is only the one."""
        found = [i for i, each in enumerate(words) if each & names and not each & others]
        return found[0] if len(found) == 1 and len(words[found[0]]) <= 4 else None

    both = next((i for i, each in enumerate(words) if each & _LAT and each & _LON), None)
    choices = [
        (exactly(_LAT), exactly(_LON)),
        (roughly(_LAT, _LON), roughly(_LON, _LAT)),
        (exactly(_WHOLE),),
        (both if both is not None and re.match(r"(?i)\W*lat", titles[both]) else None,),
        *((exactly(north), exactly(east)) for north, east in _GRIDS),
        (exactly(_VAGUE),),
    ]
    found = next((each for each in choices if None not in each), ())
    if not (place := tuple(index for index in found if index is not None)):
        return None
    sides = {i: i + 1 for i in place if i + 1 < len(titles) and _SIDE.fullmatch(titles[i + 1])}
    signs = {
        index: letter
        for index, (letter, opposite) in zip(place, (("s", "n"), ("w", "e")), strict=False)
        if words[index] & {letter, "south", "west"} and opposite not in words[index]
    }
    height, named = exactly(_HEIGHT), any(each & {"name", "title", "label"} for each in words)
    unique = [
        f"{title or 'column'} {index + 1}" if not title or title in titles[:index] else title
        for index, title in enumerate(titles)
    ]
    return Columns(
        separator,
        line,
        unique,
        place,
        len(place) == 2 and not words[place[0]] & _LAT,
        sides,
        signs,
        height,
        height is not None and bool(words[height] & {"ft", "feet"}),
        None if named else exactly(_NAME),
        exactly({"time", "timestamp", "date", "datetime", "utc"}),
    )
