"""Plays a recording for one tile, decoding on a worker thread."""

import asyncio
import time
from collections.abc import Callable, Iterator

import av

from live_objects import MusterError

from .codecs import Resampler
from .media_file import MediaFile
from .model import Video
from .pictures import Painter, Picture, Size, Upright
from .viewer import Hear

_SOUND_LEAD_S = 0.2
_LATE_S = 0.1
_SLIP_S = 0.5
_TICK_S = 0.25
_LINES = 1080

_Item = tuple[float, Picture | bytes]


class Player:
    def __init__(
        self, video: Video, show: Callable[[Picture], None], changed: Callable[[], None]
    ) -> None:
        self.within: Size | None = None
        self.hear: Hear | None = None
        self.position_s = 0.0
        self.still_s = 0.0
        """How far the position is past the picture on show."""
        self.playing = False
        self.has_sound = False
        self.fetching = False
        self.problem: str | None = None
        self._video, self._show, self._changed = video, show, changed
        self._decoding: asyncio.Future[_Item | None] | None = None
        self._task: asyncio.Task[None] | None = None
        self._opened: tuple[object, MediaFile] | None = None
        self._finished = False
        self._upright, self._painter, self._resampler = Upright(_LINES), Painter(), Resampler()

    @property
    def seeking(self) -> bool:
        return self._task is not None

    def play(self) -> None:
        self.playing = True
        self.seek(0.0 if self._finished else self.position_s)

    def pause(self) -> None:
        self.playing = False
        self.close()
        self._changed()

    def seek(self, position_s: float) -> None:
        """Show the picture at that time, and go on from there if playing."""
        self.close()
        self.position_s, self._finished, self.problem = max(0.0, position_s), False, None
        self._task = self._video.spawn(self._run())
        self._changed()

    def close(self) -> None:
        """Drop the reading under way, and with it the open file."""
        if self._task:
            self._task.cancel()
        self._task = None

    async def _run(self) -> None:
        try:
            await self._play_from(self.position_s)
        except MusterError as error:
            self.problem = str(error)
        except av.FFmpegError as error:
            self.problem = f"This recording cannot be played: {error.strerror}."
        self.playing, self._task = False, None
        self._changed()

    async def _play_from(self, start_s: float) -> None:
        recording = self._video.recording
        if self._opened is None or self._opened[0] != recording:
            self.fetching = True
            self._opened = (recording, await self._video.open_recording())
        media = self._opened[1]
        self.has_sound, self.fetching = media.has_sound, False
        origin: list[float] = []
        shown_s = start_s
        items = self._decode(media, start_s, self.playing, origin)
        while item := await self._next(items):
            at_s, content = item
            now = time.monotonic()
            if not origin or now - (origin[0] + at_s) > _SLIP_S:
                origin[:] = [now - (at_s if origin else start_s)]
            while self.playing and origin[0] + at_s - now > 2 * _TICK_S:
                await asyncio.sleep(_TICK_S)
                now = time.monotonic()
                self.position_s = now - origin[0]
                self.still_s = self.position_s - shown_s
            if isinstance(content, bytes):
                self.still_s = at_s - shown_s
                await asyncio.sleep(origin[0] + at_s - _SOUND_LEAD_S - now)
                if self.hear:
                    self.hear(content, origin[0] + at_s)
            elif not self.playing:
                self.still_s = start_s - at_s
                self._show(content)
                return
            else:
                await asyncio.sleep(origin[0] + at_s - now)
                self.position_s, shown_s = max(start_s, at_s), at_s
                self.still_s = self.position_s - at_s
                self._show(content)
        self._finished = True

    async def _next(self, items: Iterator[_Item]) -> _Item | None:
        """A thread cannot be cancelled, so a new reading waits for the last one's frame."""
        if self._decoding and not self._decoding.done():
            await asyncio.wait([self._decoding])
        self._decoding = asyncio.ensure_future(self._video.offload(next, items, None))
        return await asyncio.shield(self._decoding)

    def _decode(
        self, media: MediaFile, start_s: float, sound: bool, origin: list[float]
    ) -> Iterator[_Item]:
        shown_at = 0.0
        for at_s, frame in media.read(start_s, sound=sound, sound_lead_s=_SOUND_LEAD_S):
            now = time.monotonic()
            if isinstance(frame, av.AudioFrame):
                if self.hear:
                    yield at_s, self._resampler.pcm(frame)
            elif not origin or now - (origin[0] + at_s) < _LATE_S or now - shown_at > _LATE_S:
                shown_at = now
                upright = self._upright(frame, media.pixel_shape)
                yield at_s, self._painter(upright, at_s, self.within)
