"""Standard input, or a named pipe."""

import os
from collections.abc import Mapping
from pathlib import Path

from live_objects import MusterError
from plugins.feed.sources.demultiplexer import Demultiplexer, Received
from plugins.feed.sources.relay import READ_BYTES, Publish, Relay

_READING = os.O_RDONLY | getattr(os, "O_BINARY", 0)  # or Windows ends the input at byte 0x1A


class Pipe:
    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._descriptor: int | None = None

    def read(self) -> Received:
        try:
            if self._descriptor is None:  # opening a named pipe waits for its writer
                self._descriptor = os.open(self._path, _READING) if self._path else 0
            data = os.read(self._descriptor, READ_BYTES)
        except BlockingIOError:  # whoever started us left the pipe non-blocking
            return {}
        except OSError as error:
            name = self._path or "standard input"
            raise MusterError(f"Cannot read {name}: {error.strerror}.") from None
        if not data:
            raise EOFError
        return {"": [data]}

    def close(self) -> None:
        if self._descriptor:
            os.close(self._descriptor)


def open_standard_input(spec: str, options: Mapping[str, str]) -> Publish:
    return Relay("standard input", lambda: Pipe(None), Demultiplexer(options))
