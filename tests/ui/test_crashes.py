"""Real windows that really die, and what the next one does about it."""

import asyncio
import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

from live_objects import LiveObject, Map, Plugin, Profile, open_team
from live_objects.testing import until
from tests.support.processes import PATIENCE_S, Laptop
from tests.ui.kit import press

PROGRAM = Path(__file__).with_name("crashing_window.py")


class Bomb(LiveObject, type="bomb"):
    fields = Map()


@pytest.fixture
def laptop(tmp_path, monkeypatch):
    (installed := tmp_path / "bomb-1.dist-info").mkdir()
    (installed / "METADATA").write_text("Name: bomb\nVersion: 1\n")
    (installed / "entry_points.txt").write_text("[muster.plugins]\nbomb = crashing_window:plugin\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    with Laptop(tmp_path / "home") as laptop:
        yield laptop


def lay_out(laptop, *bombs):
    async def lay():
        await Profile(laptop.home).create_team("Crew")
        async with open_team(laptop.home, plugins=[Plugin(types=[Bomb])]) as team:
            board = await team.get("Board")
            board.place(team.create("note", "Note"))
            for when in bombs:
                board.place(bomb := team.create(Bomb, when))
                bomb.fields["when"] = when

    asyncio.run(lay())


def start(laptop, *buttons):
    return laptop.script(PROGRAM, *buttons, stdout=subprocess.PIPE, text=True)


def crash(laptop, *buttons):
    assert start(laptop, *buttons).wait(PATIENCE_S) == -signal.SIGSEGV


def look(laptop, *buttons):
    window = start(laptop, *buttons)
    assert window.wait(PATIENCE_S) == 0
    return json.loads(window.stdout.readline())


def test_each_crash_leaves_out_its_own_tile_and_no_other(laptop):
    bombs = ["built", "decoding", "opened", "painted"]
    lay_out(laptop, "never", *bombs)
    for _ in bombs:
        crash(laptop)
    seen = look(laptop, "Move to trash")
    assert seen["left out"] == bombs
    assert any("It crashed while it drew this tile." in line for line in seen["said"])
    (offered,) = set(seen["said"]) & set(bombs)
    assert look(laptop) == {"left out": [each for each in bombs if each != offered], "said": []}


def test_a_crash_in_a_views_own_timer_is_traced_to_its_plugin(laptop):
    lay_out(laptop, "timed")
    crash(laptop)
    assert look(laptop, "Leave it out")["left out"] == ["timed"]


def test_a_kill_blames_only_a_tile_that_was_busy_and_only_once(laptop):
    lay_out(laptop, "frozen")

    def kill_once_it_speaks():
        window = start(laptop, "wait")
        said = window.stdout.readline()
        laptop.lose_power()
        return said

    assert kill_once_it_speaks() == "frozen\n"
    assert json.loads(kill_once_it_speaks())["left out"] == ["frozen"]
    assert kill_once_it_speaks() == "frozen\n"


async def test_a_tile_that_is_left_out_can_be_shown_again_or_trashed(user):
    pads = [user.team.create("pad", name) for name in ("Back", "Gone")]
    user.window.context.crashes.leave_out([pad.id for pad in pads])
    for pad in pads:
        user.board.place(pad, width=360, height=220)
    back, gone = await user.tile("Back"), await user.tile("Gone")
    assert (back.body.view, user.stage.objects) == (None, {})
    press(back.body, "Show again")
    press(gone.body, "Trash")
    await until(lambda: back.body and back.body.view and user.names() == ["Back"])
