"""Running a command's work: the event loop, notes on stderr, and stopping when told to."""

import asyncio
import signal
import sys
from collections.abc import AsyncIterator, Awaitable, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from app.notices import describe, gather_notices
from live_objects import Team, open_team


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


@asynccontextmanager
async def opened_team(
    home: Path | None,
    name: str | None,
    port: int = 0,
    peers: Sequence[str] | None = None,
    *,
    narrate: bool = True,
) -> AsyncIterator[Team]:
    """The team, with whatever goes wrong in the background told to the user."""
    async with open_team(home, name, port=port, peers=peers or ()) as team:

        def tell(topic: str) -> None:
            if topic == "problem" and (problem := team.status().problem):
                note(problem)

        tell("problem")
        team.subscribe(tell)
        if narrate:
            _narrate_notices(team)
        yield team
        if narrate:
            await gather_notices(team)
    if team.left_alone:
        note("Saved on this laptop only. Teammates get it when Muster next runs in their reach.")


def _narrate_notices(team: Team) -> None:
    told: set[tuple[str, str]] = set()

    def compare() -> None:
        now = {(notice.id, notice.text): notice for notice in team.notices}
        for notice in (each for key, each in now.items() if key not in told):
            note(describe(notice))
        told.clear()
        told.update(now)

    compare()
    team.notices.subscribe(compare)


async def until_stopped(work: Awaitable[object]) -> None:
    """Let Ctrl+C or SIGTERM end open-ended work in good order. A second signal ends it all."""
    loop, task = asyncio.get_running_loop(), asyncio.ensure_future(work)

    def stop(*_: object) -> None:
        loop.call_soon_threadsafe(task.cancel)

    before = {each: signal.signal(each, stop) for each in (signal.SIGINT, signal.SIGTERM)}
    try:
        await asyncio.wait([task])
    finally:
        for each, handler in before.items():
            signal.signal(each, handler)
        task.cancel()
    with suppress(asyncio.CancelledError):
        task.result()
