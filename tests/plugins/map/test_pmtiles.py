"""A small PMTiles file cannot take much memory."""

import gzip
import io
import tracemalloc

import pytest
from pmtiles.tile import write_varint

from live_objects import MusterError
from plugins.map.formats.pmtiles import Archive


def archive_of(claimed, held):
    """Its directory is all that follows the header."""
    write_varint(count := io.BytesIO(), claimed)
    packed = gzip.compress(count.getvalue() + b"\x01" * 4 * held)
    data = b"PMTiles\x03".ljust(127, b"\0") + packed
    return Archive("Small", lambda at, size: data[at : at + size], lambda: len(data)), len(packed)


@pytest.mark.parametrize(("claimed", "held"), [(2**40, 250_000), (100_001, 100_001)])
def test_a_directory_of_too_many_entries_is_refused_unread(claimed, held):
    archive, length = archive_of(claimed, held)
    with pytest.raises(MusterError, match="over 100,000 entries"):
        archive.directory(127, length)


def test_a_directory_is_kept_compactly():
    archive, length = archive_of(5000, 5000)
    archive.directory(127, length)
    archive.directory.cache_clear()
    tracemalloc.start()
    try:
        archive.directory(127, length)
        assert tracemalloc.get_traced_memory()[0] < 40 * 5000
    finally:
        tracemalloc.stop()
