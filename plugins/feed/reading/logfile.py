"""Reads a whole log file: the layout from a sample, then the rows a block at a time."""

import io
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import IO

import numpy as np

from live_objects import MusterError, report_progress, wording
from plugins.feed import limits
from plugins.feed.reading.columns import Line
from plugins.feed.reading.context import ParseContext, excerpt
from plugins.feed.reading.delimited import Delimited
from plugins.feed.reading.devices import rows_of_each
from plugins.feed.reading.line_forms import is_framed, plain_line, plain_lines
from plugins.feed.reading.piece import ParsedPiece
from plugins.feed.reading.plain_text import COPYING_SHARE, blocks, plain_text
from plugins.feed.reading.spool import Spool
from plugins.feed.reading.stages import Stages
from plugins.feed.reading.stream import LineReader, start_reader

_HEAD_BYTES = 1 << 20
_LATER_SAMPLES = 64
_BLOCK_BYTES = 8 << 20
_SMALL_BLOCK_BYTES = 256 << 10  # below this, importing pyarrow costs more than it saves


def read_log(path: Path, context: ParseContext) -> Spool:
    with path.open("rb") as file:
        return _read(file, context)


def read_bytes(data: bytes, context: ParseContext) -> list[ParsedPiece]:
    return list(_read(io.BytesIO(data), context))


def _read(file: IO[bytes], context: ParseContext) -> Spool:
    """Marks for missing values and ids of devices are judged by the whole file, so come second."""
    stages, steps = Stages(context), _StepsBack()
    marked = False

    def surveyed(pieces: Iterable[ParsedPiece]) -> Iterator[ParsedPiece]:
        nonlocal marked
        for piece in pieces:
            steps.note(piece)
            marked |= stages.survey(piece)
            yield piece

    with plain_text(file, context) as text:
        spool = Spool(surveyed(_parsed(text, context, 0 if text is file else COPYING_SHARE)))
    if not spool.rows and "lat" not in spool.columns:
        raise MusterError("\n".join(["No line could be read.", *context.problems()]))
    if marked:
        steps = _StepsBack()  # now that each device's own times are known
        spool = Spool(map(steps.note, stages.finish_each(spool)))
    steps.tell(context)
    return spool


def _parsed(file: IO[bytes], context: ParseContext, done: float) -> Iterator[ParsedPiece]:
    size = file.seek(0, io.SEEK_END)
    reader, skipped, offset = _start(file, size, context)
    fast = isinstance(reader, Delimited) and size > _SMALL_BLOCK_BYTES
    number = skipped + 1
    for block in _whole_lines(file, offset, _BLOCK_BYTES if fast else _SMALL_BLOCK_BYTES, size):
        lines = _count_lines(block)
        yield from _block(block, number, lines, reader, context, fast)
        number, offset = number + lines, offset + len(block)
        report_progress(done + (1 - done) * offset / size, 1)
    yield from reader.close()


def _start(file: IO[bytes], size: int, context: ParseContext) -> tuple[LineReader, int, int]:
    """A reader for the file, and how many lines and bytes come before its first reading."""
    file.seek(0)
    head = file.read(_HEAD_BYTES).split(b"\n", limits.PREAMBLE_LINES + 200)
    if len(head[0]) > limits.LINE_CHARS:
        raise MusterError(
            f"Line 1 is longer than {limits.LINE_CHARS:,} characters, so this is not a sensor log."
        )
    if len(head) > limits.PREAMBLE_LINES + 200 or size > _HEAD_BYTES:
        head.pop()
    later = list(_later_lines(file, sum(map(len, head)) + len(head), size))
    context.framed = is_framed(_text(head[len(head) // 2])) if head else False
    plain = partial(plain_line, delimiter=context.option("delimiter"))
    started = start_reader([plain(_text(x)) for x in head], context, list(map(plain, later)))
    if started is None:
        first = next((_text(line) for line in head if line.strip()), None)
        where = f" in its first {limits.PREAMBLE_LINES} lines" * (len(head) > limits.PREAMBLE_LINES)
        raise MusterError(
            f"There are no readings{where}: no line is a row of numbers. "
            f"It starts {excerpt(first)}."
            if first
            else "The file is empty."
        )
    reader, skipped = started
    return reader, skipped, sum(map(len, head[:skipped])) + skipped


def _text(line: bytes) -> str:
    return line.decode(errors="replace") if len(line) <= limits.LINE_CHARS else ""


def _later_lines(file: IO[bytes], offset: int, size: int) -> Iterator[str]:
    """Lines from all through the rest of the file, where a 13th of the month may turn up."""
    step = max(1, (size - offset) // _LATER_SAMPLES)
    while offset < size:
        file.seek(offset)
        if (line := file.readline(limits.LINE_CHARS)).endswith(b"\n") and len(line) > 1:
            yield _text(line[:-1])
        file.seek(offset + step)
        offset += step + len(file.readline(limits.LINE_CHARS))


def _whole_lines(file: IO[bytes], start: int, size: int, stop: int) -> Iterator[bytes]:
    """Of an endless line, only enough comes to refuse it."""
    endless = False
    for block in blocks(file, start, size, stop):
        report_progress(0, 0)
        rest = block.partition(b"\n")[2] if endless else block
        endless = not block.endswith(b"\n")
        if rest:
            yield rest


def _count_lines(block: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == 10)) + (block[-1] != 10)


def _block(
    block: bytes, number: int, lines: int, reader: LineReader, context: ParseContext, fast: bool
) -> Iterator[ParsedPiece]:
    """A tidy block goes the fast way. An untidy one is cut up, so a bad line slows little else."""
    if fast and isinstance(reader, Delimited):
        from plugins.feed.reading.clean import read_clean

        if (clean := read_clean(memoryview(block), lines, reader)) is not None:
            yield from clean
            return
    parts = list(_whole_lines(io.BytesIO(block), 0, _SMALL_BLOCK_BYTES, len(block)))
    if len(parts) == 1:
        yield from reader.read(list(plain_lines(_lines(parts[0], number, context), context)))
        return
    for part in parts:
        yield from _block(part, number, lines := _count_lines(part), reader, context, fast)
        number += lines


def _lines(block: bytes, first: int, context: ParseContext) -> Iterator[Line]:
    for number, text in enumerate(block.decode(errors="replace").split("\n"), first):
        if len(text) > limits.LINE_CHARS:
            context.endless_line(number, text)
        else:
            yield number, text


class _StepsBack:
    def __init__(self) -> None:
        self._rows = self._count = self._first_row = 0
        self._last: dict[tuple[str, str], float] = {}  # of each device and set of channels

    def note(self, piece: ParsedPiece) -> ParsedPiece:
        back = np.zeros(len(piece.time), bool)
        for device, rows in rows_of_each(piece):
            time, whose = piece.time[rows], (device, next(iter(piece.columns), ""))
            back[rows] = np.diff(time, prepend=self._last.get(whose, -np.inf)) < 0
            self._last[whose] = time[-1]
        if back.any():
            self._first_row = self._first_row or self._rows + int(back.argmax()) + 1
            self._count += int(np.count_nonzero(back))
        self._rows += len(piece.time)
        return piece

    def tell(self, context: ParseContext) -> None:
        if self._count:
            context.note(
                f"Time steps backwards {wording.count(self._count, 'time')}, "
                f"first at row {self._first_row:,}. Every row is kept, in the file's order."
            )
