"""The hand-over record, and checking one."""

import asyncio
import csv
import errno
import json
import shutil
from base64 import b64decode
from datetime import UTC, datetime
from html.parser import HTMLParser
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest
from PIL import Image

from live_objects import LiveObject, MusterError, Plugin, Series, Text, View
from live_objects._front_end import METER, Meter, check_record, make_record
from live_objects._handover import folder as folders
from live_objects._handover import seal
from live_objects.testing import SimulatedTeam
from tests.support.processes import Laptop
from tests.support.virtual import on_virtual_time

MARKUP = (
    '<script>go()</script><img src="http://127.0.0.1/a" onerror=go()><a href="javascript:go()">'
)


class Sign(LiveObject, type="sign"):
    words = Text()


CARELESS = Plugin(types=[Sign], views=[View("sign", "Sign", "", paper=lambda s, _: str(s.words))])


class Read(HTMLParser):
    """The words of all a record's pages. Nothing in them may run, or lead out of the folder."""

    def __init__(self, folder):
        super().__init__()
        self.folder, self.words = folder, ""
        for self.page in folder.rglob("*.html"):
            self.feed(self.page.read_text("utf-8"))

    def handle_data(self, data):
        self.words += data

    def handle_starttag(self, tag, attributes):
        assert tag not in ("script", "iframe", "object", "embed", "svg", "link", "base", "form")
        for name, value in attributes:
            assert not name.startswith("on")
            if name == "src" and value.startswith("data:image/svg+xml;base64,"):
                ElementTree.fromstring(b64decode(value.partition(",")[2]))
            elif name in ("src", "href") and not value.startswith("#"):
                target = (self.page.parent / unquote(value.partition("#")[0])).resolve()
                assert target.is_file()
                assert target.is_relative_to(self.folder)


def photo(path, colour):
    Image.new("RGB", (64, 48), colour).save(path)
    return path


@on_virtual_time
async def test_it_holds_everything_and_what_teammates_wrote_stays_text(qapp, tmp_path):
    (page := tmp_path / "page.html").write_text(MARKUP)
    (drawing := tmp_path / "plan.SVG").write_text(f"<svg>{MARKUP}</svg>")
    async with SimulatedTeam(2, plugins=[CARELESS]) as crew:
        me, mate = crew
        board, chat = await mate.get("Board"), mate.create("chat", "../../index")
        chat.say(f"Found a boot {MARKUP}")
        await chat.send_files([page, drawing, photo(tmp_path / "boot.png", "red")])
        sign = mate.create("sign", MARKUP)
        sign.words.insert(0, f"Road closed {MARKUP}")
        chart, feed = mate.create("map", "CON"), mate.create("feed", "con")
        feed.extend(Series([mate.clock.now()], {"lat": [46.5], "lon": [8.25]}))
        chart.wire(feed)
        kept, dropped = (chart.add_marker((46, 8), name) for name in ("Hat", "Mistake"))
        await chart.add_photo(kept, photo(tmp_path / "hat.png", "blue"))
        await chart.add_photo(dropped, photo(tmp_path / "private.png", "green"))
        chart.remove(dropped)
        chart.remove_photo(kept, await chart.add_photo(kept, photo(tmp_path / "no.png", "pink")))
        chart.add_marker((46.1, 8), "Hut\uffff", notes="The door was open")
        image = await mate.add(photo(tmp_path / "Subject.png", "black"))
        await image.load(photo(tmp_path / "Subject.png", "white"))
        tiles = [
            board.place(each, 500 * at, 0) for at, each in enumerate([chat, chart, sign, image])
        ]
        board.comments.add(tiles[1].id, "Is this the hat?")
        await crew.settle()
        made = await make_record(me, out := tmp_path / "deep" / "record")
        assert (made.left_out, check_record(out, me).differences) == ([], [])
    words = Read(out).words
    for said in (f"Found a boot {MARKUP}", "Road closed", "door was open", "Is this the hat?"):
        assert said in words
    assert {each.name: each.read_bytes() for each in (out / "files").iterdir()} == {
        "page.html.txt": page.read_bytes(),
        "plan.SVG.txt": drawing.read_bytes(),
        "boot.png": (tmp_path / "boot.png").read_bytes(),
        "Hat.png": (tmp_path / "hat.png").read_bytes(),
        "Subject.png": (tmp_path / "Subject.png").read_bytes(),
    }
    assert [each.name for each in out.parent.iterdir()] == ["record"]
    assert 'lat="46.5' in (out / "data/_CON.gpx").read_text()
    assert "46.5,8.25" in (out / "data/_con.csv").read_text()
    assert (out / "pages/_con (2).html").exists()  # on Windows it would be the map's page
    rows = csv.reader((out / "timeline/timeline.csv").read_text("utf-8").splitlines())
    assert ["Member 1", "CON", "added marker", "Hat", "1"] in [row[1:] for row in rows]


