"""What objects are given: tasks, settings, events at set moments, writers and wording."""

import asyncio
import time
from typing import Annotated

import pytest
from msgspec import Meta

from live_objects import (
    Event,
    Events,
    LiveObject,
    Map,
    MusterError,
    Plugin,
    Value,
    Writer,
    csv_text,
    wording,
)


class Bell(LiveObject, type="bell", always_open=True):
    due = Value(Annotated[float, Meta(ge=0)] | None, default=None)
    loud = Value(bool, default=False, key="is loud")
    rung = Events(role="viewer")

    async def run(self):
        await self.rung.schedule(self, self.plan)

    def plan(self):
        return [Event(f"ring {self.due}", self.due, "ring", "Rang")] if self.due else []

    def opened(self):
        self.story = []
        self.hold(lambda: self.story.append("released"))


class Shop(LiveObject, type="shop"):
    """Its own names are those of services."""

    spawn = Map()
    hold = Map()


CSV = Writer.csv("shop", lambda shop: [("item", "n"), *sorted(shop.hold.items())])
LINES = Writer.rows("shop", "text", ".txt", lambda shop: dict(shop.hold))
pytestmark = pytest.mark.crew(3, plugins=[Plugin(types=[Bell, Shop], writers=[CSV, LINES])])


async def test_tasks_end_and_then_what_is_held_is_released(crew):
    bell, *_ = await crew.create(Bell)
    task = bell.spawn(asyncio.Event().wait())
    assert await bell.offload(divmod, 7, 2) == (3, 1)
    assert bell.new_id() != bell.new_id()
    assert bell.story == []
    await crew.stop(0)
    assert task.cancelled()
    assert bell.story == ["released"]


async def test_a_copy_from_history_holds_nothing(crew):
    bell, *_ = await crew.create(Bell)
    bell.loud = True
    await crew.settle()
    assert bell.at(bell.history()[-1]).story == ["released"]


async def test_a_value_is_checked_both_ways(crew):
    ours, theirs, _ = await crew.create(Bell)
    ours.loud = True
    for bad in (-1, "soon", float("inf"), object()):
        with pytest.raises(MusterError, match="due cannot be"):
            ours.due = bad
    ours.settings["due"] = ["nonsense"]
    await crew.settle()
    assert (theirs.loud, theirs.settings["is loud"], theirs.due) == (True, True, None)


@pytest.mark.crew(clock_offsets={1: 420})
async def test_an_event_is_raised_once_on_time_though_the_team_is_split(crew):
    bells = await crew.create(Bell)
    bells[0].due = due = crew[0].clock.now() + 10
    await crew.settle()
    crew.partition([0], [1, 2])
    await asyncio.sleep(9.8)
    assert not any(list(bell.rung) for bell in bells)
    await asyncio.sleep(0.5)
    assert all(list(bell.rung) for bell in bells)
    crew.heal()
    await crew.settle()
    for bell in bells:
        raised = [e async for batch in bell.read("events", follow=False) for e in batch]
        assert [(e.kind, e.time) for e in raised] == [("ring", due)]


async def test_a_lone_viewer_raises_late_what_fell_due_while_all_were_off(crew):
    await crew.join("viewer")
    bell, *_ = await crew.create(Bell)
    bell.due = due = crew[0].clock.now() + 30
    await crew.settle()
    for index in range(4):
        await crew.stop(index)
    await asyncio.sleep(60)
    bell = await (await crew.start(3)).get(bell.id)
    async with asyncio.timeout(30):
        assert [e.time for e in await anext(bell.read("events"))] == [due]


async def test_writers_follow_with_only_the_rows_that_changed(crew):
    shop, *_ = await crew.create(Shop)
    shop.hold.update({"=rope": "1", "tent": "2"})
    table, lines = CSV.write(shop, True), LINES.write(shop, True)
    assert await anext(table) == b"item,n\n'=rope,1\ntent,2\n"
    assert sorted((await anext(lines)).split()) == [b"1", b"2"]
    shop.hold["tent"] = "1"
    assert (await anext(table), await anext(lines)) == (b"tent,1\n", b"1\n")
    await table.aclose()
    await lines.aclose()


@pytest.mark.crew(clock_offsets={1: 420})
async def test_the_clock_says_how_sure_it_is_and_the_time_of_day_is_simulated(crew):
    await asyncio.sleep(300)
    assert time.time() == pytest.approx(crew[1].clock.now(), abs=0.1)
    assert 0 <= crew[1].clock.error_s < 0.1
    crew.partition([0, 2], [1])
    assert (await crew.restart(1)).clock.error_s is None


def test_cells():
    assert csv_text([[None, True, -2.5, "-2.5", "@a\r\nb"]]) == ',true,-2.5,-2.5,"\'@a\nb"\n'


def test_wording():
    seconds = (2.5, 100, 3600, 7530, 3e5)
    assert "|".join(map(wording.duration, seconds)) == "2.5 s|1 min 40 s|1 h|2 h 5 min|3 days"
    assert "|".join(map(wording.age, seconds)) == "2 s|1 min|1 h|2 h 5 min|3 days"
    assert (wording.spelled(100), wording.stopwatch(3723)) == ("100 seconds", "1:02:03")
    assert wording.listing("dcba") == "a, b and 2 others"
    assert [wording.file_size(n) for n in (1, 3400, 999_999)] == ["1 byte", "3.4 kB", "1 MB"]
    years = [wording.local_time(time).year for time in (float("nan"), -1e99, 1e99)]
    assert years in ([1970, 1970, 2999], [1970, 1970, 3000])
