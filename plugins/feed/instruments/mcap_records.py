"""The records of an MCAP file, in order, up to wherever it is cut.

The mcap library parses each record. Its own readers are not used to find them, since they give
nothing of a chunk that is cut short, and decompress a chunk to any size that it asks for.
"""

import io
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, NamedTuple

import lz4.frame
import zstandard
from mcap.data_stream import ReadDataStream
from mcap.opcode import Opcode
from mcap.records import Channel, Chunk, Schema

from live_objects import LimitExceeded, MusterError, report_progress, wording
from plugins.feed import limits
from plugins.feed.instruments.damage import cause, check_expansion
from plugins.feed.reading.context import ParseContext

MAGIC = b"\x89MCAP0\r\n"
_FRAME = struct.Struct("<BQ")
_MESSAGE = struct.Struct("<H4xQ8x")
_MESSAGE_OPCODE = int(Opcode.MESSAGE)


class Message(NamedTuple):
    channel_id: int
    log_time: int
    data: bytes


def records(path: Path, context: ParseContext) -> Iterator[Schema | Channel | Message]:
    size, expanded, attachments, damaged = path.stat().st_size, 0, 0, 0
    with path.open("rb") as file:
        if file.read(len(MAGIC)) != MAGIC:
            raise MusterError(f"{path.name} is not an MCAP file.")
        try:
            for opcode, body in _frames(file, size):
                report_progress(file.tell(), size)
                if opcode in (Opcode.DATA_END, Opcode.FOOTER):
                    break
                attachments += opcode in (Opcode.ATTACHMENT, Opcode.METADATA)
                if opcode != Opcode.CHUNK:
                    yield from _parsed(opcode, body)
                    continue
                chunk = Chunk.read(ReadDataStream(io.BytesIO(body)))
                check_expansion(expanded := expanded + chunk.uncompressed_size, size)
                data = _decompressed(chunk)
                whole = len(data) == chunk.uncompressed_size
                if whole and chunk.uncompressed_crc not in (0, zlib.crc32(data)):
                    damaged += 1
                    continue
                damaged += not whole and file.tell() < size
                for inner, content in _frames(io.BytesIO(data), len(data)):
                    yield from _parsed(inner, content)
            else:
                context.note("The file is cut short. Its rows up to the cut were read.")
        except MusterError:
            raise
        except Exception as error:
            how = "cut short" if file.tell() >= size else f"damaged ({cause(error)})"
            context.note(f"The file is {how}. Its rows up to there were read.")
    if damaged:
        context.note(f"Rows are left out of {wording.count(damaged, 'damaged chunk')}.")
    if attachments:
        left = wording.count(attachments, "attachment or metadata record")
        context.note(f"Left out, as they are not readings: {left}.")


def _frames(file: IO[bytes], size: int) -> Iterator[tuple[int, bytes]]:
    """Each whole record, and the part that there is of a last chunk."""
    at = file.tell()
    while len(head := file.read(_FRAME.size)) == _FRAME.size:
        opcode, length = _FRAME.unpack(head)
        held = min(length, size - at - _FRAME.size)
        at += _FRAME.size + held
        if not opcode:  # as where a recorder had reserved room that it never filled
            return
        if opcode == Opcode.ATTACHMENT:
            file.seek(at)
            yield opcode, b""
        elif held > limits.MCAP_RECORD_BYTES:
            raise _too_large()
        elif held == length or opcode == Opcode.CHUNK:
            yield opcode, file.read(held)
        else:
            return


def _parsed(opcode: int, body: bytes) -> tuple[Schema | Channel | Message, ...]:
    if opcode == _MESSAGE_OPCODE:
        channel_id, log_time = _MESSAGE.unpack_from(body)
        return (Message(channel_id, log_time, body[_MESSAGE.size :]),)
    if opcode in (Opcode.SCHEMA, Opcode.CHANNEL):
        kind = Schema if opcode == Opcode.SCHEMA else Channel
        return (kind.read(ReadDataStream(io.BytesIO(body))),)
    return ()


def _decompressed(chunk: Chunk) -> bytes:
    """No more than it declares, and less if it is cut short or damaged."""
    if (size := chunk.uncompressed_size) > limits.MCAP_RECORD_BYTES:
        raise _too_large()
    try:
        if chunk.compression == "zstd":
            return zstandard.ZstdDecompressor().stream_reader(chunk.data).read(size)
        if chunk.compression == "lz4":
            return bytes(lz4.frame.LZ4FrameDecompressor().decompress(chunk.data, size))
    except (zstandard.ZstdError, RuntimeError):
        return b""
    if chunk.compression:
        name = wording.printable(chunk.compression[:40])
        raise MusterError(f"The file is compressed with “{name}”. Muster reads zstd and lz4.")
    return chunk.data


def _too_large() -> LimitExceeded:
    return LimitExceeded(f"The file has a chunk of over {limits.MCAP_RECORD_BYTES >> 20} MB.")
