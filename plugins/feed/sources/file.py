"""A log file: all at once, at its recorded pace, or followed as it grows."""

import asyncio
import errno
import os
import time
import zlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from live_objects import Contents, MusterError, Series, report_progress, wording
from plugins.feed import export, limits
from plugins.feed.model import Feed
from plugins.feed.options import SPEED
from plugins.feed.reading.context import ParseContext
from plugins.feed.reading.logfile import read_log
from plugins.feed.reading.piece import ParsedPiece
from plugins.feed.reading.spool import Spool
from plugins.feed.rows import take
from plugins.feed.sources.demultiplexer import Demultiplexer, Received
from plugins.feed.sources.progress import Prefix, Progress
from plugins.feed.sources.relay import READ_BYTES, Publish, Relay
from plugins.feed.sources.sink import FeedSink, Say

Batches = Callable[[ParseContext], Iterable[Series]]
_PICKS = ("sheet", "topics", "messages")
_SAMPLE_ROWS = 30
_TAIL_POLL_S = 0.05


def read(path: Path, options: Mapping[str, str]) -> Contents:
    return log_contents(path, options, partial(read_log, path))


def log_contents(path: Path, options: Mapping[str, str], batches: Batches) -> Contents:
    """A feed's contents, from a reader that yields a file's rows some at a time."""
    log = _Log(path, options, batches)
    notes = log.notes()

    async def fill(feed: Feed) -> None:
        sink = await log.sink(feed, notes.append, again=False)
        await log.publish_at_once(sink)
        if sink.passed_over:
            notes.append(sink.outcome())

    first = next((piece for piece in log.spool if len(piece.time)), None) or log.spool.piece(0)
    sample = export.as_text(take(first, slice(_SAMPLE_ROWS)))
    return Contents(fill, notes, log.context.guesses, sample)


def open_text(path: Path, options: Mapping[str, str]) -> Publish:
    if not options.get("tail"):
        return log_publisher(path, options, partial(read_log, path))
    if _is_paced(options):
        raise MusterError("A file is either replayed (--pace) or followed (--tail), not both.")
    again = bool(options.get("again"))
    return Relay(path.name, lambda: _Tail(path), Demultiplexer(options), file=path, again=again)


def log_publisher(path: Path, options: Mapping[str, str], batches: Batches) -> Publish:
    """Like `log_contents`, for a source: it publishes at once, or at the recorded pace."""
    again, paced = bool(options.get("again")), _is_paced(options)
    speed = SPEED.number(options, 0.001, 1e6) or 1
    log = _Log(path, options, batches)

    async def publish(feed: Feed, say: Say) -> None:
        for line in log.notes():
            say(line)
        sink = await log.sink(feed, say, again=again)
        async with sink.saving():
            await (log.replay(sink, speed) if paced else log.publish_at_once(sink))

    return publish


def _is_paced(options: Mapping[str, str]) -> bool:
    return bool(options.get("pace") or options.get("speed"))


class _Log:
    """A file that has been read to its end."""

    def __init__(self, path: Path, options: Mapping[str, str], batches: Batches) -> None:
        self._path, self.context = path, ParseContext(options)
        self._seed = zlib.crc32(
            "".join(options.get(name, "") for name in _PICKS).encode(errors="replace")
        )
        try:
            if path.stat().st_size > limits.FILE_BYTES:
                raise MusterError(f"{path.name} is over {limits.FILE_BYTES >> 30} GB. Split it.")
            self._read = Prefix.of(path, self._seed)
            rows = batches(self.context)
            self.spool = rows if isinstance(rows, Spool) else Spool(rows)
        except OSError as error:
            if error.errno == errno.ENOSPC:
                raise MusterError(
                    f"There is no room to read {path.name}: the disk with temporary files is full."
                ) from None
            raise MusterError(f"Cannot read {path}: {error.strerror or error}.") from None
        if not self.spool.rows and "lat" not in self.spool.columns:
            said = [*self.context.notes, *self.context.problems()]
            raise MusterError("\n".join([f"There are no readings in {path.name}.", *said]))

    def notes(self) -> list[str]:
        rows = wording.count(self.spool.rows, "row")
        columns = wording.count(len(self.spool.columns), "column")
        return [*self.context.notes, *self.context.problems(), f"Read {rows} of {columns}."]

    async def sink(self, feed: Feed, say: Say, *, again: bool) -> FeedSink:
        sink = FeedSink(feed, self.context, say)
        dated = self.spool.dated
        sink.progress = await Progress.of(
            feed, self._path, self._read, dated, again=again, seed=self._seed
        )
        sink.show_report()
        return sink

    async def publish_at_once(self, sink: FeedSink) -> None:
        done = 0
        for piece in self.spool:
            step = max(1, limits.BATCH_CELLS // (len(piece.columns) + 1))
            for start in range(0, len(piece.time) or 1, step):
                report_progress(done + start, self.spool.rows)
                sink.put([_rows(piece, start, start + step)], self._read, live=False)
                await sink.drain()
            done += len(piece.time)

    async def replay(self, sink: FeedSink, speed: float) -> None:
        """Rows keep their recorded times. Where time steps back, the replay just carries on."""
        clock = asyncio.get_running_loop().time
        due_from = clock()
        previous: float | None = None
        had = sink.progress.complete_rows if sink.progress else 0
        for piece in self.spool:
            sent, had = min(had, len(piece.time)), max(0, had - len(piece.time))
            if sent or not len(piece.time):  # no need to wait for what the feed has
                sink.put([_rows(piece, 0, sent)], self._read)
            if not len(times := piece.time[sent:]):
                continue
            steps = np.diff(times, prepend=times[0] if previous is None else previous)
            due = due_from + np.maximum(steps, 0).cumsum() / speed
            due_from, previous = float(due[-1]), float(times[-1])
            skipped = sent
            while sent < len(piece.time):
                await asyncio.sleep(max(due[sent - skipped] - clock(), 2 * limits.BATCH_INTERVAL_S))
                ready = skipped + int(np.searchsorted(due, clock(), "right"))
                sink.put([_rows(piece, sent, ready)], self._read)
                await sink.drain()
                sent = ready


def _rows(piece: ParsedPiece, start: int, end: int) -> ParsedPiece:
    return replace(take(piece, slice(start, end)), restarted=piece.restarted and not start)


class _Tail:
    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            self._file = path.open("rb", buffering=0)
        except OSError as error:
            raise MusterError(f"Cannot read {path}: {error.strerror}.") from None

    def read(self) -> Received:
        if data := self._file.read(READ_BYTES):
            return {"": [data]}
        now = self._path.stat()
        if not os.path.samestat(now, os.fstat(self._file.fileno())):
            if data := self._file.read(READ_BYTES):  # its last lines, written just now
                return {"": [data]}
            raise OSError("it was replaced")
        if now.st_size < self._file.tell():
            raise OSError("it was emptied")
        time.sleep(_TAIL_POLL_S)
        return {}

    def close(self) -> None:
        self._file.close()
