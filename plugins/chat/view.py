"""A chat's tile: the messages, and a box to write the next."""

import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from PySide6.QtCore import QMimeData, QPoint, Qt, Signal
from PySide6.QtGui import QImage, QKeyEvent
from PySide6.QtWidgets import (
    QTextEdit,
    QToolButton,
    QWidget,
)

from live_objects import LiveObject, MusterError, Tile
from plugins.chat.limits import MAX_DRAFT_CHARACTERS
from plugins.chat.model import Attachment, Chat, Message
from plugins.chat.transcript import Transcript, quote
from ui import kit

_DRAFT = "chat/draft"


class MessageInput(QTextEdit):
    """Grows with its text. Enter sends; Shift+Enter breaks the line."""

    entered = Signal()
    files_pasted = Signal(list)
    image_pasted = Signal(QImage)

    def __init__(self) -> None:
        super().__init__(acceptRichText=False, tabChangesFocus=True)
        self.setAccessibleName("Message")
        self.setPlaceholderText("Write a message")
        self.setAcceptDrops(False)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setStyleSheet(
            "QTextEdit { border: 1px solid palette(mid); border-radius: 8px; padding: 0;"
            " background: palette(alternate-base); }"
            "QTextEdit:focus { border-color: palette(highlight); }"
        )
        self.document().setDocumentMargin(7)
        self.document().documentLayout().documentSizeChanged.connect(self._fit)
        self._fit()

    @property
    def typed(self) -> str:
        """Qt's own plain text would turn a no-break space into a space."""
        return self.document().toRawText().replace("\u2029", "\n").replace("\u2028", "\n")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if enter and not event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.entered.emit()
        else:
            super().keyPressEvent(event)

    def canInsertFromMimeData(self, source: QMimeData) -> bool:
        return source.hasText() or source.hasImage() or source.hasUrls()

    def insertFromMimeData(self, source: QMimeData) -> None:
        if files := [url.toLocalFile() for url in source.urls() if url.isLocalFile()]:
            self.files_pasted.emit(files)
        elif source.hasImage() and not source.hasText():
            self.image_pasted.emit(QImage(source.imageData()))
        else:
            self.insertPlainText(source.text())

    def _fit(self) -> None:
        least = self.fontMetrics().height() + 14
        self.setFixedHeight(min(max(round(self.document().size().height()), least), 120) + 2)


class ChatView(QWidget, kit.Holder):
    def __init__(self, chat: Chat, tile: Tile) -> None:
        super().__init__()
        self._chat, self._tile = chat, tile
        self._answering: Message | None = None
        self.transcript = Transcript(chat, tile)
        self.transcript.reply_wanted.connect(self._answer)
        self.transcript.attachment_wanted.connect(lambda each: tile.spawn(self._save(each)))
        self.composer = MessageInput()
        self.composer.entered.connect(self._send)
        self.composer.files_pasted.connect(lambda paths: tile.spawn(self._send_files(paths)))
        self.composer.image_pasted.connect(lambda image: tile.spawn(self._send_image(image)))

        self._quote = kit.OneLine(tone="quiet")
        self._reply_bar = QWidget(visible=False)
        reply = kit.row(self._quote, _tool("ph.x", "Do not reply", lambda: self._answer(None)))
        reply.setContentsMargins(kit.M, kit.XS, kit.S, 0)
        self._reply_bar.setLayout(reply)
        self._card: tuple[LiveObject, str] | None = None
        self._card_name, self._card_bar = kit.OneLine(tone="quiet"), QWidget(visible=False)
        leave_out = _tool("ph.x", "Leave the card out", self._drop_card)
        self._card_bar.setLayout(kit.row(self._card_name, leave_out, margin=(kit.M, 0, kit.S, 0)))
        attach = _tool("ph.paperclip", "Attach files", lambda: tile.spawn(self._choose_files()))
        show = _tool("ph.squares-four", "Show an object", self._choose_object)
        send = _tool("ph.paper-plane-right", "Send", self._send)
        writing = QWidget()
        writing.setLayout(kit.row(attach, show, self.composer, send, gap=kit.XS, margin=kit.S))
        column = kit.column(self.transcript, self._reply_bar, self._card_bar, writing, gap=0)
        self.setLayout(column)
        column.setStretchFactor(self.transcript, 1)
        self.setFocusProxy(self.composer)

        tile.watch(chat, lambda: writing.setVisible(chat.writable))
        self._resume()
        self.composer.textChanged.connect(self._keep_draft)

    def aim(self, point: QPoint | None) -> str:
        return f"Show in “{self._chat.name}”" if self._chat.writable else ""

    def receiver(self, point: QPoint) -> kit.Receiver:
        return self._show

    def _choose_object(self) -> None:
        tile = self._tile
        kit.pop_menu(tile.window(), lambda m: kit.offer_objects(m, tile, self._chat, self._show))

    def _show(
        self, obj: LiveObject, view: str = "", settings: Mapping[str, Any] | None = None
    ) -> None:
        """A message cannot be taken back, so a card waits by the box until the user sends it."""
        self._card = obj, view
        self._card_name.setText(f"With a live card of “{obj.name}”")
        self._card_bar.show()
        self.composer.setFocus()

    def _drop_card(self) -> None:
        self._card = None
        self._card_bar.hide()

    def _resume(self) -> None:
        match self._tile.private.get(_DRAFT):
            case [str(text), re]:
                self.composer.insertPlainText(text)
                self._quote_message(self.transcript.message(str(re)))

    def _keep_draft(self) -> None:
        if (text := self.composer.typed) or self._answering:
            self._tile.private[_DRAFT] = [text[:MAX_DRAFT_CHARACTERS], self._re()]
        else:
            self._tile.private.pop(_DRAFT, None)

    def _answer(self, message: Message | None) -> None:
        self._quote_message(message)
        self._keep_draft()
        self.composer.setFocus()

    def _quote_message(self, message: Message | None) -> None:
        self._answering = message
        self._quote.setText(f"↳ {quote(message)}" if message else "")
        self._reply_bar.setVisible(message is not None)

    def _re(self) -> str | None:
        return self._answering.id if self._answering else None

    def _send(self) -> None:
        if not (text := self.composer.typed.strip()) and not self._card:
            return
        try:
            if self._card:
                self._chat.show(self._card[0], text, self._re(), self._card[1])
            else:
                self._chat.say(text, self._re())
        except MusterError as error:
            self._tile.notify(str(error))
            return
        self.composer.clear()
        self._drop_card()
        self._sent()

    def _sent(self) -> None:
        self._answer(None)
        self.transcript.show_latest()

    async def _send_files(self, paths: Sequence[str | Path]) -> None:
        """Whatever has been typed goes with the files, as their caption."""
        typed = self.composer.typed
        await self._chat.send_files(paths, typed.strip(), self._re())
        if self.composer.typed == typed:
            self.composer.clear()
        self._sent()

    async def _send_image(self, image: QImage) -> None:
        with tempfile.TemporaryDirectory() as folder:
            path = str(Path(folder, "Pasted image.png"))
            await self._chat.offload(image.save, path)
            await self._send_files([path])

    async def _choose_files(self) -> None:
        if paths := await kit.ask_files(self._tile.window(), "Attach files"):
            await self._send_files(paths)

    async def _save(self, attachment: Attachment) -> None:
        window, title = self._tile.window(), "Save the attachment"
        if path := await kit.ask_save(window, title, attachment.name, folder=kit.downloads()):
            await self._chat.save_attachment(attachment, path)


def _tool(icon: str, name: str, act: Callable[[], object]) -> QToolButton:
    return kit.tool(icon, name, act, colour="quiet")
