"""Objects inside a document: the model, and its files."""

import asyncio
import io

import pytest
from PIL import Image
from PySide6.QtCore import QMimeData
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QTextEdit

from live_objects import Board, LimitExceeded, MusterError, NotFound
from live_objects.testing import SimulatedTeam, until
from plugins.document import limits
from plugins.document.lines import OBJECT
from tests.plugins.editing import added, go_apart, meet, shared, written
from tests.support.virtual import on_virtual_time

TABLE = "| Team | Radio |\n| --- | --- |\n| Ridge | a \\| b<br>=1+1 |\n"


def png(colour="red"):
    Image.new("RGB", (4, 4), colour).save(file := io.BytesIO(), "png")
    return file.getvalue()


def shown(document):
    return "\n".join(map(document.in_words, document.lines()))


async def inside(document):
    return [await document.team.get(each.object) for each in document.embeds]


@pytest.mark.parametrize(
    ("position", "expected"),
    [(0, "[Kit]\nTake this"), (5, "Take \n[Kit]\nthis"), (9, "Take this\n[Kit]")],
)
async def test_an_embed_has_a_line_of_its_own_and_is_one_step(crew, position, expected):
    plan, theirs = await shared(crew, "document")
    plan.insert(0, "Take this")
    embed = plan.embed(position, kit := crew[0].create("table", "Kit"))
    await crew.settle()
    assert (shown(theirs), theirs.embeds, embed.object) == (expected, [embed], kit.id)
    assert (await written(theirs)).decode() == expected
    assert theirs.search_text() == expected  # or a near copy would differ at every embed
    assert [hit.object.name for hit in await crew[1].search("kit take")] == ["Document"]
    plan.undo()
    assert (plan.text, plan.embeds) == ("Take this", [])
    plan.redo()
    plan.remove_embed(embed)
    assert "[Kit]" not in shown(plan)
    plan.undo()
    assert plan.embeds == [embed]


async def test_what_cannot_be_embedded_is_refused(crew, monkeypatch):
    plan, feed = crew[0].create("document", "Plan"), crew[0].create("feed", "Flow")
    with pytest.raises(MusterError, match="inside itself"):
        plan.embed(0, plan)
    with pytest.raises(MusterError, match="A board"):
        plan.embed(0, crew[0].create(Board, "Other"))
    with pytest.raises(NotFound, match="Plot, Readout"):
        plan.embed(0, feed, "Pie")
    assert not plan.text
    embed = plan.embed(0, feed, "gauge", (1, 1e9))
    assert (embed.view, embed.width, embed.height) == ("Gauge", *limits.EMBED_SIDES)
    monkeypatch.setattr(limits, "MAX_EMBEDS", 1)
    with pytest.raises(LimitExceeded):
        plan.embed(0, feed)


async def test_whatever_a_teammate_wrote_is_read_calmly(crew):
    plan = crew[0].create("document", "Plan")
    key = plan.embed(0, crew[0].create("note", "Note")).key
    plan.embed_fields.update({f"{key}/size": [float("nan"), "x"], f"{key}/view": 3})
    plan.embed_fields[f"{key}/object"] = "<no such thing>"
    plan.insert(1, f"a{OBJECT}")
    plan.body.mark(1, 3, "embed", {"odd": 1})
    (embed,) = plan.embeds
    assert (embed.width, embed.height, embed.view) == (120, 120, "")
    assert b"Not here yet" in await written(plan, "html")
    assert b"A missing object" in await written(plan, "markdown")


async def test_changes_made_apart_all_hold(crew):
    mine, theirs = await shared(crew, "document")
    mine.insert(0, "Meet at 9\nEnd")
    flow = mine.embed(len(mine.text), crew[0].create("feed", "Flow"))
    await crew.settle()
    await go_apart(crew)
    mine.resize_embed(flow, 300, 200)
    theirs.set_embed_view(flow, "Gauge")
    mine.embed(9, crew[0].create("note", "Mine"))
    theirs.embed(9, crew[1].create("note", "Theirs"))
    await meet(crew)
    assert mine.embeds == theirs.embeds
    assert sorted(shown(mine).split("\n")) == ["End", "Meet at 9", "[Flow]", "[Mine]", "[Theirs]"]
    assert (mine.embeds[2].width, mine.embeds[2].view) == (300, "Gauge")
    assert not await mine.collisions()


async def test_an_embed_outlasts_a_collision_in_its_line(crew):
    mine, theirs = await shared(crew, "document")
    mine.embed(0, crew[0].create("note", "Note"))
    mine.insert(1, " at 9")
    await crew.settle()
    await go_apart(crew)
    mine.replace(5, 6, "10")
    theirs.replace(5, 6, "11")
    await meet(crew)
    (collision,) = await mine.collisions()
    assert "[Note]" in (await written(mine)).decode()
    collision.choices[0].take()
    assert shown(mine) == "[Note] at 10"


async def test_a_template_holds_the_new_cases_objects_and_none_of_the_old(crew, tmp_path):
    team = crew[0]
    board, plan = team.create(Board, "Case"), team.create("document", "Plan")
    area, kit = team.create("map", "Area"), team.create("table", "Kit")
    kit.set_title(0, "Item")
    kit.add_row(["Secret"])
    (tmp_path / "Photo.png").write_bytes(png())
    plan.add_markdown("# Plan\n\nOld words")
    for obj in (area, kit, await team.add(tmp_path / "Photo.png")):
        plan.embed(len(plan.text), obj)
    board.place(plan), board.place(area)

    await team.duplicate(board, "Next")
    fresh = await team.get("Plan (Next)")
    assert shown(fresh) == "Plan\n[Area (Next)]\n[Kit (Next)]"
    assert ((await inside(fresh))[1].titles, (await inside(fresh))[1].rows) == (["Item"], [])

    await team.duplicate(board, "Kept", keep=[plan])
    new_area, new_kit, photo = await inside(await team.get("Plan (Kept)"))
    assert (new_area.name, new_kit.rows) == ("Area (Kept)", [["Secret"]])
    assert await photo.content.read() == png()


