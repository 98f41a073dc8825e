"""Tells this laptop's user why a rule may miss an alarm, in one banner for each cause."""

from __future__ import annotations

from collections.abc import Collection
from functools import partial
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from live_objects import Notice, Team
from plugins.rule.conditions import digest

if TYPE_CHECKING:
    from plugins.rule.model import Rule


class Troubles:
    """Those of one team's rules."""

    def __init__(self, team: Team) -> None:
        self._team = team
        self._rules: dict[str, dict[str, Rule]] = {}  # by cause, and by id

    @classmethod
    def of(cls, team: Team) -> Troubles:
        return _of_teams.setdefault(id(team), cls(team))

    def tell(self, rule: Rule, causes: Collection[str]) -> None:
        """Replace what is wrong with a rule."""
        for cause in [each for each, rules in self._rules.items() if rule.id in rules]:
            if cause not in causes:
                del self._rules[cause][rule.id]
                self._show(cause)
        for cause in causes:
            self._rules.setdefault(cause, {})[rule.id] = rule
            self._show(cause)

    def _show(self, cause: str) -> None:
        rules, key = list(self._rules[cause].values()), f"trouble {digest(cause)}"
        if not rules:
            del self._rules[cause]
            self._team.notices.withdraw(key)
            return
        first, others = rules[0], f" and {len(rules) - 1} more" * (len(rules) > 1)
        actions = {"Dismiss": partial(self._dismiss, cause)}
        if first.writable and not others:
            actions = {"Pause the rule": partial(setattr, first, "paused", True), **actions}
        text = f"The rule “{first.name}”{others} may miss an alarm. {cause}"
        detail = "This goes away once it is put right, or the rule is paused."
        self._team.notices.post(Notice(key, first.id, text, detail, actions=actions))

    def _dismiss(self, cause: str) -> None:
        for rule in list(self._rules.get(cause, {}).values()):
            rule._supervisor.health.dismiss(cause)


_of_teams: WeakValueDictionary[int, Troubles] = WeakValueDictionary()
