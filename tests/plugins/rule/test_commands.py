"""Rules and derived feeds, from the real command."""

import asyncio
import re

import pytest

from live_objects import open_team
from live_objects.testing import SimulatedTeam
from tests.app.test_answering import keep_profiles
from tests.plugins.rule.test_rules import publish
from tests.plugins.rule.test_troubles import HOT, watched
from tests.support.processes import Laptop
from tests.support.virtual import on_virtual_time
from tests.ui.desktop.rig import make_team

pytestmark = pytest.mark.known_keys


async def test_cat_keeps_piped_runs_apart_and_says_when_a_rule_is_not_watching(tmp_path):
    await make_team([home := tmp_path / "Base"])
    async with open_team(home) as team:
        volts, amps = team.create("feed", "Volts"), team.create("feed", "Amps")
        await team.create("derived", "Power").define("Volts.v * Amps.a", volts, amps, unit="W")
        await team.create("rule", "Low").when_below(spare := team.create("feed", "Spare"), "v", 5)
        team.trash(spare)

    def commands():
        with Laptop(home) as laptop:
            for feed, value in (("Volts", 10), ("Amps", 1), ("Volts", 20), ("Amps", 5)):
                rows = f"time (s),{feed[0].lower()}\n0,{value}\n1,{value}\n"
                laptop.run("feed", feed, "-", input=rows.encode())
            return laptop.run("cat", "Power"), laptop.run("cat", "Low")

    assert await asyncio.to_thread(commands) == (
        "time,value (W),run\n0,10,1\n1,10,1\n0,100,2\n1,100,2\n",
        "When v in Spare is below 5 (not watching: Spare is in the trash.)\n",
    )


def test_a_short_command_tells_of_a_rule_that_may_miss_an_alarm(tmp_path):
    async def leave_a_dead_sensor():
        async with SimulatedTeam(1, clock_offsets={0: -600}) as crew:
            feed, *_ = await watched(crew[0])
            await publish(feed, [20, 21])
            await crew[0].create("rule", "Low").when_below(crew[0].create("feed", "Spare"), "v", 5)
            crew[0].trash("Spare")
            await keep_profiles(crew, tmp_path / "home")

    on_virtual_time(leave_a_dead_sensor)()
    laptop = Laptop(tmp_path / "home")
    dead, trashed = HOT + "Probe has sent no readings since", "Spare is in the trash."
    for said in (laptop.attempt("ls").stderr.decode(), listed := laptop.run("answer")):
        assert (said.count(dead), said.count(trashed)) == (1, 1)
    for code in re.findall(r"Pause the rule: muster answer (\w+) pause", listed):
        laptop.run("answer", code, "pause")
    assert b"may miss" not in laptop.attempt("ls").stderr
