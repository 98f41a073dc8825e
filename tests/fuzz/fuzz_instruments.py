"""Fuzzes binary logs: `python -m tests.fuzz.fuzz_instruments TARGET [CORPUS] -max_total_time=60`.

Targets: ulog, mcap, tdms, parquet. An input is laid over a sound file, since a fuzzer would rarely
find one by itself. Anything but a MusterError is a failure, and so is a row that cannot be stored.
"""

import io
import struct
import sys
import tempfile
import warnings
from contextlib import suppress
from pathlib import Path

import atheris
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

with atheris.instrument_imports(include=["plugins.feed.instruments", "pyulog", "nptdms"]):
    from nptdms import ChannelObject, TdmsWriter

    from live_objects import MusterError
    from plugins.feed.checking import checked
    from plugins.feed.instruments import parquet, recording, tdms, ulog
    from plugins.feed.packing import pack, unpack
    from plugins.feed.reading.context import ParseContext
    from tests.plugins.feed.instruments import files


def sound_ulog():
    fields = "int32_t lat;int32_t lon;float alt;char[3] name;uint64_t time_utc_usec"
    rows = [(n, 461_055_000, 5, 1.5, b"abc", 1 << 60) for n in range(3)]
    return files.ulog({"gps": (fields, "iif3sQ", rows)}, files.ulog_message("L", b"4" * 12))


def sound_mcap():
    ros = b"\0\1\0\0" + struct.pack("<d2h", 1.5, 1, 2)
    topics = {
        "/gps": [{"lat": 46, "lon": 1.5, "a": [1, "x", {"b": None}]}, {"a": 1 << 60}],
        "/ros": ("cdr", "p/msg/T", "ros2msg", b"float64 x\nint16[2] y", [ros]),
    }
    return files.mcap(topics, "NONE", enable_crcs=False)[:600]


def sound_tdms():
    wave = {"wf_increment": 0.5, "wf_start_time": np.datetime64("2024-01-01", "us")}
    with TdmsWriter(out := io.BytesIO()) as writer:
        writer.write_segment(
            [
                ChannelObject("G", "a", np.arange(3.0), wave),
                ChannelObject("G", "time", np.arange(2)),
                ChannelObject("G", "b", ["x", "y"]),
            ]
        )
    return out.getvalue()


def sound_parquet():
    columns = {"time": [0, 1], "a": ["x", None], "b": [[1.5], []], "c": [{"d": 1}, None]}
    pq.write_table(pa.table(columns), out := io.BytesIO(), compression="none", store_schema=False)
    return out.getvalue()


def read(module, sound, path, changes):
    """Each three bytes of `changes` are a place and a byte. Any left over cut the file."""
    data = bytearray(sound)
    whole = len(changes) - len(changes) % 3
    for place, byte in struct.iter_unpack("<HB", changes[:whole]):
        data[place % len(data)] = byte
    path.write_bytes(data[: -1 - changes[-1]] if len(changes) % 3 == 2 else data)
    pieces = []
    with suppress(MusterError):
        pieces += module.batches(path, ParseContext({}))
    for piece in pieces:
        stored = unpack(pack(checked(piece), live=False))
        assert sum(len(each.time) for each in stored) == len(piece.time)


if __name__ == "__main__":
    warnings.simplefilter("error")
    module, make = {
        "ulog": (ulog, sound_ulog),
        "mcap": (recording, sound_mcap),
        "tdms": (tdms, sound_tdms),
        "parquet": (parquet, sound_parquet),
    }[sys.argv[1]]
    with tempfile.TemporaryDirectory() as folder:
        sound, path = make(), Path(folder) / "log"
        atheris.Setup([sys.argv[0], *sys.argv[2:]], lambda data: read(module, sound, path, data))
        atheris.Fuzz()
