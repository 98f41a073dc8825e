"""What is this user's alone outlasts a change of board and a restart, and goes nowhere else."""

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QToolButton

from live_objects import LimitExceeded, Notice, Profile
from live_objects.testing import LoneTile, until
from ui import limits
from ui.private import PrivateStore
from ui.window import TeamWindow


async def test_a_views_private_state_outlasts_the_board_and_the_window(crew, user, mate, sit_down):
    first, tile = user.board, await user.put("pad", "Pad", 100, 100)
    tile.body.view.tile.private.update(draft="half a secr", centre=(1, 2.5))
    await user.go_to(user.team.create("board", "Other"))
    await user.go_to(first)
    kept = {"draft": "half a secr", "centre": [1, 2.5]}
    assert (await user.tile("Pad")).body.view.tile.private == kept

    await until(lambda: list(user.team.home.rglob("window/*.json")))
    again = await sit_down(user.team)
    assert (await again.tile("Pad")).body.view.tile.private == kept
    await crew.settle()
    assert (await mate.tile("Pad")).body.view.tile.private == {}
    files = [path for team in crew for path in team.home.rglob("*") if path.is_file()]
    assert [path.parent.name for path in files if b"half a secr" in path.read_bytes()] == ["window"]


def test_the_private_store_is_bounded_and_shrugs_off_damage(qapp, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "PRIVATE_TILES", 3)
    store = PrivateStore(tmp_path)
    for tile in ("../a", "b", "c", "d", "e"):
        store.of("board", tile)["draft"] = tile
        store.save()
    assert len(list(tmp_path.iterdir())) == 3
    with pytest.raises(LimitExceeded, match="1 MB"):
        store.of("board", "e")["draft"] = "x" * (1 << 20)
    assert store.of("board", "e") == {"draft": "e"}
    for path in tmp_path.iterdir():
        path.write_text("[1")
    assert PrivateStore(tmp_path).of("board", "e") == {}


async def test_a_lone_tile_keeps_private_values_as_the_window_does(crew):
    with LoneTile(crew[0]) as tile:
        tile.private["centre"] = (1, 2)
        assert LoneTile(crew[0], tile.private).private == {"centre": [1, 2]}
        with pytest.raises(TypeError):
            tile.private["hidden"] = {"a"}


async def test_the_footer_and_the_sidebar_follow_the_open_board(user):
    def zoom():
        buttons = user.window.footer.findChildren(QToolButton)
        return next(each.text() for each in buttons if each.accessibleName() == "Zoom to 100%")

    first, tile = user.board, await user.put("pad", "Pad", 100, 100)
    user.click(user.title(tile))
    user.canvas.zoom_to(0.41)
    listed = user.window.sidebar.objects
    await until(lambda: listed.current == tile.object_id)
    await user.go_to(user.team.create("board", "Other"))
    assert (zoom(), listed.current) == ("100%", None)
    await user.go_to(first)
    assert (zoom(), listed.current) == ("41%", tile.object_id)


async def test_a_maximised_tile_and_the_steps_to_undo_outlast_a_change_of_board(user):
    first = user.board
    kept, binned = await user.put("pad", "Kept", 0, 0), await user.put("pad", "Binned", 400, 0)
    user.page.edit.trash([binned.object_id])
    user.click(user.title(kept))
    user.keys("Ctrl+M")
    await until(lambda: user.page.maximised)
    await user.go_to(user.team.create("board", "Other"))
    await user.go_to(first)
    assert (await until(lambda: user.page.maximised)).id == kept.id
    user.page.restore()
    user.page.edit.undo()
    await until(lambda: user.names() == ["Binned", "Kept"])


async def test_a_board_keeps_its_place_through_restarts_with_banners_showing(user, tmp_path):
    await user.put("pad", "Pad", 100, 100)
    sights = []
    for _ in range(4):
        window = TeamWindow(user.team, Profile(tmp_path / "restarted"))
        window.resize(1280, 720)
        window.show()
        canvas = (await until(lambda: window.boards.page)).canvas  # noqa: B023
        tall = canvas.height()
        user.team.notices.post(Notice("heat", "", "Too hot", silent=True))
        await until(lambda: canvas.height() < tall)  # noqa: B023
        if not sights:
            canvas.pan(QPoint(30, 70))
        sights.append(canvas.sight.center())
        await window.shut()
        user.team.notices.withdraw("heat")
    assert sights[1] == sights[2] == sights[3]
    assert (sights[1] - sights[0]).manhattanLength() <= 2
