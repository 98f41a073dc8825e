"""Which entries count at an earlier moment, and stand-ins for the peer as it was then."""
