"""A virtual screen with real Muster windows on it, and a real pointer and keyboard."""

import asyncio
import json
import os
import re
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from live_objects import Profile, open_team
from tests.support.processes import PATIENCE_S, PYTHON, wait_until

HERE = Path(__file__).parent
LAPTOP = "1440x960"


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
    """One `muster` process. Whatever looks for something waits until it is there.

    A thing is named by its words or its accessible name: exactly, or by a compiled pattern.
    `within` is a tile's name, a dialog's title, or the class or accessible name of a container.
    """

    def __init__(self, screen, process):
        self.screen, self.process = screen, process

    def look(self, question=""):
        print(question, file=self.process.stdin, flush=True)
        line = self.process.stdout.readline()
        assert line, "the window has gone"
        reply = json.loads(line)
        assert not (isinstance(reply, dict) and "failure" in reply), reply
        return reply

    def when(self, condition):
        """The first description of the board for which `condition` holds."""
        return self.until(lambda: (seen := self.look()) and condition(seen) and seen, "the board")

    def until(self, condition, what):
        try:
            return wait_until(condition, what)
        except AssertionError as error:
            if self.process.poll() is None:
                self.shot("failure")
                error.add_note(f"The window shows:\n{self.words()}")
            raise

    def tile(self, name, condition=lambda tile: tile["shown"]):
        def find(seen):
            return next((t for t in seen["tiles"] if t["name"] == name and condition(t)), None)

        return find(self.when(find))

    def things(self, within=None):
        return [each for each in self.look("things") if within in (None, *each["within"])]

    def words(self, within=None):
        """All that is written there now, a thing a line, with what a screen reader would add."""
        said = (each.get(key) for each in self.things(within) for key in ("words", "detail"))
        return "\n".join(filter(None, said))

    def read(self, wanted, within=None):
        """Wait until some words, or a pattern, are written there. Returns the match."""
        pattern = wanted if isinstance(wanted, re.Pattern) else re.compile(re.escape(wanted))
        return self.until(lambda: pattern.search(self.words(within)), repr(wanted))

    def find(self, wanted, within=None):
        """An enabled thing. A table's cell may also be named by (row, column)."""

        def fits(thing):
            if isinstance(wanted, tuple):
                return thing.get("cell") == list(wanted)
            if isinstance(wanted, re.Pattern):
                return wanted.search(thing["words"]) or wanted.search(thing["name"])
            return wanted in (thing["words"], thing["name"])

        def first():
            found = [each for each in self.things(within) if each["enabled"] and fits(each)]
            # A field comes before the label that names it.
            return min(found, key=lambda each: each["is_label"], default=None)

        return self.until(first, repr(wanted))

    def click(self, wanted, within=None, *, button=1, times=1):
        thing = self.find(wanted, within)
        self.focus(thing["window"])
        self.screen.click(thing["at"], button, times)

    def focus(self, id=None):
        """Give a window the keyboard, as a window manager would. By default, the front one."""

        def has_it():
            front = self.look("front")
            if front["menu"] or front["active"] == (id or front["id"]):
                return True
            self.screen.xdotool("windowfocus", id or front["id"], check=False)  # it may just close
            return False

        self.until(has_it, "the keyboard")

    def choose(self, *path):
        """Click through a menu: the bar's, or one that is open."""
        for number, words in enumerate(path):
            in_bar = number == 0 and not self.things("QMenu")
            self.click(words, "QMenuBar" if in_bar and len(path) > 1 else "QMenu")

    def tile_menu(self, tile, *path):
        self.click("tile menu", tile)
        self.find(path[0], "QMenu")
        self.choose(*path)

    def fill(self, field, text, within=None):
        self.click(field, within)
        self.press("ctrl+a")
        self.type(text)

    def type(self, text):
        self.focus()
        self.screen.xdotool("type", "--delay", 2, "--", text.replace("\n", "\r"))  # Return

    def press(self, *keys):
        self.focus()
        self.screen.xdotool("key", *keys)

    def save_as(self, path):
        """Answer the file dialog, whose list of completions may take an Enter for itself."""
        self.when(lambda seen: seen["dialog"])
        self.type(str(path))
        self.find(str(path), "QFileDialog")
        self.when(lambda seen: not seen["dialog"] or self.press("Return"))
        self.read(f"Saved {path}")
        return path

    def spot(self, x, y):
        """A point on the screen, measured from the board's top left corner."""
        left, top = self.when(bool)["canvas"]
        return left + x, top + y

    def carry(self, start, end, shows=lambda seen: seen["hint"] or seen["outline"]):
        """Drag, and let go once the board shows that it has noticed."""
        self.focus()
        with self.screen.holding(start, end) as jiggle:
            self.when(lambda seen: jiggle() and shows(seen))

    def drop(self, path, point):
        """Drag a file here from a file manager."""
        self.screen.tell_file_manager(hold=str(path))
        self.carry(self.screen.file_spot, point, lambda seen: seen["hint"])

    def shot(self, name):
        """Save the whole screen, if MUSTER_SHOTS names a folder."""
        if folder := os.environ.get("MUSTER_SHOTS"):
            Path(folder).mkdir(parents=True, exist_ok=True)
            assert self.look(f"shot {Path(folder, name)}.png")

    def quit(self):
        self.process.terminate()
        assert self.process.wait(PATIENCE_S) == 0

    def lose_power(self):
        self.process.kill()
        self.process.wait()


class Screen(ExitStack):
    """By default it has room for two windows. One of LAPTOP's size is filled by a single one."""

    def __init__(self, size="2600x900"):
        super().__init__()
        self.file_spot = 100, int(size.partition("x")[2]) - 30
        self.file_manager = None
        self.environment = dict(os.environ, QT_QPA_PLATFORM="xcb", MUSTER_INTERFACES="lo")
        self.environment["MUSTER_DEBUG"] = "1"  # a contained failure prints its traceback
        # With bytecode cached, as on a user's machine, a process starts in half the time.
        if self.environment.pop("PYTHONDONTWRITEBYTECODE", None):
            self.environment["PYTHONPYCACHEPREFIX"] = self.enter_context(TemporaryDirectory())
        server = self.start(
            *("Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset"),
            *("-screen", "0", f"{size}x24"),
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

    def window(self, home, x=0, *, prefix=(), clock_ahead_s=0, **options):
        """`prefix` is a namespace host's, from `Lan.prefix` or `Laptop.prefix`."""
        program = PYTHON, HERE / "watched_window.py", home, x, clock_ahead_s
        return Window(self, self.start(*prefix, *program, **options))

    def tell_file_manager(self, **order):
        """`hold=path` for the next drag, or `copy=text` as another program would."""
        if self.file_manager is None:
            place = 0, self.file_spot[1] - 30
            self.file_manager = self.start(PYTHON, HERE / "file_manager.py", ".", *place)
            assert self.file_manager.stdout.readline() == "ready\n"
        print(json.dumps(order), file=self.file_manager.stdin, flush=True)
        assert self.file_manager.stdout.readline() == "ready\n"

    def xdotool(self, *arguments, check=True):
        subprocess.run(["xdotool", *map(str, arguments)], env=self.environment, check=check)

    def focus(self, window):
        window.focus()

    def click(self, point, button=1, times=1):
        self.xdotool("mousemove", *point, "click", "--repeat", times, "--delay", 30, button)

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
