"""The benchmark's picture: a panning texture with its number drawn in, and how it is read back."""

import os
import sys
import time
from functools import cache

import numpy as np

from tests.plugins.video.clips import number_in, stamp

QUICK = "VIDEO_BENCHMARK_QUICK" in os.environ or "--quick" in sys.argv
WIDTH, HEIGHT, KBITS = (320, 180, 600) if QUICK else (1280, 720, 2500)
FPS = 30
SHOWN = (WIDTH // 2, HEIGHT // 2)
GRID = (90, 160)
"""What is kept of each shown picture, to be judged once the run is over."""
_PAN = WIDTH // 320
_NOISE = 8
_CANVAS = np.full((HEIGHT * 3 // 2, WIDTH), 128, np.uint8)
_WORST_BLOCK = 14
"""Mean error in grey levels, in any of 96 blocks, beyond which it is damaged."""


@cache
def _texture():
    chance = np.random.default_rng(1)
    fy, fx = np.meshgrid(np.fft.fftfreq(HEIGHT), np.fft.rfftfreq(2 * WIDTH), indexing="ij")
    spectrum = np.fft.rfft2(chance.normal(size=(HEIGHT, 2 * WIDTH)))
    coarse, fine = (
        np.fft.irfft2(spectrum * np.exp(-((np.hypot(fx, fy) * scale) ** 2)))
        for scale in (HEIGHT / 12, 5)
    )
    luma = np.clip(128 + 40 * coarse / coarse.std() + 3 * fine / fine.std(), 16, 235)
    return np.tile(luma.astype(np.uint8), 2)


def planes(number):
    """YUV 4:2:0, as one array, which the next call overwrites."""
    whole = _CANVAS
    left = number * _PAN % (2 * WIDTH)
    # Noise, as from a sensor, so that the encoder has a use for its whole bit rate.
    np.add(_texture()[:, left : left + WIDTH], _noise()[number % 7], out=whole[:HEIGHT])
    stamp(whole[:HEIGHT], number)
    return whole


@cache
def _noise():
    return np.random.default_rng(2).integers(0, _NOISE, (7, HEIGHT, WIDTH), np.uint8)


def moments(start):
    """Each frame's number and time. As with a camera, those not taken in time are gone."""
    number = 0
    while True:
        yield number, start + number / FPS
        number = max(number + 1, int((time.monotonic() - start) * FPS))


def keep(grey):
    rows, columns = (
        ((np.arange(n) + 0.5) * size / n) for n, size in zip(GRID, grey.shape, strict=True)
    )
    return grey[np.ix_(rows.astype(int), columns.astype(int))]


def judge(kept, height=HEIGHT):
    """The frame's number, or None unless all of it is that frame.

    The small picture is coarse by design, so of that only the number is read.
    """
    number = number_in(kept)
    if number is None or height < HEIGHT:
        return number
    left = number * _PAN % (2 * WIDTH)
    expected = (keep(_texture()[:, left : left + WIDTH]) + _NOISE / 2 - 16.0) * 255 / 219
    # The number's own sharp edges are left out: they have been read already.
    error = np.abs(kept - expected)[30:].reshape(6, 10, 16, 10).mean(axis=(1, 3))
    return number if error.max() < _WORST_BLOCK else None
