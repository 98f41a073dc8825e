"""What a rule stores, and how it stands on this laptop: all that its watchers read and write."""

from collections.abc import Iterable
from contextlib import suppress

import msgspec

from live_objects import (
    Bookmarks,
    Freshness,
    LimitExceeded,
    LiveObject,
    Log,
    Map,
    NotFound,
    Value,
    wording,
)
from plugins.rule import conditions, limits
from plugins.rule.conditions import Cell, Condition, Limit
from plugins.rule.dismissals import Dismissals
from plugins.rule.outcomes import Outcome, Outcomes

Baseline = tuple[str, dict[str, str]]


class RuleState(LiveObject):
    settings = Map()
    found = Log(Outcome)
    bookmarks = Bookmarks()
    condition = Value[Condition | None](Condition | None, default=None)
    edited = Value(str, default="")
    """Differs for each time that a condition was set."""
    is_meant_to_alert = Value(bool, default=False, key="alerting")
    sides = Value(dict[str, bool], default=dict[str, bool]())
    """Whether each tracker was inside the area when this copy took over from its original."""
    baseline = Value[Baseline | None](Baseline | None, default=None)
    """A name, and each row's state when watching for changes began."""

    def opened(self) -> None:
        self.say("")
        self.watched: LiveObject | None = None
        """The feed or table that the condition is on, which knows its columns' present names."""
        self.troubles: list[str] = []
        """Why it may miss an alarm."""
        self.dismissals = Dismissals(self.team.home / "dismissed" / self.team.id / self.id)
        self.shown: set[str] = set()
        """The troubles that this member has not dismissed."""
        self.outcomes = Outcomes()
        self.outcomes.learn(self.found)
        self.found.subscribe(self.outcomes.learn)

    @property
    def message(self) -> str:
        """Words that open each match, such as what to do about it."""
        text = self.settings.get("message")
        return wording.one_line(text[: limits.TEXT_CHARS]) if isinstance(text, str) else ""

    @message.setter
    def message(self, text: str) -> None:
        if len(text) > limits.TEXT_CHARS:
            raise LimitExceeded(f"A rule's message holds at most {limits.TEXT_CHARS} characters.")
        self.settings["message"] = text.strip()

    @property
    def paused(self) -> bool:
        """What happens while it is paused never matches."""
        return self.settings.get("paused") is True

    @paused.setter
    def paused(self, paused: bool) -> None:
        self.settings["paused"] = bool(paused)
        self.settings.pop("relieved", None)
        if paused:
            self.settings.pop("baseline", None)
            self.bookmarks.keep_only(())
        self.record("rule paused" if paused else "rule resumed")

    @property
    def sources(self) -> list[str]:
        """The ids of the objects that its condition names."""
        return conditions.sources(condition) if (condition := self.condition) else []

    async def open_watched(self) -> None:
        if isinstance(condition := self.condition, Limit | Cell):
            with suppress(NotFound):
                self.watched = await self.team.get(condition.source)

    def say(self, remark: str, freshness: Freshness | None = None, breach: str = "") -> None:
        self.remark, self.freshness, self.breach = remark, freshness, breach

    def unit_of_limit(self, sent: str = "") -> str:
        """The unit that its channel had when it was set, or else the first that is `sent`."""
        match self.settings.get("unit"):
            case [edited, str(unit)] if edited == self.edited:
                return unit
        if sent and self.writable:
            self.settings["unit"] = [self.edited, sent]
        return sent

    async def report(self, outcomes: Iterable[Outcome]) -> None:
        if news := [each for each in outcomes if self.outcomes.is_news(each)]:
            await self.my_turn()
            self.write(news)

    def write(self, outcomes: Iterable[Outcome]) -> None:
        """Those that no teammate has."""
        written = set()
        for outcome in outcomes:
            if self.outcomes.is_news(outcome) and outcome.id not in written:
                written.add(outcome.id)
                if outcome.text is not None:
                    text = " — ".join(filter(None, [self.message, outcome.text]))[:500]
                    subject = outcome.subject[: limits.TEXT_CHARS]
                    outcome = msgspec.structs.replace(outcome, text=text, subject=subject)
                    action = "rule worsened" if outcome.worse else "rule matched"
                    self.record(action, id=outcome.id, text=text[:200], automatic=True)
                self.found.append(outcome)
        self.found.commit()
