import asyncio
import os

from live_objects._blobs.policy import MEMORY_S, Attendance
from live_objects._limits import CHUNK_BYTES
from live_objects.testing import until
from tests.support.sampler import crew_of, shared
from tests.support.virtual import on_virtual_time

CONTENT = os.urandom(12 * CHUNK_BYTES + 5)


def slow_links(crew, hosts):
    for host in hosts:
        crew._lan.host(f"host{host}").bits_per_s = 8e6


@on_virtual_time
async def test_a_fetch_resumes_after_a_restart_and_draws_on_every_holder():
    async with crew_of(3) as crew:
        ours, *_ = await shared(crew)
        await crew.stop(2)
        await ours.file.store(CONTENT)
        await until(lambda: ours.file.copies == 2)
        slow_links(crew, [0, 1, 2])
        sent = [crew[index].status().sent_bytes for index in (0, 1)]
        theirs = await (await crew.start(2)).get(ours.id)
        await until(lambda: theirs.file.progress > 0.5)
        assert theirs.file.progress < 1
        assert all(crew[i].status().sent_bytes - sent[i] > CHUNK_BYTES for i in (0, 1))
        again = await crew.restart(2)
        assert await (await again.get(ours.id)).file.read() == CONTENT
        assert again.status().received_bytes < 0.7 * len(CONTENT)


@on_virtual_time
async def test_a_rotten_copy_is_never_passed_on_and_is_mended():
    async with crew_of(2) as crew:
        ours, theirs = await shared(crew)
        await ours.file.store(content := CONTENT[: 2 * CHUNK_BYTES])
        await crew.settle()
        path = await theirs.file.path()
        path.write_bytes(content[:-1] + bytes([content[-1] ^ 1]))
        await crew.stop(0)
        late = await (await crew.join()).get(ours.id, timeout=30)
        await until(lambda: theirs.file.progress < 1)
        assert late.file.progress < 1
        await crew.start(0)
        assert await late.file.read() == await theirs.file.read() == content


@on_virtual_time
async def test_laptops_with_no_room_keep_two_copies_between_them_and_never_none():
    async with crew_of(4) as crew:
        objects = await shared(crew)
        await objects[0].file.store(content := CONTENT[:1000])
        await until(lambda: objects[0].file.copies == 4)
        for team in crew:
            team._peer.blobs._quota_bytes = 0
        for _ in range(400):
            await asyncio.sleep(0.3)
            assert any(list(team.home.glob("teams/*/files/*-1000")) for team in crew)
        assert 2 <= sum(obj.file.progress == 1 for obj in objects) < 4
        assert [await obj.file.read() for obj in objects] == [content] * 4


@on_virtual_time
async def test_the_only_holder_hands_a_file_over_before_it_quits():
    async with crew_of(2) as crew:
        ours, theirs = await shared(crew)
        slow_links(crew, [0, 1])
        await ours.file.store(CONTENT)
        await crew._teams.pop(0).close(hand_over=True)
        assert theirs.file.progress == 1


def test_members_who_are_often_away_count_for_less():
    attendance, steady, flaky = Attendance({}), [b"a", b"b"], [b"x", b"y", b"z"]
    for hour in range(100):
        present = steady + flaky * (hour % 2)
        attendance.observe(steady + flaky, present, MEMORY_S / 24)
    assert attendance.enough(steady)
    assert not attendance.enough(steady[:1])
    assert not attendance.enough(flaky)
