"""Keeps a QTextDocument equal to a Document, in both directions.

Text flows both ways: whatever Qt does to its copy (keys, input methods, cut) is read off and sent
to the model. Styles flow one way, from the model, which alone knows how they merge.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from PySide6.QtGui import QTextCursor, QTextDocument

from live_objects import TextEdit
from plugins.document.difference import trimmed
from plugins.document.lines import PLAIN, run_styles
from plugins.document.look import Look
from plugins.document.model import Document
from plugins.document.utf16 import Positions, units

# Qt would break the line at these, or drop them. Each is shown as one other character.
_STAND_INS = str.maketrans(
    "\r\u2029\ufdd0\ufdd1\ufeff\ufffe", "\u240d\u2028\ufffd\ufffd\u2060\ufffd"
)
# Above this many edits, laying out once from the first to the last beats laying out each.
_FEW_EDITS = 16


class Mirror:
    def __init__(self, document: Document, page: QTextDocument, look: Look) -> None:
        self.document, self.page, self.look = document, page, look
        self.positions = Positions()
        self.writing = False
        """True while Qt's copy is being changed here, rather than by the user."""
        self.sending = False
        """True while the user's change is on its way to the model."""
        self._echo: list[TextEdit] = []
        self._size = self._lines = 0
        self._stale: list[tuple[int, int]] = []
        page.setUndoRedoEnabled(False)

    def select(self, start: int, end: int) -> QTextCursor:
        cursor = QTextCursor(self.page)
        cursor.setPosition(self.positions.to_qt(min(start, self._size)))
        cursor.setPosition(
            self.positions.to_qt(min(end, self._size)), QTextCursor.MoveMode.KeepAnchor
        )
        return cursor

    def load(self) -> None:
        text = self.document.text
        self.positions, self._size = Positions(), len(text)
        self.positions.replace(0, 0, text)
        with self._editing():
            cursor = QTextCursor(self.page)
            cursor.select(QTextCursor.SelectionType.Document)
            cursor.removeSelectedText()
            cursor.setBlockFormat(self.look.block(PLAIN))
            cursor.insertText(text.translate(_STAND_INS), self.look.char(PLAIN, {}))
            self.restyle(0, len(text))

    def receive(self, edits: Sequence[TextEdit]) -> None:
        """Apply edits that the model has made."""
        if self.sending:
            self._echo.extend(edits)
            return
        stale = self._stale
        with self._editing(as_one=len(edits) > _FEW_EDITS):
            for edit in edits:
                start, end = edit.position, edit.position + edit.deleted
                cursor = self.select(start, end)
                style = self.look.style_of(self.page.findBlock(cursor.selectionStart()))
                joins = self.page.findBlock(cursor.selectionStart()) != cursor.block()
                if edit.deleted or edit.inserted:
                    char = self.look.char(style, run_styles(edit.styles))
                    cursor.insertText(edit.inserted.translate(_STAND_INS), char)
                    self._replaced(start, edit.deleted, edit.inserted)
                    stale = [(moved(low, [edit]), moved(high, [edit], True)) for low, high in stale]
                if joins or edit.restyled or "\n" in edit.inserted:
                    stale.append((start, start + max(len(edit.inserted), edit.restyled)))
                if len(stale) > _FEW_EDITS:
                    stale = [(min(stale)[0], max(high for _, high in stale))]
            self._stale = stale
            self.catch_up()

    def catch_up(self) -> None:
        """Restyle what needs it, unless the model has changed further and is yet to say how."""
        if self._size == len(self.document.body):
            while self._stale:
                self.restyle(*self._stale.pop())
            if self.look.style_of(self.page.begin()) != self.document.first_style:
                self.restyle(0, 0)

    def send(self, unit: int, removed: int, added: int) -> tuple[int, int] | None:
        """Pass a change that Qt reports on to the model. Returns the range of any new text."""
        # Qt reports more than changed: its closing separator, or a whole line during composition.
        start = self.positions.from_qt(unit)
        end = min(self.positions.from_qt(unit + removed), self._size)
        cursor = QTextCursor(self.page)
        last = self.page.characterCount() - 1
        cursor.setPosition(min(unit, last))
        cursor.setPosition(min(unit + added, last), QTextCursor.MoveMode.KeepAnchor)
        new = cursor.selectedText().replace("\u2029", "\n")
        if end > start and new:
            old = "".join(span.text for span in self.document.body.spans(start, end))
            head, old, new = trimmed(old.translate(_STAND_INS), new)
            start, end = start + head, start + head + len(old)
        self.sending = True
        try:
            if end > start and new:
                with self.document.step():
                    self.document.cut(start, end)
                    self.document.insert(start, new)
            elif end > start:
                self.document.cut(start, end)
            elif new:
                self.document.insert(start, new)
        finally:
            self.sending = False
        self._replaced(start, max(end - start, 0), new)
        return (start, start + len(new)) if new or end > start else None

    def settle(self, start: int, end: int, caret: QTextCursor) -> None:
        """After `send`, and once Qt has finished, give the new text the styles that it got."""
        echo, self._echo = self._echo, []
        lines, self._lines = self._lines, self.page.blockCount()
        if len(echo) != 1 or lines != self._lines or "\n" in echo[0].inserted:
            self.restyle(start, end)
        elif echo[0].inserted:
            if caret.position() != self.positions.to_qt(end):
                caret = self.select(end, end)
            char = self.look.char(self.look.style_of(caret.block()), run_styles(echo[0].styles))
            if caret.charFormat() != char:
                with self._editing():
                    self.select(start, end).setCharFormat(char)

    def restyle(self, start: int, end: int) -> None:
        """Give the lines that a range touches the model's styles."""
        lines = self.document.lines(min(start, self._size), min(end, self._size))
        look = self.look
        with self._editing():
            cursor = self.select(lines[0].position, lines[-1].end)
            cursor.setBlockFormat(look.block(PLAIN))
            cursor.setCharFormat(look.char(PLAIN, {}))
            cursor.setBlockCharFormat(look.char(PLAIN, {}))
            for line in lines:
                if line.style == PLAIN and not any(run.styles for run in line.runs):
                    continue
                at = self.positions.to_qt(line.position)
                cursor.setPosition(at)
                cursor.setBlockFormat(look.block(line.style))
                cursor.setBlockCharFormat(look.char(line.style, {}))
                for run in line.runs:
                    cursor.setPosition(at)
                    at += units(run.text)
                    cursor.setPosition(at, QTextCursor.MoveMode.KeepAnchor)
                    cursor.setCharFormat(look.char(line.style, run.styles))

    def _replaced(self, position: int, deleted: int, inserted: str) -> None:
        self.positions.replace(position, deleted, inserted)
        self._size += len(inserted) - deleted

    @contextmanager
    def _editing(self, as_one: bool = True) -> Iterator[None]:
        was_writing, self.writing = self.writing, True
        cursor = QTextCursor(self.page)
        if as_one:
            cursor.beginEditBlock()
        try:
            yield
        finally:
            if as_one:
                cursor.endEditBlock()
            self.writing, self._lines = was_writing, self.page.blockCount()


def moved(position: int, edits: Sequence[TextEdit], after: bool = False) -> int:
    """Where a position ends up. Text inserted right at it goes before it only if `after`."""
    for edit in edits:
        if position > edit.position or (after and position == edit.position):
            position = max(position - edit.deleted, edit.position) + len(edit.inserted)
    return position
