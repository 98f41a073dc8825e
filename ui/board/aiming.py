"""While an object is dragged: light up the tiles it can be wired into, and say what a drop does."""

from PySide6.QtCore import QPointF

from live_objects import LiveObject
from ui.board.editing import Editor
from ui.board.scene import BoardScene
from ui.board.tile import TileItem


class Aim:
    def __init__(self, scene: BoardScene, source_id: str) -> None:
        self._scene = scene
        self._source_id = source_id
        self._misfits: dict[TileItem, str | None] = {}
        self._target: LiveObject | None = None
        self.fits = False
        self.refusal = ""  # why not, where the user may well have meant to wire them
        self._survey = scene.context.jobs.start(self._light_up())

    def at(self, point: QPointF) -> str:
        """Aim at a point, and give the words to show beside the pointer."""
        scene = self._scene
        own = [tile for tile in scene.tiles.values() if tile.object_id == self._source_id]
        under = scene.tile_at(point, ignoring=own)
        for tile in self._misfits:
            tile.restyle(aimed_at=tile is under)
        self.fits, self.refusal = False, ""
        if under not in self._misfits or under is None:
            return ""
        self._target = scene.objects[under.object_id]
        if (misfit := self._misfits[under]) is None:
            self.fits = True
            return f"Wire into “{under.look.title}”"
        # Two notes that overlap were never meant to be wired.
        if self._target.accepts or scene.objects[self._source_id].offered():
            self.refusal = misfit
        return self.refusal

    def wire(self, edit: Editor) -> None:
        assert self._target is not None
        edit.wire(self._scene.objects[self._source_id], self._target)

    def close(self) -> None:
        self._survey.cancel()
        for tile in self._misfits:
            tile.restyle(fits=False, aimed_at=False)

    async def _light_up(self) -> None:
        scene, left_out = self._scene, self._scene.context.crashes.left_out
        if self._source_id in left_out:
            return
        source = await scene.open(self._source_id)
        for tile in list(scene.tiles.values()):
            passed_over = tile.object_id == source.id or tile.object_id in left_out
            if not passed_over and tile.frame.intersects(scene.sight):
                self._misfits[tile] = (await scene.open(tile.object_id)).misfit(source)
                tile.restyle(fits=self._misfits[tile] is None)
