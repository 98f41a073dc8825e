"""An image's tile: the picture, as large as fits, or how far it has arrived."""

import asyncio

from PySide6.QtCore import QRect, QRectF, QSize, Qt
from PySide6.QtGui import QGuiApplication, QImage, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from live_objects import Change, MusterError, Tile
from plugins.image import limits
from plugins.image.model import SUFFIXES, Image
from plugins.image.pager import Pager
from plugins.map.geotags import read_geotag
from ui import kit


class ImageView(QWidget):
    def __init__(self, image: Image, tile: Tile) -> None:
        super().__init__()
        self._image, self._tile = image, tile
        self.picture: QImage | None = None
        self._scaled = QImage()
        self._problem = ""
        self._loading: asyncio.Task[None] | None = None

        self.caption = kit.field("Caption", hint="Add a caption")
        self.caption.setMaxLength(limits.MAX_CAPTION_CHARACTERS)
        self.caption.setStyleSheet("QLineEdit { border: none; background: transparent; }")
        self.caption.editingFinished.connect(self._set_caption)
        if isinstance(draft := tile.private.get("caption"), str):
            self.caption.setText(draft)
            self.caption.setModified(True)
        self.caption.textEdited.connect(lambda text: tile.private.update(caption=text))
        self.rivals = kit.label(wrap=True)
        self.rivals.setMargin(6)
        self.rivals.setStyleSheet("background: rgba(240, 178, 74, 50); border-radius: 6px;")
        self.rivals.setToolTip("Edit the caption to settle it")
        self.taken = kit.label(wrap=True, tone="quiet")
        self.taken.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.taken.setContentsMargins(kit.S, kit.XS, kit.S, 0)
        self.taken.say("")
        self.pager = Pager(self._turn_to)
        foot = self.pager, self.taken, self.caption, self.rivals
        self.setLayout(kit.column(kit.STRETCH, *foot, margin=kit.XS))
        self._copy = kit.action(self, "Copy the image", lambda: tile.spawn(self._copy_picture()))
        self._save = kit.action(self, "Save a copy…", lambda: tile.spawn(self._save_a_copy()))
        self._choose = kit.action(self, "Choose an image…", lambda: tile.spawn(self._replace()))
        tile.hold(image.subscribe(self._changed))
        tile.hold(image.content.subscribe(tile.watch(image, self._refresh)))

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
        if foot := next(filter(QWidget.isVisible, (self.pager, self.taken, self.caption)), None):
            room.setBottom(foot.y() - 2)
        with QPainter(self) as painter:
            painter.setRenderHints(
                QPainter.RenderHint.SmoothPixmapTransform | QPainter.RenderHint.Antialiasing
            )
            painter.fillRect(room, self.palette().alternateBase())
            if self.picture is None:
                self._paint_message(painter, room)
                return
            size = self.picture.size().scaled(room.size(), Qt.AspectRatioMode.KeepAspectRatio)
            target = QRect(room.topLeft(), size)
            target.moveCenter(room.center())
            pixels = painter.deviceTransform().mapRect(target).size()
            painter.drawImage(target, self._fitted(self.picture, pixels))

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
        icon = kit.icon("ph.warning" if self._problem else "ph.image", "quiet")
        icon.paint(painter, QRect(middle.x() - 16, middle.y() - 44, 32, 32))
        painter.setPen(kit.colours["quiet"])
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

    def _changed(self, change: Change) -> None:
        if change.part == "content":
            self._forget_picture()

    def _forget_picture(self) -> None:
        self.picture, self._scaled, self._problem = None, QImage(), ""
        self.taken.say("")
        if self._loading:
            self._loading.cancel()
        self._loading = None

    def _refresh(self) -> None:
        image, content = self._image, self._image.content
        whole = content.size is not None and content.progress >= 1
        if whole and not self._loading:
            self._loading = self._tile.spawn(self._load())
        if not self.caption.isModified():
            self.caption.setText(image.caption)
            self.caption.setCursorPosition(0)
        self.caption.setReadOnly(not image.writable)
        self.caption.setVisible(bool(image.caption) or (image.writable and whole))
        self.rivals.say("\n".join(f"Also captioned: {text}" for text in image.rival_captions))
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
            self.taken.say((await self._image.offload(read_geotag, data)).words)
            pages = await self._image.offload(kit.count_pages, data)
            page = self._tile.private.get("page")
            page = page if isinstance(page, int) and 0 <= page < pages else 0
            self.pager.show_page(page, pages)
            self.picture = await self._image.offload(
                kit.decode_image, data, limits.MAX_SHOWN_SIDE, page=page
            )
        except MusterError as error:
            self._problem = str(error)
        self._refresh()

    def _turn_to(self, page: int) -> None:
        self._tile.private["page"] = page
        self._forget_picture()
        self._refresh()

    def _set_caption(self) -> None:
        if self.caption.isModified() and self._image.writable:
            self.caption.setModified(False)
            self._tile.private.pop("caption", None)
            self._image.caption = self.caption.text().strip()

    async def _copy_picture(self) -> None:
        """At its full size, which the picture on show may not have."""
        data = await self._image.content.read()
        QGuiApplication.clipboard().setImage(
            await self._image.offload(kit.decode_image, data, kit.MAX_PIXELS, page=self.pager.page)
        )

    async def _save_a_copy(self) -> None:
        if path := await kit.ask_save(self._tile.window(), "Save a copy", self._image.file_name):
            await self._image.save(path)

    async def _replace(self) -> None:
        kinds = f"Images ({' '.join('*' + suffix for suffix in SUFFIXES)})"
        if path := await kit.ask_file(self._tile.window(), "Choose an image", kinds):
            await self._image.load(path)