async def test_markdown_pictures_and_tables_become_objects_and_go_back(crew, tmp_path):
    (tmp_path / "shots").mkdir()
    (tmp_path / "shots/a boot.png").write_bytes(png())
    source = f"# Teams\n\nSee ![Boot](shots/a%20boot.png) here\n\n{TABLE}"
    plan = await added(crew, tmp_path / "Plan.md", source)
    assert shown(plan) == "Teams\nSee \n[Boot]\n here\n[Teams table]"
    picture, table = await inside(plan)
    assert (table.titles, table.rows) == (["Team", "Radio"], [["Ridge", "a | b\n=1+1"]])
    assert await picture.content.read() == png()

    plan.embed(len(plan.text), area := crew[1].create("map", "Area"))
    await crew.settle()
    out = (await written(plan, "markdown")).decode()
    assert TABLE in out
    again = await inside(await added(crew, tmp_path / "Again.md", out))
    assert (await again[0].content.read(), again[1].rows, again[2]) == (png(), table.rows, area)


async def test_markdown_shares_nothing_from_outside_its_folder(crew, tmp_path):
    (folder := tmp_path / "plan").mkdir()
    (secret := tmp_path / "secret.png").write_bytes(png())
    (folder / "link.png").symlink_to(secret)
    (folder / "up").symlink_to(tmp_path)
    (folder / "key.png").write_text("not a picture")
    names = ["../secret.png", "%2e%2e/secret.png", secret, "link.png", "up/secret.png", "key.png"]
    names += ["http://127.0.0.1:9/a.png", "//127.0.0.1/a.png", "gone.png", "a%00.png", "."]
    (path := folder / "Plan.md").write_text("".join(f"![p]({name})\n\n" for name in names))
    notes = []
    plan = await crew[0].add(path, report=notes.append)
    assert (plan.text.split(), plan.embeds) == (["p"] * len(names), [])
    assert [info.type for info in crew[0].objects() if info.type != "board"] == ["document"]
    assert f"{len(names)} pictures left as links" in notes[1]


async def test_figures_beyond_the_limit_stay_text(crew, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FIGURES", 1)
    plan = await added(crew, tmp_path / "Plan.md", f"{TABLE}\n{TABLE}")
    assert shown(plan) == f"[Plan table]\n{TABLE.strip()}"


async def test_a_view_under_test_holds_live_views_and_names_a_missing_plugin(crew, show):
    plan, note = crew[0].create("document", "Plan"), crew[0].create("note", "Note")
    keys = [
        plan.embed(0, obj, size=(200, 120)).key for obj in (note, crew[0].create("map", "Area"))
    ]
    crew[0].plugins.enable("map", False)
    cards = show(plan).editor.cards.layer.cards
    body = await until(lambda: keys[0] in cards and cards[keys[0]].body)
    note.text = "Live"
    assert "Live" in [each.toPlainText() for each in cards[keys[0]].findChildren(QTextEdit)]
    assert body.isVisible()
    assert "no plugin for a “map”" in cards[keys[1]].placeholder.advice.text()


async def test_a_pasted_picture_becomes_an_image(crew, show):
    plan, data = crew[0].create("document", "Plan"), QMimeData()
    data.setImageData(QImage.fromData(png()))
    show(plan).editor.insertFromMimeData(data)
    await until(lambda: plan.embeds)
    assert [(each.type, each.name) for each in await inside(plan)] == [("image", "Plan image")]


async def test_what_was_taken_out_does_not_leave_the_team(crew):
    plan, note = crew[0].create("document", "Plan"), crew[0].create("note", "Note")
    kept, gone = (plan.embed(0, note, settings={"word": word}) for word in ("kept", "gone"))
    plan.remove_embed(gone)
    plan.leave_team()
    assert plan.embeds == [kept]
    assert gone.key not in f"{plan.embed_fields} {plan.embed_choices}"


@on_virtual_time
async def test_each_change_to_a_briefing_reaches_a_teammate_within_a_second_at_5_percent_loss():
    async with SimulatedTeam(2) as crew:
        briefing, theirs = await crew.create("document", "Briefing")
        (area, chart), (teams, grid) = (
            await crew.create("map", "A"),
            await crew.create("table", "T"),
        )
        flow, plotted = await crew.create("feed", "Flow")
        heard = []

        async def listen():
            async for series in plotted.read("series"):
                heard.extend(series.time)

        listening = asyncio.create_task(listen())
        for peer in crew:
            peer.impair(0.05)
        for count, obj in enumerate((area, flow, teams) * 5, 1):
            briefing.embed(0, obj)
            await until(lambda n=count: len(theirs.embeds) == n, timeout=1)
            area.add_marker((46.5, 8.0), f"Clue {count}")
            await until(lambda n=count: len(chart.features) == n, timeout=1)
            flow.append({"level": count})
            await until(lambda n=count: len(heard) == n, timeout=1)
            teams.add_row([f"Team {count}"])
            await until(lambda n=count: len(grid.rows) == n, timeout=1)
        listening.cancel()
