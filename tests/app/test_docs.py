import ast
import asyncio
import os
import re
import runpy
import shlex
import subprocess
import sys
import tomllib
from contextlib import nullcontext, suppress
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import typer

from app.cli import build
from live_objects import LiveObject, Map, Plugin, Profile
from live_objects._front_end import resolve
from live_objects.testing import LoneTile, SimulatedTeam, until
from tests.support import tutorial
from tests.support.processes import MUSTER
from tests.support.virtual import on_virtual_time

ROOT = Path(__file__).parents[2]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "examples/README.md"]


@pytest.fixture(params=[tutorial.TODAY, tutorial.FIRST], ids=["today", "first"])
def manual(request):
    return request.param


def blocks(page, language):
    return re.findall(rf"```(?:{language})\n(.*?)```", page.read_text("utf-8"), re.S)


def run(code):
    exec(code, names := {"__name__": "builtins"})
    return SimpleNamespace(**names)


def test_the_examples_for_scripts_run(manual, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(asyncio, "run", run_apart)
    run_apart(Profile("profile").create_team("Crew"))
    script, cell = blocks(manual / "docs/scripts.md", "python")
    run(script)
    run_apart(eval(compile(cell, "cell", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), {}))
    assert capsys.readouterr().out == "Search the north ridge\n[21.5]\n"


def run_apart(work):
    """As `asyncio.run`, which would also unset the loop of whichever test ran before."""
    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        runner.run(work)


@on_virtual_time
async def test_the_documented_upgrade_runs(manual, monkeypatch):
    class First(LiveObject, type="signout"):
        holders = Map()

    model = run(tutorial.read(manual)[0]["signout/muster_signout/model.py"])
    monkeypatch.setitem(sys.modules, "muster_signout.model", model)
    async with SimulatedTeam(1, plugins=[Plugin(types=[First])]) as crew:
        [old] = await crew.create(First)
        old.holders["Radio 1"] = "Base"
        second = run(tutorial.block(manual, "def upgrade")).Signout
        team = await crew.restart(0, [Plugin(types=[second])])
        assert list((await team.get(old.id)).kit.values()) == [model.Kit("Radio 1", "Base")]


@on_virtual_time
async def test_the_documented_source_view_and_conversion_work(manual, qapp):
    plugin = run(tutorial.block(manual, "Conversion")).plugin
    async with SimulatedTeam(1, plugins=[plugin]) as (team,):
        feed = (await team.publish("feed", "Rolls", "dice")).object
        views = team.plugins.views("feed")
        assert views[0].label != views[-1].label == "Row count"
        with LoneTile(team) as tile:
            number = resolve(views[-1].factory)(feed, tile)
            await until(lambda: number.intValue() == 3)
        (chat := team.create("chat", "Log")).say("Hello")
        assert list((await anext(chat.read("series", False))).columns["length"]) == [5]


@on_virtual_time
async def test_the_sensor_script_follows_a_teammates_edit(manual, capsys):
    main = runpy.run_path(str(manual / "examples/sensor.py"))["main"]
    async with SimulatedTeam(2) as (sensor, mate):
        main.__globals__["open_team"] = lambda *_: nullcontext(sensor)
        running = asyncio.ensure_future(main(None, None))
        feed = await mate.get("Load of Member 0", timeout=30)
        (await mate.get("Rate of Member 0", timeout=30)).text = "Every 0,25 s please"
        await asyncio.sleep(5)
        running.cancel()
        await asyncio.wait([running])
        assert 18 <= len(await feed.to_arrow()) <= 24
        assert len((await mate.get("Board")).tiles) == 2
    assert "Member 1 asked for a reading every 0.25 s." in capsys.readouterr().out


@pytest.mark.parametrize("page", ["maps", "feeds", "video"])
async def test_the_script_on_a_types_page_runs(manual, page, monkeypatch):
    [example] = blocks(manual / f"docs/{page}.md", "python")
    printed = []
    names = {"print": lambda *values: printed.append(values), "times": np.array([1.8e9, 1.9e9])}
    names["values"] = np.array([1.0, 2.0])
    async with SimulatedTeam(1) as (team,):
        monkeypatch.setattr("live_objects.open_team", lambda: nullcontext(team))
        if page == "video":
            await team.publish("video", "Gate", "test", {"size": "90p"})
        code = compile(example, page, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
        running = asyncio.ensure_future(eval(code, names))
        await until(lambda: printed or running.done(), timeout=120)
        running.cancel()  # two of them follow for ever
        with suppress(asyncio.CancelledError):
            await running
    assert printed
    if page == "maps":
        assert [" ".join(map(str, each)) for each in printed] == re.findall("  # (.*)", example)


@on_virtual_time
async def test_the_documented_oven_rings_once():
    oven_type = run(tutorial.block(ROOT, "Events(")).Oven
    async with SimulatedTeam(2, plugins=[Plugin(types=[oven_type])]) as crew:
        ours, theirs = await crew.create(oven_type)
        ours.bake(60)
        await asyncio.sleep(61)
        assert [event.kind for event in theirs.events] == ["done"]


def test_the_guides_terminal_session_runs(tmp_path):
    [session] = blocks(ROOT / "docs/guide.md", "sh")
    environment = dict(os.environ, PATH=f"{Path(MUSTER).parent}{os.pathsep}{os.environ['PATH']}")
    printed = subprocess.check_output(["sh", "-ec", session], cwd=tmp_path, env=environment)
    header, *rows = printed.decode().splitlines()[-3:]
    assert header == "time,thrust (N)"
    assert [[*map(float, row.split(","))] for row in rows] == [[0, 12], [0.5, 2165]]


def test_every_command_in_an_example_parses():
    lines = [
        line for page in PAGES for each in blocks(page, "sh|console") for line in each.split("\n")
    ]
    found = [call for line in lines for call in re.findall(r"(?:^|[|&$] )muster ([^|&>#]*)", line)]
    calls = [words for call in found if (words := shlex.split(call))]
    root = typer.main.get_command(build([word for words in calls for word in words]))
    assert len(calls) > 30
    for words in calls:
        command = root
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        command.make_context(command.name, words)


def test_the_licences_page_names_each_dependency():
    wanted = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    table = (ROOT / "docs/licences.md").read_text("utf-8").split("\n\n")[2]
    assert set(re.findall("`(.*?)`", table)) == {re.match(r"[\w-]+", each)[0] for each in wanted}


def test_the_table_of_papers_points_at_code_that_exists():
    paths, folder = [], ROOT
    for name in re.findall(r"`(\S+\.py)`", (ROOT / "docs/papers.md").read_text("utf-8")):
        paths.append((ROOT if "/" in name else folder) / name)
        folder = paths[-1].parent
    assert len(paths) > 20
    assert [path for path in paths if not path.exists()] == []


def test_the_architecture_names_files_that_exist():
    names = re.findall(
        r"`(\w+/[\w/]*(?:\.py)?)`", (ROOT / "docs/architecture.md").read_text("utf-8")
    )
    paths = [ROOT / "live_objects" / name if name[0] == "_" else ROOT / name for name in names]
    assert len(paths) > 40
    assert [path for path in paths if not path.exists()] == []


def test_every_link_between_pages_leads_somewhere():
    def headings(page):
        titles = re.findall(r"(?m)^#+ (.*)", page.read_text("utf-8"))
        return [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]

    links, broken = 0, []
    for page in PAGES:
        prose = re.sub(r"(?s)```.*?```|`.*?`", "", page.read_text("utf-8"))
        for file, heading in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", prose):
            links, target = links + 1, page.parent / file if file else page
            if not target.exists() or (heading and heading not in headings(target)):
                broken.append((page.name, file, heading))
    assert links > 10
    assert broken == []
