"""The objects behind a rule or a formula, and the check that they form no loop."""

from collections.abc import Iterable
from contextlib import aclosing
from typing import Any, cast

from live_objects import LimitExceeded, LiveObject, MusterError, Series
from plugins.rule import limits


async def upstream(target: LiveObject, sources: Iterable[str], *, wait: bool) -> list[LiveObject]:
    """The sources, and all that they in turn compute from."""
    found: list[LiveObject] = []
    waiting: list[tuple[str, tuple[str, ...]]] = [(source, (target.id,)) for source in sources]
    while waiting:
        key, way = waiting.pop(0)
        obj = await target.team.get(key, timeout=None if wait else 0)
        if obj.id in way:
            raise MusterError(f"{obj.name} would feed itself. Choose another input.")
        if len(found) == limits.UPSTREAM:
            raise LimitExceeded(f"At most {limits.UPSTREAM} objects can feed {target.name}.")
        found.append(obj)
        if obj.type in ("rule", "derived"):
            waiting += [(source, (*way, obj.id)) for source in obj.sources]
    return found


async def latest_unit(feed: LiveObject, published: str) -> str:
    """The unit that a channel was last sent in, without reading a feed's whole history."""
    source = cast(Any, feed)
    if feed.type != "feed":
        return str(source.unit) if feed.type == "derived" else ""
    feed.flush()
    async with aclosing(source.samples.read(newest_first=True)) as batches:
        async for records in batches:
            for record in sorted(records, key=lambda each: each.order, reverse=True):
                for column in record.value.columns:
                    if column.name == published and column.unit:
                        return str(source.channel(published, column.unit)[1])
            break
    return ""


def current_name(feed: LiveObject, channel: str, series: Series) -> str:
    """What a feed's rows now call a channel, which the team may have renamed."""
    return channel if channel in series.columns else shown_name(feed, channel)


def shown_name(feed: LiveObject, published: str) -> str:
    return str(cast(Any, feed).channel(published)[0]) if feed.type == "feed" else published


def is_in_unit(feed: LiveObject, channel: str, unit: str, wanted: str) -> bool:
    """Whether values can be taken to be in the unit wanted, which the team may have reworded."""
    if unit == wanted or not unit or not wanted:
        return True
    column = published_name(feed, channel)
    return feed.type == "feed" and cast(Any, feed).channel(column, wanted)[1] == unit


def published_name(feed: LiveObject, shown: str) -> str:
    """The name that the source gives a channel, which outlasts any that the team gives it."""
    keys = cast(Any, feed).settings if feed.type == "feed" else ()
    renamed = (key.removeprefix("name/") for key in keys if key.startswith("name/"))
    return next((column for column in renamed if shown_name(feed, column) == shown), shown)
