"""A seeded network with no sockets, which runs the same protocol core as the real one."""

from transport.simulator.lan import SimulatedLan
from transport.simulator.virtual_loop import VirtualLoop

__all__ = ["SimulatedLan", "VirtualLoop"]
