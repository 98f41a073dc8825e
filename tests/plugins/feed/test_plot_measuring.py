"""What an engineer learns in a plot: figures, time zero, runs compared, limits and exports."""

import csv

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog, QLabel, QLineEdit, QPushButton

from live_objects import Series
from live_objects.testing import LoneTile, until
from plugins.feed.views.calibration_dialog import CalibrationDialog
from plugins.feed.views.cursor_dialog import CursorDialog
from plugins.feed.views.note_dialog import NoteDialog
from plugins.feed.views.plot import PlotView
from plugins.feed.views.readout import ReadoutView
from plugins.feed.views.settings import SettingsDialog
from plugins.feed.views.zero_dialog import ZeroDialog
from tests.plugins.feed.test_keeping_apart import lines, pick
from tests.plugins.feed.test_views import LEFT, burn, legend, opened, plotted, spot
from tests.plugins.feed.test_views import show as show
from tests.support.pointer import hover
from ui import kit

pytestmark = pytest.mark.qt_log_ignore("This plugin does not support propagateSizeHints")
SECONDS = np.arange(10_001) / 1000


def firing(feed, ignition_s=2.0, peak=1000.0):
    thrust = peak * np.clip(1.5 - np.abs(SECONDS - ignition_s - 1.5), 0, 1)
    feed.extend(Series(SECONDS, {"thrust": thrust}, {"thrust": "N"}, True), live=False)
    return thrust


def do(view, words):
    action = next(each for each in view.actions() if each.text().startswith(words))
    assert action.isEnabled()
    action.trigger()


def press(dialog, words):
    next(each for each in dialog.findChildren(QPushButton) if each.text() == words).click()


def colours(view):
    return {entry.name: entry.colour.name() for entry in view.legend.entries}


def drag(view, start, end, keys=Qt.KeyboardModifier.NoModifier):
    QTest.mousePress(view.chart.viewport(), LEFT, keys, spot(view, start))
    QTest.mouseMove(view.chart.viewport(), spot(view, end))
    QTest.mouseRelease(view.chart.viewport(), LEFT, keys, spot(view, end))
    view.refresh()


async def test_figures_between_cursors_equal_numpys_and_are_pinned_and_sent(feed, show):
    thrust = firing(feed)
    view = await plotted(show, feed)
    drag(view, 1, 3, Qt.KeyboardModifier.ControlModifier)
    drag(view, 3, 4.2)
    start, end = view.measuring.cursors
    assert (start, end) == pytest.approx((1, 4.2), abs=0.03)
    rows = (start <= SECONDS) & (end >= SECONDS)
    await until(lambda: [f.count for _, f in view.measuring.figures] == [rows.sum()])
    impulse, rms = np.trapezoid(thrust[rows], SECONDS[rows]), np.sqrt(np.mean(thrust[rows] ** 2))
    said = view.measuring.table.accessibleDescription()
    assert "Maximum 1000 N, At 3.000 s" in said
    assert f"Integral {impulse:.6g} N·s" in said
    assert f"RMS {rms:.6g} N" in said
    do(view.measuring, "Pin")
    assert (feed.notes[0].time, feed.notes[0].text[:11]) == (3, "Peak 1000 N")
    for sent in (1, 2):
        do(view.measuring, "Send")
        await until(lambda n=sent: len(view.tile.messages) == n)
    (table,) = view.tile.placed
    integrals = [float(row[table.titles.index("Integral")]) for row in table.rows[:2]]
    assert integrals == pytest.approx([impulse] * 2, rel=1e-11)


async def test_two_feeds_are_zeroed_at_a_threshold_and_compared(team, feed, show):
    first, second = firing(feed), firing(other := team.create("feed", "Second"), 5.2, 1100)
    burn(tank := team.create("feed", "Tank"), "pressure", "kPa")
    view = await plotted(show, feed)
    for count, each in enumerate((tank, other), 2):
        before = set(colours(view).values()), colours(view).get("Tank · pressure")
        feed.wire(each)
        await until(lambda n=count: len(legend(view)) == n)
        assert before[0] < set(colours(view).values())
    assert colours(view)["Tank · pressure"] == before[1]
    await until(lambda: "Recording, 10,001 rows" in view.status.text())

    do(view, "Set time zero")
    zero = await opened(ZeroDialog)
    QTest.keyClicks(zero.level, "5 kN\r")
    await until(lambda: "never rises to 5000" in zero.error.text())
    zero.level.setText("0.5")
    press(zero, "Set zero")
    starts = {"Probe · thrust": -2.001, "Second · thrust": -5.201, "Tank · pressure": -2.001}
    await until(lambda: {p.curve.name: p.extent()[0] for p in view.visible} == starts)

    do(view, "Show how runs differ")
    name = "Second · thrust − Probe · thrust"
    await until(lambda: name in lines(view))
    assert max(lines(view)[name]) == pytest.approx(100)
    do(view, "Place the cursors")
    QTest.keyClicks((await opened(CursorDialog)).level, "0.5\r")
    figures = await until(lambda: view.measuring.figures)
    assert view.measuring.cursors == (0, 2.998)
    wanted = [np.trapezoid(each[each >= 0.5], dx=0.001) for each in (first, second)]
    assert [found.integral for _, found in figures[:2]] == pytest.approx(wanted)


