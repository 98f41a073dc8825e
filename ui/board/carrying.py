"""Tiles on their way somewhere else: by the clipboard, as duplicates, or to another board."""

from collections.abc import Iterable
from typing import Any

import msgspec
from PySide6.QtCore import QRectF

from live_objects import Board, Placement
from ui.board import layout
from ui.context import WindowContext


class Carried(msgspec.Struct, frozen=True):
    """All that makes a tile what it is. It may outlast the tile."""

    board: str
    placement: Placement
    settings: dict[str, Any]

    @property
    def frame(self) -> QRectF:
        return layout.frame_of(self.placement)

    def put(
        self, context: WindowContext, board: Board, frame: QRectF | None, copy_id: str = ""
    ) -> str:
        """Place the tile itself, or one like it for a copy of its object. No frame is any room."""
        was = self.placement
        x, y = (frame.x(), frame.y()) if frame else (None, None)
        tile_id = board.place(copy_id or was.object, x, y, was.width, was.height).id
        board.settings(tile_id).update(self.settings)
        if was.view:
            board.set_view(tile_id, was.view)
        if not copy_id:
            context.private.of(board.id, tile_id).update(context.private.of(self.board, was.id))
        return tile_id


class Clipping(msgspec.Struct, frozen=True):
    team: str
    tiles: list[Carried]
    cut: bool


def pick_up(board: Board, tile_ids: Iterable[str]) -> list[Carried]:
    tiles = board.tiles
    return [
        Carried(board.id, tiles[key], dict(board.settings(key))) for key in tile_ids if key in tiles
    ]
