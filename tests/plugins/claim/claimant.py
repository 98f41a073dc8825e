"""A real peer that evaluates each line of its input, and prints the result as JSON."""

import ast
import asyncio
import inspect
import json
import subprocess
import sys
from pathlib import Path

from live_objects import MusterError, Profile, open_team
from live_objects.testing import until


class Claimant:
    """The other end: starts this file on a `Laptop`, and talks to it."""

    def __init__(self, laptop):
        self._process = laptop.script(
            __file__, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1
        )

    def tell(self, line):
        print(line, file=self._process.stdin)

    def hear(self):
        return json.loads(self._process.stdout.readline())

    def __call__(self, line):
        self.tell(line)
        return self.hear()


async def found_team(homes):
    """A team of these profiles, named "Member 0" and so on, with a list of claims."""
    profiles = [Profile(Path(home)) for home in homes]
    for index, profile in enumerate(profiles):
        profile.settings["name"] = f"Member {index}"
    await profiles[0].create_team("Crew")
    async with open_team(home=homes[0]) as team:
        team.create("claim", "Tasks")
        invite = await team.invite()
        for profile in profiles[1:]:
            await profile.join_team(invite)


async def main():
    async with open_team(home=sys.argv[1]) as team:
        names = {
            "team": team,
            "claims": await team.get("Tasks", timeout=60),
            "until": until,
        }
        while line := await asyncio.to_thread(sys.stdin.readline):
            try:
                code = compile(line, "input", "eval", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
                result = eval(code, names)
                result = await result if inspect.isawaitable(result) else result
            except MusterError as error:
                result = type(error).__name__
            print(json.dumps(result, default=str), flush=True)


if __name__ == "__main__":
    asyncio.run(main())
