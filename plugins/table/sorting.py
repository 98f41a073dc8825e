"""The order of cells: numbers by value, then text, and empty cells last."""

import re
from collections.abc import Iterable, Mapping

_NUMBER = re.compile(r" *[-+]?(\d+([.,]\d+)?|\.\d+)([eE][-+]?\d+)? *")
_THOUSANDS = re.compile(r" *[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)? *")


def in_order(values: Mapping[str, str], descending: bool) -> list[str]:
    """The keys, sorted by their values."""
    filled = [key for key, value in values.items() if value]
    grouped = commas_group_thousands(values.values())
    filled.sort(key=lambda key: sort_key(values[key], grouped), reverse=descending)
    return filled + [key for key, value in values.items() if not value]


def commas_group_thousands(values: Iterable[str]) -> bool:
    """1,250 is over a thousand, unless a neighbour such as 2,5 shows that commas are decimal."""
    numbers = (value for value in values if "," in value and _NUMBER.fullmatch(value))
    return all(map(_THOUSANDS.fullmatch, numbers))


def sort_key(value: str, grouped: bool = True) -> tuple[int, float, list[str]]:
    if grouped and _THOUSANDS.fullmatch(value):
        return 0, float(value.replace(",", "")), []
    if _NUMBER.fullmatch(value):
        return 0, float(value.replace(",", ".")), []
    # Padding the digits puts "Team 9" before "Team 10".
    parts = re.split(r"(\d+)", value.casefold())
    return 1, 0.0, [part.zfill(20) if part.isdigit() else part for part in parts]
