"""What a column's heading says: its name, its unit, and whether it is a time or a coordinate."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Literal

from live_objects import is_unit
from plugins.feed import limits

_BRACKETED = re.compile(r"[(\[]([^()\[\]:=]{1,16})[)\]]")
_PLAIN = str.maketrans("（）［］", "()[]", '"')
_TRAILING = re.compile(r"(?: / |, | in )([^\s,()]{1,16})(?= \(|$)")
_TIME_WORDS = frozenset(
    "time timestamp datetime date ts stamp epoch unix unixtime utc elapsed uptime runtime "  # noqa: SIM905
    "millis micros nanos seconds secs zeit zeitstempel datum temps tiempo tempo tijd tid czas "
    "время 时间 時間".split()
)
_QUALIFIERS = frozenset(
    "s sec ms us µs ns min h t abs absolute rel relative local gmt gps log sample sampled "  # noqa: SIM905
    "system host device flight mission boot since start header field at of in".split()
)
_IDENTIFIER_WORDS = frozenset(
    "id phone telephone tel mobile fax badge serial sim imei iccid code zip postcode "  # noqa: SIM905
    "account card barcode ean isbn".split()
)
_LABEL_WORDS = frozenset(
    "room seat part well model bin rack slot bay bed lot batch sku net network".split()  # noqa: SIM905
)
_VERSION_WORDS = frozenset(("version", "ver", "revision", "firmware", "fw"))
_NO_ANGLE = re.compile(r"[mµun]?s|k?m|ft|m/s.*|g")  # a latency, or something lateral
_FORM = r"(?:[ _]?(?:deg\w*|dd|e[67]|n/?s|e/?w)|_i)?"
_LATITUDE = re.compile(rf"(?:.*[ _/.:])?(?:gps)?(?:lat|latitude?|breitengrad){_FORM}", re.I)
_LONGITUDE = re.compile(
    rf"(?:.*[ _/.:])?(?:gps)?(?:lon|lng|long|longitude?|längengrad){_FORM}", re.I
)
_SIDES = re.compile(r"(?:n/?s|e/?w)$", re.I)  # "lat_ns" beside "latitude" holds only the letter
Axis = Literal["lat", "lon"]


def split_heading(heading: str) -> tuple[str, str]:
    """The name and unit in "Speed (m/s)", "Speed [m/s]", "v / m/s" or "Speed, m/s"."""
    text = " ".join(unicodedata.normalize("NFC", heading[:1000]).translate(_PLAIN).split())
    text = re.sub(r"^[A-Z]+=(?=\D)", "", text)  # a keyword that opens the line, not a name
    found = _BRACKETED.search(text)
    if found and found[1].isdigit():  # an index, as in "accel[0]"
        found = None
    if not found and (trailing := _TRAILING.search(text)) and is_unit(trailing[1]):
        found = trailing
    if not found or not (name := text[: found.start()].rstrip() + text[found.end() :]):
        return text[: limits.NAME_CHARS], ""
    return name.strip()[: limits.NAME_CHARS], found[1].strip()


def split_headings(headings: Sequence[str]) -> list[tuple[str, str]]:
    """As `split_heading`, but brackets that tell columns apart, as in "accel[x]", stay."""
    split = list(map(split_heading, headings))
    variants = Counter(name for name, _ in set(split))
    return [
        (f"{name} ({unit})"[-limits.NAME_CHARS :], "")
        if unit and variants[name] > 1
        else (name, unit)
        for name, unit in split
    ]


def words(name: str) -> list[str]:
    """The lower-case words of a name in any style: timeMs, time_ms, "Time (ms)"."""
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def names_time(name: str) -> bool:
    """Whether a column so named holds each row's time. "Time" does; "rise time" does not."""
    if name == "X_Value":  # LabVIEW's
        return True
    if name in ("t", "ms") or name.startswith(("t_", "t ")):
        return set(words(name)) <= _QUALIFIERS
    said = set(words(name))
    return bool(said & _TIME_WORDS) and said <= _TIME_WORDS | _QUALIFIERS


def names_identifier(name: str) -> bool:
    """Whether the digits in a column so named stand for something, and measure nothing."""
    said = words(name)
    return not _IDENTIFIER_WORDS.isdisjoint(said) or said[-1:] in (["no"], ["number"])


@lru_cache(maxsize=limits.COLUMNS)
def names_version(name: str) -> bool:
    """Whether "1.10" in a column so named comes after "1.9"."""
    said = [word for word in words(name) if word not in ("no", "number", "id")]
    return not _VERSION_WORDS.isdisjoint(said[-1:])


@lru_cache(maxsize=limits.COLUMNS)
def names_label(name: str) -> bool:
    """Whether "12A" or "1E3" in a column so named is a code, and not a quantity."""
    labelled = not _LABEL_WORDS.isdisjoint(words(name)[-1:])
    return labelled or names_identifier(name) or names_version(name)


def is_no_angle(unit: str) -> bool:
    """Whether a column in this unit is no coordinate, whatever its name."""
    return bool(_NO_ANGLE.fullmatch(unit))


def distinct(names: Iterable[str], reserved: Iterable[str] = ("time",)) -> list[str]:
    """The names, with a number after each repeat."""
    taken = set(reserved)
    result = []
    for name in names:
        candidate, count = name, 1
        while candidate in taken:
            count += 1
            candidate = f"{name[: limits.NAME_CHARS - 6]} {count}"
        taken.add(candidate)
        result.append(candidate)
    return result


@lru_cache(maxsize=limits.COLUMNS)
def axis_of(name: str) -> Axis | None:
    """Which coordinate a column so named may hold."""
    return "lat" if _LATITUDE.fullmatch(name) else "lon" if _LONGITUDE.fullmatch(name) else None


def coordinates(names: Iterable[str]) -> dict[str, str]:
    """Which columns to call `lat` and `lon`; empty unless there are both."""
    ordered = sorted(
        names, key=lambda name: (name not in ("lat", "lon"), bool(_SIDES.search(name)))
    )
    latitude = next(filter(_LATITUDE.fullmatch, ordered), None)
    longitude = next(filter(_LONGITUDE.fullmatch, ordered), None)
    return {latitude: "lat", longitude: "lon"} if latitude and longitude else {}
