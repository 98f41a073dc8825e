"""Turn counts and users' text into words that Qt shows as they are."""

import html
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


def tooltip(text: str) -> str:
    """Tooltips guess at markup, so a name such as "<img src=…>" has to be escaped."""
    return f"<p style='white-space:pre-wrap'>{html.escape(text)}</p>" if text else ""


def shortened(text: str, most: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= most else line[: most - 1] + "…"


def caption(text: str, most: int = 40) -> str:
    """Text for a button, tab or menu item, where "&" would mark a shortcut."""
    return shortened(text, most).replace("&", "&&")
