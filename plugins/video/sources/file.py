"""A video file, played to the team at its own pace, once or in a loop."""

import asyncio
import time
from collections.abc import Mapping
from functools import partial
from pathlib import Path

import av

from live_objects import Contents, MusterError

from ..broadcast import Capture, Publish, publisher
from ..chunks import SMALL
from ..media_file import MediaFile
from ..model import Video
from ..sink import EncoderSink

_GATHER_S = 2.0
"""How long a file waits for its first viewer, so that its beginning is not lost on nobody."""
_REPEAT_S = 0.4
"""A picture that stays for longer is sent again, for latecomers, and so as not to look frozen."""
_SLIP_S = 0.5
"""When decoding falls this far behind, the file plays slower rather than ever later."""


def open_file(spec: str, options: Mapping[str, str]) -> Publish:
    if "://" in spec:
        raise MusterError("Only rtsp:// addresses can be shared. Download the file first.")
    path = Path(spec).expanduser()
    if not path.exists():
        raise MusterError(
            f"There is no file {spec}. Give a video file, camera, screen, window:TITLE, "
            "an rtsp:// address, or test."
        )
    return _publisher(MediaFile([path], path.name), path.name, options)


def read(path: Path, options: Mapping[str, str]) -> Contents:
    """The file itself becomes the object's recording, and plays once for whoever is looking."""
    media = MediaFile([path], path.name)
    duration_s = media.duration_s or _measured_duration_s(media)
    publish = _publisher(media, path.name, {})

    async def fill(video: Video) -> None:
        if video.recording:
            raise MusterError(
                f"{video.name} already holds a recording. Add {path.name} as a new video."
            )
        keeping = asyncio.ensure_future(video.keep(path, video.new_id(), 0, duration_s))
        try:
            if await _gathers_audience(video):
                await publish(video, lambda _: None)
        finally:
            # Stopping the show must not lose the file.
            await asyncio.shield(keeping)

    sound = "with sound" if media.has_sound else "no sound"
    size = f"{media.first.width}×{media.first.height}"
    return Contents(fill, notes=[f"{media.codec}, {size}, {duration_s:.1f} s, {sound}"], live=True)


def _measured_duration_s(media: MediaFile) -> float:
    with media.opened() as container:
        spans = [(p.pts, p.time_base) for p in container.demux(video=0) if p.size]
    times = [float(pts * base) for pts, base in spans if pts is not None and base]
    return max(times) - min(times) if times else len(spans) / media.fps


async def _gathers_audience(video: Video) -> bool:
    deadline = video.team.clock.steady_s() + _GATHER_S
    while not (video.stream.audience(0) or video.stream.audience(SMALL)):
        if video.team.clock.steady_s() > deadline:
            return False
        await asyncio.sleep(0.05)
    return True


def _publisher(media: MediaFile, name: str, options: Mapping[str, str]) -> Publish:
    track = partial(_play, media, bool(options.get("loop")))
    return publisher(Capture(name, [track], media.has_sound and not options.get("mute")), options)


def _play(media: MediaFile, loop: bool, sink: EncoderSink) -> None:
    gathered_by = time.monotonic() + _GATHER_S
    while not sink.wants_pictures and time.monotonic() < gathered_by:
        if sink.stopped.wait(0.01):
            return
    origin: float | None = None
    shown: av.VideoFrame | None = None
    shown_at = 0.0
    while True:
        end_s = 0.0
        for at_s, frame in media.read():
            now = time.monotonic()
            if origin is None or now - (origin + at_s) > _SLIP_S:
                origin = now - at_s
            at = origin + at_s
            while shown is not None and at > shown_at + _REPEAT_S:
                shown_at += _REPEAT_S
                if not sink.wait_until(shown_at):
                    return
                sink.picture(shown, shown_at, media.pixel_shape)
            if not sink.wait_until(at):
                return
            if isinstance(frame, av.AudioFrame):
                sink.sound(frame, at)
            else:
                sink.picture(frame, at, media.pixel_shape)
                shown, shown_at = frame, at
            end_s = max(end_s, at_s)
        if origin is None or not loop:
            break
        origin += end_s + 1 / media.fps
    # The last frames may yet need repair.
    sink.stopped.wait(0.3)
