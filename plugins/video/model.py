"""The video object: a stream that one peer at a time sends, and perhaps a recording."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import aclosing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from live_objects import Frame, LiveObject, Log, Member, Stream, offers

from . import limits
from .reports import Reports

if TYPE_CHECKING:
    from .recorder import Recorder


@dataclass(frozen=True)
class Part:
    """One blob of a recording. Joined in order, a take's parts are a video file."""

    take: str
    number: int
    blob: str
    end_s: float


class Recording(NamedTuple):
    blobs: list[str]
    duration_s: float


class OnAir(NamedTuple):
    """Who is sharing to a video now."""

    member: Member
    local: bool
    run: int
    label: str
    halting: bool = False
    """It has lately had long gaps of its own, so silence is no sign of a bad link."""


class Video(LiveObject, type="video", label="Video", icon="ph.video-camera", size=(512, 328)):
    """A camera, a screen or a video file, live for the whole team."""

    stream = Stream(lifetime_s=limits.LIFETIME_S)
    parts = Log(Part)

    def opened(self) -> None:
        self.reports = Reports(self.presence)
        self.recorder: Recorder | None = None
        self._own: tuple[OnAir, Callable[[], None]] | None = None
        self._watchers: list[Callable[[], None]] = []
        self._known: dict[tuple[str, int], Part] | None = None
        self._recording: Recording | None = None
        self.takes: list[str] = []  # several if members filled it while apart
        self.take = 0
        self.presence.subscribe(self.announce)
        self.parts.subscribe(lambda records: self._parts_arrived(r.value for r in records))

    async def run(self) -> None:
        try:
            await asyncio.Event().wait()
        finally:
            self.stop_sharing()
            await self.stop_recording()

    @property
    def on_air(self) -> OnAir | None:
        sources = [self._own[0]] if self._own else []
        for peer, said in self.presence.others("source").items():
            match said:
                case [int(run), str(label), bool(halting)] if 0 <= run < 1 << 52:
                    if peer.member.role != "viewer":
                        label = label[: limits.MAX_LABEL]
                        sources.append(OnAir(peer.member, False, run, label, halting))
        return max(sources, key=lambda source: source.run, default=None)

    @property
    def recording(self) -> Recording | None:
        """The recording, as far as its parts are known here without a gap."""
        if self._known is None:
            self._known = {}
            self._learn(record.value for record in self.parts)
        return self._recording

    def next_take(self) -> None:
        """Makes another of `takes` the recording, on this laptop."""
        self.take = (self.take + 1) % len(self.takes)
        self._parts_arrived([])

    async def keep(self, content: Path | bytes, take: str, number: int, end_s: float) -> None:
        """Add a part to the recording."""
        blob = await self.team.blobs.store(content)
        self.attach(blob)
        self.parts.append(part := Part(take, number, blob, end_s))
        self._parts_arrived([part])

    def start_recording(self) -> Video:
        """Record the stream into a new object, which is returned, until `stop_recording`."""
        from .recorder import Recorder

        if self.recorder is None:
            self.recorder = Recorder(self)
            self.announce()
        return self.recorder.target

    async def stop_recording(self) -> None:
        if self.recorder:
            await self.recorder.stop()

    def stop_sharing(self) -> None:
        """Stop what this process is sending, if anything."""
        if self._own:
            self._own[1]()

    def go_on_air(self, run: int, label: str, stop: Callable[[], None]) -> None:
        self.stop_sharing()
        self._own = (OnAir(self.team.me, True, run, label[: limits.MAX_LABEL]), stop)
        self.set_halting(run, True)
        self.announce()

    def set_halting(self, run: int, halting: bool) -> None:
        if self._own and self._own[0].run == run:
            self.presence.set("source", [run, self._own[0].label, halting])

    def go_off_air(self, run: int) -> None:
        if self._own and self._own[0].run == run:
            self._own = None
            self.presence.set("source", None)
            self.announce()

    def on_status(self, callback: Callable[[], None]) -> Callable[[], None]:
        """Call back when `on_air`, `recorder` or `recording` may have changed."""
        self._watchers.append(callback)
        return lambda: self._watchers.remove(callback)

    def announce(self) -> None:
        for callback in list(self._watchers):
            callback()

    @offers("frames")
    async def frames(self, follow: bool) -> AsyncIterator[Frame]:
        """The recording's frames, then live ones. A slow reader skips to the newest."""
        from .frames import live_frames, recorded_frames

        for read in (recorded_frames, live_frames) if follow else (recorded_frames,):
            async with aclosing(read(self)) as frames:
                async for frame in frames:
                    yield frame

    def _learn(self, parts: Iterable[Part]) -> None:
        if self._known is None:
            return
        for part in parts:
            self._known.setdefault((part.take, part.number), part)
        self.takes = sorted(take for take, number in self._known if number == 0)
        take = self.takes[self.take] if self.takes else ""
        blobs: list[str] = []
        end_s = 0.0
        while next_part := self._known.get((take, len(blobs))):
            blobs.append(next_part.blob)
            end_s = min(1e6, max(end_s, next_part.end_s))
        self._recording = Recording(blobs, end_s) if blobs else None

    def _parts_arrived(self, parts: Iterable[Part]) -> None:
        self._learn(parts)
        self.announce()
