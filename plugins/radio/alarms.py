"""What every editor's laptop does about check-ins: note who goes out, and raise what is overdue.

An alarm is named after the unit's trip and last call, so all laptops raise the same one. A call
that comes late withdraws it. If that call is then corrected away, it is raised under a new name.
"""

import asyncio
from contextlib import suppress
from hashlib import blake2b
from itertools import count, islice

from live_objects import Event, MusterError, wording
from plugins.radio import limits
from plugins.radio.countdowns import Countdowns
from plugins.radio.units import Move, Trip, Unit

_SLACK_S = 5.0  # between two laptops' reckonings of one moment
_ROWS_NOTED = 50  # of one trip


class Alarms:
    def __init__(self, owner: Countdowns) -> None:
        self._owner, self._team = owner, owner.team
        self._withdrawn: set[str] = set()
        self._changed = asyncio.Event()

    async def run(self) -> None:
        owner = self._owner
        owner.hold(owner.changed.add(self._changed.set))
        owner.hold(self._team.subscribe(lambda _: self._changed.set()))
        await self._learn(follow=False)
        owner.spawn(self._learn(follow=True))
        timer, planned = None, list[Event]()
        while True:
            self._changed.clear()
            await owner.ready()
            if owner.writable and not owner.trashed:
                with suppress(MusterError):  # then it is left to a teammate
                    owner.note_roles()
                await self.review()
            if (plan := self._plan()) != planned:
                planned = plan
                if timer:
                    timer.cancel()
                timer = owner.spawn(owner.overdue.schedule(owner, self._plan))
            await self._changed.wait()

    async def review(self) -> None:
        owner = self._owner
        if not (self._moves() or self._refuted()):
            return
        # A teammate's move or alarm may have got here before the rows that explain it.
        if self._team.peers:
            await self._team.caught_up()
            await owner.my_turn()
        with suppress(MusterError):  # then it is left to a teammate
            if moves := self._moves():
                for move in moves:
                    owner.moves.append(move)
                owner.moves.commit()
                owner.outdate()
            for event in self._refuted():
                owner.overdue.add(event._replace(kind="withdrawn", id=_planned_id(event)))

    async def _learn(self, follow: bool) -> None:
        async for events in self._owner.overdue.read(follow):
            self._withdrawn.update(_planned_id(e) for e in events if e.kind == "withdrawn")
            self._changed.set()

    def _watched(self) -> dict[str, Unit]:
        out = (pair for pair in self._owner.by_key.items() if pair[1].since is not None)
        return dict(islice(out, limits.UNITS))

    def _moves(self) -> list[Move]:
        trips, out, me = self._owner.trips, self._watched(), self._team.me.id
        gone = list[Move]()
        for key, unit in out.items():
            if (trip := trips.get(key, Trip())).back is not None:
                trip = Trip(trip.number + 1)
            noted = {row for member, row in trip.seen if member == me}
            unnoted = islice(
                (r for r in unit.rows if r not in noted), max(0, _ROWS_NOTED - len(noted))
            )
            gone += (Move(key, trip.number, True, row) for row in unnoted)
        # A laptop that never saw it out may only lack the row, and would restart its countdown.
        back = (
            Move(key, trip.number, False)
            for key, trip in trips.items()
            if trip.back is None
            and key not in out
            and self._owner.inputs_whole
            and any(member == me for member, _ in trip.seen)
        )
        return [*gone, *back]

    def _plan(self) -> list[Event]:
        events = []
        for key, unit in self._watched().items():
            trip = self._owner.trips.get(key, Trip())
            if trip.back is None and unit.due is not None:
                call = unit.call if (unit.heard or 0) >= trip.since else ""
                named = f"{key}/{trip.number}/{call}".encode(errors="replace")
                stem = blake2b(named, digest_size=10).hexdigest()
                turn = next(n for n in count() if f"{stem}.{n}" not in self._withdrawn)
                events.append(Event(f"{stem}.{turn}", unit.due, "overdue", _words(unit), unit.name))
        return events

    def _refuted(self) -> list[Event]:
        if not self._owner.inputs_whole:
            return []
        due, now = {each.id: each.time for each in self._plan()}, self._team.clock.now()
        return [
            event
            for event in self._owner.overdue
            if (time := due.get(_planned_id(event))) is None
            or time > max(event.time, now) + _SLACK_S  # it was given longer
        ]


def _planned_id(event: Event) -> str:
    return event.id.partition("#")[0]


def _words(unit: Unit) -> str:
    where = f" in {unit.segment}" if unit.segment else ""
    if unit.heard is not None and unit.heard >= (unit.since or 0):
        last = f"Last heard at {wording.local_time(unit.heard):%H:%M %Z}"
    else:
        last = f"Not heard since it went out at {wording.local_time(unit.since or 0):%H:%M %Z}"
    return f"{unit.name} is overdue{where}. {last}"
