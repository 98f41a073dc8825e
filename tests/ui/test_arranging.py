"""Selecting, moving, resizing, wiring and undoing, with the pointer and with keys."""

import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PySide6.QtCore import QPoint, QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QApplication

from live_objects import Series
from live_objects.testing import until
from tests.ui.kit import NO_KEYS, pick, press
from ui import limits
from ui.board import layout
from ui.board.wire_sheet import WireSheet


def where(user, tile):
    placement = user.board.tiles[tile.id]
    return placement.x, placement.y


def wheel(user, point, notches, keys=NO_KEYS):
    at, none = QPointF(user.canvas.mapFromScene(point)), Qt.MouseButton.NoButton
    turn = QPoint(0, 120 * notches)
    event = QWheelEvent(at, at, QPoint(), turn, none, keys, Qt.ScrollPhase.NoScrollPhase, False)
    QApplication.sendEvent(user.canvas.viewport(), event)


async def test_a_click_on_the_palette_makes_a_tile_that_takes_typing_at_once(user, mate):
    assert user.page.empty.isVisible()
    press(user.window, "Add: Pad")
    await until(lambda: user.canvas.typing_in)
    user.type("abc")
    user.keys("Backspace", "Ctrl+B")
    assert (await user.tile("Pad")).body.view.text() == "AB"
    assert not user.page.empty.isVisible()

    press(user.window, "Add: Pad")
    first, second = await mate.tile("Pad"), await mate.tile("Pad 2")
    assert not first.frame.intersects(second.frame)


async def test_a_move_snaps_to_a_neighbour_and_otherwise_to_the_grid(user):
    await user.put("pad", "Anchor", 3, 13)
    tile = await user.put("pad", "Mover", 400, 200)
    user.drag(user.title(tile), user.title(tile) + QPointF(35, -183))
    assert where(user, tile) == (432, 13)

    user.keys("Ctrl+'")
    user.drag(user.title(tile), user.title(tile) + QPointF(21, 3))
    assert where(user, tile) == (453, 16)


async def test_several_are_selected_and_moved_as_one_step(user):
    one, two, apart = [await user.put("pad", f"P{n}", 240 * n, 104) for n in range(3)]
    user.drag(QPointF(100, 60), QPointF(300, 160))
    assert set(user.stage.selection) == {one, two}
    user.click(user.title(apart), Qt.KeyboardModifier.ShiftModifier)
    user.click(user.title(one), Qt.KeyboardModifier.ShiftModifier)
    user.drag(user.title(two), user.title(two) + QPointF(0, 200))
    assert [where(user, tile)[1] for tile in (one, two, apart)] == [104, 304, 304]
    user.keys("Ctrl+Z")
    assert [tile.frame.y() for tile in (one, two, apart)] == [104, 104, 104]
    user.keys("Ctrl+Shift+Z")
    assert two.frame.y() == 304


async def test_a_resize_stops_at_the_least_size_and_escape_abandons_one(user):
    tile = await user.put("pad", "Pad", 200, 200)
    user.drag(tile.frame.topLeft(), QPointF(600, 104))
    assert tile.frame == QRectF(400 - limits.MIN_TILE_WIDTH, 104, limits.MIN_TILE_WIDTH, 216)
    before = tile.frame
    user.hold(tile.frame.bottomRight(), QPointF(800, 500))
    assert tile.frame.right() == 800
    user.keys("Escape")
    user.let_go()
    assert tile.frame == before


async def test_undo_takes_back_only_my_own_move_and_deletion(user, mate, crew):
    mine, theirs = await user.put("pad", "Mine", 0, 0), await user.put("pad", "Theirs", 400, 0)
    await mate.tile("Theirs")
    user.drag(user.title(mine), user.title(mine) + QPointF(0, 200))
    user.keys("Del")
    mate.board.move(theirs.id, 400, 304)
    await until(lambda: mate.names() == ["Theirs"] and theirs.frame.y() == 304)

    press(user.window.toast, "Undo")
    assert (await mate.tile("Mine")).frame.y() == 200
    user.keys("Ctrl+Z")
    await crew.settle()
    assert (where(mate, mine), where(mate, theirs)) == ((0, 0), (400, 304))


async def test_undo_skips_what_changed_nothing_and_an_old_offer_of_it_lapses(user):
    tile, other = await user.put("pad", "Pad", 0, 0), await user.put("pad", "Other", 400, 0)
    user.click(user.title(other))
    user.keys("Shift+Del")
    assert user.window.toast.isVisible()
    user.click(user.title(tile))
    user.keys("Right", "Ctrl+]", "Ctrl+]")
    assert not user.window.toast.isVisible(), "its Undo would now take back the move"
    user.keys("Ctrl+Z", "Ctrl+Z")
    assert where(user, tile) == (0, 0)
    assert other.object_id in user.window.context.objects


