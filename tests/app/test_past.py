"""`muster cat --at`."""

import asyncio
from datetime import UTC, datetime

import pytest

from app.commands.past import as_it_was, is_elapsed
from live_objects import MusterError
from live_objects.testing import SimulatedTeam
from tests.support.processes import Laptop
from tests.support.virtual import on_virtual_time


def test_cat_prints_an_object_as_it_was(tmp_path):
    (tmp_path / "Kit.csv").write_text("Item,State\nOven,on\n")
    with Laptop(tmp_path / "home") as laptop:
        laptop.run("new", "Crew", "--name", "Manager")
        laptop.run("add", tmp_path / "Kit.csv", "--type", "table")
        then = datetime.now(UTC).isoformat()
        laptop.run("cell", "Kit", "1", "State", "off")
        shown = laptop.run("cat", "Kit", "--at", then, "--as-seen-by", "manager")
        assert shown.splitlines() == ["Item,State", "Oven,on"]


@on_virtual_time
async def test_either_name_finds_it_and_a_miss_says_why():
    async def text_of(name, time, member=None):
        async with as_it_was(team, name, str(time), member) as then:
            return then.text

    async with SimulatedTeam(2) as crew:
        team, start = crew[0], crew[0].clock.now()
        crew.partition([0], [1])
        await asyncio.sleep(2)
        note = team.create("note", "Old")
        note.text = "one"
        await asyncio.sleep(2)
        note.name, note.text = "New", "two"
        crew.heal()
        await crew.settle()
        assert await text_of("Old", start + 3) == await text_of("New", start + 3) == "one"
        for arguments, cause in (
            (("New", start + 1), "had not been made by .* history starts at"),
            (("New", start + 3, "Member 1"), "had not reached Member 1"),
            (("New", start + 3, "Nobody"), "No member is called"),
            (("Other", start + 3), "No object is called"),
            (("New", "noon"), "is no time"),
            (("New", "nan"), "is no time"),
        ):
            with pytest.raises(MusterError, match=cause):
                await text_of(*arguments)
    assert [is_elapsed(each) for each in ("4.2", "-1", "1.8e9", "2024-03-15")] == [1, 1, 0, 0]
