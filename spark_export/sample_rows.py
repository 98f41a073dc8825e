"""Turns feeds' batches of columns into rows of `samples`.

A sample is known by the entry that carried it, its time, and its `repeat`: a sensor may report one
time twice, so that counts the entry's earlier samples with the same time. An entry never changes,
so every laptop that holds it counts alike, whatever else it holds.
"""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from spark_export import limits
from spark_export.schema import SCHEMAS


class Origin(NamedTuple):
    """The entry that carried a batch. `published` is microseconds by its session's clock.

    Computed rows came in no entry. They have the object's first, with `sequence` 0, no `member`,
    and an `edition` that changes when the same times would be given other values.
    """

    object: str
    session: str
    member: str | None
    sequence: int
    published: int
    edition: str | None = None
    position: int = 0
    """Of the batch in its entry."""
    step_s: float = 0.0
    """How far that clock had been set since the session began."""


class SampleSource(NamedTuple):
    """What a batch says of its own rows."""

    device: str = ""
    run: str = ""
    units: Mapping[str, str] = {}
    live: bool = False


class SampleRows:
    def __init__(self, stamp: Mapping[str, Any]) -> None:
        self.waiting = 0
        self._stamp = stamp
        self._batches: list[dict[str, Any]] = []
        self._entry: Origin | None = None
        self._earlier: list[NDArray[np.int64]] = []

    def add(
        self,
        origin: Origin,
        time: Any,
        columns: Mapping[str, Any],
        relative: bool,
        source: SampleSource,
    ) -> None:
        """Give the batches of one entry in turn."""
        seconds = np.nan_to_num(np.asarray(time, dtype=np.float64))
        if not len(seconds):
            return
        if (entry := origin._replace(published=0, position=0)) != self._entry:
            self._entry, self._earlier = entry, []
        seconds = seconds.clip(limits.EARLIEST_US / 1e6, limits.TIME_US / 1e6)
        times = np.rint(seconds * 1e6).astype(np.int64)
        rows = {"time": times, "repeat": self._repeats(times), "relative": relative}
        rows["readings"] = _readings(columns, len(times))
        rows["published"] = np.full(len(times), origin.published)
        if not origin.sequence and not relative:  # or all would fall in the object's first exercise
            rows["published"] = times.clip(min=origin.published)
        rows["units"] = json.dumps(dict(source.units), sort_keys=True)
        self._batches.append({**self._stamp, **origin._asdict(), **source._asdict(), **rows})
        self.waiting += len(times)

    def take(self) -> pa.Table:
        batches, self._batches, self.waiting = self._batches, [], 0
        batch_of_row = np.repeat(np.arange(len(batches)), [len(each["time"]) for each in batches])

        def column(field: pa.Field) -> pa.Array:
            values: list[Any] = [batch.get(field.name) for batch in batches]
            if field.name == "readings":
                return pa.concat_arrays(values)
            if field.name in ("time", "repeat", "published"):
                return pa.array(np.concatenate(values), field.type)
            return pa.array(values, field.type).take(batch_of_row)

        schema = SCHEMAS["samples"]
        return pa.table([column(field) for field in schema], schema=schema)

    def _repeats(self, times: NDArray[np.int64]) -> NDArray[np.int64]:
        order = times.argsort(kind="stable")
        ordered = times[order]
        before = np.arange(len(times)) - ordered.searchsorted(ordered)
        for earlier in self._earlier:
            if earlier[0] <= ordered[-1] and ordered[0] <= earlier[-1]:
                before += earlier.searchsorted(ordered, "right") - earlier.searchsorted(ordered)
        # A computed feed is one entry of countless batches. Merging like sizes keeps these few.
        while self._earlier and len(self._earlier[-1]) <= 2 * len(ordered):
            ordered = np.sort(np.concatenate([self._earlier.pop(), ordered]), kind="stable")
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
