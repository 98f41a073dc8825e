"""The tiles of rules and derived feeds."""
