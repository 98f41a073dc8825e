"""The "rows" port: keyed rows of text in columns with kinds, sent whole once and then as deltas."""

from __future__ import annotations

import asyncio
import math
import re
from collections.abc import AsyncIterator, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Literal, NamedTuple
from zoneinfo import ZoneInfo

from live_objects._callbacks import wait_for_event
from live_objects._quantities import read_quantity

if TYPE_CHECKING:
    from .object import LiveObject

Kind = Literal["text", "number", "time", "choice", "tick", "member"]
Row = Mapping[str, str]
"""The text of its cells, by their column's name. An empty cell may be left out."""

_Subscribe = Callable[[Callable[..., object]], Callable[[], object]]
_TICKS = dict.fromkeys(("yes", "y", "true", "x", "1", "✓", "✔", "☑", "done"), True)
_TICKS |= dict.fromkeys(("", "no", "n", "false", "0", "☐"), False)
_DATE = re.compile(r"\d{4}[-/]\d\d[-/]\d\d")


class Column(NamedTuple):
    name: str
    """No two of one batch have the same."""
    kind: Kind = "text"
    unit: str = ""
    choices: tuple[str, ...] = ()
    comma: bool = False
    """Whether a half is 0,5."""
    zone: str = ""
    """Of times that name none, such as "Europe/Oslo". By default, this laptop's."""
    key: str = ""
    """What it keeps when it is renamed, if it can be."""

    def value(self, text: str) -> float | bool | str | None:
        """A number in its unit, seconds since 1970, a tick, or text. None if it does not fit."""
        text = text.strip()
        match self.kind:
            case "number":
                read = read_quantity(text, comma=self.comma, unit=self.unit)
                fits = read and math.isfinite(read[0]) and read[1] in ("", self.unit)
                return read[0] if read and fits else None
            case "time":
                return self._time(text)
            case "tick":
                return _TICKS.get(text.casefold())
        return text or None

    def text(self, value: object) -> str:
        """The reverse of `value`, and the same on every laptop. Text stays as it is."""
        if isinstance(value, bool):
            return "yes" if value else "no"
        if not isinstance(value, int | float):
            return "" if value is None else str(value)
        if not math.isfinite(value):
            return ""
        if self.kind != "time":
            return repr(float(value)).removesuffix(".0").replace(".", "," if self.comma else ".")
        try:
            moment = datetime.fromtimestamp(value, UTC).isoformat(" ", "milliseconds")
        except (ValueError, OverflowError, OSError):
            return ""
        return moment.removesuffix("+00:00").removesuffix(".000") + "Z"

    def _time(self, text: str) -> float | None:
        if not _DATE.match(text):
            return None
        try:
            moment = datetime.fromisoformat(text.replace("/", "-"))
            if self.zone and not moment.tzinfo:
                moment = moment.replace(tzinfo=ZoneInfo(self.zone))
            return moment.timestamp()
        except (ValueError, OverflowError, OSError, KeyError):
            return None


@dataclass(frozen=True)
class Rows:
    """A batch on a "rows" port. A row has the same key on every peer, for as long as it lasts."""

    columns: Sequence[Column]
    changed: Mapping[str, Row] = field(default_factory=dict)
    """Each row that is new or has changed, complete, by its key."""
    removed: Sequence[str] = ()
    whole: bool = False
    """Whether `changed` is every row, in order, so that any other is gone. A change of columns
    always comes this way."""


class HeldRows:
    """What the batches so far add up to. A taker applies them; an offerer has them made."""

    def __init__(self) -> None:
        self.columns: Sequence[Column] = ()
        self.rows: dict[str, Row] = {}
        self._begun = False

    def apply(self, batch: Rows) -> set[str]:
        """Returns the keys of the rows that came, went or changed."""
        old = self.rows
        if batch.whole:
            self.rows, keys = dict(batch.changed), old.keys() | batch.changed.keys()
            if tuple(batch.columns) == tuple(self.columns):
                keys = {key for key in keys if old.get(key) != self.rows.get(key)}
        else:
            old.update(batch.changed)
            keys = {*batch.changed, *(k for k in batch.removed if old.pop(k, None) is not None)}
        self.columns, self._begun = batch.columns, True
        return keys

    def change_to(
        self, columns: Sequence[Column], rows: Mapping[str, Mapping[str, object]]
    ) -> Rows | None:
        """The batch that leads to these rows, if any is needed. Values are spelled as text."""
        new = {
            key: {each.name: text for each in columns if (text := each.text(row.get(each.name)))}
            for key, row in rows.items()
        }
        if not self._begun or tuple(columns) != tuple(self.columns):
            batch = Rows(tuple(columns), new, whole=True)
        else:
            changed = {key: row for key, row in new.items() if row != self.rows.get(key)}
            batch = Rows(self.columns, changed, [key for key in self.rows if key not in new])
            if not (batch.changed or batch.removed):
                return None
        self.apply(batch)
        return batch


async def follow_rows(
    obj: LiveObject,
    follow: bool,
    look: Callable[[], tuple[Sequence[Column], Mapping[str, Mapping[str, object]]]],
    also: Iterable[_Subscribe] = (),
) -> AsyncIterator[Rows]:
    """A whole "rows" port. `look` gives the columns and all rows, and is asked again whenever `obj`
    changes, or one of the `subscribe` functions in `also` calls back."""
    held, changed = HeldRows(), asyncio.Event()
    sources: list[_Subscribe] = [obj.subscribe, *also] if follow else []
    stops = [subscribe(lambda *_: changed.set()) for subscribe in sources]
    try:
        while True:
            if batch := held.change_to(*look()):
                yield batch
            if not follow:
                return
            await wait_for_event(changed, None)
    finally:
        for stop in stops:
            stop()
