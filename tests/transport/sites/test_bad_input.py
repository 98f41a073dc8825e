"""What outsiders and faulty members can make a bridge do."""

import asyncio
from random import Random

import msgspec

from tests.transport.crowd import simulated
from tests.transport.sites.world import PORT, stream, two_sites
from transport import limits
from transport.protocol import wire
from transport.protocol.overlay import messages
from transport.simulator import SimulatedLan

STRANGER = ("10.1.9.9", 9)


def feed(peer, datagram, source):
    """Returns what that alone makes the peer send."""
    core = peer.network.core
    core.finish()
    core.receive([datagram], source)
    return core.finish()[0]


def hop(team, sender, recipient, body):
    context = team[sender].network.core.context
    datagram = context.sealer.seal(context.key, context.header(wire.HOP), body, team[recipient].id)
    return feed(team[recipient], datagram, (team.lan.host(sender).ip, PORT))


def record(lan, to):
    recording = []

    def tap(_source, destination, datagram):
        if datagram[3] == wire.HOP and destination[0] == lan.host(to).ip:
            recording.append(datagram)
        return True

    lan.tap = tap
    return recording


@simulated
async def test_replayed_altered_and_redirected_hops_are_neither_relayed_nor_answered():
    lan, random = SimulatedLan(1), Random(1)
    team = await two_sites(lan, "ab", "xy")
    recording = record(lan, "a")
    await stream(team["b"], 30, 0.03)
    lan.tap = None
    await asyncio.sleep(0.1)
    assert len(recording) > 30
    for datagram in recording:
        at = random.randrange(4, len(datagram))
        altered = datagram[:at] + bytes([datagram[at] ^ 1]) + datagram[at + 1 :]
        for forged in (datagram, altered, datagram[:at]):
            assert not feed(team["a"], forged, STRANGER)
        assert not feed(team["x"], datagram, STRANGER)


@simulated
async def test_a_datagram_from_port_zero_does_not_pass_for_a_relayed_one():
    team = await two_sites(SimulatedLan(1), "a", "x")
    hello = wire.HEADER.pack(wire.PREFIX, wire.HELLO, bytes(8), 0, 1) + bytes(40)
    assert feed(team["a"], hello, STRANGER)
    assert not feed(team["a"], hello, (STRANGER[0], 0))


@simulated
async def test_a_member_cannot_have_the_map_sent_again_and_again():
    team = await two_sites(SimulatedLan(1), "ab", "xy")
    asking = wire.encode(messages.AdvertVersions(b""))
    sent = [each for _ in range(100) for _, train in hop(team, "b", "a", asking) for each in train]
    assert len(team) <= len(sent) <= 2 * len(team)


@simulated
async def test_a_frame_is_relayed_only_to_members_and_only_so_far():
    team = await two_sites(SimulatedLan(1), "ab", "xy")
    inner = team["b"].network.core.context.seal(wire.TO_ONE, wire.Alive(0), team["y"].id)
    request = inner[:3] + bytes([wire.PRE_AUTH_REQUEST]) + inner[4:]
    to_y = messages.tag(team["y"].id)
    cases = {
        None: (1, to_y, inner),
        "too many hops": (0, to_y, inner),
        "no route": (1, b"none", inner),
        "malformed": (1, to_y, request),
    }
    for number, (reason, (hops, recipients, datagram)) in enumerate(cases.items()):
        before = team.status("a").refused.get(reason, 0)
        frame = messages.RelayFrame(hops, messages.NO_GROUP, recipients * 40, datagram)
        sent = hop(team, "b", "a", wire.encode(messages.Carry(number, [frame])))
        assert sum(len(datagrams) for _, datagrams in sent) == (reason is None)
        assert team.status("a").refused.get(reason, 0) == before + (reason is not None)


@simulated
async def test_nonsense_from_a_member_breaks_nothing():
    team, random = await two_sites(SimulatedLan(1), "ab", "xy"), Random(1)
    tags = [messages.tag(peer.id) for peer in team.values()]

    def value(kind):
        if kind is int:
            return random.choice([0, 1, 2, 7, 16, limits.HOPS, 1 << 31, 1 << 62, -1])
        if kind is bytes:
            fragments = [*tags, bytes(1), bytes(4), random.randbytes(6), random.randbytes(24)]
            return b"".join(random.choices(fragments, k=random.choice([0, 1, 2, 2, 9])))
        if isinstance(kind, list):
            return [value(each) for each in kind]
        return kind

    shapes = [
        [0, int, int, 0.5, int, True],
        [1, int, int, 1.0, int, ["fe80::1%9", int]],
        [2, bytes, int, True, bytes, bytes, [["no such host", int]]],
        [3, bytes],
        [4, int, [[int, int, bytes, bytes]]],
        [5, int, False, bytes],
        [5, int, True, bytes],
        [6, int, int, int, int, bytes],
        [7, bytes, bytes],
        [8, bytes, bytes],
    ]
    for _ in range(40):
        for shape in shapes * 10:
            hop(team, "y", "x", msgspec.msgpack.encode(value(shape)))
        await asyncio.sleep(0.02)
        team.status("x")
    assert 0 < team.status("x").refused["malformed"] < 4000
    await team.settle()
    await team.all_talk()
