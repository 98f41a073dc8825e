"""Near copies of a text, after Approximate Object Location.

Each run of 50 characters is hashed, and the ten largest hashes are the text's fingerprints. A
small edit changes few of the runs, so two texts that share three fingerprints are near copies.
"""

from __future__ import annotations

import heapq
import struct
from collections.abc import Mapping, Sequence
from zlib import crc32

from live_objects import _limits as limits

_RUN_CHARS, _KEPT, _SHARED = 50, 10, 3


def fingerprints(text: str) -> list[int]:
    """Case and the breaking of lines make no difference."""
    text = " ".join(text[: limits.FINGERPRINTED_CHARS].casefold().split())
    data, run = text.encode("utf-32-le", errors="replace"), 4 * _RUN_CHARS
    runs = {crc32(data[at : at + run]) for at in range(0, len(data) - run + 1, 4)}
    return heapq.nlargest(_KEPT, runs)


def pack(hashes: Sequence[int]) -> bytes:
    return struct.pack(f"<{len(hashes)}I", *hashes)


def resembling(own: bytes, others: Mapping[bytes, bytes]) -> list[bytes]:
    """The keys of the packed fingerprints that are a near copy's, the nearest first."""
    ours = set(struct.iter_unpack("<I", own))
    shared = {key: len(ours.intersection(struct.iter_unpack("<I", e))) for key, e in others.items()}
    return sorted((key for key in shared if shared[key] >= _SHARED), key=lambda key: -shared[key])
