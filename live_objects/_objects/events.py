"""Events that a type raises once for the whole team, now or at set moments."""

from __future__ import annotations

import asyncio
import math
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from typing import Literal

from live_objects._callbacks import wait_for_event
from live_objects._encoding import Packed
from live_objects._errors import NotAllowed
from live_objects._parts.log import Log, Record
from live_objects._parts.part import Part

from .object import LiveObject
from .ports import Event, offers

_LOOK_S = 1.0  # the loop's timers stand still while a laptop sleeps, and its clock can be put right


class _Raised(Packed, frozen=True):
    id: str
    time: float
    kind: str
    text: str
    subject: str


class Events(Part):
    """A log of events, which is also its object's "events" port. Of one id, only the first counts.

    With `role="viewer"`, a viewer's laptop raises them too, should it be the only one that is on.
    """

    def __init__(self, *, role: Literal["editor", "viewer"] = "editor") -> None:
        self._log = Log(_Raised, role=role)

    def add(self, event: Event) -> None:
        """Raise an event, unless one with its id has been raised."""
        if event.id not in self._ids:
            self._log.append(_Raised(event.id, event.time, event.kind, event.text, event.subject))
            self._log.commit()

    def __iter__(self) -> Iterator[Event]:
        return iter(_firsts(self._log, set()))

    async def read(self, follow: bool) -> AsyncIterator[list[Event]]:
        seen: set[str] = set()
        async for records in self._log.read(follow=follow):
            if events := _firsts(records, seen):
                yield events

    async def schedule(self, obj: LiveObject, plan: Callable[[], Iterable[Event]]) -> None:
        """Raise each event of `plan()` when the team's clock reaches its time. Await it in `run`.

        The plan is asked for again whenever `obj` changes. An event whose time passed while every
        laptop was off is raised late, with that time.
        """
        clock, changed = obj.team.clock, asyncio.Event()

        def waiting() -> list[Event]:
            return sorted((e for e in plan() if e.id not in self._ids), key=lambda e: e.time)

        def due() -> list[Event]:
            return [event for event in waiting() if event.time <= clock.now()]

        with ExitStack() as stack:
            stack.callback(obj.subscribe(lambda _: changed.set()))
            stack.callback(obj.team.subscribe(lambda _: changed.set()))
            while True:
                left_s = next((event.time - clock.now() for event in waiting()), None)
                if left_s is None or left_s > 0:
                    await wait_for_event(changed, left_s and min(max(left_s, 0.001), _LOOK_S))
                    continue
                await obj.my_turn()
                with suppress(NotAllowed):  # a teammate who may write will raise it
                    for event in due() if not obj.trashed else ():
                        self.add(event)
                await wait_for_event(changed, _LOOK_S if due() else 0)

    def _start(self) -> None:
        self._log = self._log._bind(self._name, self._binding)
        self._ids = {record.value.id for record in self._log}
        self._log.subscribe(lambda records: self._ids.update(each.value.id for each in records))

    def __set_name__(self, owner: type, name: str) -> None:
        super().__set_name__(owner, name)

        @offers("events")
        def port(self: LiveObject, follow: bool) -> AsyncIterator[list[Event]]:
            events: Events = getattr(self, name)
            return events.read(follow)

        setattr(owner, f"_read_{name}", port)


def _firsts(records: Iterable[Record[_Raised]], seen: set[str]) -> list[Event]:
    """Laptops that could not hear one another have each raised the same event."""
    events = []
    for record in records:
        if (raised := record.value).id not in seen:
            seen.add(raised.id)
            time = raised.time if math.isfinite(raised.time) else record.time
            events.append(
                Event(raised.id, time, raised.kind, raised.text, raised.subject, record.seen_s)
            )
    return events
