"""What the fields of MAVLink's messages mean: their scale, their unit, and their "unknown"."""

import re
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

from plugins.feed.sources.extras import require

_UNITS = {  # how many of each make one of the plain unit
    "degE7": (1e7, "°"),
    "degE5": (1e5, "°"),
    "cdeg": (100, "°"),
    "deg": (1, "°"),
    "deg/2": (0.5, "°"),
    "deg/s": (1, "°/s"),
    "ddeg/s": (10, "°/s"),
    "cdeg/s": (100, "°/s"),
    "mrad/s": (1000, "rad/s"),
    "cdegC": (100, "°C"),
    "degC": (1, "°C"),
    "mm": (1000, "m"),
    "cm": (100, "m"),
    "dm": (10, "m"),
    "dam": (0.1, "m"),
    "mm/s": (1000, "m/s"),
    "cm/s": (100, "m/s"),
    "dm/s": (10, "m/s"),
    "m/s*5": (5, "m/s"),
    "m/s/s": (1, "m/s²"),
    "mG": (1000, "g"),
    "mgauss": (1000, "gauss"),
    "mV": (1000, "V"),
    "cV": (100, "V"),
    "mA": (1000, "A"),
    "cA": (100, "A"),
    "d%": (10, "%"),
    "c%": (100, "%"),
    "ds": (10, "s"),
    "cs": (100, "s"),
    "hJ": (0.01, "J"),
}
_UNMARKED = {"voltages_ext": "0"}  # only its description says so


class Field(NamedTuple):
    name: str
    unit: str
    per_unit: float
    unknown: float | None


def dialect() -> Any:
    """ArduPilot's, which holds the common messages that PX4 sends. It reads versions 1 and 2."""
    return require("pymavlink.dialects.v20.ardupilotmega", "mavlink", "MAVLink")


@cache
def fields() -> dict[str, list[Field]]:
    """By message. The generated classes lack the multipliers and the marks for unknown."""
    return _defined(Path(dialect().__file__).with_suffix(".xml"))


def _defined(path: Path) -> dict[str, list[Field]]:
    root, found = ElementTree.parse(path).getroot(), dict[str, list[Field]]()
    for include in root.iter("include"):
        found |= _defined(path.with_name(include.text or ""))
    for message in root.iter("message"):
        found[message.attrib["name"]] = [_field(each.attrib) for each in message.iter("field")]
    return found


def _field(about: dict[str, str]) -> Field:
    per_unit, unit = _UNITS.get(given := about.get("units", ""), (1, given))
    over, _, under = about.get("multiplier", "1").partition("/")
    per_unit *= float(under or 1) / float(over)
    mark = about.get("invalid", _UNMARKED.get(about["name"], ""))
    return Field(about["name"], unit, per_unit, _unknown(mark.strip("[]")))


def _unknown(mark: str) -> float | None:
    if largest := re.fullmatch(r"(U?)INT(\d+)_MAX", mark):
        return float(2 ** (int(largest[2]) - (not largest[1])) - 1)
    with suppress(ValueError):
        return float.fromhex(mark) if mark.startswith("0x") else float(mark)
    return None
