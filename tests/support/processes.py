"""Members as real processes, on loopback or on a namespace LAN."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

# MUSTER_UNDER_TEST names a virtual environment whose Muster is run in place of the checkout's.
_OTHER = os.environ.get("MUSTER_UNDER_TEST")
PYTHON = str(Path(_OTHER, "bin", "python")) if _OTHER else sys.executable
MUSTER = str(Path(PYTHON).with_name("muster"))
PATIENCE_S = 120


def wait_until(condition, what):
    deadline = time.monotonic() + PATIENCE_S
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return value


class Laptop:
    """A profile, and the commands run on it. Use it in a `with` block, which ends them."""

    def __init__(self, home, prefix=()):
        self.home, self.prefix, self._running = Path(home), list(prefix), []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.lose_power()

    def lose_power(self):
        while self._running:
            with self._running.pop() as process:
                process.kill()

    def attempt(self, *words, **options):
        argv = [*self.prefix, MUSTER, "--home", self.home, *map(str, words)]
        return subprocess.run(argv, capture_output=True, timeout=2 * PATIENCE_S, **options)

    def run(self, *words, **options):
        """The output of a command that must succeed."""
        done = self.attempt(*words, **options)
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout.decode()

    def read(self, name):
        """A teammate's object. One command may not meet that teammate, if it is very busy."""
        return wait_until(lambda: self.attempt("cat", name).stdout.decode(), name)

    def listing(self, *words):
        return json.loads(self.run(*words, "--json"))

    def start(self, *words, **options):
        return self._spawn([MUSTER, "--home", self.home, *words], **options)

    def script(self, path, *words, **options):
        """Start a Python program, whose first argument is the profile."""
        return self._spawn([PYTHON, path, self.home, *words], **options)

    def serve(self, *words):
        """Start `muster serve`, and return it once it is listening."""
        process = self.start("serve", *words, stderr=subprocess.PIPE)
        said = b""
        while b"Serving" not in said:
            line = process.stderr.readline()
            assert line, said.decode()
            said += line
        process.port = int(said.split(b"port ")[-1].split(b".")[0])
        return process

    def _spawn(self, argv, **options):
        self._running.append(subprocess.Popen([*self.prefix, *map(str, argv)], **options))
        return self._running[-1]
