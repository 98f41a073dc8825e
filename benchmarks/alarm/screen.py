"""The real window, which reports each banner once it is painted, and then acknowledges it.

Usage: screen.py HOME X LOSS. Times are from the monotonic clock, which all processes here share.
"""

import asyncio
import json
import re
import sys
import time
from pathlib import Path

from PySide6.QtCore import QTimer

import ui.banners
import ui.launch
from live_objects.testing import until
from plugins.video.view.screen import Screen
from ui import run_window
from ui.bell import Bell

frames = 0


class Banner(ui.banners.Banner):
    painted = False

    def paintEvent(self, event):
        super().paintEvent(event)
        if not self.painted:
            self.painted = True
            QTimer.singleShot(0, self, self.report)  # once the whole window has been flushed

    def report(self):
        value = int(re.search(r"load is (\d+)", self.notice.text)[1])
        print(json.dumps({"value": value, "at": time.monotonic(), "frames": frames}), flush=True)
        # Not tied to the banner, which newer ones may push aside first, to be painted again later.
        QTimer.singleShot(60, self.window(), self.notice.actions["Acknowledge"])


def count_frame(screen, picture, show=Screen.show_picture):
    global frames
    frames += picture is not None
    show(screen, picture)


class Window(ui.launch.TeamWindow):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.setGeometry(int(sys.argv[2]), 0, 1280, 720)
        self.context.jobs.start(self.get_ready())

    async def get_ready(self):
        await until(lambda: frames > 30, timeout=90)
        await self.context.team.synced()
        await asyncio.sleep(2)
        self.context.team.impair(float(sys.argv[3]))
        print(json.dumps({"ready": True}), flush=True)


# Hundreds of alarms are not for the loudspeaker and desktop of whoever runs this.
Bell.sound = Bell.tell_desktop = lambda *_: None
Screen.show_picture, ui.banners.Banner, ui.launch.TeamWindow = count_frame, Banner, Window
sys.exit(run_window(Path(sys.argv[1])))