async def test_a_tile_that_a_teammate_removes_mid_drag_is_let_go(user, mate):
    tile = await user.put("pad", "Pad", 0, 0)
    await mate.tile("Pad")
    user.hold(user.title(tile), QPointF(300, 300))
    mate.board.remove(tile.id)
    await until(lambda: not user.names())
    user.jiggle()
    user.let_go()
    assert not user.board.tiles


async def test_everything_can_be_done_from_the_keyboard(user):
    await user.put("pad", "First", 0, 0, text="one")
    second = await user.put("pad", "Second", 240, 0, text="two")
    user.keys("Tab", "Tab", "Right", "Shift+Down", "Alt+Down")
    assert second.frame == QRectF(248, 1, 200, 128)
    assert user.canvas.accessibleName() == "Second, selected"

    user.keys("Return", "Ctrl+A", "Del")
    assert (second.body.view.text(), len(user.names())) == ("", 2)
    user.type("2")
    user.keys("Escape", "F2")
    user.type("<b>R&D</b>")
    user.keys("Return")
    await user.tile("<b>R&D</b>")
    user.keys("Ctrl+D")
    assert (await user.tile("<b>R&D</b> copy")).body.view.text() == "2"

    user.keys("Shift+Del")
    await until(lambda: len(user.names()) == 2)
    user.keys("Ctrl+Z", "Ctrl+Z", "Ctrl+Z")
    await until(lambda: user.names() == ["First", "Second"])


async def test_the_wheel_pans_and_with_ctrl_zooms_about_the_pointer(user):
    tile = await user.put("pad", "Pad", 96, 96)
    top = user.canvas.sight.top()
    wheel(user, QPointF(700, 400), -1)
    assert user.canvas.sight.top() == top + 120
    user.drag(QPointF(700, 400), QPointF(700, 520), button=Qt.MouseButton.MiddleButton)
    assert user.canvas.sight.top() == top

    user.click(tile.frame.center())
    wheel(user, tile.frame.center(), -1)
    assert user.canvas.sight.top() == top, "the wheel belongs to the selected tile's view"

    point = QPointF(700, 400)
    before = user.canvas.mapFromScene(point)
    wheel(user, point, 40, Qt.KeyboardModifier.ControlModifier)
    assert user.canvas.zoom == limits.MAX_ZOOM
    assert (user.canvas.mapFromScene(point) - before).manhattanLength() <= 2
    press(user.window, "Fit everything")
    assert user.canvas.sight.contains(tile.frame)


async def test_a_drop_on_a_fitting_tile_wires_it_and_a_misfit_says_why(user, mate):
    probe = await user.put("probe", "Probe", 0, 0)
    chart, pad = await user.put("chart", "Chart", 400, 0), await user.put("pad", "Pad", 400, 200)
    refusal = "Pad takes no input. Probe can be wired into: Chart"
    user.hold(user.title(probe), pad.frame.center())
    await until(lambda: user.jiggle() and user.canvas.marks.words.text().startswith(refusal))
    assert (chart.look.fits, pad.look.fits) == (True, False)
    user.let_go()
    assert user.toast.startswith(refusal)
    user.keys("Ctrl+Z")

    user.hold(user.title(probe), chart.frame.center())
    await until(lambda: user.jiggle() and chart.look.aimed_at)
    user.let_go()
    assert (where(user, probe), chart.look.fits) == ((0, 0), False)
    await until(lambda: mate.stage.wires)

    user.click(user.stage.wires[0].knob)
    press(await user.dialog(WireSheet), "Remove the wire")
    await until(lambda: not mate.stage.wires)
    pick(user.menu(probe), "Wire into", "Chart")
    await until(lambda: mate.stage.wires)

    unseen = user.team.create("chart", "Never in sight")
    unseen.wire(probe.body.object)
    far = user.board.place(unseen, 5000, 0)
    await until(lambda: len(user.stage.wires) == 2)
    assert user.stage.tiles[far.id].body is None


async def test_a_tile_dropped_on_a_tab_moves_to_that_board_with_its_settings(user):
    tile = await user.put("pad", "Pad", 0, 0)
    user.board.settings(tile.id)["hint"] = "kept"
    other = user.team.create("board", "Other")
    tabs = user.window.header.tabs
    await until(lambda: tabs.count() == 2)
    tab = user.canvas.mapFromGlobal(tabs.mapToGlobal(tabs.tabRect(1).center()))
    user.drag(user.title(tile), user.canvas.mapToScene(tab))
    await until(lambda: other.tiles and not user.board.tiles)
    assert [dict(other.settings(moved)) for moved in other.tiles] == [{"hint": "kept"}]
    user.keys("Ctrl+Z")
    assert (len(other.tiles), user.names()) == (0, ["Pad"])


async def test_a_viewer_can_look_but_not_arrange(user, crew, sit_down):
    await user.put("pad", "Pad", 0, 0)
    viewer = await sit_down(await crew.join("viewer"))
    tile = await viewer.tile("Pad")
    viewer.drag(viewer.title(tile), QPointF(400, 400))
    viewer.keys("Del", "Right")
    assert where(viewer, tile) == (0, 0)
    assert "viewer" in viewer.window.strips.role.words.text()
    assert not viewer.window.sidebar.buttons[0].isVisible()

    user.team.set_role(viewer.team.me.id, "editor")
    await until(viewer.window.sidebar.buttons[0].isVisible)
    viewer.keys("Del")
    await until(lambda: not user.names())


