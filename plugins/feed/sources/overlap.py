"""The dated rows that this member has published to a feed, which another file may hold again.

Elapsed times repeat from one run to the next, so equal rows there prove nothing. A row is known by
a 64-bit fingerprint of its device, its time and its cells with their names and units.
"""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray

from live_objects import Series
from plugins.feed.model import Feed
from plugins.feed.packing import unpack
from plugins.feed.reading.piece import ParsedPiece
from plugins.feed.rows import present, take

_Prints = NDArray[np.uint64]


class Overlap:
    def __init__(self, prints: Sequence[_Prints] = ()) -> None:
        held = np.concatenate([np.empty(0, np.uint64), *prints])
        self._prints, self._left = np.unique(held, return_counts=True)

    @classmethod
    async def of(cls, feed: Feed, first: float, last: float) -> Self:
        """Only rows within these times, the file's, are kept."""
        if first > last:
            return cls()
        prints, me = [], feed.team.me
        async for records in feed.samples.read():
            mine = (record.value for record in records if record.member == me)
            for series in unpack(each for each in mine if not (each.relative or each.clocked)):
                if (within := (series.time >= first) & (series.time <= last)).any():
                    prints.append(_fingerprints(series)[within])
        return await feed.offload(cls, prints) if prints else cls()

    def __bool__(self) -> bool:
        return bool(len(self._prints))

    def lacking(self, piece: ParsedPiece) -> ParsedPiece:
        """One device's rows, less those that the feed has. Each of those stands for only one."""
        if not self or not piece.dated:
            return piece
        prints = _fingerprints(piece)
        order = np.argsort(prints, kind="stable")
        prints = prints[order]
        earlier_twins = np.arange(len(prints)) - np.searchsorted(prints, prints)
        at = np.minimum(np.searchsorted(self._prints, prints), len(self._prints) - 1)
        held = (self._prints[at] == prints) & (earlier_twins < self._left[at])
        np.subtract.at(self._left, at[held], 1)
        return take(piece, np.sort(order[~held])) if held.any() else piece


def _fingerprints(series: Series) -> _Prints:
    prints = _mixed((series.time + 0.0).view(np.uint64), series.provenance.device)
    for name, values in series.columns.items():
        if isinstance(values, list):
            bits = np.array([hash(text) for text in values], np.int64).view(np.uint64)
        else:
            bits = (values + 0.0).view(np.uint64)  # which makes -0 and 0 one
        prints += _mixed(bits, (name, series.units.get(name, ""))) * present(values)
    return prints


def _mixed(bits: _Prints, salt: object) -> _Prints:
    """SplitMix64's finaliser, so that cells can be summed in any order of columns."""
    bits = bits ^ np.uint64(hash((salt,)) % 2**64)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))
