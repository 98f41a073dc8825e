import asyncio
import json
import shutil

import pytest
from msgspec import structs

from live_objects import LimitExceeded, MusterError, NoMajority, NotAllowed, Undecided
from live_objects._consensus.order import Order
from live_objects._consensus.records import Accept, Command, Decided, Prepare, Start
from live_objects._consensus.voters import Reachability
from live_objects._encoding import encode
from live_objects._roster.membership import Membership
from live_objects.testing import SimulatedTeam, until
from plugins.claim.holdings import Request
from tests.plugins.editing import written
from tests.support.power import cut_power
from tests.support.virtual import on_virtual_time


async def lists(crew, voters=None):
    """A new list of claims as each member has it, once they all have their votes."""
    made = crew[0].create("claim", "Tasks")
    await crew.settle()
    copies = [await team.get(made.id) for team in crew]
    await until(lambda: all(len(each.voters) == (voters or len(crew)) for each in copies))
    return copies


def logged(team):
    held = team._peer.replica.holdings
    spans = [span for log_id in held.log_ids for span in held.spans(log_id)]
    entries, _ = team._peer.disk.call_now(lambda store: store.read(spans))
    return [action for entry, _ in entries for action in entry.actions]


def actions(team):
    return {action.name for action in logged(team)}


def holders(copies, item):
    return {(holder := each.holder(item)) and holder.name for each in copies}


@on_virtual_time
async def test_a_pause_a_race_and_a_split_among_five():
    async with SimulatedTeam(5) as crew:
        copies = await lists(crew)
        place = copies[0].order._node.order.place
        crew._lan.pause("host4", 10)
        await until(lambda: len(crew[0].peers) == 3)
        await until(lambda: len(crew[0].peers) == 4)
        await crew.settle()
        assert copies[0].order._node.order.place == place, "a pause changed the voters"

        won = await asyncio.gather(copies[1].present(), copies[2].present())
        await crew.settle()
        assert sorted(won) == [False, True]
        winner = copies[1 + won.index(True)]
        assert {team.presenter for team in crew} == {winner.team.me}

        crew.partition([0, 1, 2], [3, 4])
        with pytest.raises(NoMajority, match=r"3 of 5 voters. Out of reach: Member \d, Member"):
            await copies[3].take("Drone")
        assert not copies[3].available
        copies[4].add("Radio")
        copies[0].add("Sector 1")
        await winner.release("Presenter")
        assert await copies[0].present()
        assert crew[3].presenter == winner.team.me

        crew.heal()
        await crew.settle()
        assert {team.presenter for team in crew} == {crew[0].me}
        assert len({tuple(each.items) for each in copies}) == 1
        assert len(copies[0].items) == 4
        assert holders(copies, "Drone") == {None}


@on_virtual_time
async def test_the_likely_result_shows_at_once_and_is_withdrawn_if_the_order_differs():
    async with SimulatedTeam(3) as crew:
        _, quick, slow = await lists(crew)
        crew._lan.host("host2").delay_s = 0.05
        asking = asyncio.create_task(slow.take("Drone"))
        await asyncio.sleep(0)
        (shown,) = slow.items
        assert (shown.holder, shown.pending, slow.holder("Drone")) == (crew[2].me, True, None)
        assert await quick.take(" drone ")
        assert not await asking
        (shown,) = slow.items
        assert (shown.holder, shown.pending) == (crew[1].me, False)


@on_virtual_time
async def test_a_claim_takes_two_round_trips_and_two_commits():
    async with SimulatedTeam(3) as crew:
        _, claims, _ = await lists(crew)
        await crew.settle()
        crew._lan.delay_s, clock = 0.01, asyncio.get_running_loop().time
        tally = crew[2]._peer.consensus.acceptors.store._tally
        began, cast = clock(), int.from_bytes(tally.read_bytes() if tally.exists() else b"")
        assert await claims.take("Drone")
        assert clock() - began == pytest.approx(2 * 0.02, abs=0.005)
        await crew.settle()
        assert int.from_bytes(tally.read_bytes()) - cast == 2


