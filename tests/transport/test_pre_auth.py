import asyncio

import pytest

from tests.transport.crowd import Peer, gather, simulated
from transport import MAX_PRE_AUTH_BYTES, MAX_PRE_AUTH_KEYS, PreAuthReply, PreAuthRequest, limits
from transport.protocol import wire
from transport.simulator import SimulatedLan

PRE_AUTH_KEY, WRONG = b"d" * 32, b"w" * 32


async def member_and_joiner(lan, **settings):
    member = await Peer.open(lan.opener("member"), port=7000)
    member.network.set_pre_auth_keys(
        [bytes([n]) * 32 for n in range(MAX_PRE_AUTH_KEYS - 1)] + [PRE_AUTH_KEY]
    )
    joiner = await Peer.open(lan.opener("joiner"), key=None, team=b"", **settings)
    await asyncio.sleep(0.01)
    return member, joiner


@simulated
async def test_a_request_is_answered_once_and_no_larger_even_if_both_are_replayed():
    lan = SimulatedLan(1, duplicates=1)
    member, joiner = await member_and_joiner(lan, peers=[("member", 7000)])
    sizes = {}
    lan.tap = lambda _, __, datagram: sizes.setdefault(datagram[3], len(datagram))
    joiner.network.pre_auth_request(PRE_AUTH_KEY, b"")
    await asyncio.sleep(0.01)
    (request,) = member.of(PreAuthRequest)
    for _ in range(2):
        member.network.pre_auth_reply(request, b"a" * MAX_PRE_AUTH_BYTES)
    await asyncio.sleep(0.01)
    (answer,) = joiner.of(PreAuthReply)
    assert answer == PreAuthReply(
        PRE_AUTH_KEY, (lan.host("member").ip, 7000), b"a" * MAX_PRE_AUTH_BYTES
    )
    assert sizes[wire.PRE_AUTH_REPLY] <= sizes[wire.PRE_AUTH_REQUEST]
    joiner.network.pre_auth_request(PRE_AUTH_KEY, b"more", answer.responder)
    await asyncio.sleep(0.01)
    assert [request.payload for request in member.of(PreAuthRequest)] == [b"", b"more"]
    assert joiner.network.status().strangers == 0


@pytest.mark.parametrize("multicast", [True, False])
@simulated
async def test_a_wrong_invite_looks_different_from_nobody_nearby(multicast):
    lan = SimulatedLan(1)
    lan.multicast = multicast
    member, joiner = await member_and_joiner(lan, peers=[] if multicast else [("member", 7000)])
    joiner.network.pre_auth_request(WRONG, b"")
    await asyncio.sleep(0.01)
    assert joiner.network.status().strangers == 1
    assert not member.of(PreAuthRequest)
    await member.network.close()
    await asyncio.sleep(20)
    joiner.network.pre_auth_request(WRONG, b"")
    await asyncio.sleep(0.01)
    assert joiner.network.status().strangers == 0


@simulated
async def test_a_peer_does_not_hear_its_own_request_nor_count_teammates_as_strangers():
    lan = SimulatedLan(1)
    first, _ = await gather(lan, 2)
    first.network.set_pre_auth_keys([PRE_AUTH_KEY])
    first.network.pre_auth_request(PRE_AUTH_KEY, b"")
    first.network.pre_auth_request(
        PRE_AUTH_KEY, b"", (lan.host("0").ip, first.network.status().port)
    )
    await asyncio.sleep(0.01)
    assert not first.of(PreAuthRequest)
    assert first.network.status().strangers == 0


@simulated
async def test_one_callers_flood_is_limited_and_leaves_room_for_another():
    lan = SimulatedLan(1)
    member, joiner = await member_and_joiner(lan)
    other = await Peer.open(lan.opener("other"), key=None)
    for _ in range(2000):
        joiner.network.pre_auth_request(PRE_AUTH_KEY, b"flood")
    other.network.pre_auth_request(PRE_AUTH_KEY, b"polite")
    await asyncio.sleep(0.01)
    assert len(member.of(PreAuthRequest)) == limits.PRE_AUTH_PER_CALLER_PER_S + 1
    assert member.network.status().refused == {"too many pre-auth requests": 1600}


@simulated
async def test_bad_arguments_are_refused_at_the_call():
    member, _ = await member_and_joiner(SimulatedLan(1))
    with pytest.raises(ValueError, match="1000 bytes"):
        member.network.pre_auth_request(PRE_AUTH_KEY, bytes(MAX_PRE_AUTH_BYTES + 1))
    with pytest.raises(ValueError, match="32 bytes"):
        member.network.rekey(b"short")
    with pytest.raises(ValueError, match="65 pre-auth keys"):
        member.network.set_pre_auth_keys([bytes([n]) * 32 for n in range(MAX_PRE_AUTH_KEYS + 1)])
    with pytest.raises(ValueError, match="64-bit"):
        member.network.follow(-1)
