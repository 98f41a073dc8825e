"""A run of rows as it is stored and sent: one packed array a column. See `packing`."""

import msgspec


class Numbers(msgspec.Struct, array_like=True, frozen=True):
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


class Column(msgspec.Struct, array_like=True, frozen=True):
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
