"""The playhead. It keeps a read-only team at its moment, and the board on screen on that team."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QApplication

from live_objects import Board, Hooks, NotFound, Past
from ui import kit, limits
from ui.board.page import BoardPage
from ui.boards import Boards
from ui.context import WindowContext

_FRAME_MS = 30


class Playback(QObject):
    switched = Signal()  # into replay or out of it, or to another member's view
    moved = Signal()  # the playhead, its speed or its loop
    shown = Signal()  # the board has caught up with the playhead
    said = Signal(str)  # what the playhead has just been put on

    def __init__(self, context: WindowContext, boards: Boards) -> None:
        super().__init__(context)
        self._context, self._boards = context, boards
        self.shared = kit.shared_time_of(context.window)
        self.board: Board | None = None
        """The live board, for as long as it is being replayed."""
        self.past: Past | None = None
        self.time = self.first = 0.0
        self.speed, self.playing, self.seen_by = 1.0, False, ""
        self.led_speed = 0.0
        """That of the teammate who is moving the playhead."""
        self.loop: tuple[float, float] | None = None
        self._then: WindowContext | None = None
        self._opened_for = ""
        self._work: asyncio.Task[None] | None = None
        self._closing: set[asyncio.Task[None]] = set()
        self._steps = 0
        self._release: Callable[[], object] = lambda: None
        self._ticked_s = 0.0
        self._ticker = QTimer(self, interval=_FRAME_MS, timerType=Qt.TimerType.PreciseTimer)
        self._ticker.timeout.connect(self._tick)
        boards.opened.connect(self._page_opened)

    @property
    def last(self) -> float:
        return self._context.team.clock.now()

    @property
    def settled(self) -> bool:
        return self._work is None or self._work.done()

    @property
    def subjects(self) -> list[str]:
        """The board, and all that it shows, then or now."""
        if self.board is None:
            return []
        ids = [self.board.id, *(tile.object for tile in self.board.tiles.values())]
        if page := self._boards.page:
            ids += [tile.object_id for tile in page.stage.tiles.values()]
            for obj in page.stage.objects.values():
                ids += [*Hooks(obj).embedded(), *(wire.source for wire in obj.wires)]
        return [each for each in dict.fromkeys(ids) if each in self._context.objects]

    async def caught_up(self) -> None:
        while self._work and not self._work.done():
            await asyncio.wait([self._work])

    def go(self, to: float, seen_by: str | None = None) -> None:
        """Move the playhead, starting a replay if need be. The board follows as fast as it can."""
        if self.board is None:
            if self._boards.page is None:
                return
            self.board, self.first = self._boards.page.stage.board, 0.0
            self._release = self.shared.hold()
        self.time = min(max(to, self.first), self.last)
        self.seen_by = self.seen_by if seen_by is None else seen_by
        self._catch_up()
        self.moved.emit()

    def step(self, by: int) -> None:
        """To the next change, or the one before."""
        self.pause()
        self._steps += by
        self._catch_up()

    def play(self) -> None:
        start, end = self.loop or (self.first, self.last - 1)
        self.playing, self._ticked_s = True, time.monotonic()
        self._ticker.start()
        self.go(self.time if start <= self.time < end else start)

    def pause(self) -> None:
        if self.playing or self.led_speed:
            self.playing, self.led_speed = False, 0.0
            self._ticker.stop()
            self._publish()
            self.moved.emit()

    def set_speed(self, speed: float) -> None:
        self.speed = min(max(speed, limits.SLOWEST), limits.FASTEST)
        self.moved.emit()

    def set_loop(self, ends: tuple[float, float] | None) -> None:
        held = sorted(min(max(end, self.first), self.last) for end in ends or ())
        self.loop = (held[0], held[1]) if held and held[0] < held[1] else None
        self.moved.emit()

    def stop(self) -> None:
        """Back to live, at once."""
        if board := self.board:
            self._end()
            self._boards.show_then(None, board)
            self.switched.emit()

    async def close(self) -> None:
        self._end()
        await asyncio.gather(*self._closing)

    def _end(self) -> None:
        if self._work:
            self._work.cancel()
        self.pause()
        self._let_go(self._work)
        self.board = self.past = self._then = self._work = self.loop = None
        self.seen_by, self._steps = "", 0
        self.shared.set(playhead=None)
        release, self._release = self._release, lambda: None
        release()

    def _let_go(self, work: asyncio.Task[None] | None) -> None:
        """Not as a job, which a closing window would cancel."""
        self._closing.add(task := asyncio.ensure_future(_close(work, self._then, self.past)))
        task.add_done_callback(self._closing.discard)

    def _page_opened(self, page: BoardPage) -> None:
        if self.board and page.context is self._context:  # the user has gone to another board
            self._end()
            self.switched.emit()
        self.shared.set(board=page.stage.board.id)

    def _tick(self) -> None:
        if QApplication.activeModalWidget():  # what is printed or exported is what was on show
            self.pause()
            return
        now_s = time.monotonic()
        to, self._ticked_s = self.time + (now_s - self._ticked_s) * self.speed, now_s
        if self.loop and to > self.loop[1]:
            to = self.loop[0] + (to - self.loop[0]) % (self.loop[1] - self.loop[0])
        self.go(to)
        if to > self.last:
            self.pause()
            self.said.emit("The replay has reached the present.")

    def _catch_up(self) -> None:
        if self.board and self.settled:
            self._work = self._context.jobs.start(self._keep_up(self.board))

    async def _keep_up(self, board: Board) -> None:
        """Moments that the playhead has already left are never shown."""
        try:
            while True:
                if self.past is None or self._opened_for != self.seen_by:
                    await self._open(board)
                elif self.past.time != self.time:
                    await self._show(board, await self.past.seek(self.time))
                elif self._steps:
                    await self._step(self.past)
                else:
                    return
                await asyncio.sleep(0)
        except Exception:
            self._work = None
            self.stop()  # or a live board could stand under the words "Replay"
            raise

    async def _open(self, board: Board) -> None:
        context, seen_by = self._context, self.seen_by
        if not self.first:  # whoever is looking, the bar begins where the board did
            async with await context.team.at(self.time) as plain:
                self.first = (await plain.span([board.id]) or (self.last,))[0]
            self.time = max(self.time, self.first)
        past = await context.team.at(self.time, seen_by or None)
        if self._then:
            self._boards.show_then(self._then, None)
            self._let_go(None)
        self.past, self._then, self._opened_for = past, context.of_past(past), seen_by
        await self._show(board, {board.id})
        self.switched.emit()

    async def _show(self, board: Board, stale: set[str]) -> None:
        assert self._then
        page = self._boards.page
        if page is None or board.id in stale:
            was = None
            with suppress(NotFound):
                was = await self._then.board(board.id)
            self._publish()
            self._boards.show_then(self._then, was)
        else:
            self._publish()
            await page.reopen(stale)
        self.shown.emit()

    def _publish(self) -> None:
        if self.past:
            speed = self.speed if self.playing else self.led_speed
            team = self._context.team
            self.shared.set(playhead=kit.Playhead(self.past.time, speed, self._opened_for, team))

    async def _step(self, past: Past) -> None:
        forwards, ids = self._steps > 0, self.subjects
        self._steps -= 1 if forwards else -1
        to = await (past.next_change(ids) if forwards else past.previous_change(ids))
        if to is None or to < self.first:
            self._steps = 0
            self.said.emit(f"Nothing changed {'after' if forwards else 'before'} this.")
            return
        self.go(to)
        for edit in (await past.changes(ids, to - 1e-4, to + 1e-4))[-1:]:
            self.said.emit(f"{edit.member.name} changed “{self._context.title(edit.object)}”")


async def _close(
    work: asyncio.Task[None] | None, then: WindowContext | None, past: Past | None
) -> None:
    if work:
        await asyncio.wait([work])
    if then:
        await then.close()
    if past:
        await past.close()
