"""A member that runs the Python that it is sent, and replies with `answer` as JSON.

python puppet.py HOME SECONDS_FAST
"""

import ast
import asyncio
import inspect
import json
import sys
import time
from types import SimpleNamespace


def set_clock(fast_s):
    """Before Muster is imported. The kernel's stamps on packets cannot be moved, so stay true."""
    true = SimpleNamespace(**vars(time))
    time.time = lambda: true.time() + fast_s
    from transport.sockets import udp

    udp.time = true


async def main(home):
    from live_objects import Series, open_team
    from live_objects.testing import until

    replies, sys.stdout = sys.stdout, sys.stderr
    async with open_team(home) as team:
        names = {"team": team, "Series": Series, "until": until}
        while line := await asyncio.to_thread(sys.stdin.readline):
            code = compile(json.loads(line), "script", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
            if inspect.iscoroutine(running := eval(code, names)):
                await running
            print(json.dumps(names.pop("answer", None)), file=replies, flush=True)


if __name__ == "__main__":
    set_clock(float(sys.argv[2]))
    asyncio.run(main(sys.argv[1]))
