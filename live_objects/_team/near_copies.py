"""Near copies of a text, after Approximate Object Location.

Each run of 50 characters is hashed, and the ten largest hashes are the text's fingerprints. A
small edit changes few of the runs, so two texts that share three fingerprints are near copies.
"""

from __future__ import annotations

import heapq
from zlib import crc32

from live_objects import _limits as limits
from live_objects._storage.store import Store

_RUN_CHARS, _KEPT, _SHARED = 50, 10, 3


def fingerprints(text: str) -> list[int]:
    """Case and the breaking of lines make no difference."""
    text = " ".join(text[: limits.FINGERPRINTED_CHARS].casefold().split())
    data, run = text.encode("utf-32-le", errors="replace"), 4 * _RUN_CHARS
    runs = {crc32(data[at : at + run]) for at in range(0, len(data) - run + 1, 4)}
    return heapq.nlargest(_KEPT, runs)


def resembling(store: Store, object_id: bytes) -> list[bytes]:
    """The indexed objects that are near copies of one, the nearest and then the oldest first."""
    rows = store.db.execute(
        "SELECT other.object FROM indexed AS own"
        " JOIN fingerprints AS ours ON ours.id = own.id"
        " JOIN fingerprints AS theirs ON theirs.hash = ours.hash AND theirs.id != ours.id"
        " JOIN indexed AS other ON other.id = theirs.id"
        " WHERE own.object = ? GROUP BY other.id HAVING count(*) >= ?"
        " ORDER BY count(*) DESC, other.id",
        (object_id, _SHARED),
    )
    return [each for (each,) in rows]
