"""The bytes that peers exchange. If they must change, so must the transport's wire version."""

from pathlib import Path

import pytest
from msgspec import Raw

from live_objects._admission import pre_auth
from live_objects._blobs.fetch import Chunk, Offer, Offered
from live_objects._consensus import records as paxos
from live_objects._encoding import Rpc, decode, encode
from live_objects._network import presence, sessions
from live_objects._network.gossip import GossipItems
from live_objects._network.presence import Recall
from live_objects._roster.identity import Identity
from live_objects._storage.entries import (
    LOG,
    Action,
    Entry,
    EntrySpan,
    make_log_id,
    read_entry,
    sign_entry,
)
from live_objects._sync import anti_entropy, receipts
from live_objects._sync.checkpoints import Checkpoint, Lend
from live_objects._sync.siblings import WhichProfile
from live_objects._time import clock

MEMBER, OBJECT, DIGEST, KEY, SIGNATURE = b"m" * 8, b"o" * 12, b"d" * 16, b"k" * 32, b"s" * 64
LOG_ID, WRITER = make_log_id(OBJECT, LOG, "samples"), MEMBER + b"p" * 8
SPAN, BLOB, BALLOT = EntrySpan(LOG_ID, WRITER, 1, 2), "b" * 64 + "-5", (2, b"p")
COMMAND = paxos.Command(MEMBER, b"n" * 8, True, 3, "order", b"body", SIGNATURE)
ENTRY = Entry(LOG_ID, WRITER, 1, 2, 3, [Action("type", 4, 5.0, "{}")], b"body")

# A line of wire.txt for each, under a name that stays when a class is renamed.
MESSAGES = {
    "hello": sessions._Hello(MEMBER, SIGNATURE, DIGEST, True),
    "records": sessions._Records([b"record"]),
    "request": sessions._Request(1, Recall.tag(), Raw(encode(Recall()))),
    "reply": sessions._Reply(1, True, Raw(encode(b"done"))),
    "pre_auth.hail": pre_auth.Hail(KEY, b"check"),
    "pre_auth.request": pre_auth.RosterRequest(KEY, 850, ("Ann", SIGNATURE)),
    "pre_auth.page": pre_auth.RosterPage(KEY, b"sealed"),
    "pre_auth.contents": pre_auth._Contents(DIGEST, 900, 850, b"data"),
    "presence": Recall(),
    "presence.update": presence._Update(OBJECT, 1, {"x": 2}),
    "presence.announcement": presence._Announcement(SIGNATURE, b"update"),
    "gossip": GossipItems({LOG_ID: b"item"}),
    "compare": anti_entropy.Compare({1: 2}),
    "compare.reply": anti_entropy._Differences({16: 3}, [(LOG_ID, WRITER, [(1, 2)])]),
    "fetch": anti_entropy.Fetch([SPAN]),
    "fetch.reply": anti_entropy._Fetched([b"entry"], [SPAN]),
    "checkpoint": Lend(LOG_ID),
    "checkpoint.reply": Checkpoint({WRITER: 1}, 2, b"snapshot"),
    "save": receipts.Save([SPAN]),
    "save.reply": receipts._Receipt("refused", False, (OBJECT,)),
    "profile": WhichProfile(),
    "time": clock.WhatTime(),
    "time.reply": clock._Time(1.5, 2.5, True, False, True, False),
    "blob.offer": Offer(BLOB, 1, True),
    "blob.offer.reply": Offered(False, [1, 2], b"index"),
    "blob.chunk": Chunk(BLOB, 1),
    "paxos.voter": paxos.WhichVoter(),
    "paxos.prepare": paxos.Prepare(OBJECT, DIGEST, 1, BALLOT),
    "paxos.accept": paxos.Accept(OBJECT, DIGEST, 1, BALLOT, COMMAND),
    "paxos.reply": paxos.VoteReply(WRITER, True, paxos.Vote(BALLOT, (1, b"q"), None)),
}
_LINES = Path(__file__).with_name("wire.txt").read_text().splitlines()
GOLDEN = {name: bytes.fromhex(data) for name, data in map(str.split, _LINES)}


@pytest.mark.parametrize("name", MESSAGES)
def test_a_message_has_its_golden_bytes(name):
    message = MESSAGES[name]
    assert encode(message) == GOLDEN[name]
    assert decode(GOLDEN[name], type(message)) == message


def test_a_signed_entry_has_its_golden_bytes():
    assert sign_entry(ENTRY, Identity(KEY), DIGEST).data == GOLDEN["entry"]
    assert read_entry(GOLDEN["entry"]).entry == ENTRY


def test_every_rpc_is_pinned_under_a_tag_of_its_own():
    def concrete(kind):
        return [leaf for each in kind.__subclasses__() for leaf in concrete(each)] or [kind]

    pinned = {name: type(each) for name, each in MESSAGES.items() if isinstance(each, Rpc)}
    assert sorted(kind.tag() for kind in concrete(Rpc)) == sorted(pinned)
    assert all(kind.tag() == name for name, kind in pinned.items())
