"""A board of the built-in types, copied for the next run."""

import asyncio

from live_objects import Profile, open_team
from live_objects.testing import SimulatedTeam, until
from tests.support.processes import Laptop
from tests.support.virtual import on_virtual_time


async def shown_on(team, name):
    board = await team.get(name)
    return {(await team.get(tile.object)).name for tile in board.tiles.values()}


async def rows(feed):
    return [time async for series in feed.series() for time in series.time]


@on_virtual_time
async def test_a_checklist_starts_unticked_and_the_last_run_keeps_its_ticks():
    async with SimulatedTeam(1) as (team,):
        board, checks = await team.get("Board"), team.create("document", "Checks")
        checks.add_markdown("- [ ] Area clear\n- [ ] Igniter armed")
        checks.tick("Area clear")
        checks.tick("Igniter armed")
        board.place(checks)
        second = await team.duplicate(board, "Run 2")
        fresh = await team.get("Checks (Run 2)")
        assert [(line.text, line.style.tick) for line in fresh.checklist()] == [
            ("Area clear", None),
            ("Igniter armed", None),
        ]
        assert all(line.style.tick for line in checks.checklist())
        await team.duplicate(second, "Run 3")
        assert await shown_on(team, "Run 3") == {"Checks (Run 3)"}


@on_virtual_time
async def test_the_next_run_has_empty_feeds_under_the_same_names_and_the_same_limit():
    async with SimulatedTeam(2) as crew:
        team, board = crew[0], await crew[0].get("Board")
        thrust, tank, wind = (team.create("feed", name) for name in ("Thrust", "Tank", "Wind"))
        for feed in (thrust, tank):
            feed.append({"x": 1}, 8, relative=True)
        wind.append({"x": 1})
        thrust.set_channel("x", name="force", unit="N")
        thrust.pin(8, "Ignition")
        thrust.wire(tank)
        board.settings(board.place(thrust).id)["channels"] = [f"{tank.id}/x"]
        board.place(wind)
        # Neither the formula nor the rule is on the board.
        doubled, rule = team.create("derived", "Doubled"), team.create("rule", "Limit")
        await doubled.define("2 * force", thrust)
        await rule.when_above(doubled, "value", 100)
        await rule.alert(severity="critical")

        copy = await team.duplicate(board, "Run 2", keep=[wind])
        await crew.settle()
        assert await shown_on(crew[1], "Board") == {"Thrust (Board)", "Wind"}
        assert await shown_on(crew[1], "Run 2") == {"Thrust", "Wind", "Limit (Run 2)"}
        fresh, fresh_tank = await crew[1].get("Thrust"), await crew[1].get("Tank")
        assert (await rows(fresh), fresh.notes, fresh.channel("x")) == ([], [], ("force", "N"))
        assert [wire.source for wire in fresh.wires] == [fresh_tank.id] != [tank.id]
        chosen = [copy.settings(tile).get("channels") for tile in copy.tiles]
        assert [f"{fresh_tank.id}/x"] in chosen

        fresh.append({"x": 60}, 8, relative=True)
        (notice,) = await until(lambda: list(team.notices))
        assert (notice.level, notice.text) == ("critical", "Doubled (Run 2) is 120, above 100")
        assert (await rows(thrust), len(thrust.notes), rule.matches) == ([8], 1, [])


@on_virtual_time
async def test_the_newest_copy_of_a_template_gets_the_source_however_it_was_made():
    async with SimulatedTeam(1) as (team,):
        board, thrust = await team.get("Board"), team.create("feed", "Thrust")
        thrust.append({"x": 1}, 8, relative=True)
        board.place(thrust)
        await team.duplicate(board, "Run 2")
        third = await team.duplicate(board, "Run 3")
        await team.duplicate(third, "Run 4")  # before it has any rows
        for name in ("Board", "Run 2", "Run 3"):
            assert await shown_on(team, name) == {f"Thrust ({name})"}
        assert await shown_on(team, "Run 4") == {"Thrust"}
        assert await rows(await team.get("Thrust (Board)")) == [8]


@on_virtual_time
async def test_a_copied_limit_watches_the_same_channel_after_swapped_leads():
    async with SimulatedTeam(1) as (team,):
        board, rig = await team.get("Board"), team.create("feed", "Rig")
        rig.append({"a": 1, "b": 2}, 8, relative=True)
        board.place(rig)
        rig.set_channel("a", name="b")
        rig.set_channel("b", name="a")
        await team.create("rule", "Limit").when_above(rig, "a", 5)
        await team.duplicate(board, "Run 2")
        assert (await team.get("Limit (Run 2)")).description == "When a in Rig is above 5"


@on_virtual_time
async def test_a_kept_document_is_a_whole_copy_that_leaves_the_old_record_alone():
    async with SimulatedTeam(1) as (team,):
        board, plan = await team.get("Board"), team.create("document", "Plan")
        plan.add_markdown("Go **north**\n\n- [ ] Area clear")
        plan.tick("Area clear")
        board.place(plan)
        was = plan.markdown
        await team.duplicate(board, "Run 2", keep=[plan])
        assert await shown_on(team, "Run 2") == {"Plan (Run 2)"}
        copy = await team.get("Plan (Run 2)")
        assert copy.markdown == was
        copy.add_line("Then east")
        copy.tick("Area clear", False)
        assert plan.markdown == was


async def guarded_from_another_board(team):
    case, gas = team.create("board", "Case 1"), team.create("feed", "Gas")
    gas.append({"ppm": 0})
    case.place(gas)
    await (rule := team.create("rule", "Safety")).when_above(gas, "ppm", 5)
    await rule.alert()
    (await team.get("Board")).place(rule)
    return case, gas


@on_virtual_time
async def test_the_copy_of_another_boards_rule_gets_a_tile_and_raises_the_one_alarm():
    async with SimulatedTeam(1) as (team,):
        case, gas = await guarded_from_another_board(team)
        await team.duplicate(case, "Case 2")
        assert await shown_on(team, "Case 2") == {"Gas", "Safety (Case 2)"}
        gas.append({"ppm": 9})
        await asyncio.sleep(3)
        assert [notice.text for notice in team.notices] == ["Gas: ppm is 9, above 5"]


async def test_the_command_names_each_rule_that_it_pauses(tmp_path):
    await Profile(tmp_path).create_team("Stand")
    async with open_team(tmp_path) as team:
        await guarded_from_another_board(team)
    for case, paused in (("Case 2", "Safety"), ("Case 3", "Safety (Case 2)")):
        said = Laptop(tmp_path).attempt("duplicate", "Case 1", case).stderr.decode()
        assert f"Copying pauses “{paused}”. Its copy on the new board takes over." in said
