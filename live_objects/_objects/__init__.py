"""Live objects, their ports, and boards."""
