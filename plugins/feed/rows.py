"""Cutting and joining series by rows."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from live_objects import Series

Floats = NDArray[np.float64]
Values = Floats | list[str | None]
S = TypeVar("S", bound=Series)


def take(series: S, rows: slice | NDArray[Any]) -> S:
    """The rows picked by a slice, a mask or their indices."""
    columns: dict[str, Values] = {}
    for name, values in series.columns.items():
        if isinstance(values, list) and not isinstance(rows, slice):
            columns[name] = np.array(values, object)[rows].tolist()
        else:
            columns[name] = values[rows]
    return replace(series, time=series.time[rows], columns=columns)


def join(pieces: Sequence[Series]) -> Iterator[Series]:
    """The same rows in order, with neighbours of one shape, sender and run made into one.

    It has the origin of the last.
    """
    for _, group in groupby(pieces, shape):
        alike = list(group)
        if len(alike) == 1:
            yield alike[0]
            continue
        columns: dict[str, Values] = {}
        for name, values in alike[0].columns.items():
            parts: list[Any] = [piece.columns[name] for piece in alike]
            if isinstance(values, list):
                columns[name] = [text for part in parts for text in part]
            else:
                columns[name] = np.concatenate(parts)
        time = np.concatenate([piece.time for piece in alike])
        yield replace(alike[-1], time=time, columns=columns)


def shape(series: Series) -> Hashable:
    """What pieces must have in common to be joined."""
    kinds = tuple((name, isinstance(values, list)) for name, values in series.columns.items())
    source = series.provenance
    return kinds, tuple(series.units.items()), series.relative, source.sender, source.run


def typed(series: Series) -> Series:
    """With arrays for its times and numbers, which a plugin may have given as plain lists."""
    columns = {
        name: np.asarray(values, np.float64)
        if isinstance(values, list) and any(isinstance(each, int | float) for each in values[:1])
        else values
        for name, values in series.columns.items()
    }
    return replace(series, time=np.asarray(series.time, np.float64), columns=columns)


def present(values: Values) -> NDArray[np.bool_]:
    """Which rows have a value."""
    if isinstance(values, list):
        return np.array([text is not None for text in values], bool)
    return ~np.isnan(values)


def numeric(series: Series) -> dict[str, Floats]:
    return {name: v for name, v in series.columns.items() if not isinstance(v, list)}
