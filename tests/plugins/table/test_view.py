import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMenu

from live_objects.testing import until
from tests.plugins.editing import choose, focus, press, reopened, said, shared, type_text


@pytest.fixture
async def views(crew, show):
    mine, theirs = await shared(crew, "table")
    mine.paste(0, 0, [["A", "out"], ["B", "out"], ["C", "out"]])
    await crew.settle()
    return show(mine), show(theirs)


def go(view, row, column):
    focus(view.grid)
    view.grid.setCurrentIndex(view.grid.cells.index(row, column))


def keys(text):
    for character in text:
        type_text(QApplication.focusWidget(), character)


def shown(view, columns=2):
    cells = view.grid.cells
    rows = range(cells.rowCount())
    rows = ("/".join(cells.index(row, each).data() for each in range(columns)) for row in rows)
    return [row for row in rows if row.strip("/")]


async def test_typing_past_the_end_grows_the_table(crew, views):
    go(views[0], 3, 0)
    keys("D\nE\tin\n")
    await crew.settle()
    assert shown(views[1])[3:] == ["D/", "E/in"]


async def test_undo_takes_back_only_ones_own_cells_and_moves(crew, views):
    mine, theirs = views
    go(mine, 0, 1)
    keys("mine\n")
    press(mine.grid, "Alt+Down")
    await crew.settle()
    go(theirs, 2, 1)
    keys("theirs\n")
    await crew.settle()
    assert shown(mine) == ["A/mine", "C/out", "B/theirs"]
    press(mine.grid, "Ctrl+Z")
    assert shown(mine) == ["A/mine", "B/theirs", "C/out"]
    press(mine.grid, "Ctrl+Z")
    await crew.settle()
    assert shown(theirs) == ["A/out", "B/theirs", "C/out"]


async def test_typing_stays_in_its_cell_while_a_teammate_rearranges(crew, views):
    mine, theirs = views
    go(mine, 1, 1)
    keys("ba")
    theirs.grid.table.add_row(["Z"], at=0)
    theirs.grid.table.move_column(1, 0)
    await crew.settle()
    keys("ck\n")
    assert shown(mine) == ["/Z", "out/A", "back/B", "out/C"]


async def test_typing_in_the_blank_row_does_not_overwrite_a_teammates_new_row(crew, views):
    mine, theirs = views
    go(mine, 3, 0)
    keys("mi")
    theirs.grid.table.add_row(["theirs"])
    await crew.settle()
    keys("ne\n")
    assert shown(mine)[3:] == ["theirs/", "mine/"]


async def test_the_rows_in_sight_stay_when_a_teammate_inserts_above(crew, views):
    mine, theirs = (view.grid for view in views)
    theirs.table.paste(0, 0, [[number] for number in range(200)])
    await crew.settle()
    mine.updateGeometries()
    mine.verticalScrollBar().setValue(100)
    theirs.table.add_row(at=0)
    await crew.settle()
    assert mine.indexAt(QPoint(5, 5)).data() == "100"


async def test_paste_from_and_copy_to_a_spreadsheet(views):
    view, clipboard = views[0], QGuiApplication.clipboard()
    go(view, 2, 0)
    clipboard.setText('=1+1\t"two\r\nlines"\r\n5" bolt\t\r\n')
    press(view.grid, "Ctrl+V")
    assert view.grid.table.rows[2:] == [["=1+1", "two\nlines"], ['5" bolt', ""]]
    press(view.grid, "Shift+Right")
    press(view.grid, "Ctrl+X")
    assert clipboard.text() == '\'=1+1\t"two\nlines"\n'
    go(view, 0, 0)
    press(view.grid, "Ctrl+V")
    assert view.grid.table.rows[:3] == [["=1+1", "two\nlines"], ["B", "out"], ["", ""]]
    before = view.grid.table.rows
    clipboard.setText("back")
    press(view.grid, "Ctrl+A")
    press(view.grid, "Ctrl+V")
    assert view.grid.table.rows == [["back", "back"]] * 4
    press(view.grid, "Ctrl+Z")
    assert view.grid.table.rows == before
    clipboard.clear()


