"""Turns MAVLink messages into rows: channels `MESSAGE/field`, and each vehicle's position."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from live_objects import MusterError, Provenance
from plugins.feed import limits
from plugins.feed.reading.context import ParseContext, excerpt
from plugins.feed.reading.piece import ParsedPiece
from plugins.feed.rows import Values
from plugins.feed.sources.mavlink_fields import Field, fields

_POSITIONS = {  # the best first
    "GLOBAL_POSITION_INT": ("lat", "lon", "alt"),
    "GPS_RAW_INT": ("lat", "lon", "alt"),
    "HIGH_LATENCY2": ("latitude", "longitude", "altitude"),
}
_POSITION_LASTS_S = 5.0  # then a lesser message may place the vehicle
_2D_FIX = 2
_NOT_READINGS = re.compile(
    r"PARAM_.*|MISSION_(?!CURRENT|ITEM_REACHED).*|LOG(GING)?_.*|REMOTE_LOG_.*|FILE_TRANSFER_.*"
    r"|TIMESYNC|PING|REQUEST_.*|SERIAL_CONTROL|GPS_(RTCM|INJECT)_DATA|ENCAPSULATED_DATA|DATA\d+"
    r"|TUNNEL|V2_EXTENSION|TERRAIN_(DATA|REQUEST)|SETUP_SIGNING|SECURE_COMMAND.*|AUTH_KEY"
    r"|WIFI_CONFIG_AP|CHANGE_OPERATOR_CONTROL|CELLULAR_CONFIG"  # some of these hold secrets
)


class MavlinkRows:
    def __init__(self, context: ParseContext) -> None:
        self._context = context
        self._chosen = set(context.option("messages").upper().replace(",", " ").split())
        if unknown := self._chosen - fields().keys():
            raise MusterError(
                f"MAVLink has no message {excerpt(min(unknown))}. "
                "Name them as in --messages ATTITUDE,GLOBAL_POSITION_INT."
            )
        self._placed: dict[str, tuple[int, float]] = {}  # by which message, and when
        self._topics: set[tuple[str, str]] = set()

    def read(self, messages: Iterable[tuple[float, Any]], sender: str = "") -> list[ParsedPiece]:
        """Each message comes with its time."""
        topics: dict[tuple[str, str], list[tuple[float, Any]]] = defaultdict(list)
        for at, message in messages:
            if self._is_wanted(message):
                topics[_device(message, sender), _topic(message)].append((at, message))
        pieces = []
        for key in sorted(topics, key=lambda key: _rank(key[1])):
            if key in self._topics or len(self._topics) < limits.MAVLINK_TOPICS:
                self._topics.add(key)
                pieces.append(self._piece(*key, topics[key]))
            else:
                why = f"more than {limits.MAVLINK_TOPICS:,} kinds, counting each system's apart"
                self._context.tally("message{s} refused", len(topics[key]), why)
        return [piece for piece in pieces if piece.columns]

    def _is_wanted(self, message: Any) -> bool:
        kind = message.get_type()
        if kind == "BAD_DATA":
            why = "a wrong checksum, or not MAVLink. On a serial port, check --baud"
            self._context.tally("damaged byte{s} skipped", len(message.data), why)
        elif kind not in fields():
            why = f"of another dialect than ArduPilot's and the common one, such as {kind}"
            self._context.tally("unknown message{s} skipped", 1, why)
        elif self._chosen:
            return kind in self._chosen
        elif _NOT_READINGS.fullmatch(kind):
            self._context.note(f"{kind} holds no readings, and is passed over (see --messages).")
        else:
            return True
        return False

    def _piece(self, device: str, topic: str, timed: list[tuple[float, Any]]) -> ParsedPiece:
        times, messages = np.array([at for at, _ in timed]), [message for _, message in timed]
        columns: dict[str, Values] = {}
        units = {}
        for field in fields()[messages[0].get_type()]:
            for name, values in _columns(field, [getattr(each, field.name) for each in messages]):
                columns[name], units[name] = values, field.unit
        own = self._position(device, topic, columns, times)
        names = {name: own.get(name, f"{topic}/{name}") for name in columns}
        return ParsedPiece(
            times,
            {names[name]: values for name, values in columns.items()},
            {names[name]: unit for name, unit in units.items() if unit},
            provenance=Provenance(device=device),
            clocked=self._context.live,
            named=True,  # a home point or another aircraft must not move the vehicle's marker
        )

    def _position(self, device: str, topic: str, columns: Any, times: Any) -> dict[str, str]:
        """The fields that say where the vehicle is, if any do. Those with no fix are emptied."""
        if topic not in _POSITIONS:
            return {}
        lat, lon, up = _POSITIONS[topic]
        fixed = (columns[lat] != 0) | (columns[lon] != 0)
        fixed &= columns.get("fix_type", _2D_FIX) >= _2D_FIX
        for name in (lat, lon, up):
            columns[name][~fixed] = np.nan
        best, at = self._placed.get(device, (_rank(topic), 0.0))
        if best < _rank(topic) and times[0] - at < _POSITION_LASTS_S:
            return {}
        if fixed.any():
            self._placed[device] = _rank(topic), times[fixed][-1]
        return {lat: "lat", lon: "lon", up: "altitude"}


def _rank(topic: str) -> int:
    return [*_POSITIONS, topic].index(topic)


def _device(message: Any, sender: str) -> str:
    component = message.get_srcComponent()
    name = f"system {message.get_srcSystem()}" + f", component {component}" * (component > 1)
    return f"{name} ({sender})" if sender else name


def _topic(message: Any) -> str:
    """A second battery, or a named value, has channels of its own."""
    instance = message.instance_field and getattr(message, message.instance_field)
    return f"{message.get_type()}[{instance}]" if instance else str(message.get_type())


def _columns(field: Field, raw: list[Any]) -> Iterator[tuple[str, Values]]:
    if isinstance(raw[0], str):
        yield field.name, raw
        return
    with np.errstate(invalid="ignore"):
        values = np.array(raw, np.float64)
        values[(values == field.unknown) | ~np.isfinite(values)] = np.nan
    values /= field.per_unit
    if values.ndim == 1:
        yield field.name, values
        return
    for index in np.flatnonzero(~np.isnan(values).all(axis=0)):
        yield f"{field.name}[{index}]", values[:, index]
