"""The real window, with a stopwatch in it. Usage: probe.py launch|send|receive|pan HOME ARGUMENT.

It prints JSON lines. Times are from the monotonic clock, which all processes here share.
"""

import asyncio
import json
import sys
import time
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, QPoint, QPointF
from PySide6.QtWidgets import QTextEdit

import app.cli  # noqa: F401  (a user's launch pays for it too)
import ui.board.page
import ui.launch
from ui import run_window

LOSS = 0.05
after_paint = []


def say(**values):
    print(json.dumps(values), flush=True)


async def until(condition):
    while not condition():
        await asyncio.sleep(0.002)


async def painted():
    done = asyncio.get_running_loop().create_future()
    after_paint.append(lambda: done.done() or done.set_result(None))
    await done
    return time.monotonic()


class Spy(QObject):
    def __init__(self, widget, kind, act):
        super().__init__(widget)
        self.kind, self.act = kind, act
        widget.installEventFilter(self)

    def eventFilter(self, watched, event):
        if event.type() == self.kind:
            self.act()
        return False


async def launch(window, _):
    page = window.boards.page
    page.canvas.viewport().update()
    usable = await painted()
    await until(lambda: page.stage.ready)
    page.canvas.viewport().update()
    say(usable=usable, live=await painted())


async def open_document(window):
    stage = window.boards.page.stage
    await until(lambda: stage.tiles and stage.ready and window.context.team.peers)
    await window.context.team.synced()
    window.context.team.impair(LOSS)
    return next(iter(stage.tiles.values()))


async def send(window, _):
    canvas, tile = window.boards.page.canvas, await open_document(window)
    Spy(canvas, QEvent.Type.KeyPress, lambda: say(pressed=time.monotonic()))
    window.activateWindow()
    await until(window.isActiveWindow)
    tile.take_keyboard()
    say(ready=True)


async def receive(window, _):
    editor = (await open_document(window)).body.findChild(QTextEdit)

    def note():
        # The editor is drawn in the course of the board's painting, whose end is what counts.
        length = editor.document().characterCount() - 1
        after_paint.append(lambda: say(shown=time.monotonic(), length=length))

    Spy(editor.viewport(), QEvent.Type.Paint, note)
    say(ready=True)


async def pan(window, frames):
    page, leg = window.boards.page, int(frames) // 2
    tiles = page.stage.tiles.values()
    for zoom, first_visit in ((1, True), (1, False), (0.5, False), (0.1, False)):
        # Out and back, at 960 pixels a second, or slowly enough to keep the whole board in sight.
        step = QPoint(16, 4) if zoom > 0.1 else QPoint(1, 0)
        page.canvas.zoom_to(zoom)
        page.canvas.centre(QPointF(2000 if zoom > 0.1 else 3400, 1200), zoom)
        for move in [] if first_visit else [step * (leg // 10)] * 10 + [step * -(leg // 10) * 10]:
            page.canvas.pan(move)
            await until(lambda: page.stage.ready)
        await until(lambda: page.stage.ready)
        times, due = [], time.monotonic()
        for move in [step] * leg + [-step] * leg:
            # A frame is timed from when it was due, so whatever kept the loop busy counts too.
            await asyncio.sleep(due - time.monotonic())
            start = min(due, time.monotonic())
            page.canvas.pan(move)
            times.append((end := await painted()) - start)
            due = max(start + 1 / 60, end)
        say(
            zoom=zoom,
            first_visit=first_visit,
            frames=times,
            in_sight=sum(page.stage.sight.intersects(tile.frame) for tile in tiles),
            built=sum(tile.body is not None for tile in tiles),
        )


class Canvas(ui.board.page.Canvas):
    def paintEvent(self, event):
        super().paintEvent(event)
        while after_paint:
            after_paint.pop()()


class Window(ui.launch.TeamWindow):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.setGeometry(1300 * (sys.argv[1] == "receive"), 0, 1280, 720)
        self.context.jobs.start(self.measure())

    async def measure(self):
        await until(lambda: self.boards.page)
        await globals()[sys.argv[1]](self, sys.argv[3])


ui.board.page.Canvas, ui.launch.TeamWindow = Canvas, Window
sys.exit(run_window(Path(sys.argv[2])))
