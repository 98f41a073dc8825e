"""Finds which columns tell the time: the first of `_RULES` that finds any has its way."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise

from plugins.feed.names import names_identifier, names_time, words
from plugins.feed.reading import dates, durations
from plugins.feed.reading.field import LogField

Found = tuple[int, ...]
_PART_NAMES = (
    ("year", "yr", "yyyy", "yy"),
    ("month", "mon", "mo", "mm"),
    ("day", "dy", "dd"),
    ("hour", "hr", "hh"),
    ("minute", "min", "mn", "mi", "mm"),
    ("second", "sec", "ss"),
)
_ROWS_TO_SEE_A_TREND = 8
_OF_AN_EVENT = re.compile(
    r"\b(?:max|min|maximum|minimum|peak|high|low|gust|last|next|first|prev|previous|boot|since"
    r"|expires|expiry|due|sunrise|sunset|build|installed)\b"
)
_OF_A_MOMENT = frozenset(("tst", "at", "dt", "ts", "time", "timestamp", "created", "updated"))


class _Candidates:
    """The columns that could be a time, the likeliest first."""

    def __init__(self, fields: Sequence[LogField], live: bool) -> None:
        self.fields, self.live = fields, live
        self.named = [i for i, field in enumerate(fields) if names_a_time(field)]
        self.named.sort(key=lambda i: "local" in f"{fields[i].name} {fields[i].unit}".lower())
        rest = [i for i in range(len(fields)) if i not in self.named]
        # "Time of max" and "last seen" tell when something else happened, as does a fixed date.
        self.events = [i for i in rest if _OF_AN_EVENT.search(" ".join(words(fields[i].name)))]
        self.order = [*self.named, *(i for i in rest if i not in self.events)]
        self.likely = {i for i in self.order if i in self.named or not i or not fields[i].named}
        self.dated = [i for i in self.order if fields[i].dated]
        self.clocks = [i for i in self.order if fields[i].of_day]
        self.counts = [i for i in self.named if _counts_time(fields[i], live)]


def guess_columns(fields: Sequence[LogField], live: bool, *, surely: bool = False) -> Found:
    """With `surely`, a column with no name that merely rises is not enough."""
    candidates = _Candidates(fields, live)
    found = next(filter(None, (rule(candidates) for rule in _RULES)), ())
    return found or _leading_count(fields, live, surely)


def names_a_time(field: LogField) -> bool:
    zone = dates.zone_in(field.name)
    return field.named and (names_time(field.name) or names_time(field.name.replace(zone, "")))


def per_channel(fields: Sequence[LogField]) -> dict[int, range]:
    """Each time column of "Time, Thrust, Time, Pressure", with its span; empty if there is one."""
    first = next(filter(names_a_time, fields), fields[0])
    times = [
        index
        for index, field in enumerate(fields)
        if (_counts_time(field, False) or field.stamped or field.of_day)
        and _alike(fields[index : index + 2], first)
    ]
    if len(times) < 2:
        return {}
    leading = not all(field.blank for field in fields[times[-1] + 1 :])  # else "Thrust, Time"
    cuts = times[1:] if leading else [index + 1 for index in times[:-1]]
    spans = [range(*ends) for ends in pairwise([0, *cuts, len(fields)])]
    each_has_a_channel = all(sum(not fields[i].blank for i in span) > 1 for span in spans)
    return dict(zip(times, spans, strict=True)) if each_has_a_channel else {}


def _alike(pair: Sequence[LogField], first: LogField) -> bool:
    """Whether two headings are the same time, but for a number or the name of a channel."""
    field, channel = pair[0], pair[-1]
    if (bool(field.numbers), field.stamped) != (bool(first.numbers), first.stamped):
        return False
    same = words(field.name) == words(first.name)
    if same and names_a_time(first):
        return True
    rises = field.stamped or 20 * sum(b < a for a, b in pairwise(field.numbers)) <= len(
        field.numbers
    )
    shared = set(words(field.name)) & set(words(first.name))
    timely = shared & {"time", "timestamp"} or (same and first.unit.lower() in durations.UNIT_WORDS)
    own = {word for word in words(field.name) if len(word) > 2} - {"time", "timestamp"}
    if not same and not own <= set(words(channel.name)):  # as "lap time" and "total time"
        return False
    return bool(timely) and rises and not names_a_time(field) and not names_a_time(first)


def _counts_time(field: LogField, live: bool) -> bool:
    if not field.numbers:
        return False
    if field.frozen and not live and not durations.epoch_unit(field.numbers):
        return False
    # A bare "t" that goes down too often may be a temperature.
    falls = sum(b < a for a, b in pairwise(field.numbers)) if field.name == "t" else 0
    return falls <= max(1, len(field.numbers) // 5) or field.unit in durations.UNIT_WORDS


def _seconds_and_fraction(found: _Candidates) -> Found:
    """As ROS, protobuf and POSIX keep them: "stamp/sec" and "stamp/nanosec"."""
    parts = {}
    for index, field in enumerate(found.fields):
        *stem, last = words(field.name) or [""]
        if last in durations.UNIT_WORDS and field.numbers:
            parts[tuple(stem), durations.UNIT_WORDS[last]] = index
    for (owner, unit), part in parts.items():
        whole = parts.get((owner, "s"))
        if whole is not None and unit in ("ms", "us", "ns"):
            seconds, fractions = found.fields[whole].numbers, found.fields[part].numbers
            timely = durations.epoch_unit(seconds) == "s" or "stamp" in owner
            if timely and all(map(float.is_integer, seconds)) and are_fractions(fractions, unit):
                return whole, part
    return ()


def are_fractions(values: Sequence[float], unit: str) -> bool:
    return min(values) >= 0 and max(values) < round(1 / durations.UNITS_S[unit])


def _named_stamp(found: _Candidates) -> Found:
    stamped = [i for i in found.named if found.fields[i].stamped]
    return tuple(sorted(stamped, key=lambda i: found.fields[i].frozen)[:1])


def _date_and_time_of_day(found: _Candidates) -> Found:
    days = [i for i in found.dated if not found.fields[i].stamped]
    pair = (*days[:1], *found.clocks[:1])
    return pair if len(pair) == 2 and found.likely.intersection(pair) else ()


def _packed_date(found: _Candidates) -> Found:
    """As "250706" and "140010", under names that say what they are."""
    called = {word: i for i in reversed(found.named) for word in words(found.fields[i].name)}
    day, clock = called.get("date"), called.get("time", called.get("utc"))
    if day is None:
        return ()
    field = found.fields[day]
    if clock is not None and clock != day and packed_digits(found.fields[clock]):
        return (day, clock) if packed_orders(field) or field.dated else ()
    return (day,) if packed_orders(field) and len(field.sample[0]) == 8 else ()


def packed_orders(field: LogField) -> list[str]:
    """Each order of year, month and day in which the column's digits are dates."""
    days = {cell for cell in field.sample if cell.isdecimal()}
    if 2 * sum(cell in days for cell in field.sample) <= len(field.sample):
        return []
    # Five digits alone are more likely a spreadsheet's count of days.
    if all(len(day) == 5 for day in days) and not field.frozen:
        return []
    return [
        order
        for order in ("year-first", "day-first", "month-first")
        if all(_is_likely_date(dates.packed_date(day, order)) for day in days if int(day))
        and any(map(int, days))
    ]


