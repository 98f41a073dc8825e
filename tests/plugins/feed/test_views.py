"""The views, driven as a user would."""

import asyncio
from contextlib import ExitStack

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QImage, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QPushButton

from live_objects import Plugin, Series
from live_objects.testing import LoneTile, SimulatedTeam, until
from plugins.feed import limits
from plugins.feed.views.gauge import GaugeView, round_scale
from plugins.feed.views.note_dialog import NoteDialog
from plugins.feed.views.plot import PlotView
from plugins.feed.views.readout import ReadoutView
from plugins.feed.views.settings import SettingsDialog
from plugins.feed.views.table import RowsView
from plugins.feed.views.wording import time_text
from tests.support import tutorial
from tests.support.pointer import hover

pytestmark = pytest.mark.qt_log_ignore("This plugin does not support propagateSizeHints")
LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
async def show(qt_loop, qtbot):
    with ExitStack() as tiles:

        def show(kind, feed):
            view = kind(feed, tiles.enter_context(LoneTile(feed.team)))
            qtbot.addWidget(view)
            view.resize(640, 360)
            view.show()
            return view

        yield show
    await asyncio.sleep(0)


def burn(feed, name="thrust", unit="N", start=0.0, relative=True):
    """Ten seconds at a kilohertz, with a one-sample peak at 6 s."""
    seconds = np.arange(10_001) / 1000
    values = np.where(seconds == 6, 2428.42, 2000 + np.sin(seconds))
    feed.extend(Series(start + seconds, {name: values}, {name: unit}, relative), live=False)


def spot(view, seconds):
    return QPoint(round(view.chart.x_of(seconds)), 150)


def dialog(kind):
    return next(w for w in QApplication.topLevelWidgets() if isinstance(w, kind) and w.isVisible())


async def opened(kind):
    shown = QApplication.topLevelWidgets
    await until(lambda: any(isinstance(each, kind) and each.isVisible() for each in shown()))
    return dialog(kind)


def legend(view):
    return {entry.name: entry.value for entry in view.legend.entries}


async def plotted(show, feed, curves=1):
    view = show(PlotView, feed)
    await until(lambda: len(view.legend.entries) == curves)
    view.refresh()
    return view


async def test_an_empty_feed_offers_to_connect_a_source(feed, show):
    view = show(PlotView, feed)
    button = view.findChild(QPushButton)
    await until(button.isVisible)
    button.click()
    assert view.tile.sources_asked == 1


async def test_two_feeds_share_a_plot_on_separate_axes(team, feed, show):
    burn(feed)
    burn(tank := team.create("feed", "Tank"), "pressure", "kPa")
    view = await plotted(show, feed)
    wire = feed.wire(tank)
    await until(lambda: list(legend(view)) == ["Probe · thrust", "Tank · pressure"])
    assert [scale.axis.orientation for scale in view.chart.scales] == ["left", "right"]
    assert view.chart.scales[1].area == view.chart.scales[0].area
    feed.unwire(wire)
    await until(lambda: list(legend(view)) == ["thrust"])


async def test_elapsed_time_lines_up_with_a_dated_feed(team, feed, show):
    burn(feed, start=1.7e9, relative=False)
    burn(other := team.create("feed", "Other"), start=8)
    feed.wire(other)
    view = await plotted(show, feed, curves=2)
    assert view.chart.end - view.chart.start == pytest.approx(10, abs=0.5)


async def test_an_oscilloscope_trace_of_nanoseconds_fills_the_plot(feed, show):
    seconds = -3e-7 + np.arange(1200) * 5e-10
    feed.extend(Series(seconds, {"CH1": np.sin(seconds * 1e8)}, relative=True), live=False)
    chart = (await plotted(show, feed)).chart
    assert (chart.start, chart.end) == pytest.approx((-3e-7, 3e-7), rel=0.02)
    axis = chart.time_axis
    ((step, values),) = axis.tickValues(0, chart.end - chart.start, 500)
    assert axis.tickStrings(values, 1, step) == ["-200 ns", "0 ns", "200 ns"]
    chart.zoom(0.01, 0)
    assert chart.end - chart.start == pytest.approx(6e-9, rel=0.02)
    assert time_text(1.5e-9, None) == "1.5 ns"


async def test_zoom_is_private_and_a_note_is_shared(crew, show):
    burn(feed := crew[0].create("feed", "Stand"))
    await crew.settle()
    mine, theirs = await plotted(show, feed), await plotted(show, await crew[1].get("Stand"))
    whole = theirs.chart.start, theirs.chart.end
    at = QPointF(spot(mine, 6))
    wheel = QPoint(), QPoint(0, 1200), Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier
    QApplication.sendEvent(
        mine.chart.viewport(), QWheelEvent(at, at, *wheel, Qt.ScrollPhase.NoScrollPhase, False)
    )
    mine.refresh()
    assert 5 < mine.chart.start < 6 < mine.chart.end < 7
    hover(mine.chart.viewport(), spot(mine, 6))
    await until(lambda: legend(mine) == {"thrust": "2428.42 N"})
    QTest.mouseDClick(mine.chart.viewport(), LEFT, pos=spot(mine, 6))
    QTest.keyClicks((await opened(NoteDialog)).text, "<b>Peak\r")
    (flag,) = await until(lambda: theirs.chart.flags)
    assert (flag.time, flag.text) == (pytest.approx(6, abs=0.01), "<b>Peak")
    assert theirs.chart.accessibleDescription().splitlines()[-1].startswith("Note at ")
    assert (theirs.chart.start, theirs.chart.end) == whole


