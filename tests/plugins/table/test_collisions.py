"""Two members' work on one table, done without seeing each other."""

import random

import pytest

from live_objects.testing import SimulatedTeam
from plugins.table.model import Table
from tests.plugins.editing import meet, shared, written
from tests.support.virtual import on_virtual_time

ROWS = [["Ann", "ok"], ["Bob", "ok"], ["Cy", "ok"]]


@pytest.fixture
async def tables(crew):
    mine, theirs = await shared(crew, "table")
    mine.paste(0, 0, [["Name", "Status"], *ROWS])
    mine.promote_first_row()
    await crew.settle()
    crew.partition([0], [1])
    return mine, theirs


def columns(table):
    return dict(zip(table.titles, map(list, zip(*table.rows, strict=True)), strict=True))


async def take(table, label):
    [collision] = await table.collisions()
    next(choice for choice in collision.choices if choice.label == label).take()


async def test_a_new_column_each_makes_two_columns(crew, tables):
    for table, title, value in zip(tables, ("Phone", "Blood"), ("555", "O+"), strict=True):
        table.set_cell(0, 2, value)
        table.set_title(2, title)
    await meet(crew)
    for table in tables:
        assert (columns(table)["Phone"], columns(table)["Blood"]) == (
            ["555", "", ""],
            ["O+", "", ""],
        )


async def test_the_same_new_title_on_both_sides_makes_one_column(crew, tables):
    for row, table in enumerate(tables):
        table.set_title(2, "Phone")
        table.add_column("Age")
        table.paste(row, "Phone", [[row, row]])
    await meet(crew)
    assert [row[2:] for row in tables[0].rows] == [["0", "0"], ["1", "1"], ["", ""]]


async def test_rows_that_both_made_wider_can_be_parted_by_their_titles(crew, tables):
    for table, title, value in zip(tables, ("Phone", "Blood"), ("555", "O+"), strict=True):
        table.paste(0, 0, [["Ann", "ok", value]])
        table.set_title(2, title)
    await meet(crew)
    (await tables[0].collisions())[0].choices[-1].take()
    await meet(crew)
    assert (columns(tables[1])["Phone"][0], columns(tables[1])["Blood"][0]) == ("555", "O+")
    assert await tables[1].collisions() == []


async def test_two_titles_for_one_column_are_both_kept_until_settled(crew, tables):
    tables[0].set_title(1, "State")
    tables[1].set_title(1, "Condition")
    await meet(crew)
    [collision] = await tables[0].collisions()
    assert collision.summary == "Column B was given two titles."
    versions = {(each.label, each.text) for each in collision.choices}
    assert versions == {("Member 0", "State"), ("Member 1", "Condition")}
    assert len(await crew[0].search("State Condition")) == 1
    await take(tables[0], "Member 1")
    await meet(crew)
    assert (tables[1].titles, await tables[1].collisions()) == (["Name", "Condition"], [])


@pytest.mark.parametrize("what", ["Row 2", "Column “Status”"])
async def test_an_edit_brings_back_what_was_deleted_meanwhile(crew, tables, what):
    mine, theirs = tables
    (mine.delete_rows if what == "Row 2" else mine.delete_columns)([1])
    theirs.set_cell(1, "Status", "INJURED needs evac")
    await meet(crew)
    mine = await (await crew.restart(0)).get(mine.id)
    for table in (mine, theirs):
        assert table.rows == [ROWS[0], ["Bob", "INJURED needs evac"], ROWS[2]]
        [collision] = await table.collisions()
        assert (
            collision.summary == f"{what} is back: Member 0 deleted it while Member 1 wrote in it."
        )
    assert len(await crew[0].search("INJURED")) == 1
    await take(mine, "Keep it")
    await meet(crew)
    assert (await theirs.collisions(), theirs.cell(1, 1)) == ([], "INJURED needs evac")


async def test_a_row_stays_deleted_when_others_are_edited_or_sorted(crew, tables):
    mine, theirs = tables
    mine.delete_rows([1])
    theirs.set_cell(0, "Status", "back")
    theirs.sort("Name", descending=True)
    await meet(crew)
    assert mine.rows == theirs.rows == [["Cy", "ok"], ["Ann", "back"]]
    assert await mine.collisions() == []


@pytest.mark.parametrize("seed", range(4))
@on_virtual_time
async def test_two_sorts_give_one_of_the_two_orders_and_undo_gives_no_third(seed):
    async with SimulatedTeam(2, seed=seed) as crew:
        mine, theirs = await crew.create(Table)
        mine.paste(0, 0, [[n] for n in random.Random(seed).sample(range(30), 30)])
        await crew.settle()
        before, up = mine.rows, [[str(n)] for n in range(30)]
        mine.sort(0)
        theirs.sort(0, descending=True)
        await crew.settle()
        assert mine.rows == theirs.rows in (up, up[::-1])
        mine.undo()
        await crew.settle()
        assert mine.rows == theirs.rows in (before, up[::-1])


async def test_a_template_keeps_only_the_titles(crew, tables):
    mine, theirs = tables
    mine.set_cell(0, 1, "SECRET one")
    theirs.set_cell(0, 1, "SECRET two")
    mine.add_column("SECRET column")
    mine.delete_columns([2])
    mine.delete_rows([2])
    await meet(crew)
    (board := await crew[0].get("Board")).place(mine)
    await crew[0].duplicate(board, "Case 2")
    copy = await crew[0].get("Table (Case 2)")
    assert await written(copy) == b"Name,Status\n"
    assert "SECRET" not in str(copy._binding.merged.document.get_deep_value())
    copy.add_row(["Dee", "ok"])
    assert copy.rows == [["Dee", "ok"]]


@pytest.mark.parametrize("seen", [True, False])
async def test_undoing_an_added_row_keeps_what_a_teammate_wrote_in_it(crew, tables, seen):
    mine, theirs = tables
    mine.add_row(["Di"])
    await meet(crew)
    crew.partition([0], [1])
    theirs.set_cell(3, 1, "INJURED")
    if seen:
        await meet(crew)
    mine.undo()
    await meet(crew)
    assert mine.rows == theirs.rows == [*ROWS, ["", "INJURED"]]
    [collision] = await theirs.collisions()
    assert collision.summary == "Row 4 is back: Member 0 deleted it while Member 1 wrote in it."
    mine.redo()
    await meet(crew)
    assert (theirs.rows, await theirs.collisions()) == ([*ROWS, ["Di", "INJURED"]], [])


async def test_an_added_column_is_undone_and_redone_unless_a_teammate_wrote_in_it(crew, tables):
    mine, theirs = tables
    mine.add_column("Phone", 1)
    for _ in range(2):
        mine.undo()
        assert mine.titles == ["Name", "Status"]
        mine.redo()
        assert mine.titles == ["Name", "Phone", "Status"]
    await meet(crew)
    theirs.set_cell(0, "Phone", "555")
    mine.undo()
    await meet(crew)
    assert mine.rows[0] == theirs.rows[0] == ["Ann", "555", "ok"]
