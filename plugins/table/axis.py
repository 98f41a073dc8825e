"""The rows of a table, or its columns: a merged list of ids, of which some are hidden.

An id can stand twice, where two members made the same column or both sorted. The first counts.
Those that come down a wire stand last, until somebody gives them a place in the list.
"""

from collections.abc import Callable, Collection, Sequence

from live_objects import List, NotFound

WIRED = "~"
"""Begins the id of a row or a column that comes down a wire."""


class Axis:
    def __init__(
        self,
        order: List,
        what: str,
        most: int,
        hidden: Callable[[], Collection[str]],
        wired: Callable[[], Collection[str]],
    ) -> None:
        self._order, self._what, self._hidden, self._wired = order, what, hidden, wired
        self._most = 2 * most  # room for two sides that each filled the table apart
        self._ids: list[str] | None = None
        order.subscribe(self.forget)

    @property
    def ids(self) -> list[str]:
        if self._ids is None:
            hidden, wired = self._hidden(), self._wired()
            placed = (e for e in self._distinct() if not e.startswith(WIRED) or e in wired)
            ids = dict.fromkeys([*placed, *wired])
            self._ids = [each for each in ids if each not in hidden][: self._most]
        return self._ids

    def forget(self) -> None:
        """Also called after our own edits: inside a subscriber, their events come only later."""
        self._ids = None

    def at(self, index: int) -> str:
        if not 0 <= index < len(self.ids):
            raise NotFound(
                f"There is no {self._what} {index}: the table has {len(self.ids)}, counted from 0."
            )
        return self.ids[index]

    def place_wired(self) -> None:
        if wired := self._wired():
            placed = set(self._distinct())
            self._order.extend(each for each in wired if each not in placed)

    def extend(self, new: Sequence[str]) -> None:
        self.place_wired()
        shown, held = self.ids, len(self._order)
        self._order.extend(new)
        # So that adding row after row is not quadratic. A subscriber may have added some too.
        self._ids = [*shown, *new] if len(self._order) == held + len(new) else None

    def insert(self, index: int, new: str) -> None:
        if index == len(self.ids):
            self.extend([new])
        else:
            self.place_wired()
            self._order.insert(list(self._order).index(self.at(index)), new)
            self.forget()

    def move(self, index: int, to: int) -> None:
        self.place_wired()
        moved, target, held = self.at(index), self.at(to), list(self._order)
        for at in reversed(range(held.index(moved) + 1, len(held))):
            if held[at] == moved:  # a twin would hold the old place
                del self._order[at], held[at]
        self._order.move(held.index(moved), held.index(target))
        self.forget()

    def arrange(self, ids: Sequence[str]) -> None:
        """Write the list afresh. Two members' moves would mingle, but their new lists never do."""
        whole = list(dict.fromkeys([*ids, *self._distinct()]))
        for at, each in enumerate(whole):
            self._order.insert(at, each)
        del self._order[len(whole) :]
        self.forget()

    def held(self) -> list[object]:
        """The list as it is stored, with its twins and hidden ids."""
        return list(self._order)

    def drop(self, ids: set[str]) -> None:
        for at, each in reversed(list(enumerate(self._order))):
            if isinstance(each, str) and each in ids:
                del self._order[at]

    def put_back(self, held: list[object]) -> set[str]:
        """Give the ids that have left the list since `held` their old places. Returns them."""
        present, gone = set(self._distinct()), set[str]()
        for at, each in enumerate(held):
            if isinstance(each, str) and each not in present and each not in gone:
                gone.add(each)
                self._order.insert(at, each)
        return {each for each in gone if not each.startswith(WIRED)}  # those were only placed

    def _distinct(self) -> list[str]:
        return list(dict.fromkeys(each for each in self._order if isinstance(each, str)))
