"""A column of a log, as far as its heading and a sample show it."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from plugins.feed.names import axis_of
from plugins.feed.reading import cells, dates, durations, shorthand


def column_unit(name: str, heading_unit: str, sample: Sequence[str]) -> str:
    """The heading's unit, or else the first cell's."""
    if heading_unit or not sample:
        return "°" * (heading_unit in ("S", "W") and bool(axis_of(name))) + heading_unit
    unit = cells.unit_of(sample[0])
    if not unit or re.fullmatch(cells.identifier_in(name), sample[0].strip()):
        return ""
    if unit in ("K", "G") and unit in shorthand.multipliers(sample):
        return ""
    return "min" if unit == "m" and durations.in_minutes(name, sample) else unit


@dataclass
class LogField:
    """A column, as far as the sample shows it."""

    name: str
    unit: str
    sample: Sequence[str]  # without the missing cells
    comma: bool = False
    named: bool = True
    measured: bool = False  # its digits are a reading, though they may have leading zeros

    def mostly(self, test: Callable[[str], object]) -> bool:
        probe = self.sample[:: max(1, len(self.sample) // 16)]
        return 2 * sum(bool(test(cell)) for cell in probe) > len(probe)

    @cached_property
    def numbers(self) -> list[float]:
        values = (cells.number(cell, self.comma) for cell in self.sample)
        found = [value for value in values if value is not None and math.isfinite(value)]
        return found if 2 * len(found) >= len(self.sample) else []

    @cached_property
    def dated(self) -> bool:
        return self.mostly(dates.any_stamp)

    @cached_property
    def stamped(self) -> bool:
        """Whether it holds dates with their times of day."""
        return self.dated and self.mostly(lambda c: (s := dates.any_stamp(c)) and s.has_time)

    @cached_property
    def of_day(self) -> bool:
        """Whether it holds times of day with no date."""
        return self.mostly(lambda cell: not math.isnan(dates.time_of_day(cell)))

    @property
    def frozen(self) -> bool:
        """Whether several rows all say the same."""
        return len(self.sample) > 2 and len(set(self.sample)) == 1

    @property
    def blank(self) -> bool:
        """Whether it is only a separator too many."""
        return not (self.named or self.sample)
