"""Count, minimum, mean and maximum by gossip, in a message whose size is fixed.

Two peers that meet each give the other half of what they hold, which keeps every total and evens
out the shares. One peer, the holder of the lowest ticket, also starts with a weight of 1. So each
share, divided by its weight, tends to the team's total. The sums start afresh every few rounds, as
in Jelasity, Montresor and Babaoglu's aggregation, to follow new values and forget those who left.
"""

from collections.abc import Callable
from dataclasses import dataclass
from hashlib import blake2b
from math import ceil, log2
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

_Mass = Annotated[float, Meta(ge=0, le=1e6)]
_Number = Annotated[float, Meta(ge=-1e24, le=1e24)]
_EPOCHS = 1 << 32
_NO_TICKET = 1 << 62
_SUMS = ("members", "count", "numbers", "total")


class Share(Struct, array_like=True, frozen=True):
    attribute: Annotated[str, Meta(max_length=40)]
    epoch: Annotated[int, Meta(ge=0, lt=_EPOCHS)]
    age: Annotated[int, Meta(ge=0, le=100)]
    ticket: Annotated[int, Meta(ge=0, le=_NO_TICKET)] = _NO_TICKET
    weight: _Mass = 0.0
    members: _Mass = 0.0
    count: _Mass = 0.0
    numbers: _Mass = 0.0
    total: _Number = 0.0
    low: _Number | None = None
    high: _Number | None = None


@dataclass(frozen=True)
class Figures:
    members: int
    """How many took part."""
    count: int
    """How many of them have the attribute."""
    minimum: float | None
    mean: float | None
    maximum: float | None
    """These three are over the numbers among the values. True is 1, and false is 0."""
    words: int = 0
    """How many of the values are not numbers."""


@dataclass(frozen=True)
class Contribution:
    member: str
    value: str | float | None


def rounds_for(peers: int) -> int:
    """Enough for a new epoch to reach everybody, and then for the error to fall below 0.1%."""
    return 4 + ceil(log2(peers)) if peers > 1 else 2


class Averaging:
    def __init__(
        self,
        attribute: str,
        contribute: Callable[[], Contribution | None],
        peers: Callable[[], int],
        publish: Callable[[Figures, bool], object],
    ) -> None:
        """`publish` gets each epoch's figures, and whether this peer was in time to be in them."""
        self.attribute = attribute
        self._contribute, self._peers, self._publish = contribute, peers, publish
        self.epochs = 0
        """How many this peer has begun."""
        self._share: Share
        self._begin(0, 0)

    def tick(self) -> None:
        share = self._share = replace(self._share, age=min(self._share.age + 1, 100))
        if share.age >= rounds_for(self._peers()):
            self._conclude()
            self._begin((share.epoch + 1) % _EPOCHS, 0)

    def pick(self) -> Share:
        halves = {name: getattr(self._share, name) / 2 for name in (*_SUMS, "weight")}
        self._share = replace(self._share, **halves)
        return self._share

    def merge(self, heard: Share) -> None:
        ahead = (heard.epoch - self._share.epoch) % _EPOCHS
        if heard.attribute != self.attribute or ahead > _EPOCHS // 2:
            return
        if ahead:
            if ahead == 1 and self._is_late(self._share.age):
                self._conclude()
            self._begin(heard.epoch, heard.age)
        both = self._share, heard
        ticket = min(each.ticket for each in both)
        self._share = replace(
            self._share,
            ticket=ticket,
            weight=sum(each.weight for each in both if each.ticket == ticket),
            low=min((each.low for each in both if each.low is not None), default=None),
            high=max((each.high for each in both if each.high is not None), default=None),
            **{name: getattr(both[0], name) + getattr(heard, name) for name in _SUMS},
        )

    def _is_late(self, age: int) -> bool:
        return 2 * age > rounds_for(self._peers())

    def _begin(self, epoch: int, age: int) -> None:
        """A peer that comes late only passes shares on: its own would have no time to spread."""
        self.epochs += 1
        self._share, self._in_time = Share(self.attribute, epoch, age), not self._is_late(age)
        if not self._in_time or (own := self._contribute()) is None:
            return
        ticket = int.from_bytes(blake2b(f"{own.member} {epoch}".encode(), digest_size=7).digest())
        count = float(own.value is not None)
        self._share = replace(self._share, ticket=ticket, weight=1.0, members=1.0, count=count)
        if isinstance(own.value, int | float):
            number = float(own.value)
            self._share = replace(self._share, numbers=1.0, total=number, low=number, high=number)

    def _conclude(self) -> None:
        share = self._share
        if share.weight < 1e-12 or not share.members:
            return
        # Where two sides of a split have only just met, a weight can be far too small.
        members = max(1, round(min(share.members / share.weight, self._peers())))
        count = round(members * min(share.count / share.members, 1))
        mean = None
        if share.numbers and share.low is not None and share.high is not None:
            mean = min(max(share.total / share.numbers, share.low), share.high)
        words = max(0, count - round(members * min(share.numbers / share.members, 1)))
        figures = Figures(members, count, share.low, mean, share.high, words)
        self._publish(figures, self._in_time)
