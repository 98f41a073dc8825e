"""Reads a video file, whole or in consecutive parts, as timed pictures and sound."""

import bisect
import heapq
import io
import itertools
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.stream import Disposition

from live_objects import MusterError

from . import limits

Timed = tuple[float, av.VideoFrame | av.AudioFrame]

# Playlists are left out, and no protocol is allowed, so a file cannot make us open another.
_OPTIONS = {
    "format_whitelist": "mov,matroska,avi,mpegts,mpeg,flv,ogg,asf,mxf,dv,gif,ivf,"
    "yuv4mpegpipe,h264,hevc,m4v,mpegvideo",
    "protocol_whitelist": "none",
}
_DECODER_OPTIONS = {"max_pixels": str(limits.MAX_FILE_PIXELS)}
_MAX_STEP_S = 600.0
"""A longer step between two timestamps is taken for a splice, not for a pause."""


class MediaFile:
    """Holds nothing open: each reading opens the file for itself, until it ends or is dropped."""

    def __init__(self, paths: Sequence[Path], name: str) -> None:
        self._paths, self._name = paths, name
        with self.opened() as container:
            stream = picture_stream(container)
            if stream is None:
                raise MusterError(f"{name} has no picture in it. Choose a video file.")
            if stream.codec_context is None:
                raise MusterError(f"{name} uses a video codec that cannot be read. Convert it.")
            if stream.width * stream.height > limits.MAX_FILE_PIXELS:
                raise MusterError(f"{name} is larger than 8K. Convert it to a smaller size.")
            self.codec = stream.codec_context.codec.canonical_name
            self.has_sound = _sound_stream(container) is not None
            self.duration_s = max(0, container.duration or 0) / av.time_base
            self.fps = float(stream.average_rate or stream.guessed_rate or 30)
            self.pixel_shape = pixel_shape(stream)
            self._origin_s = (container.start_time or 0) / av.time_base
            first = next(self._decode(container, stream, 0.0), None)
            if first is None or not isinstance(first[1], av.VideoFrame):
                raise MusterError(f"{name} is damaged: none of its pictures can be decoded.")
            self.first = first[1]

    def read(
        self, start_s: float = 0.0, *, sound: bool = True, sound_lead_s: float = 0.0
    ) -> Iterator[Timed]:
        """Everything from the picture that is on show at `start_s`."""
        with ExitStack() as readers:
            container = readers.enter_context(self.opened())
            stream = picture_stream(container)
            assert stream is not None
            stream.thread_type = "AUTO"
            tracks = [_from_the_one_showing(self._decode(container, stream, start_s), start_s)]
            if sound and self.has_sound:
                # A reader of its own, so it does not matter how the file interleaves the two.
                container = readers.enter_context(self.opened())
                blocks = self._decode(container, _sound_stream(container), start_s)
                tracks.append(block for block in blocks if block[0] >= start_s)
            lead_s = {av.AudioFrame: sound_lead_s, av.VideoFrame: 0.0}
            yield from heapq.merge(*tracks, key=lambda item: item[0] - lead_s[type(item[1])])

    @contextmanager
    def opened(self) -> Iterator[InputContainer]:
        """The file's packets as they are."""
        try:
            file = _Joined(self._paths)
        except FileNotFoundError:
            raise MusterError(f"There is no file {self._paths[0]}. Check its name.") from None
        except OSError as error:
            raise MusterError(f"{self._name} cannot be read: {error.strerror}.") from None
        try:
            container = av.open(
                file, "r", container_options=_OPTIONS, options=_DECODER_OPTIONS,
                metadata_errors="replace",
            )  # fmt: skip
        except (av.FFmpegError, OSError):
            file.close()
            raise MusterError(
                f"{self._name} is not a video file, or is damaged. "
                "MP4, MOV, WebM, MKV, AVI and MPEG files can be played."
            ) from None
        with file, container:
            yield container

    def _decode(self, container: InputContainer, stream: Any, start_s: float) -> Iterator[Timed]:
        stream.codec_context.options = dict(_DECODER_OPTIONS)
        if start_s > 0:
            self._seek(container, stream, start_s)
        # A recording keeps the length of a break, however long.
        most_s = limits.MAX_RECORDING_S if "matroska" in container.format.name else _MAX_STEP_S
        shift_s, last_s = -self._origin_s, None
        for frame in frames_despite_damage(container, stream):
            step_s = 1 / self.fps
            if isinstance(frame, av.AudioFrame):
                step_s = frame.samples / frame.sample_rate
            expected_s = 0.0 if last_s is None else last_s + step_s
            time = expected_s if frame.pts is None else frame.time + shift_s
            if last_s is not None and not -1 < time - last_s < most_s:
                shift_s, time = shift_s + expected_s - time, expected_s
            last_s = time
            yield time, frame

    def _seek(self, container: InputContainer, stream: Any, start_s: float) -> None:
        # MPEG streams have no index: a seek lands between key frames, so aim well before.
        margin_s = 10 if container.format.name in ("mpegts", "mpeg") else 0
        if start_s <= margin_s:
            return
        try:
            offset = (start_s - margin_s + self._origin_s) / stream.time_base
            container.seek(int(offset), stream=stream)
        except av.FFmpegError:
            return  # Reading on from the start gets there too.


def frames_despite_damage(container: InputContainer, *streams: Any) -> Iterator[Any]:
    """Skips packets that do not decode, and ends quietly where the container breaks off."""
    try:
        for packet in container.demux(*streams):
            try:
                yield from packet.decode()
            except av.FFmpegError:
                continue
    except (av.FFmpegError, IndexError):  # PyAV's word for a stream that appears midway
        return


def picture_stream(container: InputContainer) -> av.VideoStream | None:
    moving = (s for s in container.streams.video if Disposition.attached_pic not in s.disposition)
    return next(moving, None)


def pixel_shape(stream: av.VideoStream) -> float:
    shape = float(stream.sample_aspect_ratio or 1)
    return shape if 0.25 <= shape <= 4 else 1.0


def _sound_stream(container: InputContainer) -> av.AudioStream | None:
    return next((s for s in container.streams.audio if s.codec_context is not None), None)


def _from_the_one_showing(pictures: Iterator[Timed], start_s: float) -> Iterator[Timed]:
    showing: list[Timed] = []
    for picture in pictures:
        if picture[0] > start_s + 1e-4 or not start_s:
            yield from itertools.chain(showing, [picture], pictures)
            return
        showing = [picture]
    yield from showing


class _Joined(io.RawIOBase):
    """Several files read as one, with only one of them open at a time."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self._file: io.FileIO | None = None
        self._paths = paths
        self._starts = [0, *itertools.accumulate(path.stat().st_size for path in paths)]
        self._file, self._index, self._position = io.FileIO(paths[0]), 0, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        self._position = max(0, offset + (0, self._position, self._starts[-1])[whence])
        return self._position

    def readinto(self, buffer: Any) -> int:
        if self._file is None or self._position >= self._starts[-1]:
            return 0
        index = bisect.bisect_right(self._starts, self._position) - 1
        if index != self._index:
            self._file.close()
            self._file, self._index = io.FileIO(self._paths[index]), index
        self._file.seek(self._position - self._starts[index])
        count = self._file.readinto(buffer) or 0
        self._position += count
        return count

    def close(self) -> None:
        if self._file is not None:
            self._file.close()
        super().close()
