"""Makes a log file into UTF-8 with one reading to a line, a block at a time."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import IO

from live_objects import MusterError, decode_text, encoding_notes, report_progress
from plugins.feed import limits
from plugins.feed.reading.context import ParseContext
from plugins.feed.reading.json_lines import JsonLines
from plugins.feed.reading.records import array_items
from plugins.feed.reading.spool import scratch_file

COPYING_SHARE = 0.2  # of the time that reading takes, where a copy is needed
_BLOCK_BYTES = 4 << 20
_HEAD_BYTES = 4096
_LINES_AT_ONCE = 4096
_JSON_ARRAY = re.compile(r"\s*\[\s*\{")
_INDENTED_JSON = re.compile(r"\s*\{\s*\n")


def plain_text(file: IO[bytes], context: ParseContext) -> IO[bytes]:
    """The file itself if it is that already, as large ones mostly are; or else a copy."""
    size = file.seek(0, io.SEEK_END)
    sample, ascii_only, returns = _survey(file)
    encoding = context.guesses["encoding"] = decode_text(sample, context.option("encoding"))[1]
    file.seek(0)
    head = decode_text(file.read(_HEAD_BYTES), encoding)[0]
    texts = _decoded(file, size, encoding, context)
    if _JSON_ARRAY.match(head):
        if size > limits.JSON_DOCUMENT_BYTES:
            most = limits.JSON_DOCUMENT_BYTES >> 20
            raise MusterError(f"A JSON array may be at most {most} MB. Save it as JSON lines.")
        texts = _joined(array_items("".join(texts)))
    elif _INDENTED_JSON.match(head):
        texts = _joined(_objects(_lines(texts)))
    elif ascii_only and not returns and encoding == "utf-8":
        return file
    copy = scratch_file()
    for text in texts:
        copy.write(text.encode(errors="replace"))
    return copy


def blocks(file: IO[bytes], start: int, size: int, stop: int) -> Iterator[bytes]:
    """From `start` to `stop`, about `size` at a time, each ending with its line unless endless."""
    while start < stop:
        file.seek(start + size)
        rest = file.readline(4 * limits.LINE_CHARS)
        file.seek(start)
        if not (block := file.read(min(size + len(rest), stop - start))):
            return
        start += len(block)
        yield block


def _survey(file: IO[bytes]) -> tuple[bytes, bool, bool]:
    """What to guess the encoding from; whether all is ASCII; and whether a line ends with CR."""
    returns, size = False, file.seek(0, io.SEEK_END)
    for block in blocks(file, 0, _BLOCK_BYTES, size):
        report_progress(0, 0)
        if not block.isascii():
            # A line's end falls in the middle of a character of UTF-16.
            start, end = file.tell() - len(block), file.tell()
            file.seek(start := start - start % 2)
            return file.read(end - start - (end < size and end % 2)), False, True
        returns = returns or b"\r" in block
    file.seek(0)
    return file.read(_HEAD_BYTES), True, returns  # the rest could not change the guess


def _decoded(file: IO[bytes], size: int, encoding: str, context: ParseContext) -> Iterator[str]:
    decoder = codecs.getincrementaldecoder(encoding)("replace")
    held, lines, first = "", 0, True
    for block in chain(blocks(file, 0, _BLOCK_BYTES, size), [b""]):
        report_progress(COPYING_SHARE * file.tell(), size)
        try:
            text = held + decoder.decode(block, final=not block)
        except UnicodeError as error:  # as from utf-16, when there is no byte order mark
            raise MusterError(f"It cannot be read as {encoding}: {error}.") from None
        held = "\r" * min(len(text) - len(text.rstrip("\r")), 2) if block else ""
        text = text.removesuffix(held).removeprefix("\ufeff" * first)
        for line_end in ("\r\r\n", "\r\n", "\r") if "\r" in text else ():
            text = text.replace(line_end, "\n")
        for note in encoding_notes(text, encoding)[: None if first else 1]:
            context.note(note)
        if not first and (at := text.find("\ufffd")) >= 0:
            line = lines + text.count("\n", 0, at) + 1
            why = f"not {encoding}, from line {line:,}"
            context.tally("bad character{s} further on", text.count("\ufffd"), why)
        lines, first = lines + text.count("\n"), False
        yield text


def _lines(texts: Iterable[str]) -> Iterator[str]:
    rest = ""
    for text in texts:
        *ended, rest = (rest + text).split("\n")
        rest = rest[: limits.LINE_CHARS + 1]  # enough to be refused for
        yield from ended
    yield rest


def _objects(lines: Iterable[str]) -> Iterator[str]:
    objects = JsonLines()
    yield from (line for _, line in objects.fold(enumerate(lines)))
    yield from (line for _, line in objects.rest())


def _joined(lines: Iterable[str]) -> Iterator[str]:
    lines, between = iter(lines), ""
    while some := list(islice(lines, _LINES_AT_ONCE)):
        yield between + "\n".join(some)
        between = "\n"
