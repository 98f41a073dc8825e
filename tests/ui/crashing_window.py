"""A plugin whose view really crashes, and a program that opens the window and works it.

It prints what the window shows once that has settled, and then presses the buttons it is given.
"""

import asyncio
import ctypes
import json
import sys
import threading

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QLabel, QPushButton

from live_objects import LiveObject, Map, Plugin, Profile, View
from live_objects.testing import until
from ui.dialogs.crash import CrashDialog
from ui.launch import Launch, run


def segfault():
    ctypes.string_at(0)


class Bomb(LiveObject, type="bomb"):
    fields = Map()

    def opened(self):
        if self.fields.get("when") == "opened":
            segfault()


class BombView(QLabel):
    def __init__(self, bomb, tile):
        super().__init__()
        self.when, self.done = bomb.fields["when"], False
        if self.when == "built":
            segfault()
        elif self.when == "decoding":
            tile.spawn(asyncio.to_thread(segfault))
        elif self.when == "timed":
            QTimer.singleShot(0, self, lambda: segfault())

    def paintEvent(self, event):
        if self.when == "painted":
            segfault()
        elif self.when == "frozen":
            print("frozen", flush=True)
            threading.Event().wait()
        self.done = self.when == "never"


plugin = Plugin(types=[Bomb], views=[View("bomb", "Bomb", BombView)])


async def work(launch, buttons):
    def settled():
        page = launch.window and launch.window.boards.page
        tiles = list(page.stage.tiles.values()) if page else []
        calm = all(tile.body and getattr(tile.body.view, "done", True) for tile in tiles)
        return tiles if calm else None

    left_out = sorted(tile.look.name for tile in await until(settled, 100) if tile.body.left_out)
    dialog = launch.window.findChild(CrashDialog)
    said = [label.text() for label in dialog.findChildren(QLabel)] if dialog else []
    print(json.dumps({"left out": left_out, "said": said}), flush=True)
    for words in buttons:
        if words == "wait":
            await asyncio.Future()
        found = dialog.findChildren(QPushButton)
        next(button for button in found if button.text() == words).click()
        await until(settled, 100)
    launch.quit()


if __name__ == "__main__":
    profile = Profile(sys.argv[1])
    launch = Launch(profile, None)

    async def live():
        await asyncio.gather(launch.run(None), work(launch, sys.argv[2:]))

    run(launch, live, profile)
