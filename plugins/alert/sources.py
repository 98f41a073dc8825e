"""Raises an alert for each new event of each wired object. Every editor's peer is ready to.

It goes on in the trash, or tidying up a board would silence every rule.
"""

from __future__ import annotations

import asyncio
import logging
from contextlib import aclosing, suppress
from functools import partial
from typing import TYPE_CHECKING

from live_objects import Change, Event, MusterError, Notice, Wire
from plugins.alert import limits, wording
from plugins.alert.ledger import Alert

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
                wires = alerts.wires if alerts.writable else []
                wanted = [wire.source for wire in wires[: limits.SOURCES]]
                _tell_of_surplus(alerts)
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


def _tell_of_surplus(alerts: Alerts) -> None:
    """Teammates who were apart can together wire in more than the limit."""
    key, surplus = f"{alerts.id}/surplus", len(alerts.wires) - limits.SOURCES
    if surplus > 0:
        text = f"{alerts.name} cannot hear {wording.count(surplus, 'object')} wired to it"
        detail = f"It listens to {limits.SOURCES}. Move some to another Alerts."
        alerts.team.notices.post(Notice(key, alerts.id, text, detail))
    else:
        alerts.team.notices.withdraw(key)


async def _follow(alerts: Alerts, source_id: str, wired_here: bool) -> None:
    try:
        while True:
            # This laptop may lack the source's plugin, or room on its disk. Teammates carry on.
            with suppress(MusterError):
                return await _act_on_events(alerts, source_id, wired_here)
            await asyncio.sleep(_RETRY_S)
    except Exception:
        log.exception("%s stopped listening to an object that failed", alerts.name)
        key, notices = f"{alerts.id}/{source_id}/failed", alerts.team.notices
        text = f"{alerts.sender_name(Alert('', source=source_id))} failed, and raises no alerts"
        detail = "This laptop tries again when Muster is next started."
        dismiss = {"Dismiss": partial(notices.withdraw, key)}
        notices.post(Notice(key, source_id, text, detail, actions=dismiss))


async def _is_replaced(alerts: Alerts, wire: Wire) -> bool:
    others = (info.id for info in alerts.team.objects() if info.type == alerts.type)
    return any([wire in (await alerts.team.get(key)).wires for key in others])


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
            if alerts.trashed and await _is_replaced(alerts, wire := Wire(source_id, "events")):
                alerts.unwire(wire)
                return
            for event in filter(is_due, events):
                alerts._act_on(source_id, event)
