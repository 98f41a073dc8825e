"""Reads a GPS receiver's NMEA sentences into one row for each fix.

A receiver describes each moment in several sentences, and only some carry the date. A row is
complete once it has the sentences that the moment before had, so it never waits for the next.
"""

import logging
import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pynmeagps

from live_objects import wording
from plugins.feed import limits
from plugins.feed.reading.columns import Line
from plugins.feed.reading.context import ParseContext
from plugins.feed.reading.dates import DAY_S, any_stamp, days_since_1970
from plugins.feed.reading.piece import ParsedPiece
from plugins.feed.rows import Values

_SENTENCE = re.compile(r"[$!]([A-Z][A-Z0-9]{2,9},[ -#%-)+-~]{0,250})\*([0-9A-Fa-f]{2})")
_UNITS = {"altitude": "m", "speed": "m/s", "course": "°"}
_COLUMNS = ("lat", "lon", *_UNITS, "satellites", "hdop")
_KNOT_M_S = 1852 / 3600
_SPEEDS_M_S = {"N": _KNOT_M_S, "K": 1 / 3.6, "M": 1.0, "S": 0.44704}
_TAG_TIME = re.compile(r"[\\,]c:(\d{10})(?:\d{3})?\b")  # in seconds, or milliseconds
_LOGGER_TIME = re.compile(r"\d{4}[-/.]\d\d[-/.]\d\d[T ][\d:.]{8,}(?:Z|[-+]\d\d:?\d\d)?")
_Said = dict[str, Any]
_INSTRUMENTS: dict[str, Callable[[_Said], dict[str, float]]] = {
    "DBT": lambda said: {"depth": _metres_deep(said)},
    "DPT": lambda said: {"depth": said["depth"]},
    "MTW": lambda said: {"water temperature": said["temp"]},
    "HDT": lambda said: {"heading": said["headingT"]},
    "MWV": lambda said: _wind(said),
}
"""What a boat's instruments add. They tell no time, so they take that of the fix before them."""
_INSTRUMENT_UNITS = {"depth": "m", "water temperature": "°C", "heading": "°"} | {
    f"{kind}wind {name}": unit
    for kind in ("", "true ")
    for name, unit in (("angle", "°"), ("speed", "m/s"))
}
_ROLLOVER_S = 1024 * 7 * DAY_S  # GPS counts weeks in ten bits
_FIXES_AWAITING_A_DATE = 2
_KINDS_NAMED = 8

logging.getLogger("pynmeagps").addHandler(logging.NullHandler())  # bad sentences are counted


@dataclass
class _Moment:
    time_of_day: float
    kinds: set[str] = field(default_factory=set)
    values: dict[str, float] = field(default_factory=dict)
    simulated: bool = False
    done: bool = False
    logged: float | None = None  # when a logger says that it came, in seconds since 1970


