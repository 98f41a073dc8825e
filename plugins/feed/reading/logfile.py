"""Reads a whole log file: the layout from a sample, then the rows a block at a time."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from live_objects import MusterError, decode_text, encoding_notes, wording
from plugins.feed import limits
from plugins.feed.reading.columns import Line
from plugins.feed.reading.context import ParseContext, excerpt
from plugins.feed.reading.delimited import Delimited
from plugins.feed.reading.devices import Devices
from plugins.feed.reading.formats import CLOCK_PREFIX
from plugins.feed.reading.json_lines import JsonLines
from plugins.feed.reading.piece import ParsedPiece
from plugins.feed.reading.prefixes import fold_prefix
from plugins.feed.reading.records import array_items
from plugins.feed.reading.sentinels import Sentinels
from plugins.feed.reading.stream import LineReader, start_reader

_HEAD_BYTES = 1 << 20
_JSON_ARRAY = re.compile(rb"\s*\[\s*\{")
_INDENTED_JSON = re.compile(rb"\s*\{\s*\n")
_LATER_SAMPLES = 64
_BLOCK_BYTES = 16 << 20
_SMALL_BLOCK_BYTES = 256 << 10  # below this, importing pyarrow costs more than it saves


def load(path: Path) -> bytes:
    try:
        if (size := path.stat().st_size) > limits.FILE_BYTES:
            raise MusterError(
                f"{path.name} is over {limits.FILE_BYTES >> 30} GB. Split it, "
                "or publish it line by line with: muster feed NAME - < FILE"
            )
        with path.open("rb") as file:
            if _JSON_ARRAY.match(file.read(4096)):
                _check_json_array(size)
        return path.read_bytes()
    except OSError as error:
        raise MusterError(f"Cannot read {path}: {error.strerror}.") from None


def read_bytes(data: bytes, context: ParseContext) -> list[ParsedPiece]:
    data = _a_line_each(_as_utf8(data, context))
    head = data[:_HEAD_BYTES].split(b"\n", limits.PREAMBLE_LINES + 200)
    if len(head[0]) > limits.LINE_CHARS:
        raise MusterError(
            f"Line 1 is longer than {limits.LINE_CHARS:,} characters, so this is not a sensor log."
        )
    if len(head) > limits.PREAMBLE_LINES + 200 or len(data) > _HEAD_BYTES:
        head.pop()
    later = list(_later_lines(data, sum(map(len, head)) + len(head)))
    started = start_reader(list(map(_text, head)), context, later)
    if started is None:
        first = next((_text(line) for line in head if line.strip()), None)
        where = f" in its first {limits.PREAMBLE_LINES} lines" * (len(head) > limits.PREAMBLE_LINES)
        raise MusterError(
            f"There are no readings{where}: no line holds a number. It starts {excerpt(first)}."
            if first
            else "The file is empty."
        )
    reader, skipped = started
    offset = sum(map(len, head[:skipped])) + skipped
    body = range(offset, len(data))
    pieces = [*_blocks(data, body, skipped + 1, reader, context, _BLOCK_BYTES), *reader.close()]
    rows = sum(len(piece.time) for piece in pieces)
    if not rows and not any("lat" in piece.columns for piece in pieces):
        raise MusterError("\n".join(["No line could be read.", *context.problems()]))
    _notice_steps_back(pieces, context)
    return Devices(context).mark(Sentinels(context).blank(pieces))


def _as_utf8(data: bytes, context: ParseContext) -> bytes:
    encoding = context.option("encoding")
    if data.isascii():  # the rest could not change the guess
        encoding = decode_text(data[:4096], encoding)[1]
        if encoding == "utf-8" and b"\r" not in data:
            context.guesses["encoding"] = encoding
            return data  # two copies of a large file would take as long as parsing it
    text, context.guesses["encoding"] = decode_text(data, encoding)
    for note in encoding_notes(text, context.guesses["encoding"]):
        context.note(note)
    return text.encode(errors="replace")


def _a_line_each(data: bytes) -> bytes:
    """The text, with each reading and its time on one line."""
    if _JSON_ARRAY.match(data[:4096]):
        _check_json_array(len(data))
        return "\n".join(array_items(data.decode())).encode()
    if _INDENTED_JSON.match(data[:4096]):
        objects = JsonLines()
        lines = [*objects.fold(enumerate(data.decode().split("\n"))), *objects.rest()]
        return "\n".join(line for _, line in lines).encode()
    if any(CLOCK_PREFIX.match(_text(line)) for line in data[:4096].split(b"\n")):
        return "\n".join(map(fold_prefix, data.decode().split("\n"))).encode()
    return data


def _check_json_array(size: int) -> None:
    if size > limits.JSON_DOCUMENT_BYTES:
        most = limits.JSON_DOCUMENT_BYTES >> 20
        raise MusterError(f"A JSON array may be at most {most} MB. Save it as JSON lines.")


def _text(line: bytes) -> str:
    return line.decode(errors="replace") if len(line) <= limits.LINE_CHARS else ""


def _later_lines(data: bytes, offset: int) -> Iterator[str]:
    """Lines from all through the rest of the file, where a 13th of the month may turn up."""
    step = max(1, (len(data) - offset) // _LATER_SAMPLES)
    while 0 < offset < len(data):
        end = data.find(b"\n", offset, offset + limits.LINE_CHARS)
        if end > offset:
            yield _text(data[offset:end])
        offset = data.find(b"\n", offset + step) + 1


def _blocks(
    data: bytes, body: range, number: int, reader: LineReader, context: ParseContext, size: int
) -> Iterator[ParsedPiece]:
    """Tidy blocks go the fast way. An untidy one is cut up, so a bad line slows little else."""
    fast = isinstance(reader, Delimited) and len(data) > _SMALL_BLOCK_BYTES
    size = size if fast else _SMALL_BLOCK_BYTES
    start, stop = body.start, body.stop
    while start < stop:
        end = data.find(b"\n", start + size, stop) + 1 or stop
        block = memoryview(data)[start:end]
        lines = int(np.count_nonzero(np.frombuffer(block, np.uint8) == 10)) + (block[-1] != 10)
        clean = None
        if fast and isinstance(reader, Delimited):
            from plugins.feed.reading.clean import read_clean

            clean = read_clean(block, lines, reader)
        if clean is not None:
            yield clean
        elif size > _SMALL_BLOCK_BYTES:
            yield from _blocks(data, range(start, end), number, reader, context, _SMALL_BLOCK_BYTES)
        else:
            yield from reader.read(list(_lines(block, number, context)))
        start, number = end, number + lines


def _lines(block: memoryview, first: int, context: ParseContext) -> Iterator[Line]:
    for number, text in enumerate(str(block, "utf-8").split("\n"), first):
        if len(text) > limits.LINE_CHARS:
            context.endless_line(number, text)
        else:
            yield number, text


def _notice_steps_back(pieces: list[ParsedPiece], context: ParseContext) -> None:
    time = np.concatenate([piece.time for piece in pieces])
    back = np.flatnonzero(time[1:] < time[:-1])
    if len(back):
        context.note(
            f"Time steps backwards {wording.count(len(back), 'time')}, "
            f"first at row {back[0] + 2:,}. Every row is kept, in the file's order."
        )
