"""Raises an alert for each new event of each wired object. Every editor's peer is ready to.

It goes on in the trash, or tidying up a board would silence every rule.
"""

import asyncio
import logging
from collections.abc import Callable
from contextlib import aclosing, suppress
from functools import partial

from live_objects import Bookmarks, Change, Event, LiveObject, MusterError, Notice, Wire, wording
from plugins.alert import limits
from plugins.alert.ledger import AlertLedger, id_for, name_of

log = logging.getLogger(__name__)

_RETRY_S = 10.0


class Listener:
    def __init__(
        self,
        owner: LiveObject,
        ledger: AlertLedger,
        bookmarks: Bookmarks,
        act: Callable[[LiveObject, Event], None],
    ) -> None:
        """`act` raises or closes the alert for an event of a source."""
        self._owner, self._team, self._ledger = owner, owner.team, ledger
        self._bookmarks, self._act = bookmarks, act
        self._followed: set[str] = set()
        self._wired_here: set[str] = set()

    async def run(self) -> None:
        self._owner.hold(self._owner.subscribe(self._hear))
        await self._owner.follow_wires(self._follow, self._wanted)

    def _hear(self, change: Change) -> None:
        if change.part == "wires" and change.local:
            self._wired_here = {wire.source for wire in self._owner.wires} - self._followed

    def _wanted(self) -> list[Wire]:
        self._tell_of_surplus()
        wires = self._owner.wires[: limits.SOURCES] if self._owner.writable else []
        before, self._followed = self._followed, {wire.source for wire in wires}
        if before - self._followed:
            self._bookmarks.keep_only(self._followed)
        return wires

    def _tell_of_surplus(self) -> None:
        """Teammates who were apart can together wire in more than the limit."""
        key, surplus = f"{self._owner.id}/surplus", len(self._owner.wires) - limits.SOURCES
        if surplus > 0:
            text = f"{self._owner.name} cannot hear {wording.count(surplus, 'object')} wired to it"
            detail = f"It listens to {limits.SOURCES}. Move some to another Alerts."
            self._team.notices.post(Notice(key, self._owner.id, text, detail))
        else:
            self._team.notices.withdraw(key)

    async def _follow(self, wire: Wire) -> None:
        source_id, wired_here = wire.source, wire.source in self._wired_here
        self._wired_here.discard(source_id)
        try:
            while True:
                # This laptop may lack the source's plugin, or room on its disk. Teammates carry on.
                with suppress(MusterError):
                    return await self._act_on_events(wire, wired_here)
                await asyncio.sleep(_RETRY_S)
        except Exception:
            log.exception("%s stopped listening to an object that failed", self._owner.name)
            key, notices = f"{self._owner.id}/{source_id}/failed", self._team.notices
            text = f"{name_of(self._team, source_id)} failed, and raises no alerts"
            detail = "This laptop tries again when Muster is next started."
            dismiss = {"Dismiss": partial(notices.withdraw, key)}
            notices.post(Notice(key, source_id, text, detail, actions=dismiss))

    async def _is_replaced(self, wire: Wire) -> bool:
        others = (info.id for info in self._team.objects() if info.type == self._owner.type)
        return any([wire in (await self._team.get(key)).wires for key in others])

    async def _act_on_events(self, wire: Wire, wired_here: bool) -> None:
        source = await self._team.get(wire.source, timeout=None)
        if wired_here:
            await self._bookmarks.place(source, "events")
        withdrawn: set[str] = set()

        def is_due(event: Event) -> bool:
            key = id_for(source.id, event)
            if event.kind != "withdrawn":
                return key not in self._ledger.alerts and key not in self._ledger.folded
            withdrawn.add(key)
            alert = self._ledger.counted_on(key)
            # A true alarm may have been counted on a false one, which must then stand for it.
            return bool(alert and not alert.closed and {alert.id, *alert.repeated_by} <= withdrawn)

        async with aclosing(self._bookmarks.follow(source, "events")) as batches:
            async for events in batches:
                if any(map(is_due, events)):
                    await self._owner.my_turn()
                if self._owner.trashed and await self._is_replaced(wire):
                    self._owner.unwire(wire)
                    return
                for event in filter(is_due, events):
                    self._act(source, event)
