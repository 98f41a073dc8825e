"""The receiving end of a tunnel: recovers losses, joins halves, and hands on frames in order.

While parity is coming, frames behind a gap wait the few milliseconds that it takes. Otherwise every
recipient would see the gap, ask the source again, and have it add redundancy of its own.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from math import inf

from transport.protocol import wire
from transport.protocol.clock import CoreClock, Timer
from transport.protocol.overlay import messages
from transport.protocol.overlay.fec import FecDecoder
from transport.protocol.overlay.messages import Carry, Half, Parity, RelayFrame
from transport.protocol.overlay.tunnel import CLOSE_FLUSH_S, WIDE_FLUSH_S

_REMEMBERED = 256
_SLACK_S = 0.007
_PARITY_MEMORY_S = 2.0


class TunnelExit:
    def __init__(
        self, clock: CoreClock, deliver: Callable[[list[RelayFrame]], None], refused: Counter[str]
    ) -> None:
        self._clock, self._deliver, self._refused = clock, deliver, refused
        self._decoder: FecDecoder[int] = FecDecoder(_REMEMBERED)
        self._next = 0
        self._held: dict[int, tuple[Carry | Half, float]] = {}
        """With the time until which each may wait."""
        self._close_at = self._wide_at = -inf
        self._timer = Timer(clock, self._release)
        self.mended = 0

    def receive(self, message: Carry | Half | Parity, body: bytes) -> None:
        """May raise one of `wire.MALFORMED`."""
        decoder = self._decoder
        if isinstance(message, Parity):
            self._close_at = self._clock.now
            if message.stride > 1:
                self._wide_at = self._clock.now
            numbers = [message.first + n * message.stride for n in range(message.count)]
            arrived, rebuilt = [], decoder.add_parity(numbers, message.row, message.total)
        elif message.number in decoder.recent:
            return
        else:
            arrived, rebuilt = [message], decoder.add(message.number, body)
        self.mended += len(rebuilt)
        until = self._clock.now + self._patience_s()
        for each in arrived + [messages.decode(body) for _, body in rebuilt]:
            if isinstance(each, Carry | Half):
                self._held[each.number] = (each, until)
        self._release()

    def close(self) -> None:
        self._held.clear()
        self._timer.cancel()

    def _patience_s(self) -> float:
        since = self._clock.now - _PARITY_MEMORY_S
        if self._close_at < since:
            return 0.0
        return _SLACK_S + (WIDE_FLUSH_S if self._wide_at > since else CLOSE_FLUSH_S)

    def _release(self) -> None:
        held, now, frames = self._held, self._clock.now, []
        for number in sorted(held):
            message, until = held[number]
            if number > self._next and until > now and len(held) < _REMEMBERED // 2:
                self._timer.after(max(1e-6, until - now))
                break
            del held[number]
            if isinstance(message, Carry):
                frames += message.frames
            elif message.second or number + 1 < self._next:
                frames += self._join(message)
            self._next = max(self._next, number + 1)
        else:
            self._timer.cancel()
        self._deliver(frames)

    def _join(self, half: Half) -> list[RelayFrame]:
        body = self._decoder.recent.get(half.number + (-1 if half.second else 1))
        try:
            other = messages.decode(body) if body else None
            if isinstance(other, Half) and other.second != half.second:
                whole = other.data + half.data if half.second else half.data + other.data
                return [messages.decode_frame(whole)]
        except wire.MALFORMED:
            self._refused["malformed"] += 1
        return []
