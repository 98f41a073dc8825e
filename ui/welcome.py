"""The first screen: say who you are, then create a team, join one, or try the demo."""

import asyncio

from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QKeyEvent
from PySide6.QtWidgets import QComboBox, QLineEdit, QProgressBar, QTabBar, QWidget

from live_objects import Profile
from ui import kit, limits
from ui.jobs import Jobs
from ui.kit.layouts import panel
from ui.kit.theme import app_icon
from ui.starters import STARTERS

_WIDTH = 400
_DEMO_START_MS = 10_000


class Welcome(QWidget):
    team_wanted = Signal(str)
    demo_wanted = Signal()
    closed = Signal()

    def __init__(self, profile: Profile, *, demo: bool, problem: str = "") -> None:
        super().__init__()
        self._profile = profile
        self.jobs = Jobs(self._complain)
        self._job: asyncio.Task[None] | None = None
        self.setWindowTitle("Welcome to Muster")
        self.name = _field("Your name", "As teammates will see it")
        self.name.setText(profile.name)
        self.team = _field("Team name", "Such as “North ridge search”")
        self.invite = _field("Invite", "Ask any member to read you one")
        self.invite.setMaxLength(200)
        self.address = _field(
            "A teammate’s address (optional)", "Only if nobody is found: HOST:PORT"
        )
        self.tabs = QTabBar(expanding=True)
        self.tabs.setAccessibleName("Create or join")
        self.tabs.addTab("Create a team")
        self.tabs.addTab("Join a team")
        self.starter = QComboBox()
        self.starter.setAccessibleName("Start with")
        self.starter.setMinimumHeight(34)
        self.starter.addItem("An empty board")
        for each in STARTERS:
            self.starter.addItem(f"{each.title}: {each.about.lower()}", each.path)
        self._creating = _form(self.team, self.starter)
        self._joining = _form(self.invite, self.address)
        self.error = kit.label(tone="danger", wrap=True)
        self._progress = QProgressBar(minimum=0, maximum=0, textVisible=False)
        self.go = kit.button("", self._submit, kind="primary")
        self.go.setMinimumHeight(36)
        self.demo = kit.tool("ph.play", "Try the demo", self._try_demo, titled=True)
        self.doctor = kit.tool("ph.first-aid", "Check the network", self._check, titled=True)
        self._lay_out()
        self.demo.setVisible(demo)
        self.tabs.currentChanged.connect(self._change_mode)
        self._change_mode()
        self._complain(problem)
        (self.team if "name" in profile.settings else self.name).setFocus()
        self.name.selectAll()

    @property
    def _joins(self) -> bool:
        return self.tabs.currentIndex() == 1

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self._job is None:
            self._submit()
        elif event.key() == Qt.Key.Key_Escape and self._job:
            self._job.cancel()

    def closeEvent(self, event: QCloseEvent) -> None:
        self.closed.emit()

    def _lay_out(self) -> None:
        logo = kit.Glyph(app_icon(), size_px=56)
        title = kit.heading("Welcome to Muster", 22)
        promise = kit.label(
            "Shared boards for a team on one network.\nNo server, no account, no internet.",
            tone="quiet",
        )
        for text in (title, promise):
            text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        top = kit.column(kit.row(kit.STRETCH, logo, kit.STRETCH), title, promise)
        others = kit.row(kit.STRETCH, self.demo, gap=kit.XS)
        if teams := self._profile.teams():
            last = self._profile.settings.get("window.team")
            back = next((team for team in teams if team.id == last), teams[0])
            name = f"Back to {back.name[:20]}"
            others.addWidget(
                kit.tool("ph.arrow-left", name, lambda: self.team_wanted.emit(back.id), titled=True)
            )
        others.addStretch(1)
        below = kit.column(kit.row(kit.STRETCH, self.doctor, kit.STRETCH), others, gap=0)
        fields = _form(self.name), self.tabs, self._creating, self._joining
        answer = self.error, self._progress, self.go
        card = panel(kit.column(top, *fields, *answer, below, kit.STRETCH, gap=kit.L))
        card.setFixedWidth(_WIDTH)
        self.setLayout(kit.row(kit.STRETCH, card, kit.STRETCH, margin=2 * kit.L))
        self.resize(QSize(_WIDTH + 8 * kit.L, 620))

    def _check(self) -> None:
        from ui.dialogs.doctor import DoctorDialog

        DoctorDialog(self, self._profile, address=self.address.text()).open()

    def _try_demo(self) -> None:
        """Its own window takes a few seconds to open, in which another click would start two."""
        title = self.demo.text()
        self.demo.setText(" Starting the demo…")
        self.demo.setEnabled(False)

        def offer_again() -> None:
            self.demo.setText(title)
            self.demo.setEnabled(True)

        QTimer.singleShot(_DEMO_START_MS, self, offer_again)
        self.demo_wanted.emit()

    def _change_mode(self) -> None:
        self._creating.setVisible(not self._joins)
        self._joining.setVisible(self._joins)
        self._complain("")
        self._set_busy(False)

    def _submit(self) -> None:
        if self._job:
            self._job.cancel()
            return
        pleas = {
            self.name: "Type your name first.",
            self.invite: "Type the invite.",
            self.team: "Give the team a name.",
        }
        for field in (self.name, self.invite if self._joins else self.team):
            if not field.text().strip():
                self._complain(pleas[field])
                field.setFocus()
                return
        self._complain("")
        self._job = self.jobs.start(self._enter())
        self._job.add_done_callback(lambda _: self._set_busy(False))
        self._set_busy(True)

    async def _enter(self) -> None:
        profile = self._profile
        profile.name = self.name.text().strip()
        if self._joins:
            team = await profile.join_team(self.invite.text(), peers=self.address.text().split())
        else:
            board = self.starter.currentData()
            team = await profile.create_team(self.team.text().strip(), board=board)
        self.team_wanted.emit(team.id)

    def _set_busy(self, busy: bool) -> None:
        self._job = self._job if busy else None
        self._progress.setVisible(busy)
        for part in (self.name, self.tabs, self._creating, self._joining):
            part.setEnabled(not busy)
        waiting = "Looking for the team… Cancel" if self._joins else "Creating… Cancel"
        self.go.setText(waiting if busy else "Join" if self._joins else "Create")
        if not busy and self.error.isVisible():
            (self.invite if self._joins else self.team).setFocus()

    def _complain(self, text: str) -> None:
        self.error.say(text)
        # Besides a join, the network can keep a team from opening, as when an interface is gone.
        tried = self._job is not None and self._joins and "typo" not in text
        self.doctor.setVisible(bool(text) and (tried or "network" in text))
        if card := self.error.parentWidget():  # a window does not grow for text that wraps
            needed = card.heightForWidth(_WIDTH) + 4 * kit.L
            self.resize(self.width(), max(self.height(), needed))


def _field(name: str, example: str) -> QLineEdit:
    field = QLineEdit(placeholderText=example, maxLength=limits.NAME_LENGTH)
    field.setAccessibleName(name)
    field.setMinimumHeight(34)
    return field


def _form(*fields: QWidget) -> QWidget:
    named = [kit.column(kit.label(f.accessibleName()), f, gap=kit.XS) for f in fields]
    return panel(kit.column(*named, gap=kit.M))
