"""Types an editing trace into a new document: replay_trace.py HOME TRACE NAME."""

import asyncio
import gzip
import json
import sys

from live_objects import open_team


async def replay(home, trace, name):
    with gzip.open(trace) as file:
        transactions = json.load(file)["txns"]
    async with open_team(home) as team:
        await team.synced()
        document = team.create("document", name)
        for number, transaction in enumerate(transactions):
            for position, deleted, inserted, *_ in transaction["patches"]:
                document.delete(position, deleted)
                document.insert(position, inserted)
            if number % 10 == 0:  # thousands of entries, so that loss has something to hit
                await asyncio.sleep(0.001)


if __name__ == "__main__":
    asyncio.run(replay(*sys.argv[1:]))
