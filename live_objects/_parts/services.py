"""What parts need of the peer. One value serves all of a team's objects."""

from dataclasses import dataclass

from live_objects._blobs.keeper import Blobs
from live_objects._callbacks import Tasks
from live_objects._consensus.service import ConsensusService
from live_objects._network.gossip import GossipService
from live_objects._network.presence import PresenceBoard
from live_objects._network.sessions import PeerSessions
from live_objects._storage.replica import Replica
from live_objects._sync.anti_entropy import AntiEntropy
from live_objects._sync.barrier import Barrier
from live_objects._sync.catalog import Catalog
from live_objects._time.clock import Timekeeper


@dataclass(frozen=True, kw_only=True)
class PartServices:
    replica: Replica
    catalog: Catalog
    timekeeper: Timekeeper
    blobs: Blobs
    sessions: PeerSessions
    presence: PresenceBoard
    gossip: GossipService
    consensus: ConsensusService
    anti_entropy: AntiEntropy
    barrier: Barrier
    tasks: Tasks
