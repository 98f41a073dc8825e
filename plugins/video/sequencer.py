"""Puts one picture's layers back in order, and passes on only frames that will decode cleanly.

A frame waits for missing earlier ones while they may still be repaired. Giving up on an upper
layer costs a frame or two; giving up on layer 0 costs everything up to the next key frame, so
that is waited for longer. There is no I/O here: the caller passes in the time.
"""

from collections import deque

from . import limits
from .chunks import FULL_DEPTH, EncodedChunk

_UPPER_PATIENCE_S = 0.15
_BASE_PATIENCE_S = limits.LIFETIME_S


class Sequencer:
    def __init__(self) -> None:
        self.depth = FULL_DEPTH
        """The highest layer being received."""
        self.newest = 0
        self._waiting: dict[int, tuple[EncodedChunk, float]] = {}
        self._last: EncodedChunk | None = None
        self._passed: deque[int] = deque(maxlen=4)
        self._bases = 0

    @property
    def broken(self) -> bool:
        """Whether only a key frame can bring a picture."""
        return not self._passed

    def resync(self) -> None:
        """What was passed on did not reach the decoder, or did not decode."""
        self._passed.clear()

    def add(self, chunk: EncodedChunk, now: float) -> None:
        if self._last and chunk.number <= self._last.number:
            return
        self.newest = max(self.newest, chunk.number)
        self._waiting.setdefault(chunk.number, (chunk, now))
        if len(self._waiting) > limits.MAX_WAITING:
            del self._waiting[min(self._waiting)]

    def take(self, now: float) -> list[EncodedChunk]:
        ready = []
        while self._waiting:
            number = self._next()
            if self._ready_at(number) > now:
                break
            chunk = self._last = self._waiting[number][0]
            self._waiting = {n: held for n, held in self._waiting.items() if n > number}
            if chunk.is_key or chunk.needs in self._passed:
                self._passed.append(number)
                ready.append(chunk)
                self._bases = chunk.counts[0]
            elif chunk.counts[0] != self._bases:
                self._passed.clear()
        return ready

    def deadline(self) -> float | None:
        """When `take` may next have something, if nothing more arrives."""
        return self._ready_at(self._next()) if self._waiting else None

    def _next(self) -> int:
        if self.broken:
            keys = [number for number, (chunk, _) in self._waiting.items() if chunk.is_key]
            if keys:
                return min(keys)
        return min(self._waiting)

    def _ready_at(self, number: int) -> float:
        chunk, last = self._waiting[number][0], self._last
        since = min(arrived for _, arrived in self._waiting.values())
        if self.broken or last is None:
            # A key frame is large, and is often overtaken by the frames that need it.
            return since if chunk.is_key else since + _BASE_PATIENCE_S
        if chunk.counts[self.depth] - last.counts[self.depth] <= 1:
            return since
        base_missing = chunk.counts[0] - last.counts[0] > (chunk.depth == 0)
        return since + (
            _BASE_PATIENCE_S if base_missing and not chunk.is_key else _UPPER_PATIENCE_S
        )
