"""One team's window: puts the bars, the sidebar and the boards together, and connects them."""

from collections.abc import Callable

from PySide6.QtCore import QByteArray, QSize, Qt, Signal
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QDialog, QMainWindow, QMenu

from live_objects import Profile, Team, wording
from ui import kit
from ui.banners import Banners
from ui.board.page import BoardPage
from ui.boards import Boards
from ui.commands import Commands
from ui.context import WindowContext
from ui.dialogs.crash import CrashDialog
from ui.footer import Footer
from ui.header import Header
from ui.kit.layouts import panel
from ui.menus import Menus
from ui.replay.bar import TimeBar
from ui.replay.playback import Playback
from ui.replay.pointing import Pointing
from ui.sidebar import Sidebar
from ui.strips import Strips, Toast
from ui.toolbox import Toolbox

_FIRST_SIZE = QSize(1440, 900)
_SWITCHES = ("snap", "sidebar")


class TeamWindow(QMainWindow):
    closed = Signal()
    team_wanted = Signal(str)
    welcome_wanted = Signal()

    def __init__(self, team: Team, profile: Profile) -> None:
        super().__init__()
        self.context = context = WindowContext(team, profile, self)
        self.boards = Boards(context, lambda screen: self.header.board_at(screen))
        self.playback = Playback(context, self.boards)
        self.pointing = Pointing(context, self.boards, self.playback)
        self.time_bar = TimeBar(context, self.boards, self.playback)
        own: dict[str, Callable[[], object]] = {
            "replay": self._toggle_replay,
            "live": self.time_bar.go_live,
            "new_team": self.welcome_wanted.emit,
            "quit": self.close,
            "search": self._start_search,
            "snap": self._save_switches,
            "sidebar": self._save_switches,
            "full_screen": self._toggle_full_screen,
        }
        self.commands = Commands(context, self.boards, self.team_wanted.emit, own)
        self.menus = Menus(context, self.boards, self.commands)
        run, teams = self.commands.run, QMenu(self)
        self.header: Header = Header(context, self.boards, teams, run)
        self.sidebar = Sidebar(context, run)
        self.strips = Strips(context, run)
        self.banners = Banners(context, self._go_to_live)
        self.footer = Footer(context, run, toolbox := Toolbox(self.boards, run))
        context.members_changed.connect(toolbox.review)
        self.toast = Toast(self.boards)

        stack = self.strips, self.time_bar.strip, self.boards, self.time_bar
        right = kit.column(*stack, gap=0, grow=self.boards)
        middle = kit.row(self.sidebar, right, gap=0)
        whole = kit.column(self.header, self.banners, middle, self.footer, gap=0)
        self.setCentralWidget(panel(whole))
        self.menus.build_bar(self.menuBar())
        self.menus.keep_fresh(teams, self.menus.fill_teams)
        self._connect()
        self._recall()
        self.boards.keep_one_open()

    def _start_search(self) -> None:
        if not self.commands.actions["sidebar"].isChecked():
            self.commands.run("sidebar")
        self.sidebar.search.setFocus()
        self.sidebar.search.selectAll()

    def explain_crash(self) -> None:
        crashes, objects = self.context.crashes, self.context.objects
        if suspects := [key for key in crashes.suspects if key in objects]:
            CrashDialog(self.context, suspects).open()

    def _save_switches(self) -> None:
        settings = self.context.profile.settings
        for name in _SWITCHES:
            settings[f"window.{name}"] = self.commands.actions[name].isChecked()
        self._apply_switches()

    def _toggle_full_screen(self) -> None:
        self.setWindowState(self.windowState() ^ Qt.WindowState.WindowFullScreen)

    async def shut(self) -> None:
        """Let go of the team, which the caller may then close."""
        geometry = self.saveGeometry().toBase64().toStdString()
        self.context.profile.settings["window.geometry"] = geometry
        self.hide()
        for dialog in self.findChildren(QDialog):
            dialog.reject()
        self.banners.shut()
        self.pointing.close()
        self.playback.pause()
        await self.context.close()
        self.boards.shut()
        await self.playback.close()
        self.context.private.save()
        self.deleteLater()

    def closeEvent(self, event: QCloseEvent) -> None:
        self.closed.emit()

    def _connect(self) -> None:
        boards, header, sidebar, commands = self.boards, self.header, self.sidebar, self.commands
        self.context.told.connect(
            lambda text, undo: self.toast.say(text, undo and (lambda: commands.perform(undo)))
        )
        self.context.types_changed.connect(self.playback.stop)
        self.playback.switched.connect(self._show_boards)
        self.context.stepped.connect(self.toast.withdraw_undo)
        boards.opened.connect(self._adopt)
        boards.changed.connect(self._show_boards)
        boards.following_changed.connect(self._show_following)
        header.board_menu_wanted.connect(self.menus.for_board)
        sidebar.type_chosen.connect(
            lambda kind: commands.perform(lambda: commands.page.edit.create(kind))
        )
        sidebar.object_chosen.connect(self._go_to)
        sidebar.menu_wanted.connect(self.menus.for_object)
        sidebar.left.connect(lambda: boards.page and boards.page.canvas.setFocus())

    def _go_to(self, object_id: str) -> None:
        self.context.jobs.start(self.commands.go_to(object_id))

    def _go_to_live(self, object_id: str) -> None:
        self.time_bar.go_live()
        self._go_to(object_id)

    def _toggle_replay(self) -> None:
        if self.playback.board:
            self.time_bar.go_live()
        else:
            self.boards.follow(None)
            self.playback.go(self.playback.last)
        self._show_boards()

    def _adopt(self, page: BoardPage) -> None:
        canvas = page.canvas
        canvas.menu_wanted.connect(self.menus.for_selection)
        canvas.views_wanted.connect(self.menus.for_views)
        canvas.wire_pressed.connect(self.menus.for_wire)
        canvas.looked.connect(self._show_zoom)
        page.stage.trashed.connect(self._explain_absence)
        page.stage.selection_changed.connect(self._show_selection)
        for signal in (
            page.stage.selection_changed,
            page.stage.focusItemChanged,
            page.stage.lock_changed,
            page.currentChanged,
        ):
            signal.connect(self.commands.review)
        self._apply_switches()
        self.toast.hide()

    def _explain_absence(self, names: list[str]) -> None:
        if not self.toast.isVisible():  # whoever did it is being offered Undo
            what = wording.listing(f"“{name}”" for name in names)
            self.context.notify(f"{what} went to the team’s trash. Open Trash to restore.")

    def _recall(self) -> None:
        settings = self.context.profile.settings
        for name in _SWITCHES:
            self.commands.actions[name].setCheckable(True)
            self.commands.actions[name].setChecked(bool(settings.get(f"window.{name}", True)))
        self._apply_switches()
        geometry = QByteArray.fromBase64(str(settings.get("window.geometry", "")).encode())
        if not self.restoreGeometry(geometry):
            self.resize(self.screen().availableSize().boundedTo(_FIRST_SIZE))

    def _apply_switches(self) -> None:
        self.sidebar.setVisible(self.commands.actions["sidebar"].isChecked())
        if self.boards.page:
            self.boards.page.canvas.snapping = self.commands.actions["snap"].isChecked()

    def _show_boards(self) -> None:
        board = self.context.objects.get(self.boards.current or "")
        replaying = self.playback.board is not None
        self.footer.replay.setChecked(replaying)
        names = [
            "Replay" * replaying,
            board.name if board else "",
            self.context.team.name,
            "Muster",
        ]
        # Qt takes "[*]" in a title for its "unsaved" mark, unless it is doubled.
        self.setWindowTitle(" – ".join(filter(None, names)).replace("[*]", "[*][*]"))
        self.commands.review()
        self._show_zoom()
        self._show_selection()

    def _show_zoom(self) -> None:
        self.footer.show_zoom(self.boards.page.canvas.zoom if self.boards.page else 1)

    def _show_selection(self) -> None:
        selection = self.boards.page.stage.selection if self.boards.page else []
        self.sidebar.point_out([tile.object_id for tile in selection])

    def _show_following(self) -> None:
        followed = self.boards.followed
        name = next((m.name for m in self.context.team.members if m.id == followed), None)
        self.strips.following.say(f"Following {name}. Pan or zoom to stop." if name else "")