async def test_of_two_tiles_added_at_one_spot_at_once_one_makes_way(user, mate, crew):
    crew.partition([0], [1])
    for each in (user, mate):
        each.page.edit.create("pad", QPointF(300, 200))
    crew.heal()

    def frames(each):
        return sorted(tile.frame.getRect() for tile in each.stage.tiles.values())

    await until(lambda: len(set(frames(user))) == 2 and frames(user) == frames(mate))
    stayed = user.page.edit.frame_at("pad", QPointF(300, 200))
    assert stayed.getRect() in frames(user)
    assert sum(stayed.intersects(QRectF(*frame)) for frame in frames(user)) == 1


async def test_a_new_tile_stays_when_it_is_covered_on_purpose_and_raised_again(user, crew):
    user.page.edit.create("pad", QPointF(300, 200))
    mine = await user.tile("Pad")
    spot = where(user, mine)
    await user.put("pad", "Cover", spot[0] + 40, spot[1] + 40)
    user.page.edit.to_front([mine])
    await crew.settle()
    assert where(user, mine) == spot


async def test_a_wire_goes_round_a_tile_that_lies_between_its_ends(user):
    probe, chart = await user.put("probe", "P", 300, 0), await user.put("chart", "C", 300, 288)
    chart.body.object.wire(probe.body.object)
    (wire,) = await until(lambda: user.stage.wires)
    assert wire.knob == QPointF(400, 204)
    between = await user.put("pad", "Between", 300, 144)
    (wire,) = user.stage.wires
    assert not any(between.frame.contains(wire.path().pointAtPercent(n / 50)) for n in range(51))


async def test_a_teammate_is_told_where_a_trashed_tile_went(user, mate):
    tile = await user.put("pad", "Plan", 0, 0)
    await mate.tile("Plan")
    user.page.edit.trash([tile.object_id])
    await until(lambda: not user.names() and not mate.names())
    assert mate.toast.startswith("“Plan” went to the team’s trash.")
    assert user.window.toast.undo.isVisible()


async def test_the_list_marks_what_is_selected_on_the_board(user):
    listed = user.window.sidebar.objects
    user.page.edit.create("pad")
    tile = await user.tile("Pad")
    await until(lambda: listed.current == tile.object_id)
    user.stage.select([])
    assert listed.current is None


@pytest.mark.parametrize(
    ("frame", "corner"),
    [
        ((203, 101, 200, 120), (200, 104)),
        ((-150, -40, 200, 120), (8, 8)),
        ((700, 590, 200, 120), (592, 472)),
        ((300, 300, 2000, 2000), (8, 8)),
    ],
)
def test_a_dropped_tile_is_shifted_only_as_far_as_will_show_it(frame, corner):
    shifted = layout.into_sight(QRectF(*frame), QRectF(0, 0, 800, 600))
    assert shifted.getRect() == (*corner, *frame[2:])


boxes = st.builds(QRectF, *[st.integers(-900, 900)] * 2, *[st.integers(1, 700)] * 2)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(boxes, st.lists(boxes, max_size=12), boxes)
def test_there_is_always_room_for_another_tile(new, taken, sight):
    size = QSizeF(new.size())
    spot = QRectF(layout.room_for(size, new.topLeft(), taken, sight), size)
    assert not any(map(spot.intersects, taken))


@pytest.mark.parametrize("number", [math.nan, math.inf, -math.inf, 1e300, -5])
def test_any_numbers_give_a_frame_on_the_board(number):
    reach = limits.BOARD_REACH
    assert QRectF(-reach, -reach, 2 * reach, 2 * reach).contains(
        layout.confine(QRectF(*[number] * 4))
    )


async def test_the_board_holds_still_while_a_new_tile_is_carried_to_its_edge(user):
    user.page.edit.create("pad", QPointF(300, 200))
    tile, sight = await user.tile("Pad"), user.canvas.sight
    user.hold(tile.frame.topLeft() + QPointF(60, 16), sight.bottomRight() - QPointF(40, 40))
    assert user.stage.lifted
    assert user.canvas.sight == sight
    user.let_go()
    assert user.canvas.sight == sight


async def test_a_duplicate_says_what_came_live_and_was_left_behind(user):
    feed = user.team.create("feed", "Stand")
    feed.extend(Series([0, 1, 2], {"x": [1, 2, 3]}, relative=True), live=False)
    user.board.place(feed, 0, 0)
    await user.page.edit.duplicate([tile := await user.tile("Stand")])
    assert "live" not in user.window.toast.words.text()
    feed.append({"x": 4})
    await user.page.edit.duplicate([tile])
    said = "“Stand copy 2” lacks 1 row that came live. Export “Stand” to keep every row."
    assert user.window.toast.words.text() == said
