"""The window says which rules a template will pause, before it does."""

from PySide6.QtWidgets import QCheckBox, QLabel

from live_objects import Profile
from live_objects.testing import SimulatedTeam, until
from tests.plugins.test_templates import guarded_from_another_board
from tests.ui.kit import User
from ui import kit
from ui.window import TeamWindow

PAUSED = "Copying pauses “Safety”. Its copy on the new board takes over."


async def test_the_dialog_names_another_boards_rule_that_it_would_pause(qt_loop, tmp_path):
    async with SimulatedTeam(1) as (team,):
        case, _ = await guarded_from_another_board(team)
        (window := TeamWindow(team, Profile(tmp_path))).show()
        try:
            user = User(window)
            await until(lambda: user.page)
            window.boards.choose(case.id)
            await until(lambda: user.page and user.board is case)
            window.commands.run("copy_board")
            sheet = await user.dialog(kit.Sheet)

            def shown():
                return [each.text() for each in sheet.findChildren(QLabel) if each.isVisible()]

            assert PAUSED in shown()
            sheet.findChild(QCheckBox).click()  # the feed is then shared, and its rule left alone
            await until(lambda: PAUSED not in shown())
            sheet.reject()
        finally:
            await window.shut()
