"""Converts between units of one kind, by their exact definitions. No other unit is guessed at."""

from __future__ import annotations

import math
from fractions import Fraction as F
from functools import lru_cache
from typing import NamedTuple

from live_objects._quantities import metric_size


class _Unit(NamedTuple):
    kind: str
    size: F
    zero: F = F(0)


_INCH, _POUND, _GRAVITY = F("0.0254"), F("453.59237"), F("9.80665")
_MILE, _LBF = 63_360 * _INCH, _POUND * _GRAVITY / 1000
_DEFINED = {
    "K": _Unit("K", F(1)),
    "°C ℃ C degC *C": _Unit("K", F(1), F("273.15")),
    "°F ℉ degF *F": _Unit("K", F(5, 9), F("459.67") * F(5, 9)),
    "in": _Unit("m", _INCH),
    "ft": _Unit("m", 12 * _INCH),
    "yd": _Unit("m", 36 * _INCH),
    "mi": _Unit("m", _MILE),
    "nmi NM": _Unit("m", F(1852)),
    "mph": _Unit("m/s", _MILE / 3600),
    "kph": _Unit("m/s", F(1000, 3600)),
    "kn kt kts": _Unit("m/s", F(1852, 3600)),
    "lb": _Unit("g", _POUND),
    "oz": _Unit("g", _POUND / 16),
    "lbf": _Unit("N", _LBF),
    "kgf": _Unit("N", _GRAVITY),
    "psi": _Unit("Pa", _LBF / _INCH**2),
    "atm": _Unit("Pa", F(101_325)),
    "Torr": _Unit("Pa", F(101_325, 760)),
    "mmHg": _Unit("Pa", F("133.322387415")),
    "inHg": _Unit("Pa", F("133.322387415") * 1000 * _INCH),
    "° deg": _Unit("rad", F(math.pi) / 180),
    "m³ m3": _Unit("L", F(1000)),
    "rpm RPM": _Unit("Hz", F(1, 60)),
}
_UNITS = {name: unit for names, unit in _DEFINED.items() for name in names.split()}
_MULTIPLES = {"bar": ("Pa", 100_000), "Wh": ("J", 3600)}
_COMMON = (
    "°C °F K mm cm m km in ft mi nmi m/s km/h mph kn g kg lb N kN lbf kgf Pa hPa kPa MPa mbar bar "
    "psi atm inHg ms s min h mV V kV mA A W kW MW J kJ Wh kWh Hz kHz rpm ° rad mL L m³ L/s L/min "
    "m³/h g/s kg/s kg/h lb/s"
)


@lru_cache(1024)
def conversion(own: str, wanted: str) -> tuple[float, float] | None:
    """What to multiply by, and then to add. None if the two are not of one kind."""
    old, new = _unit(own), _unit(wanted)
    if not own or old.kind != new.kind:
        return None
    return float(old.size / new.size), float((old.zero - new.zero) / new.size)


def other_units(own: str) -> list[str]:
    """The usual units that `own` can be converted to."""
    return [each for each in _COMMON.split() if conversion(own, each) not in (None, (1, 0))]


def _unit(text: str) -> _Unit:
    top, per, bottom = text.partition("/")
    if per and "/" not in bottom:
        above, below = _unit(top), _unit(bottom)
        return _Unit(f"{above.kind}/{below.kind}", above.size / below.size)
    if text in _UNITS:
        return _UNITS[text]
    base, size = metric_size(text)
    kind, times = _MULTIPLES.get(base, (base, 1))
    return _Unit(kind, size * times)
