"""What the window promises a plugin's view, and what it does when there is none or it fails."""

import asyncio

import pytest
import shiboken6
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QImage, QPainter, QPalette, QRegion
from PySide6.QtWidgets import QApplication, QLabel, QScrollArea, QStyleOptionGraphicsItem, QWidget

from live_objects import MusterError, View
from live_objects.testing import until
from tests.ui.kit import PadView, pick, press
from ui import kit, limits
from ui.board.tile import TileItem, Zone
from ui.launch import Launch


async def test_a_view_is_built_only_in_sight_and_sleeps_out_of_it(user, monkeypatch):
    monkeypatch.setattr(limits, "RESTING_VIEWS", 1)
    far = user.board.place(user.team.create("pad", "Far"), 5000, 0)
    near = await user.put("pad", "Near", 0, 0)
    view = near.body.view
    assert user.stage.tiles[far.id].body is None
    assert far.object not in user.stage.objects

    user.canvas.centre(QPointF(5000, 0), 1)
    await user.tile("Far")
    user.canvas.centre(QPointF(0, 0), 1)
    user.canvas.zoom_to(limits.LIVE_ZOOM / 2)
    assert view.wakes == [False, True, False]
    assert user.stage.tiles[far.id].body is None, "the view longest out of sight is closed"

    user.canvas.zoom_to(1)
    assert view.tile.visible
    user.window.hide()
    assert not view.tile.visible


async def test_settings_and_the_chosen_view_are_shared(user, mate):
    tile = await user.put("pad", "Pad", 0, 0, text="hello")
    theirs = await mate.tile("Pad")
    line = theirs.body.view
    tile.body.view.tile.settings["hint"] = "Type here"
    await until(lambda: line.placeholderText() == "Type here")

    user.click(tile.pos() + tile.buttons()[Zone.SWITCHER].center())
    pick(QApplication.activePopupWidget(), "Label")
    await until(lambda: isinstance(theirs.body.view, QLabel))
    assert line.closed


async def test_a_maximised_view_keeps_its_state_and_the_others_sleep(user):
    tile, other = await user.put("pad", "Pad", 0, 0), await user.put("pad", "Other", 300, 0)
    view = tile.body.view
    user.click(tile.pos() + tile.buttons()[Zone.MAXIMISE].center())
    await until(lambda: view.width() > 900 and view.hasFocus())
    user.type("wide")
    assert (view.tile.visible, other.body.view.tile.visible) == (True, False)
    user.keys("Escape")
    await until(lambda: view.width() < 200)
    assert (tile.body.view, view.text(), view.isVisible()) == (view, "wide", True)
    assert other.body.view.tile.visible

    user.keys("Ctrl+M")
    await until(lambda: user.page.maximised)
    user.board.remove(tile.id)
    assert (user.page.maximised, view.closed, user.canvas.isVisible()) == (None, True, True)


async def test_a_type_with_no_plugin_here_shows_its_name_and_can_still_be_moved(
    user, crew, sit_down
):
    tile = await user.put("pad", "Secret", 0, 0, text="kept")
    stranger = await sit_down(await crew.join(plugins=[]))
    theirs = await stranger.tile("Secret")
    assert "“pad”" in theirs.body.placeholder.title.text()
    stranger.drag(stranger.title(theirs), stranger.title(theirs) + QPointF(80, 0))
    await until(lambda: tile.frame.x() == 80)
    assert tile.body.object.fields["text"] == "kept"


@pytest.mark.logs_errors
async def test_a_view_that_throws_becomes_a_placeholder_and_can_be_tried_again(user):
    tile = await user.put("pad", "Pad", 0, 0, text="explode")
    assert tile.body.placeholder.title.text() == "The Line view stopped working"
    assert "ValueError: <b>boom</b>" in tile.body.placeholder.advice.text()
    tile.body.object.fields["text"] = "mended"
    press(tile.body, "Try again")
    view = tile.body.view
    assert view.text() == "mended"

    async def throw(error):
        raise error

    view.tile.spawn(throw(MusterError("The port is busy.")))
    await until(lambda: user.toast == "The port is busy.")
    assert tile.body.view is view
    view.tile.spawn(throw(KeyError("late")))
    await until(lambda: tile.body.placeholder)
    assert view.closed


@pytest.mark.logs_errors
async def test_an_error_that_escapes_a_view_into_qt_is_traced_to_its_tile(user):
    tile, sound = await user.put("pad", "Pad", 0, 0), await user.put("pad", "Sound", 300, 0)

    def paint(self):
        return 1 / 0

    with pytest.raises(ZeroDivisionError) as raised:
        paint(tile.body.view)
    Launch(user.window.context.profile, None).report(raised.value)
    await until(lambda: tile.body.placeholder)
    assert sound.body.view


