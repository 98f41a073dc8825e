"""A list of claims as rows, and what happens to it as events."""

import asyncio
from collections.abc import AsyncIterator
from typing import Any

from live_objects import Agreed, Column, Event
from plugins.claim.holdings import Request, tidy, words_for

COLUMNS = (
    Column("Item"),
    Column("Holder", "member"),
    Column("State", "choice", choices=("free", "claimed", "done")),
)
EVENT_KINDS = {
    "take": "Claimed",
    "seize": "Taken over",
    "release": "Released",
    "finish": "Finished",
    "reopen": "Reopened",
}


async def agreed_events(order: Agreed[Request, Any], follow: bool) -> AsyncIterator[list[Event]]:
    """Each request that changed something. One that a takeover undoes is withdrawn."""
    told: dict[str, Event] = {}
    changed = asyncio.Event()
    stop = order.subscribe(changed.set)
    try:
        while True:
            changed.clear()
            now = {
                request.id: Event(
                    request.id,
                    step.time,
                    request.verb,
                    f"{step.member.name} {words_for(request)}",
                    tidy(request.name),
                )
                for step in order.steps
                if step.changed and (request := step.command)
            }
            news = [each._replace(kind="withdrawn") for key, each in told.items() if key not in now]
            news += [each for key, each in now.items() if key not in told]
            told = now
            if news:
                yield news
            if not follow:
                return
            await changed.wait()
    finally:
        stop()
