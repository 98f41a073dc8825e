"""People, presence, saving, search, boards, the trash and the first launch."""

import asyncio
import re
from functools import partial
from pathlib import Path

from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QAbstractButton, QApplication, QCheckBox, QLabel, QLineEdit

from live_objects import Notice, Profile, open_team
from live_objects._front_end import PluginStatus
from live_objects.testing import until
from tests.ui.kit import User, press
from ui import kit
from ui.bell import Bell
from ui.dialogs.plugins import PluginsDialog
from ui.dialogs.trash import TrashDialog
from ui.launch import Launch
from ui.welcome import Welcome


def texts(widget):
    return [label.text() for label in widget.findChildren(QLabel) if label.isVisible()]


async def test_teammates_see_my_pointer_and_selection_until_i_leave(user, mate):
    tile = await user.put("pad", "Pad", 0, 0)
    theirs = await mate.tile("Pad")
    user.hold(user.title(tile), QPointF(300, 200))
    pointers = mate.canvas.cursors.pointers
    await until(lambda: [p.pos() for p in pointers.values()] == [QPointF(300, 200)])
    assert theirs.look.held_by == user.team.me.colour
    user.let_go()
    user.window.boards.choose(user.team.create("board", "Other").id)
    await until(lambda: not pointers and not theirs.look.held_by)


async def test_presence_of_the_wrong_shape_is_not_drawn(user, crew):
    tile = await user.put("pad", "Pad", 0, 0)
    await crew.settle()
    presence = (await crew[1].get("Board")).presence
    user.window.boards.follow(crew[1].me.id)
    sight = user.canvas.sight
    for junk in ("text", [float("nan"), 1], [1e30, 0, 0, 0], [0, 0, 0, 0], [[1, 2], {}], {"x": 1}):
        for key in ("pointer", "selection", "moving", "sight"):
            presence.set(key, junk)
        await until(lambda junk=junk: str(junk) in str(user.board.presence.others("sight")))
        assert (user.canvas.cursors.pointers, tile.look.held_by) == ({}, "")
    assert user.canvas.sight == sight


async def test_following_goes_from_board_to_board_until_i_steer(user, mate):
    press(user.window.header, "Follow Member 1")
    other = mate.team.create("board", "Other")
    mate.window.boards.choose(other.id)
    await until(lambda: mate.window.boards.current == other.id)
    press(mate.window, "Zoom out")  # a board that nobody has steered fits itself when laid out
    mate.canvas.centre(QPointF(3000, 3000), 2)
    await until(lambda: user.board.id == other.id and user.canvas.sight.contains(3000, 3000))
    assert user.window.strips.following.isVisible()
    press(user.window, "Zoom out")
    assert not user.window.strips.following.isVisible()


async def test_one_glance_tells_where_work_is_saved_and_who_is_out_of_reach(user, crew):
    footer = user.window.footer
    tile = await user.put("pad", "Pad", 0, 0)
    await until(lambda: footer.saved.accessibleName() == "Saved on 2 laptops")
    assert (footer.nearby.accessibleName(), footer.absent.isVisible()) == (
        "1 teammate nearby",
        False,
    )
    await crew.settle()
    theirs = await crew[1].get("Pad")

    crew.partition([0], [1])
    user.board.move(tile.id, 8, 8)
    theirs.fields["text"] = "found a clue"
    await until(lambda: footer.absent.isVisible() and not crew[1].peers)
    assert footer.absent.accessibleName() == "Out of reach: Member 1"
    await until(lambda: footer.saved.accessibleName() == "Saved on this laptop only")

    crew.heal()
    away = user.window.strips.away
    await until(lambda: away.words.text() == "While you were apart, Member 1 changed “Pad”.")
    assert tile.look.unseen
    press(away, "Show next")
    await until(lambda: user.stage.selection == [tile] and not away.isVisible())


async def test_a_banner_that_comes_under_the_pointer_takes_no_answer_at_first(user, monkeypatch):
    for noise in ("sound", "tell_desktop"):
        monkeypatch.setattr(Bell, noise, lambda *_: None)
    notices, banners = user.team.notices, user.window.banners
    for name in ("older", "newer"):
        notices.post(Notice(name, "", name, actions={"OK": partial(notices.withdraw, name)}))
    await until(lambda: all(banner.isVisible() for banner in banners.shown.values()))
    banners.setAttribute(Qt.WidgetAttribute.WA_UnderMouse)
    for name in ("newer", "older"):  # a double click
        press(banners.shown[name], "OK")
    assert [notice.id for notice in notices] == ["older"]
    await until(lambda: press(banners.shown["older"], "OK") or not list(notices))


async def test_search_finds_text_and_goes_to_its_tile_on_another_board(user):
    pad, other = user.team.create("pad", "Clues"), user.team.create("board", "Other")
    pad.fields["text"] = "a red glove by the creek"
    other.place(pad, 4000, 4000)
    await user.put("pad", "Weather", 0, 0, text="rain")
    sidebar = user.window.sidebar
    user.keys("Ctrl+F")
    user.type('"nothing* OR')
    await until(
        lambda: sidebar.advice.text().startswith("Nothing matches") and sidebar.advice.isVisible()
    )
    user.keys("Ctrl+A")
    user.type("glov")
    await until(lambda: sidebar.objects.count() == 1)
    user.keys("Return")
    tile = await user.tile("Clues")
    assert (user.board, user.stage.selection) == (other, [tile])