@on_virtual_time
async def test_an_earlier_moment_has_nothing_later_and_gaps_are_named(qapp, tmp_path):
    async with SimulatedTeam(1, plugins=[CARELESS]) as crew:
        owner, viewer = crew[0], await crew.join("viewer", without=["sign"])
        viewer.keep_feeds = False
        chat, binned = owner.create("chat", "Log"), owner.create("chat", "Binned")
        chat.say("Early")
        binned.say("Regretted")
        owner.trash(binned)
        owner.create("sign", "Gate")
        owner.create("feed", "Wind").extend(Series([owner.clock.now()], {"speed": [3.0]}))
        await crew.settle()
        await asyncio.sleep(2)
        then = owner.clock.now()
        await asyncio.sleep(2)
        chat.say("Afterwards")
        owner.create("note", "Afterwards too")
        await crew.settle()
        crew.partition([0], [1])
        await asyncio.sleep(60)
        made = await make_record(viewer, tmp_path / "then", then)
        for time, cause in ((then + 999, "still to come"), (then - 999, "has nothing")):
            with pytest.raises(MusterError, match=cause):
                await make_record(viewer, tmp_path / "never", time)
    words = Read(tmp_path / "then").words
    assert [each in words for each in ("Early", "Afterwards", "Regretted")] == [True, False, False]
    assert all(gap in words for gap in made.left_out)
    for gap in ("no plugin for a “sign”", "Wind: Its CSV", "from Member 0", "trash: Binned"):
        assert gap in " ".join(made.left_out)
    assert not list((tmp_path / "then").glob("data/Wind*"))
    assert not (tmp_path / "never").exists()


@on_virtual_time
async def test_a_file_that_never_came_is_named_and_not_waited_for(qapp, tmp_path):
    async with SimulatedTeam(2) as crew:
        await crew.stop(1)
        image = await crew[0].add(photo(tmp_path / "Subject.png", "red"))
        (await image.content.path()).unlink()
        await crew.restart(0)
        await crew.start(1)
        await crew.settle()
        made = await make_record(crew[1], tmp_path / "again")
    gap = "Subject: The file “Subject.png” is left out. It has not reached this laptop."
    assert made.left_out == [gap]


@on_virtual_time
async def test_nothing_is_replaced_and_a_broken_off_record_is_gone(qapp, tmp_path, monkeypatch):
    async def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    (mine := tmp_path / "mine").mkdir()
    (mine / "index.html").write_text("mine")
    async with SimulatedTeam(1) as (team,):
        for number in range(9):
            team.create("chat", f"Log {number}")
        for taken, cause in ((mine, "not empty"), (mine / "index.html", "is a file")):
            with pytest.raises(MusterError, match=cause):
                await make_record(team, taken)
        METER.set(meter := Meter())
        making = asyncio.create_task(make_record(team, out := tmp_path / "new" / "record"))
        while not list(out.rglob("*.csv")):
            await asyncio.sleep(0)
        assert str(meter).startswith("Drawing")
        assert not list(out.rglob("index.html"))
        making.cancel()
        await asyncio.wait([making])
        assert not out.parent.exists()
        monkeypatch.setattr(folders.Draft, "pour", full)
        with pytest.raises(MusterError, match="No space left"):
            await make_record(team, out)
    assert not out.parent.exists()
    assert [each.read_text() for each in mine.iterdir()] == ["mine"]


@on_virtual_time
async def test_a_check_names_each_difference_and_believes_only_the_roster(qapp, tmp_path):
    async with SimulatedTeam(1) as (team,), SimulatedTeam(1, seed=1) as (stranger,):
        team.create("chat", "Log").say("Team 2 is back")
        made = await make_record(team, out := tmp_path / "record")
        said = "\n".join(check_record(out, team).lines())
        assert "Signed by Member 0 (owner), of Crew." in said
        assert made.fingerprint in said
        shutil.move(out / "index.html", tmp_path / "index.html")
        (out / "index.html").symlink_to(tmp_path / "index.html")
        (out / "data/Log.csv").write_text("Team 2 is lost")
        (out / "pages/Log.html").rename(out / "pages/.Log.html")
        assert check_record(out, team).differences == [
            ("changed", "data/Log.csv"),
            ("changed", "index.html"),
            ("added", "pages/.Log.html"),
            ("removed", "pages/Log.html"),
        ]
        sealed = json.loads((out / seal.SEAL).read_text())
        del (files := sealed["statement"]["files"])["pages/Log.html"]
        for text in (json.dumps(sealed), "", "[" * 9999, '{"statement": 1}'):
            (out / seal.SEAL).write_text(text)
            with pytest.raises(MusterError, match="has been altered"):
                check_record(out, team)
        stranger._membership.team, own = team._membership.team, stranger._membership.team
        (out / seal.SEAL).write_bytes(seal.seal(stranger._membership, 1e9, 1e9, files)[0])
        stranger._membership.team = own
        assert "knows no member with that key" in check_record(out, team).lines()[0]
        (out / seal.SEAL).unlink()
        with pytest.raises(MusterError, match="no record"):
            check_record(out, team)


def test_the_command_makes_and_checks_one(tmp_path):
    (tmp_path / "Kit.csv").write_text("Item,State\nRope,out\n")
    out = tmp_path / "record"
    with Laptop(tmp_path / "home") as laptop, Laptop(tmp_path / "other") as other:
        laptop.run("new", "Crew", "--name", "Manager")
        laptop.run("add", tmp_path / "Kit.csv", "--type", "table")
        shown = laptop.run("record", out, "--at", datetime.now(UTC).isoformat())
        assert shown.strip() == str(out / "index.html")
        assert "Rope" in Read(out).words
        assert "Signed by Manager (owner)" in laptop.run("record", "--check", out)
        assert other.attempt("record", "--check", out).returncode == 3
        (out / "data/Kit.csv").write_text("Item,State\nRope,in\n")
        failed = laptop.attempt("record", "--check", out)
        assert (failed.returncode, failed.stdout.splitlines()[-1]) == (1, b"changed: data/Kit.csv")
