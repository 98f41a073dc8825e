"""What an Alerts object stores. The bounds here are checked on whatever a teammate wrote."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from live_objects import MusterError
from plugins.alert import limits, selectors

SEVERITIES: dict[int, Literal["notice", "warning", "critical"]] = {
    1: "notice",
    2: "warning",
    3: "critical",
}

Id = Annotated[str, Meta(max_length=64)]
Selector = Annotated[str, Meta(max_length=limits.SELECTOR_CHARS)]
Seconds = Annotated[float, Meta(ge=1, le=limits.LIFETIME_S)]
Age = Annotated[float, Meta(ge=0, le=limits.AGE_S)]
Kind = Literal[
    "received",
    "acknowledged",
    "escalated",
    "closed",
    "unheard",  # by its audience, so everybody is told
    "noted",  # that nobody has received it
    "dismissed",  # once missed
    "ended",  # by version 1, which told nobody of a miss; such an alert is only listed
]

OLD_LIFETIME_S = 600.0
"""What version 1 gave every alert unasked."""


class Terms(Struct, frozen=True, omit_defaults=True):
    """Whom an alert is for, how long it lives, and what happens if nobody answers."""

    to: Selector = ""
    severity: Literal[1, 2, 3] = 2
    topic: Annotated[str, Meta(max_length=limits.TOPIC_CHARS)] = ""
    lifetime_s: Seconds | None = None
    """Without one, it stands until it is answered or closed."""
    escalate_after_s: Seconds | None = None
    escalate_to: Selector = 'role = "owner"'
    needs: Literal["anyone", "everyone"] = "anyone"
    """Who must acknowledge it, for it not to escalate."""

    @classmethod
    def checked(cls, given: dict[str, Any]) -> "Terms":
        if unknown := given.keys() - set(cls.__struct_fields__):
            known = ", ".join(cls.__struct_fields__)
            raise MusterError(f"An alert has no “{min(unknown)}”, only {known}.")
        levels: dict[str, int] = {name: level for level, name in SEVERITIES.items()}
        if isinstance(severity := given.get("severity"), str):
            given = {**given, "severity": levels.get(severity, 0)}
        try:
            terms = msgspec.convert(given, cls)
        except msgspec.ValidationError as error:
            name = str(error).rpartition("$.")[2].rstrip("`")
            raise MusterError(f"An alert's {name} must be {_WANTED[name]}.") from None
        selectors.parse(terms.to)
        if terms.escalate_after_s is not None:
            selectors.parse(terms.escalate_to)
            if terms.lifetime_s and terms.escalate_after_s >= terms.lifetime_s:
                raise MusterError("The alert would end before it escalates. Let it live longer.")
        return terms


_WANTED = {
    "to": f"a selector of at most {limits.SELECTOR_CHARS} characters",
    "escalate_to": f"a selector of at most {limits.SELECTOR_CHARS} characters",
    "severity": "notice, warning or critical (1, 2 or 3)",
    "topic": f"a text of at most {limits.TOPIC_CHARS} characters",
    "lifetime_s": "from a second to a week",
    "escalate_after_s": "from a second to a week",
    "needs": "anyone or everyone",
}


class Sent(Struct, frozen=True, omit_defaults=True):
    id: Id
    text: Annotated[str, Meta(max_length=limits.TEXT_CHARS)]
    terms: Terms
    audience: Annotated[tuple[Id, ...], Meta(max_length=limits.AUDIENCE)] = ()
    """Those who qualified when it was sent, in reach or not."""
    re: Id = ""
    source: Id = ""
    subject: Id = ""
    repeats: Id = ""
    """If set, this is no alert of its own, and only counts towards that one."""
    source_name: Annotated[str, Meta(max_length=limits.TEXT_CHARS)] = ""
    late_s: Age = 0.0
    """How old its event was by then."""
    stands: bool = False
    """Tells an alert with no lifetime from one of version 1, which left its default unsaid."""
    unplaced: Annotated[tuple[Id, ...], Meta(max_length=limits.AUDIENCE)] = ()
    """Those who might have qualified, had their position been known."""


class Mark(Struct, frozen=True, array_like=True):
    alert: Id
    kind: Kind
    after_s: Age
    repeats: int | None = None
    """How many its writer knew of. Version 1 did not say."""


class Interests(Struct, frozen=True, array_like=True):
    about: Selector = ""
    """A selector on an alert's `severity`, `topic` and `text`."""
    senders: Selector = ""
    """A selector on its sender's attributes."""
