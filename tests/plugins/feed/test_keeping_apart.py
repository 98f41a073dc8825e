"""The views keep senders, runs and units apart, show ages, and remember the user's own view."""

import asyncio

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractSlider, QApplication, QDialog, QLabel, QLineEdit, QMenu

from live_objects import LiveObject, Plugin, Provenance, Series, offers, testing
from live_objects._testing.pytest_plugin import (
    crew as crew,  # on virtual time, unlike this folder's
)
from live_objects.testing import LoneTile
from plugins.feed.views.frame import SeriesView
from plugins.feed.views.note_dialog import NoteDialog
from tests.plugins.feed.test_views import dialog, legend

pytestmark = pytest.mark.qt_log_ignore("This plugin does not support propagateSizeHints")
VIEWS = ["Plot", "Readout", "Gauge", "Table"]


async def until(condition):
    """Qt's timers do not run on virtual time, so this draws each frame."""

    def holds():
        for view in QApplication.topLevelWidgets():
            if isinstance(view, SeriesView) and view.isVisible():
                view.refresh()
        return condition()

    await asyncio.sleep(0.1)
    return await testing.until(holds, 10)


def run(feed, *values, name="thrust (N)", **more):
    for time, value in enumerate(values):
        feed.append({name: value}, time, relative=True, **more)
    feed.flush()


def lines(view):
    return {
        curve.name: line.value.tolist()
        for scale in view.chart.scales
        for curve, line in zip(scale.curves, scale.lines, strict=True)
    }


def cells(view):
    rows, across = view.rows, range(view.rows.columnCount())
    body = [[rows.index(row, column).data() for column in across] for row in range(rows.rowCount())]
    return [rows.headings, *body]


def pick(view, action, item):
    next(each for each in view.actions() if action in each.text()).trigger()
    menu = dialog(QMenu)
    next(each for each in menu.actions() if each.text() == item).trigger()
    menu.close()


async def test_each_run_has_its_own_curve_rows_and_peak(crew, show):
    feed = crew[0].create("feed", "Stand")
    run(feed, 100, 300, 200)
    plot, readout, gauge, table = (show(feed, label) for label in VIEWS)
    await until(lambda: lines(plot) == {"thrust": [100, 300, 200]})
    run(feed, 10, 20)
    await until(lambda: len(lines(plot)) == 2 and len(cells(table)) == 6)
    assert lines(plot) == {"thrust · run 2": [10, 20], "thrust · run 1": [100, 300, 200]}
    assert cells(table)[:4] == [
        ["Time", "Run", "thrust (N)"],
        ["1", "2", "20"],
        ["0", "2", "10"],
        ["2", "1", "200"],
    ]
    assert readout.cards.readings == [("thrust", "20", "N", "")]
    assert [(dial.value, dial.peak) for dial in gauge.dials.dials] == [(20, 20)]
    pick(plot, "How much time", "The last 1 s")
    await until(lambda: plot.chart.end == pytest.approx(1, abs=0.1))


async def test_an_earlier_run_can_be_picked_and_keeps_its_notes(crew, show):
    feed = crew[0].create("feed", "Stand")
    run(feed, 1, 1)
    feed.pin(1, "Leak")
    for value in (2, 3, 4):
        run(feed, value, value)
    plot = show(feed)
    await until(lambda: list(lines(plot).values()) == [[4, 4], [3, 3], [2, 2]])
    assert not plot.chart.flags
    pick(plot, "Which runs", "Run 1")
    await until(lambda: lines(plot) == {"thrust · run 1": [1, 1]})
    assert [flag.text for flag in plot.chart.flags] == ["Leak (run 1)"]


async def test_two_laptops_that_feed_one_name_are_two_curves_cards_and_dials(crew, show):
    feed = crew[0].create("feed", "Tank")
    await crew.settle()
    for _ in range(2):
        for team, value in zip(crew, (95, 20), strict=True):
            (await team.get("Tank")).append({"temp": value})
            await asyncio.sleep(0.5)
    plot, readout, gauge, table = (show(feed, label) for label in VIEWS)
    one, two = (team.me.name for team in crew)
    await until(lambda: lines(plot) == {f"temp · {one}": [95, 95], f"temp · {two}": [20, 20]})
    await until(lambda: len(cells(table)) == 5)
    assert {r.name: r.value for r in readout.cards.readings} == legend(plot)
    assert sorted(dial.value for dial in gauge.dials.dials) == [20, 95]
    assert [row[1:] for row in cells(table)[:3]] == [["Sender", "temp"], [two, "20"], [one, "95"]]
    assert "2 senders" in plot.status.text()


