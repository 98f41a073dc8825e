"""Ticks on a checklist: their record, and how one is signed on the screen and on paper."""

from collections.abc import Iterable
from dataclasses import dataclass

from live_objects import Log, NotFound, Record, Team, wording
from plugins.document.lines import LAST_TIME, Tick


@dataclass
class Ticked:
    item: str
    done: bool
    time: float | None = None
    """As the tick has it, by which this record is found."""


class TickTimes:
    """A tick keeps the time that its laptop believed. Its record follows later corrections."""

    def __init__(self, log: Log[Ticked]) -> None:
        self._records: dict[tuple[str | None, float | None], Record[Ticked]] = {}
        self._learn(log)
        log.subscribe(self._learn)

    def corrected(self, tick: Tick | None) -> Tick | None:
        record = tick and self._records.get((tick.by, tick.time))
        if tick and record and 0 <= record.time < LAST_TIME:
            return tick._replace(time=record.time)
        return tick

    def _learn(self, records: Iterable[Record[Ticked]]) -> None:
        self._records |= {(each.member.id, each.value.time): each for each in records}


def describe_tick(team: Team, tick: Tick | None, dated: bool) -> str:
    """Who ticked and when, such as "Safety, 14:32". A tick of another day has its date."""
    if tick is None or tick.by is None or tick.time is None:
        return ""
    name = tick.name or _every_name(team, tick.by)
    when, now = map(wording.local_time, (tick.time, team.clock.now()))
    if dated:
        return f"{name}, {when:%Y-%m-%d %H:%M:%S %Z}"
    return f"{name}, {when:%H:%M}" if when.date() == now.date() else f"{name}, {when:%d %b %H:%M}"


def _every_name(team: Team, member_id: str) -> str:
    """An older tick does not say what its member was called then."""
    try:
        member = team.member(member_id)
    except NotFound:
        return "Someone"
    earlier = ", ".join(member.former_names)
    return f"{member.name} (earlier {earlier})" if earlier else member.name
