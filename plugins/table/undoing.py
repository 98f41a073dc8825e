"""Undoing the addition of rows or columns deletes them, so that a teammate's writing survives.

loro's undo would take their ids out of the list, and leave no way back to their cells. So each id
is put back and marked as removed, out of undo's sight, until a redo adds it again.
"""

from collections.abc import Callable, Sequence

from live_objects import List, LiveObject, Map


class Undoing:
    def __init__(
        self,
        table: LiveObject,
        orders: Sequence[List],
        removed: Map,
        hide: Callable[[set[str]], None],
    ) -> None:
        self._table, self._orders, self._removed, self._hide = table, orders, removed, hide
        self._parked: list[set[str]] = []  # by each undo that may yet be redone

    def undo(self, undo: Callable[[], bool]) -> bool:
        if not self._table.can_redo:
            self._parked.clear()
        before = [list(order) for order in self._orders]
        if done := undo():
            self._parked.append(self._park(before))
        return done

    def redo(self, redo: Callable[[], bool]) -> bool:
        if not (self._table.can_redo and self._parked and (ids := self._parked.pop())):
            return redo()
        before = [list(order) for order in self._orders]
        with self._table.beyond_undo():
            for order, held in zip(self._orders, before, strict=True):
                for at in reversed(range(len(held))):
                    if isinstance(held[at], str) and held[at] in ids:
                        del order[at]
            for each in ids:
                self._removed.pop(each, None)
        done = redo()
        self._park(before)  # any that it did not bring back
        return done

    def _park(self, before: list[list[object]]) -> set[str]:
        """Put back the ids that have left the lists, each in its old place, and hide them."""
        gone = set[str]()
        with self._table.beyond_undo():
            for order, held in zip(self._orders, before, strict=True):
                present = {each for each in order if isinstance(each, str)}
                for at, each in enumerate(held):
                    if isinstance(each, str) and each not in present and each not in gone:
                        gone.add(each)
                        order.insert(at, each)
            self._hide(gone)
        return gone
