"""Fuzz the decoders of entries, rosters and invites: python -m tests.fuzz.fuzz_records

Signatures and loro's checksum would stop nearly every input at once, so most inputs are signed
and summed as a member would do it, which takes them to the parsers behind.
"""

import random
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import atheris
from loro import ExportMode, VersionVector

with atheris.instrument_imports(include=["live_objects"]):
    from live_objects import MusterError
    from live_objects._crdt import documents
    from live_objects._encoding import encode
    from live_objects._errors import Malformed
    from live_objects._roster import invite_code
    from live_objects._roster.identity import Identity
    from live_objects._roster.membership import Membership, found_team
    from live_objects._roster.records import Admit, Issue, Remove, Rename, SetRole
    from live_objects._roster.roster import Roster
    from live_objects._storage.entries import Action, Entry, read_entry
    from tests.live_objects.test_forged_updates import summed

ENTRY, UPDATE, RECORD, ROSTER, INVITE = range(5)
LORO_HEADER = 20
WRITER = bytes(16)
OWNER, INVITED, MEMBER = (Identity(bytes([n]) * 32) for n in range(3))
chance = random.Random(0).randbytes


def sample_roster():
    team = Membership(OWNER, found_team(OWNER, "Crew", "Owner", chance), chance)
    team.record(Issue(INVITED.key, bytes(32), "editor", INVITED.sign(b"invite", team.team, b"")))
    (invite,) = team.roster.state.invites
    team.record(Admit(MEMBER.key, "M", invite, INVITED.sign(b"admit", b"", MEMBER.key + b"M")))
    return team.roster


def sample_updates():
    document, updates = documents.new_document(), []
    document.peer_id = documents.loro_peer(WRITER)
    text, items = document.get_text("text"), document.get_movable_list("items")
    for edit in (
        lambda: (text.insert(0, "héllo 😀"), items.push(1), items.push("two")),
        lambda: (text.mark(1, 4, "bold", True), text.delete(2, 3), text.insert(1, "x")),
        lambda: (items.mov(0, 1), items.set(0, [None]), document.get_counter("n").increment(2)),
        lambda: document.get_map("cells").insert("a", {"b": [1.5, b"c"]}),
    ):
        before = document.oplog_vv if updates else VersionVector()
        edit()
        updates.append(document.export(ExportMode.Updates(before)))
    return updates


TEAM, UPDATES = sample_roster(), sample_updates()


def take_update(body):
    bodies = enumerate([UPDATES[0], summed(body)], 1)
    entries = [Entry(WRITER, WRITER, seq, seq, 0, [], each) for seq, each in bodies]
    document = documents.build_document(b"", entries)[0]
    document.get_deep_value()
    document.get_text("text").insert(0, "still usable")
    documents.build_document(document.export(ExportMode.Snapshot()), [])[0].get_deep_value()


def target(data):
    kind, body = data[0] % 5 if data else ENTRY, data[1:]
    if kind == UPDATE:
        take_update(body)
    elif kind == RECORD:
        for author in (OWNER, MEMBER):
            roster = TEAM.merged([author.sign(b"record", b"", body) + body])
            assert Roster.unpack(roster.packed).digest == roster.digest
            assert roster.state.role(OWNER.id) == "owner"
            assert roster is TEAM or Membership(OWNER, roster, chance).key
    elif kind == INVITE:
        with suppress(MusterError):
            assert len(invite_code.read_code(body.decode(errors="replace"))) == 14
    else:
        with suppress(Malformed):
            read_entry(bytes(64) + body) if kind == ENTRY else Roster.unpack(body)


def seeds():
    yield ENTRY, encode(Entry(WRITER, WRITER, 1, 1, 0, [Action("insert")], UPDATES[0]))
    yield from ((UPDATE, update[LORO_HEADER:]) for update in UPDATES[1:])
    yield from ((RECORD, record[64:]) for record in TEAM.records)
    for change in (Remove(MEMBER.id), SetRole(MEMBER.id, "viewer"), Rename("New")):
        yield RECORD, TEAM.extended(OWNER, change).records[-1][64:]
    yield ROSTER, TEAM.packed
    yield INVITE, invite_code.new_code(chance(14)).encode()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for number, (kind, body) in enumerate(seeds()):
            Path(folder, str(number)).write_bytes(bytes([kind]) + body)
        atheris.Setup([*sys.argv, folder], target)
        atheris.Fuzz()
