"""Running the demo: with a window, or headless and ending in a Spark report."""

import asyncio
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from app.demo.stage import set_stage
from app.demo.teammate import PATIENCE_S, ROLES
from app.display import require_window_system
from app.running import note, run
from live_objects import MusterError, Profile, open_team
from live_objects._front_end import impair

HEADLESS_SPEED = 2.0
HEADLESS_LOSS = 0.05
SHOWN_LOSS = 0.2
_PYTHON = [sys.executable, "-P", "-m"]


class Cast:
    """The sample teammates' processes, and the faults laid on them."""

    def __init__(self, folder: Path, invite: str, speed: float) -> None:
        self._loss, self._cut = 0.0, False
        self._processes = {
            role: subprocess.Popen(
                [*_PYTHON, "app.demo.teammate", role, folder / role, invite, str(speed)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
            )
            for role in ROLES
        }

    def lose(self, share: float) -> None:
        self._loss = share
        self._tell()

    def cut_off_vehicle(self, cut: bool) -> None:
        self._cut = cut
        self._tell()

    def wait_for_scripts(self) -> None:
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

    def _tell(self) -> None:
        for role, process in self._processes.items():
            loss = 1.0 if self._cut and role == "Vehicle" else self._loss
            with suppress(OSError):
                print(loss, file=process.stdin, flush=True)


def run_demo(*, headless: bool, out: Path | None) -> int:
    os.environ["MUSTER_INTERFACES"] = "lo"
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    os.environ.pop("MUSTER_TEAM", None)
    if not headless:
        require_window_system()
    with tempfile.TemporaryDirectory(prefix="muster-demo-", ignore_cleanup_errors=True) as folder:
        home = Path(folder, "You")
        with _cast(home, HEADLESS_SPEED if headless else 1.0) as cast:
            if not headless:
                return _show(home, cast)
            note("Running a short exercise: three peers on loopback, losing 5% of packets.")
            run(_watch(home, cast))
        return _report(home, out or Path("muster-demo"))


@contextmanager
def _cast(home: Path, speed: float) -> Iterator[Cast]:
    async def found() -> str:
        profile = Profile(home)
        profile.name = "Manager"
        await profile.create_team("Sample team")
        async with open_team(home) as team:
            await set_stage(team)
            return await team.invite()

    cast = Cast(home.parent, run(found()), speed)
    try:
        yield cast
    finally:
        cast.dismiss(0)


def _show(home: Path, cast: Cast) -> int:
    from ui import run_window

    return run_window(
        home,
        banner="Sample data, from two real peers running on this laptop.",
        controls=[
            (f"Lose {SHOWN_LOSS:.0%} of packets", lambda on: cast.lose(SHOWN_LOSS * on)),
            ("Cut off Vehicle", cast.cut_off_vehicle),
        ],
    )


async def _watch(home: Path, cast: Cast) -> None:
    async with open_team(home) as team:
        impair(team, HEADLESS_LOSS)
        cast.lose(HEADLESS_LOSS)
        try:
            await asyncio.wait_for(asyncio.to_thread(cast.wait_for_scripts), PATIENCE_S)
            alerts = await team.get("Alerts")
            for alert in alerts.inbox:
                alerts.acknowledge(alert)
            (await team.get("Radio log")).say("Thank you, all. End of exercise.")
            await team.synced()
        except TimeoutError:
            raise MusterError("The sample teammates did not finish their exercise.") from None
        finally:
            await asyncio.to_thread(cast.dismiss, 20)


def _report(home: Path, out: Path) -> int:
    """Through the same two commands that a user would type."""
    logs = home.parent / "logs"
    export = [*_PYTHON, "app", "export", str(logs), "--home", str(home)]
    status = subprocess.run(export, stdout=subprocess.DEVNULL).returncode
    analyze = [*_PYTHON, "app", "analyze", str(logs), "--out", str(out)]
    return status or subprocess.run(analyze).returncode
