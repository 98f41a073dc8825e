"""The files that a map reads and writes."""
