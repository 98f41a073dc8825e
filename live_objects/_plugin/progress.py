"""How far a file has got, and whether anybody still wants it.

Both travel in context variables, which follow a task onto its worker threads. So a reader needs
no further argument, and one that says nothing still works.
"""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass


@dataclass
class Meter:
    """Workers write it, and whoever shows it looks from time to time."""

    stage: str = ""
    fraction: float | None = None


METER: ContextVar[Meter | None] = ContextVar("meter", default=None)
_ABANDONED: ContextVar[threading.Event | None] = ContextVar("abandoned", default=None)


def report_progress(done: float, total: float) -> None:
    """Say how far a reader or its `fill` has got. It raises `CancelledError` after Cancel."""
    if (abandoned := _ABANDONED.get()) and abandoned.is_set():
        raise asyncio.CancelledError
    if (meter := METER.get()) and total > 0:
        meter.fraction = min(done / total, 1.0)


@contextmanager
def stage(name: str) -> Iterator[None]:
    """If this is left by an error or by Cancel, the workers that it started stop too."""
    meter, abandoned = METER.get() or Meter(), threading.Event()
    meter.stage, meter.fraction = name, None
    token = _ABANDONED.set(abandoned)
    try:
        yield
    except BaseException:
        abandoned.set()
        raise
    finally:
        _ABANDONED.reset(token)
        meter.stage, meter.fraction = "", None
