"""Publishes what a link delivers, and reconnects when it drops.

A thread reads and parses, and hands series to the loop one lot at a time, so a source that
outruns the disk waits in its own buffer.
"""

import asyncio
import contextlib
import threading
import time
from collections.abc import Awaitable, Callable, Mapping
from typing import Protocol

from live_objects import MusterError, Series
from plugins.feed import limits
from plugins.feed.model import Feed
from plugins.feed.reading.account import Account, counted
from plugins.feed.reading.stream import StreamReader, chosen_encoding

Report = Callable[[str], None]
Publish = Callable[[Feed, Report], Awaitable[None]]
_Item = list[Series] | str | Exception  # rows, a line of status, or how the source ended
POLL_S = 0.2  # the longest that a link's `read` may block, and so the time it takes to stop
READ_BYTES = 1 << 16
_RETRY_S = (0.2, 2.0)
_GATHER_S = 0.005  # parsing costs much the same for one line as for a hundred
_REPORT_INTERVAL_S = 2.0


class Link(Protocol):
    def read(self) -> Mapping[str, bytes]:
        """What each sender has sent. Raises OSError if the link drops, and EOFError at its end."""

    def close(self) -> None: ...


def relay(
    label: str,
    connect: Callable[[], Link],
    options: Mapping[str, str],
    rename: Callable[[str, str], str] | None = None,
) -> Publish:
    """Connects now, so that a mistake shows at once. `rename(sender, column)` names columns."""
    chosen_encoding(options)
    return _Relay(label, connect, options, rename).publish


def show_account(feed: Feed, account: Account) -> None:
    """Let the team see what could not be read, and the times as they were written."""
    shared = {"problems": account.problems() or None, "utc_offset_s": account.utc_offset_s}
    for key, value in shared.items():
        if value != feed.settings.get(key):
            feed.settings[key] = value


class _Relay:
    def __init__(
        self,
        label: str,
        connect: Callable[[], Link],
        options: Mapping[str, str],
        rename: Callable[[str, str], str] | None,
    ) -> None:
        self._label = label
        self._connect = connect
        self._options = options
        self._rename = rename
        self._account = Account()
        self._readers: dict[str, StreamReader] = {}
        self._stopped = threading.Event()
        self._room = threading.Semaphore(2)
        self._link = connect()

    async def publish(self, feed: Feed, report: Report) -> None:
        loop = asyncio.get_running_loop()
        inbox: asyncio.Queue[_Item] = asyncio.Queue()

        def hand_over(item: _Item) -> None:
            while not self._stopped.is_set():
                if self._room.acquire(timeout=POLL_S):
                    with contextlib.suppress(RuntimeError):  # the loop has closed
                        loop.call_soon_threadsafe(inbox.put_nowait, item)
                    return

        report(f"Listening to {self._label}.")
        threading.Thread(target=self._run, args=[hand_over], name="feed", daemon=True).start()
        rows = notes = 0
        totals: list[str] = []
        next_report = 0.0
        try:
            while not isinstance(item := await inbox.get(), EOFError):
                if isinstance(item, Exception):
                    raise item
                if fresh := self._account.notes[notes:]:
                    notes += len(fresh)
                    for note in fresh:
                        report(note)
                    show_account(feed, self._account)
                if isinstance(item, str):
                    report(item)
                for series in () if isinstance(item, str) else item:
                    feed.extend(series)
                    rows += len(series.time)
                if loop.time() >= next_report and totals != (now := self._account.totals()):
                    totals, next_report = now, loop.time() + _REPORT_INTERVAL_S
                    report(f"So far: {', '.join(totals)}.")
                    show_account(feed, self._account)
                await feed.drain()
                self._room.release()
        finally:
            self._stopped.set()
            feed.flush()
            for line in self._account.problems():
                report(line)
        show_account(feed, self._account)
        if self._account.counts and not rows:
            raise MusterError(f"No line from {self._label} could be read.")
        report(f"Published {counted(rows, 'row')}.")

    def _run(self, hand_over: Callable[[_Item], None]) -> None:
        try:
            while not self._stopped.is_set():
                try:
                    with contextlib.closing(self._link):
                        self._pump(hand_over)
                except OSError as error:
                    hand_over(f"Lost {self._label} ({error.strerror or error}). Reconnecting…")
                    for reader in self._readers.values():
                        reader.interrupt()
                    if self._reconnect():
                        hand_over(f"Reconnected to {self._label}.")
        except EOFError as end:
            self._finish(hand_over, end)
        except Exception as error:
            hand_over(error)

    def _finish(self, hand_over: Callable[[_Item], None], end: Exception) -> None:
        try:
            hand_over([series for reader in self._readers.values() for series in reader.close()])
        except Exception as error:
            end = error
        hand_over(end)

    def _pump(self, hand_over: Callable[[list[Series]], None]) -> None:
        while not self._stopped.is_set():
            received = self._link.read()
            started = time.monotonic()
            hand_over([s for sender, data in received.items() for s in self._parse(sender, data)])
            if sum(map(len, received.values())) < READ_BYTES // 2:
                self._stopped.wait(started + _GATHER_S - time.monotonic())

    def _parse(self, sender: str, data: bytes) -> list[Series]:
        if sender not in self._readers:
            if len(self._readers) == limits.SENDERS:
                why = f"more than {limits.SENDERS} senders"
                self._account.count("message{s} refused", 1, sender, why)
                return []
            self._readers[sender] = StreamReader(self._options, self._account)
        pieces = self._readers[sender].feed(data)
        if rename := self._rename:
            return [
                Series(
                    piece.time,
                    {rename(sender, name): values for name, values in piece.columns.items()},
                    {rename(sender, name): unit for name, unit in piece.units.items()},
                    piece.relative,
                )
                for piece in pieces
            ]
        return pieces

    def _reconnect(self) -> bool:
        wait_s = _RETRY_S[0]
        while not self._stopped.wait(wait_s):
            try:
                self._link = self._connect()
            except MusterError:
                wait_s = min(2 * wait_s, _RETRY_S[1])
            else:
                if self._stopped.is_set():
                    self._link.close()
                return True
        return False
