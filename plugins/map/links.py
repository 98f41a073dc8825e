"""The coordinates in a link: a geo: URI, or the address of an online map."""

import re
from urllib.parse import unquote, unquote_plus

from plugins.map.plus_codes import PLUS_CODE

LINK = re.compile(r"(?i)\s*(?:geo:\S*[?;]|geo:[-\d.]+,[-\d.]+,|\w+://|[a-z][\w.-]+\.[a-z]{2,}/)")
_N = r"([-+]?\d+(?:\.\d+)?)"
_PAIR = rf"{_N} ?[,~] *{_N}(?![\d.])"
_WORDS = r"(?:loc:)?([^&#/(]*\d[^&#/(]*)"
# Where the place may be, the pin before the middle of the view. One group is text to be read.
_PLACES = [
    rf".*!3d{_N}!4d{_N}",
    rf"[?&]mlat={_N}&mlon={_N}",
    rf"[?&#](?:q|query|destination|daddr|coordinate|marker)={_WORDS}",
    rf"(?:/place|/search|plus\.codes)/(?!@){_WORDS}",
    rf"^geo:{_PAIR}",
    rf"[?&#](?:ll|sll|center|cp)={_PAIR}",
    rf"[?&#]lat={_N}&(?:lon|lng)={_N}",
    rf"/@{_PAIR}",
    rf"[#&]map=[\d.]+/{_N}/{_N}",
]
_LONGITUDE_FIRST = re.compile(r"(?i)\byandex\.|\b2gis\.")
_OTHER_DATUM = re.compile(r"(?i)\b(?:baidu|amap|qq)\.com|;crs=(?!wgs84)")


def places_in(link: str) -> list[str]:
    """Each text in it that may be its place, the likeliest first. It is never opened."""
    if _OTHER_DATUM.search(link):
        raise ValueError("its coordinates are not in WGS 84")
    found, link = [], re.sub("(?i)%2C|%7E", ",", link.strip())
    for pattern in _PLACES:
        if not (match := re.search(pattern, link, re.IGNORECASE)):
            continue
        if len(parts := match.groups()) == 1:  # + is a space, but for the one in a plus code
            if PLUS_CODE.fullmatch(code := unquote(parts[0])):
                found.append(code)
            elif re.search("[.,°]", words := unquote_plus(parts[0])):  # "12 34" is a search
                found.append(words)
        elif any(map(float, parts)):  # geo:0,0?q= asks for a search
            found.append(", ".join(parts[::-1] if _LONGITUDE_FIRST.search(link) else parts))
    return found
