"""Reads a GPS receiver's NMEA sentences into one row for each fix.

A receiver describes each moment in several sentences, and only some carry the date. A row is
complete once it has the sentences that the moment before had, so it never waits for the next.
"""

import logging
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pynmeagps

from live_objects import wording
from plugins.feed.reading.columns import Line
from plugins.feed.reading.context import ParseContext
from plugins.feed.reading.dates import DAY_S, days_since_1970
from plugins.feed.reading.piece import ParsedPiece
from plugins.feed.rows import Values

_SENTENCE = re.compile(r"[$!]([A-Z][A-Z0-9]{2,9},[ -#%-)+-~]{0,250})\*([0-9A-Fa-f]{2})")
_UNITS = {"altitude": "m", "speed": "m/s", "course": "°"}
_COLUMNS = ("lat", "lon", *_UNITS, "satellites", "hdop")
_KNOT_M_S = 1852 / 3600
_ROLLOVER_S = 1024 * 7 * DAY_S  # GPS counts weeks in ten bits
_FIXES_AWAITING_A_DATE = 2

logging.getLogger("pynmeagps").addHandler(logging.NullHandler())  # bad sentences are counted


@dataclass
class _Moment:
    time_of_day: float
    kinds: set[str] = field(default_factory=set)
    values: dict[str, float] = field(default_factory=dict)
    simulated: bool = False
    done: bool = False


class Nmea:
    def __init__(self, context: ParseContext) -> None:
        self._context = context
        self._moment = _Moment(math.nan, done=True)
        self._usual = {"RMC", "GGA"}
        self._dated: float | None = None  # a recent time whose date the receiver gave
        self._fixes: list[_Moment] = []
        self._rows: list[tuple[float, dict[str, float]]] = []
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
            self._assume_today()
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
        undated = bool(self._fixes) and not self._context.live
        if undated:
            self._context.note("No sentence gives a date, so times are seconds from midnight.")
            self._date(self._fixes[0].time_of_day)
        elif self._fixes:
            self._assume_today()
        return [self._series(relative=undated)]

    def _assume_today(self) -> None:
        self._context.note("No sentence gives a date, so this laptop's is used.")
        self._date(self._context.wall_s())

    def _take(self, text: str) -> None:
        sentences = list(_SENTENCE.finditer(text))
        if not sentences:
            raise ValueError("no checksum" if "$" in text else "not a sentence")
        for found in sentences:
            if pynmeagps.calc_checksum(found[1]) != found[2].upper():
                raise ValueError("wrong checksum")
            if (kind := found[1][2:6]) in ("RMC,", "GGA,", "GLL,", "ZDA,") and found[1][0] != "P":
                self._merge(kind[:3], _fields(found[0]))

    def _merge(self, kind: str, said: dict[str, Any]) -> None:
        clock = said.get("time")
        if not clock or isinstance(clock, str):
            self._unfixed += kind == "RMC"
            return
        seconds = clock.hour * 3600 + clock.minute * 60 + clock.second + clock.microsecond / 1e6
        if seconds != self._moment.time_of_day:
            self._finish()
            self._usual = self._moment.kinds - {"GLL", "ZDA"} or self._usual
            self._moment = _Moment(seconds)
        moment = self._moment
        moment.kinds.add(kind)
        moment.simulated |= said.get("quality") == 8 or said.get("posMode") == "S"
        fixed = said.get("quality") in range(1, 8) or said.get("status") == "A" or moment.simulated
        if fixed and said.get("posMode") != "N":
            moment.values = _values(said) | moment.values
        if (days := _days(said)) is not None and (fixed or moment.values):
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
            near = round((near - fix.time_of_day) / DAY_S) * DAY_S + fix.time_of_day
            self._rows.append((near, fix.values))
        self._dated, self._fixes = near, []

    def _series(self, *, relative: bool) -> ParsedPiece:
        rows, self._rows = self._rows, []
        columns: dict[str, Values] = {
            name: np.array([values.get(name) for _, values in rows], float) for name in _COLUMNS
        }
        return ParsedPiece(np.array([at for at, _ in rows], float), columns, dict(_UNITS), relative)


def _fields(sentence: str) -> dict[str, Any]:
    try:
        return dict(vars(pynmeagps.NMEAReader.parse(sentence.encode())))
    except Exception:  # the library raises many kinds, and returns None for others
        raise ValueError("malformed sentence") from None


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
