"""A virtual screen with real Muster windows on it, and a real pointer and keyboard."""

import asyncio
import json
import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from live_objects import Profile, open_team
from tests.support.processes import wait_until

HERE = Path(__file__).parent


async def make_team(homes):
    """One profile in each folder, named after it, all in one team."""
    profiles = [Profile(home) for home in homes]
    for profile in profiles:
        profile.name = profile.home.name
    await profiles[0].create_team("Search")
    async with open_team(homes[0]) as team:
        invite = await team.invite()
        await asyncio.gather(*(profile.join_team(invite, timeout=90) for profile in profiles[1:]))


class Window:
    def __init__(self, process):
        self.process = process

    def look(self):
        print(file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    def when(self, condition):
        """The first description of the screen for which `condition` holds."""
        return wait_until(lambda: (seen := self.look()) and condition(seen) and seen, "the window")

    def tile(self, name, condition=lambda tile: tile["shown"]):
        def find(seen):
            return next((t for t in seen["tiles"] if t["name"] == name and condition(t)), None)

        return find(self.when(find))


class Screen(ExitStack):
    def __init__(self, size="2600x900"):
        super().__init__()
        self.environment = dict(os.environ, QT_QPA_PLATFORM="xcb", MUSTER_INTERFACES="lo")
        # With bytecode cached, as on a user's machine, a process starts in half the time.
        if self.environment.pop("PYTHONDONTWRITEBYTECODE", None):
            self.environment["PYTHONPYCACHEPREFIX"] = self.enter_context(TemporaryDirectory())
        server = self.start(
            "Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", f"{size}x24"
        )
        self.environment["DISPLAY"] = f":{server.stdout.readline().strip()}"

    def start(self, *command, **options):
        pipe = subprocess.PIPE
        process = subprocess.Popen(
            list(map(str, command)),
            stdin=pipe,
            stdout=pipe,
            text=True,
            env=self.environment,
            **options,
        )
        self.enter_context(process)
        self.callback(process.terminate)
        return process

    def window(self, home, x, **options):
        return Window(self.start(sys.executable, HERE / "watched_window.py", home, x, **options))

    def xdotool(self, *arguments):
        subprocess.run(["xdotool", *map(str, arguments)], env=self.environment, check=True)

    def focus(self, window):
        self.xdotool("windowfocus", window.look()["id"])
        window.when(lambda seen: seen["active"])

    def click(self, point):
        self.xdotool("mousemove", *point, "click", 1)

    @contextmanager
    def holding(self, start, end):
        """Press at `start` and carry to `end`. The block waits for whatever should show there."""
        self.xdotool("mousemove", *start, "mousedown", 1, "mousemove", start[0] + 14, start[1] + 2)
        steps = iter(range(1, 1_000_000))

        def jiggle():
            # A drag that begins late, in a busy process, hears only of moves made after that.
            self.xdotool("mousemove", end[0] + next(steps) % 2 + 1, end[1], "mousemove", *end)
            return True

        try:
            jiggle()
            yield jiggle
        finally:
            self.xdotool("mouseup", 1)
