"""A key press in a 1 MB document, beside a plain QTextEdit that holds the same text.

The two take turns, key by key, so that both meet the same load. A press is timed from its event to
the end of the paint that shows it, with the turns of the loop in which Muster signs the edit.
"""

import argparse
import asyncio
import os
import random
import statistics
import tempfile
import time

os.environ["MUSTER_INTERFACES"] = "lo"
os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

import qasync
from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QTextEdit, QWidget

from live_objects import Profile, open_team
from live_objects.testing import LoneTile
from plugins.document.view import DocumentView

TARGET = 2.0
WORDS = "search the north ridge team radio check clue found at creek return to base by dusk"


class Paints(QObject):
    """Counts an editor's paints."""

    def __init__(self, editor):
        super().__init__(editor)
        self.count = 0
        editor.viewport().installEventFilter(self)

    def eventFilter(self, watched, event):
        self.count += event.type() == QEvent.Type.Paint
        return False


def paragraphs(size):
    rng, words = random.Random(0), WORDS.split()
    while size > 0:
        yield (paragraph := " ".join(rng.choices(words, k=rng.randint(5, 50))))
        size -= len(paragraph) + 1


def as_markdown(rows):
    """A heading and a short checklist in every twenty paragraphs, and a bold word in one."""
    marks = {0: "## {}", 5: "- [ ] {}", 6: "- [x] {}", 7: "- [ ] {}", 12: "**note** {}"}
    return "\n\n".join(marks.get(index % 20, "{}").format(row) for index, row in enumerate(rows))


async def press(editor, paints, key, clock):
    before, started = paints.count, clock()
    QTest.keyClick(editor, key)
    while paints.count == before:
        await asyncio.sleep(0)
    await asyncio.sleep(0)
    return (clock() - started) * 1000


async def compare(team, name, fill, presses, clock):
    document = team.create("document", name)
    fill(document)
    await team.saved()
    tile = LoneTile(team)
    view, plain = DocumentView(document, tile), QTextEdit()
    plain.setPlainText(document.text)
    editors = [(editor, Paints(editor)) for editor in (view.editor, plain)]
    windows = [QWidget(), QWidget()]
    for window, widget in zip(windows, (view, plain), strict=True):
        widget.setParent(window)
        widget.resize(640, 480)
        window.resize(640, 480)
        window.show()
    keys = [Qt.Key.Key_A, Qt.Key.Key_B, Qt.Key.Key_Space, Qt.Key.Key_C, Qt.Key.Key_Backspace]
    for place, share in (("start", 0), ("middle", 0.5), ("end", 1)):
        times = {editor: [] for editor, _ in editors}
        for editor in times:
            editor.document().size()  # finishes the layout that Qt otherwise does while idle
            cursor = editor.textCursor()
            cursor.setPosition(round(len(document.text) * share))
            editor.setTextCursor(cursor)
        for index in range(presses):
            for editor, paints in editors:
                await asyncio.sleep(0.01)
                times[editor].append(await press(editor, paints, keys[index % 5], clock))
        assert document.text == plain.toPlainText() == view.editor.toPlainText()
        ours, theirs = (statistics.median(each) for each in times.values())
        slow = [statistics.quantiles(each, n=20)[-1] for each in times.values()]
        print(
            f"| {name}, at the {place} | {ours:.2f} ({slow[0]:.2f}) | {theirs:.2f} ({slow[1]:.2f}) "
            f"| {ours / theirs:.2f}× | at most {TARGET:.0f}× |",
            flush=True,
        )
    tile.close()
    for window in windows:
        window.close()


async def main(size, presses, clock):
    rows = list(paragraphs(size))
    print(f"| A key in {size / 1e6:g} MB, ms: median (p95) | Muster | QTextEdit | Ratio | Target |")
    print("|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as home:
        await Profile(home).create_team("Benchmark")
        async with open_team(home) as team:
            for name, fill in (
                ("Plain text", lambda document: document.insert(0, "\n".join(rows))),
                ("Formatted", lambda document: document.add_markdown(as_markdown(rows))),
            ):
                await compare(team, name, fill, presses, clock)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="100 KB and 20 presses")
    parser.add_argument("--cpu", action="store_true", help="count this thread's CPU time")
    arguments = parser.parse_args()
    size, presses = (100_000, 20) if arguments.quick else (1_000_000, 100)
    application = QApplication([])
    application.setQuitOnLastWindowClosed(False)
    with qasync.QEventLoop(application) as loop:
        clock = time.thread_time if arguments.cpu else time.perf_counter
        loop.run_until_complete(main(size, presses, clock))
