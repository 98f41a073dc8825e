import asyncio
import os

import pytest

from live_objects import LimitExceeded, List, NotAllowed, Span, TextEdit
from live_objects.testing import until
from tests.support.sampler import crew_of, shared, values
from tests.support.virtual import on_virtual_time


@on_virtual_time
async def test_every_merged_part_converges_after_a_partition():
    async with crew_of(2, loss=0.05) as crew:
        here, there = await shared(crew)
        here.text.insert(0, "north 😀 ridge")
        here.items.extend("abc")
        await crew.settle()
        crew.partition([0])
        here.text.insert(7, "!")
        there.text.delete(0, 6)
        here.items.move(0, 2)
        there.items.move(0, 1)
        here.total.add(2)
        there.total.add(3)
        here.cells["unit"], there.cells["task"] = "A", {"at": (1, 2)}
        await crew.settle()
        crew.heal()
        await crew.settle()
        assert str(here.text) == str(there.text) == "😀! ridge"
        assert list(here.items) == list(there.items)
        assert sorted(here.items) == ["a", "b", "c"]
        assert here.total.value == there.total.value == 5
        assert dict(here.cells) == dict(there.cells) == {"unit": "A", "task": {"at": [1, 2]}}


@on_virtual_time
async def test_a_key_written_on_both_sides_shows_its_rival_until_written_again():
    async with crew_of(2) as crew:
        here, there = await shared(crew)
        here.cells["status"] = "old"
        await crew.settle()
        crew.partition([0])
        here.cells["status"], there.cells["status"] = "searching", "done"
        crew.heal()
        await crew.settle()
        for cells in (here.cells, there.cells):
            assert cells["status"] == here.cells["status"]
            assert {cells["status"], *cells.rivals("status")} == {"searching", "done"}
        there.cells["status"] = "agreed"
        await crew.settle()
        assert (here.cells["status"], here.cells.rivals("status")) == ("agreed", [])


@on_virtual_time
async def test_text_subscribers_get_edits_and_anchors_follow_their_character():
    async with crew_of(2) as crew:
        here, there = await shared(crew)
        seen = []
        there.text.subscribe(lambda edits, local: seen.append((edits, local)))
        here.text.insert(0, "a😀bc")
        await crew.settle()
        anchor = here.text.anchor(2)
        there.text.insert(0, ">")
        here.text.mark(2, 4, "link", "here")
        await crew.settle()
        assert seen == [
            ([TextEdit(0, inserted="a😀bc")], False),
            ([TextEdit(0, inserted=">")], True),
            ([TextEdit(3, styles={"link": "here"}, restyled=2)], False),
        ]
        there.text.insert(5, ".")
        assert there.text.spans(2) == [Span("😀", {}), Span("bc", {"link": "here"}), Span(".", {})]
        assert there.text.locate(anchor) == 3
        assert there.text.locate(b"rubbish") is None


@on_virtual_time
async def test_undo_takes_back_only_ones_own_steps():
    async with crew_of(2) as crew:
        here, there = await shared(crew)
        here.text.insert(0, "one ")
        here.text.insert(4, "burst")
        with here.step():
            here.cells["a"] = 1
            here.cells["b"] = 2
        await crew.settle()
        there.text.insert(0, "theirs ")
        await crew.settle()
        assert here.undo()
        assert (dict(here.cells), str(here.text)) == ({}, "theirs one burst")
        assert here.undo()
        assert not here.undo()
        await crew.settle()
        assert str(there.text) == "theirs "
        assert here.redo()
        assert str(here.text) == "theirs one burst"


@on_virtual_time
async def test_undo_and_typing_outlast_a_catch_up_a_look_at_history_and_a_copy(tmp_path):
    async with crew_of(2) as crew:
        here, there = await shared(crew)
        here.text.insert(0, "mine")
        await crew.settle()
        crew.partition([0])
        await until(lambda: not crew[0].peers and not crew[1].peers)
        for letter in "abc":
            there.text.insert(0, letter)
            await asyncio.sleep(0)
        crew.heal()
        await crew.settle()
        assert str(here.at(here.history()[0]).text) == "mine"
        await crew[0].duplicate(here)
        await crew[0].save_live(here, tmp_path / "copy.live")
        here.text.insert(0, "more ")
        assert (here.undo(), here.undo(), str(here.text)) == (True, True, "cba")


@on_virtual_time
async def test_history_names_authors_and_restores():
    async with crew_of(2) as crew:
        here, there = await shared(crew)
        here.text.insert(0, "draft")
        await crew.settle()
        there.text.insert(5, " ruined")
        await crew.settle()
        first, second = here.history()
        assert (first.member, second.member) == (crew[0].me, crew[1].me)
        assert str(here.at(first).text) == "draft"
        with pytest.raises(NotAllowed):
            here.at(first).text.insert(0, "x")
        here.restore(first)
        await crew.settle()
        assert str(there.text) == "draft"


@on_virtual_time
async def test_bad_edits_are_refused_and_change_nothing():
    async with crew_of(1) as crew:
        (obj,) = await shared(crew)
        nested = []
        for _ in range(100):
            nested = [nested]
        for value in (nested, b"x" * (2 << 20), 1 << 64):
            with pytest.raises(LimitExceeded):
                obj.cells["key"] = value
        with pytest.raises(TypeError, match="set cannot be shared"):
            obj.items.append({1})
        with pytest.raises(TypeError, match="not a str"):
            obj.lines.append(5)
        with pytest.raises(IndexError):
            obj.text.insert(1, "x")
        with pytest.raises(IndexError):
            obj.text.delete(0, 1)
        assert (dict(obj.cells), list(obj.items), values(obj.lines)) == ({}, [], [])


