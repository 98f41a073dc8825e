"""Who did what, and which object a name means."""

import asyncio

import pytest

from live_objects import Ambiguous
from live_objects._roster.records import Rename
from live_objects.testing import until
from tests.support.sampler import PLUGIN, Sampler, shared, values

pytestmark = pytest.mark.crew(size=3, plugins=[PLUGIN])


def authors(log):
    return [record.member.name for record in log]


def notice(team):
    return until(lambda: next(iter(team.notices), None))


async def test_a_new_name_leaves_the_record_as_it_was(crew):
    _, ours, _ = await shared(crew)
    for name in ("Radio", "Medic"):
        crew[1].rename_me(name)
        ours.lines.append(name)
        ours.text.insert(0, name)
    await crew.settle()
    for team in (crew[0], await crew.restart(1), await crew.join()):
        obj = await team.get("Sample", timeout=10)
        await team.synced()
        assert authors(obj.lines) == ["Radio", "Medic"]
        assert [version.member.name for version in obj.history()] == ["Radio", "Medic"]
        assert team.member(crew[1].me.id).former_names == ("Member 1", "Radio")


async def test_a_renaming_stored_with_no_time_shows_both_names(crew):
    theirs, ours, _ = await shared(crew)
    ours.lines.append("when?")
    crew[1]._membership.record(Rename("Medic"))
    await crew.settle()
    (await (await crew.restart(1)).get("Sample")).lines.append("since")
    await crew.settle()
    assert authors(theirs.lines) == ["Medic (earlier Member 1)", "Medic"]


async def test_members_never_look_alike(crew):
    crew.partition([0, 1], [2])
    crew[1].rename_me("Medic")
    crew[2].rename_me("medic")
    crew.heal()
    await crew.settle()
    crew[0].rename_me("Member 1")
    await crew.settle()
    names = [member.name.lower() for member in crew[2].members]
    assert names[0] == "member 1 (2)"
    assert sorted(names[1:]) == ["medic", "medic (2)"]
    with pytest.raises(Ambiguous, match=crew[2].me.id):
        crew[0].remove("Medic")


async def test_each_change_to_a_log_names_its_own_author(crew):
    copies, changes = await shared(crew), []
    copies[0].subscribe(changes.append)
    crew.partition([0], [1, 2])
    for copy in copies[1:]:
        copy.lines.append("here")
        await crew.settle()
    await crew.stop(1)
    crew.heal()
    await crew.settle()
    assert sorted(change.member.name for change in changes) == ["Member 1", "Member 2"]


async def test_one_name_given_apart_is_never_settled_in_silence(crew):
    crew.partition([0], [1, 2])
    made = [crew[index].create(Sampler, "Tank") for index in (0, 1)]
    crew.heal()
    await crew.settle()
    for team in crew:
        with pytest.raises(Ambiguous, match=f"{made[0].id}.*Member 0"):
            await team.get("Tank")
        with pytest.raises(Ambiguous, match=f"{made[1].id}.*Member 1"):
            team.trash("Tank")

    assert (await notice(crew[0])).text == "2 objects are called “Tank”"
    (await notice(crew[1])).actions["Rename the newest"]()
    await crew.settle()
    assert {(await crew[2].get(name)).id for name in ("Tank", "Tank 2")} == {m.id for m in made}
    await until(lambda: not list(crew[0].notices))


@pytest.mark.parametrize("first", [0, 1])
async def test_the_newest_namesake_is_the_one_that_took_the_name_last(crew, first):
    later = crew[1 - first].create(Sampler, "Draft")
    await crew.settle()
    crew.step_clock(first, 7200)
    await asyncio.sleep(30)
    crew.partition([0], [1, 2])
    for number in range(20):  # so that its logical clock runs ahead too
        crew[first].create(Sampler, f"Other {number}")
    earlier = crew[first].create(Sampler, "Plan")
    await asyncio.sleep(30)
    later.name = "Plan"
    crew.heal()
    await crew.settle()
    (await notice(await crew.restart(1))).actions["Rename the newest"]()
    await crew.settle()
    names = {info.id: info.name for info in crew[2].objects()}
    assert (names[earlier.id], names[later.id]) == ("Plan", "Plan 2")


async def test_two_objects_can_keep_one_name(crew):
    for index in (0, 1):
        crew[index].create(Sampler, "Tank")
    (await notice(crew[1])).actions["Leave them so"]()
    await asyncio.sleep(5)
    assert [list(team.notices) for team in crew] == [[], [], []]
    assert [info.name for info in crew[0].objects()].count("Tank") == 2


async def test_rows_that_the_trasher_chose_not_to_keep_bring_nothing_back(crew):
    crew[0].keep_feeds = False
    ours, theirs, _ = await shared(crew)
    theirs.readings.append(b"1")
    await crew.settle()
    await crew.stop(1)
    crew[0].trash(ours)
    await crew.start(1)
    await asyncio.sleep(10)
    assert ours.trashed


async def test_a_name_that_one_member_gave_again_means_the_newest_and_says_so(crew, caplog):
    older, newer = (crew[0].create(Sampler, "Plan") for _ in range(2))
    assert await crew[0].get("Plan") is newer
    assert older.id in caplog.text
    with pytest.raises(Ambiguous):
        crew[0].trash("Plan")


@pytest.mark.parametrize("work", ["lines", "readings", "text"])
async def test_work_in_an_object_trashed_meanwhile_brings_it_back(crew, work):
    ours, theirs, _ = await shared(crew)
    crew.partition([0, 2], [1])
    crew[0].trash(ours)
    await asyncio.sleep(30)
    if work == "text":
        theirs.text.insert(0, "zebra")
    else:
        getattr(theirs, work).append("zebra" if work == "lines" else b"1")
    crew.heal()
    await crew.settle()
    await until(lambda: not ours.trashed)
    assert (await notice(crew[1])).text == "“Sample” is back from the trash"

    (await notice(crew[0])).actions["Trash it again"]()
    await crew.settle()
    await crew.restart(1)
    await crew.join()
    await asyncio.sleep(10)
    assert all(len(team.objects(trashed=True)) == 1 for team in crew)
    assert not list(crew[0].notices)


async def test_work_reaches_the_trasher_through_a_third_laptop(crew):
    ours, theirs, _ = await shared(crew)
    crew.partition([0], [1, 2])
    crew[0].trash(ours)
    theirs.lines.append("zebra")
    await crew.settle()
    await crew.stop(1)
    crew.heal()
    await until(lambda: not ours.trashed)
    assert values(ours.lines) == ["zebra"]


async def test_an_object_whose_work_was_all_seen_stays_in_the_trash(crew):
    ours, theirs, _ = await shared(crew)
    theirs.lines.append("seen")
    await crew.settle()
    crew.partition([0, 2], [1])
    crew[0].trash(ours)
    await asyncio.sleep(30)
    crew.heal()
    await crew.settle()
    await asyncio.sleep(10)
    assert theirs.trashed
