"""Reliable channels and unicast: once, in order, soon, and at a rate that the network bears."""

import asyncio
from random import Random

import pytest

from tests.transport.crowd import Peer, acquainted, gather, now, simulated, until
from transport import MAX_MESSAGE_BYTES, Gap, MessageReceived, PeerDown, Priority, limits
from transport.protocol import wire
from transport.protocol.tuning import Tuning
from transport.simulator import SimulatedLan


def percentile(values, share):
    return sorted(values)[int(share * (len(values) - 1))]


async def delays(sender, receivers, count, gap_s, channel=1, size=1000):
    sent = {}
    for number in range(count):
        payload = b"%*d" % (size, number)
        sent[payload] = now()
        sender.network.publish(channel, payload, Priority.EDIT)
        await asyncio.sleep(gap_s)
    await until(lambda: all(peer.payloads(sender, channel) == list(sent) for peer in receivers))
    arrivals = [pair for peer in receivers for pair in peer.arrivals()]
    return [at - sent[message.payload] for message, at in arrivals if message.channel == channel]


@pytest.mark.parametrize("loss", [0, 0.05, 0.27])
@simulated
async def test_messages_of_every_size_arrive_once_and_in_order(loss):
    lan = SimulatedLan(1, loss, burst=3, jitter_s=0.001, duplicates=0.05)
    sender, *rest = await gather(lan, 4)
    largest = []
    lan.tap = lambda _, __, datagram: largest.append(len(datagram)) or True
    random = Random(1)
    sent = [random.randbytes(size) for size in [0, 1, *range(1150, 1200), 1 << 19, *[40] * 500]]
    for payload in sent:
        assert sender.network.publish(1, payload, Priority.EDIT)
        assert sender.network.send(rest[0].id, payload, Priority.BULK)
    await sender.network.drain(Priority.BULK)
    await asyncio.sleep(3)
    assert all(peer.payloads(channel=1) == sent for peer in rest)
    assert [peer.payloads(channel=None) for peer in rest] == [sent, [], []]
    assert not sender.payloads()
    assert max(largest) <= limits.DATAGRAM_BYTES


@simulated
async def test_only_followers_get_a_channel_and_others_do_not_decrypt_it():
    sender, first, second, outsider = await gather(SimulatedLan(1), 4)
    for peer in (first, second):
        peer.network.follow(17)  # on the same multicast address as channel 1
    await until(lambda: sender.network.followers(17) == {first.id, second.id})
    before = outsider.link(sender).direct
    sender.network.publish(17, b"for two", Priority.EDIT)
    await asyncio.sleep(0.1)
    first.network.unfollow(17)
    sender.network.publish(17, b"for one", Priority.EDIT)
    await asyncio.sleep(0.1)
    assert first.payloads() == [b"for two"]
    assert second.payloads() == [b"for two", b"for one"]
    assert outsider.link(sender).direct == before


@pytest.mark.parametrize("seed", range(5))
@simulated
async def test_order_holds_while_followers_come_and_go(seed):
    lan = SimulatedLan(seed, loss=0.25, jitter_s=0.002)
    sender, steady, *fickle = await gather(lan, 5, channels=(1, 2))
    random, sent = Random(seed), [b"%04d" % number for number in range(600)]
    for number, payload in enumerate(sent):
        if random.random() < 0.2:
            network = random.choice(fickle).network
            random.choice([network.follow, network.unfollow])(random.choice([1, 2]))
        sender.network.publish(1 + number % 2, payload, Priority.EDIT)
        await asyncio.sleep(random.random() * 0.003)
    await asyncio.sleep(3)
    assert (steady.payloads(channel=1), steady.payloads(channel=2)) == (sent[::2], sent[1::2])
    assert not steady.of(Gap)


@simulated
async def test_flows_left_by_passing_peers_are_forgotten_at_both_ends():
    lan = SimulatedLan(1)
    sender, steady = await gather(lan, 2)
    for _ in range(100):
        command = await Peer.open(lan.opener("0"))
        await acquainted([sender, command])
        sender.network.publish(1, b"x", Priority.EDIT)
        await command.network.close()
        await asyncio.sleep(0.1)
    await asyncio.sleep(2)
    assert len(steady.payloads()) == 100
    assert len(sender.network.core.sending.flows) <= 2
    assert len(steady.network.core.flows.by_name) < 50


