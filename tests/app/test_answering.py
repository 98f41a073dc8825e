"""Notices on the command line: any command prints them, and `answer` presses their buttons."""

import asyncio
import re
import shutil

import pytest

from live_objects import open_team
from live_objects.testing import SimulatedTeam, until
from tests.support.processes import PATIENCE_S, Laptop, wait_until
from tests.support.virtual import on_virtual_time
from tests.ui.desktop.rig import make_team

pytestmark = pytest.mark.known_keys


async def keep_profiles(crew, *homes):
    for index, home in enumerate(homes):
        await crew.stop(index)
        shutil.copytree(crew._profiles[index].home, home)


async def test_a_short_command_prints_an_alarm_and_how_to_acknowledge_it(tmp_path):
    await make_team(homes := [tmp_path / "Base", tmp_path / "Late"])
    late = Laptop(homes[1])
    async with open_team(homes[0]) as team:
        alerts = team.create("alert", "Alerts")
        ridge, _ = alerts.send("Leave the ridge", severity="critical"), alerts.send("Rain at six")
        said = (await asyncio.to_thread(late.attempt, "ls")).stderr.decode()
        [code] = re.findall(r"Leave the ridge.*\n  Acknowledge: muster answer (\w+)\n", said)
        assert not ridge.acknowledged
        done = await asyncio.to_thread(late.run, "answer", code)
        assert re.fullmatch(r"Acknowledge: .*Leave the ridge\n", done)
        await until(lambda: ridge.acknowledged, PATIENCE_S)
        assert [member.name for member in ridge.acknowledged] == ["Late"]
    [left] = late.listing("answer")
    assert ("Rain at six" in left["text"], left["actions"]) == (True, ["Acknowledge"])
    again = late.attempt("answer", code)
    assert (again.returncode, b"no notice" in again.stderr) == (1, True)
    assert b"Rain at six" in again.stderr


def test_a_notice_with_several_actions_takes_only_the_one_that_is_named(tmp_path):
    async def collide():
        async with SimulatedTeam(2) as crew:
            plan = crew[0].create("note", "Plan")
            await crew.settle()
            crew.partition([0], [1])
            crew[0].trash(plan)
            (await crew[1].get("Plan")).text = "North"
            for team in crew:
                team.create("note", "Kit")
            await asyncio.sleep(30)
            crew.heal()
            await until(lambda: len(list(crew[0].notices)) == 2)
            await crew.settle()
            await keep_profiles(crew, tmp_path / "home")

    on_virtual_time(collide)()
    laptop = Laptop(tmp_path / "home")
    listed = laptop.run("answer")
    [back] = re.findall(r"Trash it again: muster answer (\w+) trash\n", listed)
    [twins] = re.findall(r"Rename the newest: muster answer (\w+) rename\n", listed)
    unsure = laptop.attempt("answer", back)
    assert (unsure.returncode, b"trash or keep" in unsure.stderr) == (1, True)
    laptop.run("answer", back, "trash")
    laptop.run("answer", twins, "rename")
    assert sorted(o["name"] for o in laptop.listing("ls") if o["type"] == "note") == [
        "Kit",
        "Kit 2",
    ]


def test_an_owner_takes_a_new_viewers_work(tmp_path):
    async def work_apart():
        async with SimulatedTeam(2) as crew:
            crew[0].create("note", "Plan")
            await crew.settle()
            crew.partition([0], [1])
            crew[0].set_role(crew[1].me, "viewer")
            (await crew[1].get("Plan")).text = "North"
            await crew[1].saved()
            await keep_profiles(crew, tmp_path / "owner", tmp_path / "viewer")

    on_virtual_time(work_apart)()
    with Laptop(tmp_path / "owner") as owner, Laptop(tmp_path / "viewer") as viewer:
        viewer.serve()
        [notice] = wait_until(lambda: owner.listing("answer"), "the notice")
        owner.run("answer", notice["code"], "make")
        assert owner.read("Plan") == "North"
