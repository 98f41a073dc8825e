"""Plays sound at the times given, so that it stays in step with the picture."""

import time

from live_objects import MusterError

from ..codecs import SAMPLE_RATE

_BYTES_PER_S = SAMPLE_RATE * 4
_TOLERANCE_S = 0.04
"""People notice sound that leads a picture by about 45 ms."""
_BUFFER_S = 0.6


class DefaultOutput:
    """The system's loudspeaker or headphones."""

    def __init__(self) -> None:
        try:
            from PySide6.QtMultimedia import QAudioFormat, QAudioSink, QMediaDevices
        except ImportError as error:
            raise MusterError(f"Sound needs a system library that is missing: {error}") from None
        device = QMediaDevices.defaultAudioOutput()
        if device.isNull():
            raise MusterError("No loudspeaker or headphones were found.")
        form = QAudioFormat()
        form.setSampleRate(SAMPLE_RATE)
        form.setChannelCount(2)
        form.setSampleFormat(QAudioFormat.SampleFormat.Int16)
        self._sink = QAudioSink(device, form)
        self._sink.setBufferSize(int(_BUFFER_S * _BYTES_PER_S))
        self._pipe = self._sink.start()
        if self._pipe is None:
            raise MusterError("The loudspeaker cannot be opened. Check the sound settings.")

    def queued_bytes(self) -> int:
        return max(0, self._sink.bufferSize() - self._sink.bytesFree())

    def write(self, samples: bytes) -> None:
        self._pipe.write(samples)

    def set_volume(self, volume: float) -> None:
        self._sink.setVolume(volume**2)  # Closer than a straight line to how loud it seems.

    def close(self) -> None:
        self._sink.reset()
        self._sink.stop()


class Speaker:
    """Pads with silence when sound comes early, and trims it when it comes late."""

    def __init__(self, output: DefaultOutput) -> None:
        self.output = output

    def hear(self, samples: bytes, due: float) -> None:
        queued_s = self.output.queued_bytes() / _BYTES_PER_S
        early_s = due - time.monotonic() - queued_s
        length = int(min(abs(early_s), _BUFFER_S) * SAMPLE_RATE) * 4
        if early_s > _TOLERANCE_S or (early_s > 0 and not queued_s):
            samples = bytes(length) + samples
        elif early_s < -_TOLERANCE_S:
            samples = samples[length:]
        if samples:
            self.output.write(samples)
