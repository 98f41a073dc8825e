"""Headings, frames, arrows, the pen, aligning and locking, with the pointer and with keys."""

import gc

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from live_objects.testing import until
from tests.support.paper import read_pdf
from tests.ui.kit import LEFT, NO_KEYS, pick, press
from ui import kit


def shapes(user, kind):
    return [item for item in user.stage.shapes.shown if item.drawn.kind == kind]


def corners(*tiles):
    return [(tile.frame.x(), tile.frame.y()) for tile in tiles]


async def test_a_heading_is_typed_reworded_scaled_and_undone(user, mate):
    press(user.window, "Heading (H)")
    user.click(QPointF(104, 120))
    user.type("Plan <b>A")
    user.keys("Return")
    (seen,) = await until(lambda: shapes(mate, "heading"))
    assert (seen.words.text(), seen.drawn.x, seen.drawn.y) == ("Plan <b>A", 104, 104)
    assert not mate.page.empty.isVisible()

    (heading,) = shapes(user, "heading")
    (handle,) = heading.handles()
    user.drag(handle, handle * 2 - QPointF(104, 104))
    assert heading.drawn.height == 64
    user.keys("Escape")
    middle = user.canvas.mapFromScene(heading.frame.center())
    QTest.mouseDClick(user.canvas.viewport(), LEFT, NO_KEYS, middle)
    user.type("Plan B")
    user.keys("Return")
    await until(lambda: seen.words.text() == "Plan B")
    user.keys("Ctrl+Z", "Ctrl+Z")
    assert (heading.drawn.text, heading.drawn.height) == ("Plan <b>A", 32)
    user.keys("Ctrl+Z")
    await until(lambda: not shapes(mate, "heading"))


async def test_a_frame_carries_its_tiles_but_not_when_resized_or_removed(user):
    one, two, out = [await user.put("pad", f"P{n}", 104 + 240 * n, 104) for n in range(3)]
    user.keys("F")
    user.drag(QPointF(80, 80), QPointF(568, 256))
    user.type("Sector")
    user.keys("Return")
    (frame,) = shapes(user, "frame")
    title = frame.art.box.center()
    user.hold(title, title + QPointF(0, 200))
    assert corners(one, two, out) == [(104, 304), (344, 304), (584, 104)]
    assert user.board.tiles[one.id].y == 104
    user.let_go()
    assert (frame.drawn.y, user.board.tiles[two.id].y) == (280, 304)
    user.keys("Ctrl+Z")
    assert (frame.drawn.y, corners(one)) == (80, [(104, 104)])

    user.drag(QPointF(80, 80), QPointF(40, 48))
    assert (frame.drawn.x, frame.drawn.width, corners(one)) == (40, 528, [(104, 104)])
    user.drag(QPointF(330, 240), QPointF(150, 150))  # its inside is still the board
    assert user.stage.chosen == [one]
    user.click(frame.art.box.center())
    user.keys("Del")
    assert (shapes(user, "frame"), len(user.stage.tiles)) == ([], 3)


async def test_an_arrow_follows_its_tiles_and_goes_and_returns_with_them(user, mate):
    one, two = await user.put("pad", "One", 104, 104), await user.put("pad", "Two", 504, 104)
    user.keys("A")
    user.drag(one.frame.center(), two.frame.center())
    (arrow,), (seen,) = shapes(user, "arrow"), await until(lambda: shapes(mate, "arrow"))
    assert (arrow.art.ends.x1(), arrow.art.ends.x2(), user.canvas.tools.tool) == (310, 498, "")
    user.hold(user.title(two), user.title(two) + QPointF(96, 0))
    assert arrow.art.ends.x2() == 594
    user.let_go()
    await until(lambda: seen.art.ends.x2() == 594)
    user.keys("Del")
    assert not shapes(user, "arrow")
    user.keys("Ctrl+Z")

    user.click(arrow.art.ends.center())
    user.drag(arrow.art.ends.p2(), QPointF(204, 400))
    assert (arrow.drawn.tiles, arrow.art.ends.p2()) == ((one.id, ""), QPointF(204, 400))


async def test_the_pen_draws_over_tiles_until_put_down_and_the_eraser_takes_strokes(user, mate):
    tile = await user.put("pad", "Pad", 104, 104)
    user.keys("P")
    press(user.window, "Red")
    user.drag(tile.frame.center(), QPointF(400, 164))
    user.drag(QPointF(100, 400), QPointF(400, 400))
    await until(lambda: [item.drawn.colour for item in shapes(mate, "stroke")] == ["red"] * 2)
    assert not user.canvas.typing_in
    press(user.window, "Eraser (E)")
    user.drag(QPointF(250, 350), QPointF(250, 450))
    assert [item.drawn.y for item in shapes(user, "stroke")] == [164]
    user.keys("Escape", "Ctrl+Z")
    assert (len(shapes(user, "stroke")), user.canvas.tools.tool) == (2, "")


