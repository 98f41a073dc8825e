"""What a command prints never passes for more than it is."""

import asyncio

import pytest

from live_objects import Profile, open_team
from live_objects.testing import SimulatedTeam
from tests.app.test_answering import keep_profiles
from tests.support.processes import Laptop
from tests.support.virtual import on_virtual_time

pytestmark = pytest.mark.known_keys


def test_claims_without_a_majority_and_a_feed_that_is_not_kept(tmp_path):
    async def prepare():
        async with SimulatedTeam(3) as crew:
            crew[0].keep_feeds = False
            await crew[0].create("claim", "Tasks").take("Drone")
            crew[0].create("feed", "Mine").append({"x": 1}, 0, relative=True)
            crew[1].create("feed", "Theirs").append({"x": 2})
            await crew[1].synced()
            await asyncio.sleep(60)  # for the others to become voters
            await keep_profiles(crew, tmp_path / "home")

    on_virtual_time(prepare)()
    laptop = Laptop(tmp_path / "home")
    Profile(laptop.home).settings["keep_feeds"] = False
    claims = laptop.attempt("cat", "Tasks")
    assert claims.stdout == b"Drone: Member 0\n"
    assert b"Without a majority this may lag" in claims.stderr
    assert b"It takes 2 of 3 voters" in claims.stderr
    assert laptop.run("cat", "Mine").splitlines()[1:] == ["0,1"]
    for words in (["Theirs"], ["Mine", "--follow"]):
        refused = laptop.attempt("cat", *words)
        assert (refused.returncode, refused.stdout) == (1, b"")
        assert b"does not store teammates' sensor data" in refused.stderr


async def test_a_search_says_what_it_could_not_look_into(tmp_path):
    await (profile := Profile(tmp_path)).create_team("Crew")
    async with open_team(tmp_path) as team:
        team.create("note", "Sighting").text = "red jacket"
    whole = Laptop(tmp_path).attempt("search", "jacket")
    assert (b"Sighting" in whole.stdout, whole.stderr) == (True, b"")
    profile.plugins.enable("note", False)
    assert Laptop(tmp_path).attempt("search", "jacket").stderr.decode().splitlines() == [
        "Nothing matches.",
        "1 object was searched by name only, for want of a plugin: note.",
    ]


async def test_a_duplicated_board_has_only_the_content_that_is_kept(tmp_path):
    await Profile(tmp_path).create_team("Crew")
    async with open_team(tmp_path) as team:
        board = team.create("board", "Case 1")
        for name in ("Contacts", "Sighting"):
            board.place(note := team.create("note", name))
            note.text = f"{name} of case 1"
    Laptop(tmp_path).run("duplicate", "Case 1", "Case 2", "--keep", "Contacts")
    async with open_team(tmp_path) as team:
        tiles = (await team.get("Case 2")).tiles.values()
        texts = [(await team.get(tile.object)).text for tile in tiles]
        assert sorted(texts) == ["", "Contacts of case 1"]
        assert (await team.get(note.id)).text == "Sighting of case 1"
