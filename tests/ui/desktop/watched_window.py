"""The real window, as a process that describes its screen for each line on standard input.

Usage: watched_window.py HOME X. It only reports; all input comes through the X server.
"""

import json
import sys
from pathlib import Path

from PySide6.QtCore import QPointF, QSocketNotifier
from PySide6.QtWidgets import QApplication, QTextEdit

import ui.launch
from ui import run_window


def on_screen(widget, point):
    return widget.mapToGlobal(point).toTuple()


def describe_tile(canvas, tile):
    def at(point):
        return on_screen(canvas, canvas.mapFromScene(point))

    view = tile.body.view if tile.body else None
    editor = view if isinstance(view, QTextEdit) else view and view.findChild(QTextEdit)
    return {
        "frame": tile.frame.getRect(),
        "title": at(tile.frame.topLeft() + QPointF(60, 16)),
        "middle": at(tile.frame.center()),
        "corner": at(tile.frame.bottomRight()),
        "shown": view is not None,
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
        "peers": len(window.desk.team.peers),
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
        "pointers": [p.member.name for p in page.canvas.company.pointers.values()],
        "hint": page.canvas.marks.words.text(),
        "outline": page.canvas.marks.outlining,
        "lifted": bool(page.stage.lifted),
        "typing": page.canvas.typing_in is not None,
        "toast": window.toast.words.text(),
        "dialog": (dialog := QApplication.activeModalWidget()) and dialog.windowTitle(),
    }


class WatchedWindow(ui.launch.TeamWindow):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.setGeometry(int(sys.argv[2]), 0, 1280, 720)
        QSocketNotifier(0, QSocketNotifier.Type.Read, self).activated.connect(self.answer)

    def answer(self):
        if sys.stdin.readline():
            print(json.dumps(describe(self)), flush=True)
        else:
            self.close()


if __name__ == "__main__":
    ui.launch.TeamWindow = WatchedWindow
    sys.exit(run_window(Path(sys.argv[1])))
