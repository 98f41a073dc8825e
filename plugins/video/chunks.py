"""What travels on a video's stream: one coded frame, or 20 ms of sound, with its place in time.

The full picture is split over three layers, so that each viewer chooses its own frame rate:

    frame   0  1  2  3  4  5  6  7  8
    layer   0  2  1  2  0  2  1  2  0       layer 0 alone: a quarter; with layer 1: a half
    needs   -  0  0  2  0  4  4  6  4

A second, small picture (simulcast) has a layer to itself, for links too narrow for a quarter.
"""

from typing import Annotated

import msgspec

from . import limits

SMALL = 3
SOUND = 4
FULL_DEPTH = 2

_Count = Annotated[int, msgspec.Meta(ge=0, le=1 << 53)]
_Seconds = Annotated[float, msgspec.Meta(ge=-1e11, le=1e11)]


class EncodedChunk(msgspec.Struct, array_like=True, frozen=True):
    run: _Count
    """Names one spell of sharing. A source that takes over picks a higher number."""
    time: _Seconds
    """When it was captured, on the source's monotonic clock."""
    wall: _Seconds
    """The same moment on the team's clock, which is set as it is sent."""
    data: bytes
    counts: tuple[_Count, _Count, _Count] = (0, 0, 0)
    """Frames so far, this one included, in layer 0, in layers 0 and 1, and in all three."""
    needs: _Count = 0
    """The number of the one frame that this one is predicted from. 0 for a key frame."""
    depth: Annotated[int, msgspec.Meta(ge=0, le=FULL_DEPTH)] = 0
    has_sound: bool = False
    is_sound: bool = False
    coding_s: _Seconds = 0.0
    """How long after capture it was sent: lateness that is not the network's doing."""

    @property
    def number(self) -> int:
        return self.counts[FULL_DEPTH]

    @property
    def is_key(self) -> bool:
        return not self.needs and not self.is_sound


_decoder = msgspec.msgpack.Decoder(EncodedChunk)


def pack(chunk: EncodedChunk) -> bytes:
    return msgspec.msgpack.encode(chunk)


def unpack(payload: bytes, layer: int) -> EncodedChunk | None:
    """The chunk in a teammate's payload, or None if no decoder should see it."""
    if len(payload) > limits.MAX_CHUNK_BYTES:
        return None
    try:
        chunk = _decoder.decode(payload)
    except (msgspec.DecodeError, RecursionError):
        return None
    if chunk.is_sound != (layer == SOUND):
        return None
    if chunk.is_sound:
        return chunk if 0 < len(chunk.data) <= limits.MAX_SOUND_BYTES else None
    if len(chunk.data) < 4 or chunk.needs >= chunk.number or layer not in (chunk.depth, SMALL):
        return None
    # The lowest bit of a VP8 frame is clear in a key frame, and only those can set the size.
    if chunk.is_key == bool(chunk.data[0] & 1):
        return None
    if chunk.is_key:
        width, height = key_frame_size(chunk.data)
        if not 0 < width * height <= limits.MAX_PIXELS or max(width, height) > limits.MAX_SIDE:
            return None
    return chunk


def key_frame_size(data: bytes) -> tuple[int, int]:
    """Width and height from a VP8 key frame's header (RFC 6386, section 9.1)."""
    width, height = (int.from_bytes(data[at : at + 2], "little") & 0x3FFF for at in (6, 8))
    return width, height
