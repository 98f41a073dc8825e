"""Queues, tables and rates at their bounds. Those too large to fill are made small first."""

import asyncio
import gc
import weakref

import pytest

from tests.transport.crowd import Peer, gather, simulated, until
from tests.transport.hostile import Session
from tests.transport.sites.test_bad_input import hop
from tests.transport.sites.world import Team, two_sites
from transport import Priority, limits
from transport.protocol import wire
from transport.protocol.overlay import messages
from transport.protocol.repairs import RepairStore
from transport.simulator import SimulatedLan


def refused(peer, reason):
    return peer.network.status().refused.get(reason, 0)


@simulated
async def test_a_peer_too_many_is_admitted_only_when_another_leaves(monkeypatch):
    monkeypatch.setattr(limits, "PEERS", 2)
    lan = SimulatedLan(1)
    first, _, third = await gather(lan, 3)
    late = await Peer.open(lan.opener("late"))
    await until(lambda: refused(first, "too many peers"))
    assert late.id not in first.up
    await third.network.close()
    await until(lambda: late.id in first.up)


@simulated
async def test_channels_beyond_the_limit_are_not_followed(monkeypatch):
    monkeypatch.setattr(limits, "CHANNELS", 10)
    sender, follower = await gather(SimulatedLan(1), 2, channels=range(30))
    await until(lambda: sender.network.followers(9))
    assert [c for c in range(30) if sender.network.followers(c)] == list(range(10))
    assert refused(follower, "too many channels") == 20


@pytest.mark.parametrize("limit", ["HELD_PACKETS", "KEPT_PACKETS"])
@simulated
async def test_a_flow_with_little_room_for_packets_keeps_its_order(monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 4)
    sender, follower = await gather(lan := SimulatedLan(1), 2)
    payloads = [bytes([number]) * 1000 for number in range(30)]
    lan.tap = lambda _s, _d, datagram: datagram[3] != wire.DATA or limit == "HELD_PACKETS"
    lan.loss = 0.3
    for payload in payloads:
        sender.network.publish(1, payload, Priority.FEED)
    await asyncio.sleep(2)
    if limit == "KEPT_PACKETS":
        flows = sender.network.core.sending.flows.values()
        assert sum(len(flow.kept) for flow in flows) <= 4
    lan.tap, lan.loss = None, 0
    await until(lambda: payloads[-1] in follower.payloads())
    assert follower.payloads() == sorted(follower.payloads())
    if limit == "HELD_PACKETS":
        assert follower.payloads() == payloads
        assert refused(follower, "too much out of order")


def test_a_member_who_asks_again_and_again_is_retransmitted_only_its_budget():
    session = Session()
    name = next(name for name in session.victim.context.recent)
    owner, flow, number = wire.NAME.unpack(name)
    nack = wire.Nack(owner, flow, 0, [number] * limits.NACK_PACKETS, 0)
    link = session.victim.context.links[session.member.context.peer]
    session.victim.finish()
    for _ in range(20):
        session.victim.responder.on_neighbour_nack(link, nack)
    sent = sum(len(datagrams) for _, datagrams in session.victim.finish()[0])
    assert 0 < sent <= limits.RETRANSMIT_BURST
    assert session.victim.context.refused["over the repair budget"] >= 10


def test_the_oldest_stored_repair_gives_way():
    store = RepairStore(Session().victim.context, lambda name: True, lambda name: None)
    names = [number.to_bytes(wire.NAME.size) for number in range(4 * limits.STORED_REPAIRS)]
    for pair in zip(names[::2], names[1::2], strict=True):
        store.on_repair(wire.Repair(b"".join(pair), 0, b"x"))
    assert list(store.waiting_for) == names[-2 * limits.STORED_REPAIRS :]


def test_strangers_get_only_so_many_replies():
    victim = Session().victim
    victim.finish()
    for _ in range(2 * limits.REJECTS_PER_S):
        victim.pre_auth.reject(bytes(100), ("10.9.9.9", 9))
    assert len(victim.context.outbox) == limits.REJECTS_PER_S


