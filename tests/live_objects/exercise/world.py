"""The laptops, the true time, and what befalls them."""

import asyncio
from collections import Counter, defaultdict
from dataclasses import dataclass

from tests.support.power import cut_power

_NOTICED_S = 12  # a running laptop has looked at its clock by then, and saved what it saw
_COMPARED_S = 12  # and two in reach have compared theirs
_ALIKE_S = 60  # two clocks that differ by less are taken to bear each other out


@dataclass(eq=False, kw_only=True)
class Deed:
    """Something that a member did."""

    index: int
    n: int
    time: float
    awake_s: float
    launch_s: float
    names: frozenset[str]
    """Its author's name: more than one if a power cut may have undone a change of name."""
    kept: bool = False
    """Whether it was saved. If not, a power cut may or may not have taken it."""


class World:
    def __init__(self, crew, chance):
        self.crew, self.chance, self.everybody = crew, chance, range(len(crew))
        self.ids = [team.me.id for team in crew]
        self.names = [frozenset([team.me.name]) for team in crew]
        self._saved_names = list(self.names)
        self.started_s = dict.fromkeys(self.everybody, 0.0)
        """When each running laptop was launched or last woke, by `awake_s`."""
        self.cuts, self.on_launch = Counter(), []
        self.doubt_s = 0.0
        """How far the times of two deeds may be out for good. See `_reboot`."""
        self._count, self._slept_s, self._small_steps_s = 0, 0.0, 0.0
        self._unsaved = defaultdict(list)
        self._unnoticed = defaultdict(list)  # steps that a laptop's disk may know nothing of
        self._unchecked = {}  # by how much each rebooted laptop may be wrong, until it is told
        self._lost_count = False
        self._met_s, self._launched_s = {}, dict(self.started_s)
        self.steps = {
            self.save: 3,
            self.cut: 1.5,
            self.quit: 1.5,
            self.launch: 4,
            self.split: 2,
            self.heal: 1.5,
            self.sleep: 1,
            self.step_clock: 2,
        }

    def awake_s(self):
        return asyncio.get_running_loop().time()

    def now(self):
        return self.awake_s() + self._slept_s

    @property
    def error_s(self):
        """How wrong a laptop may be just now, as it may have followed one that rebooted."""
        return self.doubt_s + sum(self._unchecked.values())

    @property
    def early_s(self):
        """How early a row may be trimmed, if rebooted laptops disagree only by a little."""
        return min(self.doubt_s, self._small_steps_s, _ALIKE_S)

    @property
    def running(self):
        return sorted(self.started_s)

    def somebody(self):
        return self.chance.choice(self.running)

    def deed(self, index, kind=Deed, **more):
        self._count += 1
        when = {"time": self.now(), "awake_s": self.awake_s(), "launch_s": self._launched_s[index]}
        deed = kind(index=index, n=self._count, names=self.names[index], **when, **more)
        self._unsaved[index].append(deed)
        return deed

    def rename(self, index, name):
        self.crew[index].rename_me(name)
        self._saved_names[index] |= self.names[index]
        self.names[index] = frozenset([name])

    async def save(self, index=None):
        index = self.somebody() if index is None else index
        await self.crew[index].saved()
        self._keep(index)

    async def cut(self, index=None):
        index = self.somebody() if index is None else index
        del self.started_s[index]
        await cut_power(self.crew, index, self.chance.choice([None, self.chance.random(), 1]))
        self.cuts[index] += 1
        self.names[index] |= self._saved_names[index]
        for deed in self._unsaved.pop(index, ()):
            deed.names |= self._saved_names[index]

    async def quit(self):
        del self.started_s[index := self.somebody()]
        await self.crew.stop(index)
        self._keep(index)
        self._unnoticed.pop(index, None)

    async def launch(self):
        if stopped := [index for index in self.everybody if index not in self.started_s]:
            index, rebooted = self.chance.choice(stopped), self.chance.random() < 0.5
            if self.chance.random() < 0.3:
                await self.step_clock(index)
            if rebooted:
                self._reboot(index)
            await self.crew.start(index, rebooted=rebooted)
            self.started_s[index] = self._launched_s[index] = self.awake_s()
            self._unnoticed[index] = [(self.awake_s(), s) for _, s in self._unnoticed[index]]
            for callback in self.on_launch:
                await callback(index)

    async def split(self):
        size = self.chance.randrange(1, len(self.everybody))
        self.crew.partition(self.chance.sample(self.everybody, size))
        self._met_s.clear()

    async def heal(self):
        self.crew.heal()

    async def sleep(self, seconds=None):
        seconds = seconds or self.chance.choice([5, 20, 100, 3600])
        self._slept_s += seconds
        self.started_s = dict.fromkeys(self.started_s, self.awake_s())
        await self.crew.suspend(seconds)

    async def step_clock(self, index=None):
        index = self.chance.choice(self.everybody) if index is None else index
        size_s = self.chance.choice([10, 600, 7200, 400 * 86400]) * self.chance.uniform(0.5, 1)
        self.crew.step_clock(index, self.chance.choice([-size_s, size_s]))
        self._unnoticed[index].append((self.awake_s(), size_s))
        if index in self._unchecked:  # for all that it can tell, its clock was wrong till now
            self._doubt(index, [size_s], for_good=self._lost_count)

    def tick(self):
        """Note what each laptop has had the time to learn of its clock."""
        now_s, met_s = self.awake_s(), {}
        for index in self.running:
            steps = self._unnoticed[index]
            steps[:] = [(at_s, size_s) for at_s, size_s in steps if now_s - at_s < _NOTICED_S]
            near = {peer.member.id for peer in self.crew[index].peers}
            witnesses = (each for each in self.running if each not in self._unchecked)
            if index in self._unchecked and any(self.ids[each] in near for each in witnesses):
                met_s[index] = self._met_s.get(index, now_s)
                if now_s - met_s[index] > _COMPARED_S:
                    del self._unchecked[index]
        self._met_s = met_s

    def _reboot(self, index):
        """Only its wall clock takes a laptop across a reboot, so a step just then goes unseen.

        A teammate that has kept count puts that right. But nobody can know the truth if all have
        rebooted, or which of two reboots in a row a step fell in. Times may then be out by the
        steps in question, and by no more.
        """
        unseen_s = [size_s for _, size_s in self._unnoticed.pop(index, ())]
        self._doubt(index, unseen_s, for_good=index in self._unchecked)

    def _doubt(self, index, unseen_s, *, for_good):
        self._unchecked[index] = self._unchecked.get(index, 0) + sum(unseen_s)
        self._small_steps_s += sum(each for each in unseen_s if each < _ALIKE_S)
        self._met_s.pop(index, None)
        if for_good or len(self._unchecked) == len(self.everybody):
            self.doubt_s = self.error_s
            self._lost_count = True
        elif len(self._unchecked) > 1:  # two that differ only by a little bear each other out
            self.doubt_s = max(self.doubt_s, min(self._small_steps_s, _ALIKE_S))

    def _keep(self, index):
        self._saved_names[index] = self.names[index]
        for deed in self._unsaved.pop(index, ()):
            deed.kept = True
