"""`muster`, as a process that answers a question about its screen for each line on standard input.

Usage: watched_window.py HOME X CLOCK_AHEAD_S. It only reports; all input comes through X.
"""

import json
import signal
import sys
import time

HOME, LEFT, AHEAD_S = sys.argv[1], int(sys.argv[2]), float(sys.argv[3])
if AHEAD_S:  # before any module takes the function for its own
    true_time = time.time
    time.time = lambda: true_time() + AHEAD_S

import sight  # noqa: E402
from PySide6.QtCore import QPointF, QSocketNotifier  # noqa: E402
from PySide6.QtWidgets import QApplication, QTextEdit  # noqa: E402

import ui.launch  # noqa: E402
from app.cli import main  # noqa: E402


def on_screen(widget, point):
    return widget.mapToGlobal(point).toTuple()


def describe_tile(canvas, tile):
    def at(point):
        return on_screen(canvas, canvas.mapFromScene(point))

    view = tile.body.view if tile.body else None
    editor = view if isinstance(view, QTextEdit) else view and view.findChild(QTextEdit)
    return {
        "frame": tile.frame.getRect(),
        "view": tile.look.view,
        "title": at(tile.frame.topLeft() + QPointF(60, 16)),
        "middle": at(tile.frame.center()),
        "corner": at(tile.frame.bottomRight()),
        "shown": bool(tile.body and (view or tile.body.placeholder)),
        "text": editor.toPlainText() if editor else None,
        "fits": tile.look.fits,
    }


def describe(window):
    page, objects, tabs = window.boards.page, window.sidebar.objects, window.header.tabs
    if page is None:
        return None
    rows = [objects.item(n) for n in range(objects.count())]
    return {
        "id": int(window.winId()),
        "active": window.isActiveWindow(),
        "peers": len(window.context.team.peers),
        "palette": {b.type: on_screen(b, b.rect().center()) for b in window.sidebar.buttons},
        "list": {r.text(): on_screen(objects, objects.visualItemRect(r).center()) for r in rows},
        "tabs": {
            tabs.tabText(n): on_screen(tabs, tabs.tabRect(n).center()) for n in range(tabs.count())
        },
        "canvas": on_screen(page.canvas, page.canvas.rect().topLeft()),
        "tiles": [
            {"name": t.look.name, **describe_tile(page.canvas, t)}
            for t in page.stage.tiles.values()
        ],
        "wires": len(page.stage.wires),
        "pointers": [p.member.name for p in page.canvas.cursors.pointers.values()],
        "hint": page.canvas.marks.words.text(),
        "outline": not page.canvas.marks._outline.path().isEmpty(),
        "lifted": bool(page.stage.lifted),
        "typing": page.canvas.typing_in is not None,
        "toast": window.toast.words.text(),
        "dialog": (dialog := QApplication.activeModalWidget()) and dialog.windowTitle(),
    }


def answer(launch):
    if not (line := sys.stdin.readline()):
        signal.raise_signal(signal.SIGTERM)
        return
    question, _, argument = line.strip().partition(" ")
    try:
        if question == "things":
            reply = list(sight.things())
        elif question == "front":
            reply = sight.front()
        elif question == "shot":
            reply = QApplication.primaryScreen().grabWindow(0).save(argument)
        else:
            reply = launch.window and describe(launch.window)
    except Exception as error:  # or the test would wait for ever
        reply = {"failure": repr(error)}
    print(json.dumps(reply), flush=True)


class WatchedLaunch(ui.launch.Launch):
    async def run(self, team):
        asked = QSocketNotifier(0, QSocketNotifier.Type.Read)
        asked.activated.connect(lambda: answer(self))
        try:
            await super().run(team)
        finally:
            asked.setEnabled(False)


class PlacedWindow(ui.launch.TeamWindow):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        room = self.screen().size()
        alone = room.width() < 2 * 1280
        self.setGeometry(LEFT, 0, *((room.width(), room.height() - 60) if alone else (1280, 720)))


if __name__ == "__main__":
    ui.launch.Launch, ui.launch.TeamWindow = WatchedLaunch, PlacedWindow
    sys.argv = ["muster", "--home", HOME]
    main()
