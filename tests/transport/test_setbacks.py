"""What a sender does when a command, a path or a follower fails, or a backlog builds."""

import asyncio
from contextlib import ExitStack
from math import inf

import pytest

from tests.transport.crowd import gather, simulated, until
from transport import Gap, MessageReceived, Priority, limits
from transport.protocol import wire
from transport.simulator import SimulatedLan
from transport.sockets import discovery
from transport.sockets.interfaces import usable_interfaces


@pytest.mark.logs_errors
@simulated
async def test_a_command_that_fails_takes_no_other_with_it():
    sender, receiver = await gather(SimulatedLan(1), 2)
    network = sender.network
    network.publish(1, [object()], Priority.FEED)
    network.publish(1, b"after", Priority.EDIT)
    await until(lambda: receiver.payloads() == [b"after"], 2)
    assert network.status().refused == {"internal error": 1}
    assert network._offered == network._gone
    with pytest.raises(ValueError, match="lifetime"):
        network.publish(1, b"x", Priority.VIDEO, inf)


@pytest.mark.parametrize("size", [3, 8])
@simulated
async def test_a_flow_whose_multicast_address_goes_dead_still_delivers(size):
    lan = SimulatedLan(1)
    sender, *rest = await gather(lan, size)
    await asyncio.sleep(2)
    dead = sender.network.core.regions.group(1)
    lan.tap = lambda _, destination, __: destination != dead
    sent = [b"%1000d" % number for number in range(300)]
    for payload in sent:
        sender.network.publish(1, payload, Priority.EDIT)
    await until(lambda: all(peer.payloads() == sent for peer in rest), 5)


@pytest.mark.parametrize(("hung", "well"), [(1, 0), (2, 1)])
@simulated
async def test_followers_that_hang_are_left_to_catch_up(monkeypatch, hung, well):
    monkeypatch.setattr(limits, "FLOW_PACKETS", 1024)
    sender, *rest = await gather(SimulatedLan(1), 1 + hung + well)
    await asyncio.sleep(1)
    for peer in rest[:hung]:
        peer.network.core.context.unread_bytes += 2 * limits.UNREAD_MOST_BYTES
    sent = [b"%50000d" % number for number in range(60)]
    for payload in sent:
        sender.network.publish(1, payload, Priority.VIDEO)
    await asyncio.wait_for(sender.network.drain(Priority.VIDEO), 10)
    await until(lambda: all(peer.payloads() == sent for peer in rest[hung:]), 2)
    assert sender.network.status().refused["waiting for a stalled peer"] == hung
    await asyncio.sleep(1)
    for peer in rest[:hung]:
        peer.network.core.context.unread_bytes -= 2 * limits.UNREAD_MOST_BYTES
    sender.network.publish(1, b"last", Priority.VIDEO)
    await until(lambda: all(peer.payloads()[-2:] == [sent[-1], b"last"] for peer in rest), 10)
    assert [bool(peer.of(Gap)) for peer in rest] == [True] * hung + [False] * well


@simulated
async def test_a_gap_is_repeated_only_on_channels_that_had_a_message_since():
    sender, receiver = await gather(SimulatedLan(1), 2, channels=range(100))
    sender.network.publish(1, b"first", Priority.FEED)
    await until(receiver.payloads)
    flows, context = receiver.network.core.flows, receiver.network.core.context
    (flow,) = [flow for flow in flows.by_name.values() if flow.style == Priority.FEED]
    flow.channels_unknown = True
    for number in range(2, 100, 2):
        flows.reassembly.hold(flow, number, wire.MessageBatch([1], [b"x"]), "direct")
    flows.give_up(flow, 100)
    on_one = [type(event) for event in context.events if event.channel == 1]
    assert on_one == [Gap, MessageReceived] * 49 + [Gap]
    assert len(context.events) == len(on_one) + 99


