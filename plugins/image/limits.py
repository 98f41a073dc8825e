"""How large an image may be."""

MAX_BYTES = 64_000_000
# The longest side kept in memory for display; the file itself is never changed.
MAX_SHOWN_SIDE = 3_072
MAX_CAPTION_CHARACTERS = 500
