"""Sensors on every laptop: a dated feed with a retention, an elapsed one, and a formula on that."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from tests.live_objects.exercise.world import Deed

RETENTION_S = 40
HOT = 1000  # a row over the limit reads this much more than its number
_SLACK_S = 1.0
_SHIFT = 10_000  # the formula gives the first number in its window, and then the row's own


@dataclass(eq=False, kw_only=True)
class Row(Deed):
    device: str = ""
    unit: str = ""
    run: int = 0
    elapsed: int = 0
    hot: bool = False


class Shown(NamedTuple):
    time: float
    sender: tuple[str, str]
    run: str
    unit: str
    name: str


async def rows_of(team, feed):
    """What a laptop shows of each row, by the row's number."""
    shown = {}
    async for series in (await team.get(feed)).series():
        source, unit = series.provenance, series.units.get("n", "")
        for time, n in zip(series.time.tolist(), series.columns["n"].tolist(), strict=True):
            assert n not in shown, f"row {n} is doubled"
            shown[int(n)] = Shown(time, source.sender, source.run, unit, series.origin.member.name)
    return shown


class Readings:
    def __init__(self, world):
        self.world, self.chance = world, world.chance
        self.tank, self.stand = defaultdict(list), defaultdict(list)  # by member and device
        self._cuts, self._held = {}, {}
        self.steps = {self.measure: 3, self.look: 4}

    async def set_up(self, team):
        team.create("feed", "Tank").retention_s = RETENTION_S
        stand = team.create("feed", "Stand")
        await team.create("derived", "First").define(f"min(n, 1h) * {_SHIFT} + n", stand)

    async def tick(self):
        for index in self.world.running:
            if self.chance.random() < 0.5:
                await self.measure(index)

    async def measure(self, index=None):
        index = self.world.somebody() if index is None else index
        device, unit = self.chance.choice(["", "", "B"]), self.chance.choice(["cm", "cm", "in"])
        dated = self.chance.random() < 0.65
        await (self._fill(index, device, unit) if dated else self._fire(index, device))

    async def _fill(self, index, device, unit):
        rows = self.tank[index, device]
        hot = self.chance.random() < (0.5 if rows and rows[-1].hot else 0.2)
        # A limit matches at most once a second, and these go in and out no faster.
        if not rows or self.world.now() - rows[-1].time > 0.6:
            rows.append(row := self.world.deed(index, Row, device=device, unit=unit, hot=hot))
            values = {f"n ({unit})": row.n, "heat (°C)": HOT + row.n if hot else 20}
            (await self.world.crew[index].get("Tank")).append(values, device=device)

    async def _fire(self, index, device):
        """A test stand's count goes on while Muster is restarted, but not through a power cut."""
        rows, cuts = self.stand[index, device], self.world.cuts[index]
        run, elapsed = (rows[-1].run, rows[-1].elapsed + 1) if rows else (0, 0)
        if self._cuts.get((index, device)) != cuts or (elapsed > 1 and self.chance.random() < 0.2):
            run, elapsed, self._cuts[index, device] = run + 1, 0, cuts
        rows.append(row := self.world.deed(index, Row, device=device, run=run, elapsed=elapsed))
        feed = await self.world.crew[index].get("Stand")
        feed.append({"n": row.n}, time=elapsed, relative=True, device=device)

    async def look(self, index=None):
        """A laptop still has the young rows that it saved, or has shown since its launch."""
        index = self.world.somebody() if index is None else index
        team = self.world.crew[index]
        shown, (launch, before) = await rows_of(team, "Tank"), self._held.get(index, (None, ()))
        self._held[index] = team, shown
        for row in self._young():
            if (row.kept and row.index == index) or (launch is team and row.n in before):
                assert row.n in shown, f"a young row was lost: {row}"

    async def check(self):
        tank, stand = _by_number(self.tank), _by_number(self.stand)
        views = []
        for team in self.world.crew:
            dated, elapsed = await rows_of(team, "Tank"), await rows_of(team, "Stand")
            lost = [row for row in self._young() if row.kept and row.n not in dated]
            assert not lost, f"a young row was lost: {lost[0]}"
            assert {n for n in stand if stand[n].kept} <= elapsed.keys(), "a row was lost"
            for n, shown in (dated | elapsed).items():
                row = tank.get(n) or stand[n]
                assert shown.sender == (self.world.ids[row.index], row.device), "another sender"
                assert shown.unit == row.unit, f"another unit: {row}"
                assert shown.name in row.names, f"another name: {shown.name} for {row}"
            self._check_times(team, tank, dated)
            self._check_runs(stand, elapsed)
            views.append((elapsed, await self._derived(team, stand, elapsed)))
        assert all(view == views[0] for view in views), "laptops show different rows"

    async def check_old_rows_go(self):
        world = self.world
        await world.sleep(RETENTION_S + 2 * world.doubt_s + _SLACK_S)
        await self._fill(index := world.somebody(), "last", "cm")
        await world.crew[index].synced()
        await world.crew.settle()
        for team in world.crew:
            await team.saved()
            left = list(await rows_of(team, "Tank"))
            assert left == [self.tank[index, "last"][0].n], f"old rows stayed: {left}"

    def _young(self):
        since = self.world.now() - RETENTION_S + self.world.early_s + _SLACK_S
        return [row for rows in self.tank.values() for row in rows if row.time > since]

    def _check_times(self, team, rows, shown):
        ahead_s = team.clock.now() - self.world.now()
        for n, each in shown.items():
            error_s = each.time - ahead_s - rows[n].time
            assert abs(error_s) < _SLACK_S + self.world.doubt_s, f"{error_s} s out: {rows[n]}"

    def _check_runs(self, rows, shown):
        pairs = {(_run_of(rows[n]), (each.sender, each.run)) for n, each in shown.items()}
        assert len(pairs) == len({said for _, said in pairs}), "two runs were joined"
        assert len(pairs) == len({true for true, _ in pairs}), "a run was split"
        assert all(each.time == rows[n].elapsed for n, each in shown.items()), "a time moved"

    async def _derived(self, team, rows, shown):
        firsts, found, streams = {}, {}, defaultdict(set)
        for n in sorted(shown):
            firsts.setdefault(_run_of(rows[n]), n)
        async for series in (await team.get("First")).series():
            stream = series.provenance.device, series.provenance.run
            for value in series.columns["value"].tolist():
                first, n = divmod(int(value), _SHIFT)
                streams[stream].add(run := _run_of(rows[n]))
                assert _run_of(rows[first]) == run, "a formula joined senders or runs"
                assert first == firsts[run], f"a formula left rows out of its window: {rows[n]}"
                found[n] = stream
        assert found.keys() == shown.keys(), "a formula left rows out"
        assert all(len(runs) == 1 for runs in streams.values()), "a formula joined senders or runs"
        return found


def _run_of(row):
    return row.index, row.device, row.run


def _by_number(senders):
    return {row.n: row for rows in senders.values() for row in rows}
