"""Every bound on rules and derived feeds."""

TEXT_CHARS = 200
DURATION_S = 7 * 86_400.0
MATCH_INTERVAL_S = 1.0  # between two matches of a limit, by the feed's own times
OPEN_ATTEMPTS = 1000  # events that wait for their sequel; the oldest gives way
TRACKERS = 64
SENDERS = 4096  # or runs, that one rule or formula tells apart; the longest silent gives way
UPSTREAM = 64  # objects that feed one rule or formula, counted once for each way that they do
CHANGING_ROWS = 20_000  # filled cells, when a rule starts to watch their column for changes
TROUBLES = 8  # that one rule tells of at a time

FORMULA_CHARS = 500
FORMULA_DEPTH = 32
CUTOFFS_HZ = (1e-6, 1e12)
WINDOW_ROWS = 100_000  # entries, which rows share when there are more
COMBINATIONS = 64  # of other feeds' senders, that one row of a formula is worked out for
HELD_ROWS = 500_000  # of each sender of another feed, for live rows that come late
ROWS_A_TURN = 16_384  # so that a long history never holds up the event loop
LISTED = 100
TRIPS = 1000  # that a trial lists; it counts them all
