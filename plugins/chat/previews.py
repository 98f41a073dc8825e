"""Small pictures of attached photos, decoded off the window's thread."""

from collections.abc import Callable
from contextlib import suppress

from PySide6.QtGui import QImage

from live_objects import MusterError, Tile
from plugins.chat.limits import MAX_PREVIEW_BYTES
from plugins.chat.model import Attachment, Chat
from ui import kit

SIDE = 200
_SUFFIXES = ("png", "jpg", "jpeg", "gif", "webp", "bmp", "tif", "tiff")


class Previews:
    def __init__(self, chat: Chat, tile: Tile, ready: Callable[[], None]) -> None:
        self._chat, self._tile, self._ready = chat, tile, ready
        self._images: dict[str, QImage | None] = {}

    def get(self, attachment: Attachment) -> QImage | None:
        """The picture, if there is one yet; `ready` is called when there is."""
        ref, blobs = attachment.ref, self._chat.team.blobs
        suffix = attachment.name.rpartition(".")[2].lower()
        if ref not in self._images and suffix in _SUFFIXES and blobs.progress(ref) >= 1:
            self._images[ref] = None
            if (blobs.size(ref) or 0) <= MAX_PREVIEW_BYTES:
                self._tile.spawn(self._load(attachment))
        return self._images.get(ref)

    async def _load(self, attachment: Attachment) -> None:
        data = await self._chat.read_attachment(attachment)
        with suppress(MusterError):  # it is then listed like any other file
            # Twice the size, for dense screens.
            self._images[attachment.ref] = await self._chat.offload(
                kit.decode_image, data, 2 * SIDE
            )
            self._ready()
