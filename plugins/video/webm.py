"""Wraps coded chunks as WebM, without coding them again."""

from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace

import av

from .chunks import key_frame_size
from .codecs import SAMPLE_RATE

# Written as it goes, a cluster at a time, so whatever has been written so far can be played.
_LIVE = {
    "live": "1",
    "cluster_time_limit": "0",
    "flush_packets": "1",
    "max_interleave_delta": "200000",
}


class WebmWriter:
    """Writes to a file, with an index; or, with no path, hands over its bytes through `take`."""

    def __init__(self, key_frame: bytes, has_sound: bool, path: Path | None = None) -> None:
        self._untaken = bytearray()
        # With no `seek`, so that FFmpeg never goes back to bytes that may have been taken.
        target = str(path) if path else SimpleNamespace(write=self._untaken.extend)
        self._container = av.open(target, "w", "webm", container_options={} if path else _LIVE)
        width, height = key_frame_size(key_frame)
        self._picture = self._container.add_mux_stream("vp8", width=width, height=height)
        self._sound = self._container.add_stream("libopus", SAMPLE_RATE) if has_sound else None
        self._last_ms = {True: -1, False: -1}

    def write(self, data: bytes, time: float, *, is_sound: bool, is_key: bool = False) -> None:
        stream = self._sound if is_sound else self._picture
        time_ms = round(time * 1000)
        if stream is None or (is_sound and time_ms <= self._last_ms[True]):
            return
        self._last_ms[is_sound] = time_ms = max(time_ms, self._last_ms[is_sound] + 1)
        packet = av.Packet(data)
        packet.stream, packet.time_base = stream, Fraction(1, 1000)
        packet.pts = packet.dts = time_ms
        packet.is_keyframe = is_key or is_sound
        self._container.mux_one(packet)

    @property
    def duration_s(self) -> float:
        return max(0, self._last_ms[False]) / 1000

    def take(self) -> bytes:
        data = bytes(self._untaken)
        self._untaken.clear()
        return data

    def close(self) -> None:
        self._container.close()
