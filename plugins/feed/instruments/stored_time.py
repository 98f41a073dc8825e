"""The time of rows whose columns already have types, found by the rules for a CSV's."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from live_objects import cell_text
from plugins.feed.reading.clock import Calendar, Count
from plugins.feed.reading.context import ParseContext
from plugins.feed.reading.timing import LogField, find_clock
from plugins.feed.rows import Floats

_SAMPLE_ROWS = 200


class StoredTime:
    """Made from the first rows. Dates in `zoned` are UTC; others are on some wall clock."""

    def __init__(
        self,
        fields: Mapping[str, Any],
        units: Mapping[str, str],
        context: ParseContext,
        zoned: frozenset[str] = frozenset(),
    ) -> None:
        self._zoned = zoned
        sampled = [
            LogField(name, units.get(name, ""), list(filter(None, self._cells(name, head))))
            for name, values in fields.items()
            for head in (values[:_SAMPLE_ROWS],)
        ]
        self._clock = find_clock(sampled, context)
        self.columns = [sampled[index].name for index in self._clock.columns]
        self.relative = self._clock.relative

    def read(self, fields: Mapping[str, Any], rows: int) -> Floats:
        clock, used = self._clock, [fields.get(name, [None] * rows) for name in self.columns]
        kind = used[0].dtype.kind if len(used) == 1 and not isinstance(used[0], list) else ""
        if kind == "M" and type(clock) is Calendar:
            whole = used[0].astype("datetime64[s]")
            seconds = whole.astype(np.int64) + (used[0] - whole) / np.timedelta64(1, "s")
            return seconds if self.columns[0] in self._zoned else clock.to_utc(seconds)
        if kind and kind != "M" and type(clock) is Count:
            return clock.scale(np.asarray(used[0], np.float64))
        return clock.read(list(map(self._cells, self.columns, used)), rows)

    def _cells(self, name: str, values: Any) -> list[str]:
        if not isinstance(values, list) and values.dtype.kind == "M":
            texts = np.datetime_as_string(
                values, timezone="UTC" if name in self._zoned else "naive"
            )
            return ["" if text == "NaT" else text for text in texts.tolist()]
        cells = values if isinstance(values, list) else values.tolist()
        return ["" if cell is None or cell != cell else cell_text(cell) for cell in cells]