async def test_the_pointer_names_a_samples_own_time_for_a_note_and_for_zero(feed, show):
    burn(feed)
    feed.pin(7.5, "Valve")
    view = await plotted(show, feed)
    point = spot(view, 6)
    point.setX(point.x() - 1)
    hover(view.chart.viewport(), point)
    do(view, "Pin a note")
    said = [label.text() for label in (await opened(NoteDialog)).findChildren(QLabel)]
    (await opened(NoteDialog)).reject()
    assert "At 6.000 s · thrust 2428.42 N" in said
    hover(view.chart.viewport(), spot(view, 6))
    do(view, "Set time zero")
    press(await opened(ZeroDialog), "Set zero")
    await until(lambda: view.cache.extent() == (-6, 4) and view.chart.start < -6)
    do(view, "Set time zero")
    (zero := await opened(ZeroDialog)).way.choose("event")
    await until(lambda: zero.moment.currentText() == "Note: Valve")
    press(zero, "Set zero")
    await until(lambda: view.cache.extent() == (-7.5, 2.5))


async def test_tiles_of_a_window_share_pointer_and_zoom_unless_one_opts_out(
    team, feed, show, monkeypatch, qtbot
):
    qtbot.addWidget(window := QLabel())
    monkeypatch.setattr(LoneTile, "window", lambda _: window)
    firing(feed)
    burn(other := team.create("feed", "Other"))
    burn(dated := team.create("feed", "Dated"), start=1.7e9, relative=False)
    one, two, apart = [await plotted(show, each) for each in (other, feed, dated)]
    readout = show(ReadoutView, feed)
    await until(lambda: readout.cards.readings)
    one.chart.moved.emit(2.5, 4.5)
    await until(lambda: (two.chart.start, two.chart.end) == (2.5, 4.5))
    assert legend(two) == {"thrust": "500 to 1000 N"}
    assert next(a for a in two.actions() if "How much" in a.text()).iconText() == "2 s"
    QTest.keyClick(one.chart, Qt.Key.Key_Right, Qt.KeyboardModifier.ShiftModifier)
    await until(lambda: legend(two) == {"thrust": "1000 N"})
    await until(lambda: readout.cards.readings[0].value == "1000")
    assert apart.zoom.held is None
    do(two, "Share the board's")
    do(one, "Show everything")
    two.refresh()
    assert (two.zoom.held, kit.shared_time_of(window).span) == ((2.5, 4.5), None)


@pytest.mark.parametrize(("start", "held"), [(5, (-2, 8)), (7.9, None), (100, None)])
async def test_a_new_plot_takes_on_the_zoom_only_if_it_has_rows_to_show_there(
    team, feed, show, monkeypatch, qtbot, start, held
):
    qtbot.addWidget(window := QLabel())
    monkeypatch.setattr(LoneTile, "window", lambda _: window)
    firing(feed)
    (await plotted(show, feed)).chart.moved.emit(-2, 8)
    late = team.create("feed", "Late")
    view = show(PlotView, late)
    view.redraw()
    late.extend(Series(start + SECONDS, {"x": SECONDS}, relative=True), live=False)
    await until(lambda: view.visible and view.visible[0].extent())
    view.refresh()
    assert view.zoom.held == held


async def test_the_list_of_channels_is_in_order_of_topic(feed, show):
    for column in ("yaw/z", "gps/lat", "yaw/a"):
        feed.extend(Series([0, 1], {column: [1, 2]}, relative=True), live=False)
    view = show(PlotView, feed)
    await until(lambda: len(view.cache.channels) == 3)
    view.open_settings()
    table = (await opened(SettingsDialog)).table
    assert [table.item(row, 0).text()[:3] for row in range(3)] == ["gps", "yaw", "yaw"]


async def test_the_cursors_distance_is_as_fine_as_their_times(feed, show):
    firing(feed)
    view = await plotted(show, feed)
    view.measuring.put((0.21571, 5.43319))
    await until(lambda: view.measuring.figures)
    assert view.measuring.caption.text() == "0.216 s to 5.433 s · 5.217 s apart"


async def test_a_rule_draws_its_limit(team, feed, show):
    firing(feed)
    rule = team.create("rule", "Too much")
    await rule.when_above(feed, "thrust", 800)
    view = await plotted(show, feed)
    await until(lambda: "800 N" in view.chart.accessibleDescription().partition("Limit:")[2])
    x, y = spot(view, 8).x(), round(view.chart.scales[0].y_of(800))
    picture = view.chart.grab().toImage()
    above, below = picture.pixelColor(x, y - 8), picture.pixelColor(x, y + 8)
    assert above != below


