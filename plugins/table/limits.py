"""How large a table may be. Long runs of readings belong in a feed."""

MAX_ROWS = 20_000
# Undoing a step takes loro a time that grows with the square of the rows that it touched.
MAX_ROWS_AT_ONCE = 3_000
MAX_COLUMNS = 256
MAX_CELLS = 100_000
MAX_CELL_CHARACTERS = 32_767  # as in Excel, so that any of its cells can be pasted
MAX_FILE_BYTES = 16_000_000
MAX_COLLISIONS_LISTED = 1_000  # the rest follow as these are settled
