"""A channel's names and unit. The team can change a feed's, and a rule must follow that."""

from typing import Any, cast

from live_objects import LiveObject
from plugins.feed import Feed


def shown_name(feed: LiveObject, published: str) -> str:
    if feed.type == "derived":  # it has only one, whose name follows its formula
        return str(cast(Any, feed).channel)
    return feed.channel(published)[0] if isinstance(feed, Feed) else published


def published_name(feed: LiveObject, shown: str) -> str:
    """The name that the source gives a channel, which outlasts any that the team gives it."""
    return feed.column(shown) if isinstance(feed, Feed) else shown


def is_in_unit(feed: LiveObject, channel: str, unit: str, wanted: str) -> bool:
    """Whether values can be taken to be in the unit wanted, which the team may have reworded."""
    if unit == wanted or not unit or not wanted:
        return True
    return isinstance(feed, Feed) and feed.channel(feed.column(channel), wanted)[1] == unit
