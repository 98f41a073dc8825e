"""The commands, each a thin wrapper on the Python API."""
