import pytest

from live_objects import (
    Board,
    Column,
    Event,
    Events,
    HeldRows,
    Hooks,
    LiveObject,
    MusterError,
    NotAllowed,
    Page,
    Plugin,
    Rows,
)
from live_objects.testing import SimulatedTeam, until
from tests.plugins.editing import go_apart, meet, shared, written


async def pair(crew):
    """Two laptops' copies of a table that another is wired into, and that other."""
    source = crew[0].create("table", "Source")
    source.set_column("Clue")
    source.set_column("Size", "number")
    source.paste(0, 0, [["Hat", "1"], ["Boot", "2"]])
    mine, theirs = await shared(crew, "table")
    mine.wire(source)
    await crew.settle()
    await until(lambda: len(theirs.rows) == len(mine.rows) == 2)
    return mine, theirs, source


def test_held_rows_make_and_apply_deltas():
    offerer, taker, columns = HeldRows(), HeldRows(), [Column("At", "time"), Column("Ok", "tick")]
    first = offerer.change_to(columns, {"a": {"At": 1.5, "Ok": True}, "b": {}})
    assert first.changed == {"a": {"At": "1970-01-01 00:00:01.500Z", "Ok": "yes"}, "b": {}}
    assert taker.apply(first) == {"a", "b"}
    delta = offerer.change_to(columns, {"a": {"At": 1.5, "Ok": True}, "c": {"Ok": False}})
    assert delta == Rows(tuple(columns), {"c": {"Ok": "no"}}, ["b"])
    assert taker.apply(delta) == {"b", "c"}
    assert offerer.change_to(columns, taker.rows) is None


async def test_one_edit_is_one_row(crew):
    mine, theirs = await shared(crew, "table")
    mine.paste(0, 0, [[f"Clue {n}", n] for n in range(500)])
    await crew.settle()
    batches, ids = theirs.read("rows"), theirs.row_ids
    assert list((await anext(batches)).changed) == ids
    mine.set_cell(7, 1, "0070")
    assert await anext(batches) == Rows(theirs.columns, {ids[7]: {"A": "Clue 7", "B": "0070"}}, [])
    mine.delete_rows([3])
    assert await anext(batches) == Rows(theirs.columns, {}, [ids[3]])
    mine.undo()
    assert list((await anext(batches)).changed) == [ids[3]]
    mine.set_title(0, "Name")
    batch = await anext(batches)
    assert (batch.whole, batch.changed[ids[0]]) == (True, {"Name": "Clue 0", "B": "0"})
    await batches.aclose()


async def test_times_and_numbers_are_a_series(crew):
    table = crew[0].create("table", "Gauge")
    assert "series" not in table.offered()
    with pytest.raises(MusterError, match="needs a column of times"):
        await anext(table.read("series"))
    table.paste(0, 0, [["1970-01-01 00:02Z", "2 m"], ["1970-01-01 00:01Z", "150 cm"]])
    assert "series" in table.offered()
    batches, edition = table.read("series"), Hooks(table).port_edition()
    first = await anext(batches)
    assert (list(first.time), list(first.columns["B"])) == ([60, 120], [1.5, 2])
    assert first.units == {"B": "m"}
    table.add_row(["1970-01-01 00:03Z", "4"])
    assert list((await anext(batches)).columns["B"]) == [4]
    assert Hooks(table).port_edition() != edition
    await batches.aclose()


async def test_own_cells_stay_with_their_wired_rows(crew):
    mine, theirs, source = await pair(crew)
    await go_apart(crew)
    for table, row, note in ((mine, 0, "left"), (theirs, 1, "red")):
        table.set_cell(row, table.add_column("Note"), note)
    source.add_row(["Axe", "3"])
    source.set_cell(0, "Clue", "Cap")
    await meet(crew)
    expected = [["Axe", "3", ""], ["Boot", "2", "left"], ["Cap", "1", "red"]]
    await until(lambda: mine.rows == theirs.rows == expected)
    with pytest.raises(MusterError, match="comes down a wire"):
        mine.paste(0, 1, [["9", "lost"]])
    source.delete_rows([1, 2])
    await until(lambda: theirs.rows == expected[1:])
    assert [theirs.wired.is_gone(row) for row in theirs.row_ids] == [True, False]
    mine.unwire(mine.wires[0])
    await until(lambda: theirs.wired.is_gone(theirs.row_ids[1]))
    assert theirs.titles == ["Clue", "Size", "Note"]
    assert [row[2] for row in theirs.rows] == ["left", "red"]


