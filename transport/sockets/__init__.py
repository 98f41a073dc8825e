"""Runs the protocol on real sockets, on a thread of its own."""
