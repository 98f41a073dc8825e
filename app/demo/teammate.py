"""One sample teammate, as a process: `python -m app.demo.teammate ROLE HOME INVITE SPEED`.

It joins by invite, plays its part, and prints a line when the opening scene is over. Each line on
its input is a share of packets to lose. It leaves when its input ends.
"""

import asyncio
import signal
import sys

from app.demo.parts import PARTS, PATIENCE_S
from live_objects import MusterError, Profile, open_team


async def perform(role: str, home: str, invite: str, speed: float) -> None:
    profile = Profile(home)
    profile.name = role
    await profile.join_team(invite, timeout=PATIENCE_S)

    async def pause(seconds: float) -> None:
        await asyncio.sleep(seconds / speed)

    async def act() -> None:
        try:
            await PARTS[role](team, pause, lambda: print("opened", flush=True))
        except MusterError as error:  # the user is free to demote a teammate, or delete its things
            print(f"The sample teammate {role} gave up: {error}", file=sys.stderr)

    async with open_team(home) as team, asyncio.TaskGroup() as tasks:
        acting = tasks.create_task(act())
        while line := await asyncio.to_thread(sys.stdin.readline):
            team.impair(float(line))
        team.impair(0)
        acting.cancel()


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C reaches the demo, which ends this
    asyncio.run(perform(sys.argv[1], sys.argv[2], sys.argv[3], float(sys.argv[4])))
