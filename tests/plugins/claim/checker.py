"""Is a history of claims linearizable? Wing and Gong's search, remembering where it has been.

It knows nothing of the product: only when each call began and ended, and what it was told.
"""

from dataclasses import dataclass
from math import inf


@dataclass
class Call:
    member: str
    verb: str
    """"take", "release", "free" (an owner's release of anybody's item), or "look". """
    item: str
    began: float
    ended: float = inf
    """Never, for a call whose outcome is unknown: it may take effect at any time, or not at all."""
    holder: str | None = None
    """Who had the item just after it."""


def _after(holder, call):
    if call.verb == "take":
        return holder or call.member
    ends = call.verb == "free" or (call.verb == "release" and holder == call.member)
    return None if ends else holder


def is_linearizable(calls):
    """Items are independent, so each can be checked alone."""
    items = {call.item for call in calls}
    return all(_fits([call for call in calls if call.item == item]) for item in items)


def _fits(calls):
    start = frozenset(range(len(calls))), None
    stack, seen = [start], {start}
    while stack:
        left, holder = stack.pop()
        deadline = min((calls[at].ended for at in left), default=inf)
        if deadline == inf:
            return True
        for at in left:
            call = calls[at]
            after = _after(holder, call)
            possible = after != holder if call.ended == inf else after == call.holder
            if call.began <= deadline and possible and (step := (left - {at}, after)) not in seen:
                seen.add(step)
                stack.append(step)
    return False
