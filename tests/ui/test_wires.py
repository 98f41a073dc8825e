"""Wires in real windows: examining one, a table on a map, and a rule on a column."""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from live_objects import WireFilter, filter_of
from live_objects.testing import until
from tests.plugins.alert.test_window import dropped_on
from tests.plugins.test_wires import places, said, table_of
from tests.ui.kit import pick, press
from ui.board.wire_sheet import WireSheet


def latest(sheet):
    return {name.text(): value.text() for name, value in sheet.lines if name.isVisible()}


async def test_a_click_shows_what_passes_and_adds_a_filter(user, mate):
    source = await user.put("feed", "Probe", 0, 0)
    target = await user.put("feed", "Oven", 720, 0)
    probe, oven = source.body.object, target.body.object
    probe.append({"heat (°C)": 100, "flow (L/s)": 2})
    wire, theirs = oven.wire(probe), await mate.team.get(oven.id, timeout=5)
    [item] = await until(lambda: user.stage.wires)
    user.click(item.path().pointAtPercent(0.2))
    sheet = await user.dialog(WireSheet)
    await until(lambda: latest(sheet) == {"heat": "100 °C", "flow": "2 L/s"})
    for _ in range(20):
        probe.append({"heat (°C)": 100, "flow (L/s)": 2})
    await until(lambda: "readings a second" in sheet.rate.text())
    sheet.channels.item(1).setCheckState(Qt.CheckState.Unchecked)
    sheet.units["°C"].choose("°F")
    press(sheet, "Filter")
    await until(lambda: latest(sheet) == {"heat": "212 °F"})
    chosen = WireFilter(("heat",), ("°F",))
    await until(lambda: filter_of(theirs, wire) == chosen)
    plot = target.body.view

    def plotted():
        return [
            (c.key.column, c.key.unit) for cache in plot.caches for c in cache.channels.values()
        ]

    await until(lambda: plotted() == [("heat", "°F")])
    press(sheet, "Remove the wire")
    await until(lambda: not theirs.wires)
    await user.front()
    user.keys("Ctrl+Z")
    await until(lambda: filter_of(theirs, wire) == chosen)
    user.keys("Ctrl+Z")
    await until(lambda: theirs.wires and not filter_of(theirs, wire))


async def test_a_wire_of_events_is_filtered_from_the_menu(user):
    radio, log = await user.put("chat", "Radio", 0, 0), await user.put("chat", "Log", 500, 0)
    pick(user.menu(radio), "Wire into", "Log")
    pick(user.menu(log), "Examine the wire from", "Radio…")
    sheet = await user.dialog(WireSheet)
    QTest.keyClicks(sheet.word, "ridge\r")
    await until(lambda: sheet.summary.text() == "Filtered: with “ridge”.")
    for words in ("Lunch", "On the ridge"):
        radio.body.object.say(words)
    await until(lambda: list(latest(sheet).values()) == said(log.body.object) == ["On the ridge"])
    await until(lambda: "Radio (wired)" in log.body.view.transcript.toPlainText())
    press(sheet, "Close")


async def test_a_table_dropped_on_a_map_shows_its_rows(user, mate):
    rows = ["Team", "Position"], ["Ridge", "46.5, 7.5"], ["Valley", "46.4, 7.7"], ["Lost", "?"]
    table = table_of(user.team, "Teams", *rows)
    user.board.place(table, 0, 0, 300, 240)
    source, target = await user.tile("Teams"), await user.put("map", "Area", 400, 0)
    user.hold(user.title(source), target.frame.center())
    await until(lambda: user.jiggle() and target.look.aimed_at)
    user.let_go()
    theirs = await mate.tile("Area")
    view = await until(lambda: theirs.body.view)
    await until(lambda: view.unplaced.text() == "The position cannot be read in 1 row of Teams.")
    table.set_cell(0, "Position", "46.6, 7.5")
    await until(lambda: places(theirs.body.object)["Ridge"] == (46.6, 7.5))
    drawn = view.canvas.scenery.features
    await until(lambda: sorted(each.position.lat for each in drawn.shown[0]) == [46.4, 46.6])
    view.state.select(theirs.body.object.find("Ridge"))
    await until(view.panel.inspector.name.isReadOnly)


async def test_a_rule_is_set_on_a_column_in_its_form(user):
    table = table_of(user.team, "Teams", ["Team", "Hours"], ["Ridge", "3"])
    view = await dropped_on(user, "rule", table)
    form = view.form
    await until(lambda: form.column.currentText() == "Hours")
    QTest.keyClicks(form.limit, "8")
    press(form, "Start watching")
    await until(lambda: view.result.sentence.text() == "When Hours in Teams is above 8")
    table.set_cell(0, "Hours", "9")
    alerts = await user.team.get("Alerts")
    await until(lambda: [a.text for a in alerts.alerts] == ["Ridge in Teams: Hours is 9, above 8"])


async def test_a_map_with_many_wires_has_a_menu_that_fits_a_small_laptop(user):
    tile = await user.put("map", "Area", 0, 0)
    area = (await until(lambda: tile.body and tile.body.view and tile.body)).object
    crews = [table_of(user.team, f"Crew {n}", ["Segment", "State"]) for n in range(6)]
    wires = [area.wire(crew) for crew in crews]
    await until(lambda: user.window.context.title(wires[-1].source))
    menu = user.menu(tile)
    assert sum(menu.actionGeometry(each).height() for each in menu.actions()) < 720
    pick(menu, "Remove the wire from", "Crew 2")
    await until(lambda: len(area.wires) == 5)
    assert crews[2].id not in {wire.source for wire in area.wires}
