"""How much a list of claims holds."""

ITEMS = 200
MERGED_ITEMS = 1000  # teammates who are apart can each add up to ITEMS
NAME_CHARS = 120
