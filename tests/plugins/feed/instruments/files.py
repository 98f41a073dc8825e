"""Writes small instrument files, and reads them into a feed as a user would."""

import io
import json
import math
import struct
from dataclasses import dataclass

from mcap.writer import CompressionType, Writer

NOON_S = 1_710_504_000


@dataclass
class Added:
    feed: object
    said: str
    channels: dict  # name -> [(time, value), ...]
    units: dict
    relative: set

    def values(self, name):
        return [value for _, value in self.channels[name]]

    def times(self, name):
        return [time for time, _ in self.channels[name]]


async def held(feed, said=""):
    added = Added(feed, said, {}, {}, set())
    async for series in feed.read("series", False):
        added.units |= series.units
        added.relative.add(series.relative)
        for name, values in series.columns.items():
            cells = values if isinstance(values, list) else values.tolist()
            added.channels.setdefault(name, []).extend(
                (time, cell)
                for time, cell in zip(series.time.tolist(), cells, strict=True)
                if isinstance(cell, str) or not (cell is None or math.isnan(cell))
            )
    return added


async def add(team, path, type=None, **options):
    notes = []
    feed = await team.add(path, type=type, options=options, report=notes.append)
    assert feed.type == "feed"
    return await held(feed, "\n".join(notes))


async def exported(source, format, path):
    path.write_bytes(b"".join([part async for part in source.team.write(source, format)]))
    return path


def ulog_message(kind, body):
    return struct.pack("<HB", len(body), ord(kind)) + body


def ulog(topics, extra=b""):
    """`topics` gives each name its fields after the timestamp, their struct format and its rows."""
    data = b"ULog\x01\x125\x01" + bytes(8)
    for name, (fields, _, _) in topics.items():
        data += ulog_message("F", f"{name}:uint64_t timestamp;{fields};".encode())
    for number, name in enumerate(topics):
        data += ulog_message("A", struct.pack("<BH", 0, number) + name.encode())
    for number, (_, form, rows) in enumerate(topics.values()):
        data += b"".join(ulog_message("D", struct.pack(f"<HQ{form}", number, *r)) for r in rows)
    return data + extra


def mcap(topics, compression="ZSTD", start_s=NOON_S, **options):
    """`topics` gives each name its messages, 0.5 s apart: a list for JSON, or else a tuple of the
    encoding, the schema's name, encoding and bytes, and a list of bytes."""
    writer = Writer(out := io.BytesIO(), compression=CompressionType[compression], **options)
    writer.start()
    for topic, given in topics.items():
        if isinstance(given, list):
            given = "json", "any", "jsonschema", b"{}", given
        encoding, *schema, messages = given
        channel = writer.register_channel(topic, encoding, writer.register_schema(*schema))
        for number, message in enumerate(messages):
            data = message if isinstance(message, bytes) else json.dumps(message).encode()
            stamp = start_s * 10**9 + number * 500_000_000
            writer.add_message(channel, stamp, data, stamp)
    writer.finish()
    return out.getvalue()
