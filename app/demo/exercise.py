"""Running the demo: with a window, or headless and ending in a Spark report."""

import asyncio
import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from app.demo.cast import PYTHON, Cast
from app.demo.parts import PATIENCE_S
from app.demo.stage import set_stage
from app.display import require_window_system
from app.running import note
from live_objects import MusterError, Profile, open_team

HEADLESS_SPEED = 4.0
HEADLESS_LOSS = 0.05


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
                from app.demo.window import show

                show(Profile(home), cast)
                return 0
            note("Running a short exercise: three peers on loopback, losing 5% of packets.")
            asyncio.run(_watch(home, cast))
        return _report(home, out or Path("muster-demo"))


@contextmanager
def _cast(home: Path, speed: float) -> Iterator[Cast]:
    async def found() -> str:
        profile = Profile(home)
        profile.name = "Manager"
        await profile.create_team("Sample team")
        async with open_team(home) as team:
            await set_stage(team, home.parent)
            return await team.invite()

    cast = Cast(home.parent, asyncio.run(found()), speed)
    try:
        yield cast
    finally:
        cast.dismiss(0)


async def _watch(home: Path, cast: Cast) -> None:
    async with open_team(home) as team:
        team.impair(HEADLESS_LOSS)
        cast.impair(HEADLESS_LOSS)
        try:
            await asyncio.wait_for(asyncio.to_thread(cast.wait_for_openings), PATIENCE_S)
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
    export = [*PYTHON, "app", "export", str(logs), "--home", str(home)]
    status = subprocess.run(export, stdout=subprocess.DEVNULL).returncode
    analyze = [*PYTHON, "app", "analyze", str(logs), "--out", str(out)]
    return status or subprocess.run(analyze).returncode
