"""All that is relayed to one neighbour, as one numbered stream with FEC (Maelstrom).

Parity covers the combined traffic, so a quiet channel shares it with a busy one. One layer covers
consecutive packets, with as many parity packets as the loss calls for, and recovers them within
milliseconds. When losses come in runs, a second covers packets a run's length apart. Both are off
while the neighbour reports no loss.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from math import comb

from transport.protocol import wire
from transport.protocol.clock import CoreClock, Timer
from transport.protocol.overlay import messages
from transport.protocol.overlay.fec import MOST_ROWS, parity_of
from transport.protocol.overlay.messages import Carry, Half, Parity, RelayFrame

_PARITY_BYTES = 20
_ROOM = messages.BODY_BYTES - _PARITY_BYTES - 16
"""For frames, in a body that parity can still cover."""
_FRAME_BYTES = 9
CLOSE_FLUSH_S = 0.005
WIDE_FLUSH_S = 0.03
_WIDE_SIZE = 8
_SHORT_RUN = 2
"""Runs this long come by chance, and the close layer recovers them."""
_RESIDUAL_LOSS = 3e-5
"""The share of packets that may stay lost. Each holds up a round trip's worth behind it."""


@cache
def _rows(count: int, loss_per_mille: int) -> int:
    """How many parity packets a group needs, up to about half as many as it has packets."""
    loss, most = loss_per_mille / 1000, min(MOST_ROWS, 2 + count // 2)
    for rows in range(1, most):
        others = count + rows - 1
        recovered = sum(comb(others, n) * loss**n * (1 - loss) ** (others - n) for n in range(rows))
        if loss * (1 - recovered) < _RESIDUAL_LOSS:
            return rows
    return most


class _Layer:
    def __init__(
        self, clock: CoreClock, send: Callable[[bytes], None], size: int, flush_s: float
    ) -> None:
        self._send, self._size, self._flush_s = send, size, flush_s
        self.stride = self._loss_per_mille = 0
        self._bins: dict[int, tuple[int, list[bytes]]] = {}
        self._timer = Timer(clock, self._flush)

    def tune(self, stride: int, loss: float = 0.0) -> None:
        if stride != self.stride:
            self._flush()
        self.stride, self._loss_per_mille = stride, round(1000 * loss)

    def add(self, number: int, body: bytes) -> None:
        turn = number % self.stride
        _, bodies = self._bins.setdefault(turn, (number, []))
        bodies.append(body)
        if len(bodies) >= self._size:
            self._fire(turn)
        if self._bins:
            self._timer.within(self._flush_s)
        else:
            self._timer.cancel()

    def discard(self) -> None:
        self._bins.clear()

    def _flush(self) -> None:
        for turn in list(self._bins):
            self._fire(turn)

    def _fire(self, turn: int) -> None:
        first, bodies = self._bins.pop(turn)
        for row in range(_rows(len(bodies), self._loss_per_mille)):
            total = parity_of(bodies, row)
            self._send(wire.encode(Parity(first, self.stride, len(bodies), row, total)))


class Tunnel:
    def __init__(self, clock: CoreClock, send: Callable[[bytes], None], first_number: int) -> None:
        self._send, self._number = send, first_number
        self._close = _Layer(clock, send, messages.MOST_COVERED, CLOSE_FLUSH_S)
        self._wide = _Layer(clock, send, _WIDE_SIZE, WIDE_FLUSH_S)

    @property
    def correcting(self) -> bool:
        return self._close.stride > 0

    def adapt(self, loss: float, burst: int) -> None:
        """Follow the neighbour's report."""
        self._close.tune(min(1, burst), loss)
        self._wide.tune(burst if burst > _SHORT_RUN else 0)

    def close(self) -> None:
        self._close.discard()
        self._wide.discard()

    def send(self, frames: list[RelayFrame]) -> None:
        batch: list[RelayFrame] = []
        used = 0
        for frame in frames:
            size = _FRAME_BYTES + len(frame.recipients) + len(frame.datagram)
            if batch and used + size > _ROOM:
                self._emit(Carry(self._number, batch))
                batch, used = [], 0
            if size > _ROOM:
                whole = wire.encode(frame)
                self._emit(Half(self._number, False, whole[:_ROOM]))
                self._emit(Half(self._number, True, whole[_ROOM:]))
            else:
                batch.append(frame)
                used += size
        if batch:
            self._emit(Carry(self._number, batch))

    def _emit(self, message: Carry | Half) -> None:
        body = wire.encode(message)
        self._number += 1
        self._send(body)
        for layer in (self._close, self._wide):
            if layer.stride:
                layer.add(message.number, body)
