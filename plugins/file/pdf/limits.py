"""What a PDF may cost the laptop that shows it."""

MAX_PAGES = 10_000  # shown and searched; the file keeps the rest
MAX_INDEXED_CHARACTERS = 200_000  # for the team's search. Find in the tile sees all
MAX_PRINTED_PAGES = 20  # each is held as a picture
MAX_MATCHES = 1_000
MAX_REPLY_BYTES = 16 << 20
MEMORY_BYTES = 1 << 30
TIMEOUT_S = 15.0  # for one piece of a page, or one batch of pages' text
PAGES_A_BATCH = 20
AT_ONCE = 2  # so that slow files cannot take every worker
PIECE_PX = 1024
