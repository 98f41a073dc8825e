"""An image's tile: the picture, as large as fits, or how far it has arrived."""

import asyncio
from collections.abc import Callable

import qtawesome
from PySide6.QtCore import QRect, QRectF, QSize, Qt
from PySide6.QtGui import (
    QAction,
    QGuiApplication,
    QImage,
    QMouseEvent,
    QPainter,
    QPaintEvent,
)
from PySide6.QtWidgets import QFileDialog, QLabel, QLineEdit, QVBoxLayout, QWidget

from live_objects import MusterError, Tile
from plugins.image import limits
from plugins.image.model import SUFFIXES, Image
from plugins.image.pager import Pager
from ui.kit.images import MAX_PIXELS, count_pages, decode_image


class ImageView(QWidget):
    def __init__(self, image: Image, tile: Tile) -> None:
        super().__init__()
        self._image, self._tile = image, tile
        self.picture: QImage | None = None
        self._scaled = QImage()
        self._problem = ""
        self._loading: asyncio.Task[None] | None = None
        self._stale = True

        self.caption = QLineEdit(maxLength=limits.MAX_CAPTION_CHARACTERS)
        self.caption.setAccessibleName("Caption")
        self.caption.setPlaceholderText("Add a caption")
        self.caption.setStyleSheet("QLineEdit { border: none; background: transparent; }")
        self.caption.editingFinished.connect(self._set_caption)
        if isinstance(draft := tile.private.get("caption"), str):
            self.caption.setText(draft)
            self.caption.setModified(True)
        self.caption.textEdited.connect(lambda text: tile.private.update(caption=text))
        self.rivals = QLabel(textFormat=Qt.TextFormat.PlainText, wordWrap=True, margin=6)
        self.rivals.setStyleSheet("background: rgba(240, 178, 74, 50); border-radius: 6px;")
        self.rivals.setToolTip("Edit the caption to settle it")
        self.pager = Pager(self._turn_to)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(4, 0, 4, 2)
        layout.addStretch()
        layout.addWidget(self.pager)
        layout.addWidget(self.caption)
        layout.addWidget(self.rivals)
        self._copy = self._action("Copy the image", lambda: tile.spawn(self._copy_picture()))
        self._save = self._action("Save a copy…", lambda: self._ask(saving=True))
        self._choose = self._action("Choose an image…", lambda: self._ask(saving=False))
        tile.hold(image.subscribe(lambda change: self._refresh(change.part == "content")))
        tile.hold(image.content.subscribe(self._refresh))
        tile.on_visible(lambda visible: self._refresh())
        self._refresh()

    def message(self) -> str:
        """What stands in for the picture."""
        content = self._image.content
        if content.size is None:
            return "Drop an image here, or click." if self._image.writable else "No image yet."
        if self._problem:
            return f"This image cannot be shown. {self._problem}"
        return f"Arriving: {int(content.progress * 100)}%" if content.progress < 1 else "Opening…"

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._image.content.size is None and event.button() == Qt.MouseButton.LeftButton:
            self._choose.trigger()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        event.setAccepted(self._image.content.size is None)

    def paintEvent(self, event: QPaintEvent) -> None:
        room = self.rect()
        if foot := next(filter(QWidget.isVisible, (self.pager, self.caption)), None):
            room.setBottom(foot.y() - 2)
        with QPainter(self) as painter:
            painter.setRenderHints(
                QPainter.RenderHint.SmoothPixmapTransform | QPainter.RenderHint.Antialiasing
            )
            painter.fillRect(room, self.palette().alternateBase())
            if self.picture is None:
                self._paint_message(painter, room)
                return
            target = QRect()
            target.setSize(
                self.picture.size().scaled(room.size(), Qt.AspectRatioMode.KeepAspectRatio)
            )
            target.moveCenter(room.center())
            painter.drawImage(
                target, self._fitted(self.picture, painter.deviceTransform().mapRect(target).size())
            )

    def _fitted(self, picture: QImage, pixels: QSize) -> QImage:
        """A copy near the size on screen: painting shrinks only by sampling, which shimmers."""
        width = picture.width()
        while width >= 2 * max(pixels.width(), 16):
            width //= 2
        if self._scaled.width() != width:
            self._scaled = picture.scaledToWidth(width, Qt.TransformationMode.SmoothTransformation)
        return self._scaled

    def _paint_message(self, painter: QPainter, room: QRect) -> None:
        palette, middle, content = self.palette(), room.center(), self._image.content
        quiet = palette.placeholderText().color()
        icon = qtawesome.icon("ph.warning" if self._problem else "ph.image", color=quiet)
        icon.paint(painter, QRect(middle.x() - 16, middle.y() - 44, 32, 32))
        painter.setPen(quiet)
        words = QRect(16, middle.y() - 4, room.width() - 32, 60)
        painter.drawText(
            words, Qt.AlignmentFlag.AlignHCenter | Qt.TextFlag.TextWordWrap, self.message()
        )
        if content.size is not None and content.progress < 1:
            painter.setPen(Qt.PenStyle.NoPen)
            for brush, share in ((palette.mid(), 1.0), (palette.highlight(), content.progress)):
                painter.setBrush(brush)
                bar = QRectF(middle.x() - 70, middle.y() + 24, 140 * share, 4)
                painter.drawRoundedRect(bar, 2, 2)

    def _refresh(self, replaced: bool = False) -> None:
        image, content = self._image, self._image.content
        if replaced:
            self.picture, self._scaled, self._problem, self._stale = None, QImage(), "", True
            if self._loading:
                self._loading.cancel()
        whole = content.size is not None and content.progress >= 1
        if self._stale and whole and self._tile.visible:
            self._stale = False
            self._loading = self._tile.spawn(self._load())
        if not self.caption.isModified():
            self.caption.setText(image.caption)
            self.caption.setCursorPosition(0)
        self.caption.setReadOnly(not image.writable)
        self.caption.setVisible(bool(image.caption) or (image.writable and whole))
        self.rivals.setText("\n".join(f"Also captioned: {text}" for text in image.rival_captions))
        self.rivals.setVisible(bool(image.rival_captions))
        self.setAccessibleName(image.caption or "Image")
        self._copy.setEnabled(self.picture is not None)
        self._save.setEnabled(whole)
        self._choose.setEnabled(image.writable)
        self.update()

    async def _load(self) -> None:
        try:
            if (self._image.content.size or 0) > limits.MAX_BYTES:
                raise MusterError(f"It is over {limits.MAX_BYTES // 10**6} MB.")
            data = await self._image.content.read()
            pages, page = await asyncio.to_thread(count_pages, data), self._tile.private.get("page")
            page = page if isinstance(page, int) and 0 <= page < pages else 0
            self.pager.show_page(page, pages)
            self.picture = await asyncio.to_thread(
                decode_image, data, limits.MAX_SHOWN_SIDE, page=page
            )
        except MusterError as error:
            self._problem = str(error)
        self._refresh()

    def _turn_to(self, page: int) -> None:
        self._tile.private["page"] = page
        self._refresh(replaced=True)

    def _set_caption(self) -> None:
        if self.caption.isModified() and self._image.writable:
            self.caption.setModified(False)
            self._tile.private.pop("caption", None)
            self._image.caption = self.caption.text().strip()

    async def _copy_picture(self) -> None:
        """At its full size, which the picture on show may not have."""
        data = await self._image.content.read()
        QGuiApplication.clipboard().setImage(
            await asyncio.to_thread(decode_image, data, MAX_PIXELS, page=self.pager.page)
        )

    def _action(self, label: str, act: Callable[[], object]) -> QAction:
        action = QAction(label, self)
        action.triggered.connect(lambda: act())
        self.addAction(action)
        return action

    def _ask(self, saving: bool) -> None:
        dialog = QFileDialog(self._tile.window(), "Save a copy" if saving else "Choose an image")
        if saving:
            dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
            dialog.selectFile(self._image.file_name)
        else:
            dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
            dialog.setNameFilter(f"Images ({' '.join('*' + suffix for suffix in SUFFIXES)})")
        act = self._image.save if saving else self._image.load
        dialog.fileSelected.connect(lambda path: self._tile.spawn(act(path)))
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()
