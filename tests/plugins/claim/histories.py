"""Seeded histories of claims under crashes and partitions, each checked for linearizability.

    python -m tests.plugins.claim.histories FIRST COUNT [--whole] [--takeovers] [--plant BUG]

With takeovers, two members may each be told that they won, so only convergence is checked.
"""

import argparse
import asyncio
import sys
from collections import Counter
from contextlib import nullcontext
from itertools import count
from math import inf
from unittest.mock import patch

from live_objects import NoMajority, Undecided
from live_objects._consensus import paxos
from live_objects._consensus.records import NEW_VOTERS, Accept, Vote
from tests.plugins.claim.bare_world import BareWorld
from tests.plugins.claim.checker import Call, is_linearizable
from tests.plugins.claim.whole_world import WholeWorld
from transport.simulator import VirtualLoop

STEPS = 50
ITEMS = ("drone", "radio")
_cast = paxos.cast


def _accept_any_ballot(ledger, proposal, floor):
    if isinstance(proposal, Accept) and proposal.slot in ledger.votes:
        ledger = type(ledger)(ledger.floor, {**ledger.votes, proposal.slot: Vote()})
    return _cast(ledger, proposal, floor)


BUGS = {
    "ignore-accepted": lambda: patch.object(paxos.Poll, "bound_to", lambda self, own: own),
    "break-promise": lambda: patch.object(paxos, "cast", _accept_any_ballot),
    "copy-keeps-vote": lambda: patch.object(BareWorld, "token_for_copy", lambda _, d: d.token),
}


class NotLinearizable(AssertionError):
    pass


class Story:
    def __init__(self, world):
        self.world, self.chance = world, world.chance
        self.calls, self.tally, self._instants = [], Counter(), count()

    async def ask(self):
        for process in self.chance.choices(self.world.running, k=self.chance.randint(1, 3)):
            item = self.chance.choice(ITEMS)
            verb = "release" if process.holder(item) == process.member else "take"
            if verb == "take" and self.chance.random() < 0.1:
                verb = "release"
            process.spawn(self._call(process, verb, item))

    async def _call(self, process, verb, item):
        meant = "free" if verb == "release" and process.member == self.world.owner else verb
        self.calls.append(call := Call(process.member, meant, item, next(self._instants)))
        try:
            call.holder = await process.request(verb, item)
            call.ended = next(self._instants)
        except NoMajority:  # it promises to have had no effect, so the history must fit without it
            self.calls.remove(call)
            self.tally["refused"] += 1
        except Undecided:
            pass

    async def play(self, takeovers):
        world = self.world
        steps = {self.ask: 20, world.crash: 2, world.restart: 4, world.split: 2, world.heal: 4}
        steps |= {**world.faults, world.take_over: takeovers}
        for step in self.chance.choices(list(steps), list(steps.values()), k=STEPS):
            await step()
            await asyncio.sleep(self.chance.choice([0, 0.003, 0.02, 0.05, 0.1, 0.3, 1]))
        await world.mend()

    async def finish(self):
        """Once all are back, a claim must go through, and all must come to hold one order."""
        world = self.world
        await world.level()
        for process in self.chance.sample(world.running, len(world.running)) * 2:
            await self._call(process, "take", "last")
            if process.holder("last"):
                break
        else:
            raise AssertionError("no claim goes through, though everybody is back")
        for _ in range(20):
            await world.level()
            if all(world.steps(each) == world.steps(process) for each in world.running):
                break
            await asyncio.sleep(1)
        else:
            raise AssertionError("peers hold different orders")
        for item in ITEMS:
            self.calls.append(
                Call("", "look", item, *[next(self._instants)] * 2, process.holder(item))
            )
        self.tally["changes of voters"] += sum(
            getattr(step, "part", None) == NEW_VOTERS for step in world.steps(process)
        )
        self.tally.update("unknown" if call.ended == inf else "answered" for call in self.calls)


async def _tell(seed, whole, takeovers):
    async with (WholeWorld if whole else BareWorld)(seed) as world:
        story = Story(world)
        await story.play(takeovers)
        await story.finish()
    if not takeovers and not is_linearizable(story.calls):
        raise NotLinearizable(f"seed {seed}")
    assert all(len(each) == 1 for each in world.decisions.values()), "two commands in one slot"
    return story.tally


def run_seed(seed, *, whole=False, takeovers=False, bug=None):
    with BUGS[bug]() if bug else nullcontext(), asyncio.Runner(loop_factory=VirtualLoop) as runner:
        return runner.run(_tell(seed, whole, takeovers))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", type=int)
    parser.add_argument("count", type=int)
    parser.add_argument("--whole", action="store_true", help="whole teams, not councils alone")
    parser.add_argument("--takeovers", action="store_true")
    parser.add_argument("--plant", choices=BUGS)
    given, tally, failed = parser.parse_args(), Counter(), 0
    for seed in range(given.first, given.first + given.count):
        try:
            tally += run_seed(seed, whole=given.whole, takeovers=given.takeovers, bug=given.plant)
        except Exception as error:
            failed += 1
            print(f"seed {seed}: {error!r:.200}", flush=True)
    print(f"{given.count - failed} passed, {failed} failed; {dict(tally)}")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
