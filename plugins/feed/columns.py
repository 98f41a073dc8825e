"""What keeps values apart wherever rows are laid side by side: units, senders and runs."""

from __future__ import annotations

from typing import Any

Sender = tuple[str, str]  # a member's id, and a device
Order = tuple[Any, ...]


class Units:
    """A value with no unit is in the one that its sender gives that column, if there is one."""

    def __init__(self) -> None:
        self._named: dict[tuple[Sender, str], set[str]] = {}

    def note(self, sender: Sender, column: str, unit: str) -> None:
        if unit:
            self._named.setdefault((sender, column), set()).add(unit)

    def of(self, sender: Sender, column: str, unit: str) -> str:
        named = self._named.get((sender, column), ())
        return unit or (next(iter(named)) if len(named) == 1 else "")


class RunNumbers:
    """Numbers each sender's runs from 1, in the order in which they began."""

    def __init__(self) -> None:
        self._began: dict[Sender, dict[str, Order]] = {}
        self._numbers: dict[Sender, dict[str, int]] = {}
        self.most = 0
        """How many runs the sender with the most has had."""

    def note(self, sender: Sender, run: str, order: Order) -> None:
        began = self._began.setdefault(sender, {})
        if run and (run not in began or order < began[run]):
            began[run] = order
            self._numbers.pop(sender, None)
            self.most = max(self.most, len(began))

    def count(self, sender: Sender) -> int:
        return len(self._began.get(sender, ()))

    def of(self, sender: Sender, run: str) -> int | None:
        """None for rows that belong to no run."""
        if sender not in self._numbers:
            began = self._began.get(sender, {})
            ordered = sorted(began, key=began.__getitem__)
            self._numbers[sender] = {each: number for number, each in enumerate(ordered, 1)}
        return self._numbers[sender].get(run)


def sender_text(member_name: str, device: str, *, several_members: bool) -> str:
    if device and several_members:
        return f"{device} ({member_name})"
    return device or member_name


def heading(name: str, unit: str) -> str:
    return f"{name} ({unit})" if unit else name
