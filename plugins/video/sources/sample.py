"""A picture that needs no camera or file: ridges drifting past at dusk, marked SAMPLE."""

import itertools
import time
from collections.abc import Mapping

import av
import numpy as np
from numpy.typing import NDArray

from ..broadcast import Capture, Publish, publisher
from ..sink import EncoderSink

_Pixels = NDArray[np.float32]

_WIDTH, _HEIGHT = 640, 360
_PERIOD = 1920
_SKY = ((0.0, (38, 52, 104)), (0.35, (150, 108, 150)), (0.62, (252, 186, 130)))
# Far to near: colour, mean height, relief, and pixels a second.
_RIDGES = (
    ((146, 112, 146), 205, 34, 6),
    ((98, 84, 130), 240, 30, 15),
    ((56, 58, 100), 280, 26, 32),
    ((24, 32, 60), 325, 20, 64),
)
# Pen strokes on a grid 4 wide and 6 high.
_LETTERS = (
    (
        (4, 1),
        (3, 0),
        (1, 0),
        (0, 1),
        (0, 2),
        (1, 3),
        (3, 3),
        (4, 4),
        (4, 5),
        (3, 6),
        (1, 6),
        (0, 5),
    ),
    ((0, 6), (2, 0), (4, 6), (3.4, 4.2), (0.6, 4.2)),
    ((-0.3, 6), (-0.3, 0), (2, 4), (4.3, 0), (4.3, 6)),
    ((0, 6), (0, 0), (3, 0), (4, 1), (4, 2.4), (3, 3.4), (0, 3.4)),
    ((0, 0), (0, 6), (3.6, 6)),
    ((3.6, 0), (0, 0), (0, 3), (3, 3), (0, 3), (0, 6), (3.6, 6)),
)


def open_sample(spec: str, options: Mapping[str, str]) -> Publish:
    return publisher(Capture("Sample picture", [_show]), options)


def _show(sink: EncoderSink) -> None:
    scene = _Scene()
    start = at = time.monotonic()
    while sink.wait_until(at):
        if sink.wants_pictures:
            sink.picture(scene.at(at - start), at)
        at = max(at + 1 / sink.quality.fps, time.monotonic())


class _Scene:
    """Drawn as three planes of YUV, and only in the rows that a ridge's crest can cross."""

    def __init__(self) -> None:
        y, x = np.mgrid[:_HEIGHT, :_WIDTH].astype(np.float32)
        stops, colours = [stop for stop, _ in _SKY], np.array([_yuv(rgb) for _, rgb in _SKY])
        sky = np.array([np.interp(y / _HEIGHT, stops, plane) for plane in colours.T], np.float32)
        from_sun = np.hypot(x - 450, y - 165)
        _blend(sky, (255, 214, 160), 0.55 * np.exp(-from_sun / 70))
        _blend(sky, (255, 244, 214), np.clip(26 - from_sun, 0, 1))
        _blend(sky, (255, 255, 255), 0.9 * _lettering(x, y))
        self._sky = sky
        self._rows = y[:, :1]
        self._crests = [_crest(seed, *ridge[1:3]) for seed, ridge in enumerate(_RIDGES)]

    def at(self, time_s: float) -> av.VideoFrame:
        planes = self._sky.copy()
        for (colour, height, relief, speed), crest in zip(_RIDGES, self._crests, strict=True):
            across = (np.arange(_WIDTH) + time_s * speed) % _PERIOD
            line = np.interp(across, np.arange(_PERIOD + 1), crest).astype(np.float32)
            top, bottom = height - relief - 1, height + relief + 1
            _blend(planes[:, top:bottom], colour, np.clip(self._rows[top:bottom] - line, 0, 1))
            planes[:, bottom:] = _yuv(colour)[:, None, None]
        packed = np.concatenate([planes[0].ravel(), planes[1:, ::2, ::2].ravel()])
        return av.VideoFrame.from_ndarray(packed.astype(np.uint8).reshape(-1, _WIDTH), "yuv420p")


def _crest(seed: int, height: int, relief: int) -> NDArray[np.float64]:
    turn = np.linspace(0, 2 * np.pi, _PERIOD + 1)
    waves = np.array([3, 5, 8, 13, 21, 34, 55, 89])[:, None]
    phases = np.random.default_rng(seed).uniform(0, 2 * np.pi, waves.shape)
    line: NDArray[np.float64] = (np.sin(waves * turn + phases) / waves**1.1).sum(axis=0)
    return height + line * (relief / float(np.abs(line).max()))


def _lettering(x: _Pixels, y: _Pixels) -> _Pixels:
    distance = np.full_like(x, 99)
    corner = np.s_[:90, 420:]
    points = (x[corner] - 452) / 4 + 1j * (y[corner] - 32) / 4
    for place, stroke in enumerate(_LETTERS):
        for a, b in itertools.pairwise(complex(*point) + place * 7 for point in stroke):
            along = np.clip(((points - a) / (b - a)).real, 0, 1)
            distance[corner] = np.minimum(distance[corner], 4 * abs(points - a - along * (b - a)))
    return np.asarray(np.clip(2.2 - distance, 0, 1), np.float32)


def _yuv(colour: tuple[int, int, int]) -> _Pixels:
    bt601 = np.array([[0.257, 0.504, 0.098], [-0.148, -0.291, 0.439], [0.439, -0.368, -0.071]])
    return np.asarray(bt601 @ colour + (16, 128, 128), np.float32)


def _blend(planes: _Pixels, colour: tuple[int, int, int], cover: _Pixels) -> None:
    planes += (_yuv(colour)[:, None, None] - planes) * cover
