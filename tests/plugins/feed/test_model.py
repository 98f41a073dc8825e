"""A feed as scripts and teammates see it."""

import asyncio
import subprocess
import sys
import time
from contextlib import aclosing
from datetime import UTC, datetime

import numpy as np
import pytest

from live_objects import LimitExceeded, MusterError, NotAllowed, Position, Series
from live_objects.testing import SimulatedTeam, until
from tests.plugins.feed.logs import gather, held
from tests.support.virtual import on_virtual_time

NOON = datetime(2024, 3, 15, 12, tzinfo=UTC)


async def csv_of(feed):
    return b"".join([part async for part in feed.team.write(feed)]).decode()


async def test_rows_reach_a_teammate_and_survive_a_restart(crew):
    feed = crew[0].create("feed", "Probe")
    before = time.time()
    feed.append({"temperature": 21.5})
    feed.append({"temperature (°C)": 22, "state": "hot"}, NOON)
    feed.append({"time": "2024-03-15T13:00:00.25+01:00", "temperature": None, "on": True})
    await crew.restart(0)
    await crew.settle()
    for team in crew:
        rows = await held(await team.get("Probe"))
        assert before - 1 < rows.time[0] < time.time() + 1
        assert rows.time[1:] == [NOON.timestamp(), NOON.timestamp() + 0.25]
        assert rows.columns == {
            "temperature": [21.5, 22, None],
            "state": [None, "hot", None],
            "on": [None, None, 1],
        }
        assert rows.units == {"temperature": "°C"}


async def test_rows_appended_together_share_a_batch(feed):
    for row in range(1000):
        feed.append({"x": row}, row, relative=True)
    await feed.team.saved()
    assert [record.value.rows for record in feed.samples] == [1000]


async def test_csv_has_every_column_and_keeps_text_from_running(feed):
    feed.append({"a": 1, "=b": "=1+1"}, NOON)
    feed.append({"a": -0.1, "c (V)": 1e-7}, NOON.timestamp() + 1e-4)
    assert await csv_of(feed) == (
        "time,a,'=b,c (V)\n"
        "2024-03-15T12:00:00.000000Z,1,'=1+1,\n"
        "2024-03-15T12:00:00.000100Z,-0.1,,1e-07\n"
    )


async def test_following_gives_each_row_as_it_comes_and_a_header_for_new_columns(feed):
    async with aclosing(feed.team.write(feed, follow=True)) as parts:
        feed.append({"a": 1}, 0.5, relative=True)
        assert await anext(parts) + await anext(parts) == b"time,a\n0.5,1\n"
        feed.append({"b": 2}, 1.5, relative=True)
        assert await anext(parts) + await anext(parts) == b"time,a,b\n1.5,,2\n"


async def test_the_export_has_exactly_the_sources_rows(crew, corpus):
    source = corpus / "csv/teststand_pressure.csv"
    feed = await crew[0].add(source)
    await crew.settle()
    assert await csv_of(await crew[1].get(feed.id)) == source.read_text()


async def test_an_export_reads_back_the_same(team, feed, tmp_path):
    feed.append({"thrust (N)": 2428.42, "state": "burn, main"}, NOON)
    feed.append({"thrust (N)": None, "state": "off"}, NOON.timestamp() + 0.001)
    (tmp_path / "out.csv").write_text(await csv_of(feed))
    assert await held(await team.add(tmp_path / "out.csv", type="feed")) == await held(feed)


async def test_arrow_in_one_call(feed):
    assert (await feed.to_arrow()).num_rows == 0
    feed.append({"p (kPa)": 101.3}, NOON)
    feed.append({"state": "vent"}, NOON)
    table = await feed.to_arrow()
    assert table.to_pydict() == {"time": [NOON, NOON], "p": [101.3, None], "state": [None, "vent"]}
    assert table.schema.field("p").metadata == {b"unit": b"kPa"}


async def test_positions_are_offered_with_coordinates_and_only_for_fixes(feed):
    assert "positions" not in feed.offered()
    for latitude, longitude in [(0, 0), (None, None), (95, 10), (48.5, 11.25)]:
        feed.append({"Latitude": latitude, "Longitude": longitude, "alt": 9}, NOON)
    batches = [batch async for batch in feed.read("positions", follow=False)]
    assert batches == [[Position(NOON.timestamp(), 48.5, 11.25, 9)]]
    assert "positions" in feed.offered()
    assert (await csv_of(feed)).startswith("time,lat,lon,alt\n")


