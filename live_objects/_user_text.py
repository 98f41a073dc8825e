"""Users' text on its way in from files, and out to file names and spreadsheets."""

from __future__ import annotations

import codecs
import re
import unicodedata

from . import _limits as limits
from ._errors import LimitExceeded, MusterError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_LINE_END = re.compile(r"\r\r\n|\r\n|\r")
_NOT_IN_FILE_NAMES = re.compile(r'[\x00-\x1f\x7f<>:"/\\|?*\u202a-\u202e\u2066-\u2069]')
_DEVICE_NAME = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)
_NUMBER = re.compile(r"[+-]?(\d[\d.,]*|[.,]\d+)([eE][+-]?\d+)?%?")


def sniff_encoding(head: bytes) -> str:
    """The codec of a text file, from as much of its start as is at hand."""
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    # Unmarked UTF-16 shows as zero bytes on one side only, wherever a character is Latin.
    even, odd = head[0:4096:2].count(0), head[1:4096:2].count(0)
    if max(even, odd) > max(min(len(head), 4096) / 16, 8 * min(even, odd)):
        return "utf-16-le" if odd > even else "utf-16-be"
    try:
        codecs.getincrementaldecoder("utf-8")().decode(head)
    except UnicodeDecodeError:
        return "cp1252"
    return "utf-8"


def decode_text(data: bytes) -> tuple[str, str]:
    """A whole text file as text with plain line ends, and the name of its encoding."""
    encoding = sniff_encoding(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        # A last accented letter can look like the start of a UTF-8 sequence.
        if encoding == "utf-8" and data[:-3].isascii():
            encoding = "cp1252"
        text = data.decode(encoding, errors="replace")
    return _LINE_END.sub("\n", text), encoding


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
