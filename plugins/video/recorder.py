"""Records a stream into a new object, saving and sharing it a few seconds at a time."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Generic, Literal, TypeVar

import av

from live_objects import LiveObject, MusterError, Notice, wording

from . import limits
from .remuxer import WebmRemuxer
from .session import MediaSession

V = TypeVar("V", bound=LiveObject)


class Recorder(Generic[V]):
    """`keep` adds a part to a new object of the video's type: its bytes, take, number and end."""

    def __init__(
        self,
        video: V,
        session: MediaSession,
        keep: Callable[[V, bytes, str, int, float], Awaitable[None]],
        ended: Callable[[], None],
    ) -> None:
        self._video, self._clock = video, video.team.clock
        self._add_part, self._ended = keep, ended
        self._begin()
        self.problem: str | None = None
        """Why it ended, if nobody asked it to."""
        self._remuxer = WebmRemuxer(session)
        self._stopping = asyncio.Event()
        # Not `spawn`: quitting must let it finish, or the part being stored would be lost.
        self._task = asyncio.ensure_future(self._record())
        video.record("record")

    @property
    def elapsed_s(self) -> float:
        return self._clock.steady_s() - self._began

    @property
    def silent_s(self) -> float:
        """How long it has had nothing to record."""
        return self._clock.steady_s() - self._remuxer.heard_s

    async def stop(self) -> None:
        self._stopping.set()
        await asyncio.shield(self._task)

    def on_failure(self, callback: Callable[[str], None]) -> None:
        """Call back with the reason, if it ends and nobody asked it to."""
        self._task.add_done_callback(lambda _: callback(self.problem) if self.problem else None)

    def _begin(self) -> None:
        when = wording.moment(self._clock.now()).replace(":", ".")
        self.target = self._video.team.create(
            type(self._video), f"{self._video.name[: limits.MAX_LABEL]} {when}"
        )
        self._began = self._clock.steady_s()
        self._take, self._number = self._video.new_id(), 0

    def _tell(self, what: str, detail: str, level: Literal["notice", "warning"]) -> None:
        """In a banner, since its tile may be on another board by now."""
        notices, key = self._video.team.notices, f"recording {self._take}"
        text = f"The recording of {self._video.name} {what}"
        dismiss = {"Dismiss": partial(notices.withdraw, key)}
        notices.post(Notice(key, self._video.id, text, detail, level, dismiss, level == "notice"))

    async def _record(self) -> None:
        try:
            try:
                await self._keep_parts()
            finally:
                last = self._remuxer.close()
            await self._keep(last)
            if not self._number:
                self._video.team.trash(self.target.id)
                self.problem = "Nothing was recorded, since no picture came."
        except (MusterError, OSError, av.FFmpegError) as error:
            self.problem = f"The recording stopped early: {error}"
        finally:
            if self.problem:
                self._tell("has ended", self.problem, "warning")
            self._ended()

    async def _keep_parts(self) -> None:
        key_at = self._clock.steady_s()
        while not self._stopping.is_set():
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._stopping.wait(), limits.PART_S)
            full = self._number > 0 and self.elapsed_s > limits.MAX_RECORDING_S
            if (full or self._remuxer.needs_new_file) and (last := self._remuxer.cut()) is not None:
                await self._keep(last)
                self._begin()
                why = "It reached 12 hours" if full else "Sound has begun"
                self._tell("goes on", f"{why}, so the rest is in {self.target.name}.", "notice")
                full = False
            await self._keep(self._remuxer.take())
            if full or self._clock.steady_s() - key_at >= limits.RECORDING_KEY_S:
                key_at = self._clock.steady_s()
                self._remuxer.reception.ask_for_key()

    async def _keep(self, data: bytes) -> None:
        if data:
            await self._add_part(
                self.target, data, self._take, self._number, self._remuxer.duration_s
            )
            self._number += 1
