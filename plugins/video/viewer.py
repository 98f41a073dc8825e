"""Decodes a stream on a worker thread, and hands over each picture when it is due."""

import asyncio
import logging
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from . import limits
from .codecs import BadFrame, PictureDecoder, SoundDecoder
from .model import Video
from .pictures import Painter, Picture, Size
from .pieces import Piece
from .reception import Reception

Hear = Callable[[bytes, float], None]
"""Takes 48 kHz 16-bit stereo samples, and the monotonic time at which they should be heard."""

_BEHIND_FRAMES = 12
"""With more than this waiting to be decoded, upper layers are skipped to catch up."""

_log = logging.getLogger(__name__)


class Viewer:
    """Costs nothing once closed, so a tile out of sight simply has none."""

    def __init__(self, video: Video, show: Callable[[Picture], None]) -> None:
        self.within: Size | None = None
        """Pictures are shrunk to fit this, if it is set."""
        self.has_sound = False
        self.bad_frames = 0
        self._show = show
        self._hear: Hear | None = None
        self._pictures: asyncio.Queue[Piece] = asyncio.Queue(limits.MAX_WAITING)
        self._sounds: asyncio.Queue[Piece] = asyncio.Queue(limits.MAX_WAITING)
        self._worker = ThreadPoolExecutor(1, "video decoder")
        self._decoder, self._painter = PictureDecoder(), Painter()
        self.reception = Reception(video, self._queue)
        self._tasks = [asyncio.ensure_future(job()) for job in (self._watch, self._listen)]

    def close(self) -> None:
        self.reception.close()
        for task in self._tasks:
            task.cancel()
        self._worker.shutdown(wait=False, cancel_futures=True)

    def set_sound(self, hear: Hear | None) -> None:
        self._hear = hear
        self.reception.set_sound(hear is not None)

    def _queue(self, piece: Piece) -> None:
        queue = self._sounds if piece.is_sound else self._pictures
        if queue.full() or (piece.is_key and queue.qsize() > _BEHIND_FRAMES):
            while not queue.empty():
                queue.get_nowait()
            if not piece.is_sound and not piece.is_key:
                self.reception.spoil()
        queue.put_nowait(piece)

    async def _watch(self) -> None:
        loop = asyncio.get_running_loop()
        while True:
            piece = await self._pictures.get()
            self.has_sound = piece.has_sound
            behind = self._pictures.qsize() > _BEHIND_FRAMES
            if behind and piece.depth:
                continue
            try:
                picture, took_s = await loop.run_in_executor(self._worker, self._decode, piece)
            except BadFrame:
                self.bad_frames += 1
                _log.debug("A frame did not decode")
                self.reception.spoil()
                continue
            self.reception.busy_s += took_s
            if picture is None:
                continue
            now = time.monotonic()
            wait_s = self._due(piece, now) - now
            if wait_s > 0.002 and not behind:
                await asyncio.sleep(wait_s)
            self._show(picture)

    def _decode(self, piece: Piece) -> tuple[Picture | None, float]:
        began = time.monotonic()
        frame = self._decoder.decode(piece)
        picture = None if frame is None else self._painter(frame, piece.wall, self.within)
        return picture, time.monotonic() - began

    async def _listen(self) -> None:
        loop = asyncio.get_running_loop()
        decoder: SoundDecoder | None = None
        while True:
            piece = await self._sounds.get()
            decoder = decoder or SoundDecoder()
            samples = await loop.run_in_executor(self._worker, decoder.decode, piece.data)
            if samples and self._hear:
                self._hear(samples, self._due(piece, time.monotonic()))

    def _due(self, piece: Piece, now: float) -> float:
        return self.reception.playout.due(piece.time, now, self.has_sound and bool(self._hear))
