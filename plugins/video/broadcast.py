"""Runs a source: its capture on threads, its sending and its viewers' wishes on the loop."""

import asyncio
import contextlib
import threading
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, NamedTuple

import av
import msgspec

from live_objects import MusterError, NotAllowed

from .chunks import SMALL, SOUND, EncodedChunk, pack
from .model import Video
from .options import Quality
from .pacer import Pacer
from .sink import EncoderSink

Publish = Callable[[Video, Callable[[str], None]], Awaitable[None]]

_AUDIENCE_POLL_S = 0.04
_GAP_S = 0.6
_GAP_MEMORY_S = 2.0
_RELEASE_S = 2.0
"""How long stopping waits for a device to be let go."""


class Capture(NamedTuple):
    label: str
    """Shown to the team, so it holds no folder, address or password."""
    tracks: Sequence[Callable[[EncoderSink], None]]
    """Each runs on a thread of its own. The source ends when any of them does."""
    has_sound: bool = False


def publisher(capture: Capture, options: Mapping[str, str]) -> Publish:
    quality = Quality.chosen(options)

    async def publish(video: Video, report: Callable[[str], None]) -> None:
        if not video.writable:
            raise NotAllowed("Viewers cannot share video. Ask an owner to make you an editor.")
        if options.get("record"):
            report(f"Recording to {video.start_recording().name}")
        recorder = video.recorder if options.get("record") else None
        broadcast = _Broadcast(video, capture, quality, report)
        if recorder:
            recorder.on_failure(broadcast.warn)
        try:
            await broadcast.run()
        finally:
            if recorder:
                await recorder.stop()
        if recorder and recorder.problem:
            raise MusterError(recorder.problem)

    return publish


class _Broadcast:
    def __init__(
        self, video: Video, capture: Capture, quality: Quality, report: Callable[[str], None]
    ) -> None:
        self._video, self._capture, self._report = video, capture, report
        self._session, self._loop = video.session, asyncio.get_running_loop()
        self._ended: asyncio.Future[Exception | None] = self._loop.create_future()
        earlier = video.on_air
        self._run = (earlier.run if earlier else 0) + 1 + int(video.new_id()[:6], 16)
        self._sink = EncoderSink(
            self._run,
            quality,
            capture.has_sound,
            lambda chunk, layer: self._from_thread(self._send, chunk, layer),
            lambda line: self._from_thread(report, line),
        )
        self._pacer = Pacer(lambda data: self._publish(data, SMALL))
        self._watching = -1
        self._warning = ""
        self._sent_at = self._halted_at = self._loop.time()

    async def run(self) -> None:
        video, session = self._video, self._session
        session.go_on_air(self._run, self._capture.label, self._end)
        video.record("share", source=self._capture.label)
        stop_heeding = session.reports.changed.add(self._heed_viewers)
        self._heed_viewers()
        threads = [
            threading.Thread(target=self._work, args=(track,), name="video capture", daemon=True)
            for track in self._capture.tracks
        ]
        for thread in threads:
            thread.start()
        try:
            while not self._ended.done():
                await asyncio.wait([self._ended], timeout=_AUDIENCE_POLL_S)
                if video.trashed:  # where nobody would see that it goes on
                    raise MusterError(f"{video.name} is in the trash.")
                self._count_audience()
                self._own_up_to_gaps()
        finally:
            self._sink.stopped.set()
            stop_heeding()
            session.go_off_air(self._run)
            for thread in threads:  # real even in a simulation, where `offload` would block
                await asyncio.to_thread(thread.join, _RELEASE_S)
        error = self._ended.result()
        if isinstance(error, av.FFmpegError):
            raise MusterError(f"{self._capture.label} stopped: {error.strerror}.") from error
        if error:
            raise error

    def warn(self, warning: str) -> None:
        """Say it now, and beside every later count of viewers."""
        self._warning = f" · {warning}"
        self._report(warning)

    def _heed_viewers(self) -> None:
        current = self._session.on_air
        if current and current.run > self._run and not self._ended.done():
            self._report(f"{current.member.name} has taken over")
            self._end()
            return
        peers = self._session.reports.others()
        reports = [*self._session.reports.own(), *(report for peer in peers for report in peer)]
        ours = [report for report in reports if report.run == self._run]
        full, small = self._sink.full, self._sink.small
        full.key_after = max((r.key_after for r in ours if r.key_after is not None), default=-1)
        small.key_after = max(
            (r.small_key_after for r in ours if r.small_key_after is not None), default=-1
        )
        self._count_audience()
        if len(peers) != self._watching:
            self._watching = len(peers)
            watching = f"{len(peers) or 'nobody'} watching"
            self._report(f"{self._capture.label} · {watching}{self._warning}")

    def _count_audience(self) -> None:
        audience = self._session.stream.audience
        self._sink.full.wanted = audience(0) > 0
        self._sink.small.wanted = audience(SMALL) > 0
        self._sink.wants_sound = self._capture.has_sound and audience(SOUND) > 0

    def _own_up_to_gaps(self) -> None:
        now = self._loop.time()
        if now - self._sent_at > _GAP_S:
            self._halted_at = now
        self._session.set_halting(self._run, now - self._halted_at < _GAP_MEMORY_S)

    def _send(self, chunk: EncodedChunk, layer: int) -> None:
        captured = self._video.team.clock.now() - (time.monotonic() - chunk.time)
        chunk = msgspec.structs.replace(chunk, wall=captured)
        if layer == (0 if self._sink.full.wanted else SMALL):
            self._sent_at = self._loop.time()
        if layer == SMALL:
            self._pacer.add(pack(chunk), self._sink.small.bits_per_s)
        else:
            self._publish(pack(chunk), layer)

    def _publish(self, payload: bytes, layer: int) -> None:
        if self._sink.stopped.is_set():
            return
        try:
            self._session.stream.send(payload, layer)
        except MusterError as error:
            self._end(error)

    def _end(self, error: Exception | None = None) -> None:
        if not self._ended.done():
            self._ended.set_result(error)

    def _work(self, track: Callable[[EncoderSink], None]) -> None:
        try:
            track(self._sink)
        except Exception as error:
            self._from_thread(self._end, error)
        else:
            self._from_thread(self._end)

    def _from_thread(self, callback: Callable[..., None], *arguments: Any) -> None:
        # A stuck device can outlast the loop.
        with contextlib.suppress(RuntimeError):
            self._loop.call_soon_threadsafe(callback, *arguments)