async def test_names_units_and_notes_are_shared(crew):
    feed = crew[0].create("feed", "Stand")
    feed.append({"value": 1}, 17.666, relative=True)
    feed.set_channel("value", name="Thrust", unit="N")
    feed.pin(17.666, "Peak")
    await crew.settle()
    theirs = await crew[1].get("Stand")
    assert await csv_of(theirs) == "time,Thrust (N)\n17.666,1\n"
    ((key, at, text, author),) = theirs.notes
    assert (at, text, author) == (17.666, "Peak", crew[0].me.name)
    theirs.unpin(key)
    await crew.settle()
    assert feed.notes == []


async def test_nonsense_in_shared_state_is_ignored(feed):
    feed.settings.update({"name/x": 4, "unit/x": [], "retention_s": "soon"})
    feed.pins.update({"a": 1, "b": {"time": float("nan")}, "c": {"time": 1, "text": 2}})
    feed.append({"x": 1}, 0, relative=True)
    assert await csv_of(feed) == "time,x\n0,1\n"
    assert (feed.retention_s, [note.text for note in feed.notes]) == (None, [""])


@pytest.mark.parametrize(
    ("row", "error"),
    [
        ({"x": [1]}, MusterError),
        ({"": 1}, MusterError),
        ({"x": 1, "time": "teatime"}, MusterError),
        ({"x": 1, "time": 1.7e18}, MusterError),
        ({"x": "y" * 501}, LimitExceeded),
        ({f"x{i}": 1 for i in range(1025)}, LimitExceeded),
        ({f"x{i}": "y" * 500 for i in range(201)}, LimitExceeded),
    ],
)
async def test_a_bad_row_is_refused_at_once_and_spoils_nothing(feed, row, error):
    feed.append({"x": 1})
    with pytest.raises(error):
        feed.append(row)
    assert (await held(feed)).columns == {"x": [1]}


async def test_a_closed_team_refuses_rows_that_it_could_not_save(crew):
    feed = crew[0].create("feed", "Probe")
    await crew.stop(0)
    with pytest.raises(MusterError, match="team is closed"):
        feed.append({"x": 1})


async def test_a_viewer_cannot_publish(crew):
    crew[0].create("feed", "Probe")
    viewer = await crew.join(role="viewer")
    with pytest.raises(NotAllowed):
        (await viewer.get("Probe", timeout=30)).append({"x": 1})


@on_virtual_time
@pytest.mark.parametrize("offsets", [{}, {2: 7200}, {1: -7200}])
async def test_retention_drops_old_rows_and_no_fresh_ones_whatever_the_clocks(offsets):
    async with SimulatedTeam(3, clock_offsets=offsets) as crew:
        crew[0].create("feed", "Probe").retention_s = 3600
        await crew.settle()
        feeds = [await team.get("Probe") for team in crew]

        async def publish(index, *values):
            for value in values:
                feeds[index].append({"x": value})
            await asyncio.sleep(60)
            await crew.settle()
            return [(await held(feed)).columns["x"] for feed in feeds]

        await publish(1, *range(20))
        assert await publish(2, 20) == 3 * [list(range(21))]
        await crew.suspend(3000)
        assert await publish(2, 21) == 3 * [list(range(22))]
        await crew.suspend(1000)
        assert await publish(0, 22) == 3 * [[21, 22]]


async def test_every_sample_arrives_through_loss():
    values = np.random.default_rng(1).normal(size=(8, 20_000))
    series = Series(np.arange(20_000) / 1e4, {f"c{i}": v for i, v in enumerate(values)}, {}, True)
    async with SimulatedTeam(2, loss=0.05) as crew:
        crew[0].create("feed", "Rig").extend(series)
        await crew.settle()
        assert await held(await crew[1].get("Rig")) == gather([series])


async def test_a_laptop_that_keeps_no_feeds_still_follows_positions(crew):
    crew[1].keep_feeds = False
    feed = crew[0].create("feed", "Vehicle")
    theirs = await crew[1].get("Vehicle", timeout=30)
    async with aclosing(theirs.read("positions")) as positions:
        first = asyncio.ensure_future(anext(positions))
        await until(lambda: feed.append({"lat": 1, "lon": 2}) or first.done())
    assert first.result()[0][1:3] == (1, 2)


def test_the_plugin_loads_without_heavy_libraries():
    check = "import sys, plugins.feed; print({'numpy', 'pyarrow', 'PySide6'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", check], text=True) == "set()\n"
