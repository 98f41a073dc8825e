import time

import pytest
import tzlocal

from live_objects import Column, MusterError
from tests.plugins.editing import added, go_apart, meet, shared, written

ROWS = [
    ["Ridge", "1.5 km", "2027-01-02 10:00", "yes", "done"],
    ["Creek", "250 m", "2027-01-02T08:30+00:00", "", "open"],
    ["North ridge", "lost", "soon", "x", "out"],
    ["Hut", "002", "2027/01/02 09:00", "no", ""],
]


@pytest.fixture
async def tables(crew):
    mine, theirs = await shared(crew, "table")
    mine.set_column("Area")
    mine.set_column("Far", "number", unit="km")
    mine.set_column("Due", "time", zone="Europe/Oslo")
    mine.set_column("Seen", "tick")
    mine.set_column("State", "choice", choices=["open", "out", "done"])
    mine.paste(0, 0, ROWS)
    await crew.settle()
    return mine, theirs


@pytest.mark.parametrize(
    ("filters", "rows"),
    [
        ({"Area": "RIDGE"}, [0, 2]),
        ({"Area": "= ridge"}, [0]),
        ({"Far": "> 1"}, [0, 3]),
        ({"Far": "200 m .. 1.5"}, [0, 1]),
        ({"Far": "= 2"}, [3]),
        ({"Due": ">= 2027-01-02 08:30Z"}, [0, 1]),
        ({"Seen": "no"}, [1, 3]),
        ({"State": "= open | out"}, [1, 2]),
        ({"State": "="}, [3]),
        ({"State": "!= done", "Seen": "yes"}, [2]),
    ],
)
async def test_filters(tables, filters, rows):
    assert tables[1].where(filters) == rows


async def test_text_stays_as_typed_and_is_summed_and_sorted_by_its_kind(tables):
    table = tables[1]
    assert table.rows == ROWS
    assert str(table.total("Far")) == "3.75 km (1 cell not counted)"
    assert str(table.total("Seen", [0, 1])) == "1 ticked"
    for column, order in (("Far", "CRHN"), ("Due", "HCRN"), ("State", "CNRH")):
        table.sort(column)
        assert "".join(row[0][0] for row in table.rows) == order


async def test_parquet_keeps_every_column(crew, tables, tmp_path):
    data = await written(tables[0], "parquet")
    back = await added(crew, tmp_path / "Back.parquet", data, type="table")
    assert (back.titles, back.rows) == (tables[0].titles, ROWS)


async def test_bad_settings_and_filters_are_refused_and_change_nothing(tables):
    table = tables[0]
    for bad in ({"kind": "date"}, {"zone": "../Mars"}, {"choices": list(map(str, range(101)))}):
        with pytest.raises(MusterError, match=r"no kind|no time zone|at most 100"):
            table.set_column("New", **bad)
    assert "New" not in table.titles
    with pytest.raises(MusterError, match=r"a number such as 12\.5, not “far”"):
        table.where({"Far": "> far"})
    far = table.column_ids[1]
    table.column_settings.update({f"{far}/kind": [1], f"{far}/unit": 5, f"{far}/choice/a": "b"})
    table.links["a/b"] = table.kept["~a"] = {"source": 3}
    assert table.rows == ROWS
    assert table.columns[1].kind == "number"


async def test_choices_added_apart_are_both_kept_and_undo_takes_back_ones_own(crew, tables):
    await go_apart(crew)
    for table, more in zip(tables, ("held", "lost"), strict=True):
        table.set_column("State", choices=[*table.columns[4].choices, more])
    await meet(crew)
    assert {t.columns[4].choices for t in tables} == {("open", "out", "done", "held", "lost")}
    tables[0].undo()
    assert tables[0].columns[4].choices == ("open", "out", "done", "lost")


@pytest.fixture
def live_in(monkeypatch):
    def live_in(zone):
        patch.setenv("TZ", zone)
        time.tzset()
        tzlocal.reload_localzone()

    with monkeypatch.context() as patch:
        yield live_in
    time.tzset()
    tzlocal.reload_localzone()


async def test_a_time_is_one_moment_for_all_in_the_zone_of_who_first_wrote_one(crew, live_in):
    mine, theirs = await shared(crew, "table")
    live_in("Europe/Oslo")
    mine.add_row(["2027-01-02 10:00"])
    await crew.settle()
    live_in("America/Denver")
    theirs.add_row(["2027-07-02 10:00"])
    mine.undo()
    await crew.settle()
    for table in (mine, theirs):
        (column,) = table.columns
        assert column.text(column.value(table.cell(0, 0))) == "2027-07-02 08:00:00Z"
    await mine.start_afresh(mine)
    assert mine.columns[0].zone == "", "the next case may be elsewhere"


@pytest.mark.parametrize(
    ("now", "typed", "held"),
    [
        ("08:00", "21:30", "2027-01-02 21:30"),
        ("20:00", "9:05:10", "2027-01-02 09:05:10"),
        ("23:50", "00:30", "2027-01-03 00:30"),
        ("00:10", "23:55", "2027-01-01 23:55"),
        ("08:00", "25:00", "25:00"),
    ],
)
async def test_a_time_of_day_gains_its_date_under_times_alone(
    tables, monkeypatch, now, typed, held
):
    table = tables[0]
    moment = table.columns[2].value(f"2027-01-02 {now}")
    monkeypatch.setattr(table.team.clock, "now", lambda: moment)
    for column in (0, 2):
        table.enter(0, column, typed, table.cell(0, column))
    table.enter(1, 2, typed, "what a teammate has since replaced")
    assert (table.cell(0, 0), table.cell(0, 2)) == (typed, held)
    assert held in (table.cell(1, 2), *table.rivals(1, 2))


async def test_kinds_are_guessed_until_set(crew, live_in):
    live_in("Asia/Tokyo")
    table = crew[0].create("table", "Log")
    table.paste(0, 0, [["2027-01-02", "2,5 kg", "Ridge"], ["2027-01-03", "1,250 kg", "7"]])
    assert [each._replace(key="") for each in table.columns] == [
        Column("A", "time", zone="Asia/Tokyo"),
        Column("B", "number", "kg", comma=True),
        Column("C", zone="Asia/Tokyo"),
    ]
    assert table.total(1).value == 3.75
    table.set_cell(0, 2, "6")
    assert table.columns[2].kind == "number"
