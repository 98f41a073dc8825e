"""Members write in a diary, change their names, and trust "saved on 3 laptops"."""

from dataclasses import dataclass

from tests.live_objects.exercise.cells import cells_of
from tests.live_objects.exercise.readings import rows_of
from tests.live_objects.exercise.world import Deed
from tests.support.sampler import Sampler

_LAG_S = 3.0  # that a live sensor's rows are allowed, of the time that the laptops are awake
_SLACK_S = 1.0


@dataclass
class _Claim:
    index: int
    copies: int
    work: set[int]
    holders: set[int]
    """The teammates that may have it. One that is switched off shows at its next launch."""


class Records:
    def __init__(self, world, readings, cells):
        self.world, self._readings, self._cells = world, readings, cells
        self._lines, self._claims = {}, []
        self.steps = {self.write: 3, self.rename: 1, self.trust: 4}

    async def set_up(self, team):
        team.create(Sampler, "Diary")

    async def write(self):
        line = self.world.deed(index := self.world.somebody(), Deed)
        self._lines[line.n] = line
        (await self.world.crew[index].get("Diary")).lines.append(str(line.n))

    async def rename(self):
        index = self.world.somebody()
        self.world.rename(index, f"Name {self.world.deed(index).n}")

    async def trust(self):
        """Take a laptop at its word. Sometimes a teammate's power fails just then."""
        world, index = self.world, self.world.somebody()
        copies, now_s = world.crew[index].status().copies, world.awake_s()
        if copies < 2:
            return
        rows = [row for each in self._readings.stand.values() for row in each]
        deeds = [row for row in rows if now_s - row.awake_s > _LAG_S]
        deeds += [*self._lines.values(), *self._cells.written.values()]
        work = {deed.n for deed in deeds if deed.index == index} & await self._held(index)
        self._claims.append(claim := _Claim(index, copies, work, {*world.everybody} - {index}))
        for other in world.running:
            self._hold_against(claim, other, await self._held(other))
        if world.chance.random() < 0.15:
            await world.cut()

    async def launched(self, index):
        """What a laptop has as it opens is what was on its disk."""
        held = await self._held(index)
        for claim in self._claims:
            self._hold_against(claim, index, held)

    async def check(self):
        world = self.world
        for team in world.crew:
            records = {int(each.value): each for each in (await team.get("Diary")).lines}
            assert {n for n, line in self._lines.items() if line.kept} <= records.keys(), "lost"
            ahead_s = team.clock.now() - world.now()
            for n, record in records.items():
                line, author = self._lines[n], record.member
                assert author.id == world.ids[line.index], "another author"
                assert author.name in line.names, f"another name: {author.name} for {line}"
                error_s = record.time - ahead_s - line.time
                assert abs(error_s) < _SLACK_S + world.doubt_s, f"{error_s} s out: {line}"

    def _hold_against(self, claim, index, held):
        replaced = {self._cells.written[token].n for token in self._cells.done_with}
        if claim.work - held - replaced:
            claim.holders.discard(index)
        assert claim.copies <= 1 + len(claim.holders), f"too many copies: {claim}"

    async def _held(self, index):
        team = self.world.crew[index]
        lines = (int(record.value) for record in (await team.get("Diary")).lines)
        cells = (self._cells.written[token].n for token in cells_of(await team.get("Roll")))
        return {*lines, *cells, *await rows_of(team, "Stand")}
