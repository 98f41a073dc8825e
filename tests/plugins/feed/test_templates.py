"""A template's feed is empty, and takes over the name and whatever is still publishing."""

import asyncio

import pytest

from live_objects import Series
from live_objects.testing import SimulatedTeam, until
from tests.plugins.feed.logs import held
from tests.support.virtual import on_virtual_time


def case(team):
    board, feed = team.create("board", "Case 1"), team.create("feed", "GPS")
    board.place(feed)
    return board, feed


async def values(feed):
    return (await held(feed)).columns.get("x", [])


@on_virtual_time
@pytest.mark.parametrize("time", [{}, {"time": 5, "relative": True}])
async def test_the_copy_has_settings_but_no_content_and_gets_every_handles_rows(time):
    async with SimulatedTeam(2) as crew:
        board, old = case(crew[0])
        old.append({"x": 1}, **time)
        old.pin(5, "Subject found")
        old.retention_s = 3600
        await crew.settle()
        theirs = await crew[1].get("GPS")
        await crew[0].duplicate(board, "Case 2")
        new = await crew[0].get("GPS")
        assert (await values(new), new.notes, new.retention_s) == ([], [], 3600)
        old.append({"x": 2}, **time)
        await crew.settle()
        theirs.append({"x": 3}, **time)
        old.extend(Series([0], {"x": [4]}), live=False)
        await crew.settle()
        assert (await values(old), await values(new)) == ([1, 4], [2, 3])
        assert (old.name, len(old.notes)) == ("GPS (Case 1)", 1)


@on_virtual_time
async def test_rows_follow_the_name_through_later_copies_and_back_from_the_trash():
    async with SimulatedTeam(1) as crew:
        team = crew[0]
        board, first = case(team)
        second = await team.duplicate(board, "Case 2")
        await team.duplicate(second, "Case 3")
        first.append({"x": 3})
        third = await team.get("GPS")
        await team.duplicate(board, "Case 4")
        third.append({"x": 4})
        fourth = await team.get("GPS")
        assert (await values(third), await values(fourth)) == ([3], [4])
        team.trash(fourth)
        third.append({"x": 5})
        assert await values(third) == [3, 5]


@on_virtual_time
async def test_the_old_feed_can_still_be_published_to_on_purpose():
    async with SimulatedTeam(1) as crew:
        board, old = case(crew[0])
        await crew[0].duplicate(board, "Case 2")
        twin = await crew[0].duplicate(old)
        await asyncio.sleep(1)
        twin.append({"x": 1})
        assert await values(twin) == [1]
        await crew.restart(0)
        old = await crew[0].get("GPS (Case 1)")
        await asyncio.sleep(1)
        old.append({"x": 2})
        assert await values(old) == [2]


async def test_a_running_source_goes_on_into_the_copy_and_a_new_one_does_not(team, tmp_path):
    board, old = case(team)
    (log := tmp_path / "log.jsonl").write_text('{"x": 1}\n')
    source = await team.share(old, str(log), {"tail": "1"})
    await until(lambda: list(old.samples))
    await team.duplicate(board, "Case 2")
    new = await team.get("GPS")
    with log.open("a") as file:
        file.write('{"x": 2}\n')
    await until(lambda: list(new.samples))
    source.stop()
    await source.wait()
    (other := tmp_path / "other.jsonl").write_text('{"x": 3}\n')
    await team.share(old, str(other), {"tail": "1"})
    await until(lambda: len(list(old.samples)) == 2)
    assert (await values(old), await values(new)) == ([1, 3], [2])
