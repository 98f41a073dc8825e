"""Rows thinned for drawing: two for each step of time, which hold its lowest and highest values.

Steps are powers of two, and begin at multiples of themselves. So thinning what was thinned more
finely gives just what thinning the rows themselves would, and no peak is ever lost.
"""

import math
from dataclasses import replace

import numpy as np

from live_objects import Series
from plugins.feed.rows import Values, numeric, take


def step_within(seconds: float) -> float:
    """The longest step that is no longer than this. 0 keeps every row."""
    return 2.0 ** math.floor(math.log2(seconds)) if 1e-18 < seconds < math.inf else 0.0


def thinned(series: Series, step: float) -> Series:
    """The series itself, if that would not make it shorter."""
    if not step or len(series.time) < 3:
        return series
    rows = series
    if (rows.time[1:] < rows.time[:-1]).any():
        rows = take(rows, rows.time.argsort(kind="stable"))
    steps = np.floor(rows.time / step)
    starts = np.append(0, np.flatnonzero(steps[1:] != steps[:-1]) + 1)
    if len(rows.time) <= 2 * len(starts):
        return series
    ends = np.append(starts[1:], len(steps)) - 1
    columns: dict[str, Values] = dict(rows.columns)
    if numbers := numeric(rows):
        table = np.stack(list(numbers.values()))
        table[np.isinf(table)] = np.nan
        low, high = np.fmin.reduceat(table, starts, axis=1), np.fmax.reduceat(table, starts, axis=1)
        falls = table[:, starts] > table[:, ends]
        pairs = np.stack([np.where(falls, high, low), np.where(falls, low, high)], axis=2)
        columns.update(zip(numbers, pairs.reshape(len(numbers), -1), strict=True))
    for name, values in rows.columns.items():
        if isinstance(values, list):
            columns[name] = _first_and_last(values, starts.tolist(), ends.tolist())
    time = np.column_stack([rows.time[starts], rows.time[ends]]).ravel()
    source = replace(rows.provenance, thinned=True)
    return replace(rows, time=time, columns=columns, provenance=source)


def _first_and_last(texts: list[str | None], starts: list[int], ends: list[int]) -> Values:
    kept: list[str | None] = []
    for start, end in zip(starts, ends, strict=True):
        held = [text for text in texts[start : end + 1] if text is not None]
        kept += (held[0], held[-1]) if held else (None, None)
    return kept