async def test_topics_with_a_channel_each_plot_as_one_barn(crew, show):
    feed = crew[0].create("feed", "Barn")
    feed.append({"temp": 20}, device="barn/temp")
    feed.append({"humidity": 40}, device="barn/humidity")
    plot = show(feed)
    await until(lambda: legend(plot) == {"temp": "20", "humidity": "40"})
    assert "senders" not in plot.status.text()


async def test_a_new_unit_gets_its_own_axis_and_column_until_the_team_unites_them(crew, show):
    feed = crew[0].create("feed", "Probe")
    feed.append({"temp (°C)": 20}, 0, relative=True)
    feed.append({"temp (degC)": 21}, 1, relative=True)
    plot, table = show(feed), show(feed, "Table")
    await until(lambda: len(plot.chart.scales) == 2 and len(cells(table)) == 3)
    assert {tuple(row) for row in zip(*cells(table), strict=True)} == {
        ("Time", "1", "0"),
        ("temp (°C)", "", "20"),
        ("temp (degC)", "21", ""),
    }
    feed.set_channel("temp", unit="°C")
    await until(lambda: lines(plot) == {"temp": [20, 21]})


async def test_live_elapsed_rows_lie_among_dated_ones_where_they_came(crew, show):
    feed = crew[0].create("feed", "Mixed")
    began = crew[0].clock.now()
    feed.append({"hum": 40})
    await asyncio.sleep(100)
    feed.append({"temp": 20}, 3, relative=True)
    plot, table = show(feed), show(feed, "Table")
    await until(lambda: len(lines(plot)) == 2 and len(cells(table)) == 3)
    assert (plot.chart.start, plot.chart.end) == pytest.approx((began, began + 100), abs=1)
    assert [row[1] for row in cells(table)] == ["Elapsed (s)", "3", ""]
    assert cells(table)[1][0] == ""


async def test_a_slow_sensor_is_not_stale_between_its_readings(crew, show):
    feed = crew[0].create("feed", "Probe")
    for _ in range(3):
        feed.append({"x": 1})
        await asyncio.sleep(60)
    assert await until(show(feed, "Readout").status.text) == "Live"


class Computed(LiveObject, type="computed"):
    @offers("series")
    async def series(self, follow):
        taken = self.team.clock.now() - 3600
        yield Series(np.array([taken]), {"y": np.array([48.0])}, provenance=Provenance(taken=taken))


@pytest.mark.crew(plugins=[Plugin(types=[Computed])])
async def test_a_wired_series_shows_its_age(crew, show):
    feed = crew[0].create("feed", "Probe")
    feed.wire(crew[0].create("computed", "Double"))
    plot = show(feed)
    await until(lambda: [(e.value, e.age) for e in plot.legend.entries] == [("48", "1 h ago")])


@pytest.mark.crew(3, clock_offsets={1: -86_400, 2: 7200})
async def test_wrong_clocks_make_no_fresh_row_old_or_forgotten(crew, show):
    feed = crew[0].create("feed", "Probe")
    feed.retention_s = 3600
    await crew.settle()
    plot, many = show(feed), np.arange(20_000.0)
    (await crew[1].get("Probe")).extend(Series(many, {"x": many}, relative=True))
    await until(lambda: legend(plot))
    assert plot.status.text() == "Live"
    (last := await crew[2].get("Probe")).append({"y": 1}, 0, relative=True)
    await until(lambda: len(legend(plot)) == 2)
    assert plot.cache.extent() == (0, 19_999)
    await crew.suspend(4000)
    last.append({"y": 1}, 1, relative=True)
    await until(lambda: plot.cache.extent() == (1, 1))


@pytest.mark.crew(3)
async def test_a_plot_moves_its_rows_when_their_clock_is_put_right(crew, show):
    crew[2].create("feed", "Probe")
    await crew.settle()
    for index in range(3):
        await crew.stop(index)
    crew.step_clock(2, 86_400)
    await crew.start(2, rebooted=True)
    (feed := await crew[2].get("Probe")).append({"x": 1})
    plot = show(feed)
    wrong, _ = await until(plot.cache.extent)
    await crew.start(0)
    await until(lambda: plot.cache.extent() == pytest.approx([wrong - 86_400] * 2, abs=1))


