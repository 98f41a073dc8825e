"""Collisions: places where two members' changes met, and that a person should look at."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from live_objects._roster.membership import Member


@dataclass(frozen=True)
class Choice:
    """A way to settle a collision: one member's version, or something else to do."""

    label: str
    """The name of whoever wrote `text`; or, with no text, what will be done."""
    take: Callable[[], object] = field(compare=False, repr=False)
    text: str | None = None

    @classmethod
    def version(cls, member: Member | None, text: str, take: Callable[[], object]) -> Choice:
        return cls(member.name if member else "Someone", take, text)


@dataclass(frozen=True)
class Collision:
    summary: str
    choices: tuple[Choice, ...]
    place: tuple[int, int]
    """The start and end in a text. The row and column in a table, where -1 stands for all."""

    @property
    def in_words(self) -> str:
        """Its versions on one line, for a file or paper to show in place of their blend."""
        versions = (
            f"{each.label}: " + (f"“{each.text}”" if each.text else "deleted")
            for each in self.choices
            if each.text is not None
        )
        return f"[Not settled. {' | '.join(versions)}]".replace("\n", " / ")
