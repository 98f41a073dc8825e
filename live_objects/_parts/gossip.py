"""A part that is never stored: small state, spread and merged by rounds of gossip."""

from __future__ import annotations

from collections.abc import Callable
from typing import Generic, TypeVar

from live_objects import _limits as limits
from live_objects._callbacks import Unsubscribe, log
from live_objects._encoding import decode, encode
from live_objects._errors import LimitExceeded, Malformed
from live_objects._network.gossip import GossipHandler

from .part import Part

T = TypeVar("T")
R = TypeVar("R")


class Gossip(Part, Generic[T]):
    """Messages of one type, as a `Log`'s values are. Any member can send one, viewers too."""

    def __init__(self, of: type[T]) -> None:
        self._of = of

    def join(
        self,
        *,
        pick: Callable[[], T | None],
        merge: Callable[[T], object],
        tick: Callable[[], object] = lambda: None,
    ) -> Unsubscribe:
        """Take part. Twice a second this peer swaps messages with two others, chosen at random.

        `pick` gives what to send, or None. `merge` takes what a peer sent, or a message of one's
        own that could not be delivered. `tick` is called once a round, even with nobody in reach.
        """
        if not self._binding.live:
            return lambda: None

        def say() -> bytes | None:
            if (message := pick()) is None:
                return None
            if len(item := encode(message)) > limits.GOSSIP_ITEM_BYTES:
                raise LimitExceeded(f"Gossip can be at most {limits.GOSSIP_ITEM_BYTES} bytes.")
            return item

        def hear(item: bytes) -> None:
            try:
                message = decode(item, self._of)
            except Malformed:
                self._binding.replica.refused["malformed gossip"] += 1
            else:
                merge(message)

        handler = GossipHandler(
            lambda: self._contained(tick),
            lambda: self._contained(say),
            lambda item: self._contained(lambda: hear(item)),
        )
        return self._binding.join_gossip(self._name, handler)

    def _start(self) -> None:
        self._failed = False

    def _contained(self, call: Callable[[], R]) -> R | None:
        """One plugin's failure must not silence the others, nor fill the log."""
        try:
            return call()
        except Exception:
            if not self._failed:
                log.exception("The part %s failed to gossip", self._name)
            self._failed = True
            return None