def _is_likely_date(text: str) -> bool:
    return text[:2] in ("19", "20") and "-" in text and dates.stamp(text, True) is not None


def packed_digits(field: LogField) -> int:
    """6 if the column's digits are hours, minutes and seconds; 4 with no seconds; else 0."""
    if durations.unit_named(field.name, field.unit) or not field.numbers:
        return 0
    lengths = {len(re.split(r"[.,]", cell)[0]) for cell in field.sample}
    digits = 6 if lengths & {5, 6} else 4 if 4 in lengths and min(lengths) > 2 else 0
    times = (dates.time_of_day(dates.packed_time(cell, digits)) for cell in field.sample)
    sound = sum(time < dates.DAY_S + 1 for time in times) if digits else 0
    return digits if sound >= 0.95 * len(field.sample) else 0


def _other_stamp(found: _Candidates) -> Found:
    """A date and time under any name, unless a column that is named for it will do."""
    stamped = [i for i in found.dated if found.fields[i].stamped]
    stamped = [i for i in stamped if i in found.likely or not found.fields[i].frozen]
    days = [found.fields[i].sample for i in found.dated if i in found.named]
    daily = any(len(set(sample)) == len(sample) > 1 for sample in days)
    return () if found.counts or daily else tuple(stamped[:1])


