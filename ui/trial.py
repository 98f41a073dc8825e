"""Two linked windows in which an author tries a plugin, with faults to switch on."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack, suppress
from pathlib import Path

from PySide6.QtCore import QObject, QRect, Signal
from PySide6.QtWidgets import QApplication, QCheckBox, QVBoxLayout

from live_objects import Board, MusterError, Plugin, Profile, Team, open_team
from ui import kit
from ui.launch import contain
from ui.strips import Strip
from ui.window import TeamWindow

log = logging.getLogger(__name__)

LOSSES = (0.0, 0.05, 0.2, 0.5)
WATCH_INTERVAL_S = 0.3
_SIDES = ("Left", "Right")
_TITLE_BAR_PX = 32


class Faults(QObject):
    """What the network between the windows suffers. Each window has controls for it."""

    changed = Signal()
    loss = 0.0
    cut = False

    def set(self, loss: float, cut: bool) -> None:
        self.loss, self.cut = loss, cut
        self.changed.emit()


class FaultStrip(Strip):
    def __init__(self, faults: Faults, team: Team) -> None:
        loss, cut = kit.DropDown(), QCheckBox("Cut the link")
        loss.setAccessibleName("Packet loss")
        loss.addItems([f"Lose {share:.0%}" if share else "No loss" for share in LOSSES])
        super().__init__("ph.flask", loss, cut)
        self.loss, self.cut, self._faults, self._team = loss, cut, faults, team
        self.follow()
        loss.activated.connect(self._choose)
        cut.clicked.connect(self._choose)
        faults.changed.connect(self.follow)

    def follow(self) -> None:
        self.loss.setCurrentIndex(LOSSES.index(self._faults.loss))
        self.cut.setChecked(self._faults.cut)
        self._team.impair(1 if self._faults.cut else self._faults.loss)

    def _choose(self) -> None:
        self._faults.set(LOSSES[self.loss.currentIndex()], self.cut.isChecked())


class Trial:
    """`load` imports the plugins afresh, and `stamp` changes when their source does."""

    def __init__(
        self, folder: Path, load: Callable[[], Sequence[Plugin]], stamp: Callable[[], object]
    ) -> None:
        self.profiles = [Profile(folder / side) for side in _SIDES]
        self.windows: list[TeamWindow] = []
        self.reloads = 0
        self._load, self._stamp = load, stamp
        self._faults = Faults()
        self._problems: list[Strip] = []
        self._ending = asyncio.Event()
        self._staged: set[str] = set()

    async def run(self) -> None:
        plugins: Sequence[Plugin] | None = self._load()
        self._seen = self._stamp()
        await self._found_team()
        while plugins is not None:
            async with AsyncExitStack() as session:
                await self._open(plugins, session)
                plugins = await self._next_edition()
            self.reloads += 1

    def quit(self) -> None:
        self._ending.set()

    def report(self, error: BaseException) -> None:
        active = (window for window in self.windows if window.isActiveWindow())
        contain(error, next(active, self.windows[0] if self.windows else None))

    async def _found_team(self) -> None:
        for profile, side in zip(self.profiles, _SIDES, strict=True):
            profile.name = side
            profile.settings["window.sidebar"] = _screen().width() >= 2200
        await self.profiles[0].create_team("Trial")
        async with open_team(self.profiles[0].home) as team:
            await self.profiles[1].join_team(await team.invite(), [_address(team)])

    async def _open(self, plugins: Sequence[Plugin], session: AsyncExitStack) -> None:
        teams: list[Team] = []
        for profile in self.profiles:
            peers = [_address(team) for team in teams]
            opening = open_team(profile.home, peers=peers, plugins=plugins)
            teams.append(await session.enter_async_context(opening))
            teams[-1].impair(self._faults.cut)  # a cut lasts through a reload
        await self._stage(teams[0], plugins)
        if not self.reloads:
            await teams[1].synced()
        self._problems = []
        for side, team in enumerate(teams):
            self.windows.append(window := self._window(side, team))
            session.push_async_callback(self._shut, window)
            window.show()

    async def _stage(self, team: Team, plugins: Sequence[Plugin]) -> None:
        """Put one object of each type on the board, in the view that the plugin gives it."""
        board: Board = await team.get(next(o.id for o in team.objects() if o.type == Board.type))
        views = {view.type: view.label for plugin in plugins for view in reversed(plugin.views)}
        for name in [*(kind.type for plugin in plugins for kind in plugin.types), *views]:
            if name not in self._staged and (kind := team.plugins.type(name)):
                if not kit.has_icon(kind.icon):
                    log.warning("There is no icon %r. `qta-browser` shows those in ph.", kind.icon)
                with suppress(MusterError):  # it was logged, and the next save tries again
                    board.set_view(board.place(team.create(name, kind.label)).id, views.get(name))
                    self._staged.add(name)

    def _window(self, side: int, team: Team) -> TeamWindow:
        window = TeamWindow(team, self.profiles[side])
        window.closed.connect(self.quit)
        controls, problem = FaultStrip(self._faults, team), Strip("ph.warning", tone="danger")
        state = f"Reloaded ({self.reloads})" if self.reloads else "Save a file to reload"
        controls.say(f"{_SIDES[side]} laptop · {state}")
        self._problems.append(problem)
        column = window.strips.layout()
        assert isinstance(column, QVBoxLayout)
        column.insertWidget(0, controls)
        column.insertWidget(1, problem)
        if not self.reloads:
            half = _screen().adjusted(0, _TITLE_BAR_PX, -_screen().width() // 2, 0)
            window.setGeometry(half.translated(side * half.width(), 0))
        return window

    async def _shut(self, window: TeamWindow) -> None:
        self.windows.remove(window)
        await window.shut()

    async def _next_edition(self) -> Sequence[Plugin] | None:
        """Wait for a save that loads, or for the author to quit."""
        settling = self._seen
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._ending.wait(), WATCH_INTERVAL_S)
                return None
            before, settling = settling, self._stamp()
            if settling == before != self._seen:
                self._seen = settling
                try:
                    return self._load()
                except MusterError as error:
                    log.warning("Not reloaded: %s", error, exc_info=error.__cause__)
                    for strip in self._problems:
                        strip.say(f"Not reloaded. {error}")


def _address(team: Team) -> str:
    return f"127.0.0.1:{team.status().port}"


def _screen() -> QRect:
    return QApplication.primaryScreen().availableGeometry()
