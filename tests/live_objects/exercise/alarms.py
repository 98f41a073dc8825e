"""A limit on the tank, a deadline for a beacon, and people who sometimes acknowledge."""

import re
from dataclasses import dataclass
from itertools import pairwise

from tests.live_objects.exercise.readings import HOT, Row, rows_of
from tests.live_objects.exercise.world import Deed

SILENT_S = 30
_SLACK_S = 1.0
_CATCHING_UP_S = 12  # after a launch or a sleep, before a deadline that has passed must be told


@dataclass(eq=False, kw_only=True)
class Answer(Deed):
    alert: str
    source: str
    rows: frozenset[int]
    """Those that the alert told of at the time."""


def rows_in(alert):
    words = " ".join([alert.text, *alert.later_words])
    return frozenset(int(value) - HOT for value in re.findall(r"heat is (\d+) °C", words))


class Alarms:
    def __init__(self, world, readings):
        self.world, self.chance, self._tank = world, world.chance, readings.tank
        self._beacon, self._beats, self._beating = world.somebody(), {}, True
        self._answers = []
        self._heard_s = {}  # when each launch last got a beat, which it needs time to weigh
        self.steps = {self.acknowledge: 3, self.switch_beacon: 1, self.listen: 3}

    async def set_up(self, team):
        hot, quiet = team.create("rule", "Hot"), team.create("rule", "Quiet")
        await hot.when_above(await team.get("Tank"), "heat", 80)
        await quiet.when_silent(team.create("feed", "Beacon"), SILENT_S)
        await hot.alert()
        await quiet.alert()
        self._hot, self._quiet = hot.id, quiet.id
        self._set_at = self.world.now()

    async def tick(self):
        index = self._beacon
        if self._beating and index in self.world.running and self.chance.random() < 0.3:
            row = self.world.deed(index, Row)
            self._beats[row.n] = row
            (await self.world.crew[index].get("Beacon")).append({"n": row.n})

    async def switch_beacon(self):
        self._beating = not self._beating

    async def acknowledge(self):
        team = self.world.crew[index := self.world.somebody()]
        alerts = await team.get("Alerts")
        if waiting := [each for each in alerts.inbox if team.me not in each.acknowledged]:
            alerts.acknowledge(alert := self.chance.choice(waiting))
            told = {"alert": alert.id, "source": alert.source, "rows": rows_in(alert)}
            self._answers.append(self.world.deed(index, Answer, **told))

    async def listen(self):
        world = self.world
        for index in world.running:
            since_s = max(world.started_s[index], self._heard_s[team := world.crew[index]])
            if world.awake_s() - since_s > _CATCHING_UP_S:
                await self._check_deadline(team)

    async def launched(self, index):
        def hear(_records=None):
            self._heard_s[team] = self.world.awake_s()

        (await (team := self.world.crew[index]).get("Beacon")).samples.subscribe(hear)
        hear()

    async def check(self):
        answered = {n for answer in self._answers for n in answer.rows}
        for team in self.world.crew:
            alerts = await team.get("Alerts")
            standing = [each for each in alerts.inbox if not each.answered]
            told = {n for alert in standing for n in rows_in(alert)}
            for row in self._excursions(surely=True):
                assert row.n in told | answered, f"no alarm stands for {row}"
            assert not standing or team.notices, "an alarm has no banner"
            self._check_answers(alerts)
            self._check_none_is_false(
                alerts, await team.get("Quiet"), await rows_of(team, "Beacon")
            )
            await self._check_deadline(team)

    def _excursions(self, *, surely):
        """The rows that surely or maybe began one, given that power cuts may have taken some.

        A laptop that was away until all rows of a publisher's last launch were trimmed cannot know
        that it missed any. So an excursion that goes on into a new launch may be told again.
        """
        for rows in self._tank.values():
            before = {False}  # whether the last row that exists was hot
            for last, row in pairwise([*rows[:1], *rows]):
                if not surely and last.launch_s != row.launch_s:
                    before.add(False)
                if row.hot and ((row.kept and True not in before) if surely else False in before):
                    yield row
                before = {row.hot} if row.kept else {row.hot, *before}

    def _check_answers(self, alerts):
        for answer in self._answers:
            alert = alerts.find(answer.alert)
            if answer.kept and answer.source == self._hot and rows_in(alert) == answer.rows:
                assert alert.answered, f"an acknowledgement was lost: {answer}"

    def _check_none_is_false(self, alerts, quiet, heard):
        told = {n for alert in alerts.alerts for n in rows_in(alert)}
        false = told - {row.n for row in self._excursions(surely=False)}
        assert not false, f"an alarm for what began no excursion: {false}"
        times = [self._set_at, *(self._beats[n].time for n in sorted(heard))]
        gaps_s = [b - a for a, b in zip(times, [*times[1:], self.world.now()], strict=True)]
        silences = sum(each > SILENT_S - _SLACK_S - self.world.doubt_s for each in gaps_s)
        matches = [each for each in quiet.matches if not each.withdrawn]
        assert len(matches) <= silences, f"{len(matches)} alarms for {silences} silences"

    async def _check_deadline(self, team):
        """If the last beat that a laptop has is too old, it has an alarm for that silence."""
        world, heard = self.world, await rows_of(team, "Beacon")
        due = (self._beats[max(heard)].time if heard else self._set_at) + SILENT_S
        if world.now() < due + world.error_s + _CATCHING_UP_S:
            return
        early = due - world.error_s - _SLACK_S
        if not any(each.source == self._quiet and each.time > early for each in self._answers):
            inbox = (await team.get("Alerts")).inbox
            standing = [each for each in inbox if each.source == self._quiet and not each.answered]
            assert standing, f"no alarm stands for the silence at {due}"
        matches = (await team.get("Quiet")).matches
        ahead_s = team.clock.now() - world.now()
        found = [each.time - ahead_s for each in matches if not each.withdrawn]
        assert any(time > early for time in found), f"no alarm stands for the silence at {due}"
