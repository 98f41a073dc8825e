"""Puts a source's rows into its feed, waits for a full disk, and says what became of them."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress

from live_objects import LimitExceeded, MusterError, wording
from plugins.feed.model import Feed
from plugins.feed.reading.context import ParseContext
from plugins.feed.reading.devices import by_device
from plugins.feed.reading.piece import ParsedPiece
from plugins.feed.seat import Seat
from plugins.feed.sources.progress import Prefix, Progress
from plugins.feed.sources.retained import RetainedReadings

Say = Callable[[str], None]
_LOOK_S = 1.0


class FeedSink:
    def __init__(self, feed: Feed, context: ParseContext, say: Say) -> None:
        self.rows = 0
        self.progress: Progress | None = None
        self.retained = RetainedReadings(feed, context)
        self._feed, self._context, self._say = feed, context, say
        self._saved_rows, self._seat = 0, Seat()

    def put(self, pieces: Sequence[ParsedPiece], read: Prefix, *, live: bool = True) -> None:
        """`read` is as much of the file as had been read, if the rows come from one."""
        for piece in pieces:
            unmarked = ((part, b"") for part in by_device(piece))
            for part, cursor in self.progress.fresh(piece, read) if self.progress else unmarked:
                if not (part.retained and self.retained.is_repeat(part)):
                    self._extend(part, live, cursor)

    def _extend(self, piece: ParsedPiece, live: bool, cursor: bytes) -> None:
        publisher = (self._feed.current if live else self._feed).publisher
        try:
            publisher.add_series(piece, live, piece.clocked, piece.restarted, cursor, self._seat)
        except LimitExceeded as error:
            self._context.tally("row{s} refused", len(piece.time), str(error))
        else:
            self.rows += len(piece.time)

    def show_report(self) -> None:
        """Let the team see what could not be read, and the times as they were written."""
        context, settings = self._context, self._feed.current.settings
        shared = {"problems": context.problems() or None, "utc_offset_s": context.utc_offset_s}
        for key, value in shared.items():
            if value != settings.get(key) and self._feed.writable:
                settings[key] = value

    @property
    def passed_over(self) -> int:
        return self.progress.passed_over if self.progress else 0

    def outcome(self) -> str:
        had = self.passed_over
        also = f" The feed already had {had:,} (muster feed --again publishes those too)."
        return f"Published {wording.count(self.rows, 'row')}." + also * bool(had)

    async def drain(self) -> None:
        try:
            await self._feed.drain()
        except MusterError:  # too much is unsaved to go on
            await self._wait_for_room()

    @asynccontextmanager
    async def saving(self) -> AsyncIterator[None]:
        """Around all publishing. It ends with the rows on the disk, or by saying that they are not.

        A source that has ended waits for room if this laptop is alone. A stopped one does not.
        """
        watching = self._feed.spawn(self._keep_count())
        try:
            try:
                with self._seat.held():
                    yield
                team = self._feed.team
                if all(peer.member.id == team.me.id for peer in team.peers):
                    await self._wait_for_room()
            finally:
                watching.cancel()
                await self._save_or_confess()
        except asyncio.CancelledError:
            self._say(self.outcome())
            raise
        self._say(self.outcome())

    async def _save(self) -> None:
        rows = self.rows
        await self._feed.team.saved()
        self._saved_rows = rows

    async def _keep_count(self) -> None:
        while True:
            await asyncio.sleep(_LOOK_S)
            with suppress(MusterError):  # the team itself says what is wrong with the disk
                if self.rows > self._saved_rows:
                    await self._save()

    async def _wait_for_room(self) -> None:
        while True:
            try:
                return await self._save()
            except MusterError:
                self._say(f"Waiting for room on the disk. {self._unsaved()}")
                await asyncio.sleep(_LOOK_S)

    async def _save_or_confess(self) -> None:
        try:
            await self._save()
        except MusterError:
            self._say(f"{self._unsaved()} Unless a teammate has them, closing loses them.")
            raise

    def _unsaved(self) -> str:
        unsaved = self.rows - self._saved_rows
        return (
            f"Up to {unsaved:,} of {wording.count(self.rows, 'row')} are not saved on this laptop."
        )
