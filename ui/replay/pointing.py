"""Looking where a teammate points: at a link that was clicked, or at what one who is followed sees.

A window tells of its playhead and its plots only while somebody follows it.
"""

from collections.abc import Callable

from PySide6.QtCore import QObject

from live_objects import Board, MusterError
from ui import kit, limits
from ui.board.cursors import show_sight
from ui.board.page import BoardPage
from ui.boards import Boards
from ui.context import WindowContext
from ui.replay.playback import Playback


class Pointing(QObject):
    def __init__(self, context: WindowContext, boards: Boards, playback: Playback) -> None:
        super().__init__(context)
        self._context, self._boards, self._playback = context, boards, playback
        self._shared = playback.shared
        self._board: Board | None = None
        self._leave_board: Callable[[], object] = lambda: None
        self._led: object = None
        self._held = [
            self._shared.subscribe(lambda name: None if name == "pointer" else self._tell()),
            self._shared.asked.add(lambda look: context.jobs.start(self.open(look))),
        ]
        boards.opened.connect(self._adopt)
        boards.following_changed.connect(self._follow_afresh)

    async def open(self, look: kit.Look) -> None:
        if look.board not in {info.id for info in self._context.boards}:
            raise MusterError("That link is to a board that is in the trash, or not in this team.")
        self._boards.follow(None)
        await self._boards.visit(look.board)
        self._playback.pause()
        self._show(look)
        await self._playback.caught_up()
        if self._playback.past and (span := look.span) and not span.relative:
            self._playback.set_loop((span.start, span.end))
        if page := self._boards.page:
            sources = {channel.partition("/")[0] for channel in look.channels}
            for tile in [t for t in page.stage.tiles.values() if t.object_id in sources][:1]:
                page.restore()
                page.canvas.reveal(tile.frame)

    def close(self) -> None:
        for release in (*self._held, self._leave_board):
            release()

    def _show(self, look: kit.Look) -> None:
        if look.time is None:
            self._playback.stop()
        else:
            known = any(member.id == look.seen_by for member in self._context.team.members)
            self._playback.go(look.time, look.seen_by if known else "")
        self._shared.set(span=look.span, cursors=look.cursors, channels=look.channels)

    def _adopt(self, page: BoardPage) -> None:
        if (live := self._playback.board or page.stage.board) is not self._board:
            self._leave_board()
            if self._board:
                for key in ("look", "following", "sight"):
                    self._board.presence.set(key, None)
            self._board, self._leave_board = live, live.presence.subscribe(self._hear)
            self._follow_afresh()
        if self._playback.board:  # the past has no presence
            page.canvas.looked.connect(lambda: show_sight(live, page.shown_sight))

    def _follow_afresh(self) -> None:
        if self._led is not None:
            self._playback.pause()
        self._led = None
        if self._board:
            self._board.presence.set("following", self._boards.followed)

    def _hear(self) -> None:
        self._tell()
        for peer, told in self._board.presence.others("look").items() if self._board else ():
            if peer.member.id == self._boards.followed:
                self._follow(told)
                return

    def _follow(self, told: object) -> None:
        match told:
            case [link, float(speed)] if told != self._led and (look := kit.Look.parse(link)):
                self._led = told
                if self._playback.playing:
                    self._playback.pause()
                self._playback.led_speed = speed if 0 <= speed <= limits.FASTEST else 0.0
                self._show(look)

    def _tell(self) -> None:
        if self._board is None:
            return
        presence, told = self._board.presence, None
        leaders = presence.others("following")
        # Of two who follow each other, neither leads, or their playheads would chase one another.
        if any(
            leader == self._context.team.me.id and peer.member.id != self._boards.followed
            for peer, leader in leaders.items()
        ):
            look, head = kit.Look.of(self._shared), self._shared.playhead
            told = [look.link, float(head.speed if head else 0)]
        presence.set("look", told)
