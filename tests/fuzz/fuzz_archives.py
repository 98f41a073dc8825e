"""The guard on zip archives: python tests/fuzz/fuzz_archives.py FOLDER -max_total_time=600

Put a few small archives in the folder to start from.
"""

import sys
from contextlib import suppress

import atheris

with atheris.instrument_imports(include=["live_objects._plugin", "zipfile"]):
    import zipfile  # noqa: F401  (or it goes unwatched)

    from live_objects import MusterError, name_format, open_archive

MOST_BYTES = 1 << 20


def archive(data):
    name_format("sample", data)
    with suppress(MusterError), open_archive(data, MOST_BYTES) as opened:
        assert sum(len(opened.read(member)) for member in opened.infolist()) <= MOST_BYTES


if __name__ == "__main__":
    atheris.Setup(sys.argv, archive)
    atheris.Fuzz()
