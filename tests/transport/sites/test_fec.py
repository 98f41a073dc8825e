"""Error correction by itself: the code, a tunnel's framing, and Mistral's gain."""

from itertools import combinations
from math import inf
from random import Random

import pytest

from benchmarks.sites import mistral_table
from transport import limits
from transport.protocol.clock import CoreClock
from transport.protocol.overlay import messages
from transport.protocol.overlay.fec import FecDecoder, parity_of
from transport.protocol.overlay.tunnel import Tunnel
from transport.protocol.overlay.tunnel_exit import TunnelExit


def test_any_three_parity_rows_recover_any_three_losses_whatever_the_order():
    random = Random(1)
    bodies = [random.randbytes(size) + bytes(size % 3) for size in (0, 1, 5, 40, 41, 300, 1300)]
    for lost in combinations(range(7), 3):
        decoder, found = FecDecoder(64), []
        arrivals = [("parity", row) for row in random.sample(range(8), 3)]
        arrivals += [("body", name) for name in range(7) if name not in lost]
        random.shuffle(arrivals)
        for kind, number in arrivals:
            if kind == "parity":
                found += decoder.add_parity(range(7), number, parity_of(bodies, number))
            elif number not in decoder.recent:
                found += decoder.add(number, bodies[number])
        assert dict(found).keys() >= set(lost)
        assert decoder.recent == dict(enumerate(bodies))


@pytest.mark.parametrize("recipients", [1, limits.MAPPED_PEERS])
def test_frames_of_every_size_fit_a_datagram_and_survive_a_run_of_losses(recipients):
    random, clock, sent = Random(1), CoreClock(lambda: 0.0), []
    arrived = []
    sender, receiver = Tunnel(clock, sent.append, 1 << 52), TunnelExit(clock, arrived.extend, {})
    sender.adapt(loss=0.001, burst=8)
    frames = [
        messages.RelayFrame(limits.HOPS, 0, bytes(4 * recipients), random.randbytes(size))
        for size in [*range(24, 1300, 13), *range(1300, limits.DATAGRAM_BYTES + 1)]
    ]
    sender.send(frames)
    clock.now = 1.0
    clock.run_due()
    assert max(map(len, sent)) <= messages.BODY_BYTES
    del sent[100:108]
    for body in sent:
        receiver.receive(messages.decode(body), body)
    assert arrived == frames
    assert receiver.mended >= 6


def test_compensation_covers_more_than_spending_the_same_on_rebroadcasts():
    overhead, coverage = mistral_table.run(0, 100, 0.4, compensated=7, flush_s=inf)
    more_overhead, less_coverage = mistral_table.run(0, 100, 0.6, compensated=0)
    assert overhead <= more_overhead
    assert coverage > less_coverage