@simulated
async def test_thousands_of_channels_share_one_flow_and_few_addresses():
    sender, *rest = await gather(SimulatedLan(1), 3, channels=range(8000))
    before = len(sender.network.core.sending.flows)
    for channel in range(8000):
        sender.network.publish(channel, b"%d" % channel, Priority.FEED)
    await until(lambda: len(rest[0].of(MessageReceived)) == 8000)
    assert all(
        message.payload == b"%d" % message.channel for message in rest[0].of(MessageReceived)
    )
    assert len(sender.network.core.sending.flows) == before + 1
    assert len(rest[0].network.groups) == 18


@pytest.mark.parametrize("size", [2, 5])
@pytest.mark.parametrize(("count", "gap_s"), [(800, 0.001), (150, 0.5)], ids=["steady", "lone"])
@simulated
async def test_a_loss_costs_milliseconds(size, count, gap_s):
    sender, *rest = await gather(SimulatedLan(1, loss=0.05), size)
    assert percentile(await delays(sender, rest, count, gap_s), 0.99) < 0.004


@simulated
async def test_a_last_packet_lost_by_everybody_is_sent_again_once():
    lan = SimulatedLan(1)
    sender, *rest = await gather(lan, 12)
    await asyncio.sleep(1)
    large = []

    def drop_data(source, destination, datagram):
        large.extend([destination] * (len(datagram) > 1000))
        return datagram[3] != wire.DATA

    lan.tap = drop_data
    assert max(await delays(sender, rest, 1, 0)) < 0.003
    assert len(large) <= 3  # the original, one to the first who asked, and one for all


@pytest.mark.parametrize("lateral", [True, False])
@simulated
async def test_neighbours_repair_sooner_than_a_distant_sender_can(lateral):
    lan = SimulatedLan(1, loss=0.05, tuning=None if lateral else Tuning(repair_targets=0))
    lan.host("0").delay_s = 0.02
    sender, *rest = await gather(lan, 5)
    await asyncio.sleep(10)
    assert (percentile(await delays(sender, rest, 700, 0.001), 0.9) < 0.03) == lateral


@pytest.mark.parametrize("burst", [1, 6])
@simulated
async def test_spare_copies_recover_scattered_loss_and_neighbours_take_over_in_bursts(burst):
    lan = SimulatedLan(1, loss=0.05, burst=burst)
    sender, *rest = await gather(lan, 5, channels=(1, 2))
    await delays(sender, rest, 700, 0.001, channel=2)
    before = lan.host("1").sent_bytes
    times = await delays(sender, rest, 700, 0.001)
    assert (lan.host("1").sent_bytes - before > 50_000) == (burst > 1)
    assert 0.02 < rest[0].network.status().links[sender.id].loss < 0.1
    assert burst > 1 or percentile(times, 0.98) < 2 * min(times)  # a NACK takes 3 trips


@simulated
async def test_a_clean_network_carries_no_repairs_and_little_else():
    lan = SimulatedLan(1)
    sender, *rest = await gather(lan, 9)
    await asyncio.sleep(1)
    before = [lan.host(str(host)).sent_bytes for host in range(9)]
    await delays(sender, rest, 1000, 0.001)
    spent = [lan.host(str(host)).sent_bytes - before[host] for host in range(9)]
    assert spent[0] < 1.15 * 1000 * 1000
    assert max(spent[1:]) < 0.01 * 1000 * 1000


@simulated
async def test_a_token_brings_one_acknowledgement_for_each_ring_and_frees_the_buffer():
    lan = SimulatedLan(1)
    sender, *_ = await gather(lan, 17)
    await asyncio.sleep(1)
    answers, handlers = [], sender.network.core._handlers
    for kind in (wire.Ack, wire.Token):
        handle = handlers[kind]
        handlers[kind] = lambda link, m, handle=handle: (answers.append(type(m)), handle(link, m))
    sender.network.publish(1, bytes(20_000), Priority.FEED)
    await asyncio.sleep(0.01)
    assert sender.network.core.sending.owing()
    await asyncio.sleep(0.1)
    assert answers == [wire.Token] * 2
    assert not sender.network.core.sending.owing()


@simulated
async def test_a_neighbour_supplies_what_the_sender_cannot():
    lan = SimulatedLan(1, tuning=Tuning(repair_targets=0))
    sender, *rest = await gather(lan, 4)
    await asyncio.sleep(1)
    last = lan.host("3")
    last.multicast_loss = 1
    lan.tap = lambda source, to, _: (source[0], to[0]) != (lan.host("0").ip, last.ip)
    assert max(await delays(sender, rest, 5, 0)) < 0.2