@on_virtual_time
async def test_an_owner_takes_over_and_the_other_side_is_told_what_it_lost():
    async with SimulatedTeam(3) as crew:
        copies = owner, one, _ = await lists(crew)
        assert await one.take("Radio")
        await crew.settle()
        crew.partition([0], [1, 2])
        await until(lambda: not owner.available)
        with pytest.raises(NotAllowed):
            await one.take_over()
        await owner.take_over()
        assert await owner.take("Drone")
        assert await one.take("Drone")
        crew.heal()
        await crew.settle()
        assert (holders(copies, "Drone"), holders(copies, "Radio")) == ({"Member 0"}, {"Member 1"})
        assert [each.text for each in crew[1].notices] == ["“Drone” is no longer yours."]
        assert b"Member 0 took over without a majority" in await written(one, "history")
        assert "takeover" in actions(crew[2])
        await until(lambda: len(one.voters) == 3)


@on_virtual_time
async def test_the_voters_follow_those_who_are_around():
    async with SimulatedTeam(4) as crew:
        first, second, *_ = await lists(crew)
        await crew.stop(3)
        await asyncio.sleep(50)
        assert len(first.voters) == 4
        await until(lambda: len(first.voters) == 3)
        await crew.stop(2)
        assert await second.take("Drone")  # two of four could not have
        crew[0].remove(crew[1].me.id)
        await crew.start(2)
        await until(lambda: [each.name for each in first.voters] == ["Member 0", "Member 2"])
        await first.release("Drone")


@on_virtual_time
async def test_one_of_two_that_quits_leaves_the_other_able_to_claim():
    async with SimulatedTeam(2) as crew:
        _, second = await lists(crew)
        await crew._teams.pop(0).close()
        await until(lambda: not crew[1].peers)
        assert await second.take("Drone")


@on_virtual_time
async def test_a_peer_without_the_plugin_votes_and_a_viewer_does_not():
    async with SimulatedTeam(2) as crew:
        bare, viewer = await crew.join(), await crew.join("viewer")
        bare.plugins.enable("claim", False)
        bare = await crew.restart(2)
        made = crew[0].create("claim", "Tasks")
        await until(lambda: len(made.voters) == 3)
        await crew.stop(1)
        assert await made.take("Drone")
        await crew.settle()
        assert (await bare.get("Tasks")).missing_plugin
        seen = await viewer.get("Tasks")
        assert (seen.holder("Drone"), viewer.me in seen.voters) == (crew[0].me, False)
        with pytest.raises(NotAllowed):
            await seen.release("Drone")
        crew[0].set_role(bare.me.id, "viewer")
        await crew.settle()
        assert await made.take("Radio")  # it goes on voting until it can be spared
        await crew.start(1)
        await until(lambda: bare.me not in made.voters)


@on_virtual_time
async def test_two_peers_on_one_profile_have_one_vote_and_a_copy_has_none(tmp_path):
    async with SimulatedTeam(3) as crew:
        await lists(crew)
        await crew[2].saved()
        profile = crew._profiles[2]
        copy = crew._new_profile(())
        shutil.copytree(profile.home, copy.home, dirs_exist_ok=True)
        crew.partition([0, 1])
        crew._teams[4] = await profile._open(None)
        await crew.start(3)
        await until(lambda: all(len(crew[n].peers) == 2 for n in (2, 3, 4)))
        assert len({crew[n]._peer.consensus.acceptors.own for n in (2, 4)}) == 1
        assert crew[3]._peer.consensus.acceptors.own != crew[2]._peer.consensus.acceptors.own
        for index in (2, 3, 4):
            with pytest.raises(NoMajority):
                await (await crew[index].get("Tasks")).take("Drone")


@on_virtual_time
async def test_a_database_put_back_from_a_backup_is_a_new_voter_and_a_restart_is_not():
    async with SimulatedTeam(3) as crew:
        first, *_ = await lists(crew)
        database, voter = crew[2]._peer._folder.database, crew[2]._peer.consensus.acceptors.own
        await crew.stop(2)
        backup = database.read_bytes()
        assert (await crew.start(2))._peer.consensus.acceptors.own == voter
        await crew.settle()
        assert await (await crew[2].get("Tasks")).take("Drone")
        await crew.stop(2)
        database.write_bytes(backup)
        reborn = (await crew.start(2))._peer.consensus.acceptors.own
        assert reborn != voter
        await until(lambda: reborn in first.order._node.order.voters)
        assert len(first.voters) == 3


