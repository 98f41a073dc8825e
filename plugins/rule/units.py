"""Units as products of symbols, such as N·s, and the factor between two of one kind."""

import re
from collections import Counter
from fractions import Fraction
from functools import lru_cache

from live_objects import read_quantity

Unit = tuple[tuple[str, int], ...]
"""Symbols with their powers. A pure number has none."""

_DEFINED = {
    "N": ("1000", "g·m/s²"),
    "Pa": ("1", "N/m²"),
    "J": ("1", "N·m"),
    "Nm": ("1", "N·m"),
    "W": ("1", "J/s"),
    "Wh": ("3600", "J"),
    "V": ("1", "W/A"),
    "VA": ("1", "W"),
    "Ah": ("3600", "A·s"),
    "Ω": ("1", "V/A"),
    "Hz": ("1", "1/s"),
    "L": ("0.001", "m³"),
    "bar": ("100000", "Pa"),
    "atm": ("101325", "Pa"),
    "psi": ("1", "lbf/in²"),
    "lbf": ("4.4482216152605", "N"),
    "lb": ("453.59237", "g"),
    "in": ("0.0254", "m"),
    "ft": ("0.3048", "m"),
    "mph": ("0.44704", "m/s"),
    "kph": ("1", "km/h"),
    "kn": ("1852", "m/h"),
}
_MULTIPLIED = ("m", "g", "s", "A", "rad", "mol", "T", "B", "bit", *_DEFINED)
_POWER = re.compile(r"([^\d^⁻²³()]+?)(?:\^?(-?[1-9]))?")
_RAISED = str.maketrans("⁻¹²³⁴⁵⁶⁷⁸⁹", "-123456789")
_HIGHEST_POWER = 9


@lru_cache(1024)
def read(text: str) -> Unit:
    """What is not plainly a product of symbols is one symbol."""
    found: Unit = ()
    for index, part in enumerate(text.translate(_RAISED).split("/")):
        if part.startswith("(") and part.endswith(")"):
            part = part[1:-1]
        for factor in re.split("[·*⋅]", part) if part != "1" else ():
            if not (match := _POWER.fullmatch(factor.strip())):
                return ((text, 1),)
            found += ((match[1], int(match[2] or 1) * (-1 if index else 1)),)
    return product(found)


def product(unit: Unit) -> Unit:
    """With each symbol once."""
    powers = Counter[str]()
    for symbol, power in unit:
        powers[symbol] += power
    return tuple((symbol, power) for symbol, power in powers.items() if power)


def raised(unit: Unit, exponent: float) -> Unit | None:
    powers = [(symbol, float(power * exponent)) for symbol, power in unit]
    if all(power.is_integer() and abs(power) <= _HIGHEST_POWER for _, power in powers):
        return product(tuple((symbol, int(power)) for symbol, power in powers))
    return None


def spell(unit: Unit) -> str:
    if dict(unit) == {"V": 1, "A": 1}:
        return "W"
    above, below = (
        [symbol + _exponent(power * side) for symbol, power in unit if power * side > 0]
        for side in (1, -1)
    )
    if not below:
        return "·".join(above)
    return f"{'·'.join(above) or 1}/" + (below[0] if len(below) == 1 else f"({'·'.join(below)})")


def factor(unit: Unit, wanted: Unit) -> float | None:
    """What to multiply a value by. None if the two measure different things."""
    (size, kind), (wanted_size, wanted_kind) = _in_base_units(unit), _in_base_units(wanted)
    ratio = size / wanted_size
    return float(ratio) if dict(kind) == dict(wanted_kind) and 1e-200 < ratio < 1e200 else None


def _exponent(power: int) -> str:
    return {1: "", 2: "²", 3: "³"}.get(power, f"^{power}")


@lru_cache(1024)
def _in_base_units(unit: Unit) -> tuple[Fraction, Unit]:
    size, found = Fraction(1), list[tuple[str, int]]()
    for symbol, power in unit:
        readings = (read_quantity(f"1 {symbol}", unit=base) for base in _MULTIPLIED)
        multiple, symbol = next((r for r in readings if r and r[1] in _MULTIPLIED), (1.0, symbol))
        scale, parts = Fraction(1), Unit(((symbol, 1),))
        if symbol in _DEFINED:
            scale, parts = _in_base_units(read(_DEFINED[symbol][1]))
            scale *= Fraction(_DEFINED[symbol][0])
        size *= (scale * Fraction(repr(multiple))) ** power
        found += ((base, each * power) for base, each in parts)
    return size, product(tuple(found))
