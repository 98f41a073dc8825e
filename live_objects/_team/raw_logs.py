"""What an export of a team's history reads."""

from __future__ import annotations

from typing import NamedTuple

from live_objects._storage.replica import Replica
from live_objects._sync.catalog import Catalog
from live_objects._sync.session_log import SessionLog
from live_objects._time.offsets import Offsets


class RawLogs(NamedTuple):
    replica: Replica
    catalog: Catalog
    offsets: Offsets
    session_log: SessionLog