@pytest.mark.parametrize("loss", [0, 0.05])
@simulated
async def test_bulk_fills_a_narrow_link_without_delaying_edits(loss):
    lan = SimulatedLan(1, loss)
    lan.host("1").bits_per_s = 100e6
    sender, receiver = await gather(lan, 2)
    start = now()
    for _ in range(12):
        sender.network.send(receiver.id, bytes(1 << 20), Priority.BULK)
    edits = await delays(sender, [receiver], 100, 0.01, size=50)
    await until(lambda: len(receiver.payloads(channel=None)) == 12)
    assert 12 * 8 * 2**20 / (now() - start) > 75e6
    assert percentile(edits, 0.9) < 0.008


async def _flood(sender, count):
    for number in range(count):
        await sender.network.drain(Priority.FEED)
        assert sender.network.publish(1, b"%20000d" % number, Priority.FEED)


@simulated
async def test_the_rate_follows_the_receivers():
    lan = SimulatedLan(1)
    sender, *rest = await gather(lan, 4)
    for host in "123":
        lan.host(host).bits_per_s = 10e6
    await _flood(sender, 100)
    assert await until(lambda: all(len(peer.payloads()) == 100 for peer in rest)) < 2.3
    assert lan.host("0").sent_bytes < 1.4 * 100 * 20_000


@simulated
async def test_a_laggard_slows_nobody_and_is_told_of_its_gap(monkeypatch):
    monkeypatch.setattr(limits, "FLOW_PACKETS", 1024)
    lan = SimulatedLan(1)
    sender, slow, *quick = await gather(lan, 4)
    lan.host("1").bits_per_s = 1e6
    lan.host("2").bits_per_s = lan.host("3").bits_per_s = 30e6
    start = now()
    await _flood(sender, 150)
    await until(lambda: all(len(peer.payloads()) == 150 for peer in quick))
    assert now() - start < 1.6  # the quick links need 0.9 s, and the slow one 27
    await until(lambda: slow.of(Gap))
    assert set(slow.of(Gap)) == {Gap(sender.id, 1)}
    lan.host("1").bits_per_s = 100e6
    await until(lambda: slow.payloads()[-1:] == quick[0].payloads()[-1:])
    assert slow.payloads() == sorted(set(slow.payloads()))
    assert not any(peer.of(Gap) or peer.of(PeerDown) for peer in quick)


@simulated
async def test_a_full_queue_refuses_and_counts_and_leaves_other_priorities_alone():
    lan = SimulatedLan(1)
    sender, receiver = await gather(lan, 2)
    network, payload = sender.network, bytes(MAX_MESSAGE_BYTES)
    assert not network.publish(1, payload + b"!", Priority.EDIT)
    assert [network.publish(1, payload, Priority.VIDEO) for _ in range(2)] == [True, False]
    network.publish(2, b"", Priority.EDIT)
    network.send(receiver.id, b"first", Priority.EDIT)
    await network.drain(Priority.VIDEO)
    await until(lambda: receiver.payloads() == [b"first", payload])
    assert network.status().refused == {"queue full": 1, "message too large": 1}


@simulated
async def test_a_crashed_peer_does_not_hold_drain_or_close():
    lan = SimulatedLan(1)
    sender, receiver = await gather(lan, 2)
    lan.crash("1")
    for _ in range(2):
        sender.network.send(receiver.id, bytes(MAX_MESSAGE_BYTES), Priority.BULK)
    start = now()
    await sender.network.drain(Priority.BULK)
    await sender.network.close()
    assert 1 < now() - start < 6


@pytest.mark.parametrize("overflowed", [True, False])
@simulated
async def test_an_edits_parity_is_repeated_while_video_overflows_a_link(overflowed):
    lan = SimulatedLan(1)
    sender, *rest = await gather(lan, 3, channels=(1, 2))
    await asyncio.sleep(1)
    source, lost = lan.host("0").ip, iter([False, *[overflowed] * 4])
    lan.tap = lambda _, __, datagram: not (datagram[3] == wire.DATA and next(lost, False))
    sender.network.publish(2, bytes(10_000), Priority.VIDEO, 0.3)
    await asyncio.sleep(0.1)
    # The queue is full for 3 ms, and a NACK would wait behind it for longer.
    start = now()
    lan.tap = lambda origin, *_: now() - start > (0.003 if origin[0] == source else 0.03)
    assert (max(await delays(sender, rest, 1, 0, size=50)) < 0.006) == overflowed