async def test_a_channel_is_calibrated_and_tared_from_its_dialog(feed, show):
    feed.extend(Series([0, 1, 5], {"load": [1, 2, 3]}, {"load": "V"}, True), live=False)
    view = await plotted(show, feed)
    do(view, "Calibrate")
    (dialog := await opened(CalibrationDialog)).way.choose("table")
    dialog.points.setPlainText("0 0\nten")
    press(dialog, "Calibrate")
    await until(lambda: dialog.error.text().startswith("Line 2 needs"))
    dialog.points.setPlainText("0, 0\n10\t500")
    dialog.unit.setText("N")
    press(dialog, "Calibrate")
    await until(lambda: legend(view) == {"load": "150 N"})
    do(view, "Calibrate")
    dialog = await opened(CalibrationDialog)
    assert feed.team.me.name in dialog.present.text()
    press(dialog, "Tare now")
    await until(lambda: lines(view) == {"load": [-100, -50, 0]})
    do(view, "Calibrate")
    press(await opened(CalibrationDialog), "Remove")
    await until(lambda: legend(view) == {"load": "3 V"})


async def test_sixty_channels_are_found_by_group_and_none_is_left_out_in_silence(feed, show):
    columns = {f"{kind} {n}": [n, n + 1, n] for kind in ("temp", "strain") for n in range(30)}
    feed.extend(Series([0, 1, 2], columns, relative=True), live=False)
    view = await plotted(show, feed, curves=8)
    assert view.status.text().startswith("8 of 60 channels")
    before = colours(view)
    view.open_settings()
    (dialog := await opened(SettingsDialog)).group.choose("strain")
    press(dialog, "Show these")
    assert dialog.count.text() == "38 of 60 shown"
    dialog.group.choose("")
    press(dialog, "Show these")
    dialog.accept()
    await until(lambda: len(set(colours(view).values())) == 60)
    assert before.items() < colours(view).items()
    assert len(view.legend._boxes) + view.legend.left_out == 60 > view.legend.left_out > 0
    do(view, "One lane")
    await until(lambda: view.status.text().startswith("Lanes 1 to "))
    view.lanes.setValue(60)
    await until(lambda: list(lines(view))[-1] == "strain 29")


async def test_export_has_exactly_what_is_shown_across_feeds(team, feed, show, tmp_path):
    feed.extend(Series([0, 1, 2, 3], {"a": [1, 2, 3, 4], "b": [0] * 4}, relative=True))
    (other := team.create("feed", "Tank")).extend(Series([1.5, 9], {"p": [7, 8]}, relative=True))
    feed.wire(other)
    view = await plotted(show, feed, curves=3)
    QTest.keyClick(view.legend, Qt.Key.Key_Right)
    QTest.keyClick(view.legend, Qt.Key.Key_Space)
    view.chart.moved.emit(1, 2)
    view.refresh()
    pick(view, "Export what is shown", "As CSV…")
    (saving := await opened(QFileDialog)).findChild(QLineEdit).setText(str(tmp_path / "out.csv"))
    saving.accept()
    await until(lambda: view.tile.messages)
    head, *rows = csv.reader((tmp_path / "out.csv").read_text().splitlines())
    assert head[:3] == ["time", "Probe/a", "Tank/p"]
    assert sorted([float(cell or 0) for cell in row[:3]] for row in rows) == [
        [1, 2, 0],
        [1.5, 0, 7],
        [2, 3, 0],
    ]


async def test_a_plot_follows_a_seek_both_ways(crew, show):
    feed, moments = crew[0].create("feed", "Probe"), []
    for value in (1, 2):
        feed.append({"x": value})
        feed.flush()
        await crew[0].saved()
        await crew.suspend(5)
        moments.append(crew[0].clock.now() - 2)
    past = await crew[0].at(moments[1])
    view = await plotted(show, await past.get(feed.id))
    for moment, values in ((moments[0], [1]), (moments[1], [1, 2])):
        assert feed.id not in await past.seek(moment)
        await until(lambda wanted=values: lines(view) == {"x": wanted})
    assert view.status.text().startswith("Replay")
    enabled = {action.text() for action in view.actions() if action.isEnabled()}
    assert not enabled & {"Set time zero…", "Calibrate and tare…", "Pin a note…"}
    assert "Measure between two cursors" in enabled
    view.tile.close()
    await past.close()


async def test_a_scrolled_picture_equals_one_painted_afresh(feed, show):
    def add(start, end):
        time = np.arange(start, end) / 1000
        feed.extend(Series(time, {"x": np.sin(time * 3) + np.arange(start, end) % 2}, {}, True))

    def inked(view):
        """The top of the curve in each column of pixels."""
        image = view.chart.scales[0]._strokes._picture.toImage()
        alpha = np.array(image.constBits()).reshape(image.height(), -1, 4)[:, 5:-8, 3]
        return (alpha > 0).argmax(axis=0)

    add(0, 10)
    view = await plotted(show, feed)
    add(10, 12_000)
    view.zoom.follow("10 s")
    await until(lambda: view.chart.start > 1 and not view.upkeep.lacks_detail)
    for start in range(12_000, 13_000, 250):
        add(start, start + 250)
        await until(lambda end=start + 249: view.chart.end > end / 1000 + 0.04)
        view.grab()
    scrolled = inked(view)
    view.chart.scales[0]._strokes._terms = None
    view.grab()
    assert np.percentile(np.abs(scrolled - inked(view)), 99) < 12
