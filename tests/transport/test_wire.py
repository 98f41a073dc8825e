"""The wire, byte for byte. To change a line of `wire.txt`, raise `wire.VERSION` too."""

from pathlib import Path
from random import Random
from typing import get_args

import pytest

from transport import NetworkSettings, Priority
from transport.protocol import wire
from transport.protocol.core import Core
from transport.protocol.overlay import messages

KEY, PRE_AUTH_KEY, ID = bytes(range(32)), b"d" * 32, b"peer--id"
ADDRESS = ("10.0.0.1", 7000)
LINES = Path(__file__).with_name("wire.txt").read_text().splitlines()
GOLDEN = {name: bytes.fromhex(digits) for name, digits in (line.split(": ") for line in LINES)}

HEARTBEAT = wire.Heartbeat(1, b"\3", 2, 3, 4, 5, 6, 7, True, [8])
FRAME = messages.RelayFrame(1, 2, b"tag1", bytes(wire.HEADER.size))
BODIES = {
    wire.decode_content: {
        "batch": wire.MessageBatch([1, 2], [b"a", b"b"]),
        "fragment": wire.Fragment(1, True, False, b"a"),
        "fence": wire.Fence(1, 2, b"\3"),
    },
    wire.decode_control: {
        "hello": wire.Hello(1, 2, 3, 0.5, b"\0"),
        "hello ack": wire.HelloAck(1, 2, 3, True, 4, 5, 6),
        "introduce": wire.Introduce([(ID, *ADDRESS)]),
        "bye": wire.Bye(),
        "ping": wire.Ping(1, 0.5, 2, ID),
        "pong": wire.Pong(1, -2, 0.5, ID),
        "ping for": wire.PingFor(ID),
        "witness": wire.Witness(ID, True),
        "suspect": wire.Suspect(ID, 1),
        "alive": wire.Alive(1),
        "heartbeat": HEARTBEAT,
        "ack": wire.Ack(1, 2, 3, 4, 5, 6, 7, 8),
        "token": wire.Token(ID, HEARTBEAT, [ID], [1]),
        "nack": wire.Nack(ID, 1, 2, [3, 4], 0.5),
        "retransmit": wire.Retransmit(b"a"),
        "repair": wire.Repair(b"a", 1, b"b"),
    },
    wire.decode_notice: {
        "follow": wire.Follow([1], [2]),
        "route": wire.Route(True),
        "flow horizon": wire.FlowHorizon(1, [2]),
        "swamped": wire.Swamped(),
    },
    messages.decode: {
        "probe": messages.Probe(1, 2, 0.5, 3, True),
        "probe reply": messages.ProbeReply(1, 2, 0.5, 3, ADDRESS),
        "advert": messages.Advert(ID, 1, True, b"near", b"far", [ADDRESS]),
        "advert versions": messages.AdvertVersions(b"a"),
        "carry": messages.Carry(1, [FRAME]),
        "half": messages.Half(1, True, b"a"),
        "parity": messages.Parity(1, 2, 3, 4, b"a"),
        "flood": messages.Flood(b"tag1-count", b"a"),
        "compensation": messages.Compensation(b"a", b"b"),
    },
}


@pytest.mark.parametrize(
    ("decode", "name"), [(decode, name) for decode, bodies in BODIES.items() for name in bodies]
)
def test_a_message_has_its_pinned_bytes(decode, name):
    assert wire.encode(BODIES[decode][name]) == GOLDEN[name]
    assert decode(GOLDEN[name]) == BODIES[decode][name]


def test_every_message_is_pinned_under_a_tag_that_is_not_its_class_name():
    kinds = get_args(wire.Content | wire.Control | wire.Notice | messages.Hop)
    assert {type(body) for bodies in BODIES.values() for body in bodies.values()} == set(kinds)
    assert all(type(kind.__struct_config__.tag) is int for kind in kinds)


def datagrams():
    """One of each kind, from two seeded cores that have met, at a moment that never changes."""
    ours, theirs = cores = [
        Core(NetworkSettings(KEY, b"team"), lambda: 0.0, Random(seed), lambda: 0.0)
        for seed in (1, 2)
    ]
    context, peer = ours.context, theirs.context.peer
    # These come first, so that their counters do not depend on how long the handshake is.
    made = {
        "to all": context.seal(wire.TO_ALL, wire.Bye()),
        "to one": context.seal(wire.TO_ONE, wire.Bye(), peer, 7),
        "hello": context.seal(wire.HELLO, wire.Bye()),
        "hop": context.sealer.seal(context.key, context.header(wire.HOP, 7), b"a", peer),
        "hop to all": context.sealer.seal(context.key, context.header(wire.HOP_TO_ALL), b"a"),
    }

    def carry(sender, receiver):
        sent = [each for _, train in sender.context.outbox for each in train]
        sender.context.outbox.clear()
        receiver.receive(sent, ADDRESS)
        return sent

    ours.pre_auth_request(PRE_AUTH_KEY, b"request", ADDRESS)
    (made["pre-auth request"],) = carry(ours, theirs)
    (made["stateless reject"],) = carry(theirs, ours)
    theirs.pre_auth.keys = [PRE_AUTH_KEY]
    theirs.receive([made["pre-auth request"]], ADDRESS)
    theirs.pre_auth.reply(theirs.context.events.pop(), b"reply")
    (made["pre-auth reply"],) = carry(theirs, ours)

    theirs.regions.set_followed(1, True)
    for sender, receiver in [cores, cores[::-1]] * 5:
        sender.context.outbox = sender.finish()[0]
        carry(sender, receiver)
    ours.sending.publish([1], [b"a"], Priority.VIDEO, 0.25)
    ((_, (made["data"],)),) = ours.finish()[0]
    return made


def test_every_kind_of_datagram_has_its_pinned_bytes():
    made = datagrams()
    assert sorted(datagram[3] for datagram in made.values()) == [*range(1, wire.HOP_TO_ALL + 1)]
    assert made == {name: GOLDEN[f"datagram, {name}"] for name in made}


def test_multicast_addresses_follow_from_the_team():
    assert wire.PRE_AUTH_GROUP == ("239.255.77.77", 47_474)
    assert wire.team_groups(b"team") == [(f"239.195.124.{n}", 47_474) for n in range(1, 18)]
