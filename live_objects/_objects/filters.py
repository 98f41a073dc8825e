"""A wire's filter: what it lets through, and in which units. Its source is never changed."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from live_objects import _limits as limits
from live_objects import wording
from live_objects._errors import LimitExceeded, MusterError

from .ports import Series
from .queries import ChannelInfo, Description
from .rows import Rows
from .units import conversion

_Text = Annotated[str, Meta(max_length=limits.NAME_CHARS)]
_Names = Annotated[tuple[_Text, ...], Meta(max_length=limits.FILTER_NAMES)]
Relabel = Callable[[str, str], tuple[str, str]]

FILTERS = {"series": ("channels", "units"), "rows": ("channels", "word"), "events": ("word",)}
"""The fields of a filter that each kind of port takes."""
_WORDS = {"channels": "choice of channels", "units": "other unit", "word": "word"}


@dataclass(frozen=True)
class WireFilter:
    """An empty one lets everything through."""

    channels: _Names = ()
    """Only these channels of a series, or columns of rows."""
    units: _Names = ()
    """Each channel is converted to the first of these that is of its kind."""
    word: _Text = ""
    """Only the events or rows that contain this, in any case."""

    def __bool__(self) -> bool:
        return bool(self.channels or self.units or self.word)

    def __str__(self) -> str:
        parts = {
            f"only {wording.listing(self.channels)}": self.channels,
            f"in {wording.listing(self.units)}": self.units,
            f"with “{self.word}”": self.word,
        }
        return wording.one_line(", ".join(words for words, given in parts.items() if given))

    def _check(self, port: str) -> None:
        if _read(self) != self:
            raise LimitExceeded(
                f"A filter has up to {limits.FILTER_NAMES} channels or units, and each text in it "
                f"up to {limits.NAME_CHARS} characters."
            )
        fitting = FILTERS.get(port, ())
        if wrong := [name for name in _WORDS if getattr(self, name) and name not in fitting]:
            takes = " or ".join(f"--{name.replace('units', 'unit')}" for name in fitting)
            raise MusterError(
                f"This wire carries {port}, so it takes no {_WORDS[wrong[0]]}. "
                + (f"Filter it with {takes}." if takes else "It has no filters.")
            )

    def _apply(self, port: str, batch: Any, shown: Relabel, as_published: bool) -> Any:
        """What is left of a batch, or None. `shown` gives the team's name and unit of a channel."""
        word = self.word.casefold()
        if port == "events":  # a withdrawal need not repeat the words of its event
            return [e for e in batch if word in e.text.casefold() or e.kind == "withdrawn"] or None
        if port == "rows":
            return self._rows(batch, word)
        return self._series(batch, shown, as_published) if port == "series" else batch

    def _series(self, series: Series, shown: Relabel, as_published: bool) -> Series | None:
        names = {name if as_published else shown(name, "")[0] for name in self.channels}
        columns = {n: values for n, values in series.columns.items() if not names or n in names}
        units = {name: unit for name, unit in series.units.items() if name in columns}
        for name, values in columns.items() if self.units else ():
            own = shown(name, units.get(name, ""))[1] if as_published else units.get(name, "")
            if (wanted := self._unit_for(own)) and not isinstance(values, list):
                scale, offset = conversion(own, wanted) or (1, 0)
                columns[name], units[name] = values * scale + offset, wanted
        return replace(series, columns=columns, units=units) if columns else None

    def _rows(self, rows: Rows, word: str) -> Rows:
        columns = [each for each in rows.columns if not self.channels or each.name in self.channels]
        changed = {
            key: {each.name: row[each.name] for each in columns if each.name in row}
            for key, row in rows.changed.items()
            if not word or any(word in text.casefold() for text in row.values())
        }
        lost = [] if rows.whole else [key for key in rows.changed if key not in changed]
        return replace(rows, columns=columns, changed=changed, removed=[*rows.removed, *lost])

    def _describe(self, whole: Description, shown: Relabel) -> Description:
        names = {shown(name, "")[0] for name in self.channels}
        channels = {
            name: ChannelInfo(self._unit_for(unit) or unit, numeric)
            for name, (unit, numeric) in whole.channels.items()
            if not names or name in names
        }
        return replace(whole, channels=channels)

    def _unit_for(self, own: str) -> str:
        return next((unit for unit in self.units if conversion(own, unit)), "")


def stored_form(chosen: WireFilter) -> object:
    """A wire with no filter is stored as True."""
    return msgspec.json.decode(msgspec.json.encode(chosen)) if chosen else True


def from_stored(stored: object) -> WireFilter:
    """A damaged filter lets everything through, so that it can hide no alarm."""
    try:
        return msgspec.convert(stored, WireFilter) if isinstance(stored, dict) else WireFilter()
    except msgspec.ValidationError:
        return WireFilter()


def _read(chosen: WireFilter) -> WireFilter:
    return from_stored(stored_form(chosen))
