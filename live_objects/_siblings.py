"""Other processes on the same profile, such as a command beside an open window.

They are ordinary peers on the network. Watching the database as well keeps them in step when the
network cannot, and catches what a command wrote and left before anybody had met it.
"""

from __future__ import annotations

import asyncio
from contextlib import suppress
from functools import partial

from . import _limits as limits
from ._entries import Span
from ._errors import MusterError
from ._replica import Replica
from ._runs import Runs
from ._store import Store

INTERVAL_S = 0.5


async def keep_watching_profile(replica: Replica) -> None:
    while True:
        await asyncio.sleep(INTERVAL_S)
        with suppress(MusterError):  # the disk reports its own trouble
            await read_profile(replica)


async def read_profile(replica: Replica) -> None:
    written = await replica.disk.call(Store.written_elsewhere)
    if written is None:
        return
    membership = replica.membership
    membership.merge(await replica.disk.call(Store.roster), source=membership.me.id)
    spans = [
        Span(span.lane, span.writer, *run)
        for span in written
        for run in Runs([(span.first, span.last)]) - replica.holdings.of(span.lane, span.writer)
    ]
    while spans:
        read = partial(Store.read, spans=spans, budget=limits.BATCH_BYTES)
        entries, spans = await replica.disk.call(read)
        replica.add(entries, "profile")
