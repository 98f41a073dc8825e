"""The team's boards, one on screen at a time: switching, making, finding a tile, and following."""

import asyncio
from collections import defaultdict
from collections.abc import Callable

from PySide6.QtCore import QPoint, QPointF, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from live_objects import Board, MusterError
from ui import kit
from ui.board.cursors import sight_of
from ui.board.page import BoardPage, BoardState
from ui.context import WindowContext
from ui.dialogs.template import ask_template

_REPLAY_FRAME_PX = 3


class Boards(QWidget):
    opened = Signal(BoardPage)
    changed = Signal()  # the list of boards, or which is shown
    following_changed = Signal()

    def __init__(self, context: WindowContext, board_at: Callable[[QPoint], str | None]) -> None:
        super().__init__()
        self._context = context
        self._board_at = board_at
        self.page: BoardPage | None = None
        self.followed: str | None = None
        self._trailing: asyncio.Task[None] | None = None
        self._opening: asyncio.Task[None] | None = None
        self._key = f"window.boards.{context.team.id}"
        self._states: dict[str, BoardState] = defaultdict(BoardState)
        self._last = self._recall()
        self._waiting = kit.EmptyState(
            "ph.hourglass",
            "No board yet",
            "The team’s boards appear once a teammate is within reach.",
        )
        self._then: WindowContext | None = None
        self._not_yet = kit.EmptyState(
            "ph.hourglass", "No board at this moment", "It had not reached that laptop yet."
        )
        self._not_yet.hide()
        self._column = kit.column(self._waiting, self._not_yet)
        self.setLayout(self._column)
        context.objects_changed.connect(self.keep_one_open)
        context.objects_changed.connect(self._follow_afresh)
        context.board_arrived.connect(lambda key: self.choose(key, whole=True))
        context.types_changed.connect(self._show_afresh)
        context.peers_changed.connect(self._check_followed)
        self._presenter: str | None = None
        self._unsubscribe = context.team.subscribe(self._follow_presenter)

    @property
    def current(self) -> str | None:
        return self._last if self.page or self._then else None

    @property
    def context(self) -> WindowContext:
        """That of what is on show, which in replay is the past."""
        return self._then or self._context

    def show_then(self, then: WindowContext | None, board: Board | None) -> None:
        """Show the same part of the same board, as it was in a past, or with none as it is."""
        if self.page:
            self.page.hold_still()
        self._close_page()
        self._set_then(then)
        self._not_yet.setVisible(board is None)
        if board:
            self._open_page(board).resume()
        else:
            self.changed.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._then:
            with QPainter(self) as painter:
                painter.fillRect(self.rect(), QColor(kit.AMBER))
                painter.fillRect(self.contentsRect(), kit.colours["canvas"])

    def _set_then(self, then: WindowContext | None) -> None:
        self._then = then
        self._not_yet.hide()
        self.setContentsMargins(*[_REPLAY_FRAME_PX if then else 0] * 4)
        self.update()

    def keep_one_open(self) -> None:
        ids = [board.id for board in self._context.boards]
        if self.current not in ids and (self._opening is None or self._opening.done()):
            self._close_page()
            self._waiting.setVisible(not ids)
            if ids:
                self.choose(self._last if self._last in ids else ids[0])
        self.changed.emit()

    def choose(self, id: str, *, whole: bool = False) -> None:
        self.follow(None)
        if self._opening:
            self._opening.cancel()

        async def open_it() -> None:
            board, arriving = await self._context.board(id), self.current != id
            page = self._show(board)
            if arriving:
                page.resume()
            elif whole:
                page.canvas.fit()

        self._opening = self._context.jobs.start(open_it())

    def step(self, by: int) -> None:
        ids = [board.id for board in self._context.boards]
        if self.current in ids:
            self.choose(ids[(ids.index(self.current) + by) % len(ids)])

    async def add(self) -> None:
        suggested = self._context.unused_name("Board")
        if name := await kit.ask_name(self, "New board", "Create", suggested):
            self.choose(self._context.team.create(Board.type, name).id)

    async def copy(self, board: Board) -> None:
        if answer := await ask_template(self._context, board):
            name, kept = answer
            self.choose((await self._context.team.duplicate(board, name, keep=kept)).id)

    def trash(self, board: Board) -> None:
        team = self._context.team
        if len(self._context.boards) == 1:
            raise MusterError("A team needs one board. Make another first.")
        team.trash(board.id)
        self._context.notify(f"Moved “{board.name}” to the trash.", lambda: team.restore(board.id))

    async def visit(self, object_id: str) -> bool:
        """Go to an object's tile, on this board or else on any other. False if it has none."""
        self._context.team.mark_seen(object_id)
        for info in sorted(self._context.boards, key=lambda info: info.id != self.current):
            board = await self._context.board(info.id)
            tile_id = next((p.id for p in board.tiles.values() if p.object == object_id), None)
            if tile_id or board.id == object_id:
                page = self._show(board)
                if tile := page.stage.tiles.get(tile_id or ""):
                    page.restore()
                    page.canvas.visit(tile)
                return True
        return False

    async def visit_mention(self, object_id: str) -> bool:
        """Open the thread on an object's tile in which this user has an unread mention, if any."""
        for info in [] if self._then else self._context.boards:
            board = await self._context.board(info.id)
            unread = {comment.object for comment in board.comments.unread()}
            for placed in board.tiles.values():
                if placed.object == object_id and object_id in unread:
                    page = self._show(board)
                    page.canvas.visit(page.stage.tiles[placed.id])
                    page.comment()
                    return True
        return False

    def follow(self, member_id: str | None) -> None:
        """Look wherever a teammate looks, from board to board, until this user steers."""
        if member_id == self.followed:
            return
        self.followed = member_id
        self.following_changed.emit()
        self._follow_afresh()

    def shut(self) -> None:
        self._unsubscribe()
        self.follow(None)
        self._close_page()
        seen = {key: state.viewpoint for key, state in self._states.items() if state.viewpoint}
        views = {board_id: [at.x(), at.y(), zoom] for board_id, (at, zoom) in seen.items()}
        self._context.profile.settings[self._key] = {"last": self._last, "views": views}

    def _recall(self) -> str:
        try:
            kept = self._context.profile.settings[self._key]
            for board_id, (x, y, zoom) in kept["views"].items():
                self._states[board_id].viewpoint = (QPointF(x, y), float(zoom))
            return str(kept["last"])
        except (KeyError, TypeError, ValueError, AttributeError):
            return ""

    def _show(self, board: Board) -> BoardPage:
        if self.page and self.current == board.id:
            return self.page
        self._close_page()
        self._set_then(None)
        return self._open_page(board)

    def _open_page(self, board: Board) -> BoardPage:
        self._last = board.id
        self.page = page = BoardPage(self.context, board, self._board_at, self._states[board.id])
        self._waiting.hide()
        page.resize(self.size())
        self._column.addWidget(page)
        page.canvas.steered.connect(lambda: self.follow(None))
        self.opened.emit(page)
        self._follow_presenter("peers")  # for a window that opens in the middle of a talk
        page.show()
        if not self._then:  # the time bar may be in the middle of a drag
            page.canvas.setFocus()
            self._context.team.mark_seen(board.id)
        self.changed.emit()
        return page

    def _show_afresh(self) -> None:
        if self.page and not self._then:
            board = self.page.stage.board
            self._close_page()
            self._show(board).resume()

    def _close_page(self) -> None:
        page, self.page = self.page, None
        if page:
            page.shut()

    def _follow_afresh(self) -> None:
        """Watch every board, new ones too, for the followed teammate."""
        if self._trailing:
            self._trailing.cancel()
        if self.followed:
            self._trailing = self._context.jobs.start(self._trail(self.followed))

    async def _trail(self, member_id: str) -> None:
        boards = [await self._context.board(info.id) for info in self._context.boards]

        def keep_up() -> None:
            if self.followed != member_id:
                return
            for board in sorted(boards, key=lambda board: board.id != self.current):
                if sight := sight_of(board, member_id):
                    if self.page or board.id != self.current:
                        self._show(board).mirror(sight)
                    return

        subscriptions = [board.presence.subscribe(keep_up) for board in boards]
        try:
            keep_up()
            await asyncio.Future()
        finally:
            for unsubscribe in subscriptions:
                unsubscribe()

    def _follow_presenter(self, topic: str) -> None:
        """Start once for each presenter, when in reach. A user who steers away stays away."""
        if topic not in ("presenter", "peers"):
            return
        team = self._context.team
        near = (peer.member.id for peer in team.peers if peer.member == team.presenter != team.me)
        presenter = next(near, None)
        if presenter != self._presenter and (presenter or self.followed == self._presenter):
            self.follow(presenter)
        elif topic == "presenter" and team.presenter == team.me:
            self.follow(None)
        self._presenter = presenter

    def _check_followed(self) -> None:
        if self.followed not in self._context.nearby:
            self.follow(None)
