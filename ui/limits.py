"""The window's limits, in one place."""

MIN_ZOOM, MAX_ZOOM = 0.1, 4.0
# Below this zoom nothing in a tile can be read, so tiles show their names and their views rest.
LIVE_ZOOM = 0.3
# Half the board's side. At the largest zoom it still fits the 32 bits of Qt's scroll bars.
BOARD_REACH = 1_000_000
MIN_TILE_WIDTH, MIN_TILE_HEIGHT, MAX_TILE_SIDE = 160, 96, 4096
# Views that have gone out of sight are kept, asleep, for a quick return; the oldest are closed.
RESTING_VIEWS = 64
# How many of a member's selected tiles are shown to teammates, to keep presence small.
SHOWN_SELECTION = 12
# What views keep for this user alone. Beyond these, the tiles longest untouched forget theirs.
PRIVATE_BYTES_PER_TILE, PRIVATE_BYTES, PRIVATE_TILES = 1 << 20, 64 << 20, 2000
COMPARED_CHARS = 256 << 10  # of each of two near copies
FILES_PER_DROP = 100
VERSIONS_LISTED = 2000
NAME_LENGTH = 80
PREVIEW_ROWS, PREVIEW_COLUMNS = 50, 64
PROGRESS_MS = 150  # between looks at how far a job has got
EMBED_WAIT_S = 0.03  # in sight, before an embedded view is built
EMBED_REST_S = 2.0  # out of sight and asleep, before it is closed
LINK_CHARS, LINK_CHANNELS = 2000, 64  # of a link to a moment
SLOWEST, FASTEST = 0.01, 10_000.0  # times as fast as it happened
MARKS_PER_OBJECT, MARK_CHARS = 10_000, 160  # the newest are on the time bar
BROAD_SCRIBBLE_PX = 150_000  # on one board, in all
