"""A feature's photos as thumbnails, which open large when clicked."""

import asyncio
from contextlib import suppress
from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import QGridLayout, QToolButton, QWidget

from live_objects import MusterError
from plugins.map import limits
from plugins.map.features import Feature
from plugins.map.pictures import picture_format
from plugins.map.view.dialogs import save_picture
from plugins.map.view.state import MapViewState
from ui import kit

_THUMBNAIL = QSize(96, 72)
_LARGE_PX = 900


class Photos(QWidget):
    def __init__(self, state: MapViewState) -> None:
        super().__init__()
        self._state = state
        self._shown: tuple[str, tuple[str, ...]] | None = None
        self._loading: list[asyncio.Task[None]] = []
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(4)
        self._grid.setColumnStretch(2, 1)

    def show_feature(self, feature: Feature) -> None:
        if self._shown == (feature.id, feature.photos):
            return
        self._shown = feature.id, feature.photos
        while self._loading:
            self._loading.pop().cancel()
        kit.clear(self._grid)
        for index, ref in enumerate(feature.photos):
            button = QToolButton()
            button.setText("Arriving…")
            button.setAccessibleName(f"Photo {index + 1}")
            button.setIconSize(_THUMBNAIL)
            button.setFixedSize(_THUMBNAIL + QSize(8, 8))
            self._grid.addWidget(button, *divmod(index, 2))
            self._loading.append(self._state.tile.spawn(self._load(button, feature, ref)))
        self.setVisible(bool(feature.photos))

    async def _read(self, ref: str, fit_px: int) -> tuple[bytes, QImage | None]:
        model, data, image = self._state.map, b"", None
        with suppress(MusterError):
            path = await model.team.blobs.path(ref)
            if path.stat().st_size <= limits.PHOTO_BYTES:
                data = await model.offload(path.read_bytes)
                image = await model.offload(kit.decode_image, data, fit_px)
        return data, image

    async def _load(self, button: QToolButton, feature: Feature, ref: str) -> None:
        _, image = await self._read(ref, 2 * _THUMBNAIL.width())
        if image is None:
            button.setText("Unreadable")
        else:
            button.setIcon(QPixmap.fromImage(image))
        button.clicked.connect(lambda: self._state.tile.spawn(self._open(feature, ref)))

    async def _open(self, feature: Feature, ref: str) -> None:
        state, name = self._state, feature.name or "Photo"
        data, image = await self._read(ref, min(_LARGE_PX, self.screen().size().height() - 240))
        sheet, tile = kit.Sheet(state.tile.window(), name), state.tile
        sheet.add(picture := kit.label("This photo cannot be shown."))
        picture.setAlignment(Qt.AlignmentFlag.AlignCenter)
        if image is not None:
            picture.setPixmap(QPixmap.fromImage(image))

        def remove() -> None:
            state.map.remove_photo(feature, ref)
            sheet.close()

        if state.map.writable:
            sheet.buttons.insertWidget(0, kit.button("Remove", remove))
        if suffix := picture_format(data):
            save = partial(save_picture, tile, name, suffix, lambda: data)
            sheet.buttons.addWidget(kit.button("Save…", lambda: tile.spawn(save())))
        sheet.offer("Close", sheet.accept, cancel="")
        sheet.open()
