"""A slow file on a terminal: it shows how far it is, and stopping it leaves no half object."""

import os
import signal
from contextlib import suppress

import pytest

from tests.support.processes import Laptop

pty = pytest.importorskip("pty")

# The real command, with a file that stops for good when it is half read or half saved.
STALLING = """
import asyncio, signal, sys, threading
from app.__main__ import main
from live_objects import report_progress
from plugins.feed.sources import file, sink

def read(*_):
    report_progress(1, 2)
    threading.Event().wait()

async def drain(_):
    report_progress(1, 2)
    await asyncio.Event().wait()

if sys.argv.pop(2) == "Reading":
    file.read_log = read
else:
    sink.FeedSink.drain = drain
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits "ignore"
sys.argv.insert(1, "--home")
main()
"""


@pytest.mark.parametrize(
    ("stage", "stop"), [("Reading", signal.SIGINT), ("Saving", signal.SIGTERM)]
)
def test_a_stopped_add_leaves_nothing_on_the_board(tmp_path, stage, stop):
    (script := tmp_path / "stalling.py").write_text(STALLING)
    (log := tmp_path / "run.csv").write_text("time,level\n0,1.5\n1,2.5\n")
    screen, terminal = pty.openpty()
    with Laptop(tmp_path / "home") as laptop, open(screen, "rb", buffering=0) as shown:
        laptop.run("new", "Crew")
        environment = os.environ | {"TERM": "xterm", "NO_COLOR": "1"}
        adding = laptop.script(script, stage, "add", log, stderr=terminal, env=environment)
        os.close(terminal)
        said = b""
        while b"50%" not in said:
            said += shown.read(4096)
        assert f"{stage} run.csv".encode() in said
        adding.send_signal(stop)
        with suppress(OSError):  # how a terminal ends. A full one would hold the command up
            while shown.read(4096):
                pass
        assert adding.wait(30) == 128 + stop
        assert [each["type"] for each in laptop.listing("ls")] == ["board"]
