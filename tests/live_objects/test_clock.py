import asyncio

import pytest

from live_objects import LiveObject, Log, Plugin
from live_objects.testing import until
from tests.support.power import cut_power

HOUR, DAY = 3600, 86400


class Logbook(LiveObject, type="logbook"):
    lines = Log(str)
    samples = Log(str, bulky=True)


def crew_of(size, **more):
    return pytest.mark.crew(size=size, plugins=[Plugin(types=[Logbook])], **more)


def spread(crew):
    times = [team.clock.now() for team in crew]
    return max(times) - min(times)


def kept(book):
    return [record.value for record in book.samples]


async def write(crew, book, value):
    book.samples.append(value)
    await crew.settle()


async def trim(crew, book, keep_s):
    await book.samples.trim(book.samples.now() - keep_s)
    await crew.settle()
    for team in crew:
        await team.saved()


@pytest.mark.parametrize(
    "right",
    [
        pytest.param(0, marks=crew_of(3, clock_offsets={2: 2 * HOUR})),
        pytest.param(0, marks=crew_of(3, clock_offsets={1: -DAY, 2: 40})),
        pytest.param(1, marks=crew_of(3, clock_offsets={0: 400 * DAY})),
    ],
)
async def test_all_agree_on_the_time_that_most_clocks_tell(crew, right):
    books = await crew.create(Logbook)
    await asyncio.sleep(1)
    assert spread(crew) < 0.05
    assert crew[0].clock.now() == pytest.approx(crew[right].clock.wall_s(), abs=1)

    for book in books:
        book.lines.append("here")
    await asyncio.sleep(100)
    late = await (await crew.join()).get("Logbook", timeout=10)
    await crew.settle()
    ages = [record.age_s for book in (*books, late) for record in book.lines]
    assert ages == pytest.approx([ages[0]] * 12, abs=0.1)
    assert 100 <= ages[0] < 110


@crew_of(3)
async def test_a_clock_that_steps_changes_no_time(crew):
    ours, theirs, _ = await crew.create(Logbook)
    began = crew[0].clock.now()
    for step in (DAY, -2 * DAY, DAY):
        crew.step_clock(1, step)
        theirs.lines.append("now")
        await asyncio.sleep(10)
    assert [record.time - began for record in ours.lines] == pytest.approx([0, 10, 20], abs=0.1)
    assert spread(crew) < 0.05


@crew_of(2)
async def test_what_was_stamped_by_a_clock_wrong_since_booting_is_corrected_on_meeting(crew):
    ours, theirs = await crew.create(Logbook)
    theirs.lines.append("before")
    began = crew[0].clock.now()
    await asyncio.sleep(50)
    await crew.stop(1)
    crew.partition([0], [1])
    crew.step_clock(1, 5 * HOUR)
    theirs = await (await crew.start(1, rebooted=True)).get("Logbook")
    theirs.lines.append("after")
    told = []
    crew[1].clock.subscribe(lambda: told.append(True))
    await asyncio.sleep(50)
    crew.heal()
    await until(lambda: told)
    await crew.settle()
    for book in (ours, theirs):
        assert [record.time - began for record in book.lines] == pytest.approx([0, 50], abs=1)


@crew_of(1)
async def test_putting_a_lone_clock_right_moves_all_times_and_no_age(crew):
    (book,) = await crew.create(Logbook)
    book.lines.append("one")
    await asyncio.sleep(30)
    crew.step_clock(0, -DAY)
    assert crew[0].clock.now() == pytest.approx(crew[0].clock.wall_s(), abs=1)
    assert [record.age_s for record in book.lines] == pytest.approx([30], abs=0.1)


@crew_of(1)
async def test_a_deadline_is_met_on_waking(crew):
    clock = crew[0].clock
    waiting = asyncio.ensure_future(clock.sleep_until(clock.now() + HOUR))
    await asyncio.sleep(10)
    assert not waiting.done()
    await crew.suspend(2 * HOUR)
    await asyncio.wait_for(waiting, 2)


