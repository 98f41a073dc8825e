"""Saving a board as a file, and opening one: by a drop, from the desktop, and as a starter."""

import asyncio

from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QApplication, QCheckBox

from live_objects import Profile
from live_objects.testing import until
from tests.ui.kit import User, files, press
from ui import kit
from ui.dialogs.board_file import SaveBoardDialog, StartersDialog
from ui.launch import Launch
from ui.starters import find_starter
from ui.welcome import Welcome


async def test_a_board_is_saved_with_some_content_and_dropped_back(user, tmp_path, monkeypatch):
    async def ask_save(parent, title, name):
        return tmp_path / name

    monkeypatch.setattr(kit, "ask_save", ask_save)
    await user.put("pad", "Checklist", 0, 0, text="fuel")
    await user.put("pad", "Subject", 300, 0, text="diabetic")
    user.window.commands.run("save_board")
    sheet = await user.dialog(SaveBoardDialog)
    sheet.content.click()
    sheet.findChild(kit.RowList).findChild(QCheckBox).click()
    press(sheet, "Save…")
    await until((path := tmp_path / "Board.live").exists)

    user.drop(files(path), QPointF(500, 500))
    await until(lambda: user.board.name == "Board 2" and user.stage.tiles and user.stage.ready)
    assert user.toast.startswith("Names were taken")
    tiles = [await user.tile(f"{name} (Board 2)") for name in ("Checklist", "Subject")]
    assert [tile.body.view.text() for tile in tiles] == ["fuel", ""]
    assert len((await user.team.get("Board")).tiles) == 2


async def test_a_starter_fills_the_empty_board_and_all_of_it_is_in_sight(user):
    user.window.commands.run("starters")
    press(await user.dialog(StartersDialog), "Add Incident room")
    await until(lambda: len(user.stage.tiles) == 5)
    await until(lambda: all(user.canvas.sight.contains(t.frame) for t in user.stage.tiles.values()))
    assert [board.name for board in user.window.context.boards] == ["Incident room"]


async def test_a_new_team_gets_its_starter_and_a_double_clicked_file_asks_first(qt_loop, tmp_path):
    def welcome():
        shown = (w for w in QApplication.topLevelWidgets() if w.isVisible())
        return next((w for w in shown if isinstance(w, Welcome)), None)

    launch = Launch(Profile(tmp_path), None, find_starter("incident-room").path)
    running = asyncio.create_task(launch.run(None))
    try:
        screen = await until(welcome)
        screen.team.setText("Crew")
        screen.starter.setCurrentIndex(1)
        press(screen, "Create")
        user = User(await until(lambda: launch.window, 50))
        question = await user.dialog(kit.Sheet)
        assert [board.name for board in user.window.context.boards] == ["Search"]
        press(question, "Open")
        await until(lambda: user.page and user.board.name == "Incident room")
    finally:
        launch.quit()
        await running
