"""What an object needs this laptop's user to see, whether or not any tile shows the object."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from ._callbacks import Signal, Unsubscribe


@dataclass(frozen=True)
class Notice:
    """The window shows it as a banner, and greets each new `id` with a sound and a notification."""

    id: str
    about: str
    """The id of the object that it leads to, if any."""
    text: str
    detail: str = ""
    level: Literal["notice", "warning", "critical"] = "warning"
    actions: Mapping[str, Callable[[], object]] = field(default_factory=dict, compare=False)
    """Its buttons, by their words."""
    silent: bool = False
    """Whether it goes without the sound and the notification."""


class Notices:
    """This process's notices, oldest first. They are neither stored nor sent."""

    def __init__(self) -> None:
        self._posted: dict[str, Notice] = {}
        self._changed: Signal[[]] = Signal()

    def __iter__(self) -> Iterator[Notice]:
        return iter(list(self._posted.values()))

    def post(self, notice: Notice) -> None:
        """Show a notice, or reword the one with its id."""
        if self._posted.get(notice.id) != notice:
            self._posted[notice.id] = notice
            self._changed.notify()

    def withdraw(self, id: str) -> None:
        if self._posted.pop(id, None):
            self._changed.notify()

    def supersede(self, posted: set[str], notices: Sequence[Notice]) -> None:
        """Show these in place of those whose ids are in `posted`, which then holds theirs."""
        ids = {notice.id for notice in notices}
        gone = posted - ids
        posted.clear()
        posted.update(ids)
        for key in gone:
            self.withdraw(key)
        for notice in notices:
            self.post(notice)

    def subscribe(self, callback: Callable[[], object]) -> Unsubscribe:
        return self._changed.add(callback)
