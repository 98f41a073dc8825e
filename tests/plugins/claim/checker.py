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


def after(holder, call):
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
        for at in _worth_trying(calls, sorted(left), holder, deadline):
            if (step := (left - {at}, after(holder, calls[at]))) not in seen:
                seen.add(step)
                stack.append(step)
    return False


def _worth_trying(calls, left, holder, deadline):
    """The calls that could come next, the likeliest last."""
    answered, unknown = [], {}
    for at in left:
        call, then = calls[at], after(holder, calls[at])
        if call.began > deadline:
            continue
        if call.ended == inf:
            if then != holder:  # of those that are alike, one will do
                unknown.setdefault((call.member, call.verb), at)
        elif then == call.holder:
            if then != (call.member if call.verb == "take" else None):
                return [at]  # it lost, which changes nothing wherever it is put
            answered.append(at)
    return [*unknown.values(), *sorted(answered, key=lambda at: -calls[at].ended)]
