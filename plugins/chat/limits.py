"""How large a message may be, and how much of a chat is drawn at once."""

MAX_CHARACTERS = 10_000
MAX_DRAFT_CHARACTERS = 5 * MAX_CHARACTERS  # kept of what is typed and not yet sent
MAX_ATTACHMENTS = 20
MAX_NAME_CHARACTERS = 255
MAX_PREVIEW_BYTES = 30_000_000
MESSAGES_A_PAGE = 150
MESSAGES_A_REPLAYED_PAGE = 30  # each seek draws it afresh