class Nmea:
    def __init__(self, context: ParseContext) -> None:
        self._context = context
        self._moment = _Moment(math.nan, done=True)
        self._usual = {"RMC", "GGA"}
        self._dated: float | None = None  # a recent time whose date the receiver gave
        self._fixes: list[_Moment] = []
        self._rows: list[tuple[float, dict[str, float]]] = []
        self._by_logger = False  # no sentence has given a date, so the logger's is used
        self._passed: Counter[str] = Counter()
        self._unfixed = self._repeated = 0
        self._simulated_at: tuple[float, float] | None = None
        self._line: Line = (0, "")
        context.note("Read as NMEA: one row for each fix, in UTC.")

    def read(self, lines: Sequence[Line]) -> list[ParsedPiece]:
        for number, text in lines:
            if text.strip() and not text.lstrip().startswith(("#", "```")):
                self._line = number, text
                try:
                    self._take(text)
                except ValueError as error:
                    self._context.bad_line(number, text, str(error))
        if self._context.live and self._unfixed:
            self._context.note("Reports made with no fix give no row.")
        if self._context.live and self._dated is None and len(self._fixes) > _FIXES_AWAITING_A_DATE:
            self._assume_date()
        return [self._series(relative=False)]

    def close(self) -> list[ParsedPiece]:
        self._finish()
        if self._unfixed:
            self._context.note(
                f"Left out {wording.count(self._unfixed, 'report')} made with no fix."
            )
        if self._repeated:
            reports = wording.count(self._repeated, "report")
            self._context.note(f"Left out {reports} of the same place, made in simulator mode.")
        if self._passed:
            sentences = wording.count(self._passed.total(), "sentence")
            kinds = ", ".join(kind for kind, _ in self._passed.most_common(_KINDS_NAMED))
            self._context.note(f"Passed over {sentences} that gave no reading, such as {kinds}.")
        logged = any(fix.logged for fix in self._fixes)
        undated = bool(self._fixes) and not (self._context.live or logged)
        if undated:
            self._context.note("No sentence gives a date, so times are seconds from midnight.")
            self._date(self._fixes[0].time_of_day)
        elif self._fixes:
            self._assume_date()
        return [self._series(relative=undated)]

    def _assume_date(self) -> None:
        logged = next((fix.logged for fix in self._fixes if fix.logged), None)
        self._by_logger = logged is not None
        whose = "the logger's" if self._by_logger else "this laptop's"
        self._context.note(f"No sentence gives a date, so {whose} is used.")
        self._date(logged or self._context.wall_s())

    def _take(self, text: str) -> None:
        sentences = list(_SENTENCE.finditer(text))
        if not sentences:
            raise ValueError("no checksum" if "$" in text else "not a sentence")
        for found in sentences:
            if pynmeagps.calc_checksum(found[1]) != found[2].upper():
                raise ValueError("wrong checksum")
            name = found[1].partition(",")[0]
            kind = "" if name[0] == "P" else name[2:]  # P opens a maker's own sentence
            if kind in ("RMC", "GGA", "GLL", "ZDA"):
                self._merge(kind, _fields(found[0]))
            elif not (kind in _INSTRUMENTS and self._add(_readings(kind, found[0]))):
                self._pass(kind or name)

    def _pass(self, kind: str) -> None:
        if self._context.live and kind not in self._passed and len(self._passed) < _KINDS_NAMED:
            self._context.note(f"{kind} sentences that give no reading are passed over.")
        self._passed[kind if len(self._passed) < limits.COLUMNS else "others"] += 1

    def _add(self, readings: dict[str, float]) -> bool:
        """Put them in the last fix's row; or in one of their own, if that has gone or has some."""
        moment = self._moment
        if not readings or math.isnan(moment.time_of_day):
            return False
        kept = (fix.values for fix in self._fixes[-1:]), (row for _, row in self._rows[-1:])
        here = any(values is moment.values for each in kept for values in each)
        if (here or (not moment.done and moment.values)) and not readings.keys() & moment.values:
            moment.values.update(readings)
        else:
            self._fixes.append(_Moment(moment.time_of_day, values=readings, logged=moment.logged))
            if self._dated is not None:
                self._date(self._dated)
        return True

    def _merge(self, kind: str, said: dict[str, Any]) -> None:
        clock = said.get("time")
        if not clock or isinstance(clock, str):
            self._unfixed += kind == "RMC"
            return
        seconds = clock.hour * 3600 + clock.minute * 60 + clock.second + clock.microsecond / 1e6
        if seconds != self._moment.time_of_day:
            self._finish()
            self._usual = self._moment.kinds - {"GLL", "ZDA"} or self._usual
            self._moment = _Moment(seconds, logged=_logged(self._line[1]))
        moment = self._moment
        moment.kinds.add(kind)
        moment.simulated |= said.get("quality") == 8 or said.get("posMode") == "S"
        fixed = said.get("quality") in range(1, 8) or said.get("status") == "A" or moment.simulated
        if fixed and said.get("posMode") != "N":
            moment.values.update(_values(said) | moment.values)
        if (days := _days(said)) is not None and (fixed or moment.values):
            self._by_logger = False
            self._date(self._unrolled(days * DAY_S + seconds))
        if moment.kinds >= self._usual | ({"RMC", "GGA"} if self._dated is None else set()):
            self._finish()

    def _unrolled(self, dated: float) -> float:
        if self._dated is not None and abs(self._dated - dated - _ROLLOVER_S) < 7 * DAY_S:
            self._context.note("The receiver's week count rolled over; its dates were corrected.")
            return dated + _ROLLOVER_S
        return dated

    def _finish(self) -> None:
        moment = self._moment
        if moment.done or moment.kinds == {"ZDA"}:
            return
        moment.done = True
        if "lat" not in moment.values:
            self._unfixed += 1
            return
        if moment.simulated:
            # A receiver left in this mode repeats one place, which must not look like a live fix.
            place = moment.values["lat"], moment.values["lon"]
            if place == self._simulated_at:
                self._repeated += 1
                return
            self._simulated_at = place
            self._context.count("simulated position{s}", *self._line, "not a real fix")
        self._fixes.append(moment)
        if self._dated is not None:
            self._date(self._dated)

    def _date(self, near: float) -> None:
        """Give each waiting fix the date that puts it closest to the one before."""
        for fix in self._fixes:
            near = fix.logged if self._by_logger and fix.logged else near
            near = round((near - fix.time_of_day) / DAY_S) * DAY_S + fix.time_of_day
            self._rows.append((near, fix.values))
        self._dated, self._fixes = near, []

    def _series(self, *, relative: bool) -> ParsedPiece:
        rows, self._rows = self._rows, []
        more = {n: unit for n, unit in _INSTRUMENT_UNITS.items() if any(n in r for _, r in rows)}
        columns: dict[str, Values] = {
            name: np.array([row.get(name) for _, row in rows], float) for name in (*_COLUMNS, *more)
        }
        return ParsedPiece(
            np.array([at for at, _ in rows], float), columns, _UNITS | more, relative
        )


