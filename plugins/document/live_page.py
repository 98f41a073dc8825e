"""A page that is edited with the team: teammates' carets, and styles for what is typed next."""

from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtGui import QFocusEvent, QPainter, QPaintEvent

from live_objects import TextEdit, Tile
from plugins.document.carets import Carets
from plugins.document.model import Document
from plugins.document.page import DocumentPage


class LivePage(DocumentPage):
    def __init__(self, document: Document, tile: Tile) -> None:
        super().__init__(document)
        self.model = document
        self.carets = Carets(self, tile)
        self.pending: dict[str, bool] = {}
        """Styles switched on or off with nothing selected, for whatever is typed next."""
        self.follow(document, tile)
        self.cursorPositionChanged.connect(self._caret_moved)
        self.selectionChanged.connect(self._caret_moved)
        tile.hold(document.first_line.subscribe(self._receive_first_line))
        tile.hold(document.team.clock.subscribe(self.viewport().update))  # for the ticks' times

    def typed(self, start: int, end: int) -> None:
        self.mirror.settle(start, end, self.textCursor())
        pending, self.pending = self.pending, {}
        for name, value in pending.items():
            self.model.set_style(start, end, name, value)

    def arrived(self) -> None:
        self.carets.text_arrived()

    @contextmanager
    def undisturbed(self, edits: list[TextEdit]) -> Iterator[None]:
        pending = dict(self.pending)
        with super().undisturbed(edits):
            yield
        self.pending = pending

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
            if not self.typing:
                self.pending.clear()
            if self.hasFocus():
                self.carets.share_soon()

    def _receive_first_line(self, keys: set[str]) -> None:
        if not self.mirror.sending:
            self.mirror.catch_up()
