"""Turn counts and users' text into words that Qt shows as they are."""

from collections.abc import Iterable


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listing(names: Iterable[str], most: int = 3) -> str:
    """ "Radio", "Radio and Planning", "Radio, Planning and 4 others"."""
    shown = sorted(set(names))
    if len(shown) > most:
        shown = [*shown[: most - 1], count(len(shown) - most + 1, "other")]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def sentences(parts: Iterable[str]) -> str:
    """Notes that were written to stand on lines of their own, as one paragraph."""
    return " ".join(part if part.endswith(tuple(".!?…")) else f"{part}." for part in parts)
