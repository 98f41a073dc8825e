"""The agreed guarantee: one order of commands for an object, by a majority of its voters.

`paxos` decides one slot, `order` strings the decisions together, and `voters` says who should
vote. None of them does I/O. A `node` runs them for one object, in a world that it is given:
a `chamber` is the real one, with a `ballot_box` for the disk. `agreements` holds a peer's nodes.
"""
