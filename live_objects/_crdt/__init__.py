"""Merged state, on loro: updates, their authors, and where histories fork."""
