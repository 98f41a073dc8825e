"""The curves of how runs differ are part of what a plot exports."""

import csv

import pytest
from PySide6.QtWidgets import QFileDialog, QLineEdit

from live_objects import Series
from live_objects.testing import until
from tests.plugins.feed.test_keeping_apart import pick
from tests.plugins.feed.test_plot_measuring import do
from tests.plugins.feed.test_views import opened, plotted
from tests.plugins.feed.test_views import show as show

pytestmark = pytest.mark.qt_log_ignore("This plugin does not support propagateSizeHints")


@pytest.mark.parametrize("apart", [False, True], ids=["one feed", "two feeds"])
async def test_export_has_the_differences_that_are_shown(team, feed, show, tmp_path, apart):
    second = team.create("feed", "Second") if apart else feed
    for each, time, values in ((feed, [0, 2, 4], [0, 20, 40]), (second, [0, 1, 3], [1, 15, 37])):
        each.extend(Series(time, {"f": values}, {"f": "N"}, relative=True), live=False)
    if apart:
        feed.wire(second)
    view = await plotted(show, feed, curves=2)
    do(view, "Show how runs differ")
    (curve,) = await until(lambda: view.refresh() or view.differences.curves)
    view.chart.moved.emit(0.5, 4)
    view.refresh()
    pick(view, "Export what is shown", "As CSV…")
    (saving := await opened(QFileDialog)).findChild(QLineEdit).setText(str(tmp_path / "out.csv"))
    saving.accept()
    await until(lambda: view.tile.messages)
    rows = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    found = {row["time"]: gap for row in rows if (gap := row[f"{curve.name} (N)"])}
    assert found == {"1": "5", "3": "7"}
