"""Every limit on size, nesting and rate in this package. `docs/limits.md` explains them."""

NAME_CHARS = 200

# The roster
MEMBERS = 250
OPEN_INVITES = 64
INVITE_S = 3600.0  # unless its maker says otherwise
LONGEST_INVITE_S = 30 * 86400.0
RECORD_BYTES = 32 << 10
ROSTER_BYTES_PER_OWNER = 1 << 20
ROSTER_BYTES_PER_MEMBER = 128 << 10
ROSTER_BYTES = 6 << 20

# Entries and the values in them
ENTRY_BYTES = 4 << 20
BATCH_BYTES = 256 << 10  # changes are gathered into entries, and entries into replies, up to this
VALUE_BYTES = 1 << 20
VALUE_DEPTH = 32
TEXT_CHARS = 16 << 20
OPERATIONS_PER_ENTRY = 1 << 20  # as loro counts them: a character is one
ACTIONS_PER_ENTRY = 1000
ACTION_DETAIL_BYTES = 4 << 10
UNSAVED_BYTES = 256 << 20  # held in memory while the disk refuses writes
DRAIN_BYTES = 4 << 20  # a writer that calls `drain` waits while this much is unsaved
CHECKPOINT_BYTES = 6 << 20  # a larger one is not lent to peers
UNDO_STEPS = 200

# Requests between peers
REQUESTS_PER_PEER = 32
EARLY_MESSAGES = 64  # kept for a peer that has not yet said who it is
SPANS_PER_REQUEST = 2048

# What is not stored
PRESENCE_BYTES = 16 << 10
PRESENCE_OBJECTS = 256
PRESENCE_INTERVAL_S = 0.04
PACKET_BYTES = 2 << 20
STREAM_LAYERS = 8
GOSSIP_BYTES = 4 << 10  # the one message that all objects share
GOSSIP_ITEM_BYTES = 1 << 10

# The agreed order
VOTERS = 9
COMMAND_BYTES = 4 << 10
PENDING_COMMANDS = 100

# Files
SPARE_DISK_BYTES = (4 << 20, 512 << 20)  # teammates' files leave a twentieth free, within these
SPARE_DISK_FOR_EDITS_BYTES = 64 << 20  # their sensor data leaves as much, up to this
CHUNK_BYTES = 256 << 10
BLOB_BYTES = 16 << 30
LIVE_FILE_BYTES = 64 << 20
BOARD_FILE_OBJECTS = 2_000
BOARD_FILE_ENTRIES = 1_000_000
BOARD_FILE_STYLES = 50_000
ARCHIVE_BYTES = 1 << 30  # unzipped, unless its format sets less
ARCHIVE_MEMBERS = 10_000
ARCHIVE_RATIO = 300  # deflate can reach 1,032; a sheet of one repeated value, about 200
ARCHIVE_ANY_RATIO_BYTES = 16 << 20
SEARCH_HITS = 50
FINGERPRINTED_CHARS = 256 << 10  # near copies are judged by this much of their start

# Plugins that an owner shares
SHARED_PLUGINS = 50
WHEEL_BYTES = 16 << 20
WHEEL_UNZIPPED_BYTES = 64 << 20
WHEEL_WAIT_S = 60.0  # for one to arrive, once the user has agreed to it

# Objects inside objects, and paper
FILTER_NAMES = 1_000  # channels, or units, in one wire's filter
EMBED_DEPTH = 3
PAPER_EMBEDS = 1_000
PAPER_CELLS = 100_000
PAPER_TEXT_BYTES = 2 << 20

# The hand-over record
RECORD_OBJECTS = 10_000
RECORD_FILE_BYTES = 4 * 10**9  # a memory stick's usual format takes little more
RECORD_TIMELINE_LINES = 2_000  # on one page
RECORD_SEAL_BYTES = 64 << 20
