"""A stream of the Lab Streaming Layer, with its times moved from the sender's clock to ours."""

import time
from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np

from live_objects import MusterError, Provenance, decode_text
from plugins.feed import limits
from plugins.feed.names import distinct
from plugins.feed.reading.context import ParseContext, excerpt
from plugins.feed.reading.piece import ParsedPiece
from plugins.feed.rows import Floats, Values
from plugins.feed.sources.decoder import Decoded
from plugins.feed.sources.extras import require
from plugins.feed.sources.lsl_config import configuration
from plugins.feed.sources.relay import CONNECT_S, POLL_S, Publish, Relay

_PROPERTIES = ("name", "type", "source_id", "hostname")
_SEARCHES_S = (1.0, 3.0)
_QUIET_S = 5.0  # then it is asked whether it is still there, as a cut cable says nothing
_STEP_S = 0.05  # a smaller change between this laptop's two clocks is noise in reading them
_OTHER_CLOCK_S = 3600.0  # no sender's buffer is this deep
_LISTED = 8


def open_stream(spec: str, options: Mapping[str, str]) -> Publish:
    pylsl, reach = _library()
    asked = spec.partition(":")[2].removeprefix("//")
    key, _, value = asked.partition("=")
    wanted = {key: value} if key in _PROPERTIES else {"name": asked} if asked else {}
    decoder = Decoded(options)

    def connect() -> _Inlet:
        found = _find(pylsl, wanted, reach)
        # After a break, another machine's stream must not pass for this one.
        wanted.update(name=found.name(), hostname=found.hostname())
        return _Inlet(pylsl, found, decoder.context)

    name = f"LSL stream {excerpt(asked)}" if asked else "the LSL stream"
    decoder.context.note(f"Streams are sought {reach}.")
    return Relay(name, connect, decoder, label=f"{name} (sought {reach})")


@cache  # liblsl takes its settings once in a process
def _library() -> tuple[Any, str]:
    settings, reach = configuration()
    pylsl = require("pylsl", "lsl", "Lab Streaming Layer")
    try:
        pylsl.set_config_content(settings)
    except (AttributeError, NotImplementedError):
        raise MusterError(
            "Lab Streaming Layer needs pylsl 1.20 and liblsl 1.18, or later."
        ) from None
    return pylsl, reach


def _find(pylsl: Any, wanted: Mapping[str, str], reach: str) -> Any:
    for wait_s in _SEARCHES_S:
        streams = pylsl.resolve_streams(wait_s)
        if fitting := [s for s in streams if all(getattr(s, k)() == v for k, v in wanted.items())]:
            break
    if len(fitting) == 1:
        return fitting[0]
    if fitting:
        raise MusterError(
            f"Several LSL streams fit: {_listed(fitting)}. "
            "Choose one, as lsl:NAME, lsl:source_id=ID or lsl:hostname=HOST."
        )
    others = f"It has {_listed(streams)}." if streams else "Start the program that sends it."
    raise MusterError(f"There is no such LSL stream {reach}. {others}")


def _listed(streams: list[Any]) -> str:
    described = (
        f"{excerpt(s.name())} (source_id {excerpt(s.source_id())}, on {excerpt(s.hostname())})"
        for s in streams
    )
    return ", ".join(sorted(described)[:_LISTED])


class _Inlet:
    def __init__(self, pylsl: Any, found: Any, context: ParseContext) -> None:
        self._pylsl, self._context, self._uid = pylsl, context, found.uid()
        name, count = excerpt(found.name()), found.channel_count()
        if not 0 < count <= limits.COLUMNS:
            raise MusterError(f"{name} has {count:,} channels. A feed takes {limits.COLUMNS:,}.")
        self._source = Provenance(device=found.name()[: limits.NAME_CHARS])
        self._at_once = limits.BATCH_CELLS // count
        try:
            # liblsl's own recovery is silent, and misses a sender that is back under a new id.
            self._inlet = pylsl.StreamInlet(found, recover=False, as_numpy=True)
            self._names, self._units = _channels(self._inlet.info(CONNECT_S))
            self._inlet.time_correction(CONNECT_S)  # only the first answer takes time
            self._inlet.open_stream(CONNECT_S)
        except (RuntimeError, TimeoutError):
            raise MusterError(f"{name} was found, but does not answer. Check firewalls.") from None
        self._heard_at = time.monotonic()
        self._wall_ahead_s = 0.0
        self._own_clock_s: float | None = None

    def read(self) -> list[ParsedPiece]:
        try:
            correction_s = self._inlet.time_correction(CONNECT_S)
            samples, stamps = self._inlet.pull_chunk(POLL_S, self._at_once, min_samples=1)
        except (RuntimeError, TimeoutError):
            raise OSError("its sender has gone") from None
        if not len(stamps):
            self._check_alive()
            return []
        self._heard_at = time.monotonic()
        columns = dict(zip(self._names, map(_values, samples.T), strict=True))
        times = self._on_wall_clock(stamps + correction_s)
        return [ParsedPiece(times, columns, self._units, provenance=self._source, clocked=True)]

    def _check_alive(self) -> None:
        if time.monotonic() - self._heard_at > _QUIET_S:
            if not self._pylsl.resolve_byprop("uid", self._uid, timeout=CONNECT_S):
                raise OSError("its sender does not answer")
            self._heard_at = time.monotonic()

    def _on_wall_clock(self, stamps: Floats) -> Floats:
        """LSL's clock counts from some moment such as this laptop's start."""
        now = self._pylsl.local_clock()
        if abs((ahead_s := self._context.wall_s() - now) - self._wall_ahead_s) > _STEP_S:
            self._wall_ahead_s = ahead_s
        if untimed := int(np.count_nonzero(~np.isfinite(stamps))):
            self._context.tally("sample{s} with no time", untimed, "given the time of arrival")
        if self._own_clock_s is None and not untimed:
            behind_s = now - stamps[-1]
            self._own_clock_s = behind_s if abs(behind_s) > _OTHER_CLOCK_S else 0.0
            if self._own_clock_s:
                self._context.note(
                    "The sender's times are not on LSL's clock. "
                    "They keep their spacing, and start from when they first arrived."
                )
        local = np.where(np.isfinite(stamps), stamps + (self._own_clock_s or 0.0), now)
        return np.round(local + self._wall_ahead_s, 6)

    def close(self) -> None:
        del self._inlet  # which is how pylsl ends its threads and sockets


def _channels(info: Any) -> tuple[list[str], dict[str, str]]:
    labels, units = [], []
    channel = info.desc().child("channels").child("channel")
    for number in range(1, info.channel_count() + 1):
        labels.append(channel.child_value("label")[: limits.NAME_CHARS // 2] or f"channel {number}")
        units.append(channel.child_value("unit"))
        channel = channel.next_sibling("channel")
    names = distinct(labels)
    return names, {name: unit for name, unit in zip(names, units, strict=True) if unit}


def _values(channel: Any) -> Values:
    if channel.dtype == object:
        return [decode_text(text, "utf-8")[0] for text in channel]
    return np.asarray(channel, np.float64)
