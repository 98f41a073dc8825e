import asyncio

import pytest

from tests.transport.crowd import Peer, gather, simulated
from transport import MAX_DOORS, MAX_KNOCK_BYTES, Answer, Knock, limits
from transport.protocol import wire
from transport.simulator import SimulatedLan

DOOR, WRONG = b"d" * 32, b"w" * 32


async def member_and_joiner(lan, **settings):
    member = await Peer.open(lan.opener("member"), port=7000)
    member.network.set_doors([bytes([n]) * 32 for n in range(MAX_DOORS - 1)] + [DOOR])
    joiner = await Peer.open(lan.opener("joiner"), key=None, team=b"", **settings)
    await asyncio.sleep(0.01)
    return member, joiner


@simulated
async def test_a_knock_is_answered_once_and_no_larger_even_if_both_are_replayed():
    lan = SimulatedLan(1, duplicates=1)
    member, joiner = await member_and_joiner(lan, peers=[("member", 7000)])
    sizes = {}
    lan.tap = lambda _, __, datagram: sizes.setdefault(datagram[3], len(datagram))
    joiner.network.knock(DOOR, b"")
    await asyncio.sleep(0.01)
    (knock,) = member.of(Knock)
    for _ in range(2):
        member.network.answer(knock, b"a" * MAX_KNOCK_BYTES)
    await asyncio.sleep(0.01)
    (answer,) = joiner.of(Answer)
    assert answer == Answer(DOOR, (lan.host("member").ip, 7000), b"a" * MAX_KNOCK_BYTES)
    assert sizes[wire.ANSWER] <= sizes[wire.KNOCK]
    joiner.network.knock(DOOR, b"more", answer.responder)
    await asyncio.sleep(0.01)
    assert [knock.payload for knock in member.of(Knock)] == [b"", b"more"]
    assert joiner.network.status().strangers == 0


@pytest.mark.parametrize("multicast", [True, False])
@simulated
async def test_a_wrong_invite_looks_different_from_nobody_nearby(multicast):
    lan = SimulatedLan(1)
    lan.multicast = multicast
    member, joiner = await member_and_joiner(lan, peers=[] if multicast else [("member", 7000)])
    joiner.network.knock(WRONG, b"")
    await asyncio.sleep(0.01)
    assert joiner.network.status().strangers == 1
    assert not member.of(Knock)
    await member.network.close()
    await asyncio.sleep(20)
    joiner.network.knock(WRONG, b"")
    await asyncio.sleep(0.01)
    assert joiner.network.status().strangers == 0


@simulated
async def test_a_peer_does_not_hear_its_own_knock_nor_count_teammates_as_strangers():
    lan = SimulatedLan(1)
    first, _ = await gather(lan, 2)
    first.network.set_doors([DOOR])
    first.network.knock(DOOR, b"")
    first.network.knock(DOOR, b"", (lan.host("0").ip, first.network.status().port))
    await asyncio.sleep(0.01)
    assert not first.of(Knock)
    assert first.network.status().strangers == 0


@simulated
async def test_one_callers_flood_is_limited_and_leaves_room_for_another():
    lan = SimulatedLan(1)
    member, joiner = await member_and_joiner(lan)
    other = await Peer.open(lan.opener("other"), key=None)
    for _ in range(2000):
        joiner.network.knock(DOOR, b"flood")
    other.network.knock(DOOR, b"polite")
    await asyncio.sleep(0.01)
    assert len(member.of(Knock)) == limits.KNOCKS_PER_CALLER_PER_S + 1
    assert member.network.status().refused == {"too many knocks": 1600}


@simulated
async def test_bad_arguments_are_refused_at_the_call():
    member, _ = await member_and_joiner(SimulatedLan(1))
    with pytest.raises(ValueError, match="1000 bytes"):
        member.network.knock(DOOR, bytes(MAX_KNOCK_BYTES + 1))
    with pytest.raises(ValueError, match="32 bytes"):
        member.network.rekey(b"short")
    with pytest.raises(ValueError, match="65 doors"):
        member.network.set_doors([bytes([n]) * 32 for n in range(MAX_DOORS + 1)])
    with pytest.raises(ValueError, match="64-bit"):
        member.network.follow(-1)
