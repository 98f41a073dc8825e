"""The objects behind a rule or a formula, and the check that they form no loop."""

from collections.abc import Iterable
from contextlib import suppress

from live_objects import LimitExceeded, LiveObject, MusterError, NotFound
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


async def relays(rule: LiveObject, sources: Iterable[str], found: list[LiveObject]) -> None:
    """Refuse a rule whose matches come back to it through Alerts or tables, for ever.

    Those that were looked through are added to `found`.
    """
    waiting = [(source, "") for source in sources]
    while waiting and len(found) < limits.UPSTREAM:
        key, through = waiting.pop()
        if key == rule.id:
            raise MusterError(
                f"{rule.name} would feed itself through {through}. Remove one of the wires."
            )
        with suppress(NotFound):
            if (obj := await rule.team.get(key, timeout=0)) in found:
                continue
            if obj.type in ("alert", "table"):
                found.append(obj)
                waiting += [(wire.source, through or obj.name) for wire in obj.wires]
            elif obj.type == "rule":
                found.append(obj)
                waiting += [(source, through or obj.name) for source in obj.sources]
