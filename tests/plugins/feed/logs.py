"""Reads text as a log file or as a stream would be, into plain lists that tests can compare."""

import math
from contextlib import asynccontextmanager
from dataclasses import dataclass

from plugins.feed.packing import unpack
from plugins.feed.reading.context import ParseContext
from plugins.feed.reading.logfile import read_bytes
from plugins.feed.reading.messages import MessageReader
from plugins.feed.reading.stream import StreamReader


@dataclass
class Result:
    time: list
    columns: dict
    units: dict
    relative: bool
    report: ParseContext = None

    @property
    def said(self):
        return "\n".join([*self.report.notes, *self.report.problems()])


def gather(pieces, report=None):
    pieces = [piece for piece in pieces if len(piece.time)]
    columns = {name: [] for piece in pieces for name in piece.columns}
    for piece in pieces:
        for name, values in columns.items():
            held = piece.columns.get(name, [None] * len(piece.time))
            held = held if isinstance(held, list) else held.tolist()
            values += [None if isinstance(v, float) and math.isnan(v) else v for v in held]
    time = [seconds for piece in pieces for seconds in piece.time.tolist()]
    units = {name: unit for piece in pieces for name, unit in piece.units.items()}
    return Result(time, columns, units, bool(pieces) and pieces[0].relative, report)


def _encoded(text):
    return text if isinstance(text, bytes) else text.encode()


def read(text, **options):
    report = ParseContext({name.replace("_", "-"): value for name, value in options.items()})
    return gather(read_bytes(_encoded(text), report), report)


def stream(*chunks, **options):
    report = ParseContext(options, live=True)
    reader = StreamReader(report)
    pieces = [piece for chunk in chunks for piece in reader.read([_encoded(chunk)])]
    return gather([*pieces, *reader.close()], report)


def messages(*sent, **options):
    report = ParseContext(options, live=True)
    reader = MessageReader(report)
    pieces = [piece for message in sent for piece in reader.read([_encoded(message)])]
    return gather([*pieces, *reader.close()], report)


def columns(feed):
    return gather(unpack(record.value for record in feed.samples)).columns


@asynccontextmanager
async def shared(feed, spec, **options):
    sharing = await feed.team.share(feed, str(spec), options)
    try:
        yield sharing
    finally:
        sharing.stop()
    await sharing.wait()


async def held(feed):
    return gather([series async for series in feed.series(False)])
