"""A recording's text, a block at a time."""

import io
from collections.abc import Iterator
from typing import BinaryIO

from live_objects import decode_text, report_progress
from plugins.feed import limits

_BLOCK = 1 << 20


def text_blocks(file: BinaryIO, size: int) -> Iterator[str]:
    """Each ends with its line, unless that is endless."""
    encoding = decode_text(file.read(_BLOCK))[1]
    file.seek(0)
    with io.TextIOWrapper(file, encoding, "replace") as text:
        while block := text.read(_BLOCK) + text.readline(limits.LINE_CHARS):
            report_progress(file.tell(), size)
            yield block.removeprefix("\ufeff")
