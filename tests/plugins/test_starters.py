"""The starter boards do their jobs unchanged, and are what their script makes."""

import asyncio
import runpy
import time
from pathlib import Path

import pytest

from live_objects._team.board_format import unpack
from live_objects.testing import SimulatedTeam, until
from tests.support.processes import Laptop
from tests.support.virtual import on_virtual_time
from ui.starters import STARTERS, find_starter

ROOT = Path(__file__).parents[2]


async def opened(team, starter, *names):
    await team.add(find_starter(starter).path)
    return [await team.get(name) for name in names]


def in_a_minute(team):
    return time.strftime("%Y-%m-%d %H:%M:%SZ", time.gmtime(team.clock.now() + 60))


def openings(texts):
    return [text.partition(" — ")[0] for text in texts]


@pytest.mark.parametrize("starter", STARTERS, ids=lambda each: each.name)
@on_virtual_time
async def test_left_alone_it_is_quiet_and_its_template_has_the_same_tiles(starter):
    async with SimulatedTeam(1) as (team,):
        board, alerts = await opened(team, starter.name, starter.title, "Alerts")
        await asyncio.sleep(120)
        assert (alerts.alerts, list(team.notices)) == ([], [])
        assert len((await team.duplicate(board, "Next")).tiles) == len(board.tiles)


@on_virtual_time
async def test_the_search_maps_positions_and_tells_of_a_team_that_is_late_or_in_trouble():
    async with SimulatedTeam(1) as (team,):
        names = "Assignments", "Clues", "Tracker", "Search area", "Staff chat", "Alerts"
        teams, clues, tracker, area, chat, alerts = await opened(team, "search", *names)
        teams.set_cell(0, "Position", "46.55, 8.02")
        clues.paste(0, "Name", [["Glove", "46.56, 8.03"]])
        tracker.append({"lat": 46.5, "lon": 8.0})
        await until(lambda: {each.name for each in area.features.values()} == {"Team 1", "Glove"})
        await until(lambda: list(area.trackers))
        segment = area.segments.add([(46.5, 8.0), (46.6, 8.0), (46.6, 8.1)])
        teams.paste(0, "Segment", [["A", "Sweep", "Out", "", "3", "1"]])
        teams.set_cell(1, "State", "Needs help")
        await asyncio.sleep(70)
        distress, late = alerts.alerts
        assert (
            openings([distress.text, *(each.text for each in chat.messages)]) == ["Send help"] * 2
        )
        assert late.text.startswith("Team 1 is overdue in A.")
        assert area.features[segment.id].assignment.state == "Overdue"
        teams.paste(0, "State", [["Done", "60"]])
        await until(lambda: area.features[segment.id].assignment.state == "Done, 60%")
        await until(lambda: late.closed)


@on_virtual_time
async def test_the_engine_test_shows_readings_logs_ticks_and_calls_an_abort():
    async with SimulatedTeam(1) as (team,):
        names = "Procedure", "Pressure", "Readings", "Test log", "Alerts"
        procedure, pressure, now, log, alerts = await opened(team, "engine-test", *names)
        procedure.tick("Igniter armed")
        pressure.append({"pressure (bar)": 64})
        await until(lambda: len(log.messages) == 2 and now.cell(1, "Now") == "64 bar")
        assert openings(each.text for each in alerts.alerts) == ["Abort"]


@on_virtual_time
async def test_the_incident_room_logs_roles_and_chases_actions():
    async with SimulatedTeam(1) as (team,):
        names = "Actions", "Roles", "Incident log", "Alerts"
        actions, roles, log, alerts = await opened(team, "incident-room", *names)
        await roles.take("Incident lead")
        actions.set_cell(0, "Priority", "Critical")
        actions.set_cell(1, "Deadline", in_a_minute(team))
        await asyncio.sleep(70)
        assert openings(each.text for each in alerts.alerts) == ["Act now", "Ask how it stands"]
        assert any("Deadline has passed" in each.text for each in alerts.alerts)
        assert any("Incident lead" in each.text for each in log.messages)


async def test_the_shipped_files_are_what_the_script_makes(tmp_path):
    def outline(path):
        """Rows, tiles and the like have random keys, so of those only the number can agree."""
        return sorted(
            (
                each.name,
                each.type,
                {name: len(entries) for name, entries in each.state.maps.items()},
                {name: [text for text, _ in runs] for name, runs in each.state.texts.items()},
            )
            for each in unpack(path, tmp_path)
        )

    await runpy.run_path(str(ROOT / "scripts/starters.py"))["main"](tmp_path)
    for starter in STARTERS:
        assert outline(tmp_path / starter.path.name) == outline(starter.path)


def test_the_command_lists_adds_and_refuses_starters(tmp_path):
    laptop = Laptop(tmp_path)
    refusal = laptop.attempt("new", "Crew", "--starter", "picnic").stderr.decode()
    assert "Choose from: search, engine-test, incident-room" in refusal
    assert "incident-room" in laptop.run("starter")
    laptop.run("new", "Crew")
    board = laptop.run("starter", "search").strip()
    assert [each["id"] for each in laptop.listing("ls") if each["type"] == "board"] == [board]
