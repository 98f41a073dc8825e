"""Two Muster processes on a virtual screen, worked only by a real pointer and keyboard."""

import asyncio
import signal
from types import SimpleNamespace

import pytest

from live_objects import open_team
from tests.support.processes import wait_until
from tests.ui.desktop.rig import Screen, make_team


@pytest.fixture(scope="module")
def desks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("desktop")
    homes = [folder / "Radio", folder / "Planning"]
    asyncio.run(make_team(homes))
    briefing = folder / "Briefing.md"
    briefing.write_text("Meet at the trailhead\n")
    with Screen() as screen, (folder / "errors").open("w+") as errors:
        radio, planning = (screen.window(h, 1300 * n, stderr=errors) for n, h in enumerate(homes))
        screen.tell_file_manager(hold=str(briefing))
        for window in (radio, planning):
            window.when(lambda seen: seen["peers"])
        yield SimpleNamespace(
            screen=screen, radio=radio, planning=planning, homes=homes, errors=errors
        )


@pytest.fixture(autouse=True)
def clear_board(desks):
    yield
    if desks.radio.process.poll() is None:
        desks.screen.focus(desks.radio)
        desks.screen.click(desks.radio.spot(4, 4))
        desks.screen.xdotool("key", "ctrl+a", "shift+Delete")
        desks.planning.when(lambda seen: not seen["tiles"] and not seen["list"])
    desks.errors.seek(0)
    assert "Traceback" not in desks.errors.read()


def drag_from_palette(desks, type, name, x, y):
    start = desks.radio.when(bool)["palette"][type]
    desks.radio.carry(start, desks.radio.spot(x, y), lambda seen: seen["outline"])
    return desks.radio.tile(name)


def test_a_dragged_document_appears_for_a_teammate_and_both_type_in_it(desks):
    drag_from_palette(desks, "document", "Document", 400, 60)
    theirs = desks.planning.tile("Document")
    assert theirs["frame"] == desks.radio.tile("Document")["frame"]
    desks.planning.when(lambda seen: seen["pointers"] == ["Radio"])

    desks.screen.focus(desks.radio)
    desks.radio.when(lambda seen: seen["typing"])
    desks.screen.xdotool("type", "North ridgx")
    desks.screen.xdotool("key", "BackSpace", "e")
    desks.planning.tile("Document", lambda tile: tile["text"] == "North ridge")

    desks.screen.focus(desks.planning)
    desks.screen.click(theirs["middle"])
    desks.screen.xdotool("key", "ctrl+End")
    desks.screen.xdotool("type", ", then the creek")
    desks.radio.tile("Document", lambda tile: tile["text"] == "North ridge, then the creek")


def test_a_tile_is_moved_and_resized_and_its_object_dragged_from_the_list(desks):
    tile = drag_from_palette(desks, "note", "Sticky note", 200, 60)
    x, y, width, height = tile["frame"]
    desks.radio.carry(
        tile["title"], (tile["title"][0] + 80, tile["title"][1] + 40), lambda s: s["lifted"]
    )
    desks.planning.tile(
        "Sticky note", lambda tile: tile["frame"] == [x + 80, y + 40, width, height]
    )

    corner = desks.radio.tile("Sticky note")["corner"]
    desks.radio.carry(corner, (corner[0] + 64, corner[1] + 32), lambda seen: seen["lifted"])
    desks.planning.tile("Sticky note", lambda tile: tile["frame"][2] > width + 56)

    row = desks.radio.when(lambda seen: "Sticky note" in seen["list"])["list"]["Sticky note"]
    desks.radio.carry(row, desks.radio.spot(800, 60), lambda seen: seen["outline"])
    seen = desks.planning.when(lambda seen: len(seen["tiles"]) == 2)
    assert list(seen["list"]) == ["Sticky note"]


def test_a_file_is_dragged_in_and_its_tile_dragged_out_and_back_as_a_live_file(desks):
    desks.radio.carry(desks.screen.file_spot, desks.radio.spot(260, 40), lambda seen: seen["hint"])
    desks.planning.tile("Briefing", lambda tile: "Meet at the trailhead" in (tile["text"] or ""))

    tile = desks.radio.tile("Briefing")
    with desks.screen.holding(tile["title"], desks.screen.file_spot) as jiggle:
        wait_until(lambda: jiggle() and (desks.homes[0].parent / "hovering").exists(), "the drag")
    assert desks.screen.file_manager.stdout.readline() == "Briefing.live\n"
    assert desks.radio.tile("Briefing")["frame"] == tile["frame"]

    desks.radio.carry(desks.screen.file_spot, desks.radio.spot(800, 40), lambda seen: seen["hint"])
    seen = desks.planning.when(lambda seen: len(seen["tiles"]) == 2)
    assert list(seen["list"]) == ["Briefing"]


def test_a_signal_closes_the_window_cleanly_with_everything_kept(desks):
    drag_from_palette(desks, "note", "Sticky note", 200, 60)
    for window, number in ((desks.radio, signal.SIGINT), (desks.planning, signal.SIGTERM)):
        window.process.send_signal(number)
        assert window.process.wait(90) == 0

    async def names():
        async with open_team(desks.homes[0]) as team:
            return {info.name for info in team.objects()}

    assert asyncio.run(names()) == {"Board", "Sticky note"}
