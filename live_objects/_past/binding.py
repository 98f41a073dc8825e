"""What ties an object of the past to its moment. It is told of changes, and can make none."""

from __future__ import annotations

from typing import Any, Literal, cast

from loro import LoroDoc

from live_objects._callbacks import Tasks, Unsubscribe
from live_objects._consensus.acceptors import Acceptors
from live_objects._consensus.node import PaxosNode
from live_objects._consensus.paxos_io import PaxosIO
from live_objects._network.channels import StreamChannel
from live_objects._network.gossip import GossipHandler
from live_objects._network.presence import Presence
from live_objects._parts.binding import Binding
from live_objects._parts.services import PartServices

from .stand_ins import Nobody, nothing, refuse


class PastBinding(Binding):
    def __init__(
        self, services: PartServices, object_id: bytes, document: LoroDoc, version: int
    ) -> None:
        # Its logs are watched, but not its merged state: that is checked out, in both directions.
        super().__init__(services, object_id, document, version, live=False)
        self.live = True

    def require(self, role: Literal["editor", "viewer"] = "editor") -> None:
        refuse()

    def record(self, name: str, amount: float, details: dict[str, Any]) -> None:
        """Looking at the past is private."""

    def presence(self) -> Presence:
        return cast(Presence, Nobody())

    def open_channel(self, part: str, layer: int) -> StreamChannel:
        return cast(StreamChannel, Nobody())

    def join_gossip(self, part: str, handler: GossipHandler) -> Unsubscribe:
        return nothing

    def paxos_node(self) -> PaxosNode:
        """One that only learns. Its voters count as in reach, since nothing waits for them."""
        idle = Tasks()
        idle.cancel()
        io = PaxosIO(self.id, self.replica, self.catalog, cast(Acceptors, Nobody()), idle)
        io.present = io.node.present = lambda: io.node.order.voters
        return io.node

    def is_fetching(self, log_id: bytes, writer: bytes) -> bool:
        return False

    async def caught_up(self) -> None:
        pass

    def copy(self, document: LoroDoc) -> Binding:
        copy = PastBinding(self._services, self.id, document, self._version)
        copy.live = False
        return copy
