"""Catching up: from anyone, in proportion to what is missing, and with honest receipts."""

import asyncio
import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from live_objects._encoding import decode
from live_objects._storage.runs import Runs
from live_objects._storage.store import Store
from live_objects._sync import checkpoints, multicast, session_log
from live_objects.testing import until
from tests.support.sampler import Sampler, crew_of, shared, values
from tests.support.virtual import on_virtual_time
from transport import MessageReceived

runs = st.lists(st.tuples(st.integers(0, 40), st.integers(0, 40)), max_size=8)


def members(pairs):
    return {n for first, last in pairs for n in range(first, last + 1)}


@settings(derandomize=True, database=None, deadline=None)
@given(runs, runs)
def test_runs_behave_as_sets(one, other):
    left = Runs(one) - Runs(other)
    assert {n for n in range(42) if n in left} == members(left) == members(one) - members(other)
    assert left.runs == Runs((n, n) for n in members(left)).runs


async def type_out(obj, text):
    for letter in text:
        obj.text.insert(len(obj.text), letter)
        await asyncio.sleep(0.01)


@on_virtual_time
async def test_a_member_who_was_away_catches_up_from_another_and_sees_what_changed():
    async with crew_of(3, loss=0.05) as crew:
        ours, *_ = await shared(crew)
        await crew.stop(2)
        await type_out(ours, "Search the north ridge")
        author = crew[0].me
        await crew[0].synced()
        await crew.stop(0)
        back = await crew.start(2)
        assert str((await back.get("Sample", timeout=30)).text) == "Search the north ridge"
        assert back.unseen == {ours.id: {author}}
        back.mark_seen(ours.id)
        assert not back.unseen


@on_virtual_time
async def test_copies_counts_only_laptops_that_have_confirmed_the_last_edit():
    async with crew_of(3) as crew:
        ours, *_ = await shared(crew)
        await until(lambda: crew[0].status().copies == 3)
        crew.partition([2])
        ours.text.insert(0, "x")
        await asyncio.sleep(0)
        assert (crew[0].status().saved, crew[0].status().copies) == (False, 1)
        await asyncio.sleep(10)
        assert (crew[0].status().saved, crew[0].status().copies) == (True, 2)
        crew.heal()
        await until(lambda: crew[0].status().copies == 3)


async def bytes_to_catch_up_one_edit(objects):
    async with crew_of(2) as crew:
        made = [crew[0].create(Sampler, str(n)) for n in range(objects)]
        for obj in made:
            obj.text.insert(0, "history")
        await crew.settle()
        await crew[0].synced()
        await crew.stop(1)
        made[0].text.insert(0, "news")
        back = await crew.start(1)
        await back.synced()
        assert str((await back.get("0")).text) == "newshistory"
        return back.status().received_bytes


@on_virtual_time
async def test_traffic_follows_the_difference_and_not_the_history():
    few, many = await bytes_to_catch_up_one_edit(100), await bytes_to_catch_up_one_edit(1000)
    assert many < 2 * few


@on_virtual_time
async def test_a_newcomer_sees_an_old_document_before_its_entries_and_opens_it_without_them(
    monkeypatch,
):
    async with crew_of(1) as crew:
        (ours,) = await shared(crew)
        await type_out(ours, text := os.urandom(1000).hex())
        crew._lan.host("host1").bits_per_s = 8e6
        newcomer = await crew.join()
        theirs = await newcomer.get("Sample", timeout=30)
        log_id, disk = theirs._binding.log_id, newcomer._peer.disk
        assert str(theirs.text) == text
        assert len(newcomer._peer.replica.holdings.of(log_id, crew[0]._peer.replica.writer)) < 2000
        assert disk.call_now(lambda store: store.checkpoint(log_id))[1], "borrowed"

        await crew.settle()
        await asyncio.sleep(2 * checkpoints.PAUSE_S)
        assert not disk.call_now(lambda store: store.checkpoint(log_id))[1], "made from entries"
        await crew.stop(0)
        newcomer = await crew.restart(1)
        asked, read = [], Store.read
        monkeypatch.setattr(Store, "read", lambda s, spans: asked.extend(spans) or read(s, spans))
        assert str((await newcomer.get("Sample")).text) == text
        assert asked == []


