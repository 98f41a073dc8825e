"""Keeps a QTextDocument equal to a shared `Text`, in both directions.

Only what the user changed is ever sent, so what stands in for a character is never stored.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from PySide6.QtGui import QTextCursor, QTextDocument

from live_objects import Text, TextEdit, edits_between

# Qt would break the line at these, or drop them. Each is shown as one other character.
_STAND_INS = str.maketrans(
    "\r\u2029\ufdd0\ufdd1\ufeff\ufffe", "\u240d\u2028\ufffd\ufffd\u2060\ufffd"
)
_WIDE = re.compile("[\U00010000-\U0010ffff]")
# Above this many edits, laying out once from the first to the last beats laying out each.
FEW_EDITS = 16


class Mirror:
    """`replace(start, end, text)` changes the model, and may refuse with a `MusterError`."""

    def __init__(
        self, text: Text, page: QTextDocument, replace: Callable[[int, int, str], object]
    ) -> None:
        self.text, self.page, self.replace = text, page, replace
        self.positions = Positions()
        self.size = 0
        self.writing = False
        """True while Qt's copy is being changed here, rather than by the user."""
        self.sending = False
        """True while the user's change is on its way to the model."""
        page.setUndoRedoEnabled(False)

    @property
    def in_step(self) -> bool:
        """Qt may have dropped a character that was typed, or the model refused one."""
        return self.page.characterCount() - 1 == self.positions.to_qt(self.size)

    def select(self, start: int, end: int) -> QTextCursor:
        cursor = QTextCursor(self.page)
        cursor.setPosition(self.positions.to_qt(min(start, self.size)))
        cursor.setPosition(
            self.positions.to_qt(min(end, self.size)), QTextCursor.MoveMode.KeepAnchor
        )
        return cursor

    def slice(self, start: int, end: int) -> str:
        return "".join(span.text for span in self.text.spans(start, end))

    def load(self) -> None:
        text = str(self.text)
        self.positions, self.size = Positions(), 0
        with self.editing():
            cursor = QTextCursor(self.page)
            cursor.select(QTextCursor.SelectionType.Document)
            self.put(cursor, TextEdit(0, inserted=text))

    def receive(self, edits: Sequence[TextEdit]) -> None:
        """Apply edits that the model has made."""
        if not self.sending:
            with self.editing(as_one=len(edits) > FEW_EDITS):
                for edit in edits:
                    self.put(self.select(edit.position, edit.position + edit.deleted), edit)

    def put(self, cursor: QTextCursor, edit: TextEdit) -> None:
        """Make one edit in Qt's copy, over what the cursor has selected."""
        cursor.insertText(edit.inserted.translate(_STAND_INS))
        self._replaced(edit.position, edit.deleted, edit.inserted)

    def send(self, unit: int, removed: int, added: int) -> tuple[int, int] | None:
        """Pass a change that Qt reports on to the model. Returns the range of any new text."""
        start = self.positions.from_qt(unit)
        end = max(min(self.positions.from_qt(unit + removed), self.size), start)
        cursor = QTextCursor(self.page)
        last = self.page.characterCount() - 1
        cursor.setPosition(min(unit, last))
        cursor.setPosition(min(unit + added, last), QTextCursor.MoveMode.KeepAnchor)
        new = cursor.selectedText().replace("\u2029", "\n")
        edits = [TextEdit(0, end - start, new)] if new or end > start else []
        if end > start and new:
            # Qt reports more than changed: its closing separator, or a line during composition.
            edits = edits_between(self.slice(start, end).translate(_STAND_INS), new)
        self.sending = True
        try:
            for edit in edits:
                at = start + edit.position
                self.replace(at, at + edit.deleted, edit.inserted)
                self._replaced(at, edit.deleted, edit.inserted)
        finally:
            self.sending = False
        return (start + edits[0].position, at + len(edits[-1].inserted)) if edits else None

    @contextmanager
    def editing(self, as_one: bool = True) -> Iterator[None]:
        was_writing, self.writing = self.writing, True
        cursor = QTextCursor(self.page)
        if as_one:
            cursor.beginEditBlock()
        try:
            yield
        finally:
            if as_one:
                cursor.endEditBlock()
            self.writing = was_writing

    def _replaced(self, position: int, deleted: int, inserted: str) -> None:
        self.positions.replace(position, deleted, inserted)
        self.size += len(inserted) - deleted


class Positions:
    """Converts between code points, which the model counts, and UTF-16 units, which Qt counts.

    The model cannot answer for us: by the time it reports a batch of edits it has applied them
    all, while Qt's copy still has to go through them one by one.
    """

    def __init__(self) -> None:
        self._wide: list[int] = []

    def to_qt(self, position: int) -> int:
        return position + bisect_left(self._wide, position)

    def from_qt(self, unit: int) -> int:
        wide = self._wide
        return unit - bisect_left(range(len(wide)), unit, key=lambda index: wide[index] + index)

    def replace(self, position: int, deleted: int, inserted: str) -> None:
        wide, shift = self._wide, len(inserted) - deleted
        after = [each + shift for each in wide[bisect_left(wide, position + deleted) :]]
        new = [position + found.start() for found in _WIDE.finditer(inserted)]
        wide[bisect_left(wide, position) :] = new + after


def moved(position: int, edits: Sequence[TextEdit], after: bool = False) -> int:
    """Where a position ends up. Text inserted right at it goes before it only if `after`."""
    for edit in edits:
        if position > edit.position or (after and position == edit.position):
            position = max(position - edit.deleted, edit.position) + len(edit.inserted)
    return position
