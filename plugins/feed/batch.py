"""Some rows of one sender and one run, as they are stored and sent: an array a column."""

from collections.abc import Hashable

import msgspec


class Numbers(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """Floats, without loss, in whichever form is smallest.

    With `decimals` set, `data` holds signed steps of `width` bytes, and the values are their
    running sum from `first`, over 10**decimals. Otherwise it holds floats of `width` bytes.
    `present` has a bit for each row, or is empty when no value is missing.
    """

    width: int
    data: bytes
    decimals: int | None = None
    first: int = 0
    present: bytes = b""


class Column(msgspec.Struct, array_like=True, frozen=True, gc=False):
    name: str
    unit: str
    numbers: Numbers | None = None
    texts: list[str | None] | None = None


class Batch(msgspec.Struct, array_like=True, frozen=True):
    rows: int
    time: Numbers
    columns: list[Column]
    relative: bool
    live: bool  # measured just now, so it goes stale; a recording never does
    device: str = ""
    run: str | None = None  # None in batches stored before runs were, which `runs` tells apart
    clocked: bool = False  # the times were read from the writer's own wall clock
    cursor: bytes = b""  # how far its source had got, so that it can go on from there

    def shape(self) -> Hashable:
        """What batches must have in common to be unpacked together."""
        columns = tuple([(each.name, each.unit, each.numbers is None) for each in self.columns])
        return columns, self.device, self.run, self.relative, self.live, self.clocked
