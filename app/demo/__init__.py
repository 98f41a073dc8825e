"""The sample team: real processes on loopback, acting out a small search."""
