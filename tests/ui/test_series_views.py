"""In the window, whatever offers a series can be shown as a plot, a readout, a gauge or a table."""

import gc

import numpy as np

from live_objects import Series
from live_objects.testing import until
from tests.ui.kit import pick


async def test_a_derived_feed_is_shown_in_each_of_a_feeds_views(user):
    feed, seconds = user.team.create("feed", "Rig"), np.arange(200) / 10
    feed.extend(Series(seconds, {"x": np.sin(seconds)}, relative=True), live=False)
    tile = await user.put("derived", "Scaled", 40, 40)
    await (await user.team.get("Scaled")).define("x * 10", feed, channel="force", unit="N")
    for label in ("Table", "Gauge", "Readout", "Plot"):
        pick(user.menu(tile), "Show as", label)
        await until(lambda name=label: tile.look.view == name and tile.body and tile.body.view)
        await until(lambda: tile.body.view.status.text().startswith("Recording"))
        assert tile.body.view.cache.rows == 200


async def test_the_menu_bar_leaves_a_plot_its_commands(user):
    tile = await user.put("feed", "Rig", 40, 40)
    await until(lambda: tile.body and tile.body.view)
    user.stage.select([tile])
    commands = [each.text() for each in tile.body.view.actions()]
    menu = next(each.menu() for each in user.window.menuBar().actions() if each.text() == "T&ile")
    for _ in range(2):
        menu.aboutToShow.emit()
    gc.collect()
    assert "Show everything" in commands
    assert [each.text() for each in tile.body.view.actions()] == commands
    assert [each.text() for each in menu.actions()].count("Show everything") == 1