async def test_shapes_are_made_and_worked_by_keys_alone(user):
    one, two = await user.put("pad", "One", 104, 104), await user.put("pad", "Two", 504, 104)
    user.keys("Ctrl+A", "A", "Return")
    user.type("then")
    user.keys("Return", "Ctrl+A", "F", "Return", "H", "Return")
    user.type("Why")
    user.keys("Return", "Ctrl+D", "Escape", "Tab", "Right", "Alt+Down")
    texts = sorted(shape.text for shape in user.board.drawing.shapes.values())
    assert texts == ["Frame", "Why", "Why", "then"]
    assert user.canvas.accessibleName() == "Frame “Frame”, selected"
    assert corners(one, two) == [(112, 104), (512, 104)]
    assert shapes(user, "frame")[0].drawn.height == 176


@pytest.mark.parametrize(
    ("way", "expected"),
    [
        ("Top", [(0, 10), (220, 10), (700, 10)]),
        ("Middle", [(0, 205), (220, 205), (700, 205)]),
        ("Right", [(700, 10), (700, 150), (700, 400)]),
        ("Distribute across", [(0, 10), (350, 150), (700, 400)]),
        ("Distribute down", [(0, 10), (220, 205), (700, 400)]),
    ],
)
async def test_tiles_are_aligned_and_distributed_in_one_step(user, way, expected):
    before = [(0, 10), (220, 150), (700, 400)]
    tiles = [await user.put("pad", f"P{x}", x, y) for x, y in before]
    user.keys("Ctrl+A")
    pick(user.menu(*tiles), "Align", way)
    assert corners(*tiles) == expected
    user.page.edit.undo()
    assert corners(*tiles) == before


async def test_a_locked_tile_stays_put_but_still_works(user):
    tile, free = await user.put("pad", "Pad", 104, 104), await user.put("pad", "Free", 400, 304)
    user.click(user.title(tile))
    user.keys("Ctrl+L")
    user.hold(user.title(tile), QPointF(300, 300))
    assert user.canvas.marks.words.text().startswith("Locked")
    user.let_go()
    user.drag(tile.frame.bottomRight(), QPointF(400, 280))
    user.click(user.title(tile))
    user.keys("Right", "Del", "Shift+Del", "Ctrl+X")
    assert "locked" in user.toast
    assert (user.names(), tile.frame.getRect()) == (["Free", "Pad"], (104, 104, 200, 120))
    user.keys("Return")
    user.type("help")
    assert tile.body.view.text() == "help"
    pick(user.menu(tile, free), "Align", "Bottom")
    assert corners(tile, free) == [(104, 104), (400, 104)]
    pick(user.menu(tile), "Unlock")
    assert not tile.look.locked


async def test_a_locked_layout_takes_only_the_pen(user, mate):
    tile = await user.put("pad", "Pad", 104, 104)
    user.board.drawing.add_heading("Title", 104, 40)
    mate.board.locked = True
    await until(lambda: user.board.locked)
    user.keys("Ctrl+A")
    user.drag(user.title(tile), QPointF(300, 300))
    user.keys("Down", "Del", "F")
    assert (corners(tile), len(user.board.drawing.shapes)) == ([(104, 104)], 1)
    user.keys("P")
    user.drag(QPointF(100, 400), QPointF(400, 400))
    assert shapes(user, "stroke")
    press(user.window, "Unlock the layout")
    await until(lambda: not mate.board.locked)


async def test_a_viewer_has_no_tools_and_moves_nothing(crew, user, mate):
    user.board.drawing.add_heading("Title", 104, 104)
    crew[0].set_role(crew[1].me, "viewer")
    await until(
        lambda: not mate.window.commands.actions["pen"].isEnabled() and shapes(mate, "heading")
    )
    await mate.front()
    (heading,) = shapes(mate, "heading")
    mate.keys("P")
    mate.drag(heading.frame.center(), QPointF(400, 400))
    mate.keys("Right", "Del", "Return")
    assert [(s.x, s.text) for s in mate.board.drawing.shapes.values()] == [(104, "Title")]
    with pytest.raises(StopIteration):
        press(mate.window, "Pen (P)")


async def test_a_mention_is_completed_told_shown_and_resolved(user, mate):
    tile = await user.put("pad", "Pad", 104, 104)
    name = mate.team.me.name
    user.click(user.title(tile))
    user.keys("C")
    user.type(f"Look @{name[:2].lower()}")
    QTest.keyClick(user.page.thread_card.field, Qt.Key.Key_Return)
    await user.front()
    QTest.keyClick(user.page.thread_card.field, Qt.Key.Key_Return)
    (notice,) = await until(lambda: list(mate.team.notices))
    assert notice.detail == f"Look @{name}"
    assert ((await mate.tile("Pad")).look.comments, list(user.team.notices)) == (1, [])

    await mate.front()
    await until(mate.window.banners.isVisible)
    press(mate.window.banners, "Show")
    await until(lambda: mate.page.thread_card.isVisible() and not list(mate.team.notices))
    press(mate.page.thread_card, "Resolve")
    await until(lambda: tile.look.comments == 0)
    mate.keys("Ctrl+Z")
    await until(lambda: tile.look.comments == 1)