async def test_dragging_pans_and_shift_dragging_zooms(feed, show):
    burn(feed)
    view = await plotted(show, feed)

    def drag(start, end, keys):
        start, end = spot(view, start), spot(view, end)
        QTest.mousePress(view.chart.viewport(), LEFT, keys, start)
        QTest.mouseMove(view.chart.viewport(), end)
        QTest.mouseRelease(view.chart.viewport(), LEFT, keys, end)
        view.refresh()

    drag(2, 4, Qt.KeyboardModifier.ShiftModifier)
    assert view.zoom.held == pytest.approx((2, 4), abs=0.05)
    drag(3.5, 2.5, Qt.KeyboardModifier.NoModifier)
    assert view.zoom.held == pytest.approx((3, 5), abs=0.05)


async def test_a_paused_plot_stays_while_rows_arrive(feed, show):
    burn(feed)
    view = await plotted(show, feed)
    view.pause.trigger()
    feed.append({"thrust": 5}, 20, relative=True)
    await until(lambda: legend(view) == {"thrust": "1999 to 2428.42 N"})
    assert view.chart.end < 11
    view.pause.trigger()
    await until(lambda: view.chart.end >= 20)
    view.zoom.follow("1 s")
    await until(lambda: view.chart.start > 18)


async def test_a_plot_opens_on_a_summary_and_reads_samples_where_it_is_zoomed(feed, show):
    noise = np.random.default_rng(1).random(600_000)
    for part in np.split(np.arange(600_000), 6):
        feed.extend(Series(part * 1.0, {"x": noise[part]}, {}, True), live=False)
        await feed.drain()
    view = await plotted(show, feed)
    await until(lambda: "600,000 rows" in view.status.text())
    assert view.cache.extent() == (0, 599_999)
    assert view.cache.rows < 60_000
    assert legend(view) == {"x": f"{noise[-1]:.6g}"}
    for start, end, rows in (
        (1000.5, 1100.5, slice(1000, 1102)),
        (300_000.2, 300_000.4, slice(300_000, 300_002)),
    ):
        view.chart.moved.emit(start, end)
        wanted = noise[rows].tolist()
        await until(lambda w=wanted: view.chart.scales[0].lines[0].value.tolist() == w)


async def test_channels_are_picked_named_and_kept_from_the_dialog(feed, show):
    feed.append({"a": 1, "b": 2})
    view = await plotted(show, feed, curves=2)
    next(action for action in view.actions() if "Channels" in action.text()).trigger()
    settings = dialog(SettingsDialog)
    settings.table.item(0, 0).setCheckState(Qt.CheckState.Unchecked)
    settings.table.item(1, 1).setText("<i>Flow")
    settings.table.item(1, 2).setText("l/s")
    settings.retention.setCurrentIndex(1)
    settings.accept()
    await until(lambda: legend(view) == {"<i>Flow": "2 l/s"})
    assert "<i>Flow (l/s)" in view.chart.scales[0].axis.label.toPlainText()
    assert feed.retention_s == 600