@simulated
async def test_pre_auth_requests_from_many_callers_share_one_budget(monkeypatch):
    monkeypatch.setattr(limits, "PRE_AUTH_PER_S", 10)
    (member,) = await gather(lan := SimulatedLan(1), 1)
    member.network.set_pre_auth_keys([key := b"d" * 32])
    callers = [await Peer.open(lan.opener(f"caller{n}"), (), key=None) for n in range(3)]
    for caller in callers * 10:
        caller.network.pre_auth_request(key, b"")
    await asyncio.sleep(0.01)
    assert refused(member, "too many pre-auth requests") == 20


def test_addresses_beyond_the_limit_are_not_tried():
    victim = Session().victim
    for port in range(1, 2 * limits.CANDIDATES + 1):
        victim.candidates.suggest(("10.9.9.9", port))
    assert victim.context.refused["too many addresses"] >= limits.CANDIDATES
    victim.advance(victim.context.clock.now)
    tried = {address for address, _ in victim.finish()[0] if address[0] == "10.9.9.9"}
    assert limits.CANDIDATES - 2 <= len(tried) <= limits.CANDIDATES


@simulated
async def test_a_team_too_large_to_map_still_talks_directly(monkeypatch):
    monkeypatch.setattr(limits, "MAPPED_PEERS", 2)
    lan = SimulatedLan(1)
    lan.site("near", *"abc")
    lan.site("far", "x")
    lan.wan("near", "far")
    await (team := Team(lan)).open(*"abc")
    await team.settle(0)
    await team.open("x", typed="a")
    await until(lambda: refused(team["a"], "too many peers to relay for"))
    team["a"].network.publish(1, b"word", Priority.EDIT)
    await until(lambda: all(team[host].payloads() for host in "bcx"))


def carried(team, number):
    inner = team["b"].network.core.context.seal(wire.TO_ONE, wire.Alive(0), team["x"].id)
    frame = messages.RelayFrame(1, messages.NO_GROUP, messages.tag(team["x"].id), inner)
    return messages.Carry(number, [frame])


def probe(_team, number):
    return messages.Probe(number, 0, 0, 0, True)


def parity(_team, number):
    return messages.Parity(first=1 << 30 | 2 * number, count=2, stride=1, row=0, total=b"x")


def compensation(_team, number):
    return messages.Compensation(number.to_bytes(2 * messages.FLOOD_NAME_BYTES), b"x")


@pytest.mark.parametrize(
    ("limit", "burst", "message", "reason"),
    [
        ("RELAYED_PER_S", 50, carried, "too much to relay"),
        ("UPKEEP_PER_S", 200, probe, "too many route messages"),
        ("PARITY_PER_S", 50, parity, "too much parity"),
        ("PARITY_PER_S", 50, compensation, "too much parity"),
    ],
)
@simulated
async def test_a_bridge_takes_a_members_flood_only_up_to_its_rate(
    monkeypatch, limit, burst, message, reason
):
    monkeypatch.setattr(limits, limit, 200)
    team = await two_sites(SimulatedLan(1), "ab", "x")
    assert not refused(team["a"], reason)
    for number in range(1, 301):
        hop(team, "b", "a", wire.encode(message(team, number)))
    assert refused(team["a"], reason) == pytest.approx(300 - burst, abs=10)
    await team.all_talk()


@simulated
async def test_the_flows_of_a_lost_peer_are_freed_without_the_garbage_collector():
    lan = SimulatedLan(1)
    lan.site("near", *"ab")
    await (team := Team(lan)).open(*"ab")
    await team.settle(0)
    await team.all_talk()
    flows = [weakref.ref(flow) for flow in team["a"].network.core.sending.flows.values()]
    assert flows
    gc.disable()
    try:
        team.crash("b")
        await until(lambda: not any(flow() for flow in flows))
    finally:
        gc.enable()
