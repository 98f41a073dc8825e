"""How much a note holds."""

MAX_CHARACTERS = 5_000
