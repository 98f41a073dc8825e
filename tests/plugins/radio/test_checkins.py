"""Only a call from a unit resets its countdown, and the team hears of each lapse once."""

import ast
import asyncio
import re
from pathlib import Path

from live_objects import HeldRows
from live_objects.testing import SimulatedTeam, until
from tests.support.virtual import on_virtual_time


async def set_up(crew):
    """Team 1 is to call every 20 seconds."""
    team = crew[0]
    table, log = team.create("table", "Work"), team.create("radio", "Log")
    table.paste(0, 0, [["Unit", "Segment", "State", "Every"], ["Team 1", "A", "Planned", "20 s"]])
    table.promote_first_row()
    checkins = team.create("checkins", "Check-ins")
    checkins.wire(table)
    checkins.wire(log)
    await until(lambda: checkins.armed)
    await crew.settle()
    return table, log, checkins, await team.get("Alerts")


def standing(alerts):
    return [each.text.partition(".")[0] for each in alerts.alerts if not each.closed]


@on_virtual_time
async def test_only_a_call_from_the_unit_resets_it_by_when_it_was_heard():
    async with SimulatedTeam(2) as crew:
        table, log, checkins, alerts = await set_up(crew)
        await asyncio.sleep(25)
        assert checkins.unit("team1").due is None
        table.set_cell(0, "State", "Out")
        began = crew[0].clock.now()
        await asyncio.sleep(15)
        log.log("Base", "Team 1", "Calling Team 1, no answer")
        log.log("Team 11", "Base", "Team 1 is near us")
        table.add_row(["Team 1", "B", "Planned", "60"])
        table.set_cell(0, "State", "Done")  # a slip
        await asyncio.sleep(1)
        table.undo()
        await asyncio.sleep(6)
        assert standing(alerts) == ["Team 1 is overdue in A"]
        log.log("Team 1", "Base", "Before it left", began - 60)
        await asyncio.sleep(1)
        assert (len(alerts.alerts), alerts.alerts[0].terms.severity) == (1, 3)

        late = log.log("team1", "Base", "All well", began + 18)
        await asyncio.sleep(2)
        assert (standing(alerts), round(checkins.unit("Team 1").due - began)) == ([], 38)
        log.log("Team 1", "Base", "An older one", began + 1)
        await asyncio.sleep(1)
        assert round(checkins.unit("Team 1").due - began) == 38

        log.correct(late, sender="Team 2")
        await asyncio.sleep(2)
        assert standing(alerts) == ["Team 1 is overdue in A"]
        table.set_cell(0, "Every", "2")
        await asyncio.sleep(2)
        assert (standing(alerts), round(checkins.unit("Team 1").due - began)) == ([], 121)
        assert checkins.troubles == []


@on_virtual_time
async def test_an_alarm_outlives_restarts_and_is_one_for_the_team():
    async with SimulatedTeam(3) as crew:
        table, log, _, _ = await set_up(crew)
        table.set_cell(0, "State", "Needs help")
        await asyncio.sleep(2)
        await crew.restart(0)
        crew.partition([0], [1, 2])
        await asyncio.sleep(25)
        crew.heal()
        await crew.settle()
        await crew.restart(1)
        await asyncio.sleep(3)
        for team in crew:
            assert standing(await team.get("Alerts")) == ["Team 1 is overdue in A"]
            assert sum("overdue" in each.text for each in team.notices) == 1
        log, alerts = await crew[1].get("Log"), await crew[2].get("Alerts")
        call = log.log("Team 1", "", "")
        await until(lambda: not standing(alerts))
        log.strike(call)
        await asyncio.sleep(3)
        assert standing(alerts) == ["Team 1 is overdue in A"]