@on_virtual_time
async def test_a_vote_that_was_answered_survives_a_power_cut():
    async with SimulatedTeam(3) as crew:
        *_, claims = await lists(crew)
        await crew.settle()
        await crew[2].saved()
        node = claims.order._node
        command = node.sign("order", encode(Request("take", "drone", "Drone", "1")))
        slot = bytes.fromhex(claims.id), *node.order.place
        before = await node.vote(Accept(*slot, (5, b"a"), command))
        await cut_power(crew, 2, None)
        node = (await (await crew.start(2)).get("Tasks")).order._node
        after = await node.vote(Prepare(*slot, (4, b"b")))
        assert (before.granted, after.granted) == (True, False)
        assert (after.voter, after.vote.command) == (before.voter, command)
        await until(lambda: node.order.place[1] > slot[2])  # it closes the slot unasked


@on_virtual_time
async def test_the_log_ties_an_undecided_claim_to_its_ending(monkeypatch):
    async with SimulatedTeam(1) as crew:
        (tasks,) = await lists(crew)
        propose = tasks.order.propose

        async def unheard(request):
            await propose(request)
            raise Undecided("The answers were lost.")

        with monkeypatch.context() as patch:
            patch.setattr(tasks.order, "propose", unheard)
            with pytest.raises(Undecided):
                await tasks.take("Radio")
        await tasks.finish("Radio")
        await crew.settle()
        details = {each.name: json.loads(each.details or "{}") for each in logged(crew[0])}
        assert details["claim failed"]["id"] == details["finish"]["re"]


@on_virtual_time
async def test_nobody_claims_in_anothers_name_or_passes_for_an_owner():
    async with SimulatedTeam(3) as crew:
        copies = owner, cheat, _ = await lists(crew)
        assert await owner.take("Radio")
        await crew.settle()
        node = cheat.order._node
        take = node.sign("order", encode(Request("take", "drone", "Drone", "1")))
        crew[1]._membership.role = lambda _: "owner"
        seize = node.sign("order", encode(Request("seize", "radio", "Radio", "2")))
        del crew[1]._membership.role
        for forged in (structs.replace(take, member=bytes.fromhex(crew[2].me.id)), seize):
            with pytest.raises(Undecided):
                await node.decide(forged)
            node._world.publish(Decided(*node.order.place, forged))
        node.start(takeover=True)
        await cheat.order.propose(Request("seize", "radio", "Radio", "3"))
        await crew.settle()
        assert (holders(copies, "Drone"), holders(copies, "Radio")) == ({None}, {"Member 0"})
        assert [each.text for each in owner.happenings] == ["claimed “Radio”"]


def test_a_takeover_is_followed_when_the_last_decision_that_it_kept_arrives():
    order = Order(lambda _: True, lambda *_: True)
    order.add(b"a", 0, Start(b"1", [b"a"]))
    order.advance()
    epoch = order.place[0]
    order.add(b"b", 0, Start(b"2", [b"b"], True, epoch, 1))
    order.advance()
    assert order.voters == [b"a"]
    for slot in (1, 0):
        order.add(
            b"a", 0, Decided(epoch, slot, Command(b"a", bytes([slot]), False, 0, "x", b"", b""))
        )
        order.advance()
    assert (order.voters, len(order.positions)) == ([b"b"], 1)


