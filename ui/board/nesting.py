"""Dropping into a view that holds objects, such as a document's."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, cast

import shiboken6
from PySide6.QtCore import QPoint, QPointF
from PySide6.QtWidgets import QWidget

from live_objects import LiveObject
from ui import kit
from ui.board.scene import BoardScene
from ui.board.tile import TileItem, Zone


class Nest:
    """Follows a drag, and knows which view, if any, would take it."""

    def __init__(self, scene: BoardScene) -> None:
        self._scene, self._context = scene, scene.context
        self.tile: TileItem | None = None
        self._spot = QPoint()
        self.holder: kit.Holder | None = None

    def at(self, point: QPointF, carried: Iterable[str] = (), *, files: bool = False) -> str:
        """Aim at a point of the board, and give the words to show beside the pointer."""
        ids = set(carried)
        lifted = (tile for tile in self._scene.lifted if tile.object_id in ids)
        tile = self._scene.tile_at(point, ignoring=lifted)
        proxy = tile.body.graphicsProxyWidget() if tile and tile.body else None
        if not tile or not proxy or tile.zone_at(point) is not Zone.BODY or tile.object_id in ids:
            return self.leave()
        return self.within(tile, proxy.mapFromScene(point).toPoint(), ids, files=files)

    def within(
        self, tile: TileItem, spot: QPoint, carried: Iterable[str] = (), *, files: bool = False
    ) -> str:
        """Aim at a spot in a tile's body."""
        self.leave()
        view = tile.body.view if tile.body else None
        if not (tile.body and isinstance(view, kit.Holder)) or (files and not view.holds_files):
            return ""
        if not all(map(view.holds, [*map(self._context.team.type_of, carried)] or [None])):
            return ""
        self._spot = cast(QWidget, view).mapFrom(tile.body, spot)
        if hint := view.aim(self._spot):
            self.tile, self.holder = tile, view
        return hint

    def leave(self) -> str:
        if self.holder and shiboken6.isValid(self.holder):  # a teammate may have removed its tile
            self.holder.aim(None)
        self.tile = self.holder = None
        return ""

    def drop(self) -> kit.Receiver:
        """End the drag here. Returns what takes its objects."""
        tile, holder = self.tile, self.holder
        assert tile is not None
        assert holder is not None
        receive, name = holder.receiver(self._spot), tile.look.name
        self.leave()
        self._scene.select([tile])
        tile.take_keyboard()

        def put(obj: LiveObject, view: str = "", settings: Mapping[str, Any] | None = None) -> None:
            if undo := receive(obj, view, settings):
                self._context.notify(f"“{obj.name}” is now in “{name}”.", undo)

        return put

    def drop_objects(self, object_ids: Sequence[str]) -> None:
        async def put_all(put: kit.Receiver) -> None:
            for object_id in object_ids:
                put(await self._context.team.get(object_id))

        self._context.jobs.start(put_all(self.drop()))

    def drop_tile(self, tile: TileItem) -> None:
        """The tile stays where it was, and its object is shown here as it shows it."""
        settings = dict(self._scene.board.settings(tile.id))

        async def put_one(put: kit.Receiver) -> None:
            put(await self._context.team.get(tile.object_id), tile.look.view, settings)

        self._context.jobs.start(put_one(self.drop()))
