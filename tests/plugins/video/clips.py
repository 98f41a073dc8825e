"""Small videos made for the tests, whose frames say which they are."""

import subprocess
from fractions import Fraction

import av
import numpy as np

from plugins.video.chunks import EncodedChunk
from plugins.video.codecs import PictureEncoder

BITS = 16


def numbered(number, width=160, height=96):
    """A drifting texture under a row of blocks that spell `number`, and a row of their inverse."""
    y, x = np.mgrid[:height, :width]
    luma = (128 + 50 * np.sin((x + 3 * number) / 9) * np.cos((y - number) / 7)).astype(np.uint8)
    stamp(luma, number)
    planes = np.concatenate([luma, np.full((height // 2, width), 128, np.uint8)])
    return av.VideoFrame.from_ndarray(planes, "yuv420p")


def stamp(luma, number):
    height, width = luma.shape
    bits = (number >> (np.arange(width) * BITS // width)) & 1
    luma[: height // 8] = np.where(bits, 235, 16)
    luma[height // 8 : height // 4] = np.where(bits, 16, 235)


def number_in(grey):
    """The number that a picture spells, or None if its two rows disagree."""
    height, width = grey.shape
    columns = ((np.arange(BITS) + 0.5) * width / BITS).astype(int)
    bits, inverse = grey[height // 16, columns] > 128, grey[3 * height // 16, columns] > 128
    return None if (bits == inverse).any() else int((bits << np.arange(BITS)).sum())


def number_of(frame):
    return number_in(frame.to_ndarray(format="gray"))


def pixels(frame):
    """A port's `Frame` as rows of blue, green, red and 255."""
    return np.frombuffer(frame.rgb32, np.uint8).reshape(frame.height, frame.width, 4)


def coded(count, keys=(), run=1):
    """The chunks of a stream at 30 frames a second. Frame n is chunk number n + 1."""
    encoder = PictureEncoder(30)
    return [
        EncodedChunk(run, n / 30, n / 30, *encoder.encode(numbered(n), n / 30, 200_000, n in keys))
        for n in range(count)
    ]


def write_clip(path, frames=30, *, times=None, beep_at=None):
    """H.264 of numbered frames, and if asked, AAC that is silent but for a beep."""
    times = times or [n / 30 for n in range(frames)]
    with av.open(str(path), "w") as output:
        picture = output.add_stream("libx264", 30, {"g": "15", "preset": "veryfast"})
        picture.width, picture.height = 160, 96
        picture.codec_context.time_base = Fraction(1, 3000)
        sound = None if beep_at is None else output.add_stream("aac", 44100, layout="mono")
        for number, time in enumerate(times):
            frame = numbered(number)
            frame.pts, frame.time_base = round(time * 3000), Fraction(1, 3000)
            output.mux(picture.encode(frame))
        output.mux(picture.encode())
        if sound:
            t = np.arange(round(times[-1] * 44100)) / 44100
            wave = 0.5 * np.sin(2 * np.pi * 880 * t) * ((t >= beep_at) & (t < beep_at + 0.1))
            block = av.AudioFrame.from_ndarray(wave.astype(np.float32)[None], "fltp", "mono")
            block.sample_rate, block.pts, block.time_base = 44100, 0, Fraction(1, 44100)
            output.mux([*sound.encode(block), *sound.encode()])
    return path


def onset_s(samples):
    """Where 48 kHz 16-bit stereo first gets loud, or None."""
    loud = np.flatnonzero(np.abs(np.frombuffer(samples, np.int16)[::2].astype(int)) > 4000)
    return loud[0] / 48000 if len(loud) else None


def ffmpeg(*words):
    subprocess.run(["ffmpeg", "-v", "error", "-y", *map(str, words)], check=True, timeout=120)
