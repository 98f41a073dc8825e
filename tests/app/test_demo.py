import os
import subprocess
from pathlib import Path

import psutil

from tests.support.processes import PYTHON


def test_the_demo_shows_what_it_promises_recovers_and_leaves_nothing(tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    program = [PYTHON, Path(__file__).with_name("watched_demo.py")]
    environment = dict(os.environ, TMPDIR=str(scratch))
    with subprocess.Popen(program, stdout=subprocess.PIPE, text=True, env=environment) as demo:
        try:
            assert demo.stdout.readline() == "window\n"
            children = psutil.Process(demo.pid).children()
            teammates = [child for child in children if "app.demo.teammate" in child.cmdline()]
            seen = demo.stdout.read().split()
            assert demo.wait() == 0
        finally:
            demo.kill()
    assert set(seen) == {"map", "plot", "video", "typing", "alarm", "loss", "cut"}
    assert [teammate.is_running() for teammate in teammates] == [False, False]
    assert not list(scratch.glob("muster*"))
