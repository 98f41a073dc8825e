"""Decodes 30 live frames, and prints their size and how many differ: watch_video.py HOME NAME."""

import asyncio
import sys
from contextlib import aclosing

from live_objects import open_team


async def watch(home, name):
    async with open_team(home) as team:
        video = await team.get(name, timeout=100)
        pictures = set()
        async with aclosing(video.read("frames")) as frames:
            async for frame in frames:
                pictures.add(hash(bytes(frame.rgb32)))
                if len(pictures) == 30:
                    print(frame.width, frame.height, len(pictures))
                    return


if __name__ == "__main__":
    asyncio.run(watch(*sys.argv[1:]))
