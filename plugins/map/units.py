"""Lengths and areas in the words that people use."""

import re

FOOT_M = 0.3048
MILE_M = 1609.344
_ACRE_M2 = 4046.8564224
_LENGTHS_M = {"m": 1.0, "km": 1000.0, "ft": FOOT_M, "yd": 3 * FOOT_M, "mi": MILE_M, "nm": 1852.0}


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def height_text(metres: float, imperial: bool = False) -> str:
    return f"{metres / FOOT_M:,.0f} ft" if imperial else f"{metres:,.0f} m"


def length_text(metres: float, imperial: bool = False) -> str:
    if metres < (MILE_M / 5 if imperial else 999.5):
        return height_text(metres, imperial)
    return f"{_figure(metres / MILE_M)} mi" if imperial else f"{_figure(metres / 1000)} km"


def area_text(m2: float, imperial: bool = False) -> str:
    if imperial:
        if m2 < _ACRE_M2 / 4:
            return f"{m2 / FOOT_M**2:,.0f} ft²"
        return f"{_figure(m2 / _ACRE_M2)} acres" if m2 < 1e7 else f"{_figure(m2 / MILE_M**2)} mi²"
    if m2 < 1e4:
        return f"{m2:,.0f} m²"
    return f"{_figure(m2 / 1e4)} ha" if m2 < 1e6 else f"{_figure(m2 / 1e6)} km²"


def parse_length(text: str) -> float | None:
    """Metres, from such as "300 m", "1.5 mi", "1,5 km" or "1,500 ft"."""
    match = re.fullmatch(r"([\d.,]{1,20}) ?([a-z]{1,2})", text.strip().lower())
    if not match or match[2] not in _LENGTHS_M:
        return None
    grouped = re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?", match[1])
    try:
        return float(match[1].replace(",", "" if grouped else ".")) * _LENGTHS_M[match[2]]
    except ValueError:
        return None
