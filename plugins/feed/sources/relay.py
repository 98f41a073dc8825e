"""Publishes what a link delivers, and reconnects when it drops.

A thread reads and parses, and hands rows to the loop one lot at a time, so a source that outruns
the disk waits in its own buffer.
"""

import asyncio
import contextlib
import threading
import time
from collections import deque
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Generic, NamedTuple, Protocol, TypeVar

from live_objects import MusterError
from plugins.feed.model import Feed
from plugins.feed.reading.piece import ParsedPiece
from plugins.feed.sources.decoder import Decoder
from plugins.feed.sources.progress import Prefix, Progress
from plugins.feed.sources.sink import FeedSink, Say

Publish = Callable[[Feed, Say], Awaitable[None]]
POLL_S = 0.2  # the longest that a link's `read` may block, and so the time it takes to stop
CONNECT_S = 5.0
READ_BYTES = 1 << 16
_RETRY_S = (0.2, 2.0)
_GATHER_S = 0.005  # parsing costs much the same for one line as for a hundred
_REPORT_INTERVAL_S = 1.0  # a line that is held back for longer is counted meanwhile
_LOTS_AHEAD = 2
T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)


class Connection(Protocol[T_co]):
    def read(self) -> T_co:
        """What has come. Raises OSError if the link drops, and EOFError at its end."""

    def close(self) -> None: ...


class _Parsed(NamedTuple):
    pieces: list[ParsedPiece]
    read: Prefix


class _Reconnected(str):
    pass


_Item = _Parsed | str | Exception  # rows, a line of status, or how the source ended


class Relay(Generic[T]):
    def __init__(
        self,
        name: str,
        connect: Callable[[], Connection[T]],
        decoder: Decoder[T],
        *,
        file: Path | None = None,
        again: bool = False,
        label: str = "",
    ) -> None:
        """Connects now, so that a mistake shows at once.

        A link that reads a `file` starts at its top, and only rows that the feed lacks are
        published, unless all are wanted `again`. A `label` is shown while the link is open.
        """
        self.label = label
        self._name, self._connect, self._decoder = name, connect, decoder
        self._file, self._again = file, again
        self._context = decoder.context
        self._items: deque[_Item] = deque()
        self._parsing = threading.Lock()  # held while parsing, and for adding to the items
        self._room = threading.Semaphore(_LOTS_AHEAD)
        self._stopping, self._closed = threading.Event(), False
        self._read = Prefix()
        self._notes_told = 0
        self._arrived = asyncio.Event()
        self._link = connect()

    async def __call__(self, feed: Feed, say: Say) -> None:
        self._loop = asyncio.get_running_loop()
        self._context.wall_s = feed.team.clock.wall_s
        sink = FeedSink(feed, self._context, say)
        say(f"Listening to {self._name}.")
        thread = threading.Thread(target=self._run, name="feed", daemon=True)
        thread.start()
        reporting = feed.spawn(self._keep_reporting(sink, say))
        async with sink.saving():
            try:
                if self._file:
                    sink.progress = await Progress.of(feed, self._file, again=self._again)
                await self._deliver(sink, say)
            finally:
                reporting.cancel()
                self._stopping.set()
                try:
                    if self._decoder.messages:  # those that have come are read before it ends
                        await feed.offload(thread.join, 5 * POLL_S)
                finally:
                    self._close(feed, sink, say)
            if self._context.counts and not sink.rows:
                raise MusterError(f"No line from {self._name} could be read.")

    # On the loop

    async def _deliver(self, sink: FeedSink, say: Say) -> None:
        """Publishes what the thread hands over, until the source ends."""
        while True:
            while not self._items:
                await self._arrived.wait()
                self._arrived.clear()
            item = self._items[0]  # it stays there while this waits, in case of a stop
            if isinstance(item, _Reconnected) and sink.progress and self._file:
                await sink.progress.rewind(self._file)
            if isinstance(item, _Parsed) and any(piece.retained for piece in item.pieces):
                await sink.retained.recall()
            self._items.popleft()
            if isinstance(item, EOFError):
                return
            if isinstance(item, Exception):
                raise item
            self._tell_notes(sink, say)
            if isinstance(item, str):
                say(item)
                continue
            sink.put(item.pieces, item.read)
            await sink.drain()
            self._room.release()

    async def _keep_reporting(self, sink: FeedSink, say: Say) -> None:
        told: list[str] = []
        while True:
            await asyncio.sleep(_REPORT_INTERVAL_S)
            with self._parsing:
                self._decoder.count_waiting()
            if told != (totals := self._context.totals()):
                told = totals
                say(f"So far: {', '.join(totals) or 'every line was read'}.")
                sink.show_report()

    def _tell_notes(self, sink: FeedSink, say: Say) -> None:
        if fresh := self._context.notes[self._notes_told :]:
            self._notes_told += len(fresh)
            for note in fresh:
                say(note)
            sink.show_report()

    def _close(self, feed: Feed, sink: FeedSink, say: Say) -> None:
        """However the source ends, all that was read is published or counted."""
        with self._parsing:
            self._closed = True
        # A file keeps what is left for the next start.
        if feed.writable and not self._file:
            self._decoder.interrupt()
            for item in (*self._items, _Parsed(self._decoder.close(), self._read)):
                if isinstance(item, _Parsed):
                    sink.put(item.pieces, item.read)
        feed.flush()
        self._tell_notes(sink, say)
        for line in self._context.problems():
            say(line)
        sink.show_report()

    # On the thread

    def _run(self) -> None:
        try:
            while True:
                try:
                    with contextlib.closing(self._link):
                        return self._pump()
                except OSError as error:
                    self._room.release()
                    with self._parsing:
                        self._decoder.interrupt()
                    self._post(f"Lost {self._name} ({error.strerror or error}). Reconnecting…")
                if not self._reconnect():
                    return None
        except Exception as end:
            self._post(end)

    def _post(self, item: _Item) -> None:
        self._items.append(item)
        with contextlib.suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(self._arrived.set)

    def _pump(self) -> None:
        last = False
        while not last:
            while not (last := self._stopping.is_set()) and not self._room.acquire(timeout=POLL_S):
                pass
            if last and not self._decoder.messages:
                return
            try:
                received = self._link.read()
            except EOFError:
                self._hand_over(self._decoder.close)
                raise
            started = time.monotonic()
            senders = received.values() if isinstance(received, Mapping) else ()
            chunks = [data for sent in senders for data in sent]
            if self._file:
                self._read = self._read.plus(b"".join(chunks))
            self._hand_over(partial(self._decoder.read, received))
            if sum(map(len, chunks)) < READ_BYTES // 2:
                self._stopping.wait(started + _GATHER_S - time.monotonic())

    def _hand_over(self, parse: Callable[[], list[ParsedPiece]]) -> None:
        with self._parsing:
            if not self._closed:
                self._post(_Parsed(parse(), self._read))

    def _reconnect(self) -> bool:
        wait_s = _RETRY_S[0]
        while not self._stopping.wait(wait_s):
            try:
                self._link = self._connect()
            except MusterError:
                wait_s = min(2 * wait_s, _RETRY_S[1])
            else:
                self._read = Prefix()
                self._post(_Reconnected(f"Reconnected to {self._name}."))
                return True
        return False
