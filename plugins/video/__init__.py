"""Live video from a camera, a screen, a file or an RTSP address, and recordings of it."""

import re
from collections.abc import Callable

from live_objects import Option, Plugin, Reader, Source, View, Writer

from .model import Video
from .options import BITRATE, FPS, LOOP, MICROPHONE, MUTE, RECORD, SIZE

__all__ = ["Video", "plugin"]

_SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".3gp", ".webm", ".mkv", ".avi", ".wmv", ".flv", ".ogv"),
    *(".mpg", ".mpeg", ".ts", ".mts", ".m2ts", ".mxf", ".dv", ".h264", ".hevc", ".ivf", ".y4m"),
)
_MOVIE_BRANDS = (b"isom", b"iso2", b"iso5", b"iso6", b"mp41", b"mp42", b"avc1", b"qt  ", b"M4V ")


def _fits(name: str, head: bytes) -> float:
    if name.lower().endswith(_SUFFIXES):
        # .ts is also TypeScript, and text is never video.
        return 0.8 if b"\0" in head or head.startswith(b"YUV4MPEG2") else 0.1
    if name.lower().endswith((".m4a", ".m4b", ".mka", ".weba")):
        return 0.0
    is_movie = head[4:8] == b"ftyp" and head[8:12] in _MOVIE_BRANDS
    is_avi = head[:4] == b"RIFF" and head[8:12] == b"AVI "
    return 0.8 if is_movie or is_avi or head[:4] == b"\x1a\x45\xdf\xa3" else 0.0


def _source(
    label: str, opener: str, example: str, matches: Callable[[str], bool], *options: Option
) -> Source:
    return Source(
        "video",
        label,
        f"plugins.video.sources.{opener}",
        example=example,
        matches=matches,
        options=[*options, SIZE, FPS, BITRATE, RECORD],
        browse=opener == "file:open_file",
    )


def _like(pattern: str) -> Callable[[str], bool]:
    return lambda spec: re.fullmatch(pattern, spec, re.IGNORECASE) is not None


plugin = Plugin(
    types=[Video],
    views=[
        View(
            "video", "Video", "plugins.video.view.tile:VideoView", paper="plugins.video.paper:draw"
        )
    ],
    readers=[
        Reader("video", "Video", "plugins.video.sources.file:read", suffixes=_SUFFIXES, fits=_fits)
    ],
    writers=[Writer("video", "webm", ".webm", "plugins.video.export:write_webm")],
    sources=[
        _source(
            "Camera",
            "devices:open_camera",
            "camera",
            _like(r"camera(:.*)?|/dev/(video\d+|v4l/.+)"),
            MICROPHONE,
        ),
        _source("Screen", "devices:open_screen", "screen", _like("screen(:.*)?"), MICROPHONE),
        _source("Window", "devices:open_window", "window:TITLE", _like("window(:.*)?"), MICROPHONE),
        _source("Network camera", "rtsp:open_rtsp", "rtsp://HOST/PATH", _like("rtsps?://.*"), MUTE),
        _source("Sample picture", "sample:open_sample", "test", _like("test")),
        _source("Video file", "file:open_file", "clip.mp4", _like(".*"), LOOP, MUTE),
    ],
)
