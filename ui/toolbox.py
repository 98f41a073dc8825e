"""The drawing tools, in the footer: over the canvas they would hide tiles and slow each pan."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent
from PySide6.QtGui import QColor, QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QWidget

from live_objects._front_end import INKS
from ui import kit
from ui.board.page import BoardPage
from ui.boards import Boards

_TOOLS = {
    "heading": ("ph.text-t", "Heading (H)"),
    "frame": ("ph.frame-corners", "Frame (F)"),
    "arrow": ("ph.arrow-up-right", "Arrow (A)"),
    "pen": ("ph.scribble-loop", "Pen (P)"),
    "eraser": ("ph.eraser", "Eraser (E)"),
}


def colour_name(colour: str) -> str:
    return colour.capitalize() or "Plain"


def swatch(colour: str) -> QIcon:
    dot = QPixmap(64, 64)
    dot.fill(QColor(0, 0, 0, 0))
    with QPainter(dot) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QColor(0, 0, 0, 0))
        painter.setBrush(QColor(INKS[colour][kit.is_dark()]))
        painter.drawEllipse(10, 10, 44, 44)
    return QIcon(dot)


class Toolbox(QWidget):
    """The eraser and the colours come out only with the pen."""

    def __init__(self, boards: Boards, run: Callable[[str], None]) -> None:
        super().__init__()
        self._boards = boards
        self._tools = {key: kit.tool(*look, partial(run, key)) for key, look in _TOOLS.items()}
        self._inks = {ink: kit.tool("", colour_name(ink), partial(self._dip, ink)) for ink in INKS}
        self._lock = kit.tool("ph.lock-simple", "Unlock the layout", partial(run, "lock_board"))
        buttons = [*self._inks.values(), *reversed(self._tools.values())]
        for button in buttons:
            button.setCheckable(True)
            button.clicked.connect(self.review)
        margin = (0, 0, kit.L, 0)
        self.setLayout(kit.row(*buttons, self._lock, gap=2, margin=margin))
        boards.opened.connect(self._adopt)
        boards.changed.connect(self.review)
        self.review()

    def review(self) -> None:
        page = self._boards.page
        tool, colour = (page.canvas.tools.tool, page.canvas.tools.colour) if page else ("", "")
        editable = page is not None and page.stage.board.writable
        locked = page is not None and page.stage.board.locked
        inking = editable and tool in ("pen", "eraser")
        self._lock.setVisible(editable and locked)
        for key, button in self._tools.items():
            usual = editable and (key == "pen" or not locked)
            button.setVisible(inking if key == "eraser" else usual)
            button.setChecked(key == tool)
        for ink, button in self._inks.items():
            button.setVisible(inking)
            button.setChecked(ink == colour)
            if inking:
                button.setIcon(swatch(ink))

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            self.review()

    def _adopt(self, page: BoardPage) -> None:
        page.canvas.tools.changed.connect(self.review)
        page.stage.lock_changed.connect(self.review)

    def _dip(self, colour: str) -> None:
        if page := self._boards.page:
            page.canvas.tools.set_colour(colour)
            if page.canvas.tools.tool != "pen":
                page.canvas.tools.take("pen")
