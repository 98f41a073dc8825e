"""Where a source's threads put what they capture. It is coded here, if anybody wants it."""

import math
import threading
import time
from collections.abc import Callable

import av
from av.video.reformatter import VideoReformatter

from . import limits
from .chunks import FULL_DEPTH, SMALL, SOUND, EncodedChunk
from .codecs import Coded, PictureEncoder, SoundEncoder
from .options import Quality
from .pictures import Upright

# The small picture has to fit, with its repairs, in 15% of the full one's bit rate.
_SMALL_SHARE = 0.05
_SMALL_FPS = 10
_SMALL_PIXELS = 320 * 180

_STALE_S = 0.1
"""A picture that has waited this long is skipped, so that a slow encoder adds no delay."""
_LONGEST_SKIP_S = 0.25


class SimulcastStream:
    """One coded size of the picture. The loop sets `wanted` and `key_after`; a thread codes."""

    def __init__(self, fps: float) -> None:
        self.wanted = False
        self.key_after = -1
        self.bits_per_s = 0
        self._encoder = PictureEncoder(fps)
        self._interval_s = 1 / fps
        self._due = self._key_at = -math.inf
        self._key_number = 0
        self._resuming = True

    def takes(self, at: float) -> bool:
        """Whether to code the picture captured at this time, to keep to the frame rate."""
        if not self.wanted:
            self._resuming = True
            return False
        if at < self._due - self._interval_s / 2:
            return False
        self._due = max(self._due, at - self._interval_s / 4) + self._interval_s
        return True

    def encode(self, frame: av.VideoFrame, at: float, bits_per_s: int) -> Coded | None:
        asked = self.key_after >= self._key_number
        key = self._resuming or (asked and at - self._key_at >= limits.KEY_INTERVAL_S)
        self.bits_per_s = bits_per_s
        coded = self._encoder.encode(frame, at, bits_per_s, key)
        if coded and not coded.needs:
            self._key_number, self._key_at, self._resuming = coded.counts[FULL_DEPTH], at, False
        return coded


class EncoderSink:
    def __init__(
        self,
        run: int,
        quality: Quality,
        has_sound: bool,
        send: Callable[[EncodedChunk, int], None],
        report: Callable[[str], None],
    ) -> None:
        self.quality = quality
        self.report = report
        self.stopped = threading.Event()
        self.full = SimulcastStream(quality.fps)
        self.small = SimulcastStream(min(quality.fps, _SMALL_FPS))
        self.wants_sound = False
        self._run, self._has_sound, self._send = run, has_sound, send
        self._upright = Upright(quality.lines)
        self._shrinker = VideoReformatter()
        self._sound: SoundEncoder | None = None
        self._coded_at = -math.inf

    @property
    def wants_pictures(self) -> bool:
        return self.full.wanted or self.small.wanted

    def wait_until(self, moment: float) -> bool:
        """Sleep until a monotonic time. False means stop."""
        return not self.stopped.wait(max(0.0, moment - time.monotonic()))

    def picture(self, frame: av.VideoFrame, at: float, pixel_shape: float = 1.0) -> None:
        now = time.monotonic()
        if now - at > _STALE_S and now - self._coded_at < _LONGEST_SKIP_S:
            return
        takers = [rendition for rendition in (self.full, self.small) if rendition.takes(at)]
        if not takers:
            return
        self._coded_at = now
        frame = self._upright(frame, pixel_shape)
        bits_per_s = self.quality.bits_per_s(frame.width * frame.height)
        for rendition in takers:
            if rendition is self.small:
                frame, bits_per_s = self._shrunk(frame), max(20_000, int(bits_per_s * _SMALL_SHARE))
            if coded := rendition.encode(frame, at, bits_per_s):
                took_s = time.monotonic() - at
                chunk = EncodedChunk(self._run, at, 0, *coded, self._has_sound, coding_s=took_s)
                self._send(chunk, SMALL if rendition is self.small else chunk.depth)

    def sound(self, frame: av.AudioFrame, at: float) -> None:
        if not self.wants_sound:
            self._sound = None
            return
        self._sound = self._sound or SoundEncoder()
        for start, data in self._sound.encode(frame, at):
            self._send(EncodedChunk(self._run, start, 0, data, is_sound=True), SOUND)

    def _shrunk(self, frame: av.VideoFrame) -> av.VideoFrame:
        scale = min(0.5, math.sqrt(_SMALL_PIXELS / (frame.width * frame.height)))
        width, height = math.ceil(frame.width * scale), math.ceil(frame.height * scale)
        return self._shrinker.reformat(frame, width, height, interpolation="AREA", threads=1)
