"""Files becoming objects: read, shown for checking if the reader had to guess, then filled in."""

import asyncio
import inspect
from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import QPointF

from live_objects import ENCODING, Blob, Board, Contents, LiveObject, MusterError, Reader
from live_objects._front_end import name_for, stage, without_companions
from ui import limits
from ui.board.editing import Editor
from ui.board.scene import BoardScene
from ui.board.tile import TileItem
from ui.dialogs.board_file import open_live
from ui.dialogs.near_copy import mention_near_copy
from ui.flags import in_words
from ui.jobs import explain


class Files:
    def __init__(self, scene: BoardScene, edit: Editor) -> None:
        self._scene, self._edit = scene, edit
        self._context = scene.context
        self._team = scene.context.team
        self._takers: set[str] = set()

    def survey(self, paths: Sequence[Path]) -> None:
        """Find out, as a drag comes in, which types of object could take all of its files."""

        async def look() -> None:
            self._takers = await self._types_taking(paths)

        self._takers = set()
        paths = without_companions(self._team.plugins.readers(), paths)
        if 0 < len(paths) <= limits.FILES_PER_DROP:
            self._context.jobs.start(look())

    def takes(self, tile: TileItem) -> bool:
        """Whether the surveyed files, dropped on this tile, would go into its object."""
        obj = self._scene.objects.get(tile.object_id)
        return obj is not None and obj.type in self._takers and not _is_full(obj)

    def add(
        self,
        paths: Sequence[Path],
        at: QPointF | None = None,
        *,
        asking: bool = False,
        within: tuple[TileItem, Callable[[LiveObject], object]] | None = None,
    ) -> None:
        """With `asking`, show how each file was read even if its reader made no guesses.

        `within` is a tile that holds objects, and what takes each new one in place of the board.
        """
        paths = without_companions(self._team.plugins.readers(), paths)
        if len(paths) > limits.FILES_PER_DROP:
            raise MusterError(f"Add at most {limits.FILES_PER_DROP} files at a time.")
        onto = self._scene.tile_at(at) if at is not None else None
        what = paths[0].name if len(paths) == 1 else f"{len(paths)} files"
        adding = (
            self._add_within(paths, *within)
            if within
            else self._add_all(paths, at, onto, asking or None)
        )
        self._context.jobs.start(adding, f"Adding {what}")

    def add_pasted(self, name: str, write: Callable[[Path], object], at: QPointF | None) -> None:
        async def add() -> None:
            path = self._context.scratch_file(name)
            await asyncio.to_thread(write, path)
            # Nobody need be asked how it was encoded; only, at times, what some text is.
            readers = await self._team.readers_for(path)
            kinds = {reader.type for reader in readers if path.suffix in reader.suffixes}
            await self._add_all([path], at, None, asking=len(kinds) > 1 and path.suffix != ".png")

        self._context.jobs.start(add(), "Pasting")

    async def _add_within(
        self, paths: Sequence[Path], tile: TileItem, hold: Callable[[LiveObject], object]
    ) -> None:
        """A file of the holder's own kind is added to its content."""
        holder = await self._team.get(tile.object_id)
        for path in paths:
            likeliest = [reader.type for reader in await self._team.readers_for(path)][:1]
            await self._add_all(
                [path], None, tile if likeliest == [holder.type] else None, None, hold
            )

    async def _add_all(
        self,
        paths: Sequence[Path],
        at: QPointF | None,
        onto: TileItem | None,
        asking: bool | None,
        hold: Callable[[LiveObject], object] | None = None,
    ) -> None:
        beside = ""

        def place(obj: LiveObject) -> None:
            nonlocal at, beside
            if hold:
                hold(obj)
            else:
                beside, at = self._edit.place(obj, at, beside), None

        target = await self._team.get(onto.object_id) if onto else None
        if target and target.type not in await self._types_taking(paths):
            target = None
        for path in paths:
            if target and _is_full(target):
                target, at, beside = None, None, onto.id if onto else ""
            try:
                if path.suffix.lower() == ".live":
                    if not isinstance(obj := await open_live(self._context, path), Board):
                        place(obj)
                elif reading := await self._read(path, target, asking):
                    await self._fill(path, *reading, target, place)
            except (MusterError, OSError) as error:
                self._context.notify(in_words(self._team, explain(error)))

    async def _read(
        self, path: Path, target: LiveObject | None, asking: bool | None
    ) -> tuple[Reader, Contents] | None:
        readers = await self._team.readers_for(path)
        if target:
            readers = [reader for reader in readers if reader.type == target.type][:1]
        reading: tuple[Reader, Contents] | MusterError
        try:
            reading = await self._team.read_file(path, target.type if target else None)
        except MusterError as error:
            # Another guess or another type may yet read it.
            if not readers or (len(readers) == 1 and not readers[0].options):
                raise
            reading = error
        else:
            if not (_had_to_guess(*reading) if asking is None else asking):
                return reading
        from ui.dialogs.preview import PreviewDialog

        return await PreviewDialog(self._context, path, readers, reading).ask()

    async def _fill(
        self,
        path: Path,
        reader: Reader,
        contents: Contents,
        target: LiveObject | None,
        place: Callable[[LiveObject], None],
    ) -> None:
        obj = target or self._team.create(
            reader.type, self._context.unused_name(name_for(reader, path))
        )
        if target is None:
            place(obj)
        if contents.live:
            obj.team.play(obj, contents, path.name)
            return
        noted = len(contents.notes) if _had_to_guess(reader, contents) else 0
        try:
            with stage("Saving"):
                await contents.fill(obj)
        except BaseException as error:
            # Half a file must not pass for the whole. It can still be had from the trash.
            if target is None:
                self._team.trash(obj.id)
            elif isinstance(error, asyncio.CancelledError):
                self._context.notify(f"Cancelled. “{obj.name}” keeps what it had taken in so far.")
            raise
        if notes := contents.notes[noted:]:  # which may say that nothing was new
            said = _paragraph([f"{'Added' if target is None else 'Read'} {path.name}", *notes[-3:]])
            self._context.notify(in_words(self._team, said))
        elif target is not None:
            self._context.notify(_paragraph([f"Added {path.name}"]))
        if target is None:
            self._context.jobs.start(mention_near_copy(self._context, obj))

    async def _types_taking(self, paths: Sequence[Path]) -> set[str]:
        try:
            fitting = [await self._team.readers_for(path) for path in paths]
        except MusterError:
            return set()  # reading it will say why
        return set.intersection(*({reader.type for reader in readers} for readers in fitting))


def _had_to_guess(reader: Reader, contents: Contents) -> bool:
    """Unicode speaks for itself, so alone it is no reason to stop the user with a preview.

    Nor is a field to type in that the reader did without, such as a coordinate system.
    """
    unicode = contents.guesses.get(ENCODING.name, "utf-8").startswith("utf")
    return any(
        not unicode
        if option == ENCODING
        else option.choices or option.from_file or option.name in contents.guesses
        for option in reader.options
    )


def _is_full(obj: LiveObject) -> bool:
    """Whether it holds one whole file, which another dropped into it would replace."""
    blobs = inspect.getmembers_static(type(obj), lambda part: isinstance(part, Blob))
    return any(getattr(obj, name).size is not None for name, _ in blobs)


def _paragraph(parts: Sequence[str]) -> str:
    """Notes that were written to stand on lines of their own, as one paragraph."""
    return " ".join(part if part.endswith(tuple(".!?…")) else f"{part}." for part in parts)
