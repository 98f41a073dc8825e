"""Sessions with the peers in reach: RPC, presence and gossip. Nothing here is durable."""