async def test_a_column_is_dragged_renamed_and_deleted(crew, views):
    mine, theirs = views
    header, left = mine.grid.horizontalHeader(), Qt.MouseButton.LeftButton
    focus(mine.grid)
    QTest.mousePress(header.viewport(), left, pos=QPoint(30, 8))
    for x in (60, 110, 150):
        QTest.mouseMove(header.viewport(), QPoint(x, 8))
    QTest.mouseRelease(header.viewport(), left, pos=QPoint(150, 8))
    QTest.mouseDClick(header.viewport(), left, pos=QPoint(30, 8))
    keys("<b>Status\n")
    assert QApplication.focusWidget() is mine.grid
    mine.grid.rename(0)
    keys("dropped")
    press(QApplication.focusWidget(), "Escape")
    await crew.settle()
    assert shown(theirs)[0] == shown(mine)[0] == "out/A"
    assert header.logicalIndex(0) == 0
    assert theirs.grid.cells.headerData(0, Qt.Orientation.Horizontal) == "<b>Status"
    go(mine, 0, 0)
    menu = mine.menu()
    next(each for each in menu.actions() if each.text() == "Delete column").trigger()
    assert mine.grid.table.rows == [["A"], ["B"], ["C"]]


async def test_the_other_value_of_a_cell_is_shown_and_can_be_taken(crew, views):
    crew.partition([0], [1])
    for view, value in zip(views, ("clue\n", "rest\n"), strict=True):
        go(view, 0, 1)
        keys(value)
    crew.heal()
    await crew.settle()
    for view in views:
        summary, *versions = await said(view.collision_bar)
        assert summary == "Row 1 of B was written twice at once."
        assert sorted(versions) == ["Member 0: clue", "Member 1: rest"]
    other = int(views[0].grid.table.cell(0, 1) == "clue")
    choose(views[0].collision_bar, f"Use the version by Member {other}")
    await crew.settle()
    assert shown(views[1])[0] == f"A/{('clue', 'rest')[other]}"
    await until(lambda: not any(view.collision_bar.isVisible() for view in views))


@pytest.mark.parametrize("text", ["a↵b\nc\r\nd\u2029\xa0", "\ufeffa", "😀" * 20_000], ids=len)
async def test_a_key_in_a_cell_or_a_title_changes_only_what_was_typed(views, text):
    grid = views[0].grid
    grid.table.set_cell(0, 0, text)
    grid.table.set_title(0, text)
    grid.catch_up()
    go(views[0], 0, 0)
    for start in (lambda: press(grid, "Return"), lambda: grid.rename(0)):
        start()
        press(QApplication.focusWidget(), "End")
        keys("x↵\n")
    assert grid.table.cell(0, 0) == grid.table.titles[0] == text + "x↵"


async def test_a_value_that_arrives_while_a_cell_is_typed_in_is_not_lost(crew, views):
    mine, theirs = views
    go(mine, 0, 1)
    keys("ba")
    theirs.grid.table.set_cell(0, 1, "INJURED")
    await crew.settle()
    keys("ck\n")
    await crew.settle()
    assert (await said(theirs.collision_bar))[1:] == ["Member 0: back", "Member 1: INJURED"]


async def test_a_row_that_is_deleted_while_it_is_typed_in_comes_back(crew, views):
    mine, theirs = views
    go(mine, 0, 1)
    keys("ba")
    theirs.grid.table.delete_rows([0])
    await crew.settle()
    keys("ck\n")
    await crew.settle()
    assert shown(theirs) == ["A/back", "B/out", "C/out"]
    summary = "Row 1 is back: Member 1 deleted it while Member 0 wrote in it."
    assert await said(theirs.collision_bar) == [summary]
    choose(theirs.collision_bar, "Delete it")
    await crew.settle()
    assert shown(mine) == ["B/out", "C/out"]


async def test_a_half_typed_cell_and_the_rows_in_sight_survive_a_change_of_board(views, show):
    view, table = views[0], views[0].grid.table
    table.paste(0, 0, [[number] for number in range(200)])
    view.grid.catch_up()
    view.grid.updateGeometries()
    view.grid.verticalScrollBar().setValue(100)
    go(view, 102, 1)
    keys("half")
    again = reopened(show, table, view)
    await until(lambda: again.grid.indexAt(QPoint(5, 5)).data() == "100")
    assert table.cell(102, 1) == "half"


async def test_a_teammates_cell_is_outlined(crew, views):
    go(views[1], 1, 0)
    table, delegate = views[0].grid.table, views[0].grid.delegate
    await until(lambda: delegate.visitors == {(table.row_ids[1], "c0"): crew[1].me.colour})


async def test_a_headers_menu_offers_only_what_it_heads(views, monkeypatch):
    grid, menus = views[0].grid, []
    monkeypatch.setattr(QMenu, "popup", lambda menu, _: menus.append(menu))
    for header, offered, other in (
        (grid.verticalHeader(), "Delete row", "column"),
        (grid.horizontalHeader(), "Delete column", "row"),
    ):
        header.customContextMenuRequested.emit(QPoint(5, 5))
        menu = menus.pop()
        labels = [action.text() for action in menu.actions()]
        menu.close()
        assert (offered in labels, [each for each in labels if other in each]) == (True, [])