@on_virtual_time
async def test_a_laptop_that_was_cut_off_from_the_call_takes_its_alarm_back():
    async with SimulatedTeam(2) as crew:
        table, log, checkins, alerts = await set_up(crew)
        theirs = await crew[1].get("Alerts")
        table.set_cell(0, "Every", "1")
        table.set_cell(0, "State", "Out")
        await asyncio.sleep(2)
        crew.partition([0], [1])
        await asyncio.sleep(55)
        log.log("Team 1", "Base", "Fine")
        await asyncio.sleep(6)
        assert (standing(alerts), len(standing(theirs))) == ([], 1)
        crew.heal()
        await crew.settle()
        await asyncio.sleep(3)
        assert standing(alerts) == standing(theirs) == []
        assert len(list(checkins.moves)) <= 2


@on_virtual_time
async def test_it_says_what_it_lacks_and_a_replay_shows_how_it_stood():
    async with SimulatedTeam(1) as crew:
        table, log, checkins, _ = await set_up(crew)
        table.set_cell(0, "State", "Out")
        await asyncio.sleep(25)
        then = crew[0].clock.now()
        await asyncio.sleep(5)
        log.log("Team 1", "Base", "Fine")
        table.set_cell(0, "Every", "soon")
        await asyncio.sleep(1)
        assert (checkins.unit("Team 1").every_s, checkins.unit("Team 1").guessed) == (1800, True)
        past = await crew[0].at(then)
        old = await past.get("Check-ins")
        assert b"Team 1: Out, OVERDUE (A)" in b"".join([b async for b in past.write(old, "text")])
        await past.close()
        checkins.unwire(next(each for each in checkins.wires if each.source == log.id))
        assert checkins.troubles == ["Wire a radio log in, or no call can reset a countdown."]


@on_virtual_time
async def test_the_manuals_script_runs():
    page = (Path(__file__).parents[3] / "docs/search.md").read_text("utf-8")
    [script] = re.findall(r"(?s)```python\n(.*?)```", page)
    async with SimulatedTeam(1) as (team,):
        await eval(
            compile(script, "search", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), {"team": team}
        )
        await asyncio.sleep(1)
        terms = (await team.get("Alerts")).terms_for((await team.get("Roll")).id)
        assert (terms.severity, terms.escalate_after_s) == (3, 300)


@on_virtual_time
async def test_a_renamed_unit_keeps_its_countdown_and_its_alarm():
    async with SimulatedTeam(2) as crew:
        table, log, checkins, alerts = await set_up(crew)
        table.set_cell(0, "State", "Out")
        await asyncio.sleep(1)
        table.add_row(["Team 1", "B", "Out", "20 s"])
        table.set_cell(0, "State", "Done")
        await asyncio.sleep(9)
        heard = log.log("Team 1", "Base", "Fine").heard
        await asyncio.sleep(10)
        table.set_cell(1, "Unit", "Dog 1")
        await asyncio.sleep(5)
        log.log("Team 1", "Base", "We are another team now")
        await asyncio.sleep(1)
        assert (standing(alerts), round(checkins.unit("Dog 1").due - heard)) == ([], 20)
        await asyncio.sleep(6)
        assert standing(alerts) == ["Dog 1 is overdue in B"]
        table.set_cell(1, "Unit", "K9")
        await asyncio.sleep(3)
        assert standing(alerts) == ["K9 is overdue in B"]
        log.log("K9", "Base", "Fine")
        await asyncio.sleep(3)
        assert standing(alerts) == []


@on_virtual_time
async def test_a_state_that_starts_with_a_sign_is_still_watched():
    async with SimulatedTeam(1) as crew:
        table, _, checkins, _ = await set_up(crew)
        for state, out in (("⚠ Missing", True), ("✓ Done", False), ("???", True), ("", False)):
            table.set_cell(0, "State", state)
            await asyncio.sleep(1)
            assert (checkins.unit("Team 1").due is not None) == out, state


@on_virtual_time
async def test_a_laptop_that_got_the_move_without_its_row_does_not_end_the_trip():
    async with SimulatedTeam(2) as crew:
        table, _, checkins, _ = await set_up(crew)
        theirs = await crew[1].get("Check-ins")
        theirs._inputs.held[table.id].apply = lambda _: None  # as if the link broke before the row
        table.set_cell(0, "State", "Out")
        await asyncio.sleep(5)
        assert (theirs.unit("Team 1").state, len(theirs.trips)) == ("Planned", 1)
        assert [each.value.out for each in checkins.moves] == [True]


