"""All that a channel's figures need of some of its samples, in a form that adds up."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from .ports import Series


class Tally(NamedTuple):
    samples: int
    start: float
    end: float
    first: float
    last: float
    minimum: float
    time_of_minimum: float
    maximum: float
    time_of_maximum: float
    mean: float
    squares: float
    """Of the distances from the mean, which loses no digits to a large offset."""
    integral: float
    longest_step_s: float
    in_order: bool = True
    """False if parts of it overlap in time. The integral and the step are then unknown."""

    @staticmethod
    def of(time: Any, values: Any) -> Tally | None:
        """Of the finite values, in order of time. None if there are none."""
        import numpy as np

        if not (held := np.isfinite(values)).all():
            time, values = time[held], values[held]
        if not len(time):
            return None
        steps = time[1:] - time[:-1]
        if (steps < 0).any():
            order = time.argsort(kind="stable")
            return Tally.of(time[order], values[order])
        low, high = values.argmin(), values.argmax()
        with np.errstate(over="ignore", invalid="ignore"):
            mean = values.sum() / len(values)
            squares = np.square(values - mean).sum()
            integral = (steps * (values[1:] + values[:-1])).sum() / 2
        ends = time[0], time[-1], values[0], values[-1]
        peaks = values[low], time[low], values[high], time[high]
        numbers = map(float, (*ends, *peaks, mean, squares, integral, steps.max(initial=0)))
        return Tally(len(time), *numbers)  # type: ignore[arg-type]

    @staticmethod
    def sum(tallies: Sequence[Tally]) -> Tally:
        """They come in the order of their rows, which decides between samples of one time."""
        places = sorted(range(len(tallies)), key=lambda at: tallies[at].start)
        total = tallies[places[0]]
        for before, at in zip(places, places[1:], strict=False):  # noqa: RUF007
            total = total._then(tallies[at], at > before)
        return total

    def _then(self, later: Tally, written_later: bool) -> Tally:
        count, apart = self.samples + later.samples, later.mean - self.mean
        step = later.start - self.end
        low = min((self.minimum, self.time_of_minimum), (later.minimum, later.time_of_minimum))
        high = max((self.maximum, -self.time_of_maximum), (later.maximum, -later.time_of_maximum))
        return Tally(
            count,
            self.start,
            max(self.end, later.end),
            self.first,
            later.last if later.end >= self.end else self.last,
            *low,
            high[0],
            -high[1],
            self.mean + apart * later.samples / count,
            self.squares + later.squares + apart * apart * self.samples * later.samples / count,
            self.integral + later.integral + step * (self.last + later.first) / 2,
            max(self.longest_step_s, later.longest_step_s, step),
            self.in_order and later.in_order and (step > 0 or (step == 0 and written_later)),
        )

    @property
    def rms(self) -> float:
        return math.hypot(self.mean, math.sqrt(self.squares / self.samples))

    def scaled(self, scale: float, offset: float) -> Tally:
        """As if each value had been multiplied, and then added to."""
        low = self.minimum * scale + offset, self.time_of_minimum
        high = self.maximum * scale + offset, self.time_of_maximum
        low, high = (low, high) if scale > 0 else (high, low)
        return self._replace(
            first=self.first * scale + offset,
            last=self.last * scale + offset,
            minimum=low[0],
            time_of_minimum=low[1],
            maximum=high[0],
            time_of_maximum=high[1],
            mean=self.mean * scale + offset,
            squares=self.squares * scale * scale,
            integral=self.integral * scale + offset * (self.end - self.start),
        )

    def at_times(self, start: float, end: float, of_minimum: float, of_maximum: float) -> Tally:
        """As if all of it had been moved in time."""
        return self._replace(
            start=start, end=end, time_of_minimum=of_minimum, time_of_maximum=of_maximum
        )


class Stretch(NamedTuple):
    """What samples must have in common to be counted together."""

    sender: tuple[str, str]
    run: str
    relative: bool
    unit: str


class Run(NamedTuple):
    """One sender's stretch of elapsed time, or all of its dated rows, whose `id` is empty."""

    sender: tuple[str, str]
    id: str
    number: int
    """From 1, for each sender. Dated rows have 0."""
    relative: bool
    start: float
    end: float
    rows: int
    began: float | None = None
    """When its elapsed time was 0, on the team's clock, if it came live."""

    @staticmethod
    def of(series: Series) -> Run:
        """As much of one as is in a batch, which must have rows. It has no number yet."""
        import numpy as np

        source, time = series.provenance, np.asarray(series.time, float)
        began = None if source.taken is None else source.taken - float(time[-1])
        span = float(time.min()), float(time.max()), len(time)
        elapsed = series.relative
        return Run(source.sender, source.run, 0, elapsed, *span, began if elapsed else None)