async def test_part_of_a_recording_does_not_pass_for_all_of_it(crew, show):
    crew[0].create("feed", "Log").extend(Series([1], {"x": [1]}), live=False)
    await crew.settle()
    crew[1].keep_feeds = False
    assert "only a part" in await until(show(await crew[1].get("Log")).status.text)


async def test_the_oldest_runs_give_way_to_the_live_one(crew, show, monkeypatch):
    monkeypatch.setattr("plugins.feed.views.channels._MOST", 2000)
    feed = crew[0].create("feed", "Wide")
    readout = show(feed, "Readout")
    for value in range(4):
        columns = {f"c{index}": [value, value] for index in range(600)}
        feed.extend(Series([0, 1], columns, relative=True))
        await asyncio.sleep(1)
    await until(lambda: {reading.value for reading in readout.cards.readings} == {"3"})
    assert "too many channels" in readout.status.text()


async def test_the_users_own_view_is_remembered(crew, show):
    feed = crew[0].create("feed", "Stand")
    times = np.arange(100.0)
    feed.extend(Series(times, {"a": times, "b": times}, relative=True))
    plot = show(feed, tile=(tile := LoneTile(crew[0])))
    await until(lambda: len(lines(plot)) == 2)
    pick(plot, "How much time", "The last 10 s")
    await until(lambda: plot.chart.start > 80)
    QTest.keyClick(plot.chart, "+")
    QTest.mouseClick(
        plot.legend, Qt.MouseButton.LeftButton, pos=plot.legend._boxes[0].center().toPoint()
    )
    table = show(feed, "Table", LoneTile(crew[0], tile.private))
    await until(table.table.verticalScrollBar().maximum)
    table.table.verticalScrollBar().triggerAction(QAbstractSlider.SliderAction.SliderPageStepAdd)
    scrolled = table.table.verticalScrollBar().value()

    again = show(feed, tile=LoneTile(crew[0], table.tile.private))
    await until(lambda: list(lines(again)) == ["b"])
    assert (again.chart.start, again.chart.end) == pytest.approx((91.5, 96.5), abs=0.1)
    again.pause.trigger()
    await until(lambda: again.chart.start == pytest.approx(89, abs=0.1))
    table = show(feed, "Table", LoneTile(crew[0], table.tile.private))
    await until(lambda: table.table.verticalScrollBar().value() == scrolled > 0)
    assert not tile.settings


async def test_a_note_keeps_the_name_that_its_author_had(crew, show):
    feed = crew[0].create("feed", "Stand")
    run(feed, 1, 2)
    feed.pin(0.5, "Open the valve")
    was = crew[0].me.name
    crew[0].rename_me("Medic")
    plot = show(feed)
    (flag,) = await until(lambda: plot.chart.flags)
    plot.chart.opened.emit(flag.time, flag.note)
    said = [label.text() for label in dialog(NoteDialog).findChildren(QLabel)]
    assert f"At 0.500 s, by {was} (now Medic)" in said
    dialog(NoteDialog).reject()
    assert feed.notes[0].author == was


async def test_earlier_runs_fade_once_the_colours_run_out(crew, show):
    feed = crew[0].create("feed", "Stand")
    for _ in range(2):
        feed.extend(Series([0, 1], {name: [1, 2] for name in "abcde"}, relative=True))
    plot = show(feed)
    await until(lambda: len(legend(plot)) == 10)
    colours = {entry.name: entry.colour for entry in plot.legend.entries}
    latest, earlier = colours["b · run 2"], colours["b · run 1"]
    assert (earlier.name(), earlier.alpha(), latest.alpha()) == (latest.name(), 128, 255)


async def test_a_gauges_scale_holds_for_one_unit(crew, show):
    feed = crew[0].create("feed", "Probe")
    feed.append({"temp (°C)": 20})
    gauge = show(feed, "Gauge")
    await until(lambda: gauge.dials.dials)
    next(action for action in gauge.actions() if "scale" in action.text()).trigger()
    for field, text in zip(dialog(QDialog).findChildren(QLineEdit), ("-5", "40"), strict=True):
        field.setText(text)
    dialog(QDialog).accept()
    feed.append({"temp (°F)": 68})
    await until(lambda: len(gauge.dials.dials) == 2)
    scales = {dial.reading.unit: (dial.low, dial.high) for dial in gauge.dials.dials}
    assert scales == {"°C": (-5, 40), "°F": (0, 70)}