@on_virtual_time
async def test_a_latecomer_gets_the_newest_readings_first():
    async with crew_of(2) as crew:
        ours, _ = await shared(crew)
        await crew.stop(1)
        for number in range(200):
            ours.readings.append(bytes([number]))
            await asyncio.sleep(0.01)
        theirs, got = await (await crew.start(1)).get(ours.id), []
        theirs.readings.subscribe(lambda records: got.append(values(records)))
        await crew.settle()
        assert got[0][-1] == bytes([199])
        assert bytes([0]) not in got[0]
        assert len(values(theirs.readings)) == 200


@on_virtual_time
async def test_a_laptop_can_leave_sensor_data_to_others():
    async with crew_of(2) as crew:
        ours, theirs = await shared(crew)
        crew[1].keep_feeds = False
        await asyncio.sleep(1)
        ours.readings.append(b"sample")
        ours.lines.append("chat")
        await crew[1].synced()
        assert (values(theirs.readings), values(theirs.lines)) == ([], ["chat"])
        crew[1].keep_feeds = True
        await until(lambda: values(theirs.readings))


@on_virtual_time
async def test_a_peer_without_the_plugin_stores_and_relays():
    async with crew_of(2) as crew:
        bare = await crew.join(plugins=[])
        await crew.stop(1)
        crew[0].create(Sampler, "Sample").lines.append("carried")
        await crew.settle()
        assert (await bare.get("Sample")).missing_plugin
        await crew.stop(0)
        back = await crew.start(1)
        await back.synced()
        assert values((await back.get("Sample")).lines) == ["carried"]


@on_virtual_time
async def test_quick_edits_share_entries_and_none_counts_as_saved_before_it_is():
    async with crew_of(2) as crew:
        ours, theirs = await shared(crew)
        await crew[0].synced()
        disk = crew[0]._peer.disk
        before = disk.queued
        for number in range(1000):
            ours.lines.append(str(number))
            assert (crew[0].status().saved, crew[0].status().copies) == (False, 1)
            await asyncio.sleep(0)
        await until(lambda: crew[0].status().saved and crew[0].status().copies == 2)
        assert 50 < disk.queued - before < 150
        assert values(theirs.lines) == list(map(str, range(1000)))


@pytest.mark.parametrize("has_room", [True, False])
@on_virtual_time
async def test_an_edit_overtakes_sensor_data_that_came_first(monkeypatch, has_room):
    if not has_room:
        monkeypatch.setattr(multicast, "_WAITING_BYTES", 0)
    async with crew_of(2) as crew:
        ours, theirs = await shared(crew)
        network, backlog, seen = crew[0]._peer.network, [], []

        def hold_back(channel, payload, _priority):
            backlog.append(MessageReceived(network.peer, channel, payload, "direct"))

        monkeypatch.setattr(network, "publish", hold_back)
        theirs.readings.subscribe(lambda records: seen.extend(each.value for each in records))
        theirs.lines.subscribe(lambda records: seen.append(records[0].value))
        readings = [bytes([number]) for number in range(100)]
        for reading in readings:
            ours.readings.append(reading)
            ours.readings.commit()
        ours.lines.append("Fire")
        ours.lines.commit()
        crew[1]._peer._on_events(backlog)
        await until(lambda: len(seen) == len(backlog))
        assert seen == (["Fire", *readings] if has_room else [*readings, "Fire"])


@on_virtual_time
async def test_an_idle_peer_reads_all_its_links_for_one_page():
    async with crew_of(2) as crew:
        await asyncio.sleep(5)
        await crew.join()
        await asyncio.sleep(5)
        replica, pages = crew[0]._peer.replica, []
        replica.watch(session_log.LOG_ID, lambda entries, local: local and pages.extend(entries))
        await asyncio.sleep(session_log.IDLE_READING_S)
        assert [len(decode(page.body, session_log.SessionPage).links) for page in pages] == [2]
