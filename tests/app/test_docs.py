import ast
import asyncio
import re
import runpy
import sys
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

from live_objects import LiveObject, Map, Plugin, Profile
from live_objects._front_end import plugins_of
from live_objects.testing import LoneTile, SimulatedTeam, until
from tests.support import tutorial
from tests.support.virtual import on_virtual_time

ROOT = Path(__file__).parents[2]


def run(code):
    exec(code, names := {"__name__": "builtins"})
    return SimpleNamespace(**names)


def test_the_examples_for_scripts_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(asyncio, "run", run_apart)
    run_apart(Profile("profile").create_team("Crew"))
    script, cell = re.findall(r"```python\n(.*?)```", (ROOT / "docs/scripts.md").read_text(), re.S)
    run(script)
    run_apart(eval(compile(cell, "cell", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), {}))
    assert capsys.readouterr().out == "Search the north ridge\n[21.5]\n"


def run_apart(work):
    """As `asyncio.run`, which would also unset the loop of whichever test ran before."""
    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        runner.run(work)


@on_virtual_time
async def test_the_documented_upgrade_runs(monkeypatch):
    class First(LiveObject, type="signout"):
        holders = Map()

    model = run(tutorial.FILES["signout/muster_signout/model.py"])
    monkeypatch.setitem(sys.modules, "muster_signout.model", model)
    async with SimulatedTeam(1, plugins=[Plugin(types=[First])]) as crew:
        [old] = await crew.create(First)
        old.holders["Radio 1"] = "Base"
        team = await crew.restart(0, [Plugin(types=[run(tutorial.UPGRADE).Signout])])
        assert list((await team.get(old.id)).kit.values()) == [model.Kit("Radio 1", "Base")]


@on_virtual_time
async def test_the_documented_source_view_and_conversion_work(qapp):
    async with SimulatedTeam(1, plugins=[run(tutorial.ADDITIONS).plugin]) as (team,):
        feed = (await team.publish("feed", "Rolls", "dice")).object
        views = plugins_of(team).views("feed")
        assert views[0].label != views[-1].label == "Row count"
        with LoneTile(team) as tile:
            number = views[-1].load()(feed, tile)
            await until(lambda: number.intValue() == 3)
        (chat := team.create("chat", "Log")).say("Hello")
        assert list((await anext(chat.read("series", False))).columns["length"]) == [5]


@on_virtual_time
async def test_the_sensor_script_follows_a_teammates_edit(capsys):
    main = runpy.run_path(str(ROOT / "examples/sensor.py"))["main"]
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


def test_every_link_between_pages_leads_somewhere():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md"), ROOT / "examples/README.md"]
    prose = {page: re.sub(r"(?s)```.*?```|`.*?`", "", page.read_text()) for page in pages}
    links = [(page, to) for page in pages for to in re.findall(r"\]\(([^)#:]+)[)#]", prose[page])]
    assert len(links) > 10
    assert [(page.name, to) for page, to in links if not (page.parent / to).exists()] == []
