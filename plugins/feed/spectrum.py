"""The one-sided amplitude spectrum of some samples: a sine that swings by ±2 N reads 2 N."""

from typing import NamedTuple

import numpy as np

from live_objects import MusterError
from plugins.feed.pairing import Floats, Samples, gaps

WINDOWS = {
    "Hann": (0.5, 0.5),
    "Blackman-Harris": (0.35875, 0.48829, 0.14128, 0.01168),
    "Rectangular": (1.0,),
}
"""The weights of the cosines that each is a sum of."""
_FEWEST = 16
_PADDING = 4  # with zeros, or a peak between two bins would read up to 36% low
_EVEN = 0.01  # of a step
_FINER = 4  # the grid that uneven samples are spread on
_SLOW = 50  # samples to a cycle
_LEAST_CYCLES = 2  # anything slower is drift, and no peak


class Spectrum(NamedTuple):
    frequency_hz: Floats
    amplitude: Floats
    peak: tuple[float, float] | None
    """Its frequency and amplitude."""
    start: float
    end: float
    samples: int
    even: bool
    gaps: int
    """If there were any, `start` and `end` are those of the longest stretch between them."""

    @property
    def resolution_hz(self) -> float:
        return (self.samples - 1) / self.samples / (self.end - self.start)


def spectrum(samples: Samples, window: str = "Hann") -> Spectrum:
    """Of what is left when the mean and the slope are taken out."""
    time, value, missing = _longest_stretch(samples)
    count, elapsed = len(time), time - time[0]
    step = elapsed[-1] / (count - 1)
    place = elapsed / step
    # A float holds a date to a quarter of a microsecond, which is no fault of the sampling.
    even = bool(abs(place - np.arange(count)).max() <= _EVEN + np.spacing(abs(time[-1])) / step)
    place = np.arange(count, dtype=float) if even else place
    taper = np.zeros(count)
    for n, share in enumerate(WINDOWS[window]):
        taper += (-1) ** n * share * np.cos(2 * np.pi * n * place / count)
    weight = np.gradient(place) * taper
    scale = abs(value).max() or 1.0  # so that no square overflows
    rest = value / scale
    rest = rest - np.polyval(np.polyfit(place, rest, 1, w=np.sqrt(abs(weight))), place)
    size = 1 << (_PADDING * count - 1).bit_length()
    sums = np.fft.rfft(rest * taper, size) if even else _uneven(place, rest * taper, size)
    amplitude = 2 * abs(sums) / weight.sum() * scale
    amplitude[[0, -1]] /= 2  # these have no mirror image
    frequency_hz = np.arange(len(amplitude)) / (size * step)
    peak = _peak(amplitude, _LEAST_CYCLES * size // count, scale * 1e-12)
    peak = peak and (peak[0] / (size * step), peak[1])
    return Spectrum(frequency_hz, amplitude, peak, time[0], time[-1], count, even, missing)


def _longest_stretch(samples: Samples) -> tuple[Floats, Floats, int]:
    """To bridge a gap would be to invent frequencies. Samples of one time count as their mean."""
    time, which, counts = np.unique(samples.time, return_inverse=True, return_counts=True)
    value = np.bincount(which, samples.value / counts[which])
    cuts = np.concatenate(([0], np.flatnonzero(gaps(time)) + 1, [len(time)]))
    longest = np.diff(cuts).argmax()
    rows = slice(cuts[longest], cuts[longest + 1])
    if (count := len(time[rows])) < _FEWEST:
        raise MusterError(f"A spectrum needs {_FEWEST} samples in a row. This span has {count}.")
    return time[rows], value[rows], len(cuts) - 2


def _uneven(place: Floats, values: Floats, size: int) -> Floats:
    """Steps that repeat, such as short then long, echo each frequency at a false one. A log's slow
    swell is so large that its echo would pass for the peak, so that part goes on an even grid."""
    grid = np.arange(len(place))
    slow = np.fft.rfft(np.interp(grid, place, values), size)[: size // _SLOW]
    swell = np.fft.irfft(slow, size)[: len(place)]
    rest = (values - np.interp(place, grid, swell)) * np.gradient(place)
    return np.fft.rfft(swell, size) + _at_own_times(place, rest, size)


def _at_own_times(place: Floats, values: Floats, size: int) -> Floats:
    """A non-uniform FFT. Resampling instead would make the high frequencies read low."""
    cell, share = np.divmod(place * _FINER, 1)
    cell, fine = cell.astype(np.int64), size * _FINER
    grid = np.bincount(cell, values * (1 - share), fine)
    grid += np.bincount(cell + 1, values * share, fine)
    bins = np.arange(size // 2 + 1)
    return np.fft.rfft(grid)[bins] / np.sinc(bins / fine) ** 2


def _peak(amplitude: Floats, first: int, least: float) -> tuple[float, float] | None:
    """The highest summit, placed between bins by a parabola."""
    before, here, after = amplitude[first - 1 : -2], amplitude[first:-1], amplitude[first + 1 :]
    summits = np.where((here > before) & (here >= after) & (here > least), here, 0)
    if not summits[at := summits.argmax()]:
        return None
    left, right = before[at] / here[at], after[at] / here[at]
    shift = (left - right) / (2 * (left - 2 + right))
    return float(first + at + shift), float(here[at] * (1 - (left - right) * shift / 4))
