"""An author with only the built wheel follows the tutorial, and a team uses the result."""

import json
import os
import subprocess

import pyarrow.parquet

from tests.support import tutorial
from tests.support.installing import ROOT, build_wheel, install, new_environment

EXAMPLES = [ROOT / "examples" / name for name in ("countdown", "poll", "sketch", "task-board")]
SCRIPT = """
import asyncio, sys
from live_objects import open_team

async def main():
    async with open_team(sys.argv[1]) as team:
        await team.synced()
        if not any(each.name == "Store" for each in team.objects()):
            team.create("signout", "Store").add("Radio 1")
        else:
            sheet = await team.get("Store")
            sheet.take(next(iter(sheet.kit)))

asyncio.run(main())
"""


def test_a_new_type_converges_through_a_peer_that_lacks_it(tmp_path):
    clean = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}

    def run(*argv, status=0, **more):
        done = subprocess.run(argv, cwd=tmp_path, env=clean | more, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stderr if status else done.stdout

    programs = new_environment(tmp_path / "venv", build_wheel(tmp_path / "dist"))
    muster, python = programs / "muster", programs / "python"
    equipped = {"PYTHONPATH": str(tmp_path / "extras")}  # two laptops have the plugins, and one not
    for name in ("untouched", "signout"):
        run(muster, "plugin", "new", name)
    assert len(tutorial.FILES) == 3
    for path, code in tutorial.FILES.items():
        assert (tmp_path / path).exists()
        (tmp_path / path).write_text(code)
    projects = [tmp_path / "untouched", tmp_path / "signout", *EXAMPLES]
    install(programs, "--target", tmp_path / "extras", *projects)

    # Of pytest's plugins, only Muster's own, found by its entry point.
    (tmp_path / "pytest.ini").write_text("[pytest]\naddopts = -p muster -p no:cacheprovider")
    tests = [python, "-m", "pytest", "-c", "pytest.ini", *projects]
    assert "21 passed" in run(*tests, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1", **equipped)

    invite = run(muster, "new", "Crew", "--name", "Relay", "--home", "relay").strip()
    serve = [muster, "serve", "--home", tmp_path / "relay"]
    with subprocess.Popen(serve, env=clean, cwd=tmp_path) as relay:
        try:
            for name in ("First", "Second"):  # never running at the same time
                run(muster, "join", invite, "--name", name, "--home", name)
                run(python, "-c", SCRIPT, name, **equipped)
            assert run(muster, "cat", "Store", "--home", "First", **equipped) == "Radio 1: Second\n"
        finally:
            relay.terminate()
    assert "no plugin for that" in run(muster, "cat", "Store", "--home", "relay", status=1)

    run(muster, "export", "logs", "--content", "--home", "relay")
    tables = map(pyarrow.parquet.read_table, (tmp_path / "logs").rglob("actions/*/*.parquet"))
    taken = [row for table in tables for row in table.to_pylist() if row["action"] == "take"]
    assert [json.loads(row["details"]) for row in taken] == [{"kit": "Radio 1"}]
