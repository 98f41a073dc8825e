"""What receivers do with a member whose program does not keep the rules."""

import asyncio
import os

import pytest
from loro import ExportMode, VersionVector

from live_objects import MusterError, NotAllowed
from live_objects import _limits as limits
from live_objects._admission.pre_auth import PAGE_BYTES, Hail, RosterPage, _Contents
from live_objects._crdt.documents import loro_peer, new_document
from live_objects._encoding import encode
from live_objects._network.channels import EDITS, PRESENCE
from live_objects._storage.entries import Entry, make_log_id, sign_entry
from live_objects._sync import catalog, receipts
from live_objects.testing import until
from tests.support.sampler import crew_of, shared, values
from tests.support.virtual import on_virtual_time
from transport import PreAuthRequest, Priority


def typed_by(writer, text):
    document = new_document()
    document.peer_id = loro_peer(writer)
    document.get_text("text").insert(0, text)
    return document.export(ExportMode.Updates(VersionVector()))


def publish(team, log_id, body, writer=None, seq=1, clock=1):
    peer = team._peer
    entry = Entry(log_id, writer or peer.replica.writer, seq, clock, 0, [], body)
    data = sign_entry(entry, peer.membership.me, peer.membership.team).data
    assert peer.network.publish(EDITS, data, Priority.EDIT)


async def refusal(team, reason):
    await until(lambda: team.status().refused.get(reason))


@on_virtual_time
async def test_a_viewer_may_vote_and_its_edits_get_nowhere():
    async with crew_of(1) as crew:
        viewer = await crew.join("viewer")
        ours, theirs = await shared(crew)
        with pytest.raises(NotAllowed, match="your role is viewer"):
            theirs.text.insert(0, "x")
        theirs.votes.append(1)
        replica = viewer._peer.replica
        replica.write(theirs._binding.log_id, typed_by(replica.writer, "graffiti"))
        await refusal(crew[0], "entry beyond its author's role")
        await viewer.synced()
        await crew[0].synced()
        assert (str(ours.text), values(ours.votes)) == ("", [1])
        assert viewer.status().copies == 1


@on_virtual_time
async def test_a_member_cannot_write_under_anothers_name():
    async with crew_of(3) as crew:
        obj, *_ = await shared(crew)
        log_id, victim = obj._binding.log_id, crew[2]._peer.replica.writer
        publish(crew[1], log_id, typed_by(victim, "in the entry"), writer=victim)
        await refusal(crew[0], "entry not signed by its author")
        publish(crew[1], log_id, typed_by(victim, "in the operations"))
        await refusal(crew[0], "malformed entry")
        assert str(obj.text) == ""
        assert str((await (await crew.restart(0)).get(obj.id)).text) == ""


@on_virtual_time
async def test_rubbish_from_a_member_is_counted_and_wedges_nobody():
    async with crew_of(3) as crew:
        ours, _, theirs = await shared(crew)
        vandal, log_ids = crew[1], (ours._binding.log_id, ours.lines._log_id, catalog.LOG_ID)
        for log_id in log_ids:
            publish(vandal, log_id, b"\x91" * 100_000, seq=1)
            publish(vandal, log_id, encode([[99, "from a later version"]]), seq=2)
            publish(vandal, log_id, os.urandom(100), seq=1 << 40, clock=(1 << 62) - 1)
        publish(vandal, make_log_id(os.urandom(12)), bytes(limits.ENTRY_BYTES))
        for channel in (EDITS, PRESENCE):
            vandal._peer.network.publish(channel, os.urandom(300), Priority.EDIT)
        vandal._peer.network.send(crew[0]._peer.network.peer, os.urandom(300), Priority.EDIT)
        for reason in ("oversized entry", "malformed entry", "malformed presence"):
            await refusal(crew[0], reason)
        await refusal(crew[0], "malformed request")
        ours.text.insert(0, "still here")
        ours.lines.append("still here")
        await crew.settle()
        assert (str(theirs.text), values(theirs.lines)) == ("still here", ["still here"])
        assert str((await (await crew.restart(2)).get(ours.id)).text) == "still here"


