"""Which types wire, and what then flows, on whole simulated teams."""

import ast
import asyncio
import re
from pathlib import Path

import pytest

from live_objects import Column, HeldRows, MusterError, WireFilter, set_filter
from live_objects.testing import SimulatedTeam, until
from tests.support.virtual import on_virtual_time

PAGE = (Path(__file__).parents[2] / "docs/wires.md").read_text("utf-8")
CARRIES = {"series": "readings", "frames": "video"}


def table_of(team, name, *rows):
    table = team.create("table", name)
    table.paste(0, 0, rows)
    table.promote_first_row()
    return table


def places(chart):
    return {each.name: each.position[:2] for each in chart.features.values()}


def said(chat):
    return [message.text for message in chat.messages]


def matched(rule):
    return [match.text for match in rule.matches]


async def rows_of(source):
    held = HeldRows()
    async for batch in source.read("rows", False):
        held.apply(batch)
    return list(held.rows.values())


def furnished(team, kind, name):
    if kind.type == "table":
        return table_of(team, name, ["Time", "Lat", "Lon"], ["2025-01-02 10:00", "46", "7"])
    made = team.create(kind.type, name)
    if kind.type == "feed":
        made.append({"lat": 46.0, "lon": 7.0})
    return made


@on_virtual_time
async def test_the_page_has_every_pair_as_it_is():
    lines = [line for line in PAGE.partition("## Every pair")[2].split("\n") if line[:1] == "|"]
    heads, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines)
    page = {row[0]: dict(zip(heads[1:], row[1:], strict=True)) for row in rows}
    reasons = set(re.findall(r"(?m)^(\d+)\. ", PAGE))
    assert {cell for row in rows for cell in row if cell.isdigit()} == reasons
    async with SimulatedTeam(1) as (team,):
        kinds = [k for k in team.plugins.types() if k.__module__.startswith(("plugins.", "live_"))]
        assert {kind.label for kind in kinds} == page.keys()
        givers, takers = (
            {k.label: furnished(team, k, f"{k.label} {n}") for k in kinds} for n in range(2)
        )
        for label, giver in givers.items():
            for other, taker in takers.items():
                cell, refusal = (
                    page[label].get(other, page[label]["Any other"]),
                    taker.misfit(giver),
                )
                if refusal:
                    assert cell in reasons, (label, other, refusal)
                    assert refusal.count(". ") or label == "Board", "it says what would work"
                else:
                    wire = taker.wire(giver)
                    assert cell == CARRIES.get(wire.port, wire.port), (label, other)
                    taker.unwire(wire)


@on_virtual_time
async def test_the_pages_script_runs():
    [script] = re.findall(r"(?s)```python\n(.*?)```", PAGE)
    async with SimulatedTeam(1) as (team,):
        await eval(compile(script, "wires", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), {"team": team})
        assert (await team.get("Log")).wires


@on_virtual_time
async def test_markers_follow_their_cells_one_at_a_time():
    async with SimulatedTeam(2) as crew:
        ours, theirs = await crew.create("map", "Area")
        table = table_of(
            crew[0],
            "Teams",
            ["Task", "Team", "Latitude", "Longitude", "Colour"],
            ["Sweep", "Ridge", "46.5", "7°30'W", "green"],
            ["Rest", "Valley", "46.1", "7.1", ""],
            ["Wait", "Reserve", "", "", ""],
        )
        wire = ours.wire(table)
        await until(lambda: places(theirs) == {"Ridge": (46.5, -7.5), "Valley": (46.1, 7.1)})
        ridge = theirs.find("Ridge")
        assert (ridge.colour, ridge.properties) == ("#2f9e44", {"Task": "Sweep"})
        assert (theirs.markers.troubles, list(theirs.trackers)) == ([], [])
        with pytest.raises(MusterError, match="follows a row of Teams"):
            theirs.move(ridge, (1, 1))

        changes = []
        theirs.watch(changes.append)
        table.set_cell(0, "Latitude", "46.6")
        await until(lambda: changes)
        assert (changes, places(theirs)["Ridge"]) == ([{ridge.id}], (46.6, -7.5))
        table.set_cell(1, "Latitude", "north-ish")
        await until(lambda: "Valley" not in places(theirs))
        assert theirs.markers.troubles == ["The position cannot be read in 1 row of Teams."]
        table.undo()
        await until(lambda: "Valley" in places(theirs) and not theirs.markers.troubles)
        table.name = "Crews"
        await until(lambda: {each.folder for each in theirs.features.values()} == {"Crews"})
        assert await rows_of(ours) == [], "or they could come round again"

        await set_filter(ours, wire, WireFilter(word="SWEEP"))
        await until(lambda: list(places(theirs)) == ["Ridge"])
        table.set_cell(0, "Task", "Home")
        table.set_cell(1, "Task", "Sweep")
        await until(lambda: list(places(theirs)) == ["Valley"])
        ours.unwire(wire)
        await until(lambda: not places(theirs))
        with pytest.raises(MusterError, match="needs columns called Latitude and Longitude"):
            ours.wire(table_of(crew[0], "Kit", ["Item"], ["Rope"]))


