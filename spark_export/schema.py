"""The exported log: its tables, their columns, and what makes a row the same row.

Only types that every Parquet reader agrees on: UTC microseconds, signed integers, ids as strings.
Adding a nullable column keeps the version; changing what a column means raises it.
"""

import re

import pyarrow as pa

VERSION = 1

TIME = pa.timestamp("us", "UTC")
_TEXT, _WHOLE, _REAL = pa.string(), pa.int64(), pa.float64()


def _table(**columns: pa.DataType) -> pa.Schema:
    on_every_row = {"team": _TEXT, "session": _TEXT, "schema_version": pa.int32(), "time": TIME}
    return pa.schema(on_every_row | columns)


SCHEMAS = {
    "names": _table(
        kind=_TEXT, id=_TEXT, name=_TEXT, type=_TEXT, units=pa.map_(_TEXT, _TEXT), former=_TEXT
    ),
    "entries": _table(
        member=_TEXT,
        entry=_TEXT,
        object=_TEXT,
        sequence=_WHOLE,
        clock=_WHOLE,
        size=_WHOLE,
        actions=_WHOLE,
        member_name=_TEXT,
        step_s=_REAL,
    ),
    "actions": _table(
        member=_TEXT,
        entry=_TEXT,
        position=_WHOLE,
        object=_TEXT,
        clock=_WHOLE,
        action=_TEXT,
        count=_WHOLE,
        amount=_REAL,
        id=_TEXT,
        re=_TEXT,
        automatic=pa.bool_(),
        details=_TEXT,
        member_name=_TEXT,
        step_s=_REAL,
    ),
    "deliveries": _table(member=_TEXT, entry=_TEXT, path=_TEXT, step_s=_REAL),
    "presence": _table(
        member=_TEXT, event=_TEXT, other_session=_TEXT, other_member=_TEXT, step_s=_REAL
    ),
    "links": _table(
        member=_TEXT, other_session=_TEXT, rtt_s=_REAL, loss=_REAL, offset_s=_REAL, step_s=_REAL
    ),
    "samples": _table(
        member=_TEXT,
        object=_TEXT,
        sequence=_WHOLE,
        published=TIME,
        repeat=_WHOLE,
        relative=pa.bool_(),
        readings=pa.map_(_TEXT, _REAL),
        position=_WHOLE,
        device=_TEXT,
        run=_TEXT,
        units=_TEXT,
        live=pa.bool_(),
        edition=_TEXT,
        pseudonyms=pa.bool_(),
        step_s=_REAL,
    ),
    "holdings": _table(object=_TEXT, lack=_TEXT, edition=_TEXT),
}

# The first files of this version lack these columns, which then read as null.
OPTIONAL = {
    "names": {"former"},
    "entries": {"member_name", "step_s"},
    "actions": {"member_name", "step_s"},
    "deliveries": {"step_s"},
    "presence": {"step_s"},
    "links": {"step_s"},
    "samples": {"position", "device", "run", "units", "live", "edition", "pseudonyms", "step_s"},
}

# Two rows with the same time and the same values here are one event, whoever exported them.
IDENTITY = {
    "entries": ["entry"],
    "actions": ["entry", "position"],
    "deliveries": ["session", "entry"],
    "presence": ["session", "event", "other_session"],
    "links": ["session", "other_session"],
    "samples": ["object", "session", "sequence", "repeat", "edition"],
    "holdings": ["session", "object"],
}

# Each run of an export adds one folder, whose name begins like this.
EXPORT = "export-"
# TABLE/day=DATE/FILE.parquet, wherever an export was copied to.
LOG_FILE = re.compile(rf"/({'|'.join(SCHEMAS)})/day=[^/]+/[^/]+\.parquet$")
# A file's name carries its version and its CRC-32, so that damage shows without decoding it.
CHECKED_NAME = rf"/v{VERSION}-[0-9a-f]+-([0-9a-f]{{8}})\.parquet$"


def file_name(unique: str, crc32: int) -> str:
    return f"v{VERSION}-{unique}-{crc32:08x}.parquet"
