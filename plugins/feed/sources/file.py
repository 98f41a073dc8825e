"""A log file: all at once, at its recorded pace, or followed as it grows."""

import asyncio
import os
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from live_objects import Contents, MusterError, Series
from plugins.feed import export, limits
from plugins.feed.model import Feed
from plugins.feed.options import SPEED, number
from plugins.feed.reading.account import Account, counted
from plugins.feed.reading.logfile import read_log
from plugins.feed.rows import take
from plugins.feed.sources.pipe import Pipe
from plugins.feed.sources.relay import READ_BYTES, Publish, Report, relay, show_account

_SAMPLE_ROWS = 30
_TAIL_POLL_S = 0.05


def read(path: Path, options: Mapping[str, str]) -> Contents:
    account = Account()
    pieces = read_log(path, options, account)

    async def fill(feed: Feed) -> None:
        show_account(feed, account)
        await _publish_at_once(feed, pieces)

    first = next((piece for piece in pieces if len(piece.time)), pieces[0])
    first = take(first, slice(_SAMPLE_ROWS))
    units = {name: first.units.get(name, "") for name in first.columns}
    sample = [export.headings(units), *map(list, export.cells(first, units))]
    return Contents(fill, _notes(pieces, account), account.guesses, sample)


def open_file(spec: str, options: Mapping[str, str]) -> Publish:
    path = Path(spec).expanduser()
    if not path.exists():
        raise MusterError(
            f"There is no file {spec}. A feed's source is a file, - for standard input, "
            "serial:PORT, udp:PORT, mqtt://HOST/TOPIC or laptop."
        )
    if path.is_fifo() or path.is_char_device():
        return relay(spec, lambda: Pipe(path), options)
    paced = bool(options.get("pace") or options.get("speed"))
    if options.get("tail"):
        if paced:
            raise MusterError("A file is either replayed (--pace) or followed (--tail), not both.")
        return relay(path.name, lambda: _Tail(path), options)
    speed = number(options, SPEED, 1, 0.001, 1e6)
    account = Account()
    pieces = read_log(path, options, account)

    async def publish(feed: Feed, report: Report) -> None:
        for line in _notes(pieces, account):
            report(line)
        show_account(feed, account)
        await (_replay(feed, pieces, speed) if paced else _publish_at_once(feed, pieces))

    return publish


def _notes(pieces: Sequence[Series], account: Account) -> list[str]:
    rows = counted(sum(len(piece.time) for piece in pieces), "row")
    columns = counted(len({name for piece in pieces for name in piece.columns}), "column")
    return [*account.notes, *account.problems(), f"Read {rows} of {columns}."]


async def _publish_at_once(feed: Feed, pieces: Sequence[Series]) -> None:
    for piece in pieces:
        step = max(1, limits.BATCH_CELLS // (len(piece.columns) + 1))
        for start in range(0, len(piece.time) or 1, step):
            feed.extend(take(piece, slice(start, start + step)), live=False)
            await feed.drain()
            await asyncio.sleep(0)


async def _replay(feed: Feed, pieces: Sequence[Series], speed: float) -> None:
    """Rows keep their recorded times. Where time steps back, the replay just carries on."""
    clock = asyncio.get_running_loop().time
    due_from = clock()
    previous: float | None = None
    for piece in pieces:
        if not len(piece.time):
            feed.extend(piece)
            continue
        steps = np.diff(piece.time, prepend=piece.time[0] if previous is None else previous)
        due = due_from + np.maximum(steps, 0).cumsum() / speed
        due_from, previous = float(due[-1]), float(piece.time[-1])
        sent = 0
        while sent < len(due):
            await asyncio.sleep(max(due[sent] - clock(), limits.BATCH_INTERVAL_S / 2))
            ready = int(np.searchsorted(due, clock(), "right"))
            feed.extend(take(piece, slice(sent, ready)))
            await feed.drain()
            sent = ready
    feed.flush()


class _Tail:
    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            self._file = path.open("rb", buffering=0)
        except OSError as error:
            raise MusterError(f"Cannot read {path}: {error.strerror}.") from None

    def read(self) -> Mapping[str, bytes]:
        if data := self._file.read(READ_BYTES):
            return {"": data}
        now = self._path.stat()
        if not os.path.samestat(now, os.fstat(self._file.fileno())):
            if data := self._file.read(READ_BYTES):  # its last lines, written just now
                return {"": data}
            raise OSError("it was replaced")
        if now.st_size < self._file.tell():
            raise OSError("it was emptied")
        time.sleep(_TAIL_POLL_S)
        return {}

    def close(self) -> None:
        self._file.close()
