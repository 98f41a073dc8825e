"""VP8 in three temporal layers, and Opus. A coder is used by one thread at a time."""

from collections import deque
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

import av
from av.video.frame import PictureType

from . import limits
from .chunks import EncodedChunk

SAMPLE_RATE = 48_000
_TICKS = 90_000

# FFmpeg's layering mode 3, in which each frame is predicted from exactly one other.
# For each place in the cycle: the frame's layer, and how far back that other frame is.
_CYCLE = ((0, 4), (2, 1), (1, 2), (2, 1))
_CUMULATIVE_SHARES = (0.45, 0.65, 1.0)


class Coded(NamedTuple):
    data: bytes
    counts: tuple[int, int, int]
    needs: int
    depth: int


class PictureEncoder:
    """Numbers frames without a break, even when the picture changes size."""

    def __init__(self, fps: float, *, layered: bool = True) -> None:
        self._fps = fps
        self._layered = layered
        self._context: av.VideoCodecContext | None = None
        self._counts = (0, 0, 0)
        self._place = 0
        self._pts = 0

    def encode(self, frame: av.VideoFrame, time: float, bits_per_s: int, key: bool) -> Coded | None:
        context = self._context
        if context is None or (context.width, context.height) != (frame.width, frame.height):
            context = self._context = self._open(frame.width, frame.height, bits_per_s)
            key = True
        self._pts = max(self._pts + 1, round(time * _TICKS))
        frame.pts, frame.time_base, frame.duration = self._pts, Fraction(1, _TICKS), 0
        frame.pict_type = PictureType.I if key else PictureType.NONE
        packets = context.encode(frame)
        if len(packets) != 1 or (self._layered and packets[0].is_keyframe != key):
            # The encoder has left the cycle, so what depends on what is no longer known.
            self._context = None
            return None
        self._place = 0 if key else (self._place + 1) % len(_CYCLE)
        depth, back = _CYCLE[self._place] if self._layered else (0, 1)
        base, half, full = self._counts
        self._counts = (base + (depth < 1), half + (depth < 2), full + 1)
        needs = 0 if packets[0].is_keyframe else full + 1 - back
        return Coded(bytes(packets[0]), self._counts, needs, depth)

    def _open(self, width: int, height: int, bits_per_s: int) -> av.VideoCodecContext:
        context = av.CodecContext.create("libvpx", "w")
        context.width, context.height, context.pix_fmt = width, height, "yuv420p"
        context.time_base = Fraction(1, _TICKS)
        context.framerate = Fraction(self._fps).limit_denominator(1001)
        context.bit_rate = bits_per_s
        context.thread_count = 1 if width * height <= 1280 * 720 else 2
        context.qmin, context.qmax = 4, 60
        options = {"deadline": "realtime", "cpu-used": "-16", "lag-in-frames": "0"}
        if self._layered:
            rates = ",".join(str(int(bits_per_s * share / 1000)) for share in _CUMULATIVE_SHARES)
            never = str(1 << 30)
            options |= {
                "ts-parameters": f"ts_target_bitrate={rates}:ts_layering_mode=3",
                # No state but the reference picture may carry from one frame to the next.
                "error-resilient": "default",
                "g": never,
                "keyint_min": never,
                "minrate": str(bits_per_s),
                "maxrate": str(bits_per_s),
                "bufsize": str(bits_per_s),
                "max-intra-rate": "300",
                "static-thresh": "100",
            }
        context.options = options
        return context


class BadFrame(Exception):
    """A frame could not be decoded, so nothing can be until the next key frame."""


class PictureDecoder:
    """Decodes a frame only if the one that it is predicted from was decoded."""

    def __init__(self) -> None:
        self._context: av.VideoCodecContext | None = None
        self._held: deque[int] = deque(maxlen=len(_CYCLE))

    def decode(self, chunk: EncodedChunk) -> av.VideoFrame | None:
        if chunk.is_key:
            self._held.clear()
        elif chunk.needs not in self._held:
            return None
        if self._context is None:
            context = av.CodecContext.create("vp8", "r")
            context.thread_count = 1
            context.options = {"max_pixels": str(2 * limits.MAX_PIXELS)}
            self._context = context
        try:
            frames = self._context.decode(av.Packet(chunk.data))
        except av.FFmpegError:
            frames = []
        if not frames or frames[0].is_corrupt:
            self._context = None
            self._held.clear()
            raise BadFrame
        self._held.append(chunk.number)
        return frames[0]


class Resampler:
    """Turns any sound into 48 kHz 16-bit stereo, even if its form changes midway."""

    def __init__(self, frame_size: int | None = None) -> None:
        self._frame_size = frame_size
        self._form: tuple[str, str, int] | None = None
        self._resampler = av.AudioResampler()

    def convert(self, frame: av.AudioFrame) -> list[av.AudioFrame]:
        form = (frame.format.name, frame.layout.name, frame.sample_rate)
        if form != self._form:
            self._form = form
            self._resampler = av.AudioResampler("s16", "stereo", SAMPLE_RATE, self._frame_size)
        frame.pts = None
        return self._resampler.resample(frame)

    def pcm(self, frame: av.AudioFrame) -> bytes:
        return b"".join(bytes(f.planes[0])[: f.samples * 4] for f in self.convert(frame))


class SoundEncoder:
    """Packets of 20 ms, timed by counting samples for as long as that agrees with the source."""

    _SAMPLES = 960
    _LOOKAHEAD_S = 312 / SAMPLE_RATE
    _SLIP_S = 0.06

    def __init__(self) -> None:
        context = av.CodecContext.create("libopus", "w")
        context.sample_rate, context.layout, context.format = SAMPLE_RATE, "stereo", "s16"
        context.bit_rate = 64_000
        self._context = context
        self._resampler = Resampler(self._SAMPLES)
        self._samples = 0
        self._in_at = self._out_at = 0.0

    def encode(self, frame: av.AudioFrame, time: float) -> Iterator[tuple[float, bytes]]:
        if not self._samples or abs(time - self._in_at) > self._SLIP_S:
            self._out_at += time - self._in_at
            self._in_at = time
        self._in_at += frame.samples / frame.sample_rate
        for block in self._resampler.convert(frame):
            block.pts, block.time_base = self._samples, Fraction(1, SAMPLE_RATE)
            self._samples += block.samples
            for packet in self._context.encode(block):
                yield self._out_at - self._LOOKAHEAD_S, bytes(packet)
                self._out_at += self._SAMPLES / SAMPLE_RATE


class SoundDecoder:
    def __init__(self) -> None:
        context = av.CodecContext.create("libopus", "r")
        context.sample_rate, context.layout = SAMPLE_RATE, "stereo"
        self._context = context
        self._resampler = Resampler()

    def decode(self, data: bytes) -> bytes:
        """16-bit stereo samples; none for a bad packet."""
        try:
            return b"".join(map(self._resampler.pcm, self._context.decode(av.Packet(data))))
        except av.FFmpegError:
            return b""
