"""Whole teams under random faults, on real sync, roster and storage code.

Each seed is two stories, and repeats exactly: the one here, of edits and removals, and one of the
plugins under wrong clocks, in `exercise`. For many: `python -m tests.live_objects.simulation FIRST
COUNT`. Every write is a unique token, so the checks can say just what was lost or leaked.
"""

import asyncio
import random
import sys
from contextlib import suppress
from functools import lru_cache

from nacl import bindings

from live_objects import NotAllowed, NotFound
from live_objects.testing import until
from tests.live_objects.exercise.story import run_exercise
from tests.support.power import cut_power
from tests.support.sampler import Sampler, crew_of, values
from transport.simulator import VirtualLoop

STEPS = 30


async def state_of(team):
    state = {}
    for info in (*team.objects(), *team.objects(trashed=True)):
        if info.type == "sampler":
            obj = await team.get(info.id)
            state[info.id] = (
                info.name,
                info.trashed,
                str(obj.text),
                dict(obj.cells),
                values(obj.lines),
            )
    return state


class Story:
    def __init__(self, crew, chance):
        self.crew, self.chance = crew, chance
        self.count = 0
        self.unsaved = {}  # member index -> tokens written since its last `saved`
        self.saved = {}
        self.secret_from = {}  # member -> tokens written by those who knew it was removed
        self.forbidden = set()  # tokens written by the removed once everybody knew
        self.ids = {index: team.me.id for index, team in crew._teams.items()}
        self.demoted = set()

    def running(self):
        return self.chance.choice(sorted(self.crew._teams))

    async def write(self, index=None):
        index = self.running() if index is None else index
        team, self.count = self.crew[index], self.count + 1
        token = f"<{self.count}>"
        team._membership.told_removed = False  # a removed member's program need not obey
        samplers = [info.id for info in team.objects() if info.type == "sampler"]
        kind = self.chance.randrange(8) if samplers else 0
        try:
            if kind == 0:
                team.create(Sampler, token)
            else:
                obj = await team.get(self.chance.choice(samplers))
                text = str(obj.text)
                places = [0, *(at + 1 for at, letter in enumerate(text) if letter == ">")]
                if kind < 4:
                    obj.text.insert(self.chance.choice(places), token)
                elif kind < 6:
                    obj.lines.append(token)
                else:
                    obj.cells.update({token: 1, "contested": token})
        except NotAllowed:
            return None
        self.unsaved.setdefault(index, set()).add(token)
        for member in team._membership.members.values():
            if member.removed:
                self.secret_from.setdefault(member.id, set()).add(token)
        return token

    async def save(self):
        index = self.running()
        await self.write(index)
        await self.crew[index].saved()
        self.saved.setdefault(index, set()).update(self.unsaved.pop(index, ()))
        if self.chance.random() < 0.3:
            await self.crash(index)

    async def crash(self, index=None):
        index = self.running() if index is None else index
        if len(self.crew) > 1:
            await cut_power(self.crew, index, self.chance.choice([None, self.chance.random(), 1]))
            self.unsaved.pop(index, None)

    async def restart(self):
        for index in sorted(self.ids.keys() - self.crew._teams.keys())[:1]:
            held = await self.tokens(await self.crew.start(index))
            assert self.saved.get(index, set()) <= held, "a restart lost saved work"

    async def split(self):
        members = sorted(self.ids)
        self.crew.partition(self.chance.sample(members, self.chance.randrange(1, len(members))))

    async def heal(self):
        self.crew.heal()

    async def trash(self):
        team = self.crew[self.running()]
        with suppress(NotAllowed):
            for info in [each for each in team.objects() if each.type == "sampler"][:1]:
                team.trash(info.id)

    async def change_roster(self):
        team, index = self.crew[self.running()], self.chance.choice(sorted(self.ids))
        with suppress(NotAllowed, NotFound):
            if self.chance.random() < 0.7:
                team.remove(self.ids[index])
            else:
                team.set_role(self.ids[index], "viewer")
                self.demoted.add(index)
            await team.saved()

    async def tokens(self, team):
        text = repr(await state_of(team))
        return {token for n in range(self.count + 1) if (token := f"<{n}>") in text}

    async def play(self):
        steps = {
            self.write: 10,
            self.save: 4,
            self.crash: 1,
            self.restart: 2,
            self.split: 2,
            self.heal: 1,
            self.trash: 0.3,
            self.change_roster: 1.5,
        }
        for step in self.chance.choices(list(steps), list(steps.values()), k=STEPS):
            await step()
            await asyncio.sleep(self.chance.choice([0, 0.001, 0.02, 0.1, 0.1, 0.1, 0.3, 1.5]))
        if self.chance.random() < 0.2:
            await asyncio.sleep(6)  # long enough for the two sides to give each other up
        self.crew.heal()
        while len(self.crew) < len(self.ids):
            await self.restart()

    async def check(self):
        crew = self.crew
        await crew.settle()
        members = [member for team in crew for member in team._membership.members.values()]
        removed = {
            index for index in self.ids for m in members if m.removed and m.id == self.ids[index]
        }
        inside = [index for index in sorted(self.ids) if index not in removed]
        # A removal that only the removed ever heard of binds nobody else.
        known = {m.id for i in inside for m in crew[i]._membership.members.values() if m.removed}
        for index in sorted(self.ids):
            token = await self.write(index)
            if token and self.ids[index] in known:
                self.forbidden.add(token)
        await asyncio.sleep(1.5 if removed else 0)
        await crew.settle()
        await until(lambda: all(crew[index].status().saved for index in inside))

        # A member made a viewer keeps to itself what it wrote before it heard.
        states = [await state_of(crew[index]) for index in inside if index not in self.demoted]
        assert all(state == states[0] for state in states), "replicas differ"
        owed = [self.saved.get(index, set()) for index in inside if index not in self.demoted]
        for index in inside:
            held = await self.tokens(crew[index])
            assert set().union(*owed) <= held, "saved work did not spread"
            assert not self.forbidden & held, "a removed member wrote"
        for index in sorted(removed):
            secrets = self.secret_from.get(self.ids[index], set())
            assert not secrets & await self.tokens(crew[index]), "a removed member read"


async def tell(seed):
    chance = random.Random(seed)
    size = chance.choice([3, 3, 4])
    clocks = {index: chance.choice([0, 420, -86400, -1.7e9]) for index in range(size)}
    async with crew_of(size, seed=seed, clock_offsets=clocks) as crew:
        crew[0].set_role(crew[1].me.id, "owner")
        crew[0].create(Sampler, "First")
        await crew.settle()
        for team in crew:
            await team.saved()
        crew._lan.loss = chance.choice([0, 0.05, 0.2])
        story = Story(crew, chance)
        await story.play()
        await story.check()
        return [team._peer.replica.holdings.digest(1) for team in crew]


def run_seed(seed):
    """Returns a fingerprint of all that happened."""
    with asyncio.Runner(loop_factory=VirtualLoop) as runner:
        return runner.run(tell(seed))


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    # All members check the same signatures. The functions are pure, so remembering is safe.
    for name in ("crypto_sign_open", "crypto_sign_ed25519_pk_to_curve25519"):
        setattr(bindings, name, lru_cache(4096)(getattr(bindings, name)))
    failed = 0
    for seed in range(first, first + count):
        try:
            run_seed(seed)
            run_exercise(seed)
        except Exception as error:
            failed += 1
            print(f"seed {seed}: {error!r:.200}", flush=True)
    print(f"{count - failed} passed, {failed} failed")
    sys.exit(bool(failed))