@on_virtual_time
async def test_no_clock_or_trim_puts_an_object_beyond_its_editors():
    async with crew_of(2) as crew:
        ours, _ = await shared(crew)
        ours.lines.append("kept")
        await crew.settle()
        object_id, victim = ours._binding.id, crew[0]._peer.replica.writer
        operations = [
            catalog.Trash(object_id, True, bytes(8), []),
            catalog.Trim(ours.lines._log_id, {victim: 5}),
            catalog.Trim(ours.readings._log_id, {victim: 1 << 50}),
        ]
        publish(crew[1], catalog.LOG_ID, encode(operations), clock=(1 << 62) - 1)
        await until(lambda: crew[0].objects(trashed=True))
        crew[0].restore("Sample")
        ours.readings.append(b"new")
        again = await (await crew.restart(0)).get("Sample")
        assert (values(again.lines), values(again.readings)) == (["kept"], [b"new"])


@on_virtual_time
async def test_a_removed_member_is_told_and_what_it_wrote_before_still_spreads():
    async with crew_of(3) as crew:
        ours, theirs, _ = await shared(crew)
        invite = await crew[0].invite()
        await crew.stop(2)
        theirs.text.insert(0, "before")
        await crew.settle()
        crew[0].remove("member 1")
        ours.text.insert(6, ", and after")
        await until(lambda: crew[1].status().problem)
        assert "removed" in crew[1].status().problem
        with pytest.raises(NotAllowed, match="removed"):
            theirs.text.insert(0, "x")
        sleeper = await crew.start(2)  # on the old key
        await crew.settle()
        assert str((await sleeper.get(ours.id)).text) == "before, and after"
        await asyncio.sleep(10)
        assert str(theirs.text) == "before"
        await crew.stop(1)
        with pytest.raises(MusterError, match="nobody there knows this invite"):
            await crew._new_profile([]).join_team(invite)


@on_virtual_time
async def test_a_revoked_invite_admits_nobody_and_an_empty_network_says_so():
    async with crew_of(2) as crew:
        kept, revoked = await crew[0].invite("viewer"), await crew[0].invite()
        crew[0].revoke(revoked)
        await crew.settle()
        await crew.stop(0)
        with pytest.raises(MusterError, match="nobody there knows this invite"):
            await crew._new_profile([]).join_team(revoked)
        await crew._new_profile([]).join_team(kept)
        assert crew[1].members[-1].role == "viewer"
        await crew.stop(1)
        with pytest.raises(MusterError, match="Nobody is nearby"):
            await crew._new_profile([]).join_team(kept)


@on_virtual_time
async def test_a_peer_that_is_working_for_ever_is_given_up():
    async with crew_of(2) as crew:

        async def never_done(peer, request):
            await asyncio.sleep(receipts.REPORT_S)
            return "working"

        crew[1]._peer.sessions.serve(receipts.Save, never_done)
        await asyncio.wait_for(crew[0].synced(), 200)
        await crew.stop(1)


@pytest.mark.parametrize("answering", [False, True])
@on_virtual_time
async def test_a_removed_member_cannot_crowd_the_news_out_of_the_door(answering):
    async with crew_of(3) as crew:
        removed = crew[2]._membership.me
        await crew.stop(1)
        crew[0].remove("member 2")
        await crew.stop(2)
        await crew.stop(0)
        sleeper = await crew.start(1)
        admission, membership = sleeper._peer.admission, sleeper._membership

        def call_from(address):
            key = membership.roster.pre_auth_key
            admission.on_event(PreAuthRequest(key, address, encode(Hail(removed.key, b"old"))))
            if answering and (reading := admission._readings.get(address)):
                page = encode(_Contents(bytes(16), 1 << 20, len(reading._data), bytes(PAGE_BYTES)))
                reading.take(
                    RosterPage(removed.key, removed.seal(membership.me.key, page, bytes(24)))
                )

        async def keep_calling():
            while True:
                for port in range(1, limits.REQUESTS_PER_PEER + 1):
                    call_from(("10.9.9.9", port))
                await asyncio.sleep(0.05)

        calling = asyncio.create_task(keep_calling())
        await crew.start(0)
        await until(lambda: len(sleeper.members) == 2, timeout=1.5)
        calling.cancel()
