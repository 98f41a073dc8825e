"""The code of the first release's manual and examples runs unchanged. It is never edited.

tests/app/test_docs.py runs the rest of it, as it does today's.
"""

import ast
import os
import re
import subprocess
import sys

import pytest

from live_objects import Plugin
from live_objects.testing import SimulatedTeam
from tests.support import tutorial
from tests.support.virtual import on_virtual_time

SCAFFOLD = """from live_objects import Plugin, View, Writer
from .model import Signout
plugin = Plugin(
    types=[Signout],
    views=[View("signout", "Signout", "muster_signout.view:SignoutView")],
    writers=[Writer.whole("signout", "text", ".txt", Signout.as_text)],
)
"""


def test_its_plugins_pass_their_own_tests(tmp_path):
    files = tutorial.read(tutorial.FIRST)[0] | {"signout/muster_signout/__init__.py": SCAFFOLD}
    for path, code in files.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(code, "utf-8")
    (settings := tmp_path / "pytest.ini").write_text("[pytest]\naddopts = -p muster --noconftest")
    projects = [tmp_path / "signout", *tutorial.FIRST.glob("examples/*/")]
    projects = [each for each in projects if (each / "tests").is_dir()]
    environment = {
        "PYTHONPATH": os.pathsep.join(map(str, projects)),
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    }
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-c", settings, *projects],
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )
    assert "11 passed" in done.stdout, done.stdout + done.stderr


@pytest.mark.parametrize("page", ["alerts", "claims", "objects", "rules"])
@on_virtual_time
async def test_the_scripts_on_its_pages_run(page, tmp_path, qapp):
    from PySide6.QtGui import QImage

    (picture := QImage(8, 8, QImage.Format.Format_RGB32)).fill(0)
    picture.save(str(photo := tmp_path / "photo.png"))
    (folder := tmp_path / "out").mkdir()
    text = (tutorial.FIRST / f"docs/{page}.md").read_text("utf-8")
    names = {"__name__": "builtins", "photo": photo, "folder": folder}
    async with SimulatedTeam(2) as crew:
        names["team"] = crew[0]
        for code in re.findall(r"(?s)```python\n(.*?)```", text):
            if running := eval(compile(code, page, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), names):
                await running
        assert len(crew[0].objects()) > 1
    if page == "claims":
        async with SimulatedTeam(
            1, plugins=[Plugin(types=[names["Bus"], names["Record"]])]
        ) as crew:
            assert await crew[0].create("bus", "Bus").book("1A")
            assert crew[0].create("record", "Record").highest == 0
