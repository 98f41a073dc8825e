"""Fuzzes what a feed reads: `python tests/fuzz/fuzz_feed.py TARGET [CORPUS] -max_total_time=60`.

Targets: file, fast (the same through pyarrow), stream, messages, nmea, value, batch. All but a
MusterError is a failure, and so is a warning, or a row that cannot be stored and exported whole.
"""

import logging
import sys
import warnings
from contextlib import suppress

import atheris
import msgspec
import numpy as np
import pynmeagps

with atheris.instrument_imports(include=["plugins.feed", "live_objects._quantities"]):
    from live_objects import MusterError, read_coordinate, read_quantity
    from plugins.feed import export
    from plugins.feed.batch import Batch
    from plugins.feed.packing import pack, unpack
    from plugins.feed.positions import positions
    from plugins.feed.reading import clean, logfile  # noqa: F401  (or `clean` goes unwatched)
    from plugins.feed.reading.appended import Appended
    from plugins.feed.reading.context import ParseContext
    from plugins.feed.reading.formats import fits
    from plugins.feed.reading.messages import MessageReader
    from plugins.feed.reading.stream import StreamReader


def store(pieces):
    for series in pieces:
        stored = msgspec.msgpack.encode(list(pack(series, live=False)))
        back = list(unpack(msgspec.msgpack.decode(stored, type=list[Batch])))
        rows = [row for part in back for row in export.as_text(part)[1:]]
        assert len(rows) == len(series.time)
        np.testing.assert_array_equal([t for part in back for t in part.time], series.time)
        positions(series)


def file(data):
    fits("log.csv", data)
    with suppress(MusterError):
        store(logfile.read_bytes(data, ParseContext({})))


def fast(data):
    logfile._SMALL_BLOCK_BYTES = 40
    file(data)


def stream(data):
    reader, size = StreamReader(ParseContext({}, live=True)), 1 + len(data) % 23
    with suppress(MusterError):
        for start in range(0, len(data), size):
            store(reader.read([data[start : start + size]]))
        store(reader.close())


def messages(data):
    reader = MessageReader(ParseContext({}, live=True))
    store(reader.read(data.split(b"\x1e")))
    store(reader.close())


def nmea(data):
    """With right checksums, which a fuzzer would rarely find."""
    bodies = (line.lstrip("$").split("*")[0] for line in data.decode("ascii", "ignore").split())
    text = "".join(f"${body}*{pynmeagps.calc_checksum(body)}\n" for body in bodies)
    file(text.encode())
    stream(text.encode())


def value(data):
    text, _, unit = data.decode(errors="replace").partition("\n")
    read_quantity(text, comma=len(text) % 2 == 1, unit=unit)
    read_coordinate(text, "lon")
    Appended().read({"lat": text, f"x ({unit})": text})


def batch(data):
    with suppress(msgspec.DecodeError, UnicodeError):
        store(unpack([msgspec.msgpack.decode(data, type=Batch)]))


if __name__ == "__main__":
    warnings.simplefilter("error")
    logging.disable()
    targets = {
        target.__name__: target for target in (file, fast, stream, messages, nmea, value, batch)
    }
    atheris.Setup([sys.argv[0], *sys.argv[2:]], targets[sys.argv[1]])
    atheris.Fuzz()
