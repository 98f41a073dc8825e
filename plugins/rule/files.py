"""A rule's matches, and a derived feed's rows, as `muster cat` prints them."""

import csv
import io
from collections.abc import AsyncIterator, Iterable
from datetime import UTC, datetime

from live_objects import spreadsheet_text
from plugins.rule.derived import DerivedFeed
from plugins.rule.model import Rule


async def write_rule_text(rule: Rule, follow: bool) -> AsyncIterator[bytes]:
    heading = rule.description or "This rule has no condition yet"
    yield f"{heading}{' (paused)' * rule.paused}\n".encode()
    async for events in rule.events(follow):
        for event in events:
            time, withdrawn = _date(event.time).astimezone(), event.kind == "withdrawn"
            yield f"{time:%Y-%m-%d %H:%M:%S}  {'Withdrawn: ' * withdrawn}{event.text}\n".encode()


async def write_rule_csv(rule: Rule, follow: bool) -> AsyncIterator[bytes]:
    yield _csv([["time", "id", "kind", "text"]])
    async for events in rule.events(follow):
        yield _csv([_iso(e.time), *map(spreadsheet_text, (e.id, e.kind, e.text))] for e in events)


async def write_derived_csv(feed: DerivedFeed, follow: bool) -> AsyncIterator[bytes]:
    heading = f"{feed.channel} ({feed.unit})" if feed.unit else feed.channel
    yield _csv([["time", spreadsheet_text(heading)]])
    async for series in feed.series(follow):
        (values,) = series.columns.values()
        times = map(_number if series.relative else _iso, series.time.tolist())
        yield _csv(zip(times, map(_number, values.tolist()), strict=True))


def _number(value: float) -> str:
    return f"{value:.15g}" if value == value else ""


def _date(time: float) -> datetime:
    return datetime.fromtimestamp(time, UTC)


def _iso(time: float) -> str:
    return _date(time).isoformat().replace("+00:00", "Z")


def _csv(rows: Iterable[Iterable[str]]) -> bytes:
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows(rows)
    return out.getvalue().encode()