@on_virtual_time
async def test_a_paste_larger_than_an_entry_arrives_whole():
    async with crew_of(2, loss=0.1) as crew:
        here, there = await shared(crew)
        paste = os.urandom(500_000).hex()
        here.text.insert(0, paste)
        await crew.settle()
        assert str(there.text) == paste


@on_virtual_time
async def test_a_reply_sorts_after_its_question_whatever_the_clocks_say():
    async with crew_of(2, clock_offsets={0: 420, 1: -86400}) as crew:
        here, there = await shared(crew)
        here.lines.append("question")
        await crew.settle()
        there.lines.append("reply")
        await crew.settle()
        assert values(here.lines) == values(there.lines) == ["question", "reply"]


@on_virtual_time
async def test_a_follower_gets_each_record_once_and_in_order_across_an_outage():
    async with crew_of(2, loss=0.05) as crew:
        here, there = await shared(crew)
        got = []

        async def follow():
            async for records in there.lines.read(follow=True):
                got.extend(values(records))

        following = asyncio.create_task(follow())
        for number in range(300):
            if number in (50, 250):
                crew.partition([0]) if number == 50 else crew.heal()
            here.lines.append(str(number))
            await asyncio.sleep(0.1)
        await until(lambda: len(got) >= 300)
        following.cancel()
        assert got == [str(number) for number in range(300)]


@on_virtual_time
async def test_a_long_log_reads_newest_first_and_can_be_trimmed_for_everybody():
    async with crew_of(2) as crew:
        here, there = await shared(crew)
        for number in range(12):
            here.readings.append(bytes([number]) * 200_000)
            await asyncio.sleep(1)
        await crew.settle()
        batches = [values(batch) async for batch in there.readings.read(newest_first=True)]
        assert batches[0][-1][0] == 11
        assert sorted(value[0] for batch in batches for value in batch) == list(range(12))
        await here.readings.trim(before=list(here.readings)[9].time - 0.5)
        late = await crew.join()
        await crew.settle()
        for team in crew:
            await team.saved()
        for readings in (here.readings, there.readings, (await late.get("Sample")).readings):
            assert [value[0] for value in values(readings)] == [9, 10, 11]


@on_virtual_time
async def test_a_listener_gets_only_its_layers():
    async with crew_of(2) as crew:
        here, there = await shared(crew)
        heard = []
        stop = there.live.listen(heard.append, layers=[1])
        await until(lambda: here.live.audience(1))
        assert here.live.audience(0) == 0
        here.live.send(b"base")
        here.live.send(b"detail", layer=1)
        await until(lambda: heard)
        assert [(each.payload, each.peer.member) for each in heard] == [(b"detail", crew[0].me)]
        stop()
        await until(lambda: not here.live.audience(1))


@on_virtual_time
async def test_presence_reaches_latecomers_and_leaves_with_its_peer():
    async with crew_of(1) as crew:
        (here,) = await shared(crew)
        here.presence.set("pointer", (1, 2))
        there = await (await crew.join()).get("Sample", timeout=10)
        await until(lambda: list(there.presence.others("pointer").values()) == [[1, 2]])
        here.presence.set("pointer", (3, 4))
        await until(lambda: list(there.presence.others("pointer").values()) == [[3, 4]])
        crew.partition([0])
        await until(lambda: not there.presence.others("pointer"))


@on_virtual_time
async def test_a_file_reaches_a_member_who_joins_after_its_author_left():
    async with crew_of(2, loss=0.02) as crew:
        here, there = await shared(crew)
        content = os.urandom(700_000)
        await here.file.store(content)
        await until(lambda: here.file.copies == 2)
        assert there.file.progress == 1
        await crew.stop(0)
        late = await (await crew.join()).get("Sample", timeout=10)
        assert await late.file.read() == content


@on_virtual_time
async def test_a_counter_is_exact_whatever_the_order_of_its_additions():
    async with crew_of(2) as crew:
        here, there = await shared(crew)
        told = []
        there.total.subscribe(lambda: told.append(there.total.value))
        crew.partition([0])
        here.total.add(0.1)
        for amount in (1e14, 0.2, -1e14):
            there.total.add(amount)
        crew.heal()
        await crew.settle()
        assert here.total.value == there.total.value == told[-1] == 0.3
        with here.step():
            here.total.add(-2.3)
        assert repr(here.total) == "Counter(-2)"
        here.undo()
        for amount in (float("nan"), float("inf"), 10**400, 10**15):
            with pytest.raises(LimitExceeded):
                here.total.add(amount)
        assert here.total.value == (await crew[0].duplicate(here)).total.value == 0.3
        here.total._units.increment(float("nan"))
        await crew.settle()
        assert there.total.value == 0


@on_virtual_time
async def test_a_text_passes_over_a_list_that_a_teammate_keeps_under_its_name():
    async with crew_of(2) as crew:
        here, there = await shared(crew)
        told = []
        there.text.subscribe(lambda edits, _: told.extend(edits))
        List()._bind("text", here._binding).append(5)
        here.text.insert(0, "a")
        await crew.settle()
        assert [edit.inserted for edit in told] == ["a"]
