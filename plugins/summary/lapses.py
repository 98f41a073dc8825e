"""What a watch has written down: each lapse, and whether it has held since the last one.

Gossip is forgotten at a restart. Without this, what stopped being true while the laptops were off
could not be told from what never was.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta

from live_objects import Log, Record


@dataclass(frozen=True)
class Lapse:
    id: Annotated[str, Meta(max_length=64)]
    text: Annotated[str, Meta(max_length=600)]


class Lapses:
    def __init__(self, lapses: Log[Lapse], held: Log[str]) -> None:
        """`held` has the digest of the condition, each time that it became true."""
        self.first: dict[str, Record[Lapse]] = {}
        """Several peers may write one lapse."""
        self._held: Record[str] | None = None
        self._learn_lapses(lapses)
        self._learn_held(held)
        lapses.subscribe(self._learn_lapses)
        held.subscribe(self._learn_held)

    def held_since(self, condition: str) -> str | None:
        """The id of the record that says it is true, unless a lapse has followed that."""
        held = self._held
        if held is None or held.value != condition:
            return None
        return None if any(each.order > held.order for each in self.first.values()) else held.id

    def _learn_lapses(self, records: Iterable[Record[Lapse]]) -> None:
        for record in records:
            if record.order < self.first.setdefault(record.value.id, record).order:
                self.first[record.value.id] = record

    def _learn_held(self, records: Iterable[Record[str]]) -> None:
        for record in records:
            if self._held is None or self._held.order < record.order:
                self._held = record