async def test_wired_rows_move_sort_and_hide_with_undo(crew):
    mine, theirs, _ = await pair(crew)
    steps = (
        (lambda: mine.add_row(["Own"]), "BHO"),
        (lambda: mine.move_row(0, 1), "HB"),
        (lambda: mine.sort("Size"), "HB"),
        (lambda: mine.delete_rows([0]), "H"),
    )
    for step, after in steps:
        for act, order in ((step, after), (mine.undo, "BH"), (mine.redo, after), (mine.undo, "BH")):
            act()
            await crew.settle()
            assert "".join(row[0][0] for row in theirs.rows) == order


async def test_a_maps_features_claims_and_events_fill_it_once_each(crew):
    area, claims = crew[0].create("map", "Area"), crew[0].create("claim", "Jobs")
    probe, rule = crew[0].create("feed", "Probe"), crew[0].create("rule", "Fire")
    mine, theirs = await shared(crew, "table")
    area.add_marker((46.5, 8.0), "Hut")
    claims.add("Sector 3")
    await rule.when_above(probe, "heat", 80)
    rule.message = "fire on the ridge"
    await crew.settle()
    await go_apart(crew)
    for table in (mine, theirs):
        for source in (area, claims, rule):
            table.wire(await table.team.get(source.id))
    probe.append({"heat": 90.0})
    await meet(crew)
    await until(lambda: len(mine.rows) == 3 and mine.rows == theirs.rows)
    text = (await written(theirs)).decode()
    assert all(words in text for words in ("Hut", "46.5", "Sector 3", "fire on the ridge"))


class Bell(LiveObject, type="bell"):
    rings = Events()


async def test_events_stand_in_order_of_time_until_withdrawn(monkeypatch):
    monkeypatch.setattr("plugins.table.wired.MAX_ROWS", 3)
    async with SimulatedTeam(1, plugins=[Plugin(types=[Bell])]) as crew:
        bell, table = crew[0].create(Bell, "Bell"), crew[0].create("table", "Log")
        for time in (60.5, 60, 30):
            bell.rings.add(Event(str(time), time, "ring", f"At {time}"))
        table.wire(bell)
        await table.ready()
        assert table.rows[0] == ["1970-01-01 00:00:30Z", "At 30", "ring", ""]
        bell.rings.add(Event("90", 90, "ring", "At 90"))
        await until(lambda: [row[1] for row in table.rows] == ["At 60", "At 60.5", "At 90"])
        assert "1 earlier row did not fit" in await Page(crew[0]).draw(table)
        bell.rings.add(Event("60", 95, "withdrawn", ""))
        await until(lambda: [row[1] for row in table.rows] == ["At 30", "At 60.5", "At 90"])


async def test_rows_never_go_round(crew):
    mine, theirs, source = await pair(crew)
    assert "go round" in source.misfit(mine)
    third = crew[0].create("table", "Third")
    third.wire(mine)
    await until(lambda: len(third.rows) == 2)
    source._wires[f"{third.id}/rows"] = True  # as two members would make it, apart
    await until(lambda: source.wired.problems)
    await crew.settle()
    assert len(source.rows) == 2
    source.unwire(source.wires[0])
    await until(lambda: len(third.rows) == len(theirs.rows) == 2 and not source.wired.problems)


@pytest.mark.parametrize("count", [1, 2])
async def test_a_linked_value_never_goes_round(crew, count):
    firsts = [crew[0].create("table", f"First {number}") for number in range(count)]
    seconds = [crew[0].create("table", f"Second {number}") for number in range(count)]
    changes = []
    for first, second in zip(firsts, seconds, strict=True):
        first.paste(0, 0, [["2027-01-02 10:00", "4"], ["2027-01-02 11:00", "5"]])
        second.wire(first)
        await until(lambda second=second: len(second.rows) == 2)
        second.subscribe(changes.append)
    for first, second in zip(firsts, reversed(seconds), strict=True):
        first.link_cell(0, 1, second, "B")
    table = firsts[0]

    def problem():
        return table.readings.of(table.link(0, 1)).problem

    await until(lambda: "takes its rows from this table" in problem() or len(changes) > 50)
    await crew.settle()
    assert len(changes) < 50
    assert table.cell(0, 1) == ""


