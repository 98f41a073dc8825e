"""Reads a number with its unit, or a coordinate, however a person or an instrument wrote it.

All of the text is understood, or none of it: no sign, prefix or letter is ever passed over.
"""

from __future__ import annotations

import math
import re
from fractions import Fraction
from typing import Literal

_LONGEST = 64
_POWERS = {"p": -12, "n": -9, "u": -6, "µ": -6, "μ": -6, "m": -3, "c": -2, "d": -1, "": 0}
_POWERS |= {"h": 2, "k": 3, "M": 6, "G": 9, "T": 12}
_METRIC = "m g s A V W Wh Ah VA var J N Nm Pa Hz T F H S L Ω bar mol rad B b bit bps Sv"
_SIZES: dict[str, tuple[str, Fraction]] = {
    **{
        prefix + base: (base, Fraction(10) ** power)
        for base in _METRIC.split()
        for prefix, power in _POWERS.items()
        if not (prefix == "d" and base in ("B", "b"))  # decibels
    },
    **{f"{prefix}iB": ("B", Fraction(1024) ** n) for n, prefix in enumerate("KMGT", 1)},
    **{f"K{base}": (base, Fraction(1000)) for base in ("B", "b", "bps", "Hz", "W", "Ω", "g")},
    "sec": ("s", Fraction(1)),
    "min": ("s", Fraction(60)),
    "h": ("s", Fraction(3600)),
    "hr": ("s", Fraction(3600)),
}
"""Each unit that has multiples: what it is a multiple of, and by how much."""
del _SIZES["pH"]
_SPELLINGS = [(re.compile("[Oo]hms?$|\u2126"), "Ω"), (re.compile("(?<![a-z]{2})l$"), "L")]
_SIMPLE_UNIT = (
    rf"(?:[{''.join(_POWERS)}]?(?:{_METRIC.replace(' ', '|')}|l|\u2126|[Oo]hms?)"
    r"|[KMGT]iB|K(?:[BbWΩg]|bps|Hz)|[℃℉]|\*[CF]"
    r"|°[CFK]?|deg ?[CF]?|[Dd]eg(?:rees)?|C|K|G|%(?:RH)?|ppm|ppb|psi[ag]?|rpm|RPM|dB[mA]?|lux|lx"
    r"|ft|in|mph|kph|kn|kts?|lbf?|sec|min|hr?|atm|mmHg|inHg|Torr|pH|NTU|counts?|[Vv]olts?)"
    r"(?:\^?-?\d|[²³])?"
)
_UNIT = re.compile(rf"(?:1|{_SIMPLE_UNIT})(?:[/·*]{_SIMPLE_UNIT})+|(?!b\d?$){_SIMPLE_UNIT}")
_BRACKETED = re.compile(r"[(\[]([^()\[\]:=]{1,16})[)\]]")

_TYPESET = str.maketrans(
    "０１２３４５６７８９．，＋－−–\u00a0\u202f\u2009\u3000’′″”º˚", "0123456789.,+---    ''\"\"°°"
)
_QUANTITY = re.compile(
    r"([-+]?) *((?:\d|[.,]\d)(?:[\d.,]|[ '](?=\d{3}))*)([eE][-+]?\d{1,3})? *(.*)"
)
_GROUPED = {
    False: re.compile(r"[1-9]\d{0,2}(?:[, ']\d{3})+(?:\.\d*)?"),
    True: re.compile(r"[1-9]\d{0,2}(?:[. ']\d{3})+(?:,\d*)?"),
}
_HEX = re.compile(r"[-+]?0[xX]0*[0-9a-fA-F]{1,13}")  # a float holds no more digits than these
_PART = r"\d+(?:[.,]\d+)?"
_ANGLE = re.compile(
    rf"([NSEW]?) *([-+]?) *({_PART})(?: *(?:°|DEG)|(?:(?: *(?:°|DEG|D|:) *|[ -])({_PART}) *'?"
    rf"(?:(?:(?<=[' ])|[:-]) *({_PART}) *(?:\"|'')?)?))? *([NSEW]?)"
)
_SIDE = re.compile(r"(?<![A-Z])([NSEW])(?:ORTH|OUTH|AST|EST)\b")


def is_unit(text: str) -> bool:
    """Whether `text` is a well-known unit, or anything short in brackets."""
    return bool(_UNIT.fullmatch(text) or _BRACKETED.fullmatch(text))


def read_quantity(text: str, *, comma: bool = False, unit: str = "") -> tuple[float, str] | None:
    """The number and unit in "1.05 kW", "- 1,250.5", "0x1E0" or "(12)"; None for anything else.

    With `comma`, a half is 0,5. A value in a multiple of `unit` is converted to it.
    """
    if len(text := text.strip().translate(_TYPESET)) > _LONGEST:
        return None
    if _HEX.fullmatch(text):
        return float(int(text, 16)), ""
    if text[:1] == "(" and text[-1:] == ")":  # as accountants write a loss
        text = "-" + text[1:-1]
    elif text[-1:] == "-":
        text = "-" + text[:-1]
    found = _QUANTITY.fullmatch(text)
    if not found or (found[4] and not is_unit(found[4])):
        angle = _degrees(text, "NSEW") if "°" in text else None
        return None if angle is None else (angle, "°")
    sign, digits, exponent, own = found.groups("")
    if _GROUPED[comma].fullmatch(digits):
        digits = re.sub(r"[. ']" if comma else r"[, ']", "", digits)
    try:
        value = float(sign + (digits.replace(",", ".") if comma else digits) + exponent)
    except ValueError:
        return None
    if own[:1] in ("(", "["):
        own = own[1:-1].strip()
        if not re.match(r"[^-+±\d]|1/", own):  # "12.5(3)" gives an uncertainty
            return None
    return _converted(value, own, unit) if own and unit and own != unit else (value, own)


def read_coordinate(text: str, axis: Literal["lat", "lon"]) -> float | None:
    """The degrees in "-114.26", "114.26 W", "W114 15.88" or "114°15'52.6"W", whatever their range.

    None if it is something else, contradicts itself, or has the other axis's letter.
    """
    text = text.strip().translate(_TYPESET)
    return _degrees(text, "NS" if axis == "lat" else "EW") if len(text) <= _LONGEST else None


def _degrees(text: str, sides: str) -> float | None:
    found = _ANGLE.fullmatch(_SIDE.sub(r"\1", text.upper()))
    if not found:
        return None
    before, sign, *parts, after = found.groups("")
    side, parts = before + after, [part.replace(",", ".") for part in parts if part]
    if len(side) > 1 or side not in sides or (sign == "-" and side in ("N", "E")):
        return None
    if any("." in part for part in parts[:-1]) or any(float(part) >= 60 for part in parts[1:]):
        return None
    degrees = sum(float(part) / 60**place for place, part in enumerate(parts))
    degrees = round(degrees, 9) if len(parts) > 1 else degrees
    return -degrees if sign == "-" or side in ("S", "W") else degrees


def _converted(value: float, own: str, wanted: str) -> tuple[float, str]:
    (kind, size), (wanted_kind, wanted_size) = metric_size(own), metric_size(wanted)
    if kind != wanted_kind or not math.isfinite(value * float(size / wanted_size) * 2):
        return value, own
    return float(Fraction(repr(value)) * size / wanted_size), wanted  # so 1.1 kW is just 1100 W


def metric_size(unit: str) -> tuple[str, Fraction]:
    top, per, rest = unit.partition("/")
    for spelling, symbol in _SPELLINGS:
        top = spelling.sub(symbol, top)
    base, size = _SIZES.get(top, (top, Fraction(1)))
    return base + per + rest, size
