"""Decodes a stream on a worker thread, and hands over each picture when it is due."""

import asyncio
import time
from collections.abc import Callable

import av

from . import limits
from .chunks import FULL_DEPTH, EncodedChunk
from .codecs import BadFrame, PictureDecoder, SoundDecoder
from .pictures import Painter, Picture, Size
from .reception import Reception
from .session import MediaSession

Hear = Callable[[bytes, float], None]
"""Takes 48 kHz 16-bit stereo samples, and the monotonic time at which they should be heard."""

_STALE_S = 0.1
"""A frame this overdue is not shown, if there is a newer one."""
_MOST_AT_ONCE = 8
_MOST_DECODED = 12
_PAINT_S = 0.004
"""Left between frames that were repaired together, for the window to paint each."""
_SKIP_COST_S = 1 / 30
"""A frame skipped for lateness counts as this much decoding, so that skipping many steps down."""


class Viewer:
    """Costs nothing once closed, so a tile out of sight simply has none."""

    def __init__(self, session: MediaSession, show: Callable[[Picture], None]) -> None:
        self.within: Size | None = None
        """Pictures are shrunk to fit this, if it is set."""
        self.has_sound = False
        self.bad_frames = 0
        self._show, self._offload = show, session.offload
        self._hear: Hear | None = None
        self._pictures: asyncio.Queue[EncodedChunk] = asyncio.Queue(limits.MAX_WAITING)
        self._sounds: asyncio.Queue[EncodedChunk] = asyncio.Queue(limits.MAX_WAITING)
        self._decoded: asyncio.Queue[tuple[float, Picture]] = asyncio.Queue(_MOST_DECODED)
        self._decoder, self._painter = PictureDecoder(), Painter()
        self.reception = Reception(session, self._queue)
        jobs = (self._watch, self._present, self._listen)
        self._tasks = [session.spawn(job()) for job in jobs]

    def close(self) -> None:
        self.reception.close()
        for task in self._tasks:
            task.cancel()

    def set_sound(self, hear: Hear | None) -> None:
        self._hear = hear
        self.reception.set_sound(hear is not None)

    def _queue(self, chunk: EncodedChunk) -> None:
        queue = self._sounds if chunk.is_sound else self._pictures
        if queue.full():
            _empty(queue)
            if not chunk.is_sound and not chunk.is_key:
                self.reception.resync()
        queue.put_nowait(chunk)

    async def _watch(self) -> None:
        """Takes all that is waiting in one trip to the worker, so a backlog cannot last."""
        while True:
            chunks = [await self._pictures.get(), *_empty(self._pictures)]
            self.has_sound, now = chunks[-1].has_sound, time.monotonic()
            shown = [
                chunk
                for chunk in chunks[-_MOST_AT_ONCE:-1]
                if self._due(chunk, now) > now - _STALE_S
            ]
            shown.append(chunks[-1])
            pictures, took_s = await self._offload(self._decode, chunks, shown)
            self.reception.busy_s += took_s + (len(chunks) - len(shown)) * _SKIP_COST_S
            if pictures is None:
                self.bad_frames += 1
                self.reception.resync()
                continue
            for chunk, picture in pictures:
                await self._decoded.put((self._due(chunk, now), picture))

    async def _present(self) -> None:
        """Apart from decoding, so that the next frames are decoded while this one is held."""
        shown_at = 0.0
        while True:
            due, picture = await self._decoded.get()
            now = time.monotonic()
            wait_s = due - now
            if wait_s > _PAINT_S:
                await asyncio.sleep(wait_s)
            elif wait_s > -_STALE_S and now - shown_at < _PAINT_S:
                await asyncio.sleep(_PAINT_S)
            self._show(picture)
            shown_at = time.monotonic()

    def _decode(
        self, chunks: list[EncodedChunk], shown: list[EncodedChunk]
    ) -> tuple[list[tuple[EncodedChunk, Picture]] | None, float]:
        """The pictures of those to be shown (None after a bad frame), and the time it took."""
        began = time.monotonic()
        pictures = []
        try:
            for chunk in chunks:
                # Only the top layer is never needed by a later frame.
                if chunk.depth < FULL_DEPTH or chunk in shown:
                    frame = self._decoder.decode(chunk)
                    if frame is not None and chunk in shown:
                        pictures.append((chunk, self._painter(frame, chunk.wall, self.within)))
        except (BadFrame, av.FFmpegError):
            return None, time.monotonic() - began
        return pictures, time.monotonic() - began

    async def _listen(self) -> None:
        decoder: SoundDecoder | None = None
        while True:
            chunk = await self._sounds.get()
            decoder = decoder or SoundDecoder()
            samples = await self._offload(decoder.decode, chunk.data)
            if samples and self._hear:
                self._hear(samples, self._due(chunk, time.monotonic()))

    def _due(self, chunk: EncodedChunk, now: float) -> float:
        return self.reception.jitter_buffer.due(
            chunk.time, now, self.has_sound and bool(self._hear)
        )


def _empty(queue: asyncio.Queue[EncodedChunk]) -> list[EncodedChunk]:
    return [queue.get_nowait() for _ in range(queue.qsize())]
