"""A video as WebM: the live stream as it comes, or the recording as a file that can be seeked."""

import io
import tempfile
import threading
from collections.abc import AsyncIterator
from pathlib import Path

import av

from live_objects import MusterError

from .codecs import PictureEncoder, SoundEncoder
from .media_file import MediaFile
from .model import Video
from .options import Quality
from .pictures import Upright
from .remuxer import WebmRemuxer
from .webm import WebmWriter

_READ_BYTES = 1 << 20
_CONVERTED = Quality(lines=1080)
_CONVERTED_BOOST = 2
"""A file is not short of bandwidth as a stream is."""
_KEY_S = 4.0


async def write_webm(video: Video, follow: bool) -> AsyncIterator[bytes]:
    if follow:
        remuxer = WebmRemuxer(video.session)
        try:
            while True:
                await remuxer.arrival.wait()
                if data := remuxer.take():
                    yield data
        finally:
            remuxer.close()
    media = await video.open_recording()
    abandoned = threading.Event()
    with tempfile.TemporaryDirectory(prefix="muster-", ignore_cleanup_errors=True) as folder:
        path = Path(folder, "video.webm")
        try:
            await video.offload(_save, media, path, abandoned)
        except av.FFmpegError as error:
            raise MusterError(f"{video.name} cannot be saved: {error.strerror}.") from None
        finally:
            abandoned.set()
        with await video.offload(io.FileIO, path) as file:
            while data := await video.offload(file.read, _READ_BYTES):
                yield data


def _save(media: MediaFile, path: Path, abandoned: threading.Event) -> None:
    with media.opened() as source:
        streams = [*source.streams.video[:1], *source.streams.audio[:1]]
        codecs = {s.codec_context and s.codec_context.codec.canonical_name for s in streams}
        if not codecs <= {"vp8", "vp9", "opus", "vorbis"} or media.first.rotation:
            _convert(media, path, abandoned)
            return
        with av.open(str(path), "w", "webm") as output:
            copies = {s.index: output.add_stream_from_template(s, opaque=True) for s in streams}
            for packet in source.demux(streams):
                if abandoned.is_set():
                    return
                if packet.size:
                    packet.stream = copies[packet.stream.index]
                    output.mux_one(packet)


def _convert(media: MediaFile, path: Path, abandoned: threading.Event) -> None:
    upright = Upright(_CONVERTED.lines)
    pictures, sound = PictureEncoder(min(media.fps, 240), layered=False), SoundEncoder()
    writer: WebmWriter | None = None
    early: list[tuple[float, bytes]] = []
    key_s = 0.0
    for at_s, frame in media.read():
        if abandoned.is_set():
            break
        if isinstance(frame, av.AudioFrame):
            early += sound.encode(frame, at_s)
        else:
            frame = upright(frame, media.pixel_shape)
            bits_per_s = _CONVERTED_BOOST * _CONVERTED.bits_per_s(frame.width * frame.height)
            if coded := pictures.encode(frame, at_s, bits_per_s, at_s - key_s >= _KEY_S):
                key_s = key_s if coded.needs else at_s
                writer = writer or WebmWriter(coded.data, media.has_sound, path)
                writer.write(coded.data, at_s, is_sound=False, is_key=not coded.needs)
        while writer and early:
            start_s, data = early.pop(0)
            writer.write(data, start_s, is_sound=True)
    if writer:
        writer.close()
