"""A page that is edited with the team: what keys, clicks and the clipboard do to it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape

from PySide6.QtCore import QBuffer, QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import (
    QDesktopServices,
    QFocusEvent,
    QGuiApplication,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QTextCursor,
)

from live_objects import TextEdit, Tile
from plugins.document import clipboard
from plugins.document.cards import Cards
from plugins.document.carets import Carets
from plugins.document.figures import Picture, make_object
from plugins.document.lines import LISTS, PLAIN, VERBATIM, Line, LineStyle, run_styles
from plugins.document.model import Document
from plugins.document.page import DocumentPage
from ui import kit

_Key = Qt.Key
_PREFIXES = {
    "#": "heading1",
    "##": "heading2",
    "###": "heading3",
    "-": "bullet",
    "*": "bullet",
    "1.": "number",
    "[]": "task",
    "[ ]": "task",
    ">": "quote",
    "```": "code",
}
_WEB_ADDRESS = re.compile(r"(https?://|mailto:)\S+", re.IGNORECASE)
_EMOJI = re.compile("[\u200d\ufe0f\U0001f000-\U0001faff\U000e0020-\U000e007f]")


class DocumentEditor(DocumentPage):
    def __init__(self, document: Document, tile: Tile) -> None:
        super().__init__(document)
        self.setAccessibleName("Document text")
        self.viewport().setMouseTracking(True)
        self.model = document
        self.carets = Carets(self, tile)
        self.pending: dict[str, bool] = {}
        """Styles switched on or off with nothing selected, for whatever is typed next."""
        self.follow(document, tile)
        self.cards = Cards(self, document, tile)
        self.cursorPositionChanged.connect(self._caret_moved)
        self.selectionChanged.connect(self._caret_moved)
        tile.hold(document.first_line.subscribe(self._receive_first_line))
        tile.hold(document.team.clock.subscribe(self.viewport().update))  # for the ticks' times

    def line_style(self) -> LineStyle:
        return self.look.style_of(self.textCursor().block())

    def styles(self) -> dict[str, object]:
        """The styles of the selection's first character, or those that typing here would get."""
        start, end = self.selection()
        at = start if start < end or self.textCursor().atBlockStart() else start - 1
        return {name: on for name, on in (self._styles_at(at) | self.pending).items() if on}

    def toggle_style(self, name: str) -> None:
        start, end = self.selection()
        on = name not in self.styles()
        if start == end:
            self.pending[name] = on
            return
        with self.command():
            self.model.set_style(start, end, name, on)

    def toggle_kind(self, kind: str) -> None:
        start, end = self._whole_lines()
        with self.command():
            self.model.set_kind(start, end, "text" if self.line_style().kind == kind else kind)

    def toggle_tick(self, unit: int | None = None) -> None:
        block = self.textCursor().block() if unit is None else self.document().findBlock(unit)
        if (style := self.look.style_of(block)).kind == "task":
            with self.command():
                self.model.tick(self.mirror.positions.from_qt(block.position()), not style.tick)

    def set_link(self, address: str, words: str = "") -> None:
        """Link the selection, or the link at the caret, or else insert `words` or the address."""
        start, end = self.selection()
        if start == end:
            line = self.model.line_at(start)
            at = line.position
            for run in line.runs:
                if "link" in run.styles and at <= start <= at + len(run.text):
                    start, end = at, at + len(run.text)
                    break
                at += len(run.text)
        with self.command():
            if start == end and address:
                self.model.insert(start, words or address)
                end += len(words or address)
                self.select(end)
            if address and not re.match(r"[a-zA-Z][\w+-]*:(?!\d)", address):
                address = "https://" + address
            self.model.set_style(start, end, "link", address or None)

    def paste_plain(self) -> None:
        self._paste(clipboard.unpack_text(QGuiApplication.clipboard().text()))

    def createMimeDataFromSelection(self) -> QMimeData:
        start, end = self.selection()
        data = QMimeData()
        clipboard.pack(self.model, start, end, data)
        return data

    def canInsertFromMimeData(self, source: QMimeData) -> bool:
        return source.hasText() or source.hasHtml() or source.hasImage()

    def insertFromMimeData(self, source: QMimeData) -> None:
        linkable = self.textCursor().hasSelection() or "link" not in self.styles()
        if linkable and (look := kit.Look.parse(source.text().strip())):
            self.set_link(look.link, look.words)
        elif (
            linkable
            and _WEB_ADDRESS.fullmatch(text := source.text())
            and run_styles({"link": text})
        ):
            self.set_link(text)
        elif source.hasImage() and not source.hasText():
            receive = self.cards.receiver(self.selection()[1])
            self.tile.spawn(self._paste_image(QImage(source.imageData()), receive))
        else:
            self._paste(clipboard.unpack(source))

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

    def keyPressEvent(self, event: QKeyEvent) -> None:
        entering = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        opening = entering and event.modifiers() & Qt.KeyboardModifier.AltModifier
        if opening and (look := kit.Look.parse(self._styles_at(self.selection()[0]).get("link"))):
            kit.open_look(self.tile, look)
        elif not self.cards.handles(event) and (self.isReadOnly() or not self._handled(event)):
            super().keyPressEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if not self._clicked(event):
            super().mousePressEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if not self._clicked(event):
            super().mouseDoubleClickEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        if not event.buttons():
            link = self._link_at(event.position())
            ctrl = event.modifiers() & Qt.KeyboardModifier.ControlModifier
            look = kit.Look.parse(link)
            hand = self.box_at(event.position()) is not None or look or (link and ctrl)
            shape = Qt.CursorShape.PointingHandCursor if hand else Qt.CursorShape.IBeamCursor
            self.viewport().setCursor(shape)
            tip = escape(look.words) if look else f"{escape(link)}<br>Ctrl+click to open"
            self.setToolTip(f"<qt>{tip}</qt>" if link else "")

    def _caret_moved(self) -> None:
        if not self.mirror.writing:
            if not self.typing:
                self.pending.clear()
            if self.hasFocus():
                self.carets.share_soon()

    def _receive_first_line(self, keys: set[str]) -> None:
        if not self.mirror.sending:
            self.mirror.catch_up()

    def _handled(self, event: QKeyEvent) -> bool:
        key, cursor = event.key(), self.textCursor()
        if key in (_Key.Key_Return, _Key.Key_Enter):
            self._enter()
        elif key == _Key.Key_Backspace and not cursor.hasSelection():
            return self._backspace(cursor)
        elif key == _Key.Key_Space and not cursor.hasSelection():
            return self._convert_prefix(cursor)
        elif key == _Key.Key_Backtab or (key == _Key.Key_Tab and self.line_style().kind in LISTS):
            with self.command():
                self.model.indent(*self._whole_lines(), 1 if key == _Key.Key_Tab else -1)
        else:
            return False
        return True

    def _enter(self) -> None:
        start, end = self.selection()
        with self.command():
            if start < end:
                self.model.cut(start, end)
                self.select(start)
            style = self.line_style()
            carries_on = style.kind in (*LISTS, *VERBATIM, "quote")
            if carries_on and not self.textCursor().block().text():
                self._unwind(start, style)
                return
            self.model.split_line(start, LineStyle(*style[:2]) if carries_on else PLAIN)
            self.select(start + 1)

    def _backspace(self, cursor: QTextCursor) -> bool:
        if cursor.atBlockStart():
            if (style := self.line_style()) != PLAIN:
                with self.command():
                    self._unwind(self.selection()[0], style)
            return style != PLAIN
        # A joined emoji or a flag goes as one; Qt would leave its other parts behind.
        cursor.movePosition(
            QTextCursor.MoveOperation.PreviousCharacter, QTextCursor.MoveMode.KeepAnchor
        )
        if not _EMOJI.search(cursor.selectedText()):
            return False
        cursor.removeSelectedText()
        return True

    def _unwind(self, position: int, style: LineStyle) -> None:
        if style.indent:
            self.model.indent(position, position, -1)
        else:
            self.model.set_kind(position, position, "text")

    def _convert_prefix(self, cursor: QTextCursor) -> bool:
        """Typing "# " or "- " at the start of a line turns it into a heading or a list."""
        column = cursor.positionInBlock()
        kind = _PREFIXES.get(cursor.block().text()[:column]) if column <= 3 else None
        if kind is None or self.line_style().kind != "text":
            return False
        start = self.selection()[0] - column
        self.insertPlainText(" ")  # so that undo gives back just what was typed
        with self.command():
            self.model.delete(start, column + 1)
            self.model.set_kind(start, start, kind)
        return True

    def _paste(self, lines: list[Line]) -> None:
        start, end = self.selection()
        with self.command():
            self.select(self.model.insert_lines(start, lines, replacing=end - start))

    async def _paste_image(self, image: QImage, receive: kit.Receiver) -> None:
        file = QBuffer()
        await self.model.offload(lambda: image.save(file, "png"))  # type: ignore[call-overload]
        receive(await make_object(self.model, Picture(bytes(file.data().data()))))

    def _clicked(self, event: QMouseEvent) -> bool:
        if event.button() != Qt.MouseButton.LeftButton:
            return False
        if (block := self.box_at(event.position())) is not None:
            self.toggle_tick(block.position())
            return True
        ctrl = event.modifiers() & Qt.KeyboardModifier.ControlModifier
        if look := kit.Look.parse(link := self._link_at(event.position())):
            kit.open_look(self.tile, look)
            return True
        if not (ctrl and link):
            return False
        if _WEB_ADDRESS.fullmatch(link):
            QDesktopServices.openUrl(QUrl(link))
        else:
            self.tile.notify("Only web and mail links are opened from a document.")
        return True

    def _link_at(self, point: QPointF) -> str:
        point = point + QPointF(0, self.verticalScrollBar().value())
        unit = self.document().documentLayout().hitTest(point, Qt.HitTestAccuracy.ExactHit)
        position = self.mirror.positions.from_qt(unit)
        return str(self._styles_at(position).get("link", "")) if unit >= 0 else ""

    def _styles_at(self, position: int) -> dict[str, object]:
        if not 0 <= position < len(self.model.body):
            return {}
        return run_styles(self.model.body.spans(position, position + 1)[0].styles)

    def _whole_lines(self) -> tuple[int, int]:
        """The selection, without a last line of which nothing is selected."""
        start, end = self.selection()
        return start, end - (start < end and self.mirror.select(end, end).atBlockStart())
