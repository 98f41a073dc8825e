"""Series to batches and back, without loss.

Most instruments print a few decimals of a value that moves slowly, so the steps between scaled
integers fit a byte or two. That beats a general compressor in both size and time, and a batch
from a teammate cannot inflate beyond a known bound.
"""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate
from typing import cast

import numpy as np

from live_objects import Provenance, Series
from plugins.feed import limits
from plugins.feed.batch import Batch, Column, Numbers
from plugins.feed.rows import Floats, Values, join, take

_SCALES = 10.0 ** np.arange(13)
_EXACT = 2.0**53  # floats hold every integer below this
_log = logging.getLogger(__name__)


def pack(
    series: Series, *, live: bool, clocked: bool = False, cursor: bytes = b""
) -> Iterator[Batch]:
    """The rows in order, in as few batches as the limits allow."""
    step = max(1, limits.BATCH_CELLS // (len(series.columns) + 1))
    marks = series.relative, live, series.provenance.device, series.provenance.run, clocked, cursor
    for start in range(0, len(series.time), step):
        for part in _within_text_limit(take(series, slice(start, start + step))):
            columns = [
                Column(name, part.units.get(name, ""), texts=values)
                if isinstance(values, list)
                else Column(name, part.units.get(name, ""), pack_numbers(values))
                for name, values in part.columns.items()
            ]
            yield Batch(len(part.time), pack_numbers(part.time), columns, *marks)


def _within_text_limit(series: Series) -> Iterator[Series]:
    rows = len(series.time)
    texts = (values for values in series.columns.values() if isinstance(values, list))
    chars = sum(len(text) for values in texts for text in values if text)
    if rows > 1 and chars > limits.BATCH_TEXT_CHARS:
        for half in (slice(rows // 2), slice(rows // 2, rows)):
            yield from _within_text_limit(take(series, half))
    else:
        yield series


def unpack(batches: Iterable[Batch]) -> Iterator[Series]:
    """The batches' rows, without any batch that a teammate sent malformed."""
    for batch in batches:
        try:
            yield _unpack(batch)
        except (ValueError, OverflowError) as error:
            _log.warning("Ignored a malformed batch of samples: %s", error)


def unpack_together(batches: Sequence[Batch]) -> tuple[Series | None, list[int]]:
    """The rows of batches with the same columns, and which of those were sound and had any."""
    rows = [batch.rows for batch in batches]
    if len(batches) > 1 and min(rows) > 0:
        with suppress(ValueError, OverflowError):
            return _unpack_together(batches, rows), list(range(len(batches)))
    found = {at: s for at, each in enumerate(batches) for s in unpack([each]) if each.rows}
    return next(join(list(found.values())), None), list(found)


def _unpack_together(batches: Sequence[Batch], rows: list[int]) -> Series:
    """A live sensor's batches are so small that numpy's cost for each call is most of the work."""
    first = _unpack(batches[0])
    if max(rows) * (len(batches[0].columns) + 1) > limits.BATCH_CELLS:
        raise ValueError("too many cells")
    time = _numbers_together([batch.time for batch in batches], rows)
    if not in_calendar(time).all():
        raise ValueError("a time is out of range")
    columns: dict[str, Values] = {}
    for alike in zip(*(batch.columns for batch in batches), strict=True):
        name = alike[0].name[: limits.NAME_CHARS]
        if alike[0].numbers is not None:
            columns[name] = _numbers_together([each.numbers for each in alike], rows)
        elif [len(each.texts or ()) for each in alike] == rows:
            columns[name] = [text for each in alike for text in each.texts]
        else:
            raise ValueError("a column has the wrong length")
    return replace(first, time=time, columns=columns)


def _numbers_together(pieces: list[Numbers], rows: list[int]) -> Floats:
    width, decimals = pieces[0].width, pieces[0].decimals
    lacking = 0 if decimals is None else 1  # the first value is not among the steps
    if all(
        each.width == width
        and each.decimals == decimals
        and not each.present
        and len(each.data) == (count - lacking) * width
        for each, count in zip(pieces, rows, strict=True)
    ):
        if decimals is None:
            return unpack_numbers(Numbers(width, b"".join([p.data for p in pieces])), sum(rows))
        if decimals in range(len(_SCALES)) and width in (1, 2, 4):
            still = bytes(width)
            steps = np.frombuffer(still + still.join([p.data for p in pieces]), f"<i{width}")
            whole, starts = steps.cumsum(dtype=np.int64), list(accumulate(rows[:-1], initial=0))
            firsts = np.array([each.first for each in pieces], np.int64)
            return cast(Floats, (whole + (firsts - whole[starts]).repeat(rows)) / _SCALES[decimals])
    return np.concatenate(list(map(unpack_numbers, pieces, rows)))


def _unpack(batch: Batch) -> Series:
    width = len(batch.columns)
    if width > limits.COLUMNS or not 0 <= batch.rows * (width + 1) <= limits.BATCH_CELLS:
        raise ValueError("too many cells")
    time = unpack_numbers(batch.time, batch.rows)
    if not in_calendar(time).all():
        raise ValueError("a time is out of range")
    columns: dict[str, Values] = {}
    units = {}
    for column in batch.columns:
        name = column.name[: limits.NAME_CHARS]
        if column.numbers is not None:
            columns[name] = unpack_numbers(column.numbers, batch.rows)
        elif column.texts is not None and len(column.texts) == batch.rows:
            columns[name] = column.texts
        else:
            raise ValueError("a column has the wrong length")
        if column.unit:
            units[name] = column.unit[: limits.UNIT_CHARS]
    device, run = (text[: limits.NAME_CHARS] for text in (batch.device, batch.run or ""))
    return Series(time, columns, units, batch.relative, None, Provenance("", device, run))


def in_calendar(time: Floats) -> np.typing.NDArray[np.bool_]:
    """Which times a feed can hold. NaN is not one."""
    return (time >= limits.EARLIEST_TIME_S) & (time <= limits.LATEST_TIME_S)


def pack_numbers(values: Floats) -> Numbers:
    present = b""
    missing = np.isnan(values)
    if missing.any():
        present = np.packbits(~missing).tobytes()
        values = values[~missing]
    with np.errstate(over="ignore"):
        if scaled := _as_decimals(values):
            decimals, whole = scaled
            steps = whole[1:] - whole[:-1]
            largest = int(np.abs(steps).max(initial=0))
            for width in (1, 2, 4):
                if largest < 1 << (8 * width - 1):
                    data = steps.astype(f"<i{width}").tobytes()
                    return Numbers(width, data, decimals, int(whole[0]), present)
        single = values.astype("<f4")
    if (single == values).all():
        return Numbers(4, single.tobytes(), present=present)
    return Numbers(8, values.astype("<f8").tobytes(), present=present)


def _as_decimals(values: Floats) -> tuple[int, np.typing.NDArray[np.int64]] | None:
    """The fewest decimals that give every value exactly, and the values so scaled."""
    probe = values[:8]
    decimals = 0
    while len(probe):
        scales = _SCALES[decimals:, None]
        fitting = np.flatnonzero((np.rint(probe * scales) / scales == probe).all(axis=1))
        if not len(fitting):
            return None
        decimals += int(fitting[0])
        whole = np.rint(values * _SCALES[decimals])
        probe = values[whole / _SCALES[decimals] != values][:8]
        if not len(probe) and np.abs(whole).max() < _EXACT:
            return decimals, whole.astype(np.int64)
    return None


def unpack_numbers(numbers: Numbers, rows: int) -> Floats:
    if numbers.decimals is None and numbers.width in (4, 8):
        with np.errstate(invalid="ignore"):
            values = np.frombuffer(numbers.data, f"<f{numbers.width}").astype(np.float64)
    elif numbers.decimals in range(len(_SCALES)) and numbers.width in (1, 2, 4):
        steps = np.frombuffer(numbers.data, f"<i{numbers.width}")
        whole = np.empty(len(steps) + 1, np.int64)
        whole[0], whole[1:] = numbers.first, steps
        values = whole.cumsum() / _SCALES[numbers.decimals]
    else:
        raise ValueError("unknown number format")
    present = np.ones(0, bool)
    if numbers.present:
        present = np.unpackbits(np.frombuffer(numbers.present, np.uint8), count=rows).view(bool)
    if len(values) != (present.sum() if numbers.present else rows):
        raise ValueError("a column has the wrong length")
    if not numbers.present:
        return values
    spread = np.full(rows, np.nan)
    spread[present] = values
    return spread
