"""The objects behind a rule or a formula, and the check that they form no loop."""

from collections.abc import Iterable

from live_objects import LimitExceeded, LiveObject, MusterError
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
