"""One member's sources are one sender, unless they give the same column at the same time."""

import asyncio
import csv
import os
from subprocess import PIPE

import pytest

from live_objects import Profile, open_team
from live_objects.testing import until
from tests.support.processes import PATIENCE_S, Laptop


async def senders(feed, column="level"):
    found = {}
    async for series in feed.series():
        found.setdefault(series.provenance.device, []).extend(series.columns.get(column, ()))
    return found


async def arrived(feed, rows):
    await until(lambda: sum(record.value.rows for record in feed.samples) == rows, PATIENCE_S)


async def test_two_commands_at_once_are_two_senders_and_a_later_one_is_the_first(tmp_path):
    await Profile(tmp_path).create_team("Crew")
    async with open_team(tmp_path) as team:
        feed = team.create("feed", "Tank")
        await team.saved()
        with Laptop(tmp_path) as laptop:
            pipes = [laptop.start("feed", "Tank", "-", stdin=PIPE, bufsize=0) for _ in range(3)]
            lines = [(0, b"level:1"), (1, b"level:91"), (2, b"flow:5"), (0, b"level:2")]
            for count, (index, line) in enumerate([*lines, (1, b"level:92")], 1):
                pipes[index].stdin.write(line + b"\n")
                await arrived(feed, count)
            laptop.lose_power()
            await asyncio.to_thread(laptop.run, "feed", "Tank", "-", input=b"level:3\n")
            printed = await asyncio.to_thread(laptop.run, "cat", "Tank")
        await arrived(feed, 6)
        assert await senders(feed) == {"": [1, 2, 3], "source 2": [91, 92]}
    assert len({row["sender"] for row in csv.DictReader(printed.splitlines())}) == 2


async def test_scripts_at_once_are_two_senders_and_in_turn_are_one(tmp_path):
    await Profile(tmp_path).create_team("Crew")
    async with open_team(tmp_path) as team:
        team.create("feed", "Tank").append({"level": 0})
    async with open_team(tmp_path) as one, open_team(tmp_path) as other:
        feeds = [await one.get("Tank"), await other.get("Tank")]
        for count, (feed, level) in enumerate(zip(feeds * 2, (1, 91, 2, 92), strict=True), 2):
            feed.append({"level": level})
            await arrived(feeds[0], count)
        assert await senders(feeds[0]) == {"": [0, 1, 2], "source 2": [91, 92]}


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
async def test_two_sources_of_one_process_are_two_senders_until_one_ends(tmp_path):
    await Profile(tmp_path / "home").create_team("Crew")
    async with open_team(tmp_path / "home") as team:
        feed = team.create("feed", "Tank")

        async def start(level):
            os.mkfifo(path := tmp_path / f"pipe {level}")
            descriptor, rows = os.open(path, os.O_RDWR), len(list(feed.samples))
            sharing = await team.share(feed, str(path))
            os.write(descriptor, b"level:%d\n" % level)
            await arrived(feed, rows + 1)
            return descriptor, sharing

        async def end(descriptor, sharing):
            os.close(descriptor)
            await sharing.wait()

        first, second = await start(1), await start(91)
        await end(*first)
        await end(*await start(2))
        await end(*second)
        assert await senders(feed) == {"": [1, 2], "source 2": [91]}
