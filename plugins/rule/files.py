"""A rule's matches, and a derived feed's rows, as `muster cat` prints them."""

from collections.abc import AsyncIterator, Iterable
from datetime import UTC, datetime
from typing import cast

from live_objects import MusterError, Series, csv_text, wording
from plugins.rule.batches import Computed, require_whole
from plugins.rule.derived import DerivedFeed
from plugins.rule.model import Rule
from plugins.rule.watching import RuleWatch


async def write_rule_text(rule: Rule, follow: bool) -> AsyncIterator[bytes]:
    await rule.open_watched()
    heading = rule.description or "This rule has no condition yet"
    yield f"{heading}{await _state(rule)}\n".encode()
    async for events in rule.events(follow):
        for event in events:
            withdrawn = "Withdrawn: " * (event.kind == "withdrawn")
            yield f"{wording.moment(event.time)}  {withdrawn}{event.text}\n".encode()


async def write_rule_csv(rule: Rule, follow: bool) -> AsyncIterator[bytes]:
    yield _csv([["time", "id", "kind", "text"]])
    async for events in rule.events(follow):
        yield _csv(
            [_iso(wording.local_time(e.time).timestamp()), e.id, e.kind, e.text] for e in events
        )


async def write_derived_csv(feed: DerivedFeed, follow: bool) -> AsyncIterator[bytes]:
    """Every row. If rows first need telling apart while following, a new header line says so."""
    remarks = _Remarks(feed)
    unit = feed.unit
    async for series in feed.series(False):
        remarks.about(series)
        unit = unit or series.units.get(feed.channel, "")
    yield _csv([header := remarks.header(feed.channel, unit)])
    async for series in feed.series(follow):
        ((name, values),) = series.columns.items()
        said = remarks.about(series)
        if (needed := remarks.header(name, series.units.get(name))) != header:
            yield _csv([header := needed])
        times = map(_number if series.relative else _iso, series.time.tolist())
        rows = zip(times, map(_number, values.tolist()), strict=True)
        rest = [said[each] for each in header[2:]]
        yield _csv([*row, *rest] for row in rows)


class _Remarks:
    """The columns beside a derived feed's values. Each appears only if some row needs it."""

    def __init__(self, feed: DerivedFeed) -> None:
        self._feed = feed
        self._runs: dict[str, dict[str, int]] = {}  # each sender's, numbered from 1
        self._members: set[str] = set()
        self._noted = False

    def header(self, channel: str, unit: str | None) -> list[str]:
        wanted = {
            "run": any(len(runs) > 1 for runs in self._runs.values()),
            "sender": len(self._runs) > 1,
            "note": self._noted,
            "member id": len(self._members) > 1,
        }
        return ["time", f"{channel} ({unit})" if unit else channel, *filter(wanted.get, wanted)]

    def about(self, series: Series) -> dict[str, str]:
        require_whole(self._feed, series)
        rows, source = cast(Computed, series), series.provenance
        runs = self._runs.setdefault(source.device, {})
        stopped = source.stale and f"{source.stale} had stopped. Its last value is used."
        note = source.problem or stopped
        self._members.add(member := rows.basis.member.id if rows.basis else "")
        self._noted |= bool(note)
        run = runs.setdefault(source.run, len(runs) + 1)
        return {"run": str(run), "sender": rows.sender, "note": note, "member id": member}


async def _state(rule: Rule) -> str:
    if rule.paused or (condition := rule.condition) is None:
        return " (paused)" * rule.paused
    try:
        await (watch := RuleWatch(rule, condition)).prepare()
        watch.check_wires()
    except MusterError as error:
        return f" (not watching: {error})"
    return ""


def _number(value: float) -> str:
    return f"{value:.15g}" if value == value else ""


def _iso(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).isoformat().replace("+00:00", "Z")


def _csv(rows: Iterable[Iterable[object]]) -> bytes:
    return csv_text(rows).encode()
