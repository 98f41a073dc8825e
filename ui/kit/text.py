"""An editor for a shared `Text`, which stays in step while its user types, reads or composes."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from PySide6.QtCore import QMimeData, QPoint
from PySide6.QtGui import (
    QColor,
    QInputMethodEvent,
    QKeyEvent,
    QKeySequence,
    QResizeEvent,
    QTextBlock,
)
from PySide6.QtWidgets import QTextEdit

from live_objects import Hooks, LiveObject, MusterError, TextEdit, Tile
from ui.kit.collisions import AMBER, CollisionBar
from ui.kit.mirror import Mirror, moved
from ui.kit.scrolling import remember_scrolling

_Standard = QKeySequence.StandardKey


class TextEditor(QTextEdit):
    """Call `reflect` to show a text, and then `follow` to edit it with the team."""

    mirror: Mirror

    def __init__(self) -> None:
        super().__init__()
        self.setAcceptDrops(False)  # files and objects that are dropped here are for the board
        self.collision_bar: CollisionBar | None = None
        self._tints: dict[str, list[QTextEdit.ExtraSelection]] = {}
        self._last_change: int | None = None
        self._sent: tuple[int, int] | None = None
        self._refusal: MusterError | None = None
        self._composing: tuple[str, list[Any]] | None = None

    def reflect(self, mirror: Mirror) -> None:
        self.mirror = mirror
        mirror.load()
        self.select(0)

    def follow(self, obj: LiveObject, tile: Tile) -> None:
        self._object, self.tile = obj, tile
        self.document().contentsChange.connect(self._send)
        self.document().contentsChanged.connect(self._settle)
        tile.hold(self.mirror.text.subscribe(self._receive))
        remember_scrolling(self, self.verticalScrollBar(), tile, "text/scroll")
        if Hooks.has(type(obj), "collisions"):
            self.collision_bar = CollisionBar(obj, tile, self)
            self.collision_bar.changed.connect(self._show_collisions)
            self.collision_bar.chosen.connect(self.select)

    def tint(self, reason: str, ranges: Iterable[tuple[int, int, str]]) -> None:
        """Colour the paper behind some ranges, in place of those tinted for that reason before."""
        self._tints[reason] = []
        for start, end, colour in ranges:
            mark, tint = QTextEdit.ExtraSelection(), QColor(colour)
            tint.setAlpha(70)
            mark.cursor = self.mirror.select(start, end)
            mark.format.setBackground(tint)
            self._tints[reason].append(mark)
        self.setExtraSelections([mark for marks in self._tints.values() for mark in marks])

    def typed(self, start: int, end: int) -> None:
        """Called once the user's change is in the model, with the range of any new text."""

    def arrived(self) -> None:
        """Called once any other change is on the screen."""

    @property
    def typing(self) -> bool:
        """Whether the caret is moving because of the user's own change."""
        return self._sent is not None

    def selection(self) -> tuple[int, int]:
        cursor, from_qt = self.textCursor(), self.mirror.positions.from_qt
        return from_qt(cursor.selectionStart()), from_qt(cursor.selectionEnd())

    def select(self, start: int, end: int | None = None) -> None:
        self.setTextCursor(self.mirror.select(start, start if end is None else end))

    def block_at(self, y: int) -> QTextBlock:
        """The line at a height in the viewport, or the one above it."""
        block = self.cursorForPosition(QPoint(0, y)).block()
        below = self.top_of(block) > y + self.verticalScrollBar().value()
        return block.previous() if below and block.position() else block

    def top_of(self, block: QTextBlock) -> float:
        return self.document().documentLayout().blockBoundingRect(block).top()

    @contextmanager
    def command(self) -> Iterator[None]:
        """One step of undo, whose refusal is shown rather than raised."""
        try:
            with self._object.step():
                yield
        except MusterError as error:
            self.tile.notify(str(error))

    def undo(self) -> None:
        self._travel(back=True)

    def redo(self) -> None:
        self._travel(back=False)

    def createMimeDataFromSelection(self) -> QMimeData:
        data = QMimeData()
        data.setText(self.mirror.slice(*self.selection()))
        return data

    def insertFromMimeData(self, source: QMimeData) -> None:
        start, end = self.selection()
        if text := source.text().replace("\r\n", "\n").replace("\r", "\n"):
            with self.command():
                self.mirror.replace(start, end, text)
                self.select(start + len(text))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.isReadOnly():
            super().keyPressEvent(event)
        elif event.matches(_Standard.Undo):
            self.undo()
        elif event.matches(_Standard.Redo):
            self.redo()
        elif event.matches(_Standard.InsertLineSeparator):
            self.insertPlainText("\n")
        else:
            super().keyPressEvent(event)

    def inputMethodEvent(self, event: QInputMethodEvent) -> None:
        preedit = event.preeditString()
        self._composing = (preedit, list(event.attributes())) if preedit else None
        super().inputMethodEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._place_bar()

    def _show_collisions(self) -> None:
        assert self.collision_bar is not None
        self.tint("collisions", [(*each.place, AMBER) for each in self.collision_bar.collisions])
        self._place_bar()

    def _place_bar(self) -> None:
        if (bar := self.collision_bar) is not None:
            height = bar.height_in(self.size())
            bar.setGeometry(0, self.height() - height, self.width(), height)
            if self.viewportMargins().bottom() != height:
                self.setViewportMargins(0, 0, 0, height)

    def _travel(self, back: bool) -> None:
        self._last_change = None
        if self._object.writable:
            (self._object.undo if back else self._object.redo)()
        if self._last_change is not None:
            self.select(self._last_change)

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
        refusal, sent, self._refusal, self._sent = self._refusal, self._sent, None, None
        if refusal or (sent and not self.mirror.in_step):
            caret = self.selection()[0]
            self.mirror.load()
            self.select(caret)
            if refusal:
                self.tile.notify(str(refusal))
        elif sent:
            self.typed(*sent)

    def _receive(self, edits: list[TextEdit], local: bool) -> None:
        if self.mirror.sending:
            self.mirror.receive(edits)
            return
        with self.undisturbed(edits):
            self.mirror.receive(edits)
        for edit in edits:
            if edit.inserted or edit.deleted:
                self._last_change = edit.position + len(edit.inserted)
        self.arrived()

    @contextmanager
    def undisturbed(self, edits: list[TextEdit]) -> Iterator[None]:
        """Keep the selection, the text in sight and a half-composed character where they are."""
        bar, cursor = self.verticalScrollBar(), self.textCursor()
        from_qt = self.mirror.positions.from_qt
        anchor, caret = from_qt(cursor.anchor()), from_qt(cursor.position())
        scroll = bar.value()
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

    def _compose(self, preedit: str, attributes: list[Any]) -> None:
        if self._composing:
            self.mirror.writing = True
            super().inputMethodEvent(QInputMethodEvent(preedit, attributes))
            self.mirror.writing = False
