"""A note's tile: large words on coloured paper, which shrink as the note fills."""

from typing import Any

from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import (
    QAction,
    QActionGroup,
    QCursor,
    QFontMetrics,
    QInputMethodEvent,
    QKeyEvent,
    QKeySequence,
    QResizeEvent,
    QTextCursor,
)
from PySide6.QtWidgets import QFrame, QMenu, QTextEdit

from live_objects import MusterError, TextEdit, Tile
from plugins.note.model import COLOURS, Note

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
# Qt would break the line at these, or drop them. Each is shown as one other character.
_STAND_INS = str.maketrans("\r\u2029\ufdd0\ufdd1\ufeff", "\u240d\u2028\ufffd\ufffd\u2060")


class NoteView(QTextEdit):
    def __init__(self, note: Note, tile: Tile) -> None:
        super().__init__(acceptRichText=False, undoRedoEnabled=False)
        self._note, self._tile = note, tile
        self._busy = False
        self._composing: tuple[str, list[Any]] | None = None
        self._paper = ""
        self.setAccessibleName("Note")
        self.setPlaceholderText("Write a note")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setAcceptDrops(False)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.customContextMenuRequested.connect(self._pop_menu)
        self.document().setDocumentMargin(16)
        self._colours = QActionGroup(self)
        for colour in COLOURS:
            action = QAction(colour.capitalize(), self._colours, checkable=True)
            action.triggered.connect(lambda _=False, each=colour: setattr(note, "colour", each))
            self.addAction(action)
        self._show()
        self._dress()
        self.textChanged.connect(self._typed)
        tile.hold(note.body.subscribe(self._receive))
        tile.hold(note.look.subscribe(lambda keys: self._dress()))
        tile.hold(note.team.subscribe(lambda topic: self._dress() if topic == "members" else None))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self._note.writable and event.matches(QKeySequence.StandardKey.Undo):
            self._note.undo()
        elif self._note.writable and event.matches(QKeySequence.StandardKey.Redo):
            self._note.redo()
        elif event.matches(QKeySequence.StandardKey.InsertLineSeparator) and not self.isReadOnly():
            self.insertPlainText("\n")
        else:
            super().keyPressEvent(event)

    def inputMethodEvent(self, event: QInputMethodEvent) -> None:
        preedit = event.preeditString()
        self._composing = (preedit, list(event.attributes())) if preedit else None
        super().inputMethodEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and hasattr(self, "_colours"):
            self._dress()

    def _shown(self) -> str:
        return self.document().toRawText().replace("\u2029", "\n")

    def _caret(self) -> list[int]:
        """The selection's anchor and position, in code points."""
        cursor, utf16 = self.textCursor(), self._shown().encode("utf-16-le")
        ends = (cursor.anchor(), cursor.position())
        return [len(utf16[: 2 * unit].decode("utf-16-le", "ignore")) for unit in ends]

    def _typed(self) -> None:
        if self._busy:
            return
        self._busy = True
        try:
            self._note.rewrite(self._shown(), self._caret()[1])
        except MusterError as error:
            self._tile.notify(str(error))
            self._show(self._caret())
        finally:
            self._busy = False
        self._fit()

    def _receive(self, edits: list[TextEdit], local: bool) -> None:
        if self._busy:
            return
        ends = self._caret()
        for edit in edits:
            grown = len(edit.inserted)
            ends = [
                max(end - edit.deleted, edit.position) + grown if end > edit.position else end
                for end in ends
            ]
        self._busy = True
        self._show(ends)
        self._busy = False

    def _show(self, ends: list[int] | None = None) -> None:
        """A note is short, so it is simply written afresh, around any half-composed character."""
        text, scroll = self._note.text.translate(_STAND_INS), self.verticalScrollBar().value()
        if self._composing:
            super().inputMethodEvent(QInputMethodEvent())
        cursor = QTextCursor(self.document())
        cursor.select(QTextCursor.SelectionType.Document)
        cursor.insertText(text)
        anchor, caret = (
            len(text[:end].encode("utf-16-le")) // 2 for end in ends or [len(text)] * 2
        )
        cursor.setPosition(anchor)
        cursor.setPosition(caret, QTextCursor.MoveMode.KeepAnchor)
        self.setTextCursor(cursor)
        if self._composing:
            super().inputMethodEvent(QInputMethodEvent(*self._composing))
        self._fit()
        self.verticalScrollBar().setValue(scroll)

    def _fit(self) -> None:
        font, text = self.font(), self._shown()
        room = self.rect().adjusted(18, 16, -18, -16)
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
        paper = _PAPER[note.colour][self.palette().text().color().lightness() > 128]
        if paper != self._paper:
            self._paper = paper
            self.setStyleSheet(
                f"QTextEdit {{ background: {paper}; border: none; border-radius: 0; padding: 0; }}"
            )
            self._fit()

    def _pop_menu(self, at: QPoint) -> None:
        menu = QMenu(self._tile.window())
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for label, act in (("Cut", self.cut), ("Copy", self.copy), ("Paste", self.paste)):
            menu.addAction(label, act).setEnabled(label == "Copy" or self._note.writable)
        menu.addSeparator()
        menu.addActions(self.actions())
        menu.popup(QCursor.pos())
