"""A live stream as one WebM byte stream, across breaks and changes of source."""

import asyncio
import math

from . import limits
from .chunks import EncodedChunk
from .reception import Reception
from .session import MediaSession
from .webm import WebmWriter


class WebmRemuxer:
    def __init__(self, session: MediaSession) -> None:
        self._clock = session.clock
        self.heard_s = -math.inf
        self.duration_s = 0.0
        self._has_sound = False
        self._unread: list[tuple[EncodedChunk, float]] = []
        self.arrival = asyncio.Event()
        self._writer: WebmWriter | None = None
        self._run: int | None = None
        self._began = self._shift_s = 0.0
        self.reception = Reception(session, self._hold, sound=True)

    @property
    def needs_new_file(self) -> bool:
        """Whether sound has begun, for which this file has no track."""
        return self._sound_begins() is not None

    def take(self) -> bytes:
        """The bytes that follow those already taken. Wrapping takes microseconds a frame."""
        return self._take(len(self._unread))

    def cut(self) -> bytes | None:
        """Ends this file just before a key frame, which begins the next. None if none has come."""
        keys = (at for at, (chunk, _) in enumerate(self._unread) if chunk.is_key)
        if (at := self._sound_begins()) is None and (at := next(keys, None)) is None:
            return None
        return self._take(at) + self._finish()

    def _sound_begins(self) -> int | None:
        if self._writer is None or self._has_sound:
            return None
        return next(
            (at for at, (p, _) in enumerate(self._unread) if p.is_key and p.has_sound), None
        )

    def _take(self, count: int) -> bytes:
        unread, self._unread = self._unread[:count], self._unread[count:]
        self.arrival.clear()
        for chunk, arrived in unread:
            self._write(chunk, arrived)
        return self._writer.take() if self._writer else b""

    def close(self) -> bytes:
        """Stop, and give the last bytes."""
        self.reception.close()
        return self.take() + self._finish()

    def _finish(self) -> bytes:
        writer, self._writer, self._run = self._writer, None, None
        if writer is None:
            return b""
        writer.close()
        return writer.take()

    def _hold(self, chunk: EncodedChunk) -> None:
        if len(self._unread) >= limits.MAX_UNREAD:
            self._unread.clear()
            self.reception.resync()
            if not chunk.is_key:
                return
        self.heard_s = self._clock.steady_s()
        self._unread.append((chunk, self.heard_s))
        self.arrival.set()

    def _write(self, chunk: EncodedChunk, arrived: float) -> None:
        if self._writer is None:
            if not chunk.is_key:
                return
            self._writer, self._began = WebmWriter(chunk.data, chunk.has_sound), arrived
            self._has_sound = chunk.has_sound
        # The source's clock sets the spacing, for as long as it roughly agrees with ours.
        elapsed_s = arrived - self._began
        if chunk.run != self._run or abs(chunk.time + self._shift_s - elapsed_s) > 5:
            if chunk.is_sound:
                return
            self._run, self._shift_s = chunk.run, elapsed_s - chunk.time
        at_s = chunk.time + self._shift_s
        self._writer.write(chunk.data, at_s, is_sound=chunk.is_sound, is_key=chunk.is_key)
        self.duration_s = self._writer.duration_s
