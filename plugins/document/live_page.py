"""A page that stays in step with the model while its user types, reads or composes."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from PySide6.QtGui import QFocusEvent, QInputMethodEvent, QPainter, QPaintEvent

from live_objects import MusterError, TextEdit, Tile
from plugins.document.carets import Carets
from plugins.document.mirror import moved
from plugins.document.model import Document
from plugins.document.page import Page


class LivePage(Page):
    def __init__(self, document: Document, tile: Tile) -> None:
        super().__init__(document)
        self.model, self.tile = document, tile
        self.carets = Carets(self)
        self.pending: dict[str, bool] = {}
        """Styles switched on or off with nothing selected, for whatever is typed next."""
        self.last_change: int | None = None
        """Where the latest edit from the model ended; undo puts the caret there."""
        self._sent: tuple[int, int] | None = None
        self._refusal: MusterError | None = None
        self._composing: tuple[str, list[Any]] | None = None
        self.document().contentsChange.connect(self._send)
        self.document().contentsChanged.connect(self._settle)
        self.cursorPositionChanged.connect(self._caret_moved)
        self.selectionChanged.connect(self._caret_moved)
        tile.hold(document.body.subscribe(self._receive))
        tile.hold(document.first_line.subscribe(self._receive_first_line))
        tile.hold(document.presence.subscribe(self.carets.refresh))
        tile.hold(self.carets.close)
        self.carets.refresh()

    def selection(self) -> tuple[int, int]:
        cursor, from_qt = self.textCursor(), self.mirror.positions.from_qt
        return from_qt(cursor.selectionStart()), from_qt(cursor.selectionEnd())

    def select(self, start: int, end: int | None = None) -> None:
        self.setTextCursor(self.mirror.select(start, start if end is None else end))

    def inputMethodEvent(self, event: QInputMethodEvent) -> None:
        preedit = event.preeditString()
        self._composing = (preedit, list(event.attributes())) if preedit else None
        super().inputMethodEvent(event)

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        self.carets.share_soon()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self.carets.share_soon()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self.carets.others:
            with QPainter(self.viewport()) as painter:
                self.carets.paint(painter)

    def _caret_moved(self) -> None:
        if not self.mirror.writing:
            if self._sent is None:
                self.pending.clear()
            if self.hasFocus():
                self.carets.share_soon()

    def _send(self, unit: int, removed: int, added: int) -> None:
        if not self.mirror.writing:
            try:
                self._sent = self.mirror.send(unit, removed, added)
            except MusterError as error:
                self._refusal = error

    def _settle(self) -> None:
        """Runs once Qt has laid out the user's change, when its copy may be touched again."""
        if self.mirror.writing:
            return
        if refusal := self._refusal:
            self._refusal = None
            self.mirror.load()
            self.tile.notify(str(refusal))
        elif sent := self._sent:
            self._sent = None
            self.mirror.settle(*sent, self.textCursor())
            pending, self.pending = self.pending, {}
            for name, value in pending.items():
                self.model.set_style(*sent, name, value)

    def _receive(self, edits: list[TextEdit], local: bool) -> None:
        if self.mirror.sending:
            self.mirror.receive(edits)
            return
        with self._undisturbed(edits):
            self.mirror.receive(edits)
        for edit in edits:
            if edit.inserted or edit.deleted:
                self.last_change = edit.position + len(edit.inserted)
        self.carets.text_arrived()

    def _receive_first_line(self, keys: set[str]) -> None:
        if not self.mirror.sending:
            self.mirror.catch_up()

    @contextmanager
    def _undisturbed(self, edits: list[TextEdit]) -> Iterator[None]:
        """Keep the selection, the text in sight and a half-composed character where they are."""
        bar, cursor = self.verticalScrollBar(), self.textCursor()
        from_qt = self.mirror.positions.from_qt
        anchor, caret = from_qt(cursor.anchor()), from_qt(cursor.position())
        scroll, pending = bar.value(), dict(self.pending)
        if scroll:
            top = self.block_at(0)
            top_position, offset = from_qt(top.position()), scroll - self.top_of(top)
        # Qt keeps a composition at a fixed offset in its line, so it is lifted out and put back.
        self._compose("", [])
        yield
        wanted = self.mirror.select(
            moved(anchor, edits, after=anchor < caret), moved(caret, edits, after=caret < anchor)
        )
        cursor = self.textCursor()
        if (cursor.anchor(), cursor.position()) != (wanted.anchor(), wanted.position()):
            self.setTextCursor(wanted)
        if self._composing:
            self._compose(*self._composing)
        if scroll:
            top_position = moved(top_position, edits, after=True)
            top = self.mirror.select(top_position, top_position).block()
            scroll = round(self.top_of(top) + offset)
            bottom = scroll + self.viewport().height()
            while top.next().isValid() and self.top_of(top) < bottom:
                top = top.next()
            if self.top_of(top) >= bottom:
                bar.setMaximum(max(bar.maximum(), scroll))  # Qt widens the range only later
        bar.setValue(scroll)
        self.pending = pending

    def _compose(self, preedit: str, attributes: list[Any]) -> None:
        if self._composing:
            self.mirror.writing = True
            super().inputMethodEvent(QInputMethodEvent(preedit, attributes))
            self.mirror.writing = False