@pytest.fixture
async def linked(crew):
    probe = crew[0].create("feed", "Probe")
    probe.append({"temperature (°C)": 20.0, "wind": 3.0})
    mine, theirs = await shared(crew, "table")
    mine.set_column("Kit")
    mine.set_column("Now")
    mine.add_row(["Oven"])
    mine.link_cell(0, "Now", probe, "temperature")
    await until(lambda: theirs.rows == [["Oven", "20 °C"]])
    return mine, theirs, probe


async def test_a_linked_cell_follows_its_channel_and_says_when_it_is_stale(
    crew, linked, monkeypatch
):
    mine, theirs, probe = linked
    versions = len(mine.history())
    probe.set_channel("temperature", name="heat")
    probe.append({"temperature (°C)": 21.5})
    await until(lambda: theirs.cell(0, "Now") == "21.5 °C")
    assert await written(theirs) == "Kit,Now\nOven,21.5 °C\n".encode()
    probe.append({"wind": 4.0})
    await crew.settle()
    later = crew[1].clock.now() + 65
    monkeypatch.setattr(crew[1].clock, "now", lambda: later)
    assert "21.5 °C (as of 20" in (await written(theirs)).decode()
    assert "21.5 °C (1 min ago, stale)" in await Page(crew[1]).draw(theirs)
    monkeypatch.undo()
    assert len(mine.history()) == versions
    theirs.set_cell(0, "Now", "off")
    theirs.clear([(0, 1)])
    assert theirs.rows == [["Oven", ""]]
    theirs.undo()
    theirs.undo()
    await until(lambda: theirs.cell(0, "Now") == "21.5 °C")


async def test_text_typed_while_a_teammate_links_is_not_lost(crew, linked):
    mine, theirs, probe = linked
    mine.add_row(["Fan"])
    await crew.settle()
    await go_apart(crew)
    mine.link_cell(1, "Now", probe, "wind")
    theirs.set_cell(1, "Now", "broken")
    await meet(crew)
    assert "broken" in [mine.cell(1, "Now"), *mine.rivals(1, "Now")]


async def test_a_viewer_sees_it_all_and_changes_nothing(crew, linked):
    _, theirs, probe = linked
    crew[0].set_role(crew[1].me, "viewer")
    await crew.settle()
    probe.append({"temperature (°C)": 30.0})
    await until(lambda: theirs.cell(0, "Now") == "30 °C")
    with pytest.raises(NotAllowed):
        theirs.set_column("Now", "number")
    with pytest.raises(NotAllowed):
        theirs.link_cell(0, "Kit", await crew[1].get(probe.id), "wind")


async def test_a_template_keeps_kinds_and_links(crew, linked):
    mine, _, probe = linked
    mine.set_column("State", "choice", choices=["on", "off"])
    mine.set_cell(0, "State", "on")
    mine.add_row(["Old case"])
    board = crew[0].create(Board, "Test")
    board.place(mine)
    board.place(probe)
    fresh = await crew[0].duplicate(board, "Next")
    objects = {(o := await crew[0].get(t.object)).type: o for t in fresh.tiles.values()}
    assert objects["table"].rows == [["Oven", "", ""]]
    assert objects["table"].columns[2].choices == ("on", "off")
    objects["feed"].append({"temperature (°C)": 5.0})
    await until(lambda: objects["table"].cell(0, "Now") == "5 °C")


async def test_what_was_deleted_does_not_leave_the_team(crew):
    table = crew[0].create("table", "Calls")
    table.paste(0, 0, [["secret", "secret"], ["kept", "secret"]])
    table.set_column(1, "choice", choices=["secret"])
    table.delete_rows([0])
    table.delete_columns([1])
    Hooks(table).leave_team()
    assert table.rows == [["kept"]]
    assert "secret" not in str(table._binding.merged.document.get_deep_value())
