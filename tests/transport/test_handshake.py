"""Finding each other, losing each other, and changing keys."""

import asyncio

import pytest

from tests.transport.crowd import KEY, Peer, acquainted, gather, simulated, until
from transport import NetworkError, PeerDown, PeerUp, Priority
from transport.simulator import SimulatedLan

OTHER_KEY = bytes(32)


@simulated
async def test_a_command_meets_everybody_at_once_and_is_heard_despite_loss():
    lan = SimulatedLan(1, loss=0.05)
    team = await gather(lan, 4)
    for run in range(40):
        command = await Peer.open(lan.opener("0"))
        assert await acquainted([command, *team]) < 0.3
        command.network.publish(1, b"%d" % run, Priority.EDIT)
        await command.network.close()
        await until(lambda: all(len(peer.up) == 3 for peer in team))
    assert all(peer.payloads() == [b"%d" % run for run in range(40)] for peer in team)


@pytest.mark.parametrize("seed", range(10))
@simulated
async def test_what_is_published_on_peer_up_reaches_that_peer(seed):
    lan = SimulatedLan(seed, loss=0.3)
    first, second = await Peer.open(lan.opener("a")), await Peer.open(lan.opener("b"))
    await until(lambda: first.up, step=0.0001)
    assert first.network.followers(1) == {second.id}
    first.network.publish(1, b"hello", Priority.EDIT)
    await until(lambda: second.payloads() == [b"hello"])


@simulated
async def test_a_goodbye_shows_at_once():
    leaver, stayer = await gather(SimulatedLan(1), 2)
    await leaver.network.close()
    assert await until(lambda: stayer.of(PeerDown)) < 0.05
    assert stayer.of(PeerDown) == [PeerDown(leaver.id, left=True)]
    assert stayer.network.followers(1) == frozenset()
    assert not leaver.network.publish(1, b"late", Priority.EDIT)


@pytest.mark.parametrize("size", [2, 3, 12])
@pytest.mark.parametrize("loss", [0, 0.2])
@simulated
async def test_a_crash_shows_within_five_seconds(size, loss):
    lan = SimulatedLan(size, loss)
    dead, *rest = await gather(lan, size)
    await asyncio.sleep(3)
    lan.crash("0")
    assert await until(lambda: all(dead.id not in peer.up for peer in rest), step=0.05) < 5
    assert all(peer.of(PeerDown) == [PeerDown(dead.id, left=False)] for peer in rest)
    await dead.network.close()


@pytest.mark.parametrize(("size", "seconds"), [(2, 600), (8, 120)])
@simulated
async def test_nobody_is_declared_dead_at_twenty_percent_loss(size, seconds):
    peers = await gather(SimulatedLan(1, loss=0.2), size)
    await asyncio.sleep(seconds)
    assert not any(peer.of(PeerDown) for peer in peers)
    assert 0.08 < peers[0].link(peers[1]).loss < 0.35


@simulated
async def test_a_short_pause_is_suspected_and_refuted():
    lan = SimulatedLan(1)
    sleeper, watcher, *_ = peers = await gather(lan, 4)
    lan.pause("0", 2)
    await until(lambda: watcher.link(sleeper).suspect)
    await asyncio.sleep(6)
    assert not watcher.link(sleeper).suspect
    assert not any(peer.of(PeerDown) for peer in peers)


@simulated
async def test_a_peer_that_hears_badly_doubts_itself_and_gets_nobody_expelled():
    lan = SimulatedLan(1)
    deaf, *rest = await gather(lan, 6)
    lan.host("0").loss = 0.8
    await until(lambda: deaf.network.core.swim.health >= 2, timeout=120, step=0.1)
    await asyncio.sleep(30)
    assert {down.peer for peer in rest for down in peer.of(PeerDown)} <= {deaf.id}


@pytest.mark.parametrize("multicast", [True, False])
@simulated
async def test_a_laptop_that_slept_past_every_timeout_is_back_and_listed_once(multicast):
    lan = SimulatedLan(1, loss=0.05)
    peers = await gather(lan, 3)
    lan.multicast = multicast
    lan.pause("0", 120)
    await asyncio.sleep(120)
    assert peers[0].id not in peers[1].up
    await asyncio.sleep(5)
    assert all(len(peer.up) == 2 for peer in peers)
    for peer in peers:
        peer.network.publish(1, b"back", Priority.EDIT)
    await until(lambda: all(peer.payloads() == [b"back"] * 2 for peer in peers))


@simulated
async def test_a_partition_heals():
    lan = SimulatedLan(1, loss=0.05)
    peers = await gather(lan, 5)
    lan.partition(["0", "1"])
    await until(lambda: [len(peer.up) for peer in peers] == [1, 1, 2, 2, 2], timeout=8)
    lan.heal()
    assert await acquainted(peers) < 2


@simulated
async def test_a_new_address_keeps_the_link():
    lan = SimulatedLan(1)
    mover, other, _ = await gather(lan, 3)
    lan.readdress("0")
    other.network.send(mover.id, b"found you", Priority.EDIT)
    assert await until(mover.payloads) < 3
    assert other.link(mover).address.startswith(lan.host("0").ip + ":")
    assert not other.of(PeerDown)


@simulated
async def test_a_cut_by_impairment_silences_both_directions():
    cut, other = peers = await gather(SimulatedLan(1), 2)
    cut.network.impair(1)
    await until(lambda: not cut.up and not other.up, timeout=6)
    cut.network.impair(0)
    await acquainted(peers)


@simulated
async def test_rekey_keeps_the_id_and_leaves_behind_those_without_the_key():
    first, second, removed = await gather(SimulatedLan(1, loss=0.05), 3)
    for peer in (first, second):
        peer.network.rekey(OTHER_KEY)
    await asyncio.sleep(6)
    assert (first.up, second.up, removed.up) == ({second.id}, {first.id}, set())
    assert first.of(PeerUp).count(PeerUp(second.id)) == 2
    first.network.publish(1, b"secret", Priority.EDIT)
    await until(second.payloads)
    assert not removed.payloads()
    first.network.rekey(KEY)
    await acquainted([first, removed])


@simulated
async def test_teams_on_one_host_keep_apart():
    lan = SimulatedLan(1)
    ours = [await Peer.open(lan.opener("a")) for _ in range(2)]
    theirs = [await Peer.open(lan.opener("a"), key=OTHER_KEY, team=b"other") for _ in range(2)]
    await asyncio.sleep(2)
    assert [peer.up for peer in ours + theirs] == [{p.id} for p in ours[::-1] + theirs[::-1]]


@simulated
async def test_the_round_trip_and_clock_offset_are_measured():
    lan = SimulatedLan(1, delay_s=0.01)
    lan.host("1").clock_offset_s = 420
    first, second = await gather(lan, 2)
    await asyncio.sleep(2)
    assert first.link(second).rtt_s == pytest.approx(0.02, abs=0.001)
    assert first.link(second).clock_offset_s == pytest.approx(420, abs=0.001)
    assert second.link(first).clock_offset_s == pytest.approx(-420, abs=0.001)


@simulated
async def test_a_port_in_use_is_an_error():
    opener = SimulatedLan(1).opener("a")
    await Peer.open(opener, port=7000)
    with pytest.raises(NetworkError, match="7000 is in use"):
        await Peer.open(opener, port=7000)
