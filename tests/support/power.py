"""A power cut for one member of a simulated team."""


async def cut_power(crew, index, tear_at=None):
    """Stop a member dead. With `tear_at`, only that share of a last commit reaches the disk."""
    team = crew._teams.pop(index)
    peer = team._peer
    crew._lan.crash(f"host{index}")
    team.flush()
    store, database = peer.disk._store, peer._folder.database
    store.db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    before, wal = database.read_bytes(), database.with_name("team.db-wal")
    store.commit()
    written = wal.read_bytes()
    store.db.close()
    peer._folder.close()
    peer.presence.close()
    peer.disk._chores.clear()
    store.committed = float("inf")
    await team._objects.tasks.close()
    await peer.tasks.close()
    await peer.network.close()
    database.write_bytes(before)
    wal.write_bytes(written[: round(len(written) * (tear_at or 0))])
