"""Asks another process about a PDF, so that a crash or an endless page ends only that process.

What comes back is as little trusted as the file: bare pixels, or JSON of a known shape.
"""

import json
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import msgspec

from live_objects import MusterError
from plugins.file.pdf import limits

Box = tuple[float, float, float, float]
"""Two opposite corners, as fractions of a page."""
Match = tuple[int, list[Box]]

_PROGRAM = Path(__file__).with_name("process.py")
_DAMAGED = "It is damaged, or needs too much memory."
_EXITS = {13: "It is damaged or cut short.", 14: "It needs a password.", 15: "It is locked."}


class Renderer:
    """Its calls block, so make them on a worker, one at a time. Any thread may `close` it."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._process: subprocess.Popen[bytes] | None = None
        self._busy = threading.Lock()
        self._closed = False

    def count(self) -> int:
        count: int = self._value(Annotated[int, msgspec.Meta(ge=1)], "count")
        return count

    def sizes(self) -> list[tuple[float, float]]:
        """Of the pages, in points."""
        count = min(self.count(), limits.MAX_PAGES)
        sizes = self._value(list[tuple[float, float]], "sizes", count)[:count]
        # The format's own bounds. A page that is a mere thread is shown wider than it is.
        return [
            (min(max(across, down / 100, 3), 14_400), min(max(down, across / 100, 3), 14_400))
            for across, down in sizes
        ]

    def draw(self, page: int, size: tuple[int, int], piece: tuple[int, int, int, int]) -> bytes:
        """Left, top, width and height of a page that is `size` pixels large, as BGRx."""
        pixels = self._ask("draw", page, size, piece)
        if len(pixels) != 4 * piece[2] * piece[3]:
            raise MusterError(_DAMAGED)
        return pixels

    def text(self, pages: range) -> list[str]:
        texts: list[str] = self._value(list[str], "text", pages.start, pages.stop)
        return texts

    def find(self, pages: range, words: str, most: int) -> list[Match]:
        found = self._value(list[Match], "find", pages.start, pages.stop, words, most)
        return [(page, boxes[:20]) for page, boxes in found[:most] if page in pages and boxes]

    def close(self) -> None:
        self._closed = True
        if process := self._process:
            process.kill()
        if self._busy.acquire(blocking=False):  # or else the call under way tidies up
            self._end()
            self._busy.release()

    def _value(self, shape: Any, *request: object) -> Any:
        try:
            return msgspec.json.decode(self._ask(*request), type=shape)
        except msgspec.DecodeError:
            raise MusterError(_DAMAGED) from None

    def _ask(self, *request: object) -> bytes:
        with self._busy:
            process = self._process = self._process or self._start()
            assert process.stdin
            assert process.stdout
            late = threading.Event()

            def give_up() -> None:
                late.set()
                process.kill()

            timer = threading.Timer(0 if self._closed else limits.TIMEOUT_S, give_up)
            timer.start()
            try:
                with suppress(OSError):
                    process.stdin.write(json.dumps(request).encode() + b"\n")
                    process.stdin.flush()
                size = int.from_bytes(process.stdout.read(4))
                if size <= limits.MAX_REPLY_BYTES:
                    if 0 < size == len(data := process.stdout.read(size)) and not self._closed:
                        return data
                    process.wait()
            finally:
                timer.cancel()
            self._end()
            if late.is_set():
                raise MusterError(f"It takes over {limits.TIMEOUT_S:g} seconds to read.")
            raise MusterError(_EXITS.get(process.returncode, _DAMAGED))

    def _start(self) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            [sys.executable, "-P", _PROGRAM, self._path, str(limits.MEMORY_BYTES)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )

    def _end(self) -> None:
        process, self._process = self._process, None
        if process:
            process.kill()
            with suppress(OSError), process:  # closes its pipes, and waits for it
                pass


def batches(count: int) -> Iterator[range]:
    count, step = min(count, limits.MAX_PAGES), limits.PAGES_A_BATCH
    return (range(start, min(start + step, count)) for start in range(0, count, step))
