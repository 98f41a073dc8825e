"""Networks on which multicast is blocked or bad."""

import asyncio

from tests.transport.crowd import Peer, acquainted, gather, simulated, until
from transport import PeerDown, Priority
from transport.simulator import SimulatedLan


@simulated
async def test_one_typed_address_joins_the_whole_team_with_multicast_blocked():
    lan = SimulatedLan(1, loss=0.05)
    lan.multicast = False
    peers = [await Peer.open(lan.opener("hub"), port=7000)]
    for host in "abcd":
        peers.append(await Peer.open(lan.opener(host), peers=[("hub", 7000)]))
    assert await acquainted(peers) < 3
    lan.crash("hub")
    sender, *rest = peers[1:]
    sent = [bytes([n]) * 3000 for n in range(50)]
    for payload in sent:
        sender.network.publish(1, payload, Priority.FEED)
    await asyncio.sleep(20)
    assert all(peer.payloads() == sent and len(peer.up) == 3 for peer in rest)
    assert not any(link.multicast for link in sender.network.status().links.values())


@simulated
async def test_a_typed_address_is_tried_until_somebody_is_there():
    lan = SimulatedLan(1)
    lan.multicast = False
    early = await Peer.open(lan.opener("a"), peers=[(lan.host("b").ip, 7000)])
    await asyncio.sleep(300)
    late = await Peer.open(lan.opener("b"), port=7000)
    assert await acquainted([early, late]) < 1.5


async def _stream(sender, seconds, sent):
    for _ in range(seconds * 20):
        sent.append(b"%d" % len(sent))
        sender.network.publish(1, sent[-1], Priority.FEED)
        await asyncio.sleep(0.05)


@simulated
async def test_traffic_moves_to_unicast_and_back_with_nothing_lost():
    lan = SimulatedLan(1)
    sender, wifi, *wired = await gather(lan, 4)
    sent = []
    for multicast_loss, seconds in ((0.3, 10), (0, 40), (1, 6), (0, 40)):
        lan.host("1").multicast_loss = multicast_loss
        await _stream(sender, seconds, sent)
        assert sender.link(wifi).multicast == (not multicast_loss)
        assert all(sender.link(peer).multicast for peer in wired)
    await until(lambda: all(peer.payloads() == sent for peer in [wifi, *wired]))
    assert not wifi.of(PeerDown)


@simulated
async def test_loss_on_both_paths_is_no_reason_to_leave_multicast():
    lan = SimulatedLan(1, loss=0.2)
    sender, *rest = await gather(lan, 4)
    await _stream(sender, 20, [])
    assert all(sender.link(peer).multicast for peer in rest)


@simulated
async def test_peers_that_meet_by_address_and_by_multicast_at_once_end_on_multicast():
    for seed in range(20):
        lan = SimulatedLan(seed, jitter_s=0.002)
        first = await Peer.open(lan.opener("a"), port=7000, peers=[("b", 7000)])
        second = await Peer.open(lan.opener("b"), port=7000, peers=[("a", 7000)])
        await asyncio.sleep(3)
        assert first.link(second).multicast
        assert second.link(first).multicast
