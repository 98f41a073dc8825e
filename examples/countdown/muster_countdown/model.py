import math
from dataclasses import dataclass, replace
from html import escape
from typing import Annotated

from msgspec import Meta

from live_objects import Event, Events, LiveObject, Log, Page, Record, wording

Seconds = Annotated[float, Meta(ge=-1e9, le=1e9)]
MOMENTS_S = {"minute": 60, "ten": 10, "zero": 0}
KINDS = {"go": "Counting", "hold": "Hold", "minute": "T−1 min", "ten": "T−10 s", "zero": "T-zero"}


@dataclass(frozen=True)
class Count:
    attempt: str = ""
    length_s: Seconds = 600
    left_s: Seconds = 600
    running: bool = False


class Countdown(
    LiveObject,
    type="countdown",
    icon="ph.timer",
    size=(320, 200),
    always_open=True,
    event_kinds=KINDS,
):
    """One count to T-zero for the whole team, with holds."""

    # A log, since a record's time is put right if its writer's clock turns out to be wrong.
    counts = Log(Count)
    events = Events(role="viewer")

    def opened(self) -> None:
        self.count = Count()
        self.last: Record[Count] | None = None
        self._take(list(self.counts))
        self.hold(self.counts.subscribe(self._take))

    async def run(self) -> None:
        await self.events.schedule(self, self._plan)

    @property
    def left_s(self) -> float:
        return self.count.left_s - (self.last.age_s if self.last and self.count.running else 0)

    def reading(self) -> str:
        left = math.ceil(self.left_s)
        return f"T{'−' if left > 0 else '+'}{wording.stopwatch(abs(left))}"

    def set(self, seconds: float) -> None:
        self._write(Count(self.new_id(), seconds, seconds), "set")

    def set_running(self, running: bool) -> None:
        if running != self.count.running:
            kind = "go" if running else "hold"
            self._write(replace(self.count, left_s=self.left_s, running=running), kind)
            text = f"{KINDS[kind]} at {self.reading()}"
            self.events.add(Event(self.new_id(), self.team.clock.now(), kind, text))

    def page(self, page: Page) -> str:
        lines = (page.text(f"{wording.moment(e.time)}: {e.text}") for e in self.events)
        return f"<h2>{escape(self.name)}: {self.reading()}</h2>{''.join(lines)}"

    def _write(self, count: Count, action: str) -> None:
        self.counts.append(count)
        self.record(action, left_s=count.left_s)
        self.counts.commit()

    def _take(self, records: list[Record[Count]]) -> None:
        for record in records:
            if self.last is None or record.order > self.last.order:
                self.count, self.last = record.value, record

    def _plan(self) -> list[Event]:
        if not (self.last and self.count.running):
            return []
        zero = self.last.time + self.count.left_s
        return [
            Event(f"{self.count.attempt}/{kind}", zero - before_s, kind, KINDS[kind])
            for kind, before_s in MOMENTS_S.items()
            if before_s <= self.count.length_s
        ]
