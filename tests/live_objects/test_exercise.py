"""The plugins under wrong clocks, for a few seeds, and bugs that the checks must notice."""

from dataclasses import replace

import pytest

from live_objects._roster.membership import Membership
from live_objects._sync.receipts import Receipts
from live_objects._time.clock import Timekeeper
from plugins.alert.ledger import Alert
from plugins.alert.model import Alerts
from plugins.feed.model import Feed
from plugins.feed.runs import RunTracker
from plugins.feed.stored import Stored
from plugins.rule import joining
from plugins.rule.timer import DeadlineTimer
from plugins.rule.watchers.limit import LimitWatcher
from plugins.table.model import Table
from tests.live_objects.exercise.story import run_exercise


@pytest.mark.parametrize("seed", range(6))
def test_readings_alarms_cells_and_records_stay_true(seed):
    run_exercise(seed)


def test_a_seed_repeats_exactly():
    assert run_exercise(1) == run_exercise(1)


def by_raw_clocks(self, age_s):
    return lambda _writer, _lamport, stamp: stamp < self.host.wall_s() - age_s


async def do_nothing(*_):
    pass


def forget_the_device(self, *given, series=Stored.series):
    for each in series(self, *given):
        yield replace(each, provenance=replace(each.provenance, device=""))


def forget_the_unit(self, *given, series=Stored.series):
    for each in series(self, *given):
        yield replace(each, units={**each.units, "n": "cm"} if "n" in each.units else each.units)


def share_one_window(held, key, value, remember=joining.remember):
    return remember(held, key, next(iter(held.values()), value) if callable(value) else value)


def hide_behind_an_answer(self, log, sent, *more, write=Alerts._write):
    if not any(each.answered and each.source == sent.source for each in self.alerts):
        write(self, log, sent, *more)


def lapse(self):
    return max(0, 60 - self.age_s)


async def miss_what_is_overdue(self, due):
    return due is not None and 0 <= self._clock.now() - due < 1


async def miss_every_third(self, series, *more, scan=LimitWatcher._scan):
    if series.columns["n"][0] % 3:
        await scan(self, series, *more)


@pytest.mark.parametrize(
    ("owner", "name", "bug", "symptom"),
    [
        (Timekeeper, "older_than", by_raw_clocks, "young row was lost"),
        (Feed, "_trim", do_nothing, "old rows stayed"),
        (Timekeeper, "_notice_step", lambda *_: None, "s out"),
        (Stored, "series", forget_the_device, "another sender"),
        (Stored, "series", forget_the_unit, "another unit"),
        (RunTracker, "restarts", lambda *_, **__: [], "runs were joined"),
        (joining, "remember", share_one_window, "formula joined"),
        (LimitWatcher, "_scan", miss_every_third, "no alarm stands for Row"),
        (Alert, "left_s", property(lapse), "no alarm stands for Row"),
        (Alerts, "_write", hide_behind_an_answer, "no alarm stands for Row"),
        (DeadlineTimer, "has_passed", miss_what_is_overdue, "no alarm stands for the silence"),
        (Table, "_hidden_ids", lambda self: self._removed, "cell was lost"),
        (Table, "rivals", lambda *_: [], "cell was lost"),
        (Membership, "author", lambda self, member, _: self.member(member), "another name"),
        (Receipts, "_has_it_all", lambda *_: True, "too many copies"),
    ],
)
def test_the_exercise_notices_a_planted_bug(monkeypatch, owner, name, bug, symptom):
    monkeypatch.setattr(owner, name, bug)
    for seed in range(30):
        try:
            run_exercise(seed)
        except AssertionError as error:
            if symptom in str(error):
                return
    pytest.fail("no seed noticed")