async def test_a_change_of_theme_reaches_views_through_their_palette(user, plain_look_again):
    view = (await user.put("pad", "Pad", 0, 0)).body.view
    for dark in (False, True, False):
        kit.apply_theme(dark)
        base = kit.colours["base"]
        await until(lambda base=base: view.palette().color(QPalette.ColorRole.Base) == base)
        assert (base.lightness() < 128) == dark


async def test_a_views_shortcut_works_in_its_own_tile_only_and_yields_to_typing(user):
    tile, other = (
        await user.put("pad", "Pad", 0, 0),
        await user.put("pad", "Other", 300, 0, text="x"),
    )
    view, paused = tile.body.view, []
    view.addAction("Pause", "P").triggered.connect(lambda: paused.append(True))
    user.click(tile.frame.center())
    user.type("p")
    user.keys("Ctrl+B")
    assert (view.text(), other.body.view.text(), paused) == ("P", "x", [])
    user.keys("Ctrl+M")
    await until(lambda: user.page.maximised and view.hasFocus())
    user.type("q")
    user.keys("Ctrl+B")
    assert view.text() == "PQ"


async def test_a_view_outlives_its_tasks_and_is_then_deleted(user):
    tile = await user.put("pad", "Pad", 0, 0, text="last words")
    view, said = tile.body.view, []

    async def work():
        try:
            await asyncio.Future()
        finally:
            await asyncio.sleep(0.02)
            said.append(view.text())

    view.tile.spawn(work())
    await asyncio.sleep(0)
    user.board.remove(tile.id)
    await until(lambda: not shiboken6.isValid(view))
    assert said == ["last words"]


def test_a_widget_in_a_tile_cannot_paint_over_its_neighbours(qapp):
    class Spill(QWidget):
        def paintEvent(self, event):
            with QPainter(self) as painter:
                painter.fillRect(-500, -500, 1000, 1000, "red")

    body, tile = QWidget(), TileItem("tile", "object")
    Spill(body).setGeometry(0, 50, 100, 40)
    tile.set_frame(QRectF(0, 0, 200, 200))
    tile.embed(body)
    (proxy,), option = tile.childItems(), QStyleOptionGraphicsItem()
    option.exposedRect = proxy.rect()
    picture = QImage(200, 200, QImage.Format.Format_RGB32)
    with QPainter(picture) as painter:
        painter.setClipRegion(QRegion(0, 0, 20, 20) | QRegion(0, 50, 100, 40))  # as Qt's cache does
        proxy.paint(painter, option, None)
    assert [picture.pixelColor(10, y).name() == "#ff0000" for y in (10, 60)] == [False, True]


async def test_show_as_offers_the_views_that_fit_a_types_port(user):
    tile = await user.put("probe", "Probe", 100, 100)
    menu = user.menu(tile)
    views = next(action.menu() for action in menu.actions() if action.text() == "Show as")
    assert [each.text() for each in views.actions()][:5] == [
        "Probe",
        "Plot",
        "Readout",
        "Gauge",
        "Table",
    ]
    pick(menu, "Show as", "Readout")
    await until(lambda: tile.look.view == "Readout" and tile.body.view)
    assert not isinstance(tile.body.view, QLabel)


async def test_a_view_that_declares_changes_draws_its_own_history(user):
    tile = await user.put("pad", "Pad", 100, 100, text="north")
    await until(tile.body.object.history)

    def changes(then, before, version):
        return QLabel(f"{version.member.name}: {then.fields['text']}")

    tile.body.show_view(View("pad", "Line", PadView, changes=changes))
    tile.body.view.tile.show_history()
    dialog = await user.dialog(kit.HistoryDialog)
    assert dialog.preview.view.text() == "Member 0: north"


async def test_the_palette_grows_with_its_buttons_as_after_a_change_of_theme(user):
    sidebar = user.window.sidebar
    palette = sidebar.findChild(QScrollArea)
    user.window.resize(1366, 1100)
    await until(lambda: sidebar.height() > 900)
    before, button = palette.height(), sidebar.buttons[0]
    button.setFixedHeight(button.height() + 40)
    await until(lambda: palette.height() == before + 40, timeout=3)


async def test_on_a_small_laptop_the_palette_leaves_room_for_the_objects(user):
    sidebar = user.window.sidebar
    await user.put("pad", "Pad", 0, 0)
    user.window.resize(1366, 1100)
    await until(lambda: sidebar.height() > 900)
    user.window.resize(1366, 768)
    palette = sidebar.findChild(QScrollArea)
    await until(lambda: sidebar.height() < 768)
    assert sidebar.objects.height() >= 6 * 30
    before = palette.height()
    sidebar.buttons[0].setFixedHeight(600)  # as many more types would
    await until(lambda: palette.height() > before)
    assert sidebar.objects.height() >= 6 * 30
