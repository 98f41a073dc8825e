"""Users' text on its way in from files, and out to file names and spreadsheets."""

from __future__ import annotations

import re
import unicodedata

from . import _limits as limits
from ._errors import LimitExceeded, MusterError

# Left to choose among all that it knows, chardet reads a French logger's header as Thai.
_GUESSED = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_NAMED_LINES = 5
_NOT_IN_FILE_NAMES = re.compile(r'[\x00-\x1f\x7f<>:"/\\|?*\u202a-\u202e\u2066-\u2069]')
_DEVICE_NAME = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)
_NUMBER = re.compile(r"[+-]?(\d[\d.,]*|[.,]\d+)([eE][+-]?\d+)?%?")


def decode_text(data: bytes, encoding: str = "") -> tuple[str, str]:
    """A whole text file as text with plain line ends, and the name of its encoding.

    The encoding is guessed unless it is given. A byte that does not fit it becomes U+FFFD.
    """
    encoding = encoding or _detect(data)
    try:
        text = data.decode(encoding, "replace")
    except (LookupError, ValueError):
        name = one_line(encoding[:40])
        raise MusterError(f"“{name}” is not an encoding. Try utf-8 or cp1252.") from None
    for line_end in ("\r\r\n", "\r\n", "\r") if "\r" in text else ():
        text = text.replace(line_end, "\n")
    return text.removeprefix("\ufeff"), encoding


def _detect(data: bytes) -> str:
    import chardet  # it takes a tenth of a second to load

    found = chardet.detect(
        data,
        max_bytes=len(data) + 1,
        include_encodings=("ascii", *_GUESSED),
        no_match_encoding="utf-8",
        compat_names=False,
    )
    name = found["encoding"] or "utf-8"
    return "utf-8" if name == "ascii" else name  # of which ASCII is a part


def encoding_notes(text: str, encoding: str) -> list[str]:
    """What to tell a user about decoded text: its encoding, and the lines that did not fit it."""
    if text.isascii():
        return []
    notes = [f"Encoding: {encoding} (--encoding changes that)."]
    if count := text.count("\ufffd"):
        lines = [str(n) for n, line in enumerate(text.split("\n"), 1) if "\ufffd" in line]
        named = ", ".join(lines[:_NAMED_LINES]) + "…" * (len(lines) > _NAMED_LINES)
        notes.append(
            f"{count:,} bad character{'s' * (count > 1)}, shown as \ufffd, "
            f"on line{'s' * (len(lines) > 1)} {named}."
        )
    return notes


def safe_file_name(name: str) -> str:
    """A name that means one ordinary file in the current folder, on any system."""
    name = _NOT_IN_FILE_NAMES.sub("_", name).strip(" .") or "untitled"
    stem, dot, suffix = name.rpartition(".")
    if not dot or len(suffix) > 16:
        stem, dot, suffix = name, "", ""
    name = stem.encode(errors="replace")[:150].decode(errors="ignore") + dot + suffix
    return f"_{name}" if _DEVICE_NAME.match(name) else name


def spreadsheet_text(cell: str) -> str:
    """A cell that a spreadsheet shows, and never runs. Plain numbers stay numbers."""
    risky = cell.startswith(("\t", "\r")) or cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if risky and len(cell) > 1 and not _NUMBER.fullmatch(cell.strip()) else cell


def one_line(text: str) -> str:
    """Text without the control characters that could move a cursor or reverse a label."""
    kept = (
        " "
        if unicodedata.category(c) in ("Cc", "Cs", "Zl", "Zp") or "\u202a" <= c <= "\u202e"
        else c
        for c in text
    )
    return text.strip() if text.isprintable() else "".join(kept).strip()


def checked_name(name: str, of: str) -> str:
    """The name of a team, member or object, as it will be stored."""
    if len(name) > limits.NAME_CHARS:
        raise LimitExceeded(f"The name of {of} can have at most {limits.NAME_CHARS} characters.")
    if not (name := one_line(name)):
        raise MusterError(f"The name of {of} cannot be empty.")
    return name
