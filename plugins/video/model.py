"""The video object: a stream that one peer at a time sends, and perhaps a recording."""

from __future__ import annotations

import asyncio
import math
from collections.abc import AsyncIterator, Iterable
from contextlib import aclosing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from live_objects import Frame, LiveObject, Log, MusterError, Stream, offers

from . import limits
from .session import MediaSession, OnAir

if TYPE_CHECKING:
    from .media_file import MediaFile
    from .recorder import Recorder


@dataclass(frozen=True)
class RecordingPart:
    """One blob of a recording. Joined in order, a take's parts are a video file."""

    take: str
    number: int
    blob: str
    end_s: float
    filmed: bool = False
    """Whether it was saved as it happened, and did not come from a file."""


class Recording(NamedTuple):
    blobs: list[str]
    duration_s: float


class Video(LiveObject, type="video", label="Video", icon="ph.video-camera", size=(512, 328)):
    """A camera, a screen or a video file, live for the whole team."""

    stream = Stream(lifetime_s=limits.LIFETIME_S)
    parts = Log(RecordingPart)

    def opened(self) -> None:
        self.session = MediaSession(self, self.stream)
        self.status_changed = self.session.changed
        """`on_air`, `recorder` or `recording` may have changed."""
        self.recorder: Recorder[Video] | None = None
        self._known: dict[tuple[str, int], RecordingPart] | None = None
        self._recording: Recording | None = None
        self.takes: list[str] = []  # several if members filled it while apart
        self.take = 0
        self.parts.subscribe(lambda records: self._parts_arrived(r.value for r in records))

    async def run(self) -> None:
        """In place of `closed`, which could not wait for a recording's last part to be stored."""
        try:
            await asyncio.Event().wait()
        finally:
            self.session.stop_sharing()
            await self.stop_recording()

    @property
    def on_air(self) -> OnAir | None:
        return self.session.on_air

    @property
    def recording(self) -> Recording | None:
        """The recording, as far as its parts are known here without a gap."""
        if self._known is None:
            self._known = {}
            self._learn(record.value for record in self.parts)
        return self._recording

    @property
    def began(self) -> float | None:
        """When the recording's first picture was taken, on the team's clock. None for a file."""
        take = self.takes[self.take] if self.recording else ""
        # Each part was saved just after its end, so the promptest tells best.
        filmed = (r for r in self.parts if r.value.filmed and r.value.take == take)
        dates = (record.time - record.value.end_s for record in filmed)
        return min(filter(math.isfinite, dates), default=None)

    async def open_recording(self) -> MediaFile:
        """Waits for the recording's parts to reach this laptop."""
        from .media_file import MediaFile

        if (recording := self.recording) is None:
            raise MusterError(
                f"{self.name} holds no recording. "
                "Record it first, or take it live with cat --follow."
            )
        paths = [await self.team.blobs.path(blob) for blob in recording.blobs]
        return await self.offload(MediaFile, paths, self.name)

    def next_take(self) -> None:
        """Makes another of `takes` the recording, on this laptop."""
        self.take = (self.take + 1) % len(self.takes)
        self._parts_arrived([])

    async def keep(self, content: Path | bytes, take: str, number: int, end_s: float) -> None:
        """Add a part to the recording."""
        blob = await self.team.blobs.store(content)
        self.attach(blob)
        filmed = isinstance(content, bytes)
        self.parts.append(part := RecordingPart(take, number, blob, end_s, filmed))
        self._parts_arrived([part])

    def start_recording(self) -> Video:
        """Record the stream into a new object, which is returned, until `stop_recording`."""
        from .recorder import Recorder

        if self.recorder is None:
            self.recorder = Recorder(self, self.session, Video.keep, self._recorder_ended)
            self.status_changed.notify()
        return self.recorder.target

    async def stop_recording(self) -> None:
        if self.recorder:
            await self.recorder.stop()

    def _recorder_ended(self) -> None:
        self.recorder = None
        self.status_changed.notify()

    @offers("frames")
    async def frames(self, follow: bool) -> AsyncIterator[Frame]:
        """The recording's frames, then live ones. A slow reader skips to the newest."""
        from .frames import live_frames, recorded_frames

        if self.recording:
            recorded = recorded_frames(await self.open_recording())
            while frame := await self.offload(next, recorded, None):
                yield frame
        if follow:
            async with aclosing(live_frames(self.session)) as frames:
                async for frame in frames:
                    yield frame

    def _learn(self, parts: Iterable[RecordingPart]) -> None:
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

    def _parts_arrived(self, parts: Iterable[RecordingPart]) -> None:
        self._learn(parts)
        self.status_changed.notify()
