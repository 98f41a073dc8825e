"""A feed's readings in a board's file: a recording, which names no member."""

from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import suppress
from dataclasses import replace

import msgspec

from live_objects import LimitExceeded, Provenance, Series
from plugins.feed.batch import Batch
from plugins.feed.packing import pack, unpack

_MOST_BYTES = 64 << 20


async def as_recording(rows: AsyncIterator[Series]) -> AsyncGenerator[Series, None]:
    members: dict[str, int] = {}
    async for series in rows:
        was = series.provenance
        number = members.setdefault(was.member, len(members) + 1)
        # They all arrive as one member's, and two senders' rows must not be joined.
        device = was.device if number == 1 else f"{was.device or 'Sender'} {number}"
        yield replace(series, provenance=Provenance("", device, was.run, was.taken))


async def carried(rows: AsyncIterator[Series]) -> list[bytes]:
    found, size = [], 0
    async for series in as_recording(rows):
        for batch in pack(series, live=False):
            found.append(msgspec.msgpack.encode(batch))
            size += len(found[-1])
        if size > _MOST_BYTES:
            raise LimitExceeded(f"It has over {_MOST_BYTES >> 20} MB of readings.")
    return found


def arrived(logs: list[object]) -> Iterator[Series]:
    for each in logs:
        if isinstance(each, bytes):
            with suppress(msgspec.DecodeError):
                yield from unpack([msgspec.msgpack.decode(each, type=Batch)])
