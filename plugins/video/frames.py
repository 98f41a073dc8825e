"""The "frames" port: decoded pictures for scripts and for other objects."""

import asyncio
from collections.abc import AsyncGenerator, Iterator

import av

from live_objects import Frame

from .media_file import MediaFile
from .pictures import Painter, Picture, Upright
from .session import MediaSession
from .viewer import Viewer

_UNREAD_FRAMES = 8


async def live_frames(session: MediaSession) -> AsyncGenerator[Frame]:
    unread: asyncio.Queue[Picture] = asyncio.Queue(_UNREAD_FRAMES)

    def hold(picture: Picture) -> None:
        if unread.full():
            unread.get_nowait()
        unread.put_nowait(picture)

    viewer = Viewer(session, hold)
    try:
        while True:
            yield _frame(await unread.get())
    finally:
        viewer.close()


def recorded_frames(media: MediaFile, start_s: float = 0) -> Iterator[Frame]:
    upright, painter = Upright(1080), Painter()
    for at_s, frame in media.read(start_s, sound=False):
        assert isinstance(frame, av.VideoFrame)
        yield _frame(painter(upright(frame, media.pixel_shape), at_s))


def _frame(picture: Picture) -> Frame:
    return Frame(picture.time, picture.rgb.width, picture.rgb.height, picture.rgb32())
