"""LabVIEW's TDMS, through npTDMS. A group is a topic.

A waveform's times come from its start and step. Other channels of a group that are equally long
are the columns of one table, whose time is found as a CSV's is.
"""

import logging
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from nptdms import TdmsFile
from nptdms.log import log_manager

from live_objects import LimitExceeded, MusterError, Series, report_progress, wording
from plugins.feed.instruments import chosen_topics
from plugins.feed.instruments.damage import cause, refusing_damage
from plugins.feed.instruments.stored_time import StoredTime
from plugins.feed.instruments.topics import Topics
from plugins.feed.names import distinct, split_heading
from plugins.feed.reading.context import ParseContext

log_manager.set_level(logging.ERROR)  # it would print them; what matters becomes a note here

_PIECE_CELLS = 1 << 22
_DATED_STEP_S = 1e-3  # a float holds a date to 0.2 µs, which would blur finer steps
_SCALES = {"Linear", "Polynomial", "RTD", "Strain", "Table", "Thermistor", "Thermocouple"}
_SCALES |= {"Add", "Subtract", "AdvancedAPI"}
_LEAD_IN_BYTES = 28


class _Waveform(NamedTuple):
    start: np.datetime64 | None
    offset_s: float
    step_s: float


def batches(path: Path, context: ParseContext) -> Iterator[Series]:
    # Given a path, the library would trust an index file beside it.
    with path.open("rb") as file, Topics(context) as topics:
        with refusing_damage(path.name, "a TDMS file"):
            tdms = TdmsFile.open(file)
            groups = {g.name: [c for c in g.channels() if len(c)] for g in tdms.groups()}
        if sum(len(c) for channels in groups.values() for c in channels) > path.stat().st_size:
            raise LimitExceeded(f"{path.name} declares more values than it has room for.")
        found = {name: wording.count(len(each), "channel") for name, each in groups.items() if each}
        chosen = chosen_topics(found, context)
        context.note("Read as TDMS.")
        if tdms.file_status.incomplete_final_segment or not _ends_whole(path):
            context.note("The file is cut short. Its rows up to the cut were read.")
        for channel in (c for name in chosen for c in tdms[name].channels() if not len(c)):
            topics.remark("Left out, as they hold no values", channel.name)
        tables: dict[tuple[str, int, _Waveform | None], list[Any]] = {}
        for channel in (each for name in chosen for each in groups[name]):
            key = channel.group_name, len(channel), _waveform(channel.properties)
            tables.setdefault(key, []).append(channel)
        origin, dated = _origin([wave for _, _, wave in tables if wave], context)
        total, done = sum(len(c) for channels in tables.values() for c in channels), 0
        for (group, _, wave), channels in tables.items():
            try:
                for piece in _pieces(group, channels, wave, origin, dated, topics, context):
                    report_progress(done := done + len(piece.time) * len(channels), total)
                    yield piece
            except MusterError:
                raise
            except Exception as error:
                topics.remark(f"Rows are left out, as they are damaged ({cause(error)})", group)


def _waveform(properties: Any) -> _Waveform | None:
    step, start = properties.get("wf_increment"), properties.get("wf_start_time")
    offset = properties.get("wf_start_offset", 0.0)
    if not (isinstance(step, int | float) and 0 < step < math.inf):
        return None
    # LabVIEW's zero, in 1904, stands for no date.
    known = isinstance(start, np.datetime64) and start > np.datetime64("1971")
    return _Waveform(
        start if known else None, offset if isinstance(offset, int | float) else 0, step
    )


def _origin(waves: Sequence[_Waveform], context: ParseContext) -> tuple[Any, bool]:
    """The date from which times count, and whether they are dates."""
    starts = [wave.start for wave in waves if wave.start is not None]
    if starts and len(starts) == len(waves) and min(w.step_s for w in waves) >= _DATED_STEP_S:
        context.note("Time: each waveform's start and step, as dates.")
        return np.datetime64(0, "s"), True
    if waves:
        since = f" since {np.datetime_as_string(min(starts), timezone='UTC')}" if starts else ""
        context.note(f"Time: each waveform's start and step, as seconds{since}.")
    return min(starts, default=None), False


def _pieces(
    group: str,
    channels: Sequence[Any],
    wave: _Waveform | None,
    origin: Any,
    dated: bool,
    topics: Topics,
    context: ParseContext,
) -> Iterator[Series]:
    split = [split_heading(channel.name) for channel in channels]
    stated = [str(channel.properties.get("unit_string", "")) for channel in channels]
    names = [
        c.name if unit else name for c, unit, (name, _) in zip(channels, stated, split, strict=True)
    ]
    if len(set(names)) < len(names):  # the brackets tell them apart
        names, split = distinct((c.name for c in channels), ()), [("", "")] * len(names)
    units = {name: unit or own for name, unit, (_, own) in zip(names, stated, split, strict=True)}
    for channel in channels:
        kinds = {v for k, v in channel.properties.items() if k.endswith("_Scale_Type")}
        if kinds - _SCALES and channel.properties.get("NI_Scaling_Status") != "scaled":
            topics.remark("Unscaled, as their kind of scale is unknown", channel.name)
    if wave and (axis := channels[0].properties.get("wf_xunit_string", "s")) not in ("s", ""):
        topics.remark(f"The time axis really counts “{axis}” in", group)
    clock, step = None, max(1, _PIECE_CELLS // len(channels))
    for start in range(0, len(channels[0]), step):
        fields: dict[str, Any] = {}
        for name, channel in zip(names, channels, strict=True):
            with np.errstate(all="ignore"):
                fields |= _columns(name, channel.read_data(start, step))
        rows = min(map(len, fields.values()))
        fields = {name: values[:rows] for name, values in fields.items()}
        if wave:
            began_s = 0 if wave.start is None else (wave.start - origin) / np.timedelta64(1, "s")
            with np.errstate(all="ignore"):
                # Dividing by the rate keeps the third step of 0.1 s at 0.3.
                elapsed = np.arange(start, start + rows) / float(f"{1 / wave.step_s:.15g}")
            time, relative = began_s + wave.offset_s + elapsed, not dated
        else:
            clock = clock or StoredTime(fields, units, context, frozenset(fields))
            time, relative = clock.read(fields, rows), clock.relative
            if len(fields) > len(clock.columns):
                fields = {name: each for name, each in fields.items() if name not in clock.columns}
        yield from topics.pieces(group, time, fields, relative=relative, units=units, zoned=fields)


def _columns(name: str, values: Any) -> dict[str, Any]:
    if values.dtype.kind == "c":
        return {f"{name}/real": values.real, f"{name}/imaginary": values.imag}
    return {name: values.tolist() if values.dtype.kind in "OU" else values}


def _ends_whole(path: Path) -> bool:
    """The library says nothing of a cut in a segment's header."""
    at, size = 0, path.stat().st_size
    with path.open("rb") as file:
        while at < size and len(lead_in := file.read(_LEAD_IN_BYTES)) == _LEAD_IN_BYTES:
            big_endian = lead_in[4] & 0x40
            at += _LEAD_IN_BYTES + int.from_bytes(lead_in[12:20], "big" if big_endian else "little")
            file.seek(min(at, size))
    return at == size
