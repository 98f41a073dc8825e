"""How large a table may be. Long runs of readings belong in a feed."""

MAX_ROWS = 20_000
MAX_COLUMNS = 256
MAX_CELLS = 100_000
MAX_CELL_CHARACTERS = 32_767  # as in Excel, so that any of its cells can be pasted
MAX_FILE_BYTES = 16_000_000
