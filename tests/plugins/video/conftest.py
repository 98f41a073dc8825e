import asyncio
import contextlib
import time

import pytest

from live_objects.testing import SimulatedTeam
from plugins.video.broadcast import Capture, publisher
from plugins.video.viewer import Viewer
from tests.plugins.video.clips import number_of, numbered


class Studio:
    """A simulated team with one video object, which `videos[i]` is for member i."""

    def __init__(self, crew, videos, stack):
        self.crew, self.videos, self._stack = crew, videos, stack
        self.captured = 0

    def spawn(self, coroutine):
        task = asyncio.ensure_future(coroutine)

        async def finish():
            task.cancel()
            with contextlib.suppress(asyncio.CancelledError):
                await task

        self._stack.push_async_callback(finish)
        return task

    def share(self, member=0, first=0):
        """Numbered frames, for ever."""

        def count(sink):
            number = first
            while not sink.stopped.wait(1 / 30):
                sink.picture(numbered(number), time.monotonic())
                number += 1
                self.captured += 1

        return self.spawn(publisher(Capture("Numbers", [count]), {})(self.videos[member], id))

    def watch(self, member):
        """A viewer, whose `seen` grows with the number in each picture that it shows."""
        seen = []
        viewer = Viewer(
            self.videos[member].session, lambda picture: seen.append(number_of(picture.frame))
        )
        viewer.seen = seen
        self._stack.callback(viewer.close)
        return viewer


@pytest.fixture
async def studio():
    async with SimulatedTeam(size=3) as crew, contextlib.AsyncExitStack() as stack:
        video = crew[0].create("video", "Camera")
        videos = [await crew[member].get(video.id, timeout=30) for member in range(3)]
        yield Studio(crew, videos, stack)
