"""The fast path for JSON lines that differ only in their values: one pattern cuts them all up."""

import re
from collections.abc import Callable, Mapping, Sequence
from itertools import count

_STRING = r'"((?:[^"\\]|\\.)*+)"'
_BARE = r"(-?(?:0|[1-9][0-9]*+)(?:\.[0-9]++)?(?:[eE][-+]?[0-9]++)?|true|false|null|NaN|-?Infinity)"
_TOKEN = re.compile(rf"{_STRING}(\s*:)?|{_BARE}")
_UNESCAPED = r'"([^"\\\x00-\x1f]*+)"'
_WORDS = {"true": "1", "false": "0", "null": ""}


def alike_columns(
    lines: Sequence[str], parse: Callable[[str], Mapping[str, str]]
) -> dict[str, Sequence[str]] | None:
    """The cells that `parse` would give, by name; or None if some line is unlike the first."""
    first, numbers = lines[0], count()
    values = [token for token in _TOKEN.finditer(first) if not token[2]]
    try:
        # With each value's number in its place, the parser itself says what each is called.
        names = parse(_TOKEN.sub(lambda token: token[0] if token[2] else str(next(numbers)), first))
    except ValueError:
        return None
    pattern, end = "", 0
    for token in values:
        pattern += re.escape(first[end : token.start()]) + (_BARE if token[3] else _UNESCAPED)
        end = token.end()
    alike = re.compile(f"^{pattern}{re.escape(first[end:])}$", re.MULTILINE)
    if len(values) < 2 or not alike.match(lines[-1]):
        return None
    rows = alike.findall(text := "\n".join(lines))
    if len(rows) != len(lines):
        return None
    columns: list[Sequence[str]] = list(zip(*rows, strict=True))
    if any(word in text for word in _WORDS):
        for index in (index for index, token in enumerate(values) if token[3]):
            columns[index] = list(map(_WORDS.get, columns[index], columns[index]))
    return {name: columns[int(number)] for name, number in names.items()}