@on_virtual_time
async def test_tasks_from_claim_to_done():
    async with SimulatedTeam(2) as crew:
        owner, editor = await lists(crew)
        editor.add("=Sector 1", "Sector\n2", "SECTOR 2", "Radio")
        assert await editor.take("=sector 1")
        await editor.finish("=Sector 1")
        assert not await owner.take("=Sector 1")
        assert await editor.take("Radio")
        with pytest.raises(MusterError, match="Release it first"):
            await editor.remove("Radio")
        with pytest.raises(NotAllowed, match="Only an owner"):
            await editor.seize("Radio")
        assert await owner.seize("Radio")
        for refused in (editor.release, editor.finish):
            with pytest.raises(NotAllowed):
                await refused("Radio")
        assert [each.detail for each in crew[1].notices] == ["Member 0 took over “Radio”."]
        assert await written(editor) == (
            b"=Sector 1: done by Member 1\nSector 2: free\nRadio: Member 0\n"
        )
        assert f"'=Sector 1,Member 1,done,{crew[1].me.id}\n".encode() in await written(
            editor, "csv"
        )
        await crew.settle()
        assert actions(crew[0]) >= {"add item", "claim", "claim lost", "finish", "seize", "voters"}
        await editor.remove("=Sector 1")
        for junk in ("text", [1e99, "x"], [1, 2], None):
            editor.listed["junk"] = junk
            assert [item.name for item in editor.items] == ["Sector 2", "Radio"]
        with pytest.raises(MusterError, match="needs a name"):
            await editor.take(" ")
        with pytest.raises(LimitExceeded):
            editor.add(*map(str, range(200)))


@on_virtual_time
async def test_two_lists_give_the_team_one_presenter():
    async with SimulatedTeam(3) as crew:
        older, newer = await lists(crew), await lists(crew)
        assert await newer[1].present()
        await crew.settle()
        assert not await older[2].present()
        await newer[1].release("Presenter")
        await crew.settle()

        assert await asyncio.gather(older[1].present(), newer[2].present()) == [True, True]
        await crew.settle()
        assert {team.presenter for team in crew} == {crew[1].me}
        await older[1].release("Presenter")
        await crew.settle()
        assert {team.presenter for team in crew} == {crew[2].me}


@on_virtual_time
async def test_the_loser_of_a_race_does_not_wait_for_a_silent_voter():
    async with SimulatedTeam(3) as crew:
        one, other, _ = await lists(crew)
        clock = asyncio.get_running_loop().time
        crew._lan.pause("host2", 10)
        began = clock()
        assert sorted(await asyncio.gather(one.take("Drone"), other.take("Drone"))) == [False, True]
        assert clock() - began < 0.2


@on_virtual_time
async def test_the_only_voter_loses_its_vote_when_made_a_viewer():
    async with SimulatedTeam(2) as crew:
        _, editors = await lists(crew)
        await crew._teams.pop(0).close()
        assert editors.voters == [crew[1].me]
        owner = await crew.start(0)
        owner.set_role(crew[1].me.id, "viewer")
        await until(lambda: editors.voters == [owner.me])


@on_virtual_time
async def test_a_list_at_rest_sets_no_timer(monkeypatch):
    async with SimulatedTeam(3) as crew:
        first, *_ = await lists(crew)
        assert await first.take("Drone")
        await crew.stop(2)
        await asyncio.sleep(5)
        looks = []
        monkeypatch.setattr(Reachability, "note", lambda *_: looks.append(1))
        await asyncio.sleep(10)
        assert not looks


@on_virtual_time
async def test_junk_in_the_list_neither_hides_items_nor_stops_new_ones():
    async with SimulatedTeam(1) as crew:
        (claims,) = await lists(crew)
        claims.listed.update({str(n): "junk" for n in range(200)})
        claims.listed.update(drone=7, last=[(1 << 52) - 1, "Last"], odd=[1, "Cannot be removed"])
        claims.add("Drone", "Radio")
        assert {item.name for item in claims.items} == {"Last", "Drone", "Radio"}


@on_virtual_time
async def test_opening_checks_no_signature_again_for_a_members_own_claims(monkeypatch):
    async with SimulatedTeam(1) as crew:
        (claims,) = await lists(crew)
        for name in ("Drone", "Radio"):
            assert await claims.take(name)
        checked, check = [], Membership.signed_by
        monkeypatch.setattr(Membership, "signed_by", lambda *a: checked.append(a[2]) or check(*a))
        team = await crew.restart(0)
        assert (await team.get("Tasks")).holder("Radio") == team.me
        assert b"command" not in checked
