"""A note's tile: large words on coloured paper, which shrink as the note fills."""

from functools import partial

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QActionGroup, QFontMetrics, QResizeEvent
from PySide6.QtWidgets import QFrame, QMenu

from live_objects import Tile
from plugins.note.model import COLOURS, Note
from ui import kit

# Light and dark paper. The palette's text colour reads well on each.
_PAPER = {
    "yellow": ("#fff3b0", "#4d431a"),
    "orange": ("#ffdfba", "#55371c"),
    "pink": ("#ffd9e2", "#532b39"),
    "purple": ("#e6dcff", "#3d3260"),
    "blue": ("#d3e9ff", "#213d5a"),
    "green": ("#d5f3d6", "#23452f"),
}
_SIZES_PX = (22, 19, 17, 15, 13)


class NoteView(kit.TextEditor):
    _paper = ""  # until it is first dressed

    def __init__(self, note: Note, tile: Tile) -> None:
        super().__init__()
        self._note = note
        self.setAccessibleName("Note")
        self.setPlaceholderText("Write a note")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.customContextMenuRequested.connect(lambda: kit.pop_menu(tile.window(), self._fill))
        self.document().setDocumentMargin(16)
        self._colours = QActionGroup(self)
        for colour in COLOURS:
            action = kit.action(self, colour.capitalize(), partial(setattr, note, "colour", colour))
            self._colours.addAction(action).setCheckable(True)
        self.reflect(kit.Mirror(note.body, self.document(), note.replace))
        self.select(len(note.body))
        self.follow(note, tile)
        self._dress()
        tile.hold(note.look.subscribe(lambda keys: self._dress()))
        tile.hold(note.team.subscribe(lambda topic: self._dress() if topic == "members" else None))

    def typed(self, start: int, end: int) -> None:
        self._fit()

    def arrived(self) -> None:
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and self._paper:
            self._dress()

    def _fit(self) -> None:
        font, text = self.font(), self.toPlainText()
        room = self.rect().adjusted(18, 16, -18, -16 - self.viewportMargins().bottom())
        for size in _SIZES_PX:
            font.setPixelSize(size)
            needed = QFontMetrics(font).boundingRect(room, Qt.TextFlag.TextWordWrap, text[:2000])
            if needed.height() <= room.height() and needed.width() <= room.width():
                break
        if self.document().defaultFont() != font:
            self.document().setDefaultFont(font)

    def _dress(self) -> None:
        note = self._note
        if self.isReadOnly() == note.writable:
            self.setReadOnly(not note.writable)
        self._colours.setEnabled(note.writable)
        self._colours.actions()[COLOURS.index(note.colour)].setChecked(True)
        paper = _PAPER[note.colour][kit.is_dark()]
        if paper != self._paper:
            self._paper = paper
            self.setStyleSheet(
                f"QTextEdit {{ background: {paper}; border: none; border-radius: 0; padding: 0; }}"
            )
            self._fit()

    def _fill(self, menu: QMenu) -> None:
        for label, act in (("Cut", self.cut), ("Copy", self.copy), ("Paste", self.paste)):
            menu.addAction(label, act).setEnabled(label == "Copy" or self._note.writable)
        menu.addSeparator()
        menu.addActions(self.actions())
