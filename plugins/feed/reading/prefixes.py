"""A terminal that saves a device's output may put its own clock before each line.

That clock is moved into the line, as one more cell or pair, so every format reads it as usual.
"""

from plugins.feed.reading.formats import CLOCK_PREFIX, format_of
from plugins.feed.reading.layout import is_value

_NAME = "log time"


def fold_prefix(line: str) -> str:
    """The line, with a leading "12:00:01.5 -> " or "[2024-03-15 12:00:01] " as its first value."""
    found = CLOCK_PREFIX.match(line)
    if not found:
        return line
    clock, rest = (found[1] or found[2]).replace(",", "."), line[found.end() :].strip().lstrip(",;")
    kind = format_of(rest)
    if kind == "nmea":
        return rest
    if kind == "json":
        return f'{{"{_NAME}": "{clock}", {rest[1:]}'
    if kind == "pairs":
        return f"{_NAME}={clock}, {rest}"
    delimiter = next((mark for mark in "\t;," if mark in rest), "")
    if not any(map(is_value, rest.split(delimiter or None))):  # names, or a message
        return f"{_NAME}{delimiter}{rest}" if delimiter else rest
    return (
        f'"{clock}" {rest}' if not delimiter and " " in rest else clock + (delimiter or ",") + rest
    )
