"""What is marked on the time bar, and how each kind of mark looks."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from live_objects import Event, Past, wording
from ui import limits
from ui.context import WindowContext

_ALARMS = {"critical", "warning", "match", "worse", "lapse"}
# Each has a row of its own, so that they differ by more than colour.
LANES = {"Alarm": "danger", "Message": "link", "Note": "good", "Outage": "quiet"}


class Mark(NamedTuple):
    time: float
    lane: str
    text: str
    end: float | None = None

    @property
    def words(self) -> str:
        return f"{wording.local_time(self.time):%H:%M:%S}  {self.text}"


async def gather(context: WindowContext, past: Past, subjects: Sequence[str]) -> list[Mark]:
    """In order of time. An alarm counts wherever its tile is, as its banner did."""
    kinds = {key: context.team.plugins.type(info.type) for key, info in context.objects.items()}
    watchful = [key for key, kind in kinds.items() if kind and kind.always_open]
    events: dict[str, list[Event]] = defaultdict(list)
    for source, event in await past.marks(list(dict.fromkeys([*subjects, *watchful]))):
        if event.kind in _ALARMS or source in subjects:
            events[source].append(event)
    marks = [
        _mark(title, event)
        for source, found in events.items()
        for title in [context.title(source)]
        for event in found[-limits.MARKS_PER_OBJECT :]
    ]
    for outage in await past.outages():
        how_long = f" for {wording.duration(outage.end - outage.start)}" if outage.end else ""
        text = f"Outage: {outage.member.name} was out of reach{how_long}"
        marks.append(Mark(outage.start, "Outage", text, outage.end or context.team.clock.now()))
    return sorted(marks, key=lambda mark: mark.time)


def _mark(source: str, event: Event) -> Mark:
    kind = "Alarm" if event.kind in _ALARMS else event.kind[:24].capitalize()
    lane = "Message" if kind == "Notice" else kind if kind in LANES else "Note"
    text = f"{kind} in “{source}”: {event.text[: limits.MARK_CHARS]}"
    return Mark(event.time, lane, wording.shortened(text, limits.MARK_CHARS))
