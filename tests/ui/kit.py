"""A stranger's plugin, for the window to be tested with no built-in type, and a user to work it."""

import asyncio
from typing import ClassVar

from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDragMoveEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QLabel, QLineEdit

from live_objects import (
    Contents,
    LiveObject,
    Map,
    MusterError,
    Option,
    Plugin,
    Reader,
    Source,
    View,
    Writer,
    offers,
)
from live_objects.testing import until

LEFT, NO_KEYS = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


class Pad(LiveObject, type="pad", label="Pad", size=(200, 120)):
    """A line of text."""

    fields = Map()


class Probe(LiveObject, type="probe", label="Probe", size=(200, 120)):
    fields = Map()

    @offers("series")
    async def series(self, follow):
        return
        yield


class Chart(LiveObject, type="chart", label="Chart", size=(200, 120)):
    accepts: ClassVar = ("series",)


class PadView(QLineEdit):
    def __init__(self, pad, tile):
        super().__init__(pad.fields.get("text", ""))
        if self.text() == "explode":
            raise ValueError("<b>boom</b>")
        self.tile, self.wakes, self.closed = tile, [], False
        self.textEdited.connect(lambda text: pad.fields.update(text=text))
        shout = self.addAction("Shout")
        shout.setShortcut("Ctrl+B")
        shout.triggered.connect(lambda: self.setText(self.text().upper()))
        tile.on_visible(self.wakes.append)
        tile.on_settings(lambda: self.setPlaceholderText(tile.settings.get("hint", "")))
        tile.hold(lambda: setattr(self, "closed", True))


def read_probe(path, options):
    separator = options.get("separator", ",")
    rows = [line.split(separator) for line in path.read_text().splitlines()]
    if len(rows[0]) == 1:
        raise MusterError(f"{path.name} has only one column.")

    async def fill(probe):
        probe.fields[path.name] = rows
        if rows[-1][0] == "stall":
            await asyncio.Event().wait()

    return Contents(fill, [f"{len(rows) - 1} rows"], {"separator": separator}, rows)


def read_pad(path, options):
    async def fill(pad):
        pad.fields["text"] = path.read_text()

    return Contents(fill)


async def write_pad(pad, follow):
    yield pad.fields["text"].encode()
    if pad.fields["text"] == "half":
        raise MusterError("The rest is missing.")


def open_port(spec, options):
    if spec == "port:gone":
        raise MusterError("There is no such port.")

    async def publish(probe, report):
        probe.fields["rate"] = options.get("rate")
        if spec == "port:flaky":
            raise MusterError("It was unplugged.")
        report("3 rows a second")
        await asyncio.Event().wait()

    return publish


PLUGIN = Plugin(
    types=[Pad, Probe, Chart],
    views=[
        View("pad", "Line", PadView),
        View("pad", "Label", lambda pad, tile: QLabel(pad.fields.get("text", ""))),
        View("probe", "Probe", lambda probe, tile: QLabel("probe")),
        View("chart", "Chart", lambda chart, tile: QLabel("chart")),
    ],
    readers=[
        Reader(
            "probe",
            "Probe log",
            read_probe,
            suffixes=[".probe"],
            fits=lambda name, head: 0.99 * name.endswith(".probe"),
            options=[Option("separator", "Separator", choices=[",", ";"])],
        ),
        Reader(
            "pad",
            "Pad",
            read_pad,
            suffixes=[".pad"],
            fits=lambda name, head: 0.98 * name.endswith((".pad", ".probe")),
        ),
    ],
    writers=[Writer("pad", "text", ".txt", write_pad)],
    sources=[
        Source(
            "probe",
            "Port",
            open_port,
            matches=lambda spec: spec.startswith("port:"),
            example="port:1",
            options=[Option("rate", "Rate")],
        )
    ],
)


def files(*paths):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path) for path in paths])
    return data


def press(parent, name):
    """Click the visible button with these words or this accessible name."""
    buttons = [b for b in parent.findChildren(QAbstractButton) if b.isVisible()]
    button = next(b for b in buttons if name in (b.text(), b.accessibleName()))
    QTest.mouseClick(button, LEFT)


def pick(menu, *path):
    """Choose an item of an open menu, through its submenus."""
    top = menu
    for words in path:
        action = next(a for a in menu.actions() if a.text().replace("&", "") == words)
        menu = action.menu()
    action.trigger()
    top.close()


class User:
    """Works one window with Qt's own events. Points are the board's, unless said otherwise."""

    def __init__(self, window):
        self.window, self.team = window, window.context.team

    page = property(lambda self: self.window.boards.page)
    canvas = property(lambda self: self.page.canvas)
    stage = property(lambda self: self.page.stage)
    board = property(lambda self: self.stage.board)
    toast = property(lambda self: self.window.toast.words.text())

    def names(self):
        return sorted(tile.look.name for tile in self.stage.tiles.values())

    async def tile(self, name):
        def find():
            tiles = self.stage.tiles.values() if self.page else ()
            return next((t for t in tiles if t.look.name == name and t.body), None)

        return await until(find)

    async def put(self, type, name, x, y, **fields):
        obj = self.team.create(type, name)
        if fields:
            obj.fields.update(fields)
        self.board.place(obj, x, y)
        return await self.tile(name)

    async def dialog(self, kind):
        return await until(
            lambda: next((d for d in self.window.findChildren(kind) if d.isVisible()), None)
        )

    async def go_to(self, board):
        self.window.boards.choose(board.id)
        await until(lambda: self.page and self.board is board)

    async def front(self):
        self.window.activateWindow()
        await until(self.window.isActiveWindow)

    def title(self, tile):
        return tile.frame.topLeft() + QPointF(40, 16)

    def click(self, point, keys=NO_KEYS):
        QTest.mouseClick(self.canvas.viewport(), LEFT, keys, self.canvas.mapFromScene(point))

    def hold(self, start, end, keys=NO_KEYS, button=LEFT):
        viewport, start, self._end = (
            self.canvas.viewport(),
            *map(self.canvas.mapFromScene, (start, end)),
        )
        self._held = button, keys
        QTest.mousePress(viewport, button, keys, start)
        QTest.mouseMove(viewport, start + QPoint(12, 0))
        self.jiggle()

    def jiggle(self):
        QTest.mouseMove(self.canvas.viewport(), self._end)
        return True

    def let_go(self):
        QTest.mouseRelease(self.canvas.viewport(), *self._held, self._end)

    def drag(self, *arguments, **options):
        self.hold(*arguments, **options)
        self.let_go()

    def keys(self, *chords):
        for chord in chords:
            QTest.keySequence(QApplication.focusWidget(), chord)

    def type(self, text):
        QTest.keyClicks(QApplication.focusWidget(), text)

    def drop(self, data, point, keys=NO_KEYS):
        at, copy = QPointF(self.canvas.mapFromScene(point)), Qt.DropAction.CopyAction
        for kind in (QDragEnterEvent, QDragMoveEvent, QDropEvent):
            QApplication.sendEvent(self.canvas.viewport(), kind(at, copy, data, LEFT, keys))

    def menu(self, *tiles):
        self.stage.select(tiles)
        self.window.menus.for_selection(QPoint())
        return QApplication.activePopupWidget()
