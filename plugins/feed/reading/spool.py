"""Holds a file's rows on the disk between reading and publishing, so that memory stays flat.

A log is read to its end before any of it is published: the preview tells of all its faults, and
a file that is refused at its last line leaves nothing in the team.
"""

import os
import pickle
import tempfile
import threading
import weakref
from collections.abc import Iterable, Iterator
from typing import IO

import numpy as np

from live_objects import Series, report_progress
from plugins.feed.reading.piece import ParsedPiece

_IN_MEMORY_BYTES = 16 << 20
_ON_DISK = "/var/tmp"  # /tmp is often kept in memory


def scratch_file() -> IO[bytes]:
    """It has no name, so nobody else can write to it, and no crash leaves it behind."""
    on_disk = "TMPDIR" not in os.environ and os.access(_ON_DISK, os.W_OK)
    return tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES, dir=_ON_DISK if on_disk else None)


class Spool:
    def __init__(self, pieces: Iterable[Series]) -> None:
        self.rows = 0
        self.columns: set[str] = set()
        self.dated = (np.inf, -np.inf)
        """The first and last of the times that are dates."""
        self._file, self._starts, self._lock = scratch_file(), list[int](), threading.Lock()
        weakref.finalize(self, self._file.close)
        for piece in pieces:
            report_progress(0, 0)
            self._add(piece if isinstance(piece, ParsedPiece) else ParsedPiece(**vars(piece)))

    def __len__(self) -> int:
        return len(self._starts)

    def __iter__(self) -> Iterator[ParsedPiece]:
        return map(self.piece, range(len(self)))

    def piece(self, index: int) -> ParsedPiece:
        with self._lock:
            self._file.seek(self._starts[index])
            piece: ParsedPiece = pickle.load(self._file)
        return piece

    def _add(self, piece: ParsedPiece) -> None:
        self._starts.append(self._file.tell())
        pickle.dump(piece, self._file, protocol=5)
        self.rows += len(piece.time)
        self.columns.update(piece.columns)
        if piece.dated:
            self.dated = min(self.dated[0], piece.time.min()), max(self.dated[1], piece.time.max())
