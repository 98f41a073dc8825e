"""How entries spread, by multicast and anti-entropy, and what the team knows of them."""
