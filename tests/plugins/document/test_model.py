import asyncio
import gzip
import json
import time

import pytest

from live_objects import LimitExceeded, MusterError, NotFound
from live_objects.testing import SimulatedTeam
from plugins.document.limits import MAX_CHARACTERS
from plugins.document.markdown_reader import from_markdown
from plugins.document.model import Document
from tests.plugins.editing import shared
from tests.support.virtual import on_virtual_time


def outline(document):
    return [(line.text, line.style.kind, bool(line.style.tick)) for line in document.lines()]


@pytest.mark.parametrize("name", ["clownschool_flat", "seph-blog1"])
async def test_a_real_editing_trace_ends_in_its_exact_text_on_both_laptops(crew, corpus, name):
    trace = json.loads(gzip.decompress((corpus / f"traces/sequential/{name}.json.gz").read_bytes()))
    mine, theirs = await shared(crew, "document")
    for transaction in trace["txns"]:
        for position, deleted, inserted in transaction["patches"]:
            if deleted:
                mine.delete(position, deleted)
            if inserted:
                mine.insert(position, inserted)
    await crew.settle()
    assert mine.text == theirs.text == trace["endContent"]


async def test_positions_count_code_points(crew):
    plan = crew[0].create("document", "Plan")
    plan.insert(0, "😀Search the ridge")
    plan.delete(1, 7)
    plan.insert(1, "é")
    assert plan.text == "😀éthe ridge"


async def test_a_tick_records_who_and_when_and_is_an_event(crew):
    mine, theirs = await shared(crew, "document")
    mine.add_markdown("- [ ] Fuel\n- [ ] Igniter")
    await crew.settle()
    before = time.time()
    theirs.tick("Igniter")
    theirs.tick("Igniter")
    await crew.settle()
    fuel, igniter = mine.checklist()
    assert fuel.style.tick is None
    assert igniter.style.tick.by == crew[1].me.id
    assert before <= igniter.style.tick.time <= time.time()
    assert mine.describe_tick(igniter.style.tick).startswith(crew[1].me.name)
    mine.tick("Igniter", done=False)
    events = [event async for batch in mine.read("events", follow=False) for event in batch]
    assert sorted((event.kind, event.text) for event in events) == [
        ("tick", "Igniter"),
        ("untick", "Igniter"),
    ]
    with pytest.raises(NotFound, match="Valve"):
        mine.tick("Valve")


@pytest.mark.parametrize("above", ["", "Intro\n\n"])
async def test_a_tick_stays_with_its_item_when_lines_come_and_go(crew, above):
    plan = crew[0].create("document", "Plan")
    plan.add_markdown(above + "- [x] Fuel\n- [ ] Igniter")
    start = plan.text.index("Fuel")
    plan.insert(start, "Before\n")
    assert outline(plan)[-3:] == [
        ("Before", "text", False),
        ("Fuel", "task", True),
        ("Igniter", "task", False),
    ]
    plan.delete(start, len("Before\n"))
    plan.delete(start, len("Fuel\n"))
    assert outline(plan)[bool(above) :] == [("Igniter", "task", False)]


async def test_a_tick_merges_with_edits_made_out_of_reach(crew):
    mine, theirs = await shared(crew, "document")
    mine.add_markdown("# Go\n- [ ] Fuel\n- [ ] Igniter")
    await crew.settle()
    crew.partition([0], [1])
    mine.tick("Fuel")
    start = theirs.text.index("Fuel")
    theirs.insert(start + 4, " valve")
    theirs.indent(start, start)
    theirs.split_line(start)
    crew.heal()
    await crew.settle()
    assert mine.markdown == theirs.markdown == "# Go\n\n- [x] Fuel valve\n- [ ] Igniter\n"
    assert mine.checklist()[0].style.indent == 1


async def test_malformed_marks_from_a_teammate_read_as_plain_text(crew):
    mine, theirs = await shared(crew, "document")
    theirs.insert(0, "a\nb\nc")
    theirs.first_line["line"] = 7
    theirs.body.mark(1, 2, "line", {"kind": ["task"], "indent": 10**12, "start": "x"})
    theirs.body.mark(3, 4, "line", {"kind": "task"})
    theirs.body.mark(3, 4, "tick", {"by": "nobody", "time": 1e300})
    theirs.body.mark(0, 1, "link", b"bytes")
    await crew.settle()
    assert mine.markdown == "a\n\nb\n\n- [x] c\n"


async def test_refusals_change_nothing(crew):
    plan = crew[0].create("document", "Plan")
    plan.insert(0, "ab\ncd")
    with pytest.raises(LimitExceeded, match="4,000,000"):
        plan.insert(0, "x" * MAX_CHARACTERS)
    with pytest.raises(MusterError, match="heading1"):
        plan.add_line("x", "title")
    with pytest.raises(MusterError, match="bold"):
        plan.set_style(0, 1, "blink")
    for refused in (lambda: plan.insert(9, "x\n"), lambda: plan.delete(3, 9)):
        with pytest.raises(IndexError):
            refused()
    assert plan.text == "ab\ncd"


@on_virtual_time
async def test_a_ticks_time_follows_a_correction_of_the_clock():
    async with SimulatedTeam(2) as crew:
        ours, theirs = await crew.create(Document)
        theirs.add_lines(from_markdown("- [ ] Radio check"))
        await crew.settle()
        crew.partition([0], [1])
        await crew.stop(1)
        crew.step_clock(1, 7200)
        theirs = await (await crew.start(1, rebooted=True)).get(ours.id)
        theirs.tick("Radio check")
        ticked_at, [wrong] = crew[0].clock.now(), theirs.lines()
        label = theirs.describe_tick(wrong.style.tick, dated=True)
        crew.heal()
        await crew.settle()
        await asyncio.sleep(30)
        for document in (ours, theirs):
            [line] = document.checklist()
            assert line.style.tick.time == pytest.approx(ticked_at, abs=1)
        assert theirs.describe_tick(wrong.style.tick, dated=True) != label
