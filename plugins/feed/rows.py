"""Cutting and joining series by rows."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from live_objects import Series

Floats = NDArray[np.float64]
Values = Floats | list[str | None]


def take(series: Series, rows: slice | NDArray[Any]) -> Series:
    """The rows picked by a slice, a mask or their indices."""
    columns: dict[str, Values] = {}
    for name, values in series.columns.items():
        if isinstance(values, list) and not isinstance(rows, slice):
            columns[name] = np.array(values, object)[rows].tolist()
        else:
            columns[name] = values[rows]
    return Series(series.time[rows], columns, series.units, series.relative)


def join(pieces: Sequence[Series]) -> Iterator[Series]:
    """The same rows in order, with each run of pieces of one shape made into one."""
    for _, alike in groupby(pieces, _shape):
        run = list(alike)
        if len(run) == 1:
            yield run[0]
            continue
        columns: dict[str, Values] = {}
        for name, values in run[0].columns.items():
            parts: list[Any] = [piece.columns[name] for piece in run]
            if isinstance(values, list):
                columns[name] = [text for part in parts for text in part]
            else:
                columns[name] = np.concatenate(parts)
        time = np.concatenate([piece.time for piece in run])
        yield Series(time, columns, run[0].units, run[0].relative)


def _shape(series: Series) -> object:
    kinds = [(name, isinstance(values, list)) for name, values in series.columns.items()]
    return kinds, series.units, series.relative


def numeric(series: Series) -> dict[str, Floats]:
    return {name: v for name, v in series.columns.items() if not isinstance(v, list)}
