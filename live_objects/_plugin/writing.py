"""Writing an object out as lines or CSV, and again as it changes."""

from __future__ import annotations

import asyncio
import csv
import io
from collections import Counter
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterable, Mapping
from contextlib import aclosing
from datetime import datetime
from typing import Any, TypeVar

from live_objects._callbacks import wait_for_event
from live_objects._objects.object import LiveObject
from live_objects._user_text import spreadsheet_text

T = TypeVar("T")
Rows = Iterable[T] | Mapping[Any, T]


def csv_text(rows: Iterable[Iterable[object]], separator: str = ",") -> str:
    """Rows for a spreadsheet, in which no text can become a formula. None is an empty cell."""
    writer = csv.writer(out := io.StringIO(), delimiter=separator, lineterminator="\n")
    writer.writerows(map(_cell, row) for row in rows)
    return out.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, str):
        return spreadsheet_text(value.replace("\r\n", "\n").replace("\r", "\n"))
    if isinstance(value, datetime):
        return value.isoformat(timespec="milliseconds")
    return str(value).lower() if isinstance(value, bool) else value


async def editions(
    obj: LiveObject, follow: bool, every_s: float | None = None
) -> AsyncGenerator[None, None]:
    """Yields now and, if following, after each burst of changes."""
    changed = asyncio.Event()
    stop = obj.subscribe(lambda _: changed.set())
    try:
        yield
        while follow:
            await wait_for_event(changed, every_s)
            yield
    finally:
        stop()


async def fresh_rows(
    obj: LiveObject,
    follow: bool,
    rows: Callable[[Any], Rows[T]],
    join: Callable[[list[T]], str],
    every_s: float | None,
) -> AsyncIterator[bytes]:
    """Every row, then those that are new or changed. A row with no key is known by its cells."""
    shown: Mapping[Any, T] = {}
    async with aclosing(editions(obj, follow, every_s)) as changes:
        async for _ in changes:
            now = given if isinstance(given := rows(obj), Mapping) else _keyed(given)
            if fresh := [row for key, row in now.items() if shown.get(key) != row]:
                yield join(fresh).encode()
            shown = dict(now)


def _keyed(rows: Iterable[T]) -> dict[tuple[str, int], T]:
    times: Counter[str] = Counter()
    keyed = {}
    for row in rows:
        times[text := repr(row)] += 1
        keyed[text, times[text]] = row
    return keyed
