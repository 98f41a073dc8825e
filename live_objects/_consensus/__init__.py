"""Consensus: one order of commands for an object, decided by a quorum of its voters.

`paxos` decides one slot, `order` strings the decisions together, and `voters` says who should
vote. None of them does I/O. A `node` runs them for one object, in a world that it is given:
`paxos_io` is the real one, with `acceptors` for the voters in reach and an `acceptor_store` for
the disk. `service` holds a peer's nodes.
"""
