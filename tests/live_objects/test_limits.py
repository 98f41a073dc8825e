"""Bounds that take a misbehaving peer or a crowd to reach. `benchmarks.limits` tries the rest."""

import asyncio

import pytest

from live_objects import LimitExceeded, MusterError, NotAllowed
from live_objects import _limits as limits
from live_objects._consensus.voters import wanted
from live_objects._network.sessions import Unreachable
from live_objects._storage.entries import EntrySpan, make_log_id
from live_objects._sync import anti_entropy, receipts
from live_objects.testing import until
from tests.support.sampler import Sampler, crew_of, shared
from tests.support.virtual import on_virtual_time

WIDE = "🧭"


@on_virtual_time
async def test_wide_characters_cannot_make_an_entry_that_teammates_refuse():
    async with crew_of(2) as crew:
        ours, theirs = await shared(crew)
        with pytest.raises(LimitExceeded, match="1 MB"):
            ours.cells["key"] = WIDE * (limits.VALUE_BYTES - 8)
        for _ in range(limits.ACTIONS_PER_ENTRY // 4):
            ours.record("tried", short="kept", long=WIDE * 4050)
        ours.cells["key"] = value = WIDE * 50_000
        await crew.settle(timeout=10)
        assert theirs.cells["key"] == value


@on_virtual_time
async def test_many_keys_are_one_change_or_none():
    async with crew_of(1) as crew:
        (ours,), heard = await shared(crew), []
        ours.cells.subscribe(heard.append)
        with pytest.raises(LimitExceeded):
            ours.cells.update(a=1, b=1 << 64)
        ours.cells.update([("c", 1)], d=2)
        assert (dict(ours.cells), heard) == ({"c": 1, "d": 2}, [{"c", "d"}])


@on_virtual_time
async def test_a_full_team_says_so_and_admits_again_after_a_removal(monkeypatch):
    monkeypatch.setattr(limits, "MEMBERS", 2)
    async with crew_of(2) as crew:
        with pytest.raises(MusterError, match="its 2 members"):
            await crew.join()
        await crew.stop(1)
        crew[0].remove("Member 1")
        await crew.join()
        assert len(crew[0].members) == 2


@on_virtual_time
async def test_a_member_who_has_used_its_share_of_the_roster_is_told_so(monkeypatch):
    monkeypatch.setattr(limits, "ROSTER_BYTES_PER_MEMBER", 1 << 10)
    async with crew_of(2) as crew:
        crew[1].rename_me(WIDE * 200)
        crew[1].rename_me("A" + WIDE * 199)
        with pytest.raises(NotAllowed, match="your 1 KB"):
            crew[1].rename_me("Radio")


@on_virtual_time
async def test_a_peer_that_fetches_for_ever_does_not_hold_synced():
    async with crew_of(2) as crew:
        ours, _ = await shared(crew)
        sessions, holder = crew[1]._peer.sessions, crew[0]._peer
        span = EntrySpan(make_log_id(bytes.fromhex(ours.id)), holder.replica.writer, 1, 1)
        full = anti_entropy.Fetch([span] * (limits.SPANS_PER_REQUEST // 4))

        async def never_done(peer, request):
            await sessions.ask(peer, full, anti_entropy._Fetched)
            await asyncio.sleep(receipts.REPORT_S)
            return "working"

        sessions.serve(receipts.Save, never_done)
        await asyncio.wait_for(crew[0].synced(), 200)
        await crew.stop(1)


@on_virtual_time
async def test_requests_beyond_a_peers_share_are_turned_down():
    async with crew_of(2) as crew:
        await crew[0].synced()
        serving, done = [], asyncio.Event()

        async def slow(peer, request):
            serving.append(request)
            await done.wait()
            return anti_entropy._Fetched([], [])

        crew[0]._peer.sessions.serve(anti_entropy.Fetch, slow)
        sessions, server = crew[1]._peer.sessions, crew[0]._peer.network.peer
        asked = [
            sessions.ask(server, anti_entropy.Fetch([]), anti_entropy._Fetched) for _ in range(100)
        ]
        replies = asyncio.gather(*asked, return_exceptions=True)
        await asyncio.sleep(1)
        done.set()
        turned_down = [each for each in await replies if isinstance(each, Unreachable)]
        assert (
            len(serving) == 100 - len(turned_down) == pytest.approx(limits.REQUESTS_PER_PEER, abs=2)
        )


@on_virtual_time
async def test_only_a_peers_newest_presence_is_kept_and_its_updates_are_paced(monkeypatch):
    monkeypatch.setattr(limits, "PRESENCE_OBJECTS", 2)
    async with crew_of(2) as crew:
        pairs, heard = [await shared(crew, name) for name in "ABC"], []
        for ours, _ in pairs:
            ours.presence.set("at", 0)
        await until(lambda: pairs[-1][1].presence.others("at"))
        assert [bool(theirs.presence.others("at")) for _, theirs in pairs] == [False, True, True]
        ours, theirs = pairs[-1]
        theirs.presence.subscribe(lambda: heard.append(1))
        for number in range(200):
            ours.presence.set("at", number)
            await asyncio.sleep(0.005)
        assert len(heard) == pytest.approx(1 / limits.PRESENCE_INTERVAL_S, abs=2)


@on_virtual_time
async def test_edits_are_refused_while_too_much_is_unsaved_and_none_is_lost(monkeypatch):
    monkeypatch.setattr(limits, "UNSAVED_BYTES", 10_000)
    async with crew_of(1) as crew:
        (ours,) = await shared(crew)
        ours.lines.append("x" * 20_000)
        ours.lines.commit()
        with pytest.raises(LimitExceeded, match="waiting to be saved"):
            ours.lines.append("refused")
        await crew[0].saved()
        ours.lines.append("taken")
        assert [len(record.value) for record in ours.lines] == [20_000, 5]


@on_virtual_time
async def test_an_object_too_large_for_a_checkpoint_comes_as_entries(monkeypatch):
    monkeypatch.setattr(limits, "CHECKPOINT_BYTES", 10)
    async with crew_of(1) as crew:
        ours = crew[0].create(Sampler, "Old")
        monkeypatch.setattr(type(crew[0]._peer.checkpoints), "worth_borrowing", lambda *_: True)
        ours.text.insert(0, "Search the north ridge")
        await crew[0].saved()
        newcomer = await crew.join()
        assert str((await newcomer.get("Old", timeout=10)).text) == str(ours.text)


def test_further_editors_get_no_vote():
    editors = [bytes([number]) * 16 for number in range(3 * limits.VOTERS)]
    assert wanted(editors[:1], editors, editors, [], lambda _: True) == editors[: limits.VOTERS]