@on_virtual_time
async def test_maps_claims_and_alerts_give_rows_and_events():
    async with SimulatedTeam(1) as (team,):
        chart, tasks, alerts, log = (team.create(k, k) for k in ("map", "claim", "alert", "chat"))
        log.wire(tasks), log.wire(alerts)
        await asyncio.sleep(0.1)
        chart.add_marker((46.5, 7.25), "Hut")
        await tasks.take("Sector A")
        await until(lambda: said(log) == ["Member 0 claimed “Sector A”"])
        alerts.send("Storm", severity="critical")
        await until(lambda: said(log)[1:] == ["Member 0: Storm"])
        [hut], [task], [storm] = [await rows_of(each) for each in (chart, tasks, alerts)]
        assert (hut["Name"], hut["Latitude"], hut["Longitude"]) == ("Hut", "46.500000", "7.250000")
        assert task == {"Item": "Sector A", "Holder": "Member 0", "State": "claimed"}
        assert (storm["Severity"], storm["Alert"], storm["State"]) == ("critical", "Storm", "open")


@on_virtual_time
async def test_events_are_posted_once_whoever_is_online():
    async with SimulatedTeam(3) as crew:
        radios, logs = await crew.create("chat", "Radio"), await crew.create("chat", "Log")
        radios[0].say("Before the wire")
        logs[0].wire(radios[0])
        radios[0].wire(logs[0])
        await asyncio.sleep(1)
        radios[1].say("One")
        await until(lambda: all(said(log) == ["One"] for log in logs))
        await crew.stop(0)
        crew.partition([1], [2])
        radios[2].say("Two")
        await until(lambda: said(logs[2]) == ["One", "Two"], timeout=60)
        crew.heal()
        await crew.start(0)
        await crew.settle()
        await asyncio.sleep(5)
        for team in crew:
            log = await team.get("Log")
            assert [(m.author, m.text) for m in log.messages] == [
                ("Radio (wired)", "One"),
                ("Radio (wired)", "Two"),
            ]
            assert said(await team.get("Radio")) == ["Before the wire", "One", "Two"]


@on_virtual_time
async def test_a_chat_is_opened_unasked_only_once_it_has_a_wire():
    async with SimulatedTeam(2) as crew:
        (radio, _), (log, _) = await crew.create("chat", "Radio"), await crew.create("chat", "Log")
        log.say("Hello")
        await crew.restart(1)
        await crew.settle()
        assert not crew[1]._objects._open
        log.wire(radio)
        await asyncio.sleep(5)
        await crew.stop(0)
        (await crew[1].get("Radio")).say("One")
        await asyncio.sleep(30)
        assert said(await crew[1].get("Log")) == ["Hello", "One"]


@on_virtual_time
async def test_laptops_that_were_apart_show_one_message_for_one_event():
    async with SimulatedTeam(2) as crew:
        radio, quiet = crew[0].create("chat", "Radio"), crew[0].create("rule", "Quiet")
        logs = await crew.create("chat", "Log")
        await quiet.when_silent(radio, 30)
        logs[0].wire(quiet)
        await asyncio.sleep(5)
        crew.partition([0], [1])
        await until(lambda: all(map(said, logs)), timeout=120)
        crew.heal()
        await crew.settle()
        assert [(len(list(log.posts)), len(log.messages)) for log in logs] == [(2, 1), (2, 1)]


@on_virtual_time
async def test_what_a_filter_held_back_is_no_news_later():
    async with SimulatedTeam(2) as crew:
        radio, logs = crew[0].create("chat", "Radio"), await crew.create("chat", "Log")
        alerts = crew[0].create("alert", "Alerts")
        await crew.settle()
        wires = {each: each.wire(radio) for each in (logs[0], alerts)}
        for chosen, words in (("ridge", ["On the Ridge", "Lunch"]), ("", ["Home"])):
            for target, wire in wires.items():
                await set_filter(target, wire, WireFilter(word=chosen))
            await asyncio.sleep(0.01)
            for each in words:
                radio.say(each)
            await asyncio.sleep(5)
        assert said(logs[1]) == [alert.text for alert in alerts.alerts] == ["On the Ridge", "Home"]


