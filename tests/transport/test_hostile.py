"""Random, truncated, altered and replayed datagrams, and nonsense from a member."""

import asyncio
import tracemalloc
from contextlib import suppress
from random import Random
from typing import get_args

import msgspec
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from nacl import bindings

from tests.transport.crowd import KEY, acquainted, gather, simulated
from tests.transport.hostile import Session, state_of
from transport import MessageReceived, PeerDown, Priority
from transport.protocol import wire
from transport.protocol.overlay import messages
from transport.protocol.repairs import COPY
from transport.protocol.sealing import ReplayWindow, Sealer
from transport.simulator import SimulatedLan

seeded = settings(
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow],
)


@pytest.fixture(scope="module", params=[False, True], ids=["one network", "relaying"])
def session(request):
    session = Session(relaying=request.param)
    assert bool(session.victim.status().relayed) == request.param
    return session


def test_the_snapshot_of_state_notices_an_honest_datagram():
    session = Session()
    before = state_of(session.victim)
    session.as_member(wire.encode(wire.Alive(0)))
    assert state_of(session.victim) != before


@seeded
@given(st.data())
def test_random_truncated_and_altered_datagrams_change_nothing(session, data):
    before = state_of(session.victim)
    for _ in range(8):
        real = session.recording[data.draw(st.integers(0, len(session.recording) - 1))]
        at, noise = data.draw(st.integers(0, len(real) - 1)), data.draw(st.binary(max_size=1500))
        flipped = bytes([real[at] ^ data.draw(st.integers(1, 255))])
        for bad in (
            noise,
            real[:at],
            real[:at] + noise + b"!",
            real[:at] + flipped + real[at + 1 :],
        ):
            assert bad == real or session.as_outsider(bad) <= len(bad)
    assert state_of(session.victim) == before


def test_every_truncation_of_every_kind_changes_nothing_and_gets_no_larger_reply(session):
    before = state_of(session.victim)
    others = [each for each in session.recording if each[4:12] != session.victim.context.peer]
    for real in {datagram[3]: datagram for datagram in others}.values():
        for size in range(len(real)):
            assert session.as_outsider(real[:size]) <= size
    assert state_of(session.victim) == before


def test_replays_change_nothing(session):
    before = state_of(session.victim)
    assert {datagram[3] for datagram in session.heard} >= set(
        range(wire.DATA, wire.PRE_AUTH_REQUEST + 1)
    )
    for datagram in session.heard:
        assert session.as_outsider(datagram) <= len(datagram)
    assert state_of(session.victim) == before


@pytest.mark.parametrize("later_s", [0.001, 10])
def test_a_recording_of_a_peer_that_left_changes_nothing(later_s):
    session = Session()
    departed = session.member.context.peer
    session.leave(session.member)
    session.run(later_s)
    assert PeerDown(departed, left=True) in session.events
    before = state_of(session.victim)
    for datagram in session.recording:
        if datagram[4:12] == departed and datagram[3] != wire.PRE_AUTH_REQUEST:
            assert session.as_outsider(datagram) <= len(datagram)
    assert state_of(session.victim) == before


def test_a_datagram_for_one_peer_is_useless_to_another(session):
    third = session.member.context.links[session.cores[2].context.peer]
    datagram = session.member.context.seal(wire.TO_ONE, wire.Bye(), third.peer)
    before = state_of(session.victim)
    session.as_outsider(datagram)
    assert state_of(session.victim) == before


def test_a_flood_from_ever_new_senders_grows_no_memory(session):
    random = Random(1)

    def flood():
        for _ in range(3000):
            start = wire.PREFIX + bytes([random.randrange(wire.HOP_TO_ALL + 2)])
            session.as_outsider(start + random.randbytes(random.choice([20, 28, 90, 1054])))

    tracemalloc.start()
    try:
        flood()
        before = tracemalloc.get_traced_memory()[0]
        flood()
        assert tracemalloc.get_traced_memory()[0] - before < 2000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(("version", "age"), [(1, "an older"), (3, "a newer")])
def test_another_wire_version_is_counted_by_name(session, version, age):
    session.as_outsider(b"Mu" + bytes([version]) + session.recording[0][3:])
    assert session.victim.status().refused[f"wire version {version}, from {age} Muster"] >= 1


def inventor(session, random, names):
    """Makes up messages of the right shape, from `names` and from fragments of real traffic."""

    def invent(kind):
        match kind:
            case msgspec.inspect.IntType():
                return random.choice(
                    [0, 1, random.randrange(12), random.randrange(40), 2**31, 2**62]
                )
            case msgspec.inspect.FloatType():
                return random.random()
            case msgspec.inspect.BoolType():
                return random.random() < 0.5
            case msgspec.inspect.StrType():
                return random.choice(["", "10.0.0.3", "é"])
            case msgspec.inspect.BytesType():
                packet = random.choice(session.recording)
                return random.choice([*names, b"", b"\3", b"\3", packet[4:24], packet[:600]])
            case msgspec.inspect.ListType():
                return [invent(kind.item_type) for _ in range(random.randrange(4))]
            case msgspec.inspect.TupleType():
                return [invent(item) for item in kind.item_types]
            case msgspec.inspect.UnionType():
                return invent(random.choice(kind.types))
            case msgspec.inspect.StructType() if kind.cls is not wire.Bye:
                fields = [invent(field.type) for field in kind.fields]
                return fields if kind.tag is None else [kind.tag, *fields]

    return invent


