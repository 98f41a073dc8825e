"""What "saved on 3 laptops" covers, and what is said of work that is not safe."""

import asyncio
import shutil

import pytest

from live_objects import MusterError
from live_objects.testing import until
from tests.support.sampler import PLUGIN, Sampler, shared, values

pytestmark = pytest.mark.crew(size=3, plugins=[PLUGIN])
MB = 1 << 20


def copies(team, count):
    return until(lambda: team.status().copies == count)


async def attach(obj, content):
    await obj.file.store(content)
    return obj.file._ref


async def test_it_covers_another_process_on_the_profile(crew):
    await shared(crew)
    await copies(crew[0], 3)
    await crew.stop(1)
    await crew.stop(2)
    async with crew._profiles[0]._open(None, offline=True) as command:
        (await command.get("Sample")).lines.append("from a command")
    await copies(crew[0], 1)
    await crew.start(1)
    await copies(crew[0], 2)


async def alone_with_three_copies(crew):
    ours, *_ = await shared(crew)
    ours.readings.append(b"1")
    await attach(ours, b"photo")
    await crew.settle()
    await copies(crew[0], 3)
    await crew.stop(1)
    await crew.stop(2)


async def test_it_outlives_restarts_alone_until_there_is_new_work(crew):
    await alone_with_three_copies(crew)
    for _ in range(2):
        team = await crew.restart(0)
        ours = await team.get("Sample")
        await asyncio.sleep(5)
        assert team.status().copies == 3
    ours.readings.append(b"2")
    await copies(team, 1)
    assert (await crew.restart(0)).status().copies == 1


@pytest.mark.parametrize("closed", [True, False])
async def test_a_restart_does_not_overlook_what_another_process_wrote(crew, closed):
    await alone_with_three_copies(crew)
    if closed:
        await crew.stop(0)
    async with crew._profiles[0]._open(None, offline=True) as command:
        (await command.get("Sample")).lines.append("from a command")
    team = await (crew.start(0) if closed else crew.restart(0))
    assert team.status().copies == 1
    await crew.start(1)
    await copies(team, 2)


async def test_it_waits_for_the_bytes_of_a_file(crew):
    ours, *_ = await shared(crew)
    ref = await attach(ours, bytes(range(256)) * 8192)
    while (count := crew[0].status().copies) < 3:
        assert count <= crew[0].blobs.copies(ref)
        await asyncio.sleep(0.001)
    assert [team.blobs.progress(ref) for team in crew] == [1, 1, 1]


async def test_it_covers_sensor_data_and_holds_steady_while_that_is_live(crew):
    ours, *_ = await shared(crew)
    ours.readings.append(b"first")
    await crew.settle()
    await copies(crew[0], 3)

    async def publish(seconds):
        seen = []
        for _ in range(20 * seconds):
            ours.readings.append(b"next")
            await asyncio.sleep(0.05)
            seen.append(crew[0].status().copies)
        return seen

    assert set(await publish(10)) == {3}
    crew.partition([0], [1, 2])
    assert (await publish(4))[-1] == 1
    crew.heal()
    await copies(crew[0], 3)
    assert len(values((await crew[1].get("Sample")).readings)) == 281


async def test_a_laptop_that_keeps_no_feeds_is_no_copy_of_one(crew):
    crew[2].keep_feeds = False
    ours, *_ = await shared(crew)
    await copies(crew[0], 3)
    ours.readings.append(b"1")
    await asyncio.sleep(20)
    assert crew[0].status().copies == 2
    crew[2].keep_feeds = True
    ours.lines.append("more")
    await copies(crew[0], 3)


async def work_apart(crew, change):
    ours, theirs, _ = await shared(crew)
    old = crew[1].create(Sampler, "Delivered")
    await crew[1].synced()
    crew.partition([0, 2], [1])
    change(crew[1].me)
    theirs.text.insert(0, "offline work")
    await asyncio.sleep(30)
    crew.heal()
    await until(lambda: crew[1].status().stranded)
    assert crew[1].status().stranded == [theirs.id]
    assert old.name not in crew[1].status().problem
    return ours


async def test_both_hear_of_a_new_viewers_stranded_work_and_can_recover_it(crew):
    ours = await work_apart(crew, lambda member: crew[0].set_role(member, "viewer"))
    crew.partition([0, 2], [1])
    assert "not taken your changes to “Sample”" in (await crew.restart(1)).status().problem
    crew.heal()

    notice = await until(lambda: next(iter(crew[0].notices), None))
    assert "“Sample”" in notice.detail
    notice.actions["Make editor, and take them"]()
    await until(lambda: str(ours.text) == "offline work")
    assert crew[1].status().problem is None
    assert not list(crew[0].notices)


async def test_a_removed_member_is_told_what_never_left_the_laptop(crew):
    await work_apart(crew, crew[0].remove)
    assert "your changes to “Sample”" in crew[1].status().problem
    assert crew[1].me.removed
    assert crew[1].me not in crew[1].members


@pytest.fixture
def small_disk(monkeypatch):
    """The second member's disk holds so many bytes."""
    real, size = shutil.disk_usage, [12 * MB]

    def usage(path):
        if path.parents[1].name != "1":
            return real(path)
        used = sum(each.stat().st_size for each in path.rglob("*") if each.is_file())
        return size[0], used, size[0] - used

    monkeypatch.setattr(shutil, "disk_usage", usage)
    return size


async def test_a_teammates_file_is_left_while_there_is_no_room(crew, small_disk):
    ours, theirs, _ = await shared(crew, "Survey")
    large = await attach(ours, bytes(9 * MB))
    small = await attach(crew[0].create(Sampler, "Photo"), b"photo")
    assert "“Survey” (9.4 MB)" in await until(lambda: crew[1].status().problem)
    assert await crew[1].blobs.read(small) == b"photo"
    with pytest.raises(MusterError, match="no room"):
        await theirs.file.read()
    assert not list(crew[1].home.rglob(f"{large}*"))

    small_disk[0] = 100 * MB
    await until(lambda: crew[1].blobs.progress(large) == 1, timeout=60)
    assert crew[1].status().problem is None


async def test_a_file_in_the_trash_is_not_fetched(crew):
    await crew.stop(1)
    ours, _ = await shared(crew)
    ref = await attach(ours, b"private")
    crew[0].trash(ours)
    await crew.start(1)
    await asyncio.sleep(60)
    assert crew[1].blobs.progress(ref) == 0
    crew[0].restore(ours)
    await until(lambda: crew[1].blobs.progress(ref) == 1)


async def test_a_teammates_sensor_data_leaves_room_for_edits(crew, small_disk):
    ours, theirs, _ = await shared(crew)
    for _ in range(60):
        ours.readings.append(bytes(200_000))
        await asyncio.sleep(0.1)
    assert "nearly full" in await until(lambda: crew[1].status().problem)
    assert shutil.disk_usage(crew[1].home / "teams" / crew[1].id)[2] > 2 * MB

    small_disk[0] = 100 * MB
    await until(lambda: crew[1].status().problem is None)
    await crew[1].synced()
    assert len(values(theirs.readings)) == 60


async def test_a_copy_of_a_running_profile_is_remarked_on(crew):
    async with crew._profiles[1]._open(None):
        await until(lambda: len(crew[1].peers) == 3)
        await asyncio.sleep(1)
        assert crew[1].status().problem is None
    shutil.copytree(crew[1].home, crew._new_profile([PLUGIN]).home)
    await crew.start(3)
    for team in (crew[1], crew[3]):
        assert "copy of this profile" in await until(lambda team=team: team.status().problem)
