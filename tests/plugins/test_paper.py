"""Every type on paper."""

import base64
import io
import re
import sqlite3
from contextlib import closing
from itertools import pairwise

import pytest
from PIL import Image

from live_objects import LiveObject, Map, MusterError, Page, Plugin, View, Writer
from live_objects import _limits as limits
from live_objects.testing import SimulatedTeam
from tests.plugins.editing import written
from tests.support.paper import read_pdf


class Poll(LiveObject, type="poll"):
    votes = Map()


class Tally(LiveObject, type="tally"):
    pass


class Broken(LiveObject, type="broken"):
    pass


STRANGER = Plugin(
    types=[Poll, Tally, Broken],
    views=[
        View("poll", "Poll", "never:built"),
        View("tally", "Tally", "never:built"),
        View("broken", "Broken", "never:built", paper=lambda obj, page: 1 / 0),
    ],
    writers=[Writer.csv("tally", lambda tally: [("Gate", "Count"), ("<North>", 12)])],
)


@pytest.fixture
async def team(qapp):
    async with SimulatedTeam(1, plugins=[STRANGER]) as (team,):
        yield team


async def printed(obj, view="", settings=None):
    page = Page(obj.team)
    return read_pdf(await page.pdf(obj.name, await page.whole(obj, view, settings)))


def png(size=(256, 256)):
    Image.new("RGB", size, "green").save(file := io.BytesIO(), "png")
    return file.getvalue()


async def test_every_view_of_every_type_prints_when_new_and_states_the_time(team):
    for kind in team.plugins.types():
        for view in team.plugins.views(kind.type) if kind is not Broken else ():
            text = (await printed(team.create(kind, "A <b>name"), view.label)).text
            assert re.search(r"A <b>name.* as of \d{4}-\d\d-\d\d \d\d:\d\d:\d\d", text), view


async def test_a_strangers_type_prints_with_no_code(team):
    poll = team.create(Poll, "Lunch")
    poll.votes["first"] = "Soup"
    assert "Soup" in read_pdf(await written(poll, "pdf")).text
    with pytest.raises(MusterError, match="Choose from: pdf"):
        await written(poll)
    assert "Gate Count <North> 12" in (await printed(team.create(Tally, "Gates"))).text


async def test_a_long_table_repeats_its_titles_and_says_what_is_left_out(team, monkeypatch):
    monkeypatch.setattr(limits, "PAPER_CELLS", 100)
    table = team.create("table", "Kit")
    table.set_title(0, "Item")
    table.paste(0, 0, [[f"Rope {number}"] for number in range(130)])
    sheets = (await printed(table)).text.split("\f")[:-1]
    assert len(sheets) > 1
    assert all("Item" in sheet.replace(" ", "") for sheet in sheets)
    assert re.search("Rope 99 30 more rows did not fit", sheets[-1])


@pytest.mark.parametrize("words", [0, 5])
async def test_a_table_that_is_laid_out_in_parts_has_each_row_once(team, words):
    table = team.create("table", "Kit")
    table.set_title(0, "Item")
    rows = ([f"Rope {n}", "long " * (n * 7 % (words + 1)) * 4, *"abcdefgh"] for n in range(320))
    table.paste(0, 0, list(rows))
    sheets = (await printed(table)).text.replace(" ", "").split("\f")[:-1]
    text = "".join(sheets)
    assert re.findall(r"Rope(\d+)", text) == [str(number) for number in range(320)]
    assert text.count("long") == sum(row[1].count("long") for row in table.rows)
    assert [sheet.count("Item") for sheet in sheets] == [1] * len(sheets)
    assert min(sheet.count("Rope") for sheet in sheets[:-1]) > 0.8 * 320 / len(sheets)


async def test_a_feed_prints_in_each_of_its_views(team):
    feed = team.create("feed", "Engine")
    for step in range(300):
        feed.append(
            {"thrust (N)": 900 * (step == 77), "heat (K)": 300, "mode": "on"}, step, relative=True
        )
    feed.flush()
    feed.pin(77, "Spike")
    plot = await printed(feed)
    assert all(words in plot.text for words in ("thrust (N)", "heat (K)", "800", "Spike", "100 s"))
    assert not plot.pictures
    assert "heat" not in (await printed(feed, "Plot", {"channels": [f"{feed.id}/thrust"]})).text
    assert "heat 300 K" in (await printed(feed, "Gauge")).text
    assert "299.000 s 0 300 on" in (await printed(feed, "Table")).text


