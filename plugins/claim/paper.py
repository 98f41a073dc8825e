"""A list of claims on paper."""

from live_objects import Page
from plugins.claim.files import known_as
from plugins.claim.model import Claims, Item


def draw(claims: Claims, page: Page) -> str:
    def row(item: Item) -> tuple[str, str, str]:
        state = "Done" if item.done else "Claimed" if item.holder else "Free"
        holder = known_as(claims.team, item.holder) if item.holder else ""
        return item.name, holder, state + " (not agreed yet)" * item.pending

    if not claims.items:
        return page.note("The list is empty.")
    return page.table([("Item", "Who has it", "State"), *map(row, claims.items)])
