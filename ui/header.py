"""The top bar: which team, its boards, who is here, and the way to invite more."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QPoint, QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QFrame, QMenu, QTabBar, QToolButton

from live_objects import ObjectInfo, wording
from ui import kit, sidebar
from ui.avatar import Avatar
from ui.context import WindowContext
from ui.kit.theme import app_icon

_MOST_AVATARS = 8


class Header(QFrame):
    board_chosen = Signal(str)
    board_menu_wanted = Signal(QPoint)
    follow_chosen = Signal(str)

    def __init__(self, context: WindowContext, teams: QMenu, run: Callable[[str], None]) -> None:
        super().__init__()
        self._context = context
        self._followed: str | None = None
        self.setObjectName("header")
        team = kit.tool("", "Switch team", titled=True)
        team.setIcon(app_icon())
        team.setText(f" {kit.caption(context.team.name, 22)}")
        team.setFont(kit.font(14, bold=True))
        team.setMenu(teams)
        team.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        corner = QFrame()
        corner.setFixedWidth(sidebar.WIDTH - kit.S)
        corner.setLayout(kit.row(team, kit.STRETCH))

        self.tabs = QTabBar(expanding=False, changeCurrentOnDrag=True)
        self.tabs.setAccessibleName("Boards")
        self.tabs.setAcceptDrops(True)
        self.tabs.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.tabs.currentChanged.connect(lambda n: self.board_chosen.emit(self.tabs.tabData(n)))
        self.tabs.tabBarDoubleClicked.connect(lambda: run("rename_board"))
        self.tabs.customContextMenuRequested.connect(self._ask_menu)
        self._new = kit.tool("ph.plus", "New board", partial(run, "new_board"))
        self.avatars: list[Avatar] = []
        self._faces = kit.row(gap=0)
        self._people = kit.tool("ph.users", "People and roles", partial(run, "people"))
        self._invite = kit.button("Invite", partial(run, "invite"), kind="primary")
        self._invite.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        line = kit.row(
            corner, self.tabs, self._new, kit.STRETCH, self._faces, self._people, self._invite
        )
        line.setContentsMargins(kit.S, kit.XS, kit.M, kit.S)
        self.setLayout(line)
        context.peers_changed.connect(self._show_people)
        self._show_people()

    def board_at(self, screen: QPoint) -> str | None:
        index = self.tabs.tabAt(self.tabs.mapFromGlobal(screen))
        return str(self.tabs.tabData(index)) if index >= 0 else None

    def show_boards(self, current: str | None) -> None:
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
                if board.id == current:
                    self.tabs.setCurrentIndex(index)

    def show_followed(self, member_id: str | None) -> None:
        self._followed = member_id
        for avatar in self.avatars:
            avatar.setChecked(avatar.member.id == member_id)

    def _title(self, board: ObjectInfo) -> str:
        note = self._context.distinction(board.id)
        return wording.shortened(board.name, 24) + (f" ({note})" if note else "")

    def _ask_menu(self, at: QPoint) -> None:
        if (index := self.tabs.tabAt(at)) >= 0:
            self.tabs.setCurrentIndex(index)
            self.board_menu_wanted.emit(self.tabs.mapToGlobal(at))

    def _show_people(self) -> None:
        team = self._context.team
        here = {peer.member.id for peer in team.peers}
        others = [m for m in team.members if m.id != team.me.id]
        others.sort(key=lambda member: (member.id not in here, member.name.casefold()))
        kit.clear(self._faces)
        self.avatars = [Avatar(member, here=member.id in here) for member in others[:_MOST_AVATARS]]
        for avatar in self.avatars:
            member = avatar.member
            says = (
                f"Follow {member.name}" if member.id in here else f"{member.name} is out of reach"
            )
            avatar.setToolTip(kit.tooltip(says))
            avatar.setAccessibleName(says)
            avatar.setCheckable(True)
            avatar.setEnabled(member.id in here)
            avatar.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            avatar.setCursor(Qt.CursorShape.PointingHandCursor)
            avatar.clicked.connect(
                lambda _=False, chosen=member.id: self.follow_chosen.emit(chosen)
            )
            self._faces.addWidget(avatar)
        if more := len(others) - len(self.avatars):
            self._faces.addWidget(kit.label(f" +{more}", tone="quiet"))
        self.show_followed(self._followed)
        self._invite.setVisible(self._context.can_edit)
        self._new.setVisible(self._context.can_edit)
