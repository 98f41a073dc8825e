"""Where each object has its tiles, on all the team's boards."""

from collections import Counter
from collections.abc import Callable, Iterable

from PySide6.QtCore import QObject, QTimer, Signal

from live_objects import Board, Team
from ui.jobs import Jobs


class Whereabouts(QObject):
    changed = Signal()

    def __init__(self, team: Team, jobs: Jobs) -> None:
        super().__init__()
        self._team, self._jobs = team, jobs
        self._boards: dict[str, Board] = {}
        self._asked: set[str] = set()
        self._subscriptions: list[Callable[[], None]] = []
        self._several: dict[str, int] = {}
        self._timer = QTimer(self, singleShot=True, interval=0)
        self._timer.timeout.connect(self._count)

    def tiles(self, object_id: str) -> int:
        """How many it has, if that is more than one; or else 0."""
        return self._several.get(object_id, 0)

    def boards(self, object_id: str) -> list[str]:
        """The names of those that show it."""
        shown = (b for b in self._present() if any(t.object == object_id for t in b.tiles.values()))
        return [board.name for board in shown]

    def watch(self, board_ids: Iterable[str]) -> None:
        async def open_board(board_id: str) -> None:
            self._boards[board_id] = board = await self._team.get(board_id)
            self._subscriptions.append(board.watch(lambda _: self._timer.start()))
            self._timer.start()

        for board_id in set(board_ids) - self._asked:
            self._asked.add(board_id)
            self._jobs.start(open_board(board_id))
        self._timer.start()

    def close(self) -> None:
        self._timer.stop()
        while self._subscriptions:
            self._subscriptions.pop()()

    def _present(self) -> list[Board]:
        return [board for board in self._boards.values() if not board.trashed]

    def _count(self) -> None:
        counts = Counter(t.object for board in self._present() for t in board.tiles.values())
        several = {object_id: count for object_id, count in counts.items() if count > 1}
        if several != self._several:
            self._several = several
            self.changed.emit()
