"""Every bound on what a feed reads, stores and shows."""

FILE_BYTES = 16 << 30  # its rows wait in a temporary file until all are read
JSON_DOCUMENT_BYTES = 64 << 20  # a JSON array cannot be read a line at a time
LINE_CHARS = 65_536
PREAMBLE_LINES = 500  # title, metadata and header lines above the first reading
JSON_DEPTH = 8
COLUMNS = 1024
NAME_CHARS = 200
UNIT_CHARS = 24
TEXT_CHARS = 500  # one text cell
ROW_CHARS = 100_000  # of a row's names, and of its texts, so that any row fits one record
SENDERS = 256  # UDP hosts or MQTT topics in one source
MAVLINK_TOPICS = 4096  # kinds of message in one source, counting each system's apart
CHANNELS = 8192  # in one file of many topics, and in one view; a PX4 log has 1,000 to 4,000
ARRAY_ITEMS = 64  # a covariance has 36; a longer array is a scan or a picture
ULOG_BYTES = 2 << 30  # its library holds all of it in memory
MCAP_RECORD_BYTES = 256 << 20
SCHEMA_BYTES = 512 << 10
EXPANDED_BYTES, EXPANSION = 32 << 20, 1000  # a file may expand to that, plus so many times its size

BATCH_CELLS = 65_536  # at most 8 bytes each, well inside a log record's megabyte
BATCH_TEXT_CHARS = 100_000
BATCH_INTERVAL_S = 0.01  # a fast sensor's rows share an entry; a slow one's leave at once
LATEST_ENTRIES = 16  # of each process, to learn where it left off

LATEST_TIME_S = 253_402_214_400.0  # the last day of the year 9999, with room for any zone
EARLIEST_TIME_S = -62_135_510_400.0

WATCH_RATES_HZ = (0.1, 50.0)
SHORTEST_RETENTION_S = 10.0
NOTE_CHARS = 500
CALIBRATION_POINTS = 256
PLOTTED_CHANNELS = 256
PLOTTED_NOTES = 1000
STUDIED_SAMPLES = 1_000_000  # of one curve in XY or a spectrum, or changes in a strip of states
STUDIED_CURVES = 8
STRIPS = 24
TABLE_ROWS = 2000
LOCKED_COLUMNS = 16  # of a source, by which it is told from another on its laptop; a file each
