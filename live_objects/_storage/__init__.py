"""Signed entries, and this peer's replica of them in memory and on the disk."""
