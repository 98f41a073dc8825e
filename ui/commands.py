"""Everything that the user can ask of the window, each with its words, keys and icon."""

import asyncio
from collections.abc import Callable
from enum import Flag, auto
from functools import partial
from importlib import metadata

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QKeySequence, QShortcut

from live_objects import MusterError
from ui import kit
from ui.board import aligning
from ui.board.page import BoardPage
from ui.board.printing import print_board
from ui.board.tile import TileItem
from ui.board.tools import KEYS
from ui.boards import Boards
from ui.context import WindowContext
from ui.dialogs import record
from ui.dialogs.board_file import StartersDialog, save_board
from ui.dialogs.people import InviteDialog, PeopleDialog
from ui.dialogs.plugins import PluginsDialog
from ui.dialogs.shortcuts import ShortcutsDialog
from ui.dialogs.trash import TrashDialog

_ZOOM_STEP = 1.25


class Needs(Flag):
    NOTHING = 0
    BOARD = auto()
    TILES = auto()
    SELECTION = auto()  # of tiles or shapes
    RIGHTS = auto()
    PAST = auto()
    KEYBOARD = auto()  # its keys mean something else while a tile's view is being typed in


_ANY, _BOARD, _RIGHTS, _TILES = Needs.NOTHING, Needs.BOARD, Needs.RIGHTS, Needs.TILES
_EDIT = _BOARD | _RIGHTS
_KEYED = _BOARD | Needs.KEYBOARD
_EDIT_TILES = _KEYED | _RIGHTS | _TILES
_EDIT_ANY = _KEYED | _RIGHTS | Needs.SELECTION

