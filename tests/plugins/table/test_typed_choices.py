import pytest

from tests.plugins.table.test_view import go, keys


@pytest.mark.parametrize("typed", ["O\n", "Out\n", "out\t", "Outside\n"])
async def test_a_choice_is_kept_whether_it_is_completed_or_typed_in_full(crew, show, typed):
    table = crew[0].create("table", "Work")
    table.set_column("State", "choice", choices=["Planned", "Out"])
    table.add_row(["Planned"])
    go(show(table), 0, 0)
    keys(typed)
    assert table.cell(0, "State").casefold() == ("outside" if "side" in typed else "out")