async def test_a_map_is_lines_over_a_picture_of_its_base_map(team, tmp_path):
    area, walker = team.create("map", "Area"), team.create("feed", "Walker")
    area.add_line([(46.5, 8), (46.6, 8.1)], "Ridge")
    for step in range(5):
        walker.append({"lat": 46.5 + step / 100, "lon": 8.05}, 1.7e9 + step)
    walker.flush()
    area.wire(walker)
    bare = await printed(area)
    assert all(words in bare.text for words in ("Ridge", "Walker: last fix 2023", "km"))
    assert not bare.pictures
    with closing(sqlite3.connect(path := tmp_path / "World.mbtiles")) as file, file:
        file.execute("create table metadata (name, value)")
        file.execute("create table tiles (zoom_level, tile_column, tile_row, tile_data)")
        file.execute("insert into tiles values (0, 0, 0, ?)", [png()])
    await area.add_base_map(path)
    based = await printed(area)
    assert (based.pictures, "Base map: World" in based.text) == (1, True)


async def test_alerts_and_claims_print_as_tables(team):
    alerts, claims = team.create("alert", "Alerts"), team.create("claim", "Jobs")
    alerts.send("Come back")
    claims.add("Sector 3")
    await claims.take("Sector 3")
    assert f"{team.me.name} Come back" in (await printed(alerts)).text
    assert f"Sector 3 {team.me.name} Claimed" in (await printed(claims)).text


@pytest.mark.logs_errors
async def test_a_document_prints_what_it_holds_and_says_what_it_cannot(team, tmp_path):
    (tmp_path / "Boot.png").write_bytes(png((3000, 1000)))
    plans = [team.create("document", f"Plan {depth}") for depth in range(6)]
    for outer, inner in pairwise(plans):
        outer.embed(0, inner)
    plans[1].embed(0, plans[0])
    gone, photo = team.create("note", "Gone"), await team.add(tmp_path / "Boot.png")
    for obj in (gone, team.create(Broken, "Broken"), photo):
        plans[0].embed(0, obj)
    team.trash(gone)
    text, _, pictures = await printed(plans[0])
    for words in ("in the trash", "could not be printed", "not shown again", "too deep", "Plan 4"):
        assert words in text
    assert ("Plan 5" in text, pictures) == (False, 1)

    html = (await written(plans[0], "html")).decode()
    (drawing,) = re.findall(r'src="([^"]*)"', html)
    assert b"<image" in base64.b64decode(drawing.removeprefix("data:image/svg+xml;base64,"))


async def test_a_caption_stays_on_the_sheet_of_its_drawing(team):
    plan, area = team.create("document", "Plan"), team.create("map", "Area")
    area.add_marker((46, 8), "Hut")
    plan.add_line("Words\n" * 32)
    plan.embed(len(plan.text), area)
    first, second, _ = (await printed(plan)).text.split("\f")
    assert "Area" not in first
    assert "Area" in second
    assert "Hut" in second


async def test_a_table_breaks_neither_its_words_nor_its_rows(team):
    page, task = Page(team), "Sweep the bowl from the ridge down, and look under boulders. " * 2
    titles = ["Unit", "Segment", "Task", "State", "Searched", "Channel", "Every", "Phone", "End"]
    rows = [
        [f"Start{n}", "A", f"{task}Stop{n}", "Planned", 60, "VHF 3", 30, "406-555-0100", ""]
        for n in range(150)
    ]
    page.start_qt()
    *sheets, _ = read_pdf(await page.pdf("Tasks", page.table([titles, *rows]))).text.split("\f")
    found = [re.findall(r"(Start|Stop)(\d+)", sheet) for sheet in sheets]
    starts, stops = ([[n for e, n in on if e == end] for on in found] for end in ("Start", "Stop"))
    assert starts == stops
    assert all(starts)
    assert [int(n) for on in starts for n in on] == list(range(150))
    assert all(word in sheets[1].split() for word in (*titles, "Planned", "406-555-0100"))
