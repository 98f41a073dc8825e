"""An instrument's settings, wherever its CSV keeps them, and what they say of its columns.

Oscilloscopes put them above the readings (Siglent, Keysight, newer Tektronix), in columns beside
them (older Tektronix and Siglent), or among or under the names (Rigol). Each of `_PLACES` lifts
them out of one such place, and leaves an ordinary table.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from plugins.feed.names import split_heading
from plugins.feed.reading import cells, durations
from plugins.feed.reading.clock import Steps
from plugins.feed.reading.field import LogField

Row = list[str]
_KEYS = {
    key: meaning
    for meaning, keys in {
        "step": "increment|tinc|xinc|x increment|sample interval|sampling interval|sample period"
        "|sampling period|time interval|delta t",
        "rate": "sample rate|sampling rate|samplerate|sampling frequency|sample frequency",
        "start": "t0|xorg|x origin",
        "source": "source|channel|channel data|channel name|x-axis",
        "unit": "vertical units|vertical unit|yunits|y units",
        "x unit": "horizontal units|xunits|x units",
        "length": "record length|points|number of data points",
    }.items()
    for key in keys.split("|")
}
_PAIR = re.compile(r"[#\s]*([^:=]{1,40}?) ?[:=] ?(.*)")
_CHANNEL = re.compile(r"^(?:CH?\d|Analog): ?")
_RATE = re.compile(r"([\d.,]+(?:e[-+]?\d+)?) ?([kMG]?)(?:Hz|Sa?/s|sps)?", re.I)
_SCALES = {"": 1, "k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9, "m": 1e-3}
_QUANTITY = re.compile(r"(volts?|amperes?|watts?)|value|voltage|ampl|column \d+", re.I)


@dataclass
class Settings:
    said: dict[str, dict[int, str]] = field(default_factory=dict)  # by meaning, then by column
    lines: set[int] = field(default_factory=set)  # that hold nothing else
    columns: set[int] = field(default_factory=set)  # likewise
    end: int = 0  # the first line that is neither a setting nor names

    def take(self, key: str, values: dict[int, str]) -> bool:
        name, unit = split_heading(key.strip("#=: "))
        if meaning := _KEYS.get(name.lower().replace("_", " ")):
            held = {i: _CHANNEL.sub("", text) + unit for i, text in values.items() if text}
            self.said[meaning] = held | self.said.get(meaning, {})
        return bool(meaning)

    def first(self, meaning: str) -> str:
        return next(iter(self.said.get(meaning, {}).values()), "")

    @property
    def of_a_scope(self) -> bool:
        return len(self.said) > 1 or self.first("x unit") != ""


def lift_settings(rows: list[Row]) -> Settings:
    """The settings. Where they shared a row with names or readings, their cells are emptied."""
    settings = Settings()
    for place in _PLACES:
        place(rows, settings)
    return settings


def _beside(rows: list[Row], settings: Settings) -> None:
    """Three columns of settings, then a time and a value; and so on for each channel."""
    if len(rows) < 3 or not all(map(cells.is_number, rows[2][3:5] or [""])):
        return
    blocks = [i for i, cell in enumerate(rows[0][:-4]) if cell.lower() == "record length"]
    for at in blocks if blocks[:1] == [0] else ():
        settings.columns |= {at, at + 1, at + 2}
        for row in rows:
            if len(row) > at + 4:
                settings.take(row[at], {at + 4: row[at + 1]})
                row[at : at + 3] = "", "", ""


def _under_names(rows: list[Row], settings: Settings) -> None:
    """As "X,CH1,Start,Increment", then "Sequence,Volt,-4e-3,2e-5"."""
    for names, below in pairwise(rows[:8]):
        said = [name.lower() for name in names]
        at = said.index("start") if "start" in said else len(below)
        if said[at + 1 : at + 2] == ["increment"] and below[at + 1 :] and below[0] == "Sequence":
            settings.take("t0", {0: below[at]})
            settings.take("increment", {0: below[at + 1]})
            del names[at:], below[at:]


def _among_names(rows: list[Row], settings: Settings) -> None:
    """As "CH1V,t0 =-2e-3, tInc = 4e-7"."""
    names = rows[0] if rows else []
    for at, cell in enumerate(names):
        if at and (pair := _PAIR.fullmatch(cell)) and settings.take(pair[1], {0: pair[2]}):
            names[at] = ""
    if "step" in settings.said:
        names[:] = [re.sub(r"^(CH\d)([VAW])$", r"\1 (\2)", name) for name in names]


def _above(rows: list[Row], settings: Settings) -> None:
    """A name and its values on each line. Some repeat the name for each channel."""
    settings.end = next((i for i, row in enumerate(rows) if opens_with_a_value(row)), 0)
    for index, (row, below) in enumerate(pairwise(rows[: settings.end + 1])):
        if not (filled := [cell for cell in row if cell]):
            continue
        key, values = row[0], {i: text for i, text in enumerate(row) if i and text != row[0]}
        if len(filled) == 1 and (pair := _PAIR.fullmatch(key)):
            key, values = pair[1], {1: pair[2]}
        # "Channel,Gain" may as well be the names of a table's columns.
        heads = not any(text[:1].isdigit() for text in values.values())
        heads = heads and _KEYS.get(key.lower()) != "unit"
        heads = heads and not settings.of_a_scope and not _is_x_unit(below[0] if below else "")
        if not heads and settings.take(key, values):
            settings.lines.add(index)


_PLACES = (_beside, _under_names, _among_names, _above)


def opens_with_a_value(row: Row) -> bool:
    return cells.is_value(next(filter(None, row), ""))


def _is_x_unit(text: str) -> bool:
    return text.lower() in durations.UNIT_WORDS


def apply_settings(settings: Settings, fields: Sequence[LogField]) -> Steps | None:
    """Name the columns as the settings do. Gives the times that they imply, if they imply any."""
    held = [i for i, each in enumerate(fields) if i not in settings.columns and each.sample]
    x_unit = settings.first("x unit") or "s"
    step_s = _seconds(settings.first("step")) or _period(settings.first("rate"))
    if not held or not _is_x_unit(x_unit):
        return None
    first = fields[held[0]]
    gaps = [b - a for a, b in pairwise(first.numbers[:50])]
    numbered = len(held) > 1 and first.unit == "Sequence"
    paced = len(held) > 1 and bool(gaps) and 0 < step_s / 2 <= sum(gaps) / len(gaps) <= 2 * step_s
    if settings.columns:
        times = {i + 1 for i in settings.columns if i + 1 not in settings.columns}
    else:
        unnamed = not first.named or first.name in ("X", "Source")
        times = {held[0]} if (paced and unnamed and not numbered) else set()
    if settings.said and first.name.lower() in ("second", "seconds"):
        times.add(held[0])
    for index in times & set(held):
        unit = fields[index].unit if _is_x_unit(fields[index].unit) else x_unit
        fields[index].name, fields[index].unit, fields[index].named = "Time", unit, True
    if settings.of_a_scope or times:
        # With no column of times, the settings' own names push their values one to the right.
        timed = bool(times or numbered or paced or first.name.lower() == "time")
        shift = not timed and held[0] == 0
        for index in held[timed:]:
            if index not in times:
                _name(fields[index], index + shift, settings)
        settings.columns.update(i for i, each in enumerate(fields) if each.blank)
    if not step_s:
        return None
    start_s = _seconds(settings.first("start"), signed=True)
    return Steps((held[0],) if numbered else (), start_s=start_s, step_s=step_s)


def _name(channel: LogField, column: int, settings: Settings) -> None:
    source, unit = (settings.said.get(key, {}).get(column, "") for key in ("source", "unit"))
    if channel.name.lower() == "time":
        return
    if source and (quantity := _QUANTITY.fullmatch(channel.name)):
        channel.name = f"Channel {source}" if source.isdecimal() else source
        channel.unit, channel.named = channel.unit or quantity[1] or "", True
    channel.unit = channel.unit or unit


def _seconds(text: str, *, signed: bool = False) -> float:
    """0 if the text is not a length of time."""
    comma = "," in text
    value = durations.seconds_in(text if text[-1:].isalpha() else f"{text}s", comma)
    return value if math.isfinite(value) and (signed or value > 0) else 0.0


def _period(rate: str) -> float:
    found = _RATE.fullmatch(rate)
    hertz = (cells.number(found[1]) or 0) * _SCALES.get(found[2], 0) if found else 0
    return 1 / hertz if 1e-9 < hertz < 1e15 else 0.0
