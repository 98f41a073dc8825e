"""The life of the application: the first screen, one team after another, and quitting."""

import asyncio
import gc
import signal
import sys
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Protocol

import shiboken6
from PySide6.QtCore import QTimer
from PySide6.QtGui import QClipboard, QPixmapCache
from PySide6.QtWidgets import QApplication

from live_objects import MusterError, Profile, open_team
from ui import kit
from ui.board.body import culprit
from ui.dialogs.board_file import open_live
from ui.event_loop import EventLoop
from ui.jobs import explain
from ui.kit.theme import app_icon, apply_chosen_theme
from ui.window import TeamWindow

# Tiles are painted from cached pictures. This holds a 4K screenful of them several times over.
_PIXMAP_CACHE_KB = 160 * 1024
_WELCOME = ""


class Launch:
    """Shows one screen at a time. Each ends by naming the next: a team, the welcome, or None."""

    def __init__(
        self, profile: Profile, start_demo: Callable[[], None] | None, file: Path | None = None
    ) -> None:
        """`file` is offered to the first team that opens."""
        self._profile, self._file = profile, file
        self._start_demo = start_demo
        self._next: asyncio.Queue[str | None] = asyncio.Queue()
        self.window: TeamWindow | None = None

    async def run(self, team: str | None) -> None:
        """A team that was asked for by name must open. For any other, the welcome says why not."""
        screen, problem = await self._show_team(team) if team else self._first_screen(), ""
        while screen is not None:
            if screen == _WELCOME:
                screen, problem = await self._show_welcome(problem), ""
                continue
            try:
                screen = await self._show_team(screen)
            except MusterError as error:
                screen, problem = _WELCOME, str(error)

    def quit(self) -> None:
        self._next.put_nowait(None)

    def report(self, error: BaseException) -> None:
        contain(error, self.window)

    def _first_screen(self) -> str:
        ids = [team.id for team in self._profile.teams()]
        last = self._profile.settings.get("window.team")
        return str(last) if last in ids else next(iter(ids), _WELCOME)

    async def _show_team(self, name: str) -> str | None:
        async with open_team(self._profile.home, name) as team:
            self._profile.settings["window.team"] = team.id
            self.window = window = TeamWindow(team, self._profile)
            window.closed.connect(self.quit)
            window.team_wanted.connect(self._next.put_nowait)
            window.welcome_wanted.connect(lambda: self._next.put_nowait(_WELCOME))
            with window.context.crashes.watching():
                window.show()
                window.explain_crash()
                if self._file:
                    window.context.jobs.start(self._offer(window, self._file))
                try:
                    return await self._next.get()
                finally:
                    self.window = None
                    await window.shut()

    async def _offer(self, window: TeamWindow, file: Path) -> None:
        """A double click must not put a stranger's file before a whole team unasked."""
        self._file, team = None, window.context.team
        consequence = (
            f"What it holds is shared with everybody in {team.name}. For another team, switch to "
            "that, and drop the file on its board."
        )
        if await kit.confirm(window, f"Open {file.name} in {team.name}?", consequence, "Open"):
            obj = await open_live(window.context, file)
            await window.commands.go_to(obj.id)

    async def _show_welcome(self, problem: str) -> str | None:
        from ui.welcome import Welcome

        welcome = Welcome(self._profile, demo=self._start_demo is not None, problem=problem)
        welcome.closed.connect(self.quit)
        welcome.team_wanted.connect(self._next.put_nowait)
        if self._start_demo:
            welcome.demo_wanted.connect(self._start_demo)
        welcome.show()
        try:
            return await self._next.get()
        finally:
            await welcome.jobs.close()
            welcome.hide()
            welcome.deleteLater()


def contain(error: BaseException, window: TeamWindow | None) -> None:
    """Contain an error that reached Qt: in its tile if a view raised it, else as a message."""
    body = culprit(error)
    if body and not isinstance(error, MusterError):
        body.fail(error)
    else:
        message = explain(error)
        if window:
            window.context.notify(message)


class Life(Protocol):
    """What keeps an application open."""

    def quit(self) -> None: ...

    def report(self, error: BaseException) -> None: ...


def run(life: Life, live: Callable[[], Awaitable[None]], profile: Profile) -> None:
    """Run Qt and asyncio together, in a profile's theme, until `live` returns."""
    app = QApplication(["muster"])
    app.setApplicationName("Muster")
    app.setDesktopFileName("muster")
    app.setWindowIcon(app_icon())
    # The loop has to outlive the last window, for the team to be saved and handed over.
    app.setQuitOnLastWindowClosed(False)
    apply_chosen_theme(profile.settings)
    app.styleHints().colorSchemeChanged.connect(lambda: apply_chosen_theme(profile.settings))
    usual = sys.excepthook
    sys.excepthook = lambda _, error, trace: life.report(error.with_traceback(trace))
    try:
        with managing_memory(), EventLoop(app) as loop:
            asyncio.set_event_loop(loop)
            with _quitting_on_signals(lambda: loop.call_soon_threadsafe(life.quit)):
                loop.run_until_complete(live())
    finally:
        sys.excepthook = usual
        release_clipboard()


@contextmanager
def managing_memory() -> Iterator[None]:
    """Python frees garbage in whichever thread is running, and Qt's objects must die in theirs."""
    QPixmapCache.setCacheLimit(_PIXMAP_CACHE_KB)
    turns = count(1)

    def collect() -> None:
        if gc.get_count()[0] > 5000:
            # A full collection walks all of Qt's wrappers for some 70 ms, so it should be rare.
            turn = next(turns)
            gc.collect(2 if turn % 1000 == 0 else 1 if turn % 10 == 0 else 0)

    # This also lets Python handle signals, which in an idle Qt loop it might never do.
    timer = QTimer(interval=250)
    timer.timeout.connect(collect)
    timer.start()
    gc.disable()
    try:
        yield
    finally:
        timer.stop()
        gc.enable()


def release_clipboard() -> None:
    """Leave only the text of what Python put there. Qt may free it after Python ends, and crash."""
    clipboard = QApplication.clipboard()
    usual, selection = QClipboard.Mode.Clipboard, QClipboard.Mode.Selection
    for mode in (usual, selection) if clipboard.supportsSelection() else (usual,):
        if (data := clipboard.mimeData(mode)) and shiboken6.createdByPython(data):
            clipboard.setText(data.text(), mode)


@contextmanager
def _quitting_on_signals(quit: Callable[[], object]) -> Iterator[None]:
    usual = {n: signal.signal(n, lambda *_: quit()) for n in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)
