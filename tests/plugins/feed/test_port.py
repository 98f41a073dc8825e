"""A feed answers questions without reading everything, and its views fit any series."""

from contextlib import aclosing

import numpy as np
import pytest
from PySide6.QtWidgets import QPushButton

from live_objects import LiveObject, Log, MusterError, Plugin, Provenance, Series, offers
from plugins.feed import stored
from tests.plugins.feed.test_keeping_apart import VIEWS, cells, crew, until
from tests.plugins.feed.test_views import legend

__all__ = ["crew"]


class Tank(LiveObject, type="tank"):
    levels = Log(float)

    @offers("series")
    async def series(self, follow):
        async for records in self.levels.read(follow=follow):
            levels = [record.value for record in records]
            if min(levels) < 0:
                raise MusterError("The float is stuck.")
            now = Provenance(taken=records[-1].time)
            yield Series(
                [r.time for r in records], {"level": levels}, {"level": "m"}, provenance=now
            )


class Well(LiveObject, type="well", logged_series=True):
    depths = Log(float, bulky=True)

    @offers("series")
    async def series(self, follow, query):
        async for records in self.depths.read(follow=follow, newest_first=query.newest_first):
            for record in sorted(records, key=lambda r: r.order, reverse=query.newest_first):
                yield Series(
                    np.array([record.time]), {"depth": np.array([record.value])}, origin=record
                )


pytestmark = [
    pytest.mark.crew(plugins=[Plugin(types=[Tank, Well])]),
    pytest.mark.qt_log_ignore("This plugin does not support propagateSizeHints"),
]


async def test_the_newest_rows_and_a_description_unpack_little(crew, monkeypatch):
    feed, unpacked, unpack = crew[0].create("feed", "Rig"), [], stored.unpack
    feed.append({"rare (V)": 1, "state": "ok"}, -1, relative=True, device="box")
    for part in range(6):
        noise = np.random.default_rng(part).random(100_000)
        feed.extend(Series(part * 1e5 + np.arange(1e5), {"x": noise}, {}, True), live=False)
        await feed.drain()
    monkeypatch.setattr(stored, "unpack", lambda each: unpacked.extend(each) or unpack(each))
    feed.set_channel("rare", name="Battery")
    assert (await feed.describe("series")).units == {"Battery": "V", "x": ""}
    assert (await feed.describe("series", recent=True)).units == {"x": ""}
    feed.append({"late (A)": 2}, 6e5, relative=True)
    described = await feed.describe("series")
    assert list(described.channels) == ["Battery", "state", "x", "late"]
    assert described.senders == {(crew[0].me.id, "box"), (crew[0].me.id, "")}
    assert (feed.column("Battery"), unpacked) == ("rare", [])

    async with aclosing(feed.read("series", latest=10)) as batches:
        while (await anext(batches)).time[-1] < 6e5:
            pass
        feed.append({"x": 3}, 7e5, relative=True)
        assert (await anext(batches)).time.tolist() == [7e5]
    assert sum(batch.rows for batch in unpacked) < 200_000


async def test_a_laptop_that_keeps_no_feeds_says_that_it_lacks_rows(crew):
    crew[1].keep_feeds = False
    crew[0].create("feed", "Rig").append({"x": 1})
    assert not (await (await crew[1].get("Rig", timeout=30)).describe("series")).complete


async def test_a_type_that_offers_a_series_gets_all_four_views(crew, show):
    tank = crew[0].create("tank", "Tank")
    views = plot, readout, gauge, table = [show(tank, label) for label in VIEWS]
    await until(lambda: plot.cache.began_empty)
    assert not plot.findChild(QPushButton).isVisible()  # it has no source to connect
    tank.levels.append(2.5)
    await until(lambda: legend(plot) == {"level": "2.5 m"})
    await until(lambda: [each[:3] for each in readout.cards.readings] == [("level", "2.5", "m")])
    await until(lambda: [dial.value for dial in gauge.dials.dials] == [2.5])
    await until(lambda: [row[1:] for row in cells(table)] == [["level (m)"], ["2.5"]])
    offered = {each.text() for view in views for each in view.actions() if each.isVisible()}
    assert "Channels…" in offered
    assert not offered & {"Pin a note…", "Channels and retention…"}
    tank.levels.append(-1.0)
    await until(lambda: readout.status.text() == "Live · The float is stuck.")


async def test_any_type_with_a_logged_series_is_read_newest_first(crew, show, monkeypatch):
    well = crew[0].create("well", "Well")
    for depth in (1.0, 2.0, 3.0):
        well.depths.append(depth)
        await crew[0].saved()
    plot, latest = show(well, "Plot"), []

    def note():
        latest.extend(channel.value for channel in plot.cache.channels.values())
        plot.outdate()

    monkeypatch.setattr(plot.cache, "_changed", note)
    await until(lambda: plot.cache.rows == 3)
    assert set(latest) == {3}
    well.depths.append(4.0)
    await until(lambda: legend(plot) == {"depth": "4"})


async def test_a_derived_feeds_views_start_over_with_a_new_formula(crew, show):
    feed, derived = crew[0].create("feed", "Rig"), crew[0].create("derived", "Scaled")
    feed.extend(Series([0, 1], {"x": [1, 2]}, relative=True), live=False)
    await derived.define("x * 10", feed, channel="y", unit="N")
    plot, table = show(derived, "Plot"), show(derived, "Table")
    await until(lambda: legend(plot) == {"y": "20 N"})
    await derived.define("x * 100", channel="z")
    await until(lambda: legend(plot) == {"z": "200"})
    await until(lambda: cells(table) == [["Time", "z"], ["1", "200"], ["0", "100"]])
