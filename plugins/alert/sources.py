"""Raises an alert for each new event of each wired object. Every editor's peer is ready to."""

from __future__ import annotations

import asyncio
import logging
from contextlib import aclosing, suppress
from typing import TYPE_CHECKING

from live_objects import Change, Event, MusterError
from plugins.alert import limits

if TYPE_CHECKING:
    from plugins.alert.model import Alerts

log = logging.getLogger(__name__)

_RETRY_S = 10.0


async def follow_wires(alerts: Alerts) -> None:
    following: dict[str, asyncio.Task[None]] = {}
    changed, wired_here = asyncio.Event(), False

    def hear(change: Change) -> None:
        nonlocal wired_here
        if change.part == "wires":
            wired_here |= change.local
            changed.set()

    stops = [
        alerts.subscribe(hear),
        alerts.team.subscribe(lambda topic: changed.set() if topic != "saving" else None),
    ]
    try:
        async with asyncio.TaskGroup() as tasks:
            while True:
                changed.clear()
                wires = alerts.wires if alerts.writable and not alerts.trashed else []
                wanted = [wire.source for wire in wires[: limits.SOURCES]]
                for source in following.keys() - set(wanted):
                    following.pop(source).cancel()
                    alerts.bookmarks.keep_only(wanted)
                for source in wanted:
                    if source not in following:
                        following[source] = tasks.create_task(_follow(alerts, source, wired_here))
                wired_here = False
                await changed.wait()
    finally:
        for stop in stops:
            stop()


async def _follow(alerts: Alerts, source_id: str, wired_here: bool) -> None:
    try:
        while True:
            # This laptop may lack the source's plugin, or room on its disk. Teammates carry on.
            with suppress(MusterError):
                return await _act_on_events(alerts, source_id, wired_here)
            await asyncio.sleep(_RETRY_S)
    except Exception:
        log.exception("%s stopped listening to an object that failed", alerts.name)


async def _act_on_events(alerts: Alerts, source_id: str, wired_here: bool) -> None:
    source = await alerts.team.get(source_id, timeout=None)
    if wired_here:
        await alerts.bookmarks.place(source, "events")
    withdrawn: set[str] = set()

    def is_due(event: Event) -> bool:
        if event.kind != "withdrawn":
            return alerts._is_new(source_id, event)
        withdrawn.add(key := alerts._key(source_id, event))
        alert = alerts._ledger.counted_on(key)
        # A true alarm may have been counted on a false one, which must then stand for it.
        return alert is not None and not alert.closed and {alert.id, *alert._repeats} <= withdrawn

    async with aclosing(alerts.bookmarks.follow(source, "events")) as batches:
        async for events in batches:
            if any(map(is_due, events)):
                await alerts.my_turn()
            for event in filter(is_due, events):
                alerts._act_on(source_id, event)