def _count_or_parts(found: _Candidates) -> Found:
    parts = _named_parts(found.fields) or _unnamed_parts(found.fields)
    counts = [i for i in found.counts if i not in parts]
    if parts:  # a column of milliseconds goes with them
        counts = [i for i in counts if found.fields[i].name.lower() not in ("ms", "msec")]
    return tuple(counts[:1]) or parts


def _date_or_time_of_day(found: _Candidates) -> Found:
    return tuple([i for i in (*found.clocks, *found.dated) if i in found.likely][:1])


def _epoch(found: _Candidates) -> Found:
    """A time since 1970, under a name such as "tst" or "created_at"."""
    timely = (i for i in found.order if _OF_A_MOMENT.intersection(words(found.fields[i].name)))
    moving = (i for i in timely if not found.fields[i].frozen)
    return tuple([i for i in moving if durations.epoch_unit(found.fields[i].numbers)][:1])


def _event(found: _Candidates) -> Found:
    """The time of some event will do if nothing else does, unless it stands still."""
    moving = (i for i in found.events if not found.fields[i].frozen)
    return () if found.live else tuple([i for i in moving if found.fields[i].stamped][:1])


_RULES: tuple[Callable[[_Candidates], Found], ...] = (
    _named_stamp,
    _packed_date,
    _date_and_time_of_day,
    _seconds_and_fraction,
    _other_stamp,
    _count_or_parts,
    _date_or_time_of_day,
    _epoch,
    _event,
)


def _named_parts(fields: Sequence[LogField]) -> Found:
    found: list[int] = []
    for spellings in _PART_NAMES:
        matching = (i for i, field in enumerate(fields) if field.name.lower() in spellings)
        if (index := next((i for i in matching if i not in found), None)) is None:
            break
        found.append(index)
    return tuple(found) if len(found) >= 3 else ()


def _unnamed_parts(fields: Sequence[LogField]) -> Found:
    """A run of whole numbers that can only be year, month, day, hour and minute."""

    def within(index: int, low: int, high: int) -> bool:
        values = fields[index].numbers if index < len(fields) else []
        return bool(values) and all(low <= v <= high and v.is_integer() for v in values)

    def day_of_year(index: int) -> bool:
        year, ordinal, month, day = (int(f.numbers[0]) for f in fields[index : index + 4])
        start = dates.days_since_1970(year, 1, 1) or 0
        return dates.days_since_1970(year, month, day) == start + ordinal - 1

    def month_to_minute(index: int) -> bool:
        ranges = enumerate(((1, 12), (1, 31), (0, 24), (0, 59)), index)
        return all(within(column, low, high) for column, (low, high) in ranges)

    for year in range(min(3, len(fields))):
        if fields[year].named or not within(year, 1950, 2100):
            continue
        skip = within(year + 1, 1, 366) and month_to_minute(year + 2) and day_of_year(year)
        month = year + 1 + skip
        if month_to_minute(month):
            minutes = list(zip(*(f.sample for f in fields[month : month + 4]), strict=False))
            has_seconds = len(set(minutes)) < len(minutes) and within(month + 4, 0, 60)
            return year, *range(month, month + 4 + has_seconds)
    return ()


def _leading_count(fields: Sequence[LogField], live: bool, surely: bool) -> Found:
    """The first column, if it rises and nothing says that it is not a time."""
    first = fields[0]
    values = first.numbers
    if all(field.blank for field in fields[1:]) or not values or names_identifier(first.name):
        return ()
    steps = [b - a for a, b in pairwise(values)]
    rises = sum(step < 0 for step in steps) <= len(steps) // 20 and values[-1] > values[0]
    if durations.epoch_unit(values) and (rises or not (steps or first.named)):
        return (0,)
    if first.named:
        timed = first.unit.lower() in durations.UNIT_WORDS
        timely = timed or first.name == "T" or first.name.lower() in ("second", "millisecond")
        return (0,) if (timely and rises) or (timed and first.name == "X" and not steps) else ()
    steady = 2 * sum(step > 0 for step in steps) > len(steps) and not surely
    return (0,) if rises and steady and (not live or len(values) >= _ROWS_TO_SEE_A_TREND) else ()
