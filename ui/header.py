"""The top bar: which team, its boards, who is here, and the way to invite more."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QPoint, QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QFrame, QMenu, QTabBar, QToolButton

from live_objects import ObjectInfo, wording
from ui import kit, sidebar
from ui.avatar import Avatar
from ui.boards import Boards
from ui.context import WindowContext
from ui.kit.layouts import panel
from ui.kit.theme import app_icon

_MOST_AVATARS = 8


class Header(QFrame):
    board_menu_wanted = Signal(QPoint)

    def __init__(
        self, context: WindowContext, boards: Boards, teams: QMenu, run: Callable[[str], None]
    ) -> None:
        super().__init__()
        self._context, self._boards = context, boards
        self.setObjectName("header")
        team = kit.tool("", "Switch team", titled=True)
        team.setIcon(app_icon())
        team.setText(f" {kit.caption(context.team.name, 22)}")
        team.setFont(kit.font(14, bold=True))
        team.setMenu(teams)
        team.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        corner = panel(kit.row(team, kit.STRETCH))
        corner.setFixedWidth(sidebar.WIDTH - kit.S)

        self.tabs = QTabBar(expanding=False, changeCurrentOnDrag=True)
        self.tabs.setAccessibleName("Boards")
        self.tabs.setAcceptDrops(True)
        self.tabs.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.tabs.currentChanged.connect(lambda n: boards.choose(self.tabs.tabData(n)))
        self.tabs.tabBarDoubleClicked.connect(lambda: run("rename_board"))
        self.tabs.customContextMenuRequested.connect(self._ask_menu)
        self._new = kit.tool("ph.plus", "New board", partial(run, "new_board"))
        self.avatars: list[Avatar] = []
        self._faces = kit.row(gap=0)
        self._people = kit.tool("ph.users", "People and roles", partial(run, "people"))
        self._invite = kit.button("Invite", partial(run, "invite"), kind="primary")
        self._invite.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        parts = corner, self.tabs, self._new, kit.STRETCH, self._faces, self._people, self._invite
        self.setLayout(kit.row(*parts, margin=(kit.S, kit.XS, kit.M, kit.S)))
        boards.changed.connect(self._show_boards)
        boards.following_changed.connect(self._show_followed)
        context.peers_changed.connect(self._show_people)
        self._show_people()

    def board_at(self, screen: QPoint) -> str | None:
        index = self.tabs.tabAt(self.tabs.mapFromGlobal(screen))
        return str(self.tabs.tabData(index)) if index >= 0 else None

    def _show_boards(self) -> None:
        boards = self._context.boards
        # Scroll buttons keep room for themselves even when there is nothing to scroll.
        self.tabs.setUsesScrollButtons(len(boards) > 2)
        with QSignalBlocker(self.tabs):
            while self.tabs.count() > len(boards):
                self.tabs.removeTab(0)
            for index, board in enumerate(boards):
                if index == self.tabs.count():
                    self.tabs.addTab("")
                if self.tabs.tabText(index) != (name := kit.caption(self._title(board), 48)):
                    self.tabs.setTabText(index, name)
                self.tabs.setTabData(index, board.id)
                if board.id == self._boards.current:
                    self.tabs.setCurrentIndex(index)

    def _show_followed(self) -> None:
        for avatar in self.avatars:
            avatar.setChecked(avatar.member.id == self._boards.followed)

    def _follow(self, member_id: str) -> None:
        self._boards.follow(None if member_id == self._boards.followed else member_id)

    def _title(self, board: ObjectInfo) -> str:
        note = self._context.distinction(board.id)
        return wording.shortened(board.name, 24) + (f" ({note})" if note else "")

    def _ask_menu(self, at: QPoint) -> None:
        if (index := self.tabs.tabAt(at)) >= 0:
            self.tabs.setCurrentIndex(index)
            self.board_menu_wanted.emit(self.tabs.mapToGlobal(at))

    def _show_people(self) -> None:
        here, others = self._context.nearby, self._context.teammates
        kit.clear(self._faces)
        self.avatars = [Avatar(member, here=member.id in here) for member in others[:_MOST_AVATARS]]
        for avatar in self.avatars:
            member, near = avatar.member, avatar.member.id in here
            says = f"Follow {member.name}" if near else f"{member.name} is out of reach"
            avatar.setToolTip(kit.tooltip(says))
            avatar.setAccessibleName(says)
            avatar.setCheckable(True)
            avatar.setEnabled(near)
            avatar.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            avatar.setCursor(Qt.CursorShape.PointingHandCursor)
            avatar.clicked.connect(partial(self._follow, member.id))
            self._faces.addWidget(avatar)
        if more := len(others) - len(self.avatars):
            self._faces.addWidget(kit.label(f" +{more}", tone="quiet"))
        self._show_followed()
        self._invite.setVisible(self._context.can_edit)
        self._new.setVisible(self._context.can_edit)
