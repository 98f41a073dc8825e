"""The kit, used as a plugin's view uses it: in a lone tile, with no window."""

import asyncio
import re
from pathlib import Path

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QLabel, QToolButton

from live_objects import MusterError
from live_objects.testing import LoneTile, SimulatedTeam, until
from tests.support.virtual import on_virtual_time
from tests.ui.kit import PLUGIN, press
from ui import kit

PAGE = (Path(__file__).parents[2] / "docs/kit.md").read_text("utf-8")


async def opened(kind):
    def find():
        shown = filter(lambda each: each.isVisible(), QApplication.topLevelWidgets())
        return next((each for each in shown if isinstance(each, kind)), None)

    return await until(find)


@pytest.fixture
async def gate(qt_loop):
    """The manual's example."""
    exec(re.search("```python\n(.*?)```", PAGE, re.S)[1], names := {"__name__": "builtins"})
    async with SimulatedTeam(1, plugins=[names["plugin"]]) as (team,):
        with LoneTile(team) as tile:
            view = names["GateView"](team.create("gate", "North gate"), tile)
            view.show()
            yield view
            view.close()


def command(view, text):
    return next(action for action in view.actions() if action.text() == text)


async def test_the_manuals_example_counts_warns_and_asks(gate):
    assert (gate.count.value, gate.remark.isVisible()) == ("0", False)
    for _ in range(3):
        command(gate, "One in").trigger()
    await until(gate.remark.isVisible)
    assert (gate.count.accessibleName(), gate.count.colour) == ("3 inside", "warning")
    command(gate, "Reset…").trigger()
    press(await opened(kit.Sheet), "Reset")
    await until(lambda: gate.count.value == "0")


async def test_a_question_closes_with_its_tile(gate):
    command(gate, "Reset…").trigger()
    answers = []
    (await opened(kit.Sheet)).finished.connect(answers.append)
    gate.tile.close()
    assert await until(lambda: answers) == [QDialog.DialogCode.Rejected]


def test_the_manual_names_only_what_the_kit_has():
    cells = re.findall(r"^\| (`.*?`) \|", PAGE, re.M)
    names = {name for cell in cells for name in re.findall(r"(?:^|, )`(?:await )?(\w+)", cell)}
    assert len(names) > 40
    assert names - set(kit.__all__) == {"tile"}


def test_an_icon_follows_the_theme_and_its_buttons_state(plain_look_again):
    def middle(state):
        return icon.pixmap(16, 16, QIcon.Mode.Normal, state).toImage().pixelColor(8, 8).name()

    icon, seen = kit.icon("ph.circle-fill", "quiet", on="#123456"), set()
    for dark in (True, False):
        kit.apply_theme(dark)
        assert kit.is_dark() == dark
        assert middle(QIcon.State.Off) == kit.colours["quiet"].name()
        assert middle(QIcon.State.On) == "#123456"
        seen.add(middle(QIcon.State.Off))
    assert len(seen) == 2


def test_a_narrow_toolbar_folds_under_a_button_in_the_themes_colour(plain_look_again):
    owner = QLabel()
    bar = kit.toolbar(*(kit.action(owner, str(n), icon="ph.plus") for n in range(9)))
    bar.setFixedWidth(80)
    bar.show()
    for dark in (True, False):
        kit.apply_theme(dark)
        more = next(b for b in bar.findChildren(QToolButton) if b.accessibleName() == "More")
        assert more.isVisible()
        assert more.icon().cacheKey() == kit.icon("ph.caret-double-right", "quiet").cacheKey()
    bar.close()


def test_a_sheet_stays_open_with_the_reason_for_a_refusal(qapp):
    def save():
        if not field.text():
            raise MusterError("<b>Type</b> a name.")

    sheet, field = kit.Sheet(None, "New"), kit.field("Name")
    sheet.add(kit.form(field))
    go = sheet.submit("Save", save)
    sheet.open()
    go.click()
    assert (sheet.isVisible(), sheet.error.text()) == (True, "<b>Type</b> a name.")
    assert sheet.error.textFormat() == Qt.TextFormat.PlainText
    field.setText("Radio")
    go.click()
    assert not sheet.isVisible()


async def test_a_saved_file_gets_its_suffix_and_a_cancelled_choice_is_none(qt_loop, tmp_path):
    asking = asyncio.ensure_future(kit.ask_save(None, "Save", "plot.png", folder=tmp_path))
    dialog = await opened(QFileDialog)
    dialog.selectedFiles = lambda: [str(tmp_path / f"other.{dialog.defaultSuffix()}")]
    assert Path(dialog.directory().path()) == tmp_path
    QDialog.accept(dialog)
    assert await asking == tmp_path / "other.png"
    asking = asyncio.ensure_future(kit.ask_file(None, "Open"))
    (await opened(QFileDialog)).reject()
    assert await asking is None


@pytest.mark.parametrize("kind", [kit.Throttle, kit.Debounce])
async def test_a_burst_of_calls_costs_one_and_none_outlasts_the_tile(crew, kind):
    calls = []
    with LoneTile(crew[0]) as tile, LoneTile(crew[0]) as other:
        soon = kind(tile, 0.01, lambda: calls.append("first"))
        for number in range(5):
            soon(number)
        await until(lambda: not soon.pending)
        tile.close()
        soon()
        (later := kind(other, 0.02, lambda: calls.append("other")))()
        await until(lambda: not later.pending)
    assert calls == ["first", "other"]


@on_virtual_time
async def test_a_watch_rests_between_calls_and_ages_only_in_sight():
    async with SimulatedTeam(1, plugins=[PLUGIN]) as (team,):
        pad, calls, ticks = team.create("pad", "Pad"), [], []
        with LoneTile(team) as tile:
            outdate = tile.watch(pad, lambda: calls.append(1), min_interval_s=1, every_s=10)
            tile.every(2, lambda: ticks.append(1))
            for _ in range(25):
                outdate("anything")
                await asyncio.sleep(0.1)
            assert (len(calls), len(ticks)) == (4, 1)
            await asyncio.sleep(13)
            assert (len(calls), len(ticks)) == (6, 7)
            tile.set_visible(False)
            await asyncio.sleep(60)
            assert (len(calls), len(ticks)) == (6, 7)


async def test_a_drop_down_in_a_toolbar_has_room_for_its_words(qt_loop):
    choice = kit.drop_down("Show", {"clock": "Clock", "seconds": "Seconds left"})
    bar = kit.toolbar(kit.STRETCH, choice)
    bar.resize(320, 40)
    bar.show()
    await until(choice.isVisible)
    assert choice.width() > choice.fontMetrics().horizontalAdvance("Seconds left") + 16
    bar.close()