@pytest.mark.parametrize("private", [False, True])
@simulated
async def test_small_messages_that_join_a_backlog_one_by_one_share_packets(private):
    lan = SimulatedLan(1)
    sender, receiver = await gather(lan, 2, channels=(1, 2))
    lan.pause("1", 0.5)
    sent = [bytes(300_000), *(b"%20d" % number for number in range(1000))]
    for number, payload in enumerate(sent):
        if private:
            sender.network.send(receiver.id, payload, Priority.FEED)
        else:
            sender.network.publish(1 + number % 2, payload, Priority.FEED)
        await asyncio.sleep(0.0001)
    await until(lambda: receiver.payloads() == sent)
    assert private or receiver.payloads(channel=2) == sent[1::2]
    assert receiver.link(sender).direct < 320


def test_confined_mdns_stays_off_where_its_sockets_cannot_be_tied(monkeypatch):
    browsers = []
    monkeypatch.setattr(discovery, "tie", lambda *_: False)
    monkeypatch.setattr("zeroconf.ServiceBrowser", lambda *args, **_: browsers.append(args))
    loopback = [each for each in usable_interfaces(["lo"]) if not each.ipv6]
    mdns = discovery.Mdns(bytes(8), 1, [], True, print)
    with ExitStack() as running:
        mdns._start(loopback, running)
    assert loopback
    assert not browsers


@simulated
async def test_messages_still_queued_for_a_peer_that_goes_are_counted():
    lan = SimulatedLan(1)
    sender, receiver = await gather(lan, 2)
    lan.crash("1")
    for payload in [bytes(1 << 20), b"a", b"b"]:
        sender.network.send(receiver.id, payload, Priority.BULK)
    await until(lambda: not sender.up)
    assert sender.network.status().refused["for a peer that is not here"] == 3


@simulated
async def test_a_fence_does_not_make_unsent_packets_look_lost():
    lan = SimulatedLan(1)
    sender, steady, late = await gather(lan, 3, channels=())
    steady.network.follow(1)
    lan.host("1").bits_per_s = 10e6
    await asyncio.sleep(2)
    sender.network.publish(1, bytes(1 << 20), Priority.FEED)
    await asyncio.sleep(0.3)
    late.network.follow(1)
    await until(lambda: late.id in sender.network.followers(1))
    sender.network.publish(1, b"after", Priority.FEED)
    await asyncio.sleep(0.1)
    assert not any(flow.missing for flow in steady.network.core.flows.by_name.values())
    await until(lambda: steady.payloads() == [bytes(1 << 20), b"after"])


@simulated
async def test_a_sender_opens_no_more_flows_than_a_receiver_takes(monkeypatch):
    monkeypatch.setattr(limits, "FLOWS", 40)
    sender, receiver = await gather(SimulatedLan(1), 2, channels=range(50))
    for channel in range(50):
        sender.network.publish(channel, b"frame", Priority.VIDEO, 0.3)
    sender.network.send(receiver.id, b"private", Priority.BULK)
    await asyncio.sleep(1)
    assert receiver.payloads(channel=None) == [b"private"]
    assert "too many flows" not in receiver.network.status().refused
    assert sender.network.status().refused["too many flows"] == 51 - len(receiver.payloads())


@simulated
async def test_a_stalled_follower_that_is_only_a_little_behind_recovers():
    sender, receiver = await gather(SimulatedLan(1), 2)
    context = receiver.network.core.context
    context.unread_bytes += 2 * limits.UNREAD_MOST_BYTES
    sent = [b"%1000d" % number for number in range(100)]
    for payload in sent:
        sender.network.publish(1, payload, Priority.EDIT)
    await until(lambda: "waiting for a stalled peer" in sender.network.status().refused)
    (flow,) = sender.network.core.sending.owing()
    for progress in flow._progress.values():
        progress.window.packets = len(sent)
    await asyncio.sleep(1)
    context.unread_bytes -= 2 * limits.UNREAD_MOST_BYTES
    await until(lambda: receiver.payloads() == sent, 5)
