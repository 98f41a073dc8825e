"""A cell as its number format shows it (ECMA-376, 18.8.31), with English marks and names.

A format that is beyond this, such as a fraction or a condition, leaves the stored value as it is.
"""

import re
from collections.abc import Callable
from datetime import UTC, date, datetime, time
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache

# The short dates (14 and 22) are missing: each reader's own country decides how they look.
BUILT_IN = {
    1: "0",
    2: "0.00",
    3: "#,##0",
    4: "#,##0.00",
    9: "0%",
    10: "0.00%",
    11: "0.00E+00",
    15: "d-mmm-yy",
    16: "d-mmm",
    17: "mmm-yy",
    18: "h:mm AM/PM",
    19: "h:mm:ss AM/PM",
    20: "h:mm",
    21: "h:mm:ss",
    22: "yyyy-mm-dd hh:mm",
    45: "mm:ss",
    47: "mm:ss.0",
    **dict.fromkeys((37, 38), "#,##0;(#,##0)"),
    **dict.fromkeys((39, 40), "#,##0.00;(#,##0.00)"),
}
_LONGEST = 255  # as in Excel
_TOKEN = re.compile(r'(?i)"[^"]*"|[\\_*].|\[[^\]]*\]|general|am/pm|e[+-]0+|y+|m+|d+|h+|s+|.')
_BEYOND = re.compile(r"(?i)\[([<>=]|[hms]+\]|\$-(f[48]00|x-sys))")
_MONTHS = "January February March April May June July August September October November December"
_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
_DIGITS = ("0", "#", "?")
_EXACT = Context(prec=1000, rounding=ROUND_HALF_UP)


def shown(stored: str, code: str) -> str:
    """`stored` is a number, or an ISO date or time."""
    try:
        return _formatter(code)(stored).strip() or stored
    except (ValueError, ArithmeticError):
        return stored


@lru_cache(256)
def _formatter(code: str) -> Callable[[str], str]:
    if len(code) > _LONGEST or _BEYOND.search(code):
        return str
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    if any(token[0] in "ymdhsYMDHS" for token in sections[0]):
        return lambda stored: _moment(stored, sections[0])

    def number(stored: str) -> str:
        value = Decimal(f"{float(stored):.15g}")  # the digits that a spreadsheet keeps
        if value < 0 and len(sections) > 1 and "@" not in sections[1]:
            text = _number(-value, sections[1])
            # A format may tell a loss by its colour alone, which a table does not have.
            return text if re.search("[-−(]", text) else f"-{text.strip()}"
        text = _number(abs(value), sections[2 if not value and len(sections) > 2 else 0])
        return f"-{text.strip()}" if value < 0 else text

    return number if _shows_value(sections[0]) else str


def _shows_value(tokens: list[str]) -> bool:
    fraction = "/" in tokens and "?" in tokens
    return not fraction and any(each in _DIGITS or each.lower() == "general" for each in tokens)


def _literal(token: str) -> str:
    if token.startswith("[$"):  # a currency, and perhaps its country
        return token[2:-1].partition("-")[0]
    return {'"': token[1:-1], "\\": token[1:], "_": "", "*": "", "[": ""}.get(token[0], token)


def _number(value: Decimal, tokens: list[str]) -> str:
    out = [f"{value:f}" if each.lower() == "general" else _literal(each) for each in tokens]
    places = [at for at, each in enumerate(tokens) if each in _DIGITS]
    if not places:
        return "".join(out)
    point = tokens.index(".") if "." in tokens else len(tokens)
    whole, decimals = [at for at in places if at < point], [at for at in places if at > point]
    commas = [at for at, each in enumerate(tokens) if each == "," and at > places[0]]
    value = value.scaleb(2 * tokens.count("%") - 3 * sum(at > places[-1] for at in commas))
    for at, each in enumerate(tokens):
        if each[:2].upper() in ("E+", "E-"):
            power = value.adjusted() - value.adjusted() % max(len(whole), 1) if value else 0
            value, out[at] = value.scaleb(-power), f"E{power:+0{len(each) - 1}}"
    rounded = _EXACT.quantize(value, Decimal(1).scaleb(-len(decimals)))
    digits, _, fraction = f"{rounded:f}".partition(".")
    digits = digits.lstrip("0").zfill(sum(tokens[at] == "0" for at in whole))
    fraction = fraction.rstrip("0").ljust(sum(tokens[at] == "0" for at in decimals), "0")
    for at in (*places, *commas):
        out[at] = ""
    for at, digit in zip(decimals, fraction, strict=False):
        out[at] = digit
    if not fraction and point < len(out):
        out[point] = ""
    if not whole:
        out[point] = digits + out[point]
    elif any(at < whole[-1] for at in commas):
        out[whole[0]] = re.sub(r"\B(?=(\d{3})+$)", ",", digits)
    else:
        for at in reversed(whole[1:]):
            digits, out[at] = digits[:-1], digits[-1:]
        out[whole[0]] = digits
    return "".join(out)


def _moment(stored: str, tokens: list[str]) -> str:
    if stored[2:3] == ":":
        if any(each[0] in "ydYD" for each in tokens):
            return stored
        at = datetime.combine(date.min, time.fromisoformat(stored), UTC)
    elif stored[4:5] == "-":
        at = datetime.fromisoformat(stored)
    else:
        return stored
    lower = [each.lower() for each in tokens]
    fields = [(index, each[0]) for index, each in enumerate(lower) if each[0] in "ymdhs"]
    kinds = f" {''.join(kind for _, kind in fields)} "
    hour = (at.hour % 12 or 12) if "am/pm" in lower else at.hour
    fraction = iter(f"{at.microsecond:06}")
    out = [next(fraction, "0") if each == "0" else _literal(each) for each in tokens]
    for place, (index, kind) in enumerate(fields):
        size = len(lower[index])
        if kind == "y":
            out[index] = f"{at.year:04}"[-2 if size < 3 else 0 :]
        elif size > 2 and kind in "md":
            name = _MONTHS.split()[at.month - 1] if kind == "m" else _DAYS.split()[at.weekday()]
            out[index] = name[:3] if size == 3 else name
        else:
            minutes = kinds[place] == "h" or kinds[place + 2] == "s"
            m = at.minute if minutes else at.month
            out[index] = f"{ {'m': m, 'd': at.day, 'h': hour, 's': at.second}[kind]:0{size}}"
    if "am/pm" in lower:
        out[lower.index("am/pm")] = "AM" if at.hour < 12 else "PM"
    return "".join(out)
