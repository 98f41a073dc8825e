"""Small pictures of attached photos, decoded off the window's thread."""

import asyncio
from collections.abc import Callable

from PySide6.QtCore import QBuffer, QByteArray, Qt
from PySide6.QtGui import QImage, QImageReader

from live_objects import Tile
from plugins.chat.limits import MAX_PREVIEW_BYTES, MAX_PREVIEW_PIXELS
from plugins.chat.model import Attachment, Chat

SIDE = 200
# Pixels only: a drawing format such as SVG can name files on this disk.
_FORMATS = ("png", "jpg", "jpeg", "gif", "webp", "bmp")


class Previews:
    def __init__(self, chat: Chat, tile: Tile, ready: Callable[[], None]) -> None:
        self._chat, self._tile, self._ready = chat, tile, ready
        self._images: dict[str, QImage | None] = {}

    def get(self, attachment: Attachment) -> QImage | None:
        """The picture, if there is one yet; `ready` is called when there is."""
        ref, blobs = attachment.ref, self._chat.team.blobs
        suffix = attachment.name.rpartition(".")[2].lower()
        if ref not in self._images and suffix in _FORMATS and blobs.progress(ref) >= 1:
            self._images[ref] = None
            if (blobs.size(ref) or 0) <= MAX_PREVIEW_BYTES:
                self._tile.spawn(self._load(attachment, suffix))
        return self._images.get(ref)

    async def _load(self, attachment: Attachment, format: str) -> None:
        data = await self._chat.read_attachment(attachment)
        image = await asyncio.to_thread(_shrink, data, format)
        if not image.isNull():
            self._images[attachment.ref] = image
            self._ready()


def _shrink(data: bytes, format: str) -> QImage:
    buffer = QBuffer()
    buffer.setData(data)
    reader = QImageReader(buffer, QByteArray(format.encode()))
    reader.setAutoDetectImageFormat(False)
    reader.setAutoTransform(True)
    size = reader.size()
    if not 0 < size.width() * size.height() <= MAX_PREVIEW_PIXELS:
        return QImage()
    if max(size.width(), size.height()) > 2 * SIDE:  # twice over, for dense screens
        reader.setScaledSize(size.scaled(2 * SIDE, 2 * SIDE, Qt.AspectRatioMode.KeepAspectRatio))
    return reader.read()
