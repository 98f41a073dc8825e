"""Opening a board's file. It is a stranger's, so all of it is checked before anything is made."""

from __future__ import annotations

import tempfile
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path

from live_objects import _limits as limits
from live_objects._callbacks import log
from live_objects._errors import LimitExceeded, Malformed, MusterError
from live_objects._host import Host
from live_objects._objects.board import MAX_TILES, Board
from live_objects._objects.hooks import Hooks
from live_objects._objects.object import LiveObject
from live_objects._progress import report_progress
from live_objects._user_text import one_line
from live_objects.wording import listing

from .board_format import Held, damaged, id_in_file, unpack
from .copying import fill_from, sources_first
from .open_objects import OpenObjects
from .plain_state import document_of
from .template_plan import acts_alone, redirected

Report = Callable[[str], object]


async def open_board(
    objects: OpenObjects, host: Host, path: Path, name: str | None, report: Report
) -> Board:
    with tempfile.TemporaryDirectory() as folder:
        held = await host.offload(partial(_read, path, Path(folder)))
        for each in held:
            if (kind := objects.plugins.type(each.type)) and each.version > kind.version:
                raise MusterError(
                    f"“{one_line(each.name)}” was made by a newer {kind.label} plugin. "
                    "Update yours to open this file."
                )
        for ref in sorted({ref for each in held for ref in each.files}):
            if await objects.services.blobs.store(Path(folder, ref)) != ref:
                raise damaged(path)
    opening = _Opening(objects, host, report)
    try:
        return await opening.make(held, name or _name(held[0]))
    except BaseException:
        for obj in opening.made:
            obj.team.trash(obj.id)
        raise


def _read(path: Path, folder: Path) -> list[Held]:
    held = unpack(path, folder)
    if sum(key.endswith("/object") for key in held[0].state.maps.get("_layout", ())) > MAX_TILES:
        raise LimitExceeded(f"A board holds at most {MAX_TILES:,} tiles.")
    try:
        for each in held:
            document_of(each.state)
            redirected(each.logs, {})
            report_progress(0, 0)
    except (Malformed, RecursionError):
        raise damaged(path) from None
    return held


def _name(held: Held) -> str:
    return one_line(held.name).strip() or "Untitled"


class _Opening:
    def __init__(self, objects: OpenObjects, host: Host, report: Report) -> None:
        self._objects, self._host, self._report = objects, host, report
        self._infos = objects.services.catalog.infos(False)
        self._taken = {info.name for info in self._infos}
        self._renamed: list[str] = []
        self.made: list[LiveObject] = []

    async def make(self, held: list[Held], name: str) -> Board:
        board = await self._board(name)
        copies: list[LiveObject] = [board]
        for each in held[1:]:
            existing = await self._teams_own(each) if each.shared else None
            copies.append(existing or self._create(each, board))
        ids = {id_in_file(at): copy.id for at, copy in enumerate(copies)}
        new = {obj.id: obj.id for obj in self.made}
        wired = {
            at: [key.partition("/")[0] for key in each.state.maps.get("wires", ())]
            for at, each in enumerate(held)
        }
        order = sources_first({id_in_file(at): wired[at] for at in range(1, len(held))})
        places = {key: at for at, key in enumerate(ids)}
        failed = []
        for done, at in enumerate([*(places[key] for key in order), 0]):
            report_progress(done, len(held))
            each, copy = held[at], copies[at]
            state = await self._host.offload(partial(each.state.pointing_at, ids))
            is_new = copy is board or copy.id in new
            # The team's own object gains only what is about the newcomers, such as their wires.
            state = state if is_new else state.about(new)
            fill_from(copy, await self._host.offload(partial(document_of, state)))
            for ref in each.files if is_new else ():
                copy.attach(ref)
            try:
                with copy.beyond_undo():
                    if is_new and each.version < copy.version:
                        copy.upgrade(each.version)
                if is_new:
                    await Hooks(copy).arrive(redirected(each.logs, ids))
                await Hooks(copy).rewired()
            except Exception:
                log.exception("The %s plugin failed to take in an object from a file", copy.type)
                failed.append(f"“{copy.name}”")
            if is_new:
                copy._binding.merged.forget_steps()
        self._show_watchers(board)
        self._tell(failed)
        return board

    async def _board(self, name: str) -> Board:
        """An empty board is filled if it has that name, or is a new team's only one."""
        boards = [info for info in self._infos if info.type == Board.type]
        for info in boards:
            if info.name == name or (len(boards) == 1 and info.name == "Board"):
                board = await self._objects.get(bytes.fromhex(info.id))
                merged = board._binding.merged
                if isinstance(board, Board) and not merged.document.oplog_vv.to_spans().inner():
                    if info.name != name:
                        self._taken.discard(info.name)
                        board.name = self._free(name)
                    return board
        board = self._objects.create(Board.type, self._free(name))
        assert isinstance(board, Board)
        self.made.append(board)
        return board

    async def _teams_own(self, held: Held) -> LiveObject | None:
        alike = [info for info in self._infos if info.type == held.type]
        for info in sorted(alike, key=lambda info: info.name != held.name):
            obj = await self._objects.get(bytes.fromhex(info.id))
            if obj.writable and not obj.belongs_to_board():
                return obj
        return None

    def _create(self, held: Held, board: Board) -> LiveObject:
        name = self._free(_name(held), f" ({board.name[: limits.NAME_CHARS // 2]})")
        self.made.append(obj := self._objects.create(held.type, name, lacking=held.version or 1))
        return obj

    def _free(self, name: str, suffix: str = "") -> str:
        """Nothing of the team's is renamed or replaced."""
        free, tails = name, (suffix if n == 1 else f"{suffix} {n}" for n in count(1))
        while free in self._taken:
            tail = next(tails)
            free = name[: limits.NAME_CHARS - len(tail)] + tail
        if free != name:
            self._renamed.append(f"“{free}”")
        self._taken.add(free)
        return free

    def _show_watchers(self, board: Board) -> None:
        """What acts by itself, as a rule does, must not be out of sight."""
        shown = {tile.object for tile in board.tiles.values()}
        shown.update(key for obj in self.made for key in Hooks(obj).embedded())
        with board.beyond_undo():
            for obj in self.made:
                if acts_alone(obj) and obj.id not in shown and len(board.tiles) < MAX_TILES:
                    board.place(obj)

    def _tell(self, failed: list[str]) -> None:
        if self._renamed:
            self._report(f"Names were taken, so these have new ones: {listing(self._renamed)}.")
        if lacking := sorted({one_line(obj.type) for obj in self.made if obj.missing_plugin}):
            self._report(f"This laptop has no plugin for: {listing(lacking)}. Nothing is lost.")
        if failed:
            self._report(f"A plugin failed, so check these: {listing(failed)}.")
