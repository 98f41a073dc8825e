"""What every part of one team's window shares: the team, its jobs, and a way to tell the user."""

import itertools
import tempfile
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget

from live_objects import Board, Member, MusterError, ObjectInfo, Past, Profile, Team
from ui import limits
from ui.crashes import Crashes
from ui.jobs import Jobs
from ui.private import PrivateStore
from ui.whereabouts import Whereabouts

# Catching up brings thousands of changes a second. The window redraws no more often than this.
_SETTLE_MS = 30


class WindowContext(QObject):
    objects_changed = Signal()
    board_arrived = Signal(str)  # from a file
    members_changed = Signal()
    peers_changed = Signal()
    status_changed = Signal()
    sharing_changed = Signal()
    unseen_changed = Signal()
    plugins_changed = Signal()  # what is shared, or who runs it
    types_changed = Signal()  # a shared plugin started or stopped, so its objects are new ones
    told = Signal(str, object)
    stepped = Signal()  # this user's latest step is now another, so an offer to undo it has lapsed

    def __init__(
        self, team: Team, profile: Profile, window: QWidget, live: "WindowContext | None" = None
    ) -> None:
        """With `live`, the team is of the past, and all that is the user's own is borrowed."""
        super().__init__(window)
        self.team = team
        self.profile = profile
        self.window = window
        self.live: WindowContext = live or self
        self.jobs: Jobs = live.jobs if live else Jobs(self.notify)
        folder = team.home / "teams" / team.id / "window"
        self.private: PrivateStore = live.private if live else PrivateStore(folder)
        self.crashes: Crashes = (
            live.crashes if live else Crashes(folder, self.private.of("crashes"), self.private.save)
        )
        self._namesakes: dict[str, str] | None = None
        self._objects: dict[str, ObjectInfo] | None = None
        self._topics: set[str] = set()
        self._scratch: tempfile.TemporaryDirectory[str] | None = None
        self._timer = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._timer.timeout.connect(self._announce)
        self._unsubscribe = team.subscribe(self._hear)
        self.whereabouts: Whereabouts = live.whereabouts if live else Whereabouts(team, self.jobs)
        if live is None:
            self.objects_changed.connect(self._watch_boards)
            self._watch_boards()

    def of_past(self, past: Past) -> "WindowContext":
        then = WindowContext(past, self.profile, self.window, self)
        then.told.connect(self.told)
        return then

    @asynccontextmanager
    async def held_still(self) -> AsyncIterator[Team]:
        """The team for a long job, such as an export. In replay, one that no seek disturbs."""
        if not isinstance(self.team, Past):
            yield self.team
            return
        past = await self.live.team.at(self.team.time, self.team.seen_by)
        try:
            yield past
        finally:
            await past.close()

    @property
    def objects(self) -> dict[str, ObjectInfo]:
        """The team's objects that are not in the trash, by id."""
        if self._objects is None:
            self._objects = {info.id: info for info in self.team.objects()}
        return self._objects

    @property
    def boards(self) -> list[ObjectInfo]:
        return [info for info in self.objects.values() if info.type == Board.type]

    @property
    def can_edit(self) -> bool:
        return self.team.me.role != "viewer" and not self.team.me.removed

    @property
    def nearby(self) -> set[str]:
        """The ids of the teammates who are within reach."""
        return {peer.member.id for peer in self.team.peers} - {self.team.me.id}

    @property
    def teammates(self) -> list[Member]:
        """Those within reach come first."""
        nearby, others = self.nearby, (m for m in self.team.members if m.id != self.team.me.id)
        return sorted(others, key=lambda m: (m.id not in nearby, m.name.casefold()))

    def icon_name(self, type: str) -> str:
        kind = self.team.plugins.type(type)
        return kind.icon if kind else "ph.puzzle-piece"

    def distinction(self, id: str) -> str:
        """What tells an object from others of its name, such as "by Radio". Nothing if alone."""
        if self._namesakes is None:
            named: dict[str, list[ObjectInfo]] = defaultdict(list)
            for info in self.objects.values():
                named[" ".join(info.name.split())].append(info)
            self._namesakes = {}
            for group in (each for each in named.values() if len(each) > 1):
                makers = Counter(info.creator.name for info in group)
                for info in group:
                    start = f", {info.id[:4]}" if makers[info.creator.name] > 1 else ""
                    self._namesakes[info.id] = f"by {info.creator.name}{start}"
        return self._namesakes.get(id, "")

    def title(self, id: str) -> str:
        """An object's name, and if it shares that, its distinction."""
        name = self.objects[id].name if id in self.objects else ""
        return f"{name} ({note})" if (note := self.distinction(id)) else name

    def unused_name(self, name: str) -> str:
        """Scripts find objects by name, so a second "Document" is "Document 2"."""
        name = name[: limits.NAME_LENGTH].rstrip()
        taken = {info.name for info in self.objects.values()}
        names = itertools.chain([name], (f"{name} {n}" for n in itertools.count(2)))
        return next(candidate for candidate in names if candidate not in taken)

    async def board(self, id: str) -> Board:
        board = await self.team.get(id)
        if not isinstance(board, Board):
            raise MusterError(f"“{board.name}” is not a board.")
        return board

    def notify(self, text: str, undo: Callable[[], object] | None = None) -> None:
        self.told.emit(text, undo)

    def scratch_file(self, name: str) -> Path:
        """A private path for what is pasted or dragged out. It lasts as long as the window."""
        self._scratch = self._scratch or tempfile.TemporaryDirectory(prefix="muster-")
        return Path(tempfile.mkdtemp(dir=self._scratch.name)) / name

    async def close(self) -> None:
        self._unsubscribe()
        self._timer.stop()
        if self.live is self:
            await self.jobs.close()
            self.whereabouts.close()
        else:
            self.deleteLater()
        if self._scratch:
            self._scratch.cleanup()

    def _watch_boards(self) -> None:
        self.whereabouts.watch(info.id for info in self.boards)

    def _hear(self, topic: str) -> None:
        if topic == "objects":
            self._objects = self._namesakes = None
        elif topic == "sharing":
            # At once: a source that fails as it starts would be gone before it was ever seen.
            self.sharing_changed.emit()
        elif topic == "types":
            self.types_changed.emit()  # at once, since the views of the old objects cannot work
        self._topics.add(topic)
        if not self._timer.isActive():
            self._timer.start()

    def _announce(self) -> None:
        topics, self._topics = self._topics, set()
        for signal, causes in (
            (self.objects_changed, {"objects", "types"}),
            (self.plugins_changed, {"plugins"}),
            (self.members_changed, {"members"}),
            (self.peers_changed, {"members", "peers"}),
            (self.status_changed, {"members", "peers", "saving", "problem"}),
            (self.unseen_changed, {"unseen"}),
        ):
            if topics & causes:
                signal.emit()
