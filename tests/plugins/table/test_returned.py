"""A row or a column that came back, because a teammate wrote in it while it was being deleted."""

from tests.plugins.editing import meet, shared


async def test_deleting_the_row_that_brought_a_column_back_leaves_the_column(crew):
    mine, theirs = await shared(crew, "table")
    mine.paste(0, 0, [["Ann", "ok"], ["Bob", "ok"]])
    await crew.settle()
    crew.partition([0], [1])
    mine.delete_columns([1])
    theirs.set_cell(1, 1, "hurt")
    await meet(crew)
    theirs.delete_rows([1])
    await crew.settle()
    assert mine.rows == theirs.rows == [["Ann", "ok"]]
