"""A member whose program skips the checks: misbehave.py HOME HOW DOCUMENT.

It writes GRAFFITI into the document in its own name, or in that of the peer it finds, and stays
until its input ends.
"""

import asyncio
import sys

from loro import ExportMode, VersionVector

from live_objects import open_team
from live_objects._crdt.documents import loro_peer, new_document
from live_objects._storage.entries import Entry, sign_entry
from live_objects.testing import until


async def misbehave(home, how, name):
    async with open_team(home) as team:
        document, replica = await team.get(name), team._peer.replica
        writer = replica.writer
        if how == "forge":
            (victim, *_) = await until(lambda: team.peers, timeout=100)
            writer = bytes.fromhex(victim.member.id) + bytes(8)
        edit = new_document()
        edit.peer_id = loro_peer(writer)
        edit.get_text("body").insert(0, "GRAFFITI")
        body = edit.export(ExportMode.Updates(VersionVector()))
        entry = Entry(document._binding.log_id, writer, 1, replica.clock + 1, 0, [], body)
        replica.add([sign_entry(entry, replica.membership.me, replica.membership.team)], "local")
        await team.synced()
        print("sent", flush=True)
        await asyncio.to_thread(sys.stdin.read)


if __name__ == "__main__":
    asyncio.run(misbehave(*sys.argv[1:]))
