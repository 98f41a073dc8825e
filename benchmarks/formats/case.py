"""One format's row in the benchmark. Each `cases_*.py` beside this file has a list, `CASES`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Case:
    name: str
    suffix: str
    make: Callable[[Path, int], object]
    """Writes a file of about that many bytes."""
    bare: Callable[[Path], object]
    """Reads it with the library alone."""
    flags: Sequence[str] = ()
    most_mb: float | None = None
    """The largest file to try, where the format's limit is below the size asked for."""
