"""Many peers, every fault at once. benchmarks/transport/crowds.py runs the same at full size."""

from benchmarks.transport.crowds import real_crowd, simulated_crowd
from tests.transport.crowd import run_virtually


def test_simulated_peers_deliver_everything_once_and_in_order_with_no_storm():
    outcome = run_virtually(simulated_crowd(20))
    assert outcome.faults == []
    assert outcome.repaired > 100
    assert outcome.cost < 4


def test_real_processes_deliver_everything_once_and_in_order_with_no_storm():
    outcome = real_crowd(5)
    assert outcome.faults == []
    assert outcome.repaired > 10
    assert outcome.cost < 6
