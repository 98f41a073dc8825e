import random
import sys
import time

import pytest
from PySide6.QtCore import QMimeData, QPointF
from PySide6.QtWidgets import QLabel

from live_objects.testing import until
from tests.live_objects.test_near_copies import changed, prose
from tests.support.wheels import altered, apart
from tests.ui.kit import files, press
from ui import kit
from ui.dialogs.near_copy import DifferencesDialog
from ui.dialogs.plugins import PluginsDialog
from ui.dialogs.shared_plugins import ConsentDialog


def words(widget):
    return " ".join(label.text() for label in widget.findChildren(QLabel) if label.isVisible())


async def body(user, name, part):
    def find():
        tiles = (each for each in user.page.stage.tiles.values() if each.look.name == name)
        return next((tile.body for tile in tiles if tile.body and getattr(tile.body, part)), None)

    return await until(find)


async def question(user, title):
    sheets = user.window.findChildren
    return await until(
        lambda: next((s for s in sheets(kit.Sheet) if s.isVisible() and title in words(s)), None)
    )


async def test_a_placeholder_becomes_a_poll_with_one_confirmation(crew, sit_down, tmp_path):
    await crew[0].shared_plugins.share(apart("poll", tmp_path))
    poll = crew[0].create("poll", "Lunch")
    poll.add_choice("Soup")
    (await crew[0].get("Board")).place(poll)
    await until(lambda: crew[0].status().copies == 2)
    await crew.stop(0)
    user = await sit_down(crew[1])
    placeholder = (await body(user, "Lunch", "placeholder")).placeholder
    assert "Member 0 offers the poll plugin, version 0.1.0" in words(placeholder)
    assert "your rights" in words(placeholder)
    press(placeholder, "Review…")
    press(await user.dialog(ConsentDialog), "Decline")
    await until(user.window.strips.plugin.isHidden)
    assert "shared_poll" not in sys.modules

    started = time.monotonic()
    press(placeholder, "Review…")
    press(await user.dialog(ConsentDialog), "Run it")
    view = (await body(user, "Lunch", "view")).view
    assert time.monotonic() - started < 10
    assert type(view).__name__ == "PollView"
    assert "Add: Poll" in [button.accessibleName() for button in user.window.sidebar.buttons]

    (await crew.start(0)).shared_plugins.withdraw("poll")
    placeholder = (await body(user, "Lunch", "placeholder")).placeholder
    assert "needs the poll plugin, which Member 0 used" in words(placeholder)
    assert "Add: Poll" not in [button.accessibleName() for button in user.window.sidebar.buttons]
    assert "shared_poll" not in sys.modules


@pytest.mark.parametrize("example", ["countdown", "sketch", "task-board"])
async def test_an_owner_shares_and_withdraws(crew, user, tmp_path, monkeypatch, example):
    wheel = apart(example, tmp_path)
    chosen = [wheel, altered(wheel, add={"start.pth": ""})]

    async def ask_file(*_):
        return chosen.pop()

    monkeypatch.setattr(kit, "ask_file", ask_file)
    user.window.commands.run("plugins")
    dialog = await user.dialog(PluginsDialog)
    for outcome in ("holds start.pth", "Not by Member 1"):
        press(dialog, "Share a plugin…")
        press(await question(user, "Share this plugin?"), "Share")
        await until(lambda outcome=outcome: outcome in words(dialog))
    [shared] = crew[0].shared_plugins.offers()
    user.page.stage.board.place(crew[0].create(shared.types[0], "It"))
    await body(user, "It", "view")
    await crew.settle()
    await crew[1].shared_plugins.accept(crew[1].shared_plugins.find(shared.name))
    await until(lambda: "Accepted by Member 0, Member 1" in words(dialog))
    press(dialog, "Withdraw…")
    press(await question(user, "It stops on every laptop"), "Withdraw")
    await body(user, "It", "placeholder")
    await until(lambda: not crew[1].shared_plugins.offers())


@pytest.mark.parametrize("pasted", [False, True])
async def test_a_near_copy_offers_its_differences_and_merges_nothing(crew, user, tmp_path, pasted):
    text = prose(chance := random.Random(3)).strip()
    briefing = crew[0].create("document", "Briefing")
    briefing.body.insert(0, text)
    (path := tmp_path / "Plan.txt").write_text(changed(text, chance))
    data = QMimeData() if pasted else files(path)
    if pasted:
        data.setText(path.read_text())
    user.drop(data, QPointF(400, 200))
    [banner] = (await until(lambda: user.window.banners.shown)).values()
    assert "This is nearly “Briefing”" in words(banner)
    press(banner, "Show the differences")
    dialog = await user.dialog(DifferencesDialog)
    assert "5 differences" in words(dialog)
    pieces = [each.fragment() for each in dialog.page.document().begin()]
    marked = [(each.text(), each.charFormat()) for each in pieces]
    assert "".join(part for part, how in marked if not how.fontUnderline()) == text
    assert "".join(part for part, how in marked if not how.fontStrikeOut()) == path.read_text()
    press(dialog, "Trash the new copy")
    assert [each.name for each in crew[0].objects()] == ["Board", "Briefing"]
    assert briefing.text == text
