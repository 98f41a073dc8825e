"""What check-ins store, and the countdowns that follow from that and their wired rows."""

from functools import cached_property

from live_objects import (
    Events,
    LiveObject,
    Log,
    Map,
    NotFound,
    Signal,
)
from plugins.map.assignments import UNIT
from plugins.radio import limits
from plugins.radio.calls import unit_key
from plugins.radio.inputs import Inputs
from plugins.radio.units import (
    Assignment,
    Move,
    Trip,
    Unit,
    assignments_in,
    column_among,
    heard_in,
    holds_calls,
    trips_in,
    units_of,
)


class Countdowns(LiveObject):
    moves = Log(Move)
    overdue = Events()
    roles = Map()  # its keys say what each wired column has been read as

    def opened(self) -> None:
        self.changed: Signal[[]] = Signal()
        """Also tells of its wired rows, which `subscribe` does not."""
        self._inputs = Inputs(self, self.roles, self.outdate)
        self.subscribe(lambda _: self.outdate())
        self.hold(self.team.clock.subscribe(self.outdate))

    async def ready(self) -> None:
        """Wait until its wired rows have been read."""
        await self._inputs.ready()

    def outdate(self) -> None:
        for name in ("trips", "assignments", "by_key"):
            vars(self).pop(name, None)
        self.changed.notify()

    @property
    def units(self) -> list[Unit]:
        """Those that are out come first."""
        return list(self.by_key.values())

    def unit(self, name: str) -> Unit:
        if (found := self.by_key.get(unit_key(name))) is None:
            raise NotFound(f"{self.name} has no unit called “{name}”.")
        return found

    def note_roles(self) -> None:
        """They are only ever added, so that laptops with unlike tables do not take turns."""
        if roles := [role for held in self._inputs.held.values() for role in held.unnoted_roles()]:
            with self.beyond_undo():
                for role in roles:
                    self.roles[role] = True

    @property
    def blind_spots(self) -> list[str]:
        """What it needs and cannot read."""
        found, held = self._inputs.troubles, self._inputs.held.values()
        if self.trips and self.inputs_whole and not any(column_among(h, UNIT) for h in held):
            found.append("No table of units is wired to it.")
        return found

    @property
    def troubles(self) -> list[str]:
        """Why it may miss an alarm, or raise a false one."""
        found, held = self.blind_spots, self._inputs.held.values()
        if self.units and self.inputs_whole and not any(map(holds_calls, held)):
            found.append("Wire a radio log in, or no call can reset a countdown.")
        if any(each.out and each.segment and not each.unit for each in self.assignments):
            found.append("An assignment is out with no unit, so nobody is waited for.")
        if sum(each.since is not None for each in self.units) > limits.UNITS:
            found.append(f"Only the first {limits.UNITS} units that are out raise alarms.")
        return found

    @property
    def inputs_whole(self) -> bool:
        return self._inputs.whole

    @cached_property
    def trips(self) -> dict[str, Trip]:
        return trips_in(self.moves)

    @cached_property
    def assignments(self) -> list[Assignment]:
        held = self._inputs.held.items()
        return [each for source, rows in held for each in assignments_in(rows, source)]

    @cached_property
    def by_key(self) -> dict[str, Unit]:
        calls = (call for held in self._inputs.held.values() for call in heard_in(held))
        return units_of(self.assignments, calls, self.trips, self.team.clock.now())
