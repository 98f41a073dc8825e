"""A derived feed's formula on paper. Its other views print as a feed's do."""

from live_objects import Page
from plugins.rule.derived import DerivedFeed


def formula(feed: DerivedFeed, page: Page) -> str:
    if not feed.formula:
        return page.note("It has no formula yet.")
    unit = f" ({feed.unit})" if feed.unit else ""
    return page.text(f"{feed.channel}{unit} = {feed.formula}")
