"""Winding a board back: the time bar, and the past that it shows."""
