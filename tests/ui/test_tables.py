"""A table's kinds, filters and links, in the real window."""

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QApplication, QWidget

from live_objects import Page
from live_objects.testing import until
from plugins.table.forms import FilterSheet, KindSheet
from plugins.table.pickers import TimeSheet
from tests.ui.kit import pick, press
from tests.ui.test_embedding import lay, spot
from ui import kit


@pytest.fixture
async def tile(user):
    table = user.team.create("table", "Tasks")
    table.paste(0, 0, [["Area", "State", "Hours", "Safe", "Lead", "Due", "Now"]])
    table.promote_first_row()
    table.paste(0, 0, [["Ridge", "open", "2.5"], ["Creek", "done", "4"], ["Hut", "open", "1"]])
    for title, kind in (("Hours", "number"), ("Safe", "tick"), ("Lead", "member"), ("Due", "time")):
        table.set_column(title, kind, sum=kind == "number")
    tile = await lay(user, table, 10, 300, 860, 280)
    await until(lambda: tile.body and tile.body.view)
    return tile


def at(tile, row, column, x=None):
    grid = tile.body.view.grid
    cell = grid.visualRect(grid.cells.index(row, column))
    point = cell.center() if x is None else QPoint(cell.left() + x, cell.center().y())
    return spot(tile, grid.viewport(), point)


async def test_each_kind_has_its_editor(user, tile):
    view, table = tile.body.view, tile.body.view.grid.table
    user.click(at(tile, 0, 1))
    pick(view.menu(), "Kind of column…")
    sheet = await user.dialog(KindSheet)
    sheet.kind.choose("choice")
    sheet.choices.appendPlainText("under way")
    press(sheet, "Save")
    assert table.columns[1].choices == ("open", "done", "under way")

    user.click(at(tile, 0, 1))
    user.type("un")
    user.keys("Return")
    user.keys("Space")
    pick(QApplication.activePopupWidget(), "open")
    user.click(at(tile, 0, 3, x=14))
    user.click(at(tile, 0, 4))
    user.keys("Return")
    pick(QApplication.activePopupWidget(), user.team.me.name)
    user.click(at(tile, 0, 5))
    user.keys("Return")
    pick(QApplication.activePopupWidget(), "Date and time…")
    press(await user.dialog(TimeSheet), "Set")
    assert table.rows[0][:5] == ["Ridge", "under way", "2.5", "yes", user.team.me.name]
    assert table.cell(1, "State") == "open"
    assert table.columns[5].value(table.cell(0, 5)) == pytest.approx(user.team.clock.now(), abs=60)


async def test_a_filter_hides_rows_from_the_sum_from_paper_and_from_edits(user, tile):
    view, table = tile.body.view, tile.body.view.grid.table
    table.set_column("State", "choice", choices=["open", "done"])
    user.click(at(tile, 0, 1))
    pick(view.menu(), "Filter…")
    sheet = await user.dialog(FilterSheet)
    sheet.boxes["open"].click()
    press(sheet, "Filter")
    words = "2 of 3 rows (State = open) · Sum of Hours: 3.5"
    await until(lambda: view.footer.words.text() == words)
    html = await Page(user.team).draw(table, settings=user.board.settings(tile.id))
    assert (words in html, "Creek" in html) == (True, False)
    table.move_row(1, 2)
    await until(lambda: [view.grid.isRowHidden(row) for row in range(3)] == [False, False, True])
    view.grid.selectColumn(0)
    view.grid.clear()
    assert [row[0] for row in table.rows] == ["", "", "Creek"]
    view.footer.show_all.click()
    await until(lambda: not view.grid.isRowHidden(2))


async def test_a_feed_links_a_cell_by_a_drop_or_the_menu_and_a_map_fills_rows(user, mate, tile):
    view, table = tile.body.view, tile.body.view.grid.table
    probe, area = user.team.create("feed", "Probe"), user.team.create("map", "Area")
    probe.append({"level (m)": 2.5})
    source = await lay(user, probe, 10, 10, 300, 200)
    user.drag(user.title(source), at(tile, 1, 6))
    theirs = await mate.team.get(table.id, timeout=30)
    await until(lambda: len(theirs.rows) == 3 and theirs.cell(1, "Now") == "2.5 m")
    assert "The latest level of Probe" in view.grid.cells.remark(view.grid.cells.index(1, 6))

    probe.append({"level (m)": 2.6, "flow": 7.0})
    user.click(at(tile, 2, 6))
    pick(view.menu(), "Show a latest value", "Probe")
    sheet = await user.dialog(kit.Sheet)
    sheet.findChild(kit.DropDown).choose("flow")
    press(sheet, "Show")
    await until(lambda: theirs.cell(2, "Now") == "7")

    area.add_marker((46.5, 8.0), "Boot")
    user.hold(user.title(await lay(user, area, 400, 10, 300, 200)), at(tile, 0, 0))
    await until(lambda: user.jiggle() and tile.look.aimed_at)
    user.let_go()
    await until(lambda: len(theirs.rows) == 4 and "Boot" in theirs.rows[3])


async def test_times_and_numbers_get_a_feeds_views_which_follow_edits(user, tile):
    table = tile.body.view.grid.table
    table.paste(0, 5, [["2027-01-02 10:00"], ["2027-01-02 11:00"]])
    user.board.set_view(tile.id, "Readout")
    await until(lambda: tile.body and tile.body.view and not hasattr(tile.body.view, "grid"))

    def said():
        parts = tile.body.view.findChildren(QWidget)
        return " ".join(f"{each.accessibleName()} {each.accessibleDescription()}" for each in parts)

    table.set_cell(1, "Hours", "417")
    await until(lambda: "417" in said(), timeout=10)
    table.set_cell(1, "Hours", "528")
    await until(lambda: "528" in said() and "417" not in said(), timeout=10)
