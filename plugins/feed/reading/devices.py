"""Finds the column that says which device a row is from, and sorts rows by it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache

import numpy as np

from live_objects import Provenance
from plugins.feed import limits
from plugins.feed.names import coordinates
from plugins.feed.reading.context import ParseContext, excerpt
from plugins.feed.reading.piece import ParsedPiece
from plugins.feed.rows import Floats, Values, take

_THING = "device|node|tracker|station|vehicle"
_ID = re.compile(
    rf"(?:.*/)?(?:{_THING}|dev|sensor|unit|client)[ _/-]?(?:id|name|eui|index|idx|no|num|number)"
    rf"|{_THING}|id|sender|imei|mmsi|mac|call[ _]?sign",
    re.I,
)
_ID_IF_TEXT = (  # as numbers, these are readings or a time
    *("sensor", "tid", "series", "channel", "metric", "variable", "parameter"),
    *("_field", "topic", "entity_id"),
)
_ID_OF_A_VALUE = ("signal", "measurement")  # with no column of values, these are "weak" or "ok"
_IDS_TO_BE_SURE = 4096
_TURNS_KEPT = 256  # each costs a batch, so beyond this a piece's rows are gathered by device


class Devices:
    """A column named like an id tells devices apart, unless it merely numbers the rows."""

    def __init__(self, context: ParseContext) -> None:
        self._chosen = context.option("device").strip().lower()
        self._context = context
        self._ids: set[str] = set()
        self._rows = 0
        self._counts_up, self._last = True, np.nan

    def survey(self, piece: ParsedPiece) -> bool:
        """Whether it may name devices. Give it all of a file, before any goes to `mark_each`."""
        column = self._column(piece)
        if column and len(self._ids) < _IDS_TO_BE_SURE:
            self._learn(piece.columns[column][: 2 * _IDS_TO_BE_SURE])
        elif not column and self._chosen not in ("", "none") and len(piece.time):
            why = f"no column {excerpt(self._chosen)} (--device)"
            self._context.tally("row{s} that name no device", len(piece.time), why)
        return bool(column)

    def mark_each(self, pieces: Iterable[ParsedPiece]) -> Iterator[ParsedPiece]:
        return (self._marked(piece, self._column(piece)) for piece in pieces)

    def _column(self, piece: ParsedPiece) -> str:
        if self._chosen == "none" or not len(piece.time):
            return ""
        if self._chosen:
            return next((name for name in piece.columns if name.lower() == self._chosen), "")
        for name in _named_like_ids(tuple(piece.columns)):
            values = piece.columns[name]
            if isinstance(values, list) or (
                _ID.fullmatch(name) and name not in piece.units and _whole(values)
            ):
                return name
        return ""

    def _learn(self, values: Values) -> None:
        ids = list(filter(None, _ids(values)))
        self._ids.update(ids)
        self._rows += len(ids)
        if isinstance(values, list) or (np.abs(np.diff(values, prepend=self._last) - 1) > 0).any():
            self._counts_up = False
        else:
            self._last = values[-1]

    def _marked(self, piece: ParsedPiece, column: str) -> ParsedPiece:
        if not column:
            return piece
        if not self._chosen and len(self._ids) > 0.9 * self._rows:
            # No id has come twice yet. Joining two trackers is the worse mistake, so wait longer.
            few, many = (16, limits.SENDERS) if coordinates(piece.columns) else (2, 16)
            if len(self._ids) > (few if self._counts_up else many):
                self._context.guesses["device"] = "none"
                self._context.note(
                    f"{excerpt(column)} differs in each row, so it names no device "
                    "(--device picks a column)."
                )
                return piece
        self._context.guesses["device"] = column
        self._context.note(f"{excerpt(column)} tells devices apart (--device none joins them).")
        for other in () if self._chosen else _named_like_ids(tuple(piece.columns)):
            if other != column and isinstance(piece.columns[other], list):
                self._context.note(f"If {excerpt(other)} does so better, pick it with --device.")
        return replace(piece, id_column=column)


def by_device(piece: ParsedPiece) -> Iterator[ParsedPiece]:
    """The rows of one device at a time, in their order, and named in their provenance."""
    if not piece.id_column or not len(piece.time):
        yield piece
        return
    ids = np.array(_ids(piece.columns[piece.id_column]), object)
    if np.count_nonzero(ids[1:] != ids[:-1]) > _TURNS_KEPT:
        ids = ids[order := np.argsort(ids, kind="stable")]
        piece = take(piece, order)
    starts = [0, *(np.flatnonzero(ids[1:] != ids[:-1]) + 1).tolist()]
    sender, met = piece.provenance.device, set()
    for start, end in zip(starts, [*starts[1:], len(ids)], strict=True):
        name = ids[start]
        device = f"{name} ({sender})" if name and sender else name or sender
        yield replace(
            take(piece, slice(start, end)),
            provenance=Provenance(device=device[: limits.NAME_CHARS]),
            restarted=piece.restarted and name not in met,
        )
        met.add(name)


def rows_of_each(piece: ParsedPiece) -> Iterable[tuple[str, slice | list[int]]]:
    """Each device's id, and which rows are its."""
    if not piece.id_column:
        return [("", slice(None))] if len(piece.time) else []
    rows: dict[str, list[int]] = {}
    for row, name in enumerate(_ids(piece.columns[piece.id_column])):
        rows.setdefault(name, []).append(row)
    return rows.items()


@lru_cache(maxsize=256)
def _named_like_ids(names: tuple[str, ...]) -> list[str]:
    """The likeliest first."""
    has_values = any("value" in name.lower() for name in names)
    if_text = _ID_IF_TEXT + _ID_OF_A_VALUE * has_values
    return [*filter(_ID.fullmatch, names), *(n for n in names if n.lower() in if_text)]


def _whole(values: Floats) -> bool:
    known = values[np.isfinite(values)]
    return bool(len(known)) and bool((known == np.rint(known)).all())


def _ids(values: Values) -> list[str]:
    if isinstance(values, list):
        return [text or "" for text in values]
    return [f"{value:.16g}" if value == value else "" for value in values.tolist()]
