"""Exports keep senders, runs, units and kinds of time apart, and are whole or refused."""

import asyncio
from contextlib import aclosing

import pytest

from live_objects import MusterError
from live_objects.testing import until
from tests.plugins.feed.test_model import NOON, csv_of
from tests.support.processes import Laptop

AT_NOON = "2024-03-15T12:00:00.000000Z"


def test_a_second_command_is_a_second_run_and_a_new_unit_a_new_column(tmp_path):
    with Laptop(tmp_path) as laptop:
        laptop.run("new", "Stand")
        laptop.run("feed", "Thrust", "-", input=b"time (s),thrust (N)\n0,10\n1,20\n")
        laptop.run("feed", "Thrust", "-", input=b"time (s),thrust (lbf)\n0,100\n1,200\n")
        assert laptop.run("cat", "Thrust") == (
            "time,thrust (N),thrust (lbf),run\n0,10,,1\n1,20,,1\n0,,100,2\n1,,200,2\n"
        )


async def test_dated_and_elapsed_rows_have_a_column_each(feed):
    feed.append({"x": 1}, 0.5, relative=True)
    feed.append({"x": 2}, NOON)
    assert await csv_of(feed) == f"time,x,elapsed (s)\n,1,0.5\n{AT_NOON},2,\n"
    table = await feed.to_arrow()
    assert table.to_pydict() == {"time": [None, NOON], "x": [1, 2], "elapsed": [0.5, None]}


async def test_two_laptops_that_feed_one_name_are_told_apart(crew):
    crew[0].create("feed", "Tank").append({"temp": 95}, NOON)
    await crew.settle()
    (feed := await crew[1].get("Tank")).append({"temp": 20}, NOON, device="=probe")
    await crew.settle()
    one, two = (team.me for team in crew)
    crew[0].rename_me("Medic")
    await crew.settle()
    assert (await csv_of(feed)).splitlines() == [
        "time,temp,sender,member id",
        f"{AT_NOON},95,{one.name},{one.id}",
        f"{AT_NOON},20,'=probe ({two.name}),{two.id}",
    ]


async def test_added_columns_give_way_to_the_feeds_own(feed):
    for device, time in [("A", 0), ("B", 5), ("A", 1), ("A", 0)]:
        feed.append({"run": 7, "sender": "radio"}, time, relative=True, device=device)
    assert (await feed.to_arrow()).to_pydict() == {
        "time": [0, 5, 1, 0],
        "run": [7] * 4,
        "sender": ["radio"] * 4,
        "run 2": [1, 1, 1, 2],
        "sender 2": ["A", "B", "A", "A"],
    }


async def test_a_second_run_brings_a_new_header_to_a_follower(feed):
    async with aclosing(feed.team.write(feed, follow=True)) as parts:
        for time in (0, 1):
            feed.append({"a": 1}, time, relative=True)
        assert await anext(parts) + await anext(parts) == b"time,a\n0,1\n1,1\n"
        feed.append({"a": 2}, 0, relative=True)
        assert await anext(parts) + await anext(parts) == b"time,a,run\n0,2,2\n"


async def test_a_value_takes_no_unit_from_another_sender(feed):
    feed.append({"temp (°C)": 20}, NOON, device="A")
    feed.append({"temp": 21}, NOON, device="A")
    feed.append({"temp": 68}, NOON, device="B")
    table = await feed.to_arrow()
    assert table.select(["temp (°C)", "temp"]).to_pydict() == {
        "temp (°C)": [20, 21, None],
        "temp": [None, None, 68],
    }


@pytest.mark.parametrize("set_first", [True, False])
async def test_the_teams_own_unit_does_not_cover_a_change_of_unit(feed, set_first):
    if set_first:
        feed.set_channel("temp", unit="°C")
    feed.append({"temp (degC)": 20}, NOON)
    feed.set_channel("temp", unit="°C")
    feed.append({"temp (°F)": 68}, NOON)
    assert await csv_of(feed) == f"time,temp (°C),temp (°F)\n{AT_NOON},20,\n{AT_NOON},,68\n"


async def test_a_laptop_that_keeps_no_feeds_refuses_what_it_cannot_give_whole(crew):
    crew[1].keep_feeds = False
    crew[0].create("feed", "Theirs").append({"lat": 1, "lon": 2})
    (own := crew[1].create("feed", "Own")).append({"x": 1}, NOON)
    await crew.settle()
    assert await csv_of(own) == f"time,x\n{AT_NOON},1\n"
    (other := await crew[0].get("Own")).append({"x": 2})
    await crew.settle()
    for feed in (own, await crew[1].get("Theirs")):
        following = crew[1].write(feed, follow=True)
        for ask in (csv_of(feed), feed.to_arrow(), anext(feed.positions()), anext(following)):
            with pytest.raises(MusterError, match="cannot give every row"):
                await ask
    async with aclosing(own.series(follow=True)) as batches:
        assert (await anext(batches)).provenance.thinned
        report = asyncio.ensure_future(anext(batches))
        await until(lambda: other.append({"x": 3}) or report.done())
        assert report.result().provenance.thinned