# Words, keys, icon and needs.
_COMMANDS = {
    "invite": ("&Invite someone…", "Ctrl+Shift+I", "ph.user-plus", _RIGHTS),
    "people": ("&People and roles…", "Ctrl+Shift+P", "ph.users", _ANY),
    "trash": ("&Trash…", "", "ph.trash", _ANY),
    "network": ("&Network…", "Ctrl+Shift+K", "ph.share-network", _ANY),
    "doctor": ("C&heck the network…", "", "ph.first-aid", _ANY),
    "review": ("&Review this session…", "", "ph.chart-line", _ANY),
    "record": ("Hand-&over record…", "", "ph.archive", _ANY),
    "check_record": ("Ch&eck a record…", "", "ph.shield-check", _ANY),
    "plugins": ("P&lugins…", "", "ph.puzzle-piece", _ANY),
    "new_team": ("&Create or join a team…", "", "ph.plus", _ANY),
    "quit": ("&Quit", "Ctrl+Q", "", _ANY),
    "help": ("&Working on a board", "F1", "ph.keyboard", _ANY),
    "about": ("&About Muster", "", "ph.info", _ANY),
    "new_board": ("&New board…", "Ctrl+N", "ph.plus", _RIGHTS),
    "add_files": ("Add &files…", "Ctrl+O", "ph.folder-open", _EDIT),
    "rename_board": ("&Rename board…", "", "ph.pencil-simple", _EDIT),
    "copy_board": ("&Copy as a template…", "", "ph.copy", _EDIT),
    "starters": ("S&tarter boards…", "", "ph.squares-four", _RIGHTS),
    "save_board": ("&Save as a file…", "", "ph.floppy-disk", _BOARD),
    "trash_board": ("Move board to &trash", "", "ph.trash", _EDIT),
    "next_board": ("Ne&xt board", "Ctrl+PgDown", "", _BOARD),
    "last_board": ("&Previous board", "Ctrl+PgUp", "", _BOARD),
    "undo": ("&Undo", "Ctrl+Z", "ph.arrow-counter-clockwise", _EDIT),
    "redo": ("&Redo", "Ctrl+Shift+Z Ctrl+Y", "ph.arrow-clockwise", _EDIT),
    "cut": ("Cu&t", "Ctrl+X", "ph.scissors", _EDIT_TILES),
    "copy": ("&Copy", "Ctrl+C", "ph.copy", _EDIT_TILES),
    "paste": ("&Paste", "Ctrl+V", "ph.clipboard", _KEYED | _RIGHTS),
    "all": ("Select &all", "Ctrl+A", "", _KEYED),
    "rename": ("Re&name", "F2", "ph.pencil-simple", _EDIT_ANY),
    "duplicate": ("&Duplicate", "Ctrl+D", "ph.copy-simple", _EDIT_ANY),
    "front": ("Bring to &front", "Ctrl+]", "ph.stack", _EDIT_TILES),
    "remove": ("Take &off the board", "Del Backspace", "ph.x", _EDIT_ANY),
    "discard": ("&Move to trash", "Shift+Del", "ph.trash", _EDIT_TILES),
    # The canvas takes these letters itself, since anywhere else they are typing.
    "heading": ("&Heading\tH", "", "ph.text-t", _EDIT),
    "frame": ("&Frame\tF", "", "ph.frame-corners", _EDIT),
    "arrow": ("&Arrow\tA", "", "ph.arrow-up-right", _EDIT),
    "pen": ("&Pen\tP", "", "ph.scribble-loop", _EDIT),
    "eraser": ("&Eraser\tE", "", "ph.eraser", _EDIT),
    "comment": ("Comments…\tC", "", "ph.chat-circle", _TILES),
    "lock": ("&Lock", "Ctrl+L", "ph.lock-simple", _EDIT_TILES),
    "lock_board": ("&Lock the layout", "Ctrl+Shift+L", "ph.lock-simple", _KEYED | _RIGHTS),
    "print_board": ("Pr&int…", "Ctrl+P", "ph.printer", _KEYED),
    "align_left": ("&Left", "", "ph.align-left", _EDIT_ANY),
    "align_centre": ("&Centre", "", "ph.align-center-horizontal", _EDIT_ANY),
    "align_right": ("&Right", "", "ph.align-right", _EDIT_ANY),
    "align_top": ("&Top", "", "ph.align-top", _EDIT_ANY),
    "align_middle": ("&Middle", "", "ph.align-center-vertical", _EDIT_ANY),
    "align_bottom": ("&Bottom", "", "ph.align-bottom", _EDIT_ANY),
    "space_across": ("Distribute &across", "", "ph.columns", _EDIT_ANY),
    "space_down": ("Distribute &down", "", "ph.rows", _EDIT_ANY),
    "search": ("&Search everything", "Ctrl+Shift+F Ctrl+F", "ph.magnifying-glass", _ANY),
    "zoom_in": ("Zoom &in", "Ctrl++ Ctrl+=", "ph.magnifying-glass-plus", _BOARD),
    "zoom_out": ("Zoom &out", "Ctrl+-", "ph.magnifying-glass-minus", _BOARD),
    "actual_size": ("Zoom to &100%", "Ctrl+0", "", _BOARD),
    "fit": ("&Fit everything", "Ctrl+1", "ph.corners-out", _KEYED),
    "fit_selection": ("Fit the &selection", "Ctrl+2", "", _KEYED | Needs.SELECTION),
    "maximise": ("&Maximise tile", "Ctrl+M", "ph.arrows-out-simple", _TILES),
    "snap": ("S&nap to tiles and grid", "Ctrl+'", "", _ANY),
    "sidebar": ("Side&bar", "Ctrl+\\", "", _ANY),
    "full_screen": ("F&ull screen", "F11", "", _ANY),
    "next_unseen": ("Next unseen &change", "Ctrl+J", "", _ANY),
    "replay": ("&Replay", "Ctrl+R", "ph.clock-counter-clockwise", _ANY),
    "live": ("Back to &live", "Esc", "ph.broadcast", Needs.PAST | Needs.KEYBOARD),
    "unfollow": ("Stop following", "", "", _ANY),
}
_Acts = dict[str, Callable[[], object]]


