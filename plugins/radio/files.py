"""Radio logs and check-ins as text, as CSV and on paper."""

from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import aclosing

from live_objects import Page, csv_text, wording
from plugins.radio.calls import Call
from plugins.radio.checkins import CheckIns
from plugins.radio.log import RadioLog
from plugins.radio.units import Unit

FILTER = "unit"
"""The tile's setting that holds its filter."""
_LOG_HEADINGS = "heard,from,to,message,logged,member,id,corrects,stands,note,member_id"
_UNIT_HEADINGS = "unit,state,segment,every_s,out_since,last_heard,due,overdue"


def log_lines(log: RadioLog) -> dict[str, str]:
    return {each.id: each.line for each in log.entries}


def log_rows(log: RadioLog) -> dict[str, Sequence[object]]:
    def row(call: Call) -> Sequence[object]:
        heard, logged = wording.local_time(call.heard), wording.local_time(call.logged)
        said = [heard, call.sender, call.to, call.text, logged, call.member.name, call.id]
        corrects = call.first if call.first != call.id else ""
        return [*said, corrects, call.stands, call.note, call.member.id]

    return {"": _LOG_HEADINGS.split(",")} | {each.id: row(each) for each in log.entries}


def draw_log(log: RadioLog, page: Page) -> str:
    unit = str(page.settings.get(FILTER) or "")
    only = page.note(f"Only calls from or to {unit}.") if unit else ""
    if not (entries := log.of_unit(unit) if unit else log.entries):
        return only + page.note("No call has been logged.")
    rows = [
        (
            f"{wording.local_time(each.heard):%Y-%m-%d %H:%M:%S %Z}",
            each.sender,
            each.to,
            f"[{each.note}] " * bool(each.note) + each.text,
            f"{each.member.name}, {wording.local_time(each.logged):%d %b %H:%M}",
        )
        for each in entries
    ]
    return only + page.table([("Heard", "From", "To", "Message", "Logged"), *rows])


async def draw_checkins(checkins: CheckIns, page: Page) -> str:
    await checkins.ready()
    notes = "".join(map(page.note, checkins.troubles))
    if not checkins.units:
        return notes + page.note("No unit has an assignment.")
    now = checkins.team.clock.now()
    rows = [
        (
            each.name,
            _state(each, now),
            each.segment,
            wording.duration(each.every_s),
            *(wording.moment(time) if time else "" for time in (each.heard, each.due)),
        )
        for each in checkins.units
    ]
    return page.table([("Unit", "State", "Segment", "Every", "Last heard", "Due"), *rows]) + notes


def write_checkins_text(checkins: CheckIns, follow: bool) -> AsyncIterator[bytes]:
    def line(unit: Unit, now: float) -> str:
        parts = [
            f"{unit.name}: {_state(unit, now)}" + f" ({unit.segment})" * bool(unit.segment),
            f"last heard {wording.moment(unit.heard)}" if unit.heard else "not heard",
            f"due {wording.moment(unit.due)}" if unit.due else "",
        ]
        return "  ".join(filter(None, parts)) + "\n"

    return _write(checkins, follow, "", line)


def write_checkins_csv(checkins: CheckIns, follow: bool) -> AsyncIterator[bytes]:
    def line(unit: Unit, now: float) -> str:
        times = [time and wording.local_time(time) for time in (unit.since, unit.heard, unit.due)]
        row = [unit.name, unit.state, unit.segment, unit.every_s, *times, unit.is_overdue(now)]
        return csv_text([row])

    return _write(checkins, follow, f"{_UNIT_HEADINGS}\n", line)


def _state(unit: Unit, now: float) -> str:
    return f"{unit.state}, OVERDUE" if unit.is_overdue(now) else unit.state


async def _write(
    checkins: CheckIns, follow: bool, heading: str, line: Callable[[Unit, float], str]
) -> AsyncIterator[bytes]:
    """Followed, a unit is written again as it changes."""
    written: list[str] = []
    async with aclosing(checkins.read("rows", follow)) as batches:
        async for _ in batches:
            lines = [heading, *(line(each, checkins.team.clock.now()) for each in checkins.units)]
            yield "".join(each for each in lines if each not in written).encode()
            written = lines
