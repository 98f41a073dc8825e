"""How large a document may be."""

# Checked when a file is read and when more than one character is inserted, never on a key press.
MAX_CHARACTERS = 4_000_000
MAX_FILE_BYTES = 4 * MAX_CHARACTERS
# Each styled run or line is a mark of its own in the merged text, and far dearer than a character.
MAX_STYLES_AT_ONCE = 20_000
# Parsing Markdown costs by the line and by the piece of syntax, not by the character.
MAX_MARKDOWN_LINES = 100_000
MAX_MARKDOWN_PIECES = 250_000
MAX_MARKDOWN_DEPTH = 57
MAX_EMBEDS = 500
EMBED_SIDES = (120, 2_000)
# The pictures and tables of one file that become objects. Any more stay text.
MAX_FIGURES = 200
MAX_PICTURE_BYTES = 50_000_000  # of all the pictures that one Markdown file names
# Of the pictures written into Markdown, so that it still fits a document when it is read back.
MAX_INLINED_BYTES = 2_000_000
MAX_INDENT = 8
MAX_LINK_CHARACTERS = 2_000
# The largest number that Markdown lets a list start with.
MAX_LIST_START = 999_999_999
