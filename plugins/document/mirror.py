"""The styles of a document, in Qt's copy of its text.

They flow one way, from the model, which alone knows how they merge.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

from PySide6.QtGui import QTextCharFormat, QTextCursor, QTextDocument

from live_objects import TextEdit
from plugins.document.lines import OBJECT, PLAIN, Embed, LineStyle, run_styles
from plugins.document.look import TextFormats
from plugins.document.model import Document
from ui import kit


class StyledMirror(kit.Mirror):
    def __init__(self, document: Document, page: QTextDocument, look: TextFormats) -> None:
        super().__init__(document.body, page, document.replace)
        self.document, self.look = document, look
        self._echo: list[TextEdit] = []
        self._lines = 0
        self.room = 640
        """The width of the text, which no embed exceeds."""
        self._stale: list[tuple[int, int]] = []

    def load(self) -> None:
        with self.editing():
            super().load()
            self._stale, self._echo = [], []
            self.restyle(0, self.size)

    def receive(self, edits: Sequence[TextEdit]) -> None:
        if self.sending:
            self._echo.extend(edits)
            return
        with self.editing(as_one=len(edits) > kit.FEW_EDITS):
            super().receive(edits)
            self.catch_up()

    def put(self, cursor: QTextCursor, edit: TextEdit) -> None:
        first, stale = self.page.findBlock(cursor.selectionStart()), self._stale
        joins = first != cursor.block()
        if edit.deleted or edit.inserted:
            char = self.look.char(self.look.style_of(first), run_styles(edit.styles))
            cursor.removeSelectedText()
            cursor.setCharFormat(char)
            super().put(cursor, edit)
            stale = [(kit.moved(low, [edit]), kit.moved(high, [edit], True)) for low, high in stale]
        if joins or edit.restyled or "\n" in edit.inserted or OBJECT in edit.inserted:
            stale.append((edit.position, edit.position + max(len(edit.inserted), edit.restyled)))
        if len(stale) > kit.FEW_EDITS:
            stale = [(min(stale)[0], max(high for _, high in stale))]
        self._stale = stale

    def catch_up(self) -> None:
        """Restyle what needs it, unless the model has changed further and is yet to say how."""
        if self.size == len(self.document.body):
            while self._stale:
                self.restyle(*self._stale.pop())
            if self.look.style_of(self.page.begin()) != self.document.first_style:
                self.restyle(0, 0)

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
                with self.editing():
                    self.select(start, end).setCharFormat(char)

    def restyle(self, start: int, end: int) -> None:
        """Give the lines that a range touches the model's styles."""
        lines = self.document.lines(min(start, self.size), min(end, self.size))
        look, to_qt = self.look, self.positions.to_qt
        with self.editing():
            cursor = self.select(lines[0].position, lines[-1].end)
            cursor.setBlockFormat(look.block(PLAIN))
            cursor.setCharFormat(look.char(PLAIN, {}))
            cursor.setBlockCharFormat(look.char(PLAIN, {}))
            for line in lines:
                if line.style == PLAIN and not any(run.styles for run in line.runs):
                    continue
                at = line.position
                cursor.setPosition(to_qt(at))
                cursor.setBlockFormat(look.block(line.style))
                cursor.setBlockCharFormat(look.char(line.style, {}))
                for run in line.runs:
                    cursor.setPosition(to_qt(at))
                    at += len(run.text)
                    cursor.setPosition(to_qt(at), QTextCursor.MoveMode.KeepAnchor)
                    if embed := run.embed:
                        cursor.setCharFormat(self._place_for(embed, line.style))
                    else:
                        cursor.setCharFormat(look.char(line.style, run.styles))

    def refit(self, sizes: Mapping[str, tuple[int, int]] = {}) -> None:
        """Give each embed its size in the model, or the one in `sizes` that it is dragged to."""
        found = self.page.find(OBJECT) if self.document.embed_fields else QTextCursor()
        while not found.isNull():
            if embed := self.document.read_embed(kit.key_of(found.charFormat())):
                width, height = sizes.get(embed.key, (embed.width, embed.height))
                sized = replace(embed, width=width, height=height)
                place = self._place_for(sized, self.look.style_of(found.block()))
                if place != found.charFormat():
                    with self.editing():
                        found.setCharFormat(place)
            found = self.page.find(OBJECT, found)

    def _place_for(self, embed: Embed, line: LineStyle) -> QTextCharFormat:
        room = self.room - round(self.look.block(line).leftMargin())
        return kit.embed_format(self.page, embed.key, max(min(embed.width, room), 40), embed.height)

    @contextmanager
    def editing(self, as_one: bool = True) -> Iterator[None]:
        with super().editing(as_one):
            yield
        self._lines = self.page.blockCount()
