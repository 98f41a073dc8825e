"""What the framework answers for a port that only yields what it holds, and following wires."""

import asyncio
from contextlib import aclosing

import numpy as np
import pytest

from live_objects import LiveObject, Log, MusterError, Plugin, Provenance, Series, offers
from live_objects.testing import until


class Scale(LiveObject, type="scale"):
    weights = Log(tuple[list[float], str])

    @offers("series")
    async def series(self, follow):
        async for records in self.weights.read(follow=follow):
            for record in records:
                times, unit = record.value
                columns = {"weight": 10 * np.array(times), "state": ["ok"] * len(times)}
                sender = Provenance(record.member.id, "left")
                yield Series(np.array(times), columns, {"weight": unit}, True, record, sender)


class Sink(LiveObject, type="sink"):
    accepts = ("series",)


class Recipe(LiveObject, type="recipe"):
    inputs = Log(str)
    describe = Log(str)


pytestmark = pytest.mark.crew(1, plugins=[Plugin(types=[Scale, Sink, Recipe])])


def filled(team):
    scale = team.create("scale", "Scale")
    for times, unit in (([0, 1], "lb"), ([2, 9, 3], "kg"), ([4], "")):
        scale.weights.append((times, unit))
        scale.weights.commit()
    return scale


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({}, [[0, 1], [2, 9, 3], [4]]),
        ({"start": 1, "end": 4}, [[1], [2], [3]]),
        ({"newest_first": True}, [[4], [2, 9, 3], [0, 1]]),
        ({"latest": 2}, [[2, 9, 3], [4]]),
        ({"latest": 0}, []),
    ],
)
async def test_a_plain_port_is_read_by_range_and_order(crew, query, expected):
    batches = [each async for each in filled(crew[0]).read("series", False, **query)]
    assert [each.time.tolist() for each in batches] == expected
    assert all((each.columns["weight"] == 10 * each.time).all() for each in batches)


async def test_a_follower_gets_the_latest_rows_and_then_only_news(crew):
    scale = filled(crew[0])
    async with aclosing(scale.read("series", latest=1)) as batches:
        assert (await anext(batches)).time.tolist() == [4]
        scale.weights.append(([5], ""))
        assert (await anext(batches)).time.tolist() == [5]


async def test_a_port_is_read_from_a_place_in_its_log(crew):
    scale = filled(crew[0])
    place = scale.weights.cursor()
    scale.weights.append(([5], ""))
    assert [each.time.tolist() async for each in scale.read("series", False, after=place)] == [[5]]


async def test_a_plain_port_is_described(crew):
    described = await filled(crew[0]).describe("series")
    assert described.channels == {"weight": ("kg", True), "state": ("", False)}
    assert (described.senders, described.complete) == ({(crew[0].me.id, "left")}, True)


@pytest.mark.parametrize(
    ("query", "cause"),
    [({"start": 2, "end": 1}, "range"), ({"latest": -1}, "latest"), ({"rate_hz": 0}, "rate_hz")],
)
async def test_a_senseless_query_is_refused(crew, query, cause):
    with pytest.raises(MusterError, match=cause):
        await anext(filled(crew[0]).read("series", **query))


async def test_inputs_follow_wires_as_they_come_and_go(crew):
    sink, heard = crew[0].create("sink", "Sink"), []
    first, second = crew[0].create("scale", "First"), crew[0].create("scale", "Second")

    async def listen():
        async for wire, batch in sink.inputs("series"):
            heard.append((wire.source, *batch.time))

    sink.spawn(listen())
    wire = sink.wire(first)
    first.weights.append(([1], ""))
    await until(lambda: heard)
    sink.unwire(wire)
    await asyncio.sleep(1)
    first.weights.append(([2], ""))
    second.weights.append(([3], ""))
    sink.wire(second)
    await until(lambda: len(heard) > 1)
    assert heard == [(first.id, 1), (second.id, 3)]


async def test_a_part_may_be_named_like_a_question_to_a_port(crew):
    recipe = crew[0].create("recipe", "Soup")
    recipe.inputs.append("leeks")
    assert [record.value for record in recipe.inputs] == ["leeks"]
