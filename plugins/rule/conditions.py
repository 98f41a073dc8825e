"""What a rule can watch for. The bounds here are checked on whatever a teammate wrote."""

from collections.abc import Mapping
from hashlib import blake2b
from typing import Annotated, Literal, cast

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType

from live_objects import Event, LiveObject, MusterError, Traits, wording
from plugins.rule import limits

Text = Annotated[str, Meta(max_length=limits.TEXT_CHARS)]
Seconds = Annotated[float, Meta(ge=0, le=limits.DURATION_S)]
Wait = Annotated[float, Meta(ge=0.1, le=limits.DURATION_S)]


class Limit(Struct, frozen=True, tag="limit"):
    source: Text
    channel: Text
    above: bool
    limit: Annotated[float, Meta(ge=-1e300, le=1e300)]
    for_s: Seconds = 0.0
    margin: Annotated[float, Meta(ge=0, le=1e300)] = 0.0
    """How far the value must come back before the rule can match again."""


class Silence(Struct, frozen=True, tag="silence"):
    source: Text
    for_s: Wait


class Crossing(Struct, frozen=True, tag="crossing"):
    source: Text
    """The map."""
    area: Text
    name: Text
    """The area's name when it was chosen."""
    entering: bool
    tracker: Text = ""
    """A feed, or else every feed that is wired to the map."""


class EventFilter(Struct, frozen=True, tag="event"):
    source: Text
    containing: Text = ""
    kind: Text | UnsetType = UNSET
    """One of the source's `event_kinds`. Unset, it is no part of the names of matches."""
    label: Text | UnsetType = UNSET
    """That kind's words when it was chosen."""

    @property
    def words(self) -> str:
        """Such as “Hold” with “wind”. Empty if every event fits."""
        return " with ".join(f"“{each}”" for each in (self.label, self.containing) if each)

    def fits(self, event: Event) -> bool:
        no_news = event.kind in ("untick", "withdrawn", "worse")
        wanted = event.kind == self.kind if self.kind else not no_news
        return wanted and self.containing.casefold() in event.text.casefold()


class EventSequence(Struct, frozen=True, tag="sequel"):
    first: EventFilter
    second: EventFilter
    within_s: Wait
    missing: bool
    """Whether it is the lack of the second that matches."""
    paired: bool = False
    """Whether the two must have one subject."""
    patience_s: Annotated[float, Meta(ge=0, le=600)] = 5.0
    """How long to wait for a second that happened in time, and is delivered late."""


CellTest = Literal["above", "below", "passed", "changes", "becomes"]


class Cell(Struct, frozen=True, tag="cell"):
    source: Text
    column: Text
    test: CellTest
    limit: Annotated[float, Meta(ge=-1e300, le=1e300)] = 0.0
    value: Text = ""
    """What it becomes."""
    key: Text = ""
    """The column's, by which it is found when it has been renamed."""

    @property
    def needs_baseline(self) -> bool:
        """Whether it heeds only changes, and not how the cells stood when it was set."""
        return self.test in ("changes", "becomes")


Condition = Limit | Silence | Crossing | EventFilter | EventSequence | Cell

_WANTED = {
    "limit": "a finite number",
    "test": "above, below, passed, changes or becomes",
    "margin": "zero or more",
    "for_s": "up to a week, and at least 0.1 s for silence",
    "within_s": "from 0.1 s to a week",
    "patience_s": "from 0 to 600 s",
}


def event_filter(source: LiveObject, containing: str = "", kind: str = "") -> EventFilter:
    kinds = Traits.of(source).event_kinds
    if kind and kind not in kinds:
        known = ", ".join(kinds) or "none"
        raise MusterError(f"{source.name} names no event “{kind}”. It names: {known}.")
    return EventFilter(source.id, containing, kind or UNSET, kinds.get(kind, UNSET))


def checked(condition: Condition) -> Condition:
    try:
        return cast(Condition, msgspec.convert(msgspec.to_builtins(condition), Condition))
    except msgspec.ValidationError as error:
        name = str(error).rpartition(".")[2].rstrip("`")
        wanted = _WANTED.get(name, f"a text of at most {limits.TEXT_CHARS} characters")
        raise MusterError(f"The rule's {name} must be {wanted}.") from None


def sources(condition: Condition) -> list[str]:
    if isinstance(condition, EventSequence):
        return list(dict.fromkeys([condition.first.source, condition.second.source]))
    if isinstance(condition, Crossing) and condition.tracker:
        return [condition.source, condition.tracker]
    return [condition.source]


def digest(*parts: object) -> str:
    return blake2b(msgspec.msgpack.encode(parts), digest_size=10).hexdigest()


def describe(condition: Condition, names: Mapping[str, str], unit: str = "") -> str:
    def name(source: str) -> str:
        return names.get(source, "a missing object")

    def event(wanted: EventFilter) -> str:
        return f"{wanted.words or 'anything'} in {name(wanted.source)}"

    match condition:
        case Limit(source, channel, above, limit, for_s):
            held = f" for {wording.duration(for_s)}" if for_s else ""
            same = channel.casefold() == name(source).casefold()
            what = name(source) if same else f"{channel} in {name(source)}"
            return (
                f"{what} is {'above' if above else 'below'} {limit:.15g}{f' {unit}'.rstrip()}{held}"
            )
        case Silence(source, for_s):
            return f"{name(source)} is silent for {wording.duration(for_s)}"
        case Crossing(source, _, area, entering, tracker):
            who = name(tracker) if tracker else f"anybody on {name(source)}"
            return f"{who} {'enters' if entering else 'leaves'} {area}"
        case Cell(source, column, test, limit, value):
            does = {"passed": "has passed", "changes": "changes", "becomes": f"becomes “{value}”"}
            return f"{column} in {name(source)} {does.get(test, f'is {test} {limit:.15g}')}"
        case EventFilter():
            return f"there is {event(condition)}"
        case EventSequence(first, second, within_s, missing):
            verb = "is not followed" if missing else "is followed"
            return f"{event(first)} {verb} within {wording.duration(within_s)} by {event(second)}"
