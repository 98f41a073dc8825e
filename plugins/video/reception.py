"""One viewer's end of a stream, up to the decoder.

It listens to the layers that its ladder allows, hands on frames in an order that decodes, and asks
for a key frame when none will. Between the full picture and the small one it changes only at a key
frame, and goes on showing the old one until then.
"""

import asyncio
import statistics
from collections.abc import Callable
from typing import NamedTuple

from live_objects import Packet

from . import limits
from .chunks import SMALL, SOUND, EncodedChunk, unpack
from .jitter_buffer import JitterBuffer
from .ladder import Ladder, Rung, Second
from .pacer import Reassembler
from .reports import ReceiverReport
from .sequencer import Sequencer
from .session import MediaSession

_SILENCE_S = 0.5
"""After this long without a frame, any other source is heard, whatever its number."""
_ASK_AGAIN_S = 0.6


class ReceptionStats(NamedTuple):
    """The last second of reception."""

    bits_per_s: float = 0
    arrived: float = 1
    repaired: float = 0


class Reception:
    def __init__(
        self,
        session: MediaSession,
        on_chunk: Callable[[EncodedChunk], None],
        *,
        sound: bool = False,
    ) -> None:
        self.ladder = Ladder()
        self.jitter_buffer = JitterBuffer()
        self.stats = ReceptionStats()
        self.busy_s = 0.0
        """Whoever decodes adds the time that it takes."""
        self.refused = 0
        self._session, self._on_chunk, self._sound = session, on_chunk, sound
        self._loop = asyncio.get_running_loop()
        self._listening: dict[int, Callable[[], None]] = {}
        self._reassembler = Reassembler()
        self._run = 0
        self._heard_at = -_SILENCE_S
        self._full, self._small = Sequencer(), Sequencer()
        self._showing = self._full
        self._may_leave_small = False
        self._key_after: dict[Sequencer, int] = {}
        self._asked_at = 0.0
        self._tally = _Tally()
        self._was_on_air = False
        self._wake: asyncio.TimerHandle | None = None
        self._tick = self._loop.call_later(1, self._judge)
        self._tune()

    def close(self) -> None:
        self._tick.cancel()
        if self._wake:
            self._wake.cancel()
        while self._listening:
            self._listening.popitem()[1]()
        self._session.reports.file(self, None)

    def set_sound(self, on: bool) -> None:
        self._sound = on
        self._tune()

    def resync(self) -> None:
        """The frames handed on were dropped or did not decode: start again from a key frame."""
        self._showing.resync()
        self._report()

    def ask_for_key(self) -> None:
        self._key_after[self._showing] = self._showing.newest
        self._report()

    @property
    def _target(self) -> Sequencer:
        return self._small if self.ladder.rung == Rung.SMALL else self._full

    def _tune(self) -> None:
        layers = set(range(self.ladder.rung))
        if self._small in (self._target, self._showing):
            layers.add(SMALL)
        if self._sound:
            layers.add(SOUND)
        self._full.depth = max(0, self.ladder.rung - 1)
        for layer in self._listening.keys() - layers:
            self._listening.pop(layer)()
        for layer in layers - self._listening.keys():
            self._listening[layer] = self._session.stream.listen(self._hear, layers=(layer,))
        self._report()

    def _hear(self, packet: Packet) -> None:
        self._tally.bytes += len(packet.payload)
        payload = self._reassembler.add(packet.payload) if packet.layer == SMALL else packet.payload
        if payload is None:
            return
        chunk, now = unpack(payload, packet.layer), self._loop.time()
        if chunk is None:
            self.refused += 1
            return
        if chunk.run != self._run:
            if chunk.run < self._run and now - self._heard_at < _SILENCE_S:
                return
            self._begin(chunk.run)
        self._heard_at = now
        if chunk.is_sound:
            self._on_chunk(chunk)
            return
        is_small = packet.layer == SMALL
        if chunk.number < (self._small if is_small else self._full).newest - limits.MAX_WAITING:
            # No repair comes this late. The newest number was false, and would bar all true ones.
            self._begin(chunk.run)
        sequencer = self._small if is_small else self._full
        if sequencer is self._target:
            self._tally.frames[chunk.counts[sequencer.depth]] = packet.path != "direct"
        sequencer.add(chunk, now)
        self._release()

    def _begin(self, run: int) -> None:
        self._run = run
        self._full, self._small = Sequencer(), Sequencer()
        self._showing = self._target
        self._key_after.clear()
        self.jitter_buffer, self._tally = JitterBuffer(), _Tally()
        self._tune()

    def _release(self) -> None:
        now = self._loop.time()
        for sequencer in (self._full, self._small):
            for chunk in sequencer.take(now):
                if chunk.is_key:
                    self._key_after.pop(sequencer, None)
                    if sequencer is self._target and sequencer is not self._showing:
                        self._showing = sequencer
                        self._tune()
                if sequencer is self._showing:
                    late_s = self.jitter_buffer.observe(chunk.time, now)
                    self._tally.lateness.append(late_s - chunk.coding_s)
                    self._on_chunk(chunk)
        if self._wake:
            self._wake.cancel()
        deadlines = [at for at in (self._full.deadline(), self._small.deadline()) if at is not None]
        if deadlines:
            self._wake = self._loop.call_later(max(0.001, min(deadlines) - now), self._release)
        self._report()

    def _report(self) -> None:
        target = self._target
        # A probe of the full picture asks for nothing until it has gone well: key frames of the
        # full picture cost every viewer some quality.
        probing = (
            target is self._full and self._showing is self._small and not self._may_leave_small
        )
        needy = {self._showing} if probing and self._showing.broken else set()
        if not probing and (target.broken or target is not self._showing):
            needy.add(target)
        for sequencer in needy:
            # If the answer was itself lost, the request has to name a later frame.
            unanswered = self._loop.time() - self._asked_at > _ASK_AGAIN_S
            if sequencer.newest and (sequencer not in self._key_after or unanswered):
                self._key_after[sequencer], self._asked_at = sequencer.newest, self._loop.time()
        wishes = (self._key_after.get(self._full), self._key_after.get(self._small))
        self._session.reports.file(self, ReceiverReport(self._run, int(self.ladder.rung), *wishes))

    def _judge(self) -> None:
        self._tick = self._loop.call_later(1, self._judge)
        tally, self._tally = self._tally, _Tally(max(self._tally.frames, default=None))
        elapsed_s = self._loop.time() - tally.since
        busy, self.busy_s = self.busy_s / max(1, elapsed_s), 0.0
        self.stats = ReceptionStats(
            8 * tally.bytes / max(1, elapsed_s), tally.arrived, tally.repaired
        )
        on_air = self._session.on_air
        settled, self._was_on_air = self._was_on_air, on_air is not None
        # Silence says nothing of the link if nothing was sent, or if we were held up ourselves.
        expected = on_air and not (on_air.local or on_air.halting) and settled and elapsed_s < 1.5
        if not tally.frames and not expected:
            return
        before = self.ladder.rung
        late_s = statistics.median(tally.lateness or [0])
        is_local = on_air is not None and on_air.local
        if is_local and not busy:
            late_s = 0  # A recorder at the source has no link or decoder to spare by taking less.
        self.ladder.judge(Second(tally.arrived, late_s, busy, is_local or elapsed_s > 1.05))
        self._may_leave_small = self.ladder.rung == before
        if self.ladder.rung != before:
            self._tally = _Tally()
            if self.ladder.rung == Rung.SMALL:
                self._full.resync()
                self._key_after.pop(self._full, None)
            self._was_on_air = before == Rung.SMALL
        self._tune()


class _Tally:
    """One second's arrivals, by their places among the frames asked for."""

    def __init__(self, after: int | None = None) -> None:
        self._after = after
        self.since = asyncio.get_running_loop().time()
        self.bytes = 0
        self.frames: dict[int, bool] = {}  # whether each was repaired
        self.lateness: list[float] = []

    @property
    def arrived(self) -> float:
        if not self.frames:
            return 0
        after = min(self.frames) - 1 if self._after is None else self._after
        return len(self.frames) / max(len(self.frames), max(self.frames) - after)

    @property
    def repaired(self) -> float:
        return sum(self.frames.values()) / max(1, len(self.frames))
