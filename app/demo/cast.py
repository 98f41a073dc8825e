"""The sample teammates' processes, and the faults laid on them."""

import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from app.demo.parts import PARTS
from live_objects import MusterError

PYTHON = [sys.executable, "-P", "-m"]


class Cast:
    def __init__(self, folder: Path, invite: str, speed: float) -> None:
        self._processes = {
            role: subprocess.Popen(
                [*PYTHON, "app.demo.teammate", role, folder / role, invite, str(speed)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
            )
            for role in PARTS
        }

    def impair(self, loss: float, cut_off: str | None = None) -> None:
        """Have each lose a share of its packets, and the role `cut_off` all of them."""
        for role, process in self._processes.items():
            with suppress(OSError):
                print(1 if role == cut_off else loss, file=process.stdin, flush=True)

    def wait_for_openings(self) -> None:
        for role, process in self._processes.items():
            if not (process.stdout and process.stdout.readline()):
                raise MusterError(f"The sample teammate {role} stopped early.")

    def dismiss(self, patience_s: float) -> None:
        for process in self._processes.values():
            with suppress(OSError):
                assert process.stdin
                process.stdin.close()
        for process in self._processes.values():
            with suppress(subprocess.TimeoutExpired):
                process.wait(patience_s)
            process.kill()
            process.wait()
            assert process.stdout
            process.stdout.close()
