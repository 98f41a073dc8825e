"""A chat's tile: the messages, and a box to write the next."""

import asyncio
import tempfile
from pathlib import Path

import qtawesome
from PySide6.QtCore import QEvent, QMimeData, QSize, QStandardPaths, Qt, Signal
from PySide6.QtGui import QAction, QImage, QKeyEvent
from PySide6.QtWidgets import (
    QDialog,
    QFileDialog,
    QHBoxLayout,
    QLabel,
    QTextEdit,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from live_objects import MusterError, Tile
from plugins.chat.limits import MAX_DRAFT_CHARACTERS
from plugins.chat.model import Attachment, Chat, Message
from plugins.chat.printing import paper_html, print_log
from plugins.chat.transcript import Transcript, quote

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


class ChatView(QWidget):
    def __init__(self, chat: Chat, tile: Tile) -> None:
        super().__init__()
        self._chat, self._tile = chat, tile
        self._icons: dict[QToolButton, str] = {}
        self._answering: Message | None = None
        self.transcript = Transcript(chat, tile)
        self.transcript.reply_wanted.connect(self._answer)
        self.transcript.attachment_wanted.connect(self._offer_to_save)
        self.composer = MessageInput()
        self.composer.entered.connect(self._send)
        self.composer.files_pasted.connect(self._attach)
        self.composer.image_pasted.connect(lambda image: tile.spawn(self._send_image(image)))

        self._quote = QLabel(textFormat=Qt.TextFormat.PlainText)
        self._quote.setMinimumWidth(1)
        self._quote.setForegroundRole(self.palette().ColorRole.PlaceholderText)
        self._reply_bar = QWidget(visible=False)
        reply = QHBoxLayout(self._reply_bar)
        reply.setContentsMargins(12, 4, 8, 0)
        reply.addWidget(self._quote, 1)
        self._button(reply, "x", "Do not reply").clicked.connect(lambda: self._answer(None))
        self._writing = QWidget()
        writing = QHBoxLayout(self._writing)
        writing.setContentsMargins(8, 4, 8, 8)
        writing.setSpacing(4)
        self._button(writing, "paperclip", "Attach files").clicked.connect(self._choose_files)
        writing.addWidget(self.composer, 1)
        self._button(writing, "paper-plane-right", "Send").clicked.connect(self._send)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self.transcript, 1)
        layout.addWidget(self._reply_bar)
        layout.addWidget(self._writing)
        self.setFocusProxy(self.composer)

        printing = QAction("Print…", self)
        printing.triggered.connect(self._print)
        self.addAction(printing)
        tile.hold(
            chat.team.subscribe(lambda topic: self._follow_role() if topic == "members" else None)
        )
        self._follow_role()
        self._paint_icons()
        self._resume()
        self.composer.textChanged.connect(self._keep_draft)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange:
            self._paint_icons()

    def _button(self, row: QHBoxLayout, icon: str, name: str) -> QToolButton:
        button = QToolButton(autoRaise=True)
        button.setIconSize(QSize(18, 18))
        button.setToolTip(name)
        button.setAccessibleName(name)
        button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        row.addWidget(button)
        self._icons[button] = icon
        return button

    def _paint_icons(self) -> None:
        quiet = self.palette().placeholderText().color()
        for button, icon in self._icons.items():
            button.setIcon(qtawesome.icon(f"ph.{icon}", color=quiet))

    def _follow_role(self) -> None:
        self._writing.setVisible(self._chat.writable)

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
        if not (text := self.composer.typed.strip()):
            return
        try:
            self._chat.say(text, self._re())
        except MusterError as error:
            self._tile.notify(str(error))
            return
        self.composer.clear()
        self._sent()

    def _sent(self) -> None:
        self._answer(None)
        self.transcript.show_latest()

    def _attach(self, paths: list[str]) -> None:
        self._tile.spawn(self._send_files(paths))

    async def _send_files(self, paths: list[str]) -> None:
        """Whatever has been typed goes with the files, as their caption."""
        typed = self.composer.typed
        await self._chat.send_files(paths, typed.strip(), self._re())
        if self.composer.typed == typed:
            self.composer.clear()
        self._sent()

    async def _send_image(self, image: QImage) -> None:
        with tempfile.TemporaryDirectory() as folder:
            path = str(Path(folder, "Pasted image.png"))
            await asyncio.to_thread(image.save, path)
            await self._send_files([path])

    def _choose_files(self) -> None:
        dialog = QFileDialog(self._tile.window(), "Attach files")
        dialog.setFileMode(QFileDialog.FileMode.ExistingFiles)
        dialog.filesSelected.connect(self._attach)
        _open(dialog)

    def _offer_to_save(self, attachment: Attachment) -> None:
        folder = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DownloadLocation)
        dialog = QFileDialog(self._tile.window(), "Save the attachment", folder)
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.selectFile(attachment.name)
        dialog.fileSelected.connect(
            lambda path: self._tile.spawn(self._chat.save_attachment(attachment, path))
        )
        _open(dialog)

    def _print(self) -> None:
        from PySide6.QtPrintSupport import QPrintDialog, QPrinter

        printer = QPrinter()
        dialog = QPrintDialog(printer, self._tile.window())
        dialog.finished.connect(
            lambda ok: print_log(paper_html(self._chat), printer) if ok else None
        )
        _open(dialog)


def _open(dialog: QDialog) -> None:
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    QDialog.open(dialog)
