"""A ground station's `.tlog`: MAVLink frames, each after its time in microseconds since 1970."""

import re
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from live_objects import Contents, report_progress
from plugins.feed.reading.context import ParseContext
from plugins.feed.reading.piece import ParsedPiece
from plugins.feed.sources.file import log_contents, log_publisher
from plugins.feed.sources.mavlink_fields import dialect
from plugins.feed.sources.mavlink_rows import MavlinkRows
from plugins.feed.sources.relay import Publish

_BLOCK_BYTES = 2 << 20
_STAMP_BYTES = 8
_START = re.compile(rb"\x00[\x00-\x0f].{6}[\xfd\xfe]..", re.S)  # a time before the year 2112
_LONGEST_BYTES = _STAMP_BYTES + 280


def read(path: Path, options: Mapping[str, str]) -> Contents:
    return log_contents(path, options, partial(_batches, path))


def open_log(path: Path, options: Mapping[str, str]) -> Publish:
    return log_publisher(path, options, partial(_batches, path))


def _batches(path: Path, context: ParseContext) -> Iterator[ParsedPiece]:
    rows, size = MavlinkRows(context), path.stat().st_size
    context.note("Read as a MAVLink log, with the times at which the ground station heard it.")
    with path.open("rb") as file:
        for messages in timed_messages(file, context):
            report_progress(file.tell(), size)
            yield from rows.read(messages)


def timed_messages(file: BinaryIO, context: ParseContext) -> Iterator[list[tuple[float, Any]]]:
    """A block's worth at a time. After damage it goes on at the next whole frame."""
    mavlink, refusal = dialect().MAVLink(None), dialect().MAVError
    data, ended = b"", False
    while not ended:
        block = file.read(_BLOCK_BYTES)
        data, ended = data + block, not block
        sure = len(data) if ended else len(data) - _LONGEST_BYTES
        messages, at, used = [], 0, 0
        while (found := _START.search(data, at)) and (start := found.start()) < sure:
            frame = start + _STAMP_BYTES
            end = frame + _frame_bytes(*data[frame : frame + 3])
            try:
                message = mavlink.decode(bytearray(data[frame:end]))
            except refusal:
                message = None
            # An unknown message has no checksum to go by, so it must follow a whole one.
            if message is None or (message.get_msgId() < 0 and start > at):
                at = start + 1
                continue
            messages.append((int.from_bytes(data[start:frame], "big") / 1e6, message))
            at, used = end, used + end - start
        at = max(at, sure)
        if at > used:
            context.tally("damaged byte{s} skipped", at - used, "cut short, or a wrong checksum")
        data = data[at:]
        yield messages


def _frame_bytes(marker: int, payload: int, flags: int) -> int:
    if marker == 0xFE:  # version 1
        return payload + 8
    return payload + 12 + 13 * (flags & 1)  # with a signature
