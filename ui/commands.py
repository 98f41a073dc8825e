"""Everything that the user can ask of the window, each with its words, keys and icon."""

import asyncio
from collections.abc import Callable
from enum import Flag, auto
from importlib import metadata
from typing import TYPE_CHECKING

from PySide6.QtCore import QMimeData, QObject
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QApplication

from live_objects import MusterError
from ui import kit
from ui.board.page import BoardPage
from ui.board.tile import TileItem
from ui.dialogs.people import InviteDialog, PeopleDialog
from ui.dialogs.plugins import PluginsDialog
from ui.dialogs.shortcuts import ShortcutsDialog
from ui.dialogs.trash import TrashDialog

if TYPE_CHECKING:
    from ui.window import TeamWindow

_ZOOM_STEP = 1.25


class Needs(Flag):
    NOTHING = 0
    BOARD = auto()
    TILES = auto()
    RIGHTS = auto()
    KEYBOARD = auto()  # its keys mean something else while a tile's view is being typed in


class Commands(QObject):
    def __init__(self, window: "TeamWindow") -> None:
        super().__init__(window)
        self._window = window
        self._desk = window.desk
        self.actions: dict[str, QAction] = {}
        self._needs: dict[QAction, tuple[Needs, list[QKeySequence]]] = {}
        self._add_team_commands()
        self._add_board_commands()
        self._add_edit_commands()
        self._add_view_commands()
        self._desk.members_changed.connect(self.review)
        self.review()

    @property
    def page(self) -> BoardPage:
        if self._window.boards.page is None:
            raise MusterError("There is no board yet.")
        return self._window.boards.page

    def run(self, name: str) -> None:
        self.actions[name].trigger()

    def perform(self, act: Callable[[], object]) -> None:
        """Do something for the user, at once or as a job, and tell them if it is refused."""
        with self._desk.jobs.reporting():
            if asyncio.iscoroutine(result := act()):
                self._desk.jobs.start(result)

    def review(self) -> None:
        """Enable what can be done now."""
        page, has = self._window.boards.page, Needs.KEYBOARD
        has |= Needs.RIGHTS if self._desk.can_edit else Needs.NOTHING
        has |= Needs.BOARD if page else Needs.NOTHING
        has |= Needs.TILES if page and page.stage.selection else Needs.NOTHING
        typing = page is not None and (page.maximised or page.canvas.typing_in) is not None
        # A maximised view's shortcuts are Qt's own again, and two for one key would cancel out.
        body = page.maximised.body if page and page.maximised else None
        taken = [
            key for own in (body.findChildren(QAction) if body else ()) for key in own.shortcuts()
        ]
        for action, (needs, keys) in self._needs.items():
            action.setEnabled(needs in has)
            free = [key for key in keys if key not in taken]
            action.setShortcuts([] if typing and Needs.KEYBOARD in needs else free)

    def _add(
        self,
        name: str,
        text: str,
        keys: str,
        icon: str,
        act: Callable[[], object],
        needs: Needs = Needs.NOTHING,
    ) -> None:
        action = self.actions[name] = QAction(text, self)
        if icon:
            action.setIcon(kit.icon(icon))
        action.triggered.connect(lambda: self.perform(act))
        self._needs[action] = needs, [QKeySequence(key) for key in keys.split()]
        self._window.addAction(action)

    def _add_team_commands(self) -> None:
        add, desk, window = self._add, self._desk, self._window
        add(
            "invite", "&Invite someone…", "Ctrl+Shift+I", "ph.user-plus", self._invite, Needs.RIGHTS
        )
        add(
            "people",
            "&People and roles…",
            "Ctrl+Shift+P",
            "ph.users",
            lambda: PeopleDialog(desk).open(),
        )
        add("trash", "&Trash…", "", "ph.trash", lambda: TrashDialog(desk).open())
        add("network", "&Network…", "Ctrl+Shift+K", "ph.share-network", self._network)
        add("doctor", "C&heck the network…", "", "ph.first-aid", self._doctor)
        add("review", "&Review this session…", "", "ph.chart-line", window.open_review)
        add("plugins", "P&lugins…", "", "ph.puzzle-piece", self._plugins)
        add("new_team", "&Create or join a team…", "", "ph.plus", window.welcome_wanted.emit)
        add("quit", "&Quit", "Ctrl+Q", "", window.close)
        add(
            "help",
            "&Working on a board",
            "F1",
            "ph.keyboard",
            lambda: ShortcutsDialog(window).open(),
        )
        add("about", "&About Muster", "", "ph.info", self._about)

    def _add_board_commands(self) -> None:
        add, boards, edit = self._add, self._window.boards, Needs.BOARD | Needs.RIGHTS
        add("new_board", "&New board…", "Ctrl+N", "ph.plus", boards.add, Needs.RIGHTS)
        add("add_files", "Add &files…", "Ctrl+O", "ph.folder-open", self._add_files, edit)
        add("rename_board", "&Rename board…", "", "ph.pencil-simple", self._rename_board, edit)
        add(
            "copy_board",
            "&Copy as a template…",
            "",
            "ph.copy",
            lambda: boards.copy(self.page.stage.board),
            edit,
        )
        add(
            "trash_board",
            "Move board to &trash",
            "",
            "ph.trash",
            lambda: boards.trash(self.page.stage.board),
            edit,
        )
        add("next_board", "Ne&xt board", "Ctrl+PgDown", "", lambda: boards.step(1), Needs.BOARD)
        add("last_board", "&Previous board", "Ctrl+PgUp", "", lambda: boards.step(-1), Needs.BOARD)

    def _add_edit_commands(self) -> None:
        add = self._add
        edit = Needs.BOARD | Needs.RIGHTS
        keyed = edit | Needs.KEYBOARD
        tiles = keyed | Needs.TILES
        add(
            "undo",
            "&Undo",
            "Ctrl+Z",
            "ph.arrow-counter-clockwise",
            lambda: self._undo(back=True),
            edit,
        )
        add(
            "redo",
            "&Redo",
            "Ctrl+Shift+Z Ctrl+Y",
            "ph.arrow-clockwise",
            lambda: self._undo(back=False),
            edit,
        )
        add("cut", "Cu&t", "Ctrl+X", "ph.scissors", self._cut, tiles)
        add(
            "copy",
            "&Copy",
            "Ctrl+C",
            "ph.copy",
            lambda: self.page.canvas.drops.copy(self._tiles),
            tiles,
        )
        add("paste", "&Paste", "Ctrl+V", "ph.clipboard", self._paste, keyed)
        add("all", "Select &all", "Ctrl+A", "", self._select_all, Needs.BOARD | Needs.KEYBOARD)
        add("rename", "Re&name", "F2", "ph.pencil-simple", lambda: self.page.rename(), tiles)
        add(
            "duplicate",
            "&Duplicate",
            "Ctrl+D",
            "ph.copy-simple",
            lambda: self.page.stage.edit.duplicate(self._tiles),
            tiles,
        )
        add(
            "front",
            "Bring to &front",
            "Ctrl+]",
            "ph.stack",
            lambda: self.page.stage.edit.to_front(self._tiles),
            tiles,
        )
        add(
            "remove",
            "Take &off the board",
            "Del Backspace",
            "ph.x",
            lambda: self.page.stage.edit.remove(self._tiles),
            tiles,
        )
        add("discard", "&Move to trash", "Shift+Del", "ph.trash", self._discard, tiles)
        add(
            "search",
            "&Search everything",
            "Ctrl+Shift+F Ctrl+F",
            "ph.magnifying-glass",
            self._window.start_search,
        )

    def _add_view_commands(self) -> None:
        add, board, window = self._add, Needs.BOARD, self._window
        keyed = board | Needs.KEYBOARD
        add(
            "zoom_in",
            "Zoom &in",
            "Ctrl++ Ctrl+=",
            "ph.magnifying-glass-plus",
            lambda: self._zoom(_ZOOM_STEP),
            board,
        )
        add(
            "zoom_out",
            "Zoom &out",
            "Ctrl+-",
            "ph.magnifying-glass-minus",
            lambda: self._zoom(1 / _ZOOM_STEP),
            board,
        )
        add(
            "actual_size", "Zoom to &100%", "Ctrl+0", "", lambda: self.page.canvas.zoom_to(1), board
        )
        add(
            "fit",
            "&Fit everything",
            "Ctrl+1",
            "ph.corners-out",
            lambda: self._fit(selection=False),
            keyed,
        )
        add(
            "fit_selection",
            "Fit the &selection",
            "Ctrl+2",
            "",
            lambda: self._fit(selection=True),
            keyed | Needs.TILES,
        )
        add(
            "maximise",
            "&Maximise tile",
            "Ctrl+M",
            "ph.arrows-out-simple",
            lambda: self.page.toggle_maximised(),
            Needs.TILES,
        )
        add("snap", "S&nap to tiles and grid", "Ctrl+'", "", window.save_switches)
        add("sidebar", "Side&bar", "Ctrl+\\", "", window.save_switches)
        add("full_screen", "F&ull screen", "F11", "", window.toggle_full_screen)
        add("next_unseen", "Next unseen &change", "Ctrl+J", "", self._next_unseen)
        add("unfollow", "Stop following", "", "", lambda: window.boards.follow(None))

    @property
    def _tiles(self) -> list[TileItem]:
        return list(self.page.stage.selection)

    def _invite(self) -> None:
        InviteDialog(self._desk).open()

    def _network(self) -> None:
        from ui.dialogs.network import NetworkDialog

        dialog = self._window.findChild(NetworkDialog) or NetworkDialog(self._desk, self._doctor)
        dialog.show()
        dialog.activateWindow()

    def _doctor(self) -> None:
        from ui.dialogs.doctor import DoctorDialog

        DoctorDialog(self._window, self._desk.profile, self._desk.team, self._reopen).open()

    def _plugins(self) -> None:
        PluginsDialog(self._desk, self._reopen).open()

    def _reopen(self) -> None:
        self._window.team_wanted.emit(self._desk.team.id)

    def _about(self) -> None:
        about = metadata.metadata("muster")
        sheet = kit.Sheet(self._window, f"Muster {about['Version']}", f"{about['Summary']}.")
        sheet.offer("Done", sheet.accept, cancel="")
        sheet.open()

    async def _add_files(self) -> None:
        if paths := await kit.ask_files(self._window, "Add files to the board"):
            self.page.canvas.drops.files.add(paths)

    async def _rename_board(self) -> None:
        await self.rename_object(self.page.stage.board.id)

    async def rename_object(self, id: str) -> None:
        if name := await kit.ask_name(
            self._window, "Rename", "Rename", self._desk.objects[id].name
        ):
            await self.page.stage.edit.rename(id, name)

    def _undo(self, *, back: bool) -> None:
        """In the object being worked in, or else on the board."""
        page = self.page
        body = page.maximised.body if page.maximised else page.canvas.typing_in
        subject = body.object if body else page.stage.edit
        (subject.undo if back else subject.redo)()

    def _cut(self) -> None:
        self.page.canvas.drops.copy(self._tiles, cut=True)
        self.page.stage.edit.remove(self._tiles)

    def _paste(self) -> None:
        self.page.canvas.drops.paste(QApplication.clipboard().mimeData() or QMimeData())

    def _select_all(self) -> None:
        self.page.stage.select(self.page.stage.tiles.values())

    def _discard(self) -> None:
        self.page.stage.edit.trash([tile.object_id for tile in self._tiles])

    def _zoom(self, factor: float) -> None:
        self.page.canvas.zoom_to(self.page.canvas.zoom * factor)

    def _fit(self, *, selection: bool) -> None:
        self.page.canvas.fit(selection=selection)
        self.page.canvas.steered.emit()

    async def _next_unseen(self) -> None:
        for object_id in self._desk.team.unseen:
            if object_id in self._desk.objects:
                await self._window.go_to(object_id)
                return