@on_virtual_time
async def test_a_column_that_loses_its_title_ends_no_alarm():
    async with SimulatedTeam(1) as crew:
        table, _, checkins, alerts = await set_up(crew)
        table.set_cell(0, "State", "Out")
        await asyncio.sleep(25)
        table.set_title("Unit", "Party")
        await asyncio.sleep(3)
        assert checkins.troubles == []
        assert standing(alerts) == ["Team 1 is overdue in A"]
        table.set_title("Party", "Searched")
        await asyncio.sleep(6)
        assert "needs a column called Unit" in warnings(crew[0])[0].text
        assert standing(alerts) == ["Team 1 is overdue in A"]


@on_virtual_time
async def test_an_interval_is_read_as_people_write_it_and_passed_on_for_the_sheets():
    async with SimulatedTeam(1) as crew:
        table, _, checkins, _ = await set_up(crew)
        table.set_cell(0, "State", "Out")
        written = {"10 mins": 10, "15 Minutes": 15, "20m": 20, "1 hr": 60, "2 hours": 120, "": 30}
        for text, minutes in written.items():
            table.set_cell(0, "Every", text)
            await asyncio.sleep(1)
            assert checkins.unit("Team 1").every_s == 60 * minutes, text
            held = HeldRows()
            async for batch in checkins.read("rows", False):
                held.apply(batch)
            assert [row["Every"] for row in held.rows.values()] == [f"{minutes} min"]


@on_virtual_time
async def test_a_laptop_whose_clock_is_fast_holds_off_no_alarm():
    async with SimulatedTeam(2, clock_offsets={1: 3600}) as crew:
        _, _, _, alerts = await set_up(crew)
        crew.partition([0], [1])
        await crew.restart(1)
        table, log = await crew[1].get("Work"), await crew[1].get("Log")
        table.set_cell(0, "State", "Out")
        await asyncio.sleep(5)
        log.log("Team 1", "Base", "Fine")
        crew.heal()
        await asyncio.sleep(30)
        assert standing(alerts) == ["Team 1 is overdue in A"]


def warnings(team):
    return [each for each in team.notices if "may miss an alarm" in each.text]


@on_virtual_time
async def test_retitled_columns_are_followed_even_across_a_restart():
    async with SimulatedTeam(1) as crew:
        table, _, _, _ = await set_up(crew)
        table.add_row(["Team 2", "B", "Planned", "20 s"])
        table.set_cell(0, "State", "Out")
        await asyncio.sleep(2)
        for old, new in (("Unit", "Party"), ("State", "Progress"), ("Every", "Calls")):
            table.set_title(old, new)
        await crew.restart(0)
        await asyncio.sleep(25)
        assert standing(await crew[0].get("Alerts")) == ["Team 1 is overdue in A"]
        assert warnings(crew[0]) == []


@on_virtual_time
async def test_everybody_is_told_while_it_can_watch_nobody():
    async with SimulatedTeam(2) as crew:
        table, _, checkins, _ = await set_up(crew)
        table.set_cell(0, "State", "Out")
        await asyncio.sleep(10)
        assert warnings(crew[0]) == []
        crew[0].trash(table)
        await crew.settle()
        await crew.restart(1)
        await asyncio.sleep(10)
        for team in (crew[0], crew[1]):
            assert ["in the trash" in each.text for each in warnings(team)] == [True]
        warnings(crew[0])[0].actions["Dismiss"]()
        await asyncio.sleep(10)
        assert warnings(crew[0]) == []
        crew[0].restore(table)
        await asyncio.sleep(10)
        assert warnings(crew[1]) == []
        checkins.unwire(next(each for each in checkins.wires if each.source == table.id))
        await asyncio.sleep(10)
        assert "No table of units" in warnings(crew[1])[0].text
