"""A recording as a feed: a row for each sample, with all its channels."""

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import chain, islice
from pathlib import Path

import numpy as np

from live_objects import Contents, LimitExceeded, Series, wording
from plugins.feed import limits
from plugins.feed.reading.context import ParseContext
from plugins.feed.recordings.kinds import Recording
from plugins.feed.recordings.samples import About, Sample
from plugins.feed.rows import Values
from plugins.feed.sources.file import log_contents, log_publisher
from plugins.feed.sources.relay import Publish

_BATCH_ROWS = 5_000


def read(path: Path, options: Mapping[str, str]) -> Contents:
    return log_contents(path, options, partial(batches, path))


def open_file(path: Path, options: Mapping[str, str]) -> Publish:
    return log_publisher(path, options, partial(batches, path))


def batches(path: Path, context: ParseContext) -> Iterator[Series]:
    recording = Recording(path, context)
    samples = recording.samples()
    while some := list(islice(samples, _BATCH_ROWS)):
        timed = [sample for sample in some if sample.time is not None]
        if len(timed) < len(some):
            context.tally("point{s} skipped", len(some) - len(timed), "it has no time")
        if timed:
            yield _series(timed, recording.about, context)
    if marks := len(recording.about.marks):
        context.note(f"Left out {wording.count(marks, 'named point')} (--type map keeps them).")


def _series(samples: list[Sample], about: About, context: ParseContext) -> Series:
    names = dict.fromkeys(chain.from_iterable(rows := [sample.values for sample in samples]))
    if len(names) > limits.COLUMNS:
        raise LimitExceeded(f"It has more than {limits.COLUMNS:,} channels.")
    columns: dict[str, Values] = {}
    for name in sorted(names, key=lambda name: name not in ("lat", "lon")):
        cells = [row.get(name) for row in rows]
        words = list(map(type, cells)).count(str)
        if 2 * words > len(cells) - cells.count(None):
            columns[name] = [None if cell is None else str(cell) for cell in cells]
            continue
        if words:
            context.tally("bad value{s} left empty", words, f"not a number, in {name}")
            cells = [None if isinstance(cell, str) else cell for cell in cells]
        columns[name] = np.array(cells, float)
    units = {name: unit for name, unit in about.units.items() if unit and name in columns}
    return Series(
        np.array([sample.time for sample in samples], float), columns, units, about.relative
    )
