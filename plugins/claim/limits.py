"""How much a list of claims holds."""

ITEMS = 200
NAME_CHARS = 120
