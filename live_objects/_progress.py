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

    def __str__(self) -> str:
        return "" if self.fraction is None else f"{self.stage} {self.fraction:.0%}".strip()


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
    meter = METER.get() or Meter()
    meter.stage, meter.fraction = name, None
    try:
        yield
    finally:
        meter.stage, meter.fraction = "", None


@contextmanager
def awaiting_worker() -> Iterator[None]:
    """Once this is left, the worker that was started in it stops at its next report."""
    token = _ABANDONED.set(abandoned := threading.Event())
    try:
        yield
    finally:
        abandoned.set()
        _ABANDONED.reset(token)