@on_virtual_time
async def test_a_rule_watches_a_column_once_for_the_team():
    async with SimulatedTeam(3) as crew:
        team = crew[0]
        soon = Column("", "time").text(int(team.clock.now()) + 60)
        table = table_of(
            team,
            "Teams",
            ["Team", "Hours", "Due", "State"],
            ["Ridge", "9", soon, "Out"],
            ["Valley", "2", "", "Lost"],
        )
        tired, late, moved, lost = rules = [team.create("rule", f"Rule {n}") for n in range(4)]
        await tired.when_cell(table, "Hours", "above", 8)
        await late.when_cell(table, "due", "passed")
        await moved.when_cell(table, "State", "changes")
        await lost.when_cell(table, "State", "becomes", "lost")
        await late.alert()
        theirs = await crew[2].get(table.id, timeout=10)
        await asyncio.sleep(10)
        assert list(map(matched, rules)) == [["Ridge in Teams: Hours is 9, above 8"], [], [], []]
        for column, text in (("Hours", "10"), ("Hours", "1"), ("State", "Lost"), ("Hours", "12")):
            theirs.set_cell(0, column, text)
            await asyncio.sleep(3)
        moved.paused = True
        await asyncio.sleep(3)
        theirs.set_cell(1, "State", "Found")
        await asyncio.sleep(3)
        moved.paused = False
        await crew.restart(1)
        await asyncio.sleep(60)
        theirs.set_cell(0, "State", "")
        await asyncio.sleep(5)
        assert [matched(await crew[1].get(rule.id)) for rule in rules] == [
            ["Ridge in Teams: Hours is 9, above 8", "Ridge in Teams: Hours is 12, above 8"],
            [f"Ridge in Teams: Due has passed ({soon})"],
            ["Ridge in Teams: State is now Lost", "Ridge in Teams: State is now empty"],
            ["Ridge in Teams: State is now Lost"],
        ]
        assert len((await crew[1].get("Alerts")).alerts) == 1

        theirs.set_cell(1, "Due", "teatime")
        await until(lambda: "no date and time in 1 cell" in late.status, timeout=30)
        theirs.set_title("Hours", "Shift")
        theirs.set_cell(1, "Shift", "11")
        await until(lambda: "Valley in Teams: Shift is 11, above 8" in matched(tired), timeout=30)
        assert len(matched(tired)) == 3
        assert tired.description == "When Shift in Teams is above 8"
        tired.paused = True
        await crew.settle()
        await crew.restart(1)
        text = await anext(crew[1].write(await crew[1].get(tired.id), "text"))
        assert text == b"When Shift in Teams is above 8 (paused)\n"
        tired.paused = False
        theirs.delete_columns(["Shift"])
        await until(lambda: "has no column “Hours”" in tired.status, timeout=30)
        with pytest.raises(MusterError, match="It has: Team, Due"):
            await tired.when_cell(table, "Hours", "below", 1)


@on_virtual_time
async def test_a_rule_that_would_feed_itself_stops():
    async with SimulatedTeam(1) as (team,):
        rule, alerts = team.create("rule", "Echo"), team.create("alert", "Alerts")
        await rule.when_event(alerts)
        alerts.wire(rule)
        await until(lambda: "would feed itself through Alerts" in rule.status, timeout=30)
        alerts.send("Storm")
        await asyncio.sleep(5)
        assert len(alerts.alerts) == 1


@on_virtual_time
async def test_rules_and_formulas_read_through_a_filter_that_outlasts_a_renaming():
    async with SimulatedTeam(1) as (team,):
        feed, rule, double = (team.create(kind, kind) for kind in ("feed", "rule", "derived"))
        feed.append({"heat (°C)": 20, "damp": 1})
        for target in (rule, double):
            await set_filter(target, target.wire(feed), WireFilter(("heat",), ("°F",)))
        await rule.when_above(feed, "heat", 200)
        with pytest.raises(MusterError, match="no channel “damp”"):
            await double.define("damp * 2")
        await double.define("heat * 2")
        feed.set_channel("heat", name="Oven")
        feed.append({"heat (°C)": 100, "damp": 1})
        await until(lambda: matched(rule))
        assert "Oven is 212 °F, above 200 °F" in matched(rule)[0]
        values = [v async for s in double.read("series", False) for v in s.columns["value"]]
        assert values == pytest.approx([136, 424])