class Commands(QObject):
    def __init__(
        self,
        context: WindowContext,
        boards: Boards,
        open_team: Callable[[str], None],
        of_window: _Acts,
    ) -> None:
        """`of_window` carries out the commands that concern the window itself."""
        super().__init__(context.window)
        self._context, self._window, self._boards = context, context.window, boards
        self.open_team = open_team
        self._reopen = partial(open_team, context.team.id)
        self.actions: dict[str, QAction] = {}
        acts = self._acts() | of_window
        for name, (text, _, icon, _) in _COMMANDS.items():
            action = self.actions[name] = QAction(text, self)
            if icon:
                action.setIcon(kit.icon(icon))
            action.triggered.connect(lambda _=False, act=acts[name]: self.perform(act))
            self._window.addAction(action)
        self._print_key = QShortcut(QKeySequence(_COMMANDS["print_board"][1]), self._window)
        self._print_key.activated.connect(self._print_tile)
        context.members_changed.connect(self.review)
        self.review()

    @property
    def page(self) -> BoardPage:
        if self._boards.page is None:
            raise MusterError("There is no board yet.")
        return self._boards.page

    def run(self, name: str) -> None:
        self.actions[name].trigger()

    def perform(self, act: Callable[[], object]) -> None:
        """Do something for the user, at once or as a job, and tell them if it is refused."""
        with self._context.jobs.reporting():
            if asyncio.iscoroutine(result := act()):
                self._context.jobs.start(result)

    def review(self) -> None:
        """Enable what can be done now."""
        page, has = self._boards.page, Needs.KEYBOARD
        shown = self._boards.context
        has |= Needs.RIGHTS if shown.can_edit else Needs.NOTHING
        has |= Needs.PAST if shown is not self._context else Needs.NOTHING
        has |= Needs.BOARD if page else Needs.NOTHING
        has |= Needs.TILES if page and page.stage.selection else Needs.NOTHING
        has |= Needs.SELECTION if page and page.stage.chosen else Needs.NOTHING
        self.word_locks()
        typing = page is not None and (page.maximised or page.canvas.typing_in) is not None
        # A maximised view's shortcuts are Qt's own again, and two for one key would cancel out.
        body = page.maximised.body if page and page.maximised else None
        taken = [
            key for own in (body.findChildren(QAction) if body else ()) for key in own.shortcuts()
        ]
        # A selected tile's menu shows this key beside its own Print.
        self._print_key.setEnabled(not typing and self._own_print() is not None)
        taken += [self._print_key.key()] * self._print_key.isEnabled()
        for name, (_, keys, _, needs) in _COMMANDS.items():
            self.actions[name].setEnabled(needs in has)
            free = [key for key in map(QKeySequence, keys.split()) if key not in taken]
            self.actions[name].setShortcuts([] if typing and Needs.KEYBOARD in needs else free)

    def word_locks(self) -> None:
        stage = self._boards.page.stage if self._boards.page else None
        tiles = stage.selection if stage else []
        locked = bool(tiles) and all(tile.look.locked for tile in tiles)
        self.actions["lock"].setText("Un&lock" if locked else "&Lock")
        verb = "Un&lock" if stage and stage.board.locked else "&Lock"
        self.actions["lock_board"].setText(f"{verb} the layout")

    async def go_to(self, object_id: str) -> None:
        if object_id not in self._context.objects:
            self.run("trash")
        elif await self._boards.visit_mention(object_id):
            return
        elif not await self._boards.visit(object_id):
            title = self._context.title(object_id)
            self._context.notify(f"“{title}” is on no board. Drag it onto this one.")

    def _acts(self) -> _Acts:
        context, boards = self._context, self._boards
        return {
            "invite": lambda: InviteDialog(context).open(),
            "people": lambda: PeopleDialog(context).open(),
            "trash": lambda: TrashDialog(context).open(),
            "network": self._network,
            "doctor": self._doctor,
            "review": self._review_session,
            "record": lambda: record.RecordSheet(boards.context).open(),
            "check_record": lambda: record.check(context),
            "plugins": lambda: PluginsDialog(context, self._reopen).open(),
            "help": lambda: ShortcutsDialog(context.window).open(),
            "about": self._about,
            "new_board": boards.add,
            "add_files": self._add_files,
            "rename_board": lambda: self.rename_object(self.page.stage.board.id),
            "copy_board": lambda: boards.copy(self.page.stage.board),
            "starters": lambda: StartersDialog(context).open(),
            "save_board": lambda: save_board(boards.context, self.page.stage.board),
            "trash_board": lambda: boards.trash(self.page.stage.board),
            "next_board": lambda: boards.step(1),
            "last_board": lambda: boards.step(-1),
            "undo": lambda: self._undo(back=True),
            "redo": lambda: self._undo(back=False),
            "cut": self._cut,
            "copy": lambda: self.page.canvas.drops.copy(self._tiles),
            "paste": lambda: self.page.canvas.drops.paste(),
            "all": lambda: self.page.stage.select(
                self.page.stage.tiles.values(), self.page.stage.shapes.shown
            ),
            "rename": lambda: self.page.rename(),
            "duplicate": self._duplicate,
            "front": lambda: self.page.edit.to_front(self._tiles),
            "remove": lambda: self.page.edit.remove(
                self._tiles, list(self.page.stage.shapes.selection)
            ),
            "discard": self._discard,
            "comment": lambda: self.page.comment(),
            "lock": lambda: self.page.edit.lock(self._tiles),
            "lock_board": lambda: self.page.edit.lock_board(),
            "print_board": self._print_board,
            **{tool: partial(self._take, tool) for tool in KEYS.values()},
            **{way: partial(self._align, way) for way in aligning.WAYS},
            "zoom_in": lambda: self._zoom(_ZOOM_STEP),
            "zoom_out": lambda: self._zoom(1 / _ZOOM_STEP),
            "actual_size": lambda: self.page.canvas.zoom_to(1),
            "fit": lambda: self._fit(selection=False),
            "fit_selection": lambda: self._fit(selection=True),
            "maximise": lambda: self.page.toggle_maximised(),
            "next_unseen": self._next_unseen,
            "unfollow": lambda: boards.follow(None),
        }

    @property
    def _tiles(self) -> list[TileItem]:
        return list(self.page.stage.selection)

    def _network(self) -> None:
        from ui.dialogs.network import NetworkDialog

        dialog = self._window.findChild(NetworkDialog) or NetworkDialog(self._context, self._doctor)
        dialog.show()
        dialog.activateWindow()

    def _doctor(self) -> None:
        from ui.dialogs.doctor import DoctorDialog

        DoctorDialog(self._window, self._context.profile, self._context.team, self._reopen).open()

    def _review_session(self) -> None:
        from ui.review import ReviewSheet

        ReviewSheet(self._context.team, self._window).open()

    def _about(self) -> None:
        about = metadata.metadata("muster")
        sheet = kit.Sheet(self._window, f"Muster {about['Version']}", f"{about['Summary']}.")
        sheet.offer("Done", sheet.accept, cancel="")
        sheet.open()

    async def _add_files(self) -> None:
        if paths := await kit.ask_files(self._window, "Add files to the board"):
            self.page.canvas.leave_view()
            self.page.canvas.drops.files.add(paths)

    async def rename_object(self, id: str) -> None:
        old = self._context.objects[id].name
        if name := await kit.ask_name(self._window, "Rename", "Rename", old):
            await self.page.edit.rename(id, name)

    def _undo(self, *, back: bool) -> None:
        """In the object being worked in, or else on the board."""
        page = self.page
        body = page.maximised.body if page.maximised else page.canvas.typing_in
        subject = body.object if body else page.edit
        (subject.undo if back else subject.redo)()

    def _take(self, tool: str) -> None:
        self.page.restore()
        self.page.canvas.tools.take(tool)

    def _align(self, way: str) -> None:
        aligning.align(self.page.stage, self.page.edit, way)

    def _own_print(self) -> QAction | None:
        tiles = self._tiles if self._boards.page else []
        view = tiles[0].body.view if len(tiles) == 1 and tiles[0].body else None
        own = view.actions() if view else []
        return next((each for each in own if each.shortcut() == self._print_key.key()), None)

    def _print_tile(self) -> None:
        if own := self._own_print():
            own.trigger()

    def _print_board(self) -> None:
        board = self.page.stage.board
        self._context.jobs.start(
            print_board(self._boards.context, board.id), f"Printing {board.name}"
        )

    def _duplicate(self) -> None:
        if self._tiles:
            self._context.jobs.start(self.page.edit.duplicate(self._tiles))
        else:
            self.page.canvas.tools.duplicate()

    def _discard(self) -> None:
        self.page.edit.require_unlocked(self._tiles)
        self.page.edit.trash([tile.object_id for tile in self._tiles])

    def _cut(self) -> None:
        self.page.edit.require_unlocked(self._tiles)
        self.page.canvas.drops.copy(self._tiles, cut=True)
        self.page.edit.remove(self._tiles)

    def _zoom(self, factor: float) -> None:
        self.page.canvas.zoom_to(self.page.canvas.zoom * factor)

    def _fit(self, *, selection: bool) -> None:
        self.page.canvas.fit(selection=selection)
        self.page.canvas.steered.emit()

    async def _next_unseen(self) -> None:
        for object_id in self._context.team.unseen:
            if object_id in self._context.objects:
                await self.go_to(object_id)
                return
