"""Rules and derived feeds, from the real command."""

import asyncio

from live_objects import open_team
from tests.support.processes import Laptop
from tests.ui.desktop.rig import make_team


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
