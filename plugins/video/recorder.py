"""Records a stream into a new object, saving and sharing it a few seconds at a time."""

import asyncio
import contextlib
import secrets
import time
from collections.abc import Callable

import av

from live_objects import MusterError

from . import limits
from .model import Video
from .tape import Tape


class Recorder:
    def __init__(self, video: Video) -> None:
        name = f"{video.name[: limits.MAX_LABEL]} {time.strftime('%Y-%m-%d %H.%M.%S')}"
        target = video.team.create("video", name)
        assert isinstance(target, Video)
        self.target = target
        self.began = time.monotonic()
        self._problem: str | None = None
        self._video = video
        self._tape = Tape(video)
        self._take, self._number = secrets.token_hex(8), 0
        self._stopping = asyncio.Event()
        self._task = asyncio.ensure_future(self._record())
        video.record("record")

    async def stop(self) -> None:
        self._stopping.set()
        await asyncio.shield(self._task)

    async def finished(self) -> None:
        """Wait for the end, and raise if nobody asked for it."""
        await asyncio.shield(self._task)
        if self._problem:
            raise MusterError(self._problem)

    def on_failure(self, callback: Callable[[str], None]) -> None:
        """Call back with the reason, if it ends and nobody asked it to."""
        self._task.add_done_callback(lambda _: callback(self._problem) if self._problem else None)

    async def _record(self) -> None:
        try:
            try:
                await self._keep_parts()
            finally:
                last = self._tape.close()
            await self._keep(last)
            if not self._number:
                self._video.team.trash(self.target.id)
        except (MusterError, OSError, av.FFmpegError) as error:
            self._problem = f"The recording stopped early: {error}"
        finally:
            self._video.recorder = None
            self._video.announce()

    async def _keep_parts(self) -> None:
        key_at = time.monotonic()
        while not self._stopping.is_set():
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._stopping.wait(), limits.PART_S)
            await self._keep(self._tape.take())
            now = time.monotonic()
            if now - self.began > limits.MAX_RECORDING_S:
                self._problem = "The recording reached its limit of 12 hours. Start another."
                return
            if now - key_at >= limits.RECORDING_KEY_S:
                key_at = now
                self._tape.reception.ask_for_key()

    async def _keep(self, data: bytes) -> None:
        if data:
            await self.target.keep(data, self._take, self._number, self._tape.duration_s)
            self._number += 1
