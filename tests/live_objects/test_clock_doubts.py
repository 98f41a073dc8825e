"""The team's clock where nobody has kept count: after a night switched off, or an upgrade."""

import asyncio

import pytest

from live_objects._time import clock
from tests.live_objects.test_clock import DAY, HOUR, Logbook, crew_of, kept, spread, trim, write


def ages(log):
    return [record.age_s for record in log]


async def switch_off(crew, seconds):
    for index in range(len(crew)):
        await crew.stop(index)
    await crew.suspend(seconds)


@pytest.mark.parametrize("wrong_s", [8 * HOUR, -5 * HOUR, -DAY, -20_000 * DAY])
@pytest.mark.parametrize(
    "index",
    [pytest.param(index, marks=crew_of(size)) for size, index in ((1, 0), (2, 0), (2, 1), (3, 0))],
)
async def test_a_clock_put_right_after_booting_wrong_leaves_every_time_true(crew, index, wrong_s):
    size, (book, *_) = len(crew), await crew.create(Logbook)
    await write(crew, book, "yesterday")
    written = book.samples.now()
    await switch_off(crew, DAY)
    crew.step_clock(index, wrong_s)
    for each in range(size):
        await crew.start(each, rebooted=True)
    await write(crew, await crew[index].get("Logbook"), "today")
    await asyncio.sleep(30)
    crew.step_clock(index, -wrong_s)
    await asyncio.sleep(30)
    for team in crew:
        times = [record.time - written for record in (await team.get("Logbook")).samples]
        assert times == pytest.approx([0, DAY], abs=2)
        assert team.clock.now() == pytest.approx(team.clock.wall_s(), abs=1)


@crew_of(1)
async def test_a_wrong_step_after_a_reboot_trims_nothing_young(crew):
    (book,) = await crew.create(Logbook)
    await write(crew, book, "before")
    await switch_off(crew, 60)
    book = await (await crew.start(0, rebooted=True)).get("Logbook")
    await write(crew, book, "after")
    crew.step_clock(0, DAY)
    await trim(crew, book, HOUR)
    assert kept(book) == ["before", "after"]


@crew_of(2)
async def test_what_was_written_between_two_wrong_boots_is_not_taken_for_old(crew):
    ours, _ = await crew.create(Logbook)
    crew.partition([0], [1])
    for value in ("first", "second"):
        await crew.stop(1)
        crew.step_clock(1, DAY)
        (await (await crew.start(1, rebooted=True)).get("Logbook")).samples.append(value)
    crew.heal()
    await crew.settle()
    await asyncio.sleep(60)
    await trim(crew, ours, HOUR)
    assert ages(ours.samples) == pytest.approx([60, 60], abs=10)


@pytest.fixture
def upgrade(monkeypatch):
    """Until it is called, laptops keep no memory of the time and write no offsets."""
    monkeypatch.setattr(clock.Timekeeper, "remember", lambda *_, **__: None)
    monkeypatch.setattr(clock.Timekeeper, "_weigh", lambda *_: None)
    return monkeypatch.undo


@pytest.mark.parametrize("index", [0, 1])
@crew_of(2)
async def test_a_clock_that_is_wrong_at_an_upgrade_moves_no_older_stamp(upgrade, crew, index):
    for book in await crew.create(Logbook):
        await write(crew, book, "old")
    await switch_off(crew, 3 * DAY)
    upgrade()
    crew.step_clock(index, 2 * HOUR)
    books = [await (await crew.start(each)).get("Logbook") for each in (0, 1)]
    await asyncio.sleep(30)
    crew.step_clock(index, -2 * HOUR)
    await asyncio.sleep(30)
    assert [age for book in books for age in ages(book.samples)] == pytest.approx(
        [3 * DAY + 60] * 4, abs=2
    )


@pytest.mark.parametrize("trimmer", [0, 1])
@crew_of(2, clock_offsets={1: -DAY})
async def test_what_a_slow_clock_stamped_before_an_upgrade_is_not_trimmed_young(
    upgrade, crew, trimmer
):
    await write(crew, (await crew.create(Logbook))[1], "young")
    await switch_off(crew, 1)
    upgrade()
    books = [await (await crew.start(each)).get("Logbook") for each in (0, 1)]
    await asyncio.sleep(60)
    await trim(crew, books[trimmer], HOUR)
    assert kept(books[0]) == ["young"]
    await crew.suspend(HOUR)
    await trim(crew, books[trimmer], HOUR)
    assert kept(books[0]) == []


@crew_of(2)
async def test_drift_is_corrected_without_telling_anybody_to_start_over(crew):
    told, host = [], crew[1]._peer.host
    for team in crew:
        team.clock.subscribe(lambda: told.append(True))
    steady_s = host.steady_s
    object.__setattr__(host, "steady_s", lambda: steady_s() + 0.1)
    crew.step_clock(1, 0.1)
    assert spread(crew) > 0.09
    await asyncio.sleep(30)
    assert spread(crew) < 0.03
    assert not told


@crew_of(1)
async def test_two_processes_on_one_laptop_mend_its_stamps_once(crew):
    await crew.create(Logbook)
    await switch_off(crew, DAY)
    crew.step_clock(0, HOUR)
    window = await crew.start(0, rebooted=True)
    script = await crew._profiles[0]._open(None)
    (book := await window.get("Logbook")).lines.append("today")
    await asyncio.sleep(30)
    crew.step_clock(0, -HOUR)
    window.clock.now()
    await asyncio.sleep(30)
    assert ages(book.lines) == pytest.approx([60], abs=1)
    assert script.clock.now() == pytest.approx(window.clock.wall_s(), abs=1)
    await script.close()


@crew_of(3)
async def test_two_clocks_that_both_booted_in_the_past_do_not_bear_each_other_out(crew):
    await crew.create(Logbook)
    crew.partition([0, 1], [2])
    for index in (0, 1):
        await crew.stop(index)
        crew.step_clock(index, -DAY)
    await crew.suspend(HOUR)
    for index in (0, 1):
        await (await crew.start(index, rebooted=True)).synced()
    (await crew[0].get("Logbook")).lines.append("today")
    book = await crew[2].get("Logbook")
    book.lines.append("at the same moment")
    crew.heal()
    await asyncio.sleep(60)
    assert ages(book.lines) == pytest.approx([60, 60], abs=1)