async def test_a_board_is_copied_as_a_template_trashed_and_restored(user):
    await user.put("pad", "Checklist", 0, 0, text="fuel")
    await user.put("pad", "Subject", 300, 0, text="diabetic")
    first, run = user.board, user.window.commands.run
    run("trash_board")
    assert user.toast == "A team needs one board. Make another first."
    run("copy_board")
    sheet = await user.dialog(kit.Sheet)
    sheet.findChild(QLineEdit).setText("Run 2")
    assert texts(sheet).count("Nothing: it starts empty") == 2
    sheet.findChild(QCheckBox).click()
    assert "Everything, as a separate copy" in texts(sheet)
    press(sheet, "Copy")
    await until(lambda: user.board.name == "Run 2" and user.stage.tiles and user.stage.ready)
    copy, emptied = await user.tile("Checklist (Run 2)"), await user.tile("Subject (Run 2)")
    assert (copy.body.view.text(), emptied.body.view.text()) == ("fuel", "")
    assert copy.object_id not in {placement.object for placement in first.tiles.values()}

    run("trash_board")
    await until(lambda: user.page and user.board is first)
    press(user.window.sidebar, "Trash")
    trash = await user.dialog(TrashDialog)
    press(trash, "Restore Run 2")
    await until(lambda: "The trash is empty" in texts(trash))
    assert user.window.header.tabs.count() == 2


async def test_the_plugins_dialog_says_why_one_failed_and_switches_one_off(user, monkeypatch):
    broken = PluginStatus("sonar", "muster-sonar", "1.0", True, "ImportError: no <numpy>")
    installed = user.team.plugins.installed()
    monkeypatch.setattr(user.team.plugins, "installed", lambda: [*installed, broken])
    user.window.commands.run("plugins")
    dialog = await user.dialog(PluginsDialog)
    assert "muster-sonar 1.0 did not load: ImportError: no <numpy>" in texts(dialog)
    press(dialog, "Use the note plugin")
    assert user.team.plugins.type("note") is None


async def test_every_control_has_a_name_and_every_label_is_plain_text(user, crew):
    crew[1].rename_me("<img src=x>&")
    await user.put("pad", "<b>Pad</b>", 0, 0)
    await crew.settle()
    for name in ("people", "plugins", "trash", "help", "about", "network"):
        user.window.commands.run(name)
    for button in user.window.findChildren(QAbstractButton):
        if button.isVisible() and not isinstance(button.parent(), QLineEdit):
            assert button.accessibleName() or button.text()
    assert {label.textFormat() for label in user.window.findChildren(QLabel)} == {
        Qt.TextFormat.PlainText
    }
    assert "<img" not in kit.tooltip("<img src=x>")
    assert kit.caption("R&D") == "R&&D"


async def test_first_launch_joins_after_a_typo_then_creates_a_second_team(qt_loop, tmp_path):
    await Profile(tmp_path / "owner").create_team("Search")
    demos = []
    launch = Launch(Profile(tmp_path / "new"), lambda: demos.append("started"))

    def welcome():
        shown = (w for w in QApplication.topLevelWidgets() if w.isVisible())
        return next((w for w in shown if isinstance(w, Welcome)), None)

    async with open_team(tmp_path / "owner") as team:
        invite = await team.invite()
        running = asyncio.create_task(launch.run(None))
        screen = await until(welcome)
        press(screen, "Try the demo")
        assert demos == ["started"]
        screen.name.setText("Radio")
        screen.tabs.setCurrentIndex(1)
        screen.invite.setText(invite[:-1])
        press(screen, "Join")
        await until(lambda: screen.error.isVisible() and screen.invite.isEnabled())
        screen.invite.setText(invite.lower())
        screen.address.setText(f"127.0.0.1:{team.status().port}")
        press(screen, "Join")
        user = User(await until(lambda: launch.window, 90))
        await until(lambda: user.page)
        assert (user.team.name, user.team.me.name) == ("Search", "Radio")

        user.window.commands.run("new_team")
        screen = await until(welcome, 90)
    press(screen, "Create")
    assert screen.error.text() == "Give the team a name."
    screen.team.setText("Test stand")
    press(screen, "Create")
    await until(
        lambda: launch.window and launch.window.windowTitle().startswith("Board – Test stand")
    )
    launch.window.close()
    await running


def test_every_icon_that_the_window_names_is_in_the_font(qapp):
    sources = "".join(path.read_text() for path in Path(kit.__file__).parents[1].rglob("*.py"))
    names = re.findall(r'"(ph\.[a-z-]+)"', sources)
    assert len(names) > 50
    assert [name for name in names if not kit.has_icon(name)] == []
