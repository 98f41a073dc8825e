"""Turns one feed's batches of columns into rows of `samples`.

A sensor may report the same time twice, so a sample is known by its time and its `repeat`: how
many samples of the feed had that time before it. Every laptop that holds them counts alike.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from spark_export import limits
from spark_export.schema import SCHEMAS, TIME


class SampleRows:
    def __init__(self, object: str, day: int, stamp: Mapping[str, Any]) -> None:
        self.object = object
        self.day = day
        self.waiting = 0
        self._constants = {**stamp, "object": object}
        self._times: list[NDArray[np.int64]] = []
        self._relative: list[NDArray[np.bool_]] = []
        self._readings: list[pa.Array] = []
        self._earlier: list[NDArray[np.int64]] = []

    def add(self, time: Any, columns: Mapping[str, Any], relative: bool) -> None:
        seconds = np.nan_to_num(np.asarray(time, dtype=np.float64))
        seconds = seconds.clip(limits.EARLIEST_US / 1e6, limits.TIME_US / 1e6)
        self._times.append(np.rint(seconds * 1e6).astype(np.int64))
        self._relative.append(np.full(len(seconds), relative))
        self._readings.append(_readings(columns, len(seconds)))
        self.waiting += len(seconds)

    def take(self) -> pa.Table:
        times = np.concatenate(self._times)
        schema = SCHEMAS["samples"]
        columns = {
            name: pa.repeat(pa.scalar(value, schema.field(name).type), len(times))
            for name, value in self._constants.items()
        } | {
            "time": pa.array(times, TIME),
            "repeat": self._repeats(times),
            "relative": np.concatenate(self._relative),
            "readings": pa.concat_arrays(self._readings),
        }
        self._times, self._relative, self._readings, self.waiting = [], [], [], 0
        return pa.table(columns, schema=schema)

    def _repeats(self, times: NDArray[np.int64]) -> NDArray[np.int64]:
        order = times.argsort(kind="stable")
        ordered = times[order]
        before = np.arange(len(times)) - ordered.searchsorted(ordered)
        for earlier in self._earlier:
            if earlier[0] <= ordered[-1] and ordered[0] <= earlier[-1]:
                before += earlier.searchsorted(ordered, "right") - earlier.searchsorted(ordered)
        self._earlier.append(ordered)
        repeats = np.empty_like(times)
        repeats[order] = before
        return repeats


def _readings(columns: Mapping[str, Any], count: int) -> pa.Array:
    """A map of channel to number for each sample. Text and missing values are left out."""
    numeric = {
        name: values
        for name, values in columns.items()
        if isinstance(values, np.ndarray) and values.dtype.kind in "biuf" and len(values) == count
    }
    grid = np.array(list(numeric.values()), dtype=np.float64).reshape(len(numeric), count).T
    present = np.isfinite(grid)
    offsets = np.concatenate([[0], present.sum(axis=1).cumsum()]).astype(np.int32)
    channels = pa.array(list(numeric), pa.string()).take(present.nonzero()[1])
    return pa.MapArray.from_arrays(offsets, channels, pa.array(grid[present]))