def test_a_members_nonsense_raises_nothing_and_spares_the_other_links():
    session, random = Session(), Random(1)
    peers = [core.context.peer for core in session.cores]
    invent = inventor(session, random, peers * 2)
    control, content, notice = map(
        msgspec.inspect.type_info, (wire.Control, wire.Content, wire.Notice)
    )
    for _ in range(100):
        for _ in range(30):
            session.as_member(wire.encode(invent(control)))
            body = random.choice([invent(content), [0, [0], [wire.encode(invent(notice))]]])
            flow, number, style = random.randrange(12), random.randrange(20), random.randrange(16)
            session.as_members_data(flow, number, style, random.choice([0, 50]), wire.encode(body))
        session.run(0.02)
    session.cores[2].sending.publish([1], [b"still here"], 1, None)
    session.run(0.1)
    assert MessageReceived(peers[2], 1, b"still here", "direct") in session.events


def test_a_neighbours_nonsense_raises_nothing_at_a_bridge():
    session, random = Session(relaying=True), Random(1)
    peers = [core.context.peer for core in session.cores]
    tags = list(map(messages.tag, peers))
    tunnels = [messages.FAR_EDGE.pack(tag, 0, 255, flags) for tag in tags for flags in (0, 7)]
    floods = [tag + bytes(5) + bytes([count]) for tag in [*tags, b"none"] for count in (1, 2)]
    joined = [b"".join(tags), b"".join(tunnels), b"".join(floods[:7])]
    invent = inventor(session, random, [*peers, *tags, *tunnels, *floods, *joined])
    hop, taken = msgspec.inspect.type_info(messages.Hop), set()
    for _ in range(100):
        for _ in range(60):
            body = wire.encode(invent(hop))
            session.as_member(body, wire.HOP_TO_ALL)
            with suppress(*wire.MALFORMED):
                taken.add(type(messages.decode(body)))
        session.run(0.02)
        session.victim.status()
    assert taken == set(get_args(messages.Hop))


@simulated
async def test_no_nonce_repeats_across_keys_and_nothing_is_in_the_clear():
    lan, sealed = SimulatedLan(1, loss=0.1), {}

    def tap(source, destination, datagram):
        assert b"secret" not in datagram
        if datagram[3] != wire.STATELESS_REJECT:
            if datagram[3] == wire.DATA:  # a spare copy differs by one bit, which is not sealed
                datagram = datagram[:24] + bytes([datagram[24] & ~COPY]) + datagram[25:]
            assert sealed.setdefault(datagram[4:24], datagram) == datagram
        return True

    lan.tap = tap
    peers = await gather(lan, 3)
    for key in (bytes(32), KEY, bytes(32)):
        for peer in peers:
            peer.network.publish(1, b"secret" * 500, Priority.EDIT)
            peer.network.pre_auth_request(KEY, b"secret")
            peer.network.rekey(key)
        await asyncio.sleep(0.01)
        await acquainted(peers)
    assert len(sealed) > 100


@seeded
@given(st.binary(max_size=1400), st.binary(min_size=24, max_size=36))
def test_sealing_is_pynacls_chacha20_poly1305_ietf(body, header):
    datagram = Sealer().seal(KEY, header, body)
    expected = bindings.crypto_aead_chacha20poly1305_ietf_encrypt(body, header, header[12:24], KEY)
    assert datagram == header + expected
    assert Sealer().open(KEY, datagram, len(header)) == body


@seeded
@given(st.lists(st.integers(1, 40) | st.integers(1, 3 * ReplayWindow.WIDTH)))
def test_the_replay_window_admits_each_recent_counter_once(counters):
    window, seen = ReplayWindow(), {0}
    for counter in counters:
        fresh = counter not in seen and counter > max(seen) - ReplayWindow.WIDTH
        assert window.admit(counter) == fresh
        seen.add(counter)


def test_a_members_oversized_packet_is_refused():
    session = Session()
    before = len(session.events)
    (flow,) = [each for each in session.victim.flows.by_name.values() if each.size == 2]
    session.as_members_data(
        flow.id, flow.end, 1, 0, wire.encode(wire.MessageBatch([1], [bytes(1350)]))
    )
    session.run(0.01)
    assert session.events[before:] == []
    assert session.victim.context.refused["malformed"] == 1
