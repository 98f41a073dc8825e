"""What the session log costs a busy peer: the same work with it, and with it patched out.

Every edit is an entry of its own, which is the worst case: one action and one delivery to log for
each. Rounds alternate, and processor time is compared, so that a noisy machine affects both alike.
"""

import asyncio
import statistics
import time
from contextlib import ExitStack
from unittest.mock import patch

from live_objects import Text
from live_objects._sync.session_log import SessionLog
from live_objects.testing import SimulatedTeam

ROUNDS = 7


def measure(edits):
    costs = []
    for _ in range(ROUNDS):
        with_log, without = (asyncio.run(_type(edits, logged)) for logged in (True, False))
        costs.append(1 - without / with_log)
    return {f"two peers, {edits:,} single keystrokes": statistics.median(costs)}


async def _type(edits, logged):
    with ExitStack() as patches:
        if not logged:
            for owner, name in (
                (SessionLog, "_delivered"),
                (SessionLog, "write"),
                (Text, "_finish"),
            ):
                patches.enter_context(patch.object(owner, name, _unlogged(getattr(owner, name))))
        async with SimulatedTeam(size=2) as crew:
            document = crew[0].create("document", "Plan")
            await crew.settle()
            copy = await crew[1].get("Plan")
            start = time.process_time()
            for position in range(edits):
                document.insert(position, "x")
                crew[0]._peer.replica.flush()  # or keys this quick would share entries
                await asyncio.sleep(0)
            for team in crew:
                await team.synced()
            spent = time.process_time() - start
            assert len(copy.text) == edits
    return spent


def _unlogged(method):
    def edit_without_tally(text, *arguments):
        method(text, *arguments)
        text._binding.tallies.clear()

    return edit_without_tally if method.__name__ == "_finish" else lambda *_: None
