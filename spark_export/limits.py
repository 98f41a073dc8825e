"""Every bound on exports, analyses and reports."""

# An export holds one batch a table in memory, and starts a new file after this many rows.
BATCH_ROWS = 100_000
FILE_ROWS = 1_000_000
# A file that fails its checksum is examined in the driver's memory.
EXAMINED_FILE_BYTES = 256 << 20
# Teammates write these numbers. Bounded, no sum of them overflows.
ACTION_COUNT = 2**31 - 1
TIME_US = 200_000_000_000_000_000  # the year 8307
EARLIEST_US = -12_000_000_000_000_000  # 1589: Spark refuses dates before the Gregorian calendar
CLOCK_OFFSET_S = 10_000_000_000.0

# The report collects no more than this, however large the input.
REPORT_EXERCISES = 100
REPORT_MEMBERS = 40
REPORT_ROWS = 25
REPORT_MARKS = 5_000
TIMELINE_BINS = 120

# `muster sql` on a terminal. CSV and JSON stream, and have no limit.
SHOWN_ROWS = 1_000
