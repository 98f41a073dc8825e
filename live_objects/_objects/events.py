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
from live_objects._time.memory import DRIFT_S

from .object import LiveObject
from .ports import Event, offers

_LOOK_S = 1.0  # the loop's timers stand still while a laptop sleeps, and its clock can be put right
_WITHDRAWN = "withdrawn"


class _Raised(Packed, frozen=True):
    id: str
    time: float
    kind: str
    text: str
    subject: str
    early: bool = False
    """Of a withdrawal: the event came before its time, and is to be raised again."""


class Events(Part):
    """A log of events, which is also its object's "events" port. Of one id, only the first counts.

    With `role="viewer"`, a viewer's laptop raises them too, should it be the only one that is on.
    """

    def __init__(self, *, role: Literal["editor", "viewer"] = "editor") -> None:
        self._log = Log(_Raised, role=role)

    def add(self, event: Event) -> None:
        """Raise an event, unless its id is spent. The kind "withdrawn" takes one back for good."""
        key = self._current_id(event.id)
        if key not in self._withdrawn and (event.kind == _WITHDRAWN or key not in self._raised):
            self._write(_Raised(key, event.time, event.kind, event.text, event.subject))

    def __iter__(self) -> Iterator[Event]:
        """Those that stand. The port also tells of withdrawals."""
        return (event for event in _firsts(self._log, set()) if event.id not in self._withdrawn)

    async def read(self, follow: bool) -> AsyncIterator[list[Event]]:
        seen: set[tuple[str, bool]] = set()
        async for records in self._log.read(follow=follow):
            if events := _firsts(records, seen):
                yield events

    async def schedule(self, obj: LiveObject, plan: Callable[[], Iterable[Event]]) -> None:
        """Raise each event of `plan()` when the team's clock reaches its time. Await it in `run`.

        The plan is asked for again whenever `obj` changes. An event whose time passed while every
        laptop was off is raised late, with that time. One that a wrong clock raised early is
        withdrawn once that clock is put right, and raised again when it is due.
        """
        clock, changed = obj.team.clock, asyncio.Event()

        def waiting() -> list[Event]:
            return sorted((e for e in plan() if not self._is_spent(e.id)), key=lambda e: e.time)

        def early() -> list[Event]:
            return [event for event in plan() if self._came_early(event, clock.now())]

        def due() -> list[Event]:
            return [event for event in waiting() if event.time <= clock.now()]

        with ExitStack() as stack:
            stack.callback(obj.subscribe(lambda _: changed.set()))
            stack.callback(obj.team.subscribe(lambda _: changed.set()))
            stack.callback(clock.subscribe(changed.set))
            while True:
                left_s = next((event.time - clock.now() for event in waiting()), None)
                if (left_s is None or left_s > 0) and not early():
                    await wait_for_event(changed, left_s and min(max(left_s, 0.001), _LOOK_S))
                    continue
                if early():  # a teammate who has just come in reach may have raised it on time
                    await obj.team.caught_up(obj)
                await obj.my_turn()
                with suppress(NotAllowed):  # a teammate who may write will raise it
                    for event in early() if not obj.trashed else ():
                        key = self._current_id(event.id)
                        self._write(_Raised(key, clock.now(), _WITHDRAWN, event.text, "", True))
                    for event in due() if not obj.trashed else ():
                        self.add(event)
                await wait_for_event(changed, _LOOK_S if due() or early() else 0)

    def _current_id(self, planned: str) -> str:
        """Rules and alerts never revive a withdrawn id, so each new raising takes the next."""
        key, count = planned, 1
        while key in self._early:
            count += 1
            key = f"{planned}#{count}"
        return key

    def _is_spent(self, planned: str) -> bool:
        key = self._current_id(planned)
        return key in self._raised or key in self._withdrawn

    def _came_early(self, planned: Event, now: float) -> bool:
        """Whether every laptop that raised it did so too soon, by its corrected record's time.

        This laptop's `now` proves nothing alone, as it may be the clock that is wrong.
        """
        key = self._current_id(planned.id)
        if key in self._withdrawn or key not in self._raised:
            return False
        return all(
            record.time < min(record.value.time, planned.time) - DRIFT_S
            # A past moment that the plan has moved, as a countdown's hold does, is not due again.
            and (planned.time > now or abs(planned.time - record.value.time) <= DRIFT_S)
            for record in self._raised[key]
        )

    def _write(self, raised: _Raised) -> None:
        self._log.append(raised)
        self._log.commit()

    def _learn(self, records: Iterable[Record[_Raised]]) -> None:
        for record in records:
            if (raised := record.value).kind != _WITHDRAWN:
                self._raised.setdefault(raised.id, []).append(record)
                continue
            self._withdrawn.add(raised.id)
            if raised.early:
                self._early.add(raised.id)

    def _start(self) -> None:
        self._log = self._log._bind(self._name, self._binding)
        self._raised: dict[str, list[Record[_Raised]]] = {}
        self._withdrawn: set[str] = set()
        self._early: set[str] = set()
        self._learn(self._log)
        self._log.subscribe(self._learn)

    def __set_name__(self, owner: type, name: str) -> None:
        super().__set_name__(owner, name)

        @offers("events")
        def port(self: LiveObject, follow: bool) -> AsyncIterator[list[Event]]:
            events: Events = getattr(self, name)
            return events.read(follow)

        setattr(owner, f"_read_{name}", port)


def _firsts(records: Iterable[Record[_Raised]], seen: set[tuple[str, bool]]) -> list[Event]:
    """Laptops that could not hear one another have each raised, or withdrawn, the same event."""
    events = []
    for record in records:
        raised = record.value
        key = raised.id, raised.kind == _WITHDRAWN
        # A withdrawal can arrive before its event, which is then no news.
        if key not in seen and (raised.id, True) not in seen:
            seen.add(key)
            time = raised.time if math.isfinite(raised.time) else record.time
            events.append(
                Event(raised.id, time, raised.kind, raised.text, raised.subject, record.seen_s)
            )
    return events
