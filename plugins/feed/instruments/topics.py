"""Turns a topic's stored columns into a feed's channels, and accounts for what it cannot take."""

from collections.abc import Container, Iterator, Mapping
from typing import Any

import numpy as np

from live_objects import LimitExceeded, wording
from plugins.feed import limits
from plugins.feed.names import distinct
from plugins.feed.packing import in_calendar
from plugins.feed.reading.context import ParseContext
from plugins.feed.reading.piece import ParsedPiece
from plugins.feed.rows import Floats, Values, present, take

_EXACT = 2**53  # floats hold every integer up to this
_NAMED = 6
_AS_TEXT = "Kept as text, since a number would lose their last digits"
LONG_ARRAYS = f"Left out, as arrays of over {limits.ARRAY_ITEMS} items"
BYTES = "Left out, as bytes"
TOO_DEEP = f"Left out, as nested over {limits.JSON_DEPTH} deep"


class Topics:
    """Notes about channels are gathered by their cause, and written when the file ends."""

    def __init__(self, context: ParseContext, *, placing: bool = False) -> None:
        """With `placing`, the reader says which fields are the position, and their names don't."""
        self._context, self._placing = context, placing
        self._names: dict[tuple[str, str], str] = {}
        self._taken = {"time"}
        self._remarks: dict[str, dict[str, None]] = {}

    def __enter__(self) -> "Topics":
        return self

    def __exit__(self, *_: object) -> None:
        for what, names in self._remarks.items():
            self._context.note(wording.printable(f"{what}: {wording.listing(names, _NAMED)}."))

    def remark(self, what: str, name: str) -> None:
        if len(names := self._remarks.setdefault(what, {})) < limits.CHANNELS:
            names[name[: limits.NAME_CHARS]] = None

    def pieces(
        self,
        topic: str,
        time: Floats,
        fields: Mapping[str, Any],
        *,
        relative: bool,
        units: Mapping[str, str] | None = None,
        zoned: Container[str] = (),
        position: Mapping[str, Floats] | None = None,
    ) -> Iterator[ParsedPiece]:
        """`fields` are arrays of numbers or dates, or lists of text and None.

        Dates in the fields that are `zoned` are UTC.
        """
        columns: dict[str, Values] = dict(position or {})
        named_units = {"altitude": "m"} if "altitude" in columns else {}
        for field, stored in fields.items():
            name = self._name(topic, field)
            columns[name] = self._values(name, stored, field in zoned)
            if unit := (units or {}).get(field):
                named_units[name] = unit
        whole = ParsedPiece(time, columns, named_units, relative, named=self._placing)
        if lost := len(time) - int(np.count_nonzero(sound := in_calendar(time))):
            self._context.tally("row{s} skipped", lost, "no readable time")
            whole = take(whole, sound)
        if len(whole.time) and columns:
            yield from _narrow(whole)

    def _name(self, topic: str, field: str) -> str:
        if (name := self._names.get((topic, field))) is None:
            if len(self._names) >= limits.CHANNELS:
                raise LimitExceeded(
                    f"The file has over {limits.CHANNELS:,} channels. Pick fewer topics (--topics)."
                )
            path = wording.printable("/".join(filter(None, (topic.strip("/"), field)))) or "value"
            (name,) = distinct([path[-limits.NAME_CHARS :]], self._taken)
            self._taken.add(self._names.setdefault((topic, field), name))
        return name

    def _values(self, name: str, stored: Any, zoned: bool) -> Values:
        if isinstance(stored, list):
            return self._texts(name, stored)
        if stored.dtype.kind == "M":
            texts = np.datetime_as_string(stored, timezone="UTC" if zoned else "naive").tolist()
            return [None if text == "NaT" else text for text in texts]
        if stored.dtype.kind in "iuO" and stored.itemsize == 8:
            return self._whole_numbers(name, stored)
        with np.errstate(invalid="ignore"):  # a signalling NaN
            return np.asarray(stored, np.float64) + 0.0 if stored.itemsize < 8 else stored + 0.0

    def _whole_numbers(self, name: str, stored: Any) -> Values:
        """An array of objects may also hold None and floats."""
        known = stored[[type(v) is int for v in stored]] if stored.dtype.kind == "O" else stored
        long = len(known) and max(int(known.max()), -int(known.min())) > _EXACT
        if not long and name not in self._remarks.get(_AS_TEXT, ()):
            return np.asarray(stored, np.float64)
        self.remark(_AS_TEXT, name)
        return self._texts(name, [None if v is None else str(v) for v in stored.tolist()])

    def _texts(self, name: str, texts: list[str | None]) -> list[str | None]:
        kept = {}
        for text in filter(None, set(texts)):
            if len(text) > limits.TEXT_CHARS:
                self.remark(f"Texts were cut to {limits.TEXT_CHARS} characters in", name)
            kept[text] = text[: limits.TEXT_CHARS].encode(errors="replace").decode()
        return [kept[text] if text else None for text in texts]


def _narrow(piece: ParsedPiece) -> Iterator[ParsedPiece]:
    """A row that is too wide to store becomes several, at the same time."""
    groups: list[dict[str, Values]] = [{}]
    chars = 0
    for name, values in piece.columns.items():
        more = len(name) + (limits.TEXT_CHARS if isinstance(values, list) else 0)
        if len(groups[-1]) == limits.COLUMNS or chars + more > limits.ROW_CHARS:
            groups.append({})
            chars = 0
        groups[-1][name] = values
        chars += more
    if len(groups) == 1:
        yield piece
        return
    for columns in groups:
        units = {name: unit for name, unit in piece.units.items() if name in columns}
        part = ParsedPiece(piece.time, columns, units, piece.relative, named=True)
        if (held := np.any([present(values) for values in columns.values()], axis=0)).any():
            yield take(part, held)


def in_time_order(time: Floats, fields: Mapping[str, Any]) -> tuple[Floats, Mapping[str, Any]]:
    """A recorder writes messages as they reach it, and a step back would pass for a new run."""
    if (time[1:] >= time[:-1]).all():
        return time, fields
    ordered = take(ParsedPiece(time, fields), np.argsort(time, kind="stable"))
    return ordered.time, ordered.columns
