"""The main scenarios, with `muster serve` processes as the teammates, over real sockets."""

import asyncio
import csv
from contextlib import AsyncExitStack

from live_objects import Profile, open_team
from live_objects.testing import until
from tests.support.processes import PATIENCE_S, Laptop
from tests.ui.desktop.rig import make_team


async def test_an_alarm_that_came_while_a_laptop_was_off_is_seen_from_its_command_line(tmp_path):
    await make_team(homes := [tmp_path / "Base", tmp_path / "Late"])
    async with open_team(homes[0]) as team:
        team.create("alert", "Alerts").send("Leave the ridge", severity="critical")
        with Laptop(homes[1]) as late:
            printed = await asyncio.to_thread(late.run, "cat", "Alerts")
    assert "critical  Base: Leave the ridge  [" in printed
    assert printed.endswith("; unanswered]\n")


async def test_claims_a_summary_and_a_watch_are_printed_in_each_format(tmp_path):
    await make_team([tmp_path / "Base"])
    async with open_team(tmp_path / "Base") as team:
        team.attributes.set("fuel", 80)
        await team.create("claim", "Tasks").take("Drone")
        team.create("summary", "Fuel").attribute = "fuel"
        await team.create("watch", "Fuelled").expect_attribute("fuel")
    endings = {
        ("Tasks", "text"): "Drone: Base\n",
        ("Tasks", "csv"): f"Drone,Base,claimed,{team.me.id}\n",
        ("Tasks", "history"): "Base claimed “Drone”\n",
        ("Fuel", "text"): "fuel: 1 of 1 members, minimum 80, mean 80, maximum 80\n",
        ("Fuel", "csv"): "fuel,1,1,80,80,80\n",
        ("Fuelled", "text"): "Someone has fuel: true\n",
    }
    with Laptop(tmp_path / "Base") as laptop:
        for (name, form), ending in endings.items():
            printed = await asyncio.to_thread(laptop.run, "cat", name, "--format", form)
            assert printed.endswith(ending)


async def test_rules_selectors_and_escalation_go_on_with_no_window_and_no_author(tmp_path):
    names = ["Base", "North", "South", "Author"]
    await make_team(homes := [tmp_path / name for name in names])
    async with AsyncExitStack() as stack:
        base, north, south, author = [stack.enter_context(Laptop(home)) for home in homes]
        for home, unit in ((north.home, "north"), (south.home, "south")):
            async with open_team(home) as team:
                team.attributes.set("unit", unit)
        await asyncio.gather(*(asyncio.to_thread(each.serve) for each in (north, south)))

        async with open_team(author.home) as team:
            await until(lambda: len(team.peers) == 2, PATIENCE_S)
            await team.synced()
            door, badge = team.create("chat", "Door"), team.create("chat", "Badge")
            rule = team.create("rule", "Intruder")
            await rule.when_not_followed(door, badge, 1, patience_s=0.5)
            alerts = await rule.alert(to='unit = "north"', escalate_after_s=1)
            alerts.send("Come in", to='unit = "south"', escalate_after_s=1)
            door.say("Door opens")

        # This one only looks on, so that all the evaluating is done by the two that serve.
        Profile(base.home).plugins.enable("rule", False)
        team = await stack.enter_async_context(open_team(base.home))
        alerts = await team.get("Alerts", timeout=PATIENCE_S)
        await until(lambda: len(list(team.notices)) == 2, PATIENCE_S)
        assert {notice.level for notice in team.notices} == {"critical"}
        for alert in alerts.inbox:
            alerts.acknowledge(alert)
        await team.synced()
        printed = await asyncio.to_thread(north.run, "cat", "Alerts", "--format", "csv")

    rows = list(csv.DictReader(printed.splitlines()))
    for row in rows:  # on a slow machine, the author is still there when its alert escalates
        row["received"] = "; ".join(set(row["received"].split("; ")) - {"Author"})
    assert [(r["sender"], r["received"], r["acknowledged"], r["escalated"]) for r in rows] == [
        ("Author", "South", "Base", "true"),
        ("Intruder", "North", "Base", "true"),
    ]
    assert rows[1]["text"] == "“Door opens”, then nothing in Badge within 1 s"