@pytest.mark.parametrize(
    "_wrong",
    [
        pytest.param(offsets, marks=crew_of(3, clock_offsets=offsets))
        for offsets in ({2: 2 * HOUR}, {1: -2 * HOUR}, {0: -2 * HOUR})
    ],
)
async def test_a_wrong_clock_trims_only_what_is_truly_old(crew, _wrong):
    books = await crew.create(Logbook)
    await write(crew, books[1], "old")
    await crew.suspend(HOUR)
    await write(crew, books[1], "fresh")
    await asyncio.sleep(60)
    await trim(crew, books[2], HOUR)
    assert [kept(book) for book in books] == [["fresh"]] * 3


@pytest.mark.parametrize("rebooted", [False, True])
@crew_of(1)
async def test_a_step_between_launches_trims_nothing_young(crew, rebooted):
    (book,) = await crew.create(Logbook)
    await write(crew, book, "kept")
    await crew.stop(0)
    crew.step_clock(0, DAY)
    book = await (await crew.start(0, rebooted=rebooted)).get("Logbook")
    await trim(crew, book, HOUR)
    assert kept(book) == ["kept"]

    await crew.suspend(HOUR + 1)
    await trim(crew, book, HOUR)
    assert kept(book) == []


@crew_of(2)
async def test_a_night_switched_off_counts_once_two_clocks_bear_it_out(crew):
    book, _ = await crew.create(Logbook)
    await write(crew, book, "yesterday")
    await crew.stop(0)
    await crew.stop(1)
    await crew.suspend(DAY)
    book = await (await crew.start(0, rebooted=True)).get("Logbook")
    await trim(crew, book, HOUR)
    assert kept(book) == ["yesterday"]

    await crew.start(1, rebooted=True)
    await crew[0].synced()
    await trim(crew, book, HOUR)
    assert kept(book) == []


async def age_after_a_wrong_boot(crew, books, index):
    books[index].lines.append("before")
    await asyncio.sleep(50)
    await crew.stop(index)
    crew.step_clock(index, HOUR)
    await (await crew.start(index, rebooted=True)).synced()
    await asyncio.sleep(1)
    (record,) = books[1 - index].lines
    return record.age_s


@pytest.mark.parametrize("index", [0, 1])
@crew_of(2, clock_offsets={1: -DAY})
async def test_a_step_across_a_reboot_moves_nothing_that_was_written_before(crew, index):
    books = await crew.create(Logbook)
    assert await age_after_a_wrong_boot(crew, books, index) == pytest.approx(51, abs=1)


@pytest.mark.parametrize("index", [0, 1])
@crew_of(2)
async def test_of_two_that_once_disagreed_the_one_that_has_kept_count_is_followed(crew, index):
    await crew.create(Logbook)
    await crew.stop(0)
    await crew.stop(1)
    crew.step_clock(1, DAY)
    books = [await (await crew.start(each, rebooted=True)).get("Logbook") for each in (0, 1)]
    await crew[0].synced()
    assert await age_after_a_wrong_boot(crew, books, index) == pytest.approx(51, abs=1)
    assert spread(crew) < 0.05


@crew_of(3)
async def test_two_that_followed_a_wrong_clock_go_back_once_they_bear_each_other_out(crew):
    book, *_ = await crew.create(Logbook)
    await write(crew, book, "young")
    for index in range(3):
        await crew.stop(index)
    crew.step_clock(0, DAY)
    await crew.start(0, rebooted=True)
    for index in (1, 2):
        await (await crew.start(index, rebooted=True)).synced()
    await asyncio.sleep(60)
    await trim(crew, book := await crew[0].get("Logbook"), HOUR)
    assert [record.age_s for record in book.samples] == pytest.approx([60], abs=5)
    assert spread(crew) < 0.05


@pytest.mark.parametrize("rebooted", [False, True])
@crew_of(2)
async def test_what_only_a_teammate_saved_keeps_its_time_and_name_after_a_power_cut(crew, rebooted):
    ours, theirs = await crew.create(Logbook)
    await crew[1].saved()
    for _ in range(3):
        theirs.lines.append("last words")
        theirs.lines.commit()
    await until(lambda: len(list(ours.lines)) == 3)
    await cut_power(crew, 1)
    crew.step_clock(1, HOUR)
    (await crew.start(1, rebooted=rebooted)).rename_me("Medic")
    await asyncio.sleep(50)
    assert [record.age_s for record in ours.lines] == pytest.approx([50] * 3, abs=1)
    assert [record.member.name for record in ours.lines] == ["Member 1"] * 3
