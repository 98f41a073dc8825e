"""MCAP recordings. A message's time is the one at which it was logged."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from mcap.reader import SeekingReader
from mcap.records import Channel, Schema

from live_objects import LimitExceeded, MusterError, Series, report_progress, wording
from plugins.feed import limits
from plugins.feed.instruments import TOPICS, chosen_topics, decoders
from plugins.feed.instruments.fixes import position, position_topic
from plugins.feed.instruments.mcap_records import Message, records
from plugins.feed.instruments.nested import spread
from plugins.feed.instruments.topics import Topics, in_time_order
from plugins.feed.reading.context import ParseContext

TIME_KEY = "muster.time"
"""In the metadata of a channel that Muster wrote: whether its messages' `time` is "elapsed" or
"dates". MCAP's own times cannot be negative, and do not say which they are."""
BARE_KEY = "muster.bare"
"""There too, if the topic is only the feed's name, and no part of its channels'."""
_FIRST_DATE_S = 1e8  # 1973; a simulator's clock starts at 0
_HELD_BYTES = 4 << 20
_HELD_MESSAGES = 50_000


@dataclass
class _Stream:
    channel: Channel
    decode: decoders.Decode
    units: dict[str, str]
    held: list[Message] = field(default_factory=list)


def batches(path: Path, context: ParseContext) -> Iterator[Series]:
    counts = _count(path, context)
    found = {topic: wording.count(count, "message") for topic, count in counts.items()}
    chosen = set(chosen_topics(found, context))
    context.note(
        f"Read as MCAP: {wording.count(counts.total(), 'message')} "
        f"on {wording.count(len(counts), 'topic')}."
    )
    with Topics(context, placing=True) as topics:
        reading = _Reading(context, topics, chosen)
        yield from reading.pieces(path)
    if not reading.rows:
        said = context.notes + context.problems()
        raise MusterError("\n".join([f"{path.name} has no readings that Muster can use.", *said]))


def _count(path: Path, context: ParseContext) -> Counter[str]:
    """Messages by topic: from the summary, or else by a pass over the file."""
    counts = Counter[str]()
    for topic, count in _summarised(path) or _counted(path, context):
        counts[topic] += count
    if len(counts) > limits.CHANNELS:
        raise LimitExceeded(f"{path.name} has over {limits.CHANNELS:,} topics.")
    return counts


def _summarised(path: Path) -> list[tuple[str, int]]:
    try:
        with path.open("rb") as file:
            summary: Any = SeekingReader(file, record_size_limit=_HELD_BYTES).get_summary()
        counts = summary.statistics.channel_message_counts
        return [(summary.channels[n].topic, count) for n, count in counts.items() if count]
    except Exception:  # it has none, or is cut short
        return []


def _counted(path: Path, context: ParseContext) -> list[tuple[str, int]]:
    names, counts = {}, Counter[int]()
    for record in records(path, context):
        if isinstance(record, Message):
            counts[record.channel_id] += 1
        elif isinstance(record, Channel):
            names[record.id] = record.topic
    return [(names[n], count) for n, count in counts.items() if n in names]


class _Reading:
    def __init__(self, context: ParseContext, topics: Topics, chosen: set[str]) -> None:
        self._context, self._topics, self._chosen = context, topics, chosen
        self._schemas: dict[int, Schema] = {}
        self._streams: dict[int, _Stream | None] = {}
        self._placed: str | None = None
        self.rows = 0

    def pieces(self, path: Path) -> Iterator[Series]:
        size = count = 0
        for record in records(path, self._context):
            if isinstance(record, Schema):
                self._schemas[record.id] = record
            elif isinstance(record, Channel):
                if record.id not in self._streams:
                    self._streams[record.id] = self._open(record)
            elif stream := self._streams.get(record.channel_id):
                stream.held.append(record)
                size, count = size + len(record.data), count + 1
                if size > _HELD_BYTES or count > _HELD_MESSAGES:
                    yield from self._flush()
                    size = count = 0
            elif record.channel_id not in self._streams:
                self._context.tally("message{s} skipped", 1, "the file names no channel for them")
        yield from self._flush()

    def _open(self, channel: Channel) -> _Stream | None:
        if channel.topic not in self._chosen and not self._is_every_topic:
            return None
        schema = self._schemas.get(channel.schema_id)
        try:
            return _Stream(channel, decoders.decoder(channel, schema), decoders.units(schema))
        except decoders.Undecodable as why:
            self._topics.remark(f"Left out, as {why}", channel.topic)
            return None

    @property
    def _is_every_topic(self) -> bool:
        """Then even one that the summary forgot is read."""
        return not self._context.option(TOPICS.name)

    def _flush(self) -> Iterator[Series]:
        decoded = [(each, *self._decoded(each)) for each in self._streams.values() if each]
        if self._placed is None and not any(TIME_KEY in e.channel.metadata for e, _, _ in decoded):
            by_topic = {each.channel.topic: fields for each, _, fields in decoded}
            self._placed = position_topic(by_topic, self._context)
        for stream, time, fields in decoded:
            if not len(time):
                continue
            topic, said = stream.channel.topic, stream.channel.metadata
            relative = bool(np.median(time) < _FIRST_DATE_S)
            if TIME_KEY in said and getattr(fields.get("time"), "dtype", None) == np.float64:
                time, relative = fields.pop("time"), said[TIME_KEY] == "elapsed"
            else:
                time, fields = in_time_order(time, fields)
                kind = "seconds elapsed" if relative else "dates"
                self._context.note(f"Time: when each message was logged, as {kind}.")
            for piece in self._topics.pieces(
                "" if BARE_KEY in said else topic,
                time,
                fields,
                relative=relative,
                units=stream.units,
                position=position(fields) if topic == self._placed else None,
            ):
                self.rows += len(piece.time)
                yield piece

    def _decoded(self, stream: _Stream) -> tuple[Any, Any]:
        report_progress(0, 0)
        held, stream.held, topic = stream.held, [], stream.channel.topic
        times, messages = [], []
        for message in held:
            try:
                messages.append(stream.decode(message.data))
            except Exception:
                self._context.tally("message{s} skipped", 1, "they could not be decoded")
                self._topics.remark("Some messages could not be decoded in", topic)
            else:
                times.append(message.log_time)

        def remark(what: str, name: str) -> None:
            self._topics.remark(what, f"{topic}/{name}".strip("/"))

        fields = spread(messages, "", remark)
        if messages and not fields:
            self._topics.remark("No numbers or texts were found in some messages of", topic)
        whole, nanoseconds = np.divmod(np.array(times, np.uint64), 10**9)
        return whole + nanoseconds / 1e9, fields