async def test_a_png_shows_the_curve(feed, show, tmp_path):
    burn(feed)
    view = await plotted(show, feed)
    view.save_picture(str(tmp_path / "plot.png"))
    picture = QImage(str(tmp_path / "plot.png"))
    peak = range(2 * spot(view, 6).x() - 4, 2 * spot(view, 6).x() + 5)
    colours = [picture.pixelColor(x, picture.height() // 3) for x in peak]
    assert any(colour.blue() > colour.red() + 80 for colour in colours)


@pytest.mark.parametrize("kind", [PlotView, ReadoutView, GaugeView, RowsView])
async def test_a_value_goes_stale_in_sight_and_is_stale_at_once_from_history(crew, show, kind):
    view = show(kind, feed := crew[0].create("feed", "Probe"))
    feed.append({"x": 1, "state": "<b>ok"})
    await until(lambda: view.status.text().startswith("Live"))
    await crew.suspend(3600)
    await until(lambda: view.status.text().startswith("No readings for 1 h"))
    late = show(kind, await crew[1].get("Probe", timeout=30))
    assert (await until(late.status.text)).startswith("No readings for 1 h")
    assert not late.grab().isNull()


async def test_a_sensor_that_sends_in_bursts_is_live_between_them(crew, show):
    feed = crew[0].create("feed", "Probe")
    for _ in range(3):
        for value in range(10):
            feed.append({"x": value})
            feed.flush()
            await crew[0].saved()
            await crew.suspend(1)
        await crew.suspend(48)
    view = show(ReadoutView, feed)
    assert (await until(view.status.text)).startswith("Live")
    await crew.suspend(60)
    await until(lambda: view.status.text().startswith("No readings for "))


async def test_readout_gauge_and_table_show_the_latest_row(feed, show):
    burn(feed)
    readout, gauge, table = (show(kind, feed) for kind in (ReadoutView, GaugeView, RowsView))
    feed.append({"thrust": 1756.84}, 11, relative=True)
    await until(lambda: [r[:3] for r in readout.cards.readings] == [("thrust", "1756.84", "N")])
    await until(lambda: [(d.value, d.peak) for d in gauge.dials.dials] == [(1756.84, 2428.42)])
    await until(lambda: table.rows.index(0, 1).data() == "1756.84")
    await until(lambda: table.rows.rowCount() == limits.TABLE_ROWS)
    assert [table.rows.index(row, 0).data() for row in range(3)] == ["11", "10", "9.999"]


async def test_out_of_sight_reads_nothing_and_catches_up_on_return(feed, show):
    feed.append({"x": 1})
    view = show(RowsView, feed)
    await until(view.rows.rowCount)
    view.tile.set_visible(False)
    feed.append({"x": 2})
    await feed.team.saved()
    assert view.cache.rows == 1
    view.tile.set_visible(True)
    await until(lambda: view.rows.index(0, 1).data() == "2")
    assert view.rows.rowCount() == 2


async def test_a_laptop_that_keeps_no_feeds_plots_the_thinned_rate(crew, show):
    crew[1].keep_feeds = False
    feed = crew[0].create("feed", "Probe")
    view = show(PlotView, await crew[1].get("Probe", timeout=30))
    await until(lambda: feed.append({"x": 7}) or legend(view) == {"x": "7"})
    assert "thinned" in view.status.text()


async def test_an_open_plot_follows_a_change_in_whether_feeds_are_kept(crew, show):
    feed = crew[0].create("feed", "Probe")
    view = show(PlotView, await crew[1].get("Probe", timeout=30))
    for value, keep in enumerate((True, False, True)):
        crew[1].keep_feeds = keep
        await until(lambda x=value: feed.append({"x": x}) or legend(view) == {"x": str(x)})
        await until(lambda kept=keep: ("thinned" in view.status.text()) != kept)


@pytest.mark.parametrize("kind", [PlotView, ReadoutView, GaugeView, RowsView])
async def test_extreme_values_and_settings_draw(feed, show, kind):
    view = show(kind, feed)
    view.tile.settings.update({"channels": [1, None], "stacked": "x", "low/x": "a", "high/x": []})
    feed.settings.update({"problems": 7, "utc_offset_s": 1e99})
    times = [limits.EARLIEST_TIME_S, 0, 0, limits.LATEST_TIME_S]
    feed.extend(Series(times, {"x": [1e308, -1e308, np.inf, 5e-324], "none": [None] * 4}))
    await until(view.status.text)
    view.resize(150, 100)
    view.refresh()
    assert not view.grab().isNull()


@pytest.mark.parametrize(
    ("seen", "scale"),
    [((1743, 2428), (0, 2500)), ((1011, 1013.2), (1011, 1013.5)), ((0, 0), (0, 0.5))],
)
def test_a_gauge_picks_round_ends(seen, scale):
    assert round_scale(*seen) == scale


async def test_a_readout_leaves_out_an_older_run_in_another_unit(feed, show):
    for unit in ("N", "lbf"):
        burn(feed, unit=unit)
    view = show(ReadoutView, feed)
    await until(lambda: "lbf" in [reading.unit for reading in view.cards.readings])
    assert [reading.unit for reading in view.cards.readings] == ["lbf"]


async def test_a_replaced_feed_does_not_pass_for_a_dead_sensor_after_a_restart(crew, show):
    board, feed = crew[0].create("board", "Run 1"), crew[0].create("feed", "Tank")
    board.place(feed)
    feed.append({"heat": 20})
    await crew[0].duplicate(board, "Run 2")
    await crew.suspend(600)
    view = show(ReadoutView, await (await crew.restart(0)).get(feed.id))
    await until(lambda: view.status.text() == "Recording · replaced by “Tank”", 5)


async def test_a_status_that_is_cut_short_is_whole_in_its_tooltip(crew, show):
    burn(feed := crew[0].create("feed", "Stand"))
    view = show(PlotView, feed)
    await until(lambda: "10,001 rows" in view.status.text())
    assert "10,001 rows" in view.status.toolTip()


async def test_the_manuals_own_series_is_shown_as_live(show):
    exec(tutorial.block(tutorial.TODAY, "class Scales"), names := {"__name__": "builtins"})
    async with SimulatedTeam(1, plugins=[Plugin(types=[names["Scales"]])]) as (team,):
        view = show(PlotView, scales := team.create("scales", "Scales"))
        scales.weights.append(71.5)
        await until(lambda: legend(view), 5)
        assert legend(view) == {"weight": "71.5 kg"}
        await until(lambda: view.status.text().startswith("Live"), 5)
