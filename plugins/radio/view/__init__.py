"""The tiles of the radio log and of check-ins."""