def _fields(sentence: str) -> dict[str, Any]:
    try:
        return dict(vars(pynmeagps.NMEAReader.parse(sentence.encode())))
    except Exception:  # the library raises many kinds, and returns None for others
        raise ValueError("malformed sentence") from None


def _logged(line: str) -> float | None:
    """The time in a tag block, or in a logger's stamp, before the sentence."""
    before = line.partition("$")[0]
    if tag := _TAG_TIME.search(before):
        return float(tag[1])
    stamp = any_stamp(found[0]) if (found := _LOGGER_TIME.search(before)) else None
    return stamp.seconds - (stamp.offset_s or 0) if stamp else None


def _readings(kind: str, sentence: str) -> dict[str, float]:
    try:
        return {name: float(value) for name, value in _INSTRUMENTS[kind](_fields(sentence)).items()}
    except (KeyError, TypeError, ValueError):  # an instrument with no reading leaves fields empty
        return {}


def _metres_deep(said: _Said) -> float:
    metres = said.get("depthm", "")
    return round(float(said["depthf"]) * 0.3048, 3) if metres == "" else float(metres)


def _wind(said: _Said) -> dict[str, float]:
    kind = "true wind" if said["reference"] == "T" else "wind"
    speed = round(float(said["speed"]) * _SPEEDS_M_S[said["speedu"]], 3)
    return {f"{kind} angle": said["angle"], f"{kind} speed": speed} if said["status"] != "V" else {}


def _values(said: dict[str, Any]) -> dict[str, float]:
    keys = zip(_COLUMNS, ("lat", "lon", "alt", "spd", "cog", "numSV", "HDOP"), strict=True)
    values = {name: float(said[key]) for name, key in keys if type(said.get(key)) in (int, float)}
    lat, lon = values.get("lat", math.nan), values.get("lon", math.nan)
    if not (abs(lat) <= 90 and abs(lon) <= 180) or lat == lon == 0:
        return {}
    if "speed" in values:
        values["speed"] = round(values["speed"] * _KNOT_M_S, 3)
    return values | {"lat": round(lat, 9), "lon": round(lon, 9)}


def _days(said: dict[str, Any]) -> int | None:
    if (day := said.get("date")) and not isinstance(day, str):
        return days_since_1970(day.year, day.month, day.day)
    parts = [said.get(part) for part in ("year", "month", "day")]
    whole = [part for part in parts if isinstance(part, int)]
    return days_since_1970(*whole) if len(whole) == 3 else None
