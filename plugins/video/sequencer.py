"""Puts one picture's layers back in order, and passes on only frames that will decode cleanly.

A frame waits for missing earlier ones while they may still be repaired. Giving up on an upper
layer costs a frame or two; giving up on layer 0 costs everything up to the next key frame, so
that is waited for longer. There is no I/O here: the caller passes in the time.
"""

from collections import deque

from . import limits
from .pieces import FULL_DEPTH, Piece

_UPPER_PATIENCE_S = 0.15
_BASE_PATIENCE_S = limits.LIFETIME_S


class Sequencer:
    def __init__(self) -> None:
        self.depth = FULL_DEPTH
        """The highest layer being received."""
        self.newest = 0
        self._waiting: dict[int, tuple[Piece, float]] = {}
        self._last: Piece | None = None
        self._passed: deque[int] = deque(maxlen=4)
        self._bases = 0

    @property
    def broken(self) -> bool:
        """Whether only a key frame can bring a picture."""
        return not self._passed

    def spoil(self) -> None:
        """What was passed on did not reach the decoder, or did not decode."""
        self._passed.clear()

    def add(self, piece: Piece, now: float) -> None:
        if self._last and piece.number <= self._last.number:
            return
        self.newest = max(self.newest, piece.number)
        self._waiting.setdefault(piece.number, (piece, now))
        if len(self._waiting) > limits.MAX_WAITING:
            del self._waiting[min(self._waiting)]

    def take(self, now: float) -> list[Piece]:
        ready = []
        while self._waiting:
            number = self._next()
            if self._ready_at(number) > now:
                break
            piece = self._last = self._waiting[number][0]
            self._waiting = {n: held for n, held in self._waiting.items() if n > number}
            if piece.is_key or piece.needs in self._passed:
                self._passed.append(number)
                ready.append(piece)
                self._bases = piece.counts[0]
            elif piece.counts[0] != self._bases:
                self._passed.clear()
        return ready

    def deadline(self) -> float | None:
        """When `take` may next have something, if nothing more arrives."""
        return self._ready_at(self._next()) if self._waiting else None

    def _next(self) -> int:
        if self.broken:
            keys = [number for number, (piece, _) in self._waiting.items() if piece.is_key]
            if keys:
                return min(keys)
        return min(self._waiting)

    def _ready_at(self, number: int) -> float:
        piece, last = self._waiting[number][0], self._last
        since = min(arrived for _, arrived in self._waiting.values())
        if self.broken or last is None:
            # A key frame is large, and is often overtaken by the frames that need it.
            return since if piece.is_key else since + _BASE_PATIENCE_S
        if piece.counts[self.depth] - last.counts[self.depth] <= 1:
            return since
        base_missing = piece.counts[0] - last.counts[0] > (piece.depth == 0)
        return since + (
            _BASE_PATIENCE_S if base_missing and not piece.is_key else _UPPER_PATIENCE_S
        )
