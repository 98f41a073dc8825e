"""A live stream as one WebM byte stream, across breaks and changes of source."""

import asyncio
import time

from . import limits
from .model import Video
from .pieces import Piece
from .reception import Reception
from .webm import WebmWriter


class Tape:
    def __init__(self, video: Video) -> None:
        self._unread: list[tuple[Piece, float]] = []
        self._arrival = asyncio.Event()
        self._writer: WebmWriter | None = None
        self._run: int | None = None
        self._began = self._shift_s = 0.0
        self.reception = Reception(video, self._hold, sound=True)

    @property
    def duration_s(self) -> float:
        return self._writer.duration_s if self._writer else 0.0

    async def wait(self) -> None:
        await self._arrival.wait()

    def take(self) -> bytes:
        """The bytes that follow those already taken. Wrapping takes microseconds a frame."""
        unread, self._unread = self._unread, []
        self._arrival.clear()
        for piece, arrived in unread:
            self._write(piece, arrived)
        return self._writer.take() if self._writer else b""

    def close(self) -> bytes:
        """Stop, and give the last bytes."""
        self.reception.close()
        data = self.take()
        if self._writer is None:
            return data
        self._writer.close()
        return data + self._writer.take()

    def _hold(self, piece: Piece) -> None:
        if len(self._unread) >= limits.MAX_UNREAD:
            self._unread.clear()
            self.reception.spoil()
            if not piece.is_key:
                return
        self._unread.append((piece, time.monotonic()))
        self._arrival.set()

    def _write(self, piece: Piece, arrived: float) -> None:
        if self._writer is None:
            if not piece.is_key:
                return
            self._writer, self._began = WebmWriter(piece.data, piece.has_sound), arrived
        # The source's clock sets the spacing, for as long as it roughly agrees with ours.
        elapsed_s = arrived - self._began
        if piece.run != self._run or abs(piece.time + self._shift_s - elapsed_s) > 5:
            if piece.is_sound:
                return
            self._run, self._shift_s = piece.run, elapsed_s - piece.time
        at_s = piece.time + self._shift_s
        self._writer.write(piece.data, at_s, is_sound=piece.is_sound, is_key=piece.is_key)
