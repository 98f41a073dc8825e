"""A template's copy of a rule takes over from the original, so that one event raises one alarm."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

import msgspec

from live_objects import MusterError
from plugins.rule.conditions import Condition, Crossing, Limit
from plugins.rule.upstream import shown_name
from plugins.rule.watchers.fence import sides
from plugins.rule.watching import RuleWatch

if TYPE_CHECKING:
    from plugins.rule.model import Rule

_BY = "by "  # a bare id would pass for an input, when the copy is copied in turn


async def succeed(copy: Rule, original: Rule) -> None:
    latest = await _on_duty(original)
    copy.settings.pop("relieved", None)
    for alerts in await original.listeners():
        await alerts.listen(copy, **msgspec.structs.asdict(alerts.terms_for(original.id)))
    if (condition := copy._condition) is None or (latest.paused and not latest.trashed):
        return
    copy.settings.pop("paused", None)
    with suppress(MusterError):  # such as a missing input, which it will tell the team of
        await _arm(copy, condition, latest)
    latest.paused = True
    latest.settings["relieved"] = _BY + copy.id


async def what_stops(rule: Rule) -> str:
    latest = await _on_duty(rule)
    if rule._condition is None or latest.paused or latest.trashed:
        return ""
    return f"Copying pauses “{latest.name}”. Its copy on the new board takes over."


async def _on_duty(rule: Rule) -> Rule:
    """The last of the copies that have relieved one another."""
    line = [rule]
    with suppress(MusterError):
        while isinstance(note := line[-1].settings.get("relieved"), str):
            found = await rule.team.get(note.removeprefix(_BY))
            if found in line or found.type != rule.type:
                break
            line.append(found)
    return line[-1]


async def _arm(copy: Rule, condition: Condition, before: Rule) -> None:
    if isinstance(condition, Limit):  # setting one takes the name that is shown
        shown = shown_name(await copy.team.get(condition.source), condition.channel)
        condition = msgspec.structs.replace(condition, channel=shown)
    await copy._set(condition, copy._unit_of_limit())
    if isinstance(old := before._condition, Crossing):  # or the very next crossing would be missed
        await (watch := RuleWatch(before, old)).prepare()
        copy.settings["sides"] = await sides(watch)