async def test_comments_outlast_a_cut_and_paste(user):
    tile = await user.put("pad", "Pad", 104, 104)
    user.board.comments.add(tile.id, "Keep me")
    user.click(user.title(tile))
    user.keys("Ctrl+X", "Ctrl+V")
    pasted = await user.tile("Pad")
    assert (pasted.id != tile.id, pasted.look.comments) == (True, 1)


async def test_a_board_is_printed_with_a_sheet_for_each_frame_and_exported(
    user, tmp_path, monkeypatch
):
    async def accept(dialog):
        dialog.printer().setOutputFileName(str(tmp_path / "printed.pdf"))
        return True

    async def ask_save(parent, title, name):
        return tmp_path / name

    monkeypatch.setattr("ui.kit.printer.accepted", accept)
    monkeypatch.setattr(kit, "ask_save", ask_save)
    await user.put("pad", "In", 104, 104, text="inside")
    await user.put("pad", "Out", 704, 104, text="outside")
    user.board.drawing.add_frame("Sector", 80, 80, 400, 300)
    user.keys("Ctrl+P")
    await until(
        lambda: (tmp_path / "printed.pdf").exists() and not user.window.context.jobs.labelled
    )
    whole, framed, _ = read_pdf((tmp_path / "printed.pdf").read_bytes()).text.split("\f")
    assert all(word in whole for word in ("Sector", "inside", "outside"))
    assert ("inside" in framed, "outside" in framed) == (True, False)

    board_menu = user.window.menuBar().actions()[1].menu()
    next(a for a in board_menu.actions() if a.text() == "&Export").menu().aboutToShow.emit()
    pick(board_menu, "Export", "As png (.png)…")
    await until((tmp_path / "Board.png").exists)
    assert QImage(tmp_path / "Board.png").width() > 2 * 824


async def test_a_shape_that_a_teammate_removes_mid_edit_is_only_reported(user, mate):
    async def take_away():
        mate.board.drawing.remove(heading.id)
        await until(lambda: not shapes(user, "heading"))

    for typing in (True, False):
        heading = mate.board.drawing.add_heading("Title", 104, 104)
        spot = (await until(lambda: shapes(user, "heading")))[0].frame.center()
        user.click(spot)
        user.keys("F2") if typing else user.hold(spot, QPointF(400, 400))
        await take_away()
        gc.collect()
        user.keys("Return") if typing else user.let_go()
        assert (user.toast, user.stage.chosen) == ("That shape is no longer on the board.", [])
        user.window.context.notify("")


async def test_a_shapes_menu_recolours_it(user):
    heading = user.board.drawing.add_heading("Title", 104, 104)
    user.click(QPointF(120, 120))
    user.window.menus.for_selection(QPoint())
    pick(QApplication.activePopupWidget(), "Colour", "Green")
    assert user.board.drawing.shapes[heading.id].colour == "green"


async def test_scribbles_that_would_stall_each_repaint_are_drawn_thin(user, mate):
    drawing = mate.board.drawing
    line = drawing.add_stroke([(0, 0), (200_000, 0)])
    small, dense = (
        drawing.add_stroke([(n * 331 % 600, n * 457 % 599) for n in range(count)])
        for count in (100, 2000)
    )
    items = user.stage.shapes.items
    await until(lambda: len(items) == 3)
    assert [items[each.id].pen().width() for each in (line, small, dense)] == [3, 3, 0]


async def test_the_print_key_prints_a_selected_tile_as_its_menu_says(user, monkeypatch):
    asked = []

    async def ask_printer(parent, name, *more, **named):
        asked.append(name)

    monkeypatch.setattr(kit, "ask_printer", ask_printer)
    tile = await user.put("chat", "Net", 104, 104)
    await user.front()
    user.click(user.title(tile))
    user.keys("Ctrl+P")
    await until(lambda: asked)
    user.stage.select([])
    user.keys("Ctrl+P")
    await until(lambda: len(asked) == 2)
    assert asked == ["Net", "Board"]


async def test_a_table_in_a_narrow_tile_keeps_its_words_whole_on_paper(user):
    log = user.team.create("radio", "Net")
    log.log("Engine", "Command", "Found a glove beside the upper lake")
    user.board.place(log, 0, 0, 310, 400)
    text = read_pdf(b"".join([each async for each in user.team.write(user.board, "pdf")])).text
    assert {"From", "Engine", "Command", "Message"} <= set(text.split())
