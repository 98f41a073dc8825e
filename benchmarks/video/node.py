"""One host of the video benchmark. Takes JSON commands on stdin, and answers each on stdout.

All hosts share one kernel, so their monotonic clocks agree.
"""

import asyncio
import json
import math
import sys
import time

import av
from av.video.reformatter import Colorspace

from benchmarks.video import picture
from live_objects import open_team
from live_objects.testing import LoneTile, until
from plugins.alert import limits as alert_limits
from plugins.video.broadcast import Capture, publisher
from plugins.video.ladder import Rung
from plugins.video.reception import Reception

KINDS = ("video", "document", "alert")
alert_limits.PER_MINUTE = 1000  # for enough samples


class Node:
    def __init__(self, team):
        self.team = team
        self.shown, self.arrivals, self.heard = [], [], {}
        self.tile = self.view = self.task = self.window = None

    async def open(self, create=False):
        if create:
            for kind in KINDS:
                self.team.create(kind, kind)
        self.video, self.document, self.alerts = [await self.team.get(kind, 60) for kind in KINDS]

    async def share(self):
        def capture(sink):
            picture.planes(0)
            self.start = time.monotonic()
            for number, at in picture.moments(self.start):
                if not sink.wait_until(at):
                    return
                if sink.wants_pictures:
                    frame = av.VideoFrame.from_numpy_buffer(picture.planes(number), "yuv420p")
                    frame.colorspace = Colorspace.ITU601
                    sink.picture(frame, at)

        publish = publisher(Capture("Benchmark", [capture]), {"bitrate": str(picture.KBITS)})
        self.task = asyncio.ensure_future(publish(self.video, lambda line: None))

    async def watch(self):
        """Open the real tile, and give the time to its first paint."""
        from PySide6.QtWidgets import QWidget

        from plugins.video.view.tile import VideoView

        def painted(shown):
            grey = picture.keep(shown.rgb.to_ndarray()[..., 1])
            self.shown.append((time.monotonic(), shown.frame.height, grey))

        if self.window is None:
            self.window = QWidget()
            self.window.resize(800, 500)
            self.window.show()
        await until(lambda: self.video.on_air)
        began, before = time.monotonic(), len(self.shown)
        self.tile = LoneTile(self.team)
        self.view = VideoView(self.video, self.tile)
        self.view.screen_area.painted.connect(painted)
        self.view.screen_area.setFixedSize(*picture.SHOWN)
        self.view.setParent(self.window)
        self.view.show()
        await until(lambda: len(self.shown) > before)
        return self.shown[before][0] - began

    async def leave(self):
        self.tile.close()
        self.view.deleteLater()

    async def receive(self):
        """Be a viewer in all but decoding, which eight could not do on one machine."""
        self.reception = Reception(
            self.video.session, lambda chunk: self.arrivals.append(time.monotonic())
        )

    async def received(self, begin, end):
        return sum(begin <= at < end for at in self.arrivals)

    async def recover(self):
        """The time until the full picture comes at the full rate."""

        def is_full():
            viewer, picture_now = self.view.viewer, self.view.screen_area.picture
            at_full_rate = viewer and viewer.reception.ladder.rung == Rung.FULL
            return at_full_rate and picture_now.frame.height == picture.HEIGHT

        began = time.monotonic()
        try:
            await until(is_full, timeout=45)
        except TimeoutError:
            return math.inf
        return time.monotonic() - began

    async def frames(self, begin, end):
        shown, self.shown = [frame for frame in self.shown if begin <= frame[0] <= end], []
        return await asyncio.to_thread(
            lambda: [(at, height, picture.judge(grey, height)) for at, height, grey in shown]
        )

    async def started(self):
        return self.start

    async def chatter(self, seconds):
        """Twenty keystrokes a second, and four alerts."""
        sent = {"Edits": {}, "Alerts": {}}
        for number in range(1, int(seconds * 20)):
            sent["Edits"][number] = time.monotonic()
            self.document.insert(0, "x")
            await asyncio.sleep(0.025)
            if number % 5 == 0:
                sent["Alerts"][number] = time.monotonic()
                self.alerts.send(str(number))
            await asyncio.sleep(0.025)
        return sent

    async def overhear(self):
        edits, alerts = self.heard["Edits"], self.heard["Alerts"] = {}, {}

        def edited(_):
            for length in range(len(edits) + 1, len(self.document.text) + 1):
                edits[length] = time.monotonic()

        def alerted():
            for notice in self.team.notices:
                alerts.setdefault(notice.text, time.monotonic())

        self.document.subscribe(edited)
        self.team.notices.subscribe(alerted)

    async def overheard(self):
        return self.heard


async def serve(home):
    async with open_team(home=home) as team:
        node = Node(team)
        while line := await asyncio.to_thread(sys.stdin.readline):
            command, *arguments = json.loads(line)
            print(json.dumps(await getattr(node, command)(*arguments)), flush=True)


if __name__ == "__main__":
    if sys.argv[2] == "window":
        import qasync
        from PySide6.QtWidgets import QApplication

        application = QApplication(["benchmark", "-platform", "offscreen"])
        application.setQuitOnLastWindowClosed(False)
        with qasync.QEventLoop(application) as loop:
            loop.run_until_complete(serve(sys.argv[1]))
    else:
        asyncio.run(serve(sys.argv[1]))
