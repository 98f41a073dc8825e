"""PX4's ULog, through pyulog. Times are seconds since the autopilot started."""

import io
import mmap
import re
import struct
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pyulog.core
from pyulog import ULog

from live_objects import LimitExceeded, Series, report_progress, wording
from plugins.feed import limits
from plugins.feed.instruments import chosen_topics
from plugins.feed.instruments.damage import refusing_damage
from plugins.feed.instruments.fixes import position, position_topic
from plugins.feed.instruments.topics import Topics, in_time_order
from plugins.feed.reading.context import ParseContext

# pyulog prints its warnings, into what may be `muster preview`'s CSV. They become notes here.
vars(pyulog.core)["print"] = lambda *_: None

_HEADER_BYTES = 16
_MESSAGE_FIELDS = 65_535  # a message's length is 16 bits
_SUBSCRIBED_FIELDS = 100_000  # pyulog makes an object of each
_PIECE_CELLS = 1 << 20
_INDEX = re.compile(r"\[\d+\]$")
_LOG = "logged_messages"


def batches(path: Path, context: ParseContext) -> Iterator[Series]:
    if path.stat().st_size > limits.ULOG_BYTES:
        raise LimitExceeded(f"{path.name} is over a ULog's {limits.ULOG_BYTES >> 30} GB.")
    with refusing_damage(path.name, "a ULog"):
        with _Watched(path) as file:
            formats = ULog(file, parse_header_only=True).message_formats
        with _Watched(path) as file:
            log = ULog(file, _Subscriptions(formats))
        found = {_topic(each): _fields(each) for each in log.data_list if each.timestamp_idx >= 0}
    if said := _logged_messages(log):
        found[_LOG] = said
    rows = {topic: wording.count(len(each["timestamp"]), "row") for topic, each in found.items()}
    chosen = {topic: found[topic] for topic in chosen_topics(rows, context)}
    context.note(f"Read as a PX4 log, of {wording.count(len(log.data_list), 'data set')}.")
    _note_time(found, context)
    _note_gaps(path, log, file.reached, context)
    placed = position_topic(chosen, context)
    with Topics(context, placing=True) as topics:
        for each in (each for each in log.data_list if each.timestamp_idx < 0):
            topics.remark("Left out, as they have no timestamp", _topic(each))
        for topic, fields in chosen.items():
            time, ordered = in_time_order(fields.pop("timestamp") / 1e6, fields)
            step = max(1, _PIECE_CELLS // (len(ordered) + 1))
            for start in range(0, len(time), step):
                part = {name: values[start : start + step] for name, values in ordered.items()}
                yield from topics.pieces(
                    topic,
                    time[start : start + step],
                    part,
                    relative=True,
                    position=position(part) if topic == placed else None,
                )


class _Watched(io.BufferedReader):
    """pyulog reads the file in one call, so progress is told as the buffer is refilled."""

    class _Raw(io.FileIO):
        size = 0

        def readinto(self, buffer: Any) -> int:
            report_progress(self.tell(), self.size)
            return super().readinto(buffer) or 0

    def __init__(self, path: Path) -> None:
        raw = self._Raw(path)
        raw.size, self.reached = path.stat().st_size, 0
        super().__init__(raw, 1 << 16)

    def close(self) -> None:
        self.reached = self.reached if self.closed else self.tell()
        super().close()


class _Subscriptions:
    """Stands in for pyulog's list of wanted topics, to bound the fields that it spreads out."""

    def __init__(self, formats: Mapping[str, Any]) -> None:
        @cache
        def width(name: str) -> int:
            fields = formats[name].fields if name in formats else ()
            return max(1, sum(max(1, count) * width(kind) for kind, count, _ in fields))

        self._width, self._total = width, 0
        if any(width(name) > _MESSAGE_FIELDS for name in formats):
            raise LimitExceeded("The log declares a message larger than any that a ULog can hold.")

    def __contains__(self, name: str) -> bool:
        self._total += self._width(name)
        if self._total > _SUBSCRIBED_FIELDS:
            raise LimitExceeded(f"The log declares over {_SUBSCRIBED_FIELDS:,} fields.")
        return True


def _topic(data: Any) -> str:
    return f"{data.name}.{data.multi_id}" if data.multi_id else str(data.name)


def _fields(data: Any) -> dict[str, Any]:
    """Without padding, and with each array of characters as one text."""
    fields: dict[str, Any] = {}
    letters: dict[str, list[Any]] = {}
    for field in (each for each in data.field_data if "_padding" not in each.field_name):
        values = data.data[name := field.field_name]
        if field.type_str == "char" and name != "timestamp":
            letters.setdefault(_INDEX.sub("", name), []).append(values)
        else:
            fields[name] = values
    for name in letters.keys() - fields.keys():
        texts = np.column_stack(letters[name]).view(f"S{len(letters[name])}").ravel().tolist()
        fields[name] = [text.partition(b"\0")[0].decode(errors="replace") for text in texts]
    return fields


def _logged_messages(log: Any) -> dict[str, Any]:
    tagged = (each for messages in log.logged_messages_tagged.values() for each in messages)
    if not (said := [*log.logged_messages, *tagged]):
        return {}
    return {
        "timestamp": np.array([each.timestamp for each in said], np.float64),
        "level": [each.log_level_str() for each in said],
        "message": [each.message.strip() for each in said],
    }


def _note_time(found: Mapping[str, Mapping[str, Any]], context: ParseContext) -> None:
    when = ""
    for fields in found.values():
        if isinstance(utc := fields.get("time_utc_usec"), np.ndarray):
            started_s = (float(utc[-1]) - float(fields["timestamp"][-1])) / 1e6
            if 1e9 < started_s < 1e10:
                when = f", at {datetime.fromtimestamp(started_s, UTC):%Y-%m-%d %H:%M:%S} UTC by GPS"
    context.note(f"Time: seconds since the autopilot started{when}.")


def _note_gaps(path: Path, log: Any, reached: int, context: ParseContext) -> None:
    if log.file_corruption or reached < path.stat().st_size:
        context.note("Parts of the file are damaged. Their rows are left out.")
    elif not _ends_whole(path):
        context.note("The file is cut short. Its rows up to the cut were read.")
    if log.dropouts:
        lost = wording.duration(sum(each.duration for each in log.dropouts) / 1000)
        context.note(f"The logger had {wording.count(len(log.dropouts), 'dropout')}, of {lost}.")
    if count := len(log.initial_parameters) + len(log.changed_parameters):
        context.note(f"Left out, as they are not readings: {wording.count(count, 'parameter')}.")


def _ends_whole(path: Path) -> bool:
    """Steps from message to message, from the last marker that is certainly between two."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        sync, size = data.rfind(ULog.SYNC_BYTES), len(data)
        at = sync + len(ULog.SYNC_BYTES) if sync >= 0 else _HEADER_BYTES
        while at + 3 <= size:
            at += 3 + struct.unpack_from("<H", data, at)[0]
        return at == size
