import pytest

from live_objects import LimitExceeded, NotFound
from tests.plugins.editing import shared


@pytest.fixture
async def tables(crew):
    mine, theirs = await shared(crew, "table")
    mine.paste(0, 0, [["Team", "Status"], ["A", "out"], ["B", "out"]])
    mine.promote_first_row()
    await crew.settle()
    crew.partition([0], [1])
    return mine, theirs


async def merged(crew, tables):
    crew.heal()
    await crew.settle()
    mine, theirs = ([each.titles, *each.rows] for each in tables)
    assert mine == theirs
    return mine


async def test_an_edit_follows_its_row_and_column_when_they_move(crew, tables):
    mine, theirs = tables
    mine.move_row(0, 1)
    mine.move_column("Status", 0)
    theirs.set_cell(0, "Status", "back")
    theirs.move_row(0, 1)
    assert await merged(crew, tables) == [["Status", "Team"], ["out", "B"], ["back", "A"]]


async def test_a_cell_changed_on_both_sides_keeps_the_other_value_until_settled(crew, tables):
    mine, theirs = tables
    for table, value in zip(tables, ("found clue", ""), strict=True):
        table.set_cell(0, "Status", value)
        table.set_cell(1, "Status", "same")
    await merged(crew, tables)
    for table in tables:
        assert sorted([table.cell(0, 1), *table.rivals(0, 1)]) == ["", "found clue"]
        assert table.rivals(1, 1) == []
    theirs.set_cell(0, 1, theirs.cell(0, 1))
    await merged(crew, tables)
    assert mine.rivals(0, 1) == []


async def test_rows_added_apart_are_both_kept_and_a_blank_column_is_shared(crew, tables):
    for table, row in zip(tables, (["C", "", "x"], ["D", "", "y"]), strict=True):
        table.add_row(row)
    assert sorted((await merged(crew, tables))[3:]) == [["C", "", "x"], ["D", "", "y"]]
    tables[0].move_column(2, 0)
    tables[0].delete_columns([1])
    assert tables[0].titles == ["", "Status"]
    tables[0].delete_columns([0])
    tables[0].set_cell(0, 1, "new")
    assert [row[1] for row in tables[0].rows] == ["new", "", "", ""]


async def test_undoing_a_deleted_row_brings_back_what_was_typed_meanwhile(crew, tables):
    mine, theirs = tables
    mine.delete_rows([0])
    theirs.set_cell(0, 1, "back")
    await merged(crew, tables)
    mine.undo()
    assert (await merged(crew, tables))[1:] == [["A", "back"], ["B", "out"]]


async def test_a_script_adds_rows_from_inside_a_subscriber(crew, tables):
    mine, theirs = tables
    mine.column_titles.subscribe(lambda keys: [mine.add_row([each], at=0) for each in "xy"])
    theirs.set_title(0, "Unit")
    assert [row[0] for row in await merged(crew, tables)] == ["Unit", "y", "x", "A", "B"]


async def test_sorting_knows_numbers_and_puts_blanks_last(crew):
    table = crew[0].create("table", "Table")
    table.paste(0, 0, [["Team 10"], [""], [10], ["team 9"], ["-2,5"]])
    table.sort(0)
    assert table.rows == [["-2,5"], ["10"], ["team 9"], ["Team 10"], [""]]


async def test_refusals_change_nothing_and_malformed_state_is_harmless(crew, tables):
    mine, theirs = tables
    with pytest.raises(LimitExceeded, match="100,000"):
        mine.set_cell(10**9, 0, "x")
    with pytest.raises(LimitExceeded, match="3,000 rows at once"):
        mine.paste(0, 0, [["x"]] * 4000)
    with pytest.raises(LimitExceeded, match="32,767"):
        mine.add_row(["x" * 40_000])
    with pytest.raises(NotFound, match="Status"):
        mine.set_cell(0, "State", "x")
    theirs.cells[f"{theirs.row_ids[0]}/{theirs.column_ids[1]}"] = 5
    theirs.row_order.insert(0, {"not": "an id"})
    await merged(crew, tables)
    mine.add_row(["C"], at=1)
    mine.move_row(2, 0)
    assert mine.rows == [["B", "out"], ["A", "5"], ["C", ""]]


async def test_numbers_sort_by_value_whatever_their_commas_mean(crew):
    table = crew[0].create("table", "Table")
    thousands, decimals = (
        [".5", "900", "1e3", "1,250", "2,000.5"],
        ["0,9", "1,250", "2,5", "3", "9"],
    )
    for column, values in enumerate([thousands, decimals]):
        table.paste(0, column, [[value] for value in reversed(values)])
        table.sort(column)
        assert [row[column] for row in table.rows] == values
