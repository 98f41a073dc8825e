"""Updates and snapshots with a right checksum and false counts, on which loro would abort."""

import random

import pytest
import xxhash
from hypothesis import given, settings
from hypothesis import strategies as st
from loro import ExportMode, LoroMap, VersionVector

from live_objects import _limits as limits
from live_objects._crdt import documents
from live_objects._crdt.update_shape import check_update
from live_objects._errors import Malformed
from live_objects._storage.entries import Entry
from tests.support.sampler import crew_of, shared
from tests.support.virtual import on_virtual_time

WRITER, HEADER_BYTES = bytes(range(16)), 20
HUGE = b"\xfe\xff\xff\xff\x7f"

values = st.recursive(
    st.none() | st.booleans() | st.integers(-(1 << 63), (1 << 63) - 1) | st.floats() | st.binary(),
    lambda inner: st.lists(inner | st.text()) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)


def edited(value):
    """A document that has had every kind of operation that the parts make."""
    document = documents.new_document()
    document.peer_id = documents.loro_peer(WRITER)
    text, items = document.get_text("text"), document.get_movable_list("items")
    text.insert(0, "héllo 😀")
    text.mark(1, 4, "bold", True)
    text.delete(2, 3)
    document.commit()
    for item in (1, value):
        items.push(item)
    items.mov(0, 1)
    items.set(0, value)
    document.get_counter("n").increment(2.5)
    document.get_map("cells").insert("a", value)
    document.get_map("cells").delete("a")
    return document


def update_of(document):
    return document.export(ExportMode.Updates(VersionVector()))


def summed(body):
    checksum = xxhash.xxh32_intdigest(body, int.from_bytes(b"LORO", "little"))
    return b"loro" + bytes(12) + checksum.to_bytes(4, "little") + body


@settings(derandomize=True, deadline=None)
@given(values)
def test_every_honest_update_passes(value):
    check_update(update_of(edited(value)))


@pytest.mark.parametrize("seed", range(10))
def test_every_update_of_writers_who_merge_at_random_passes(seed):
    """Such updates have several parents, and blocks of several changes."""
    chance = random.Random(seed)
    copies = [documents.new_document() for _ in range(chance.randint(2, 9))]
    for _ in range(200):
        document = chance.choice(copies)
        before = document.oplog_vv
        for _ in range(chance.choice([1, 1, 4])):
            for other in chance.sample(copies, chance.randrange(len(copies))):
                document.import_(other.export(ExportMode.Updates(document.oplog_vv)))
            text, items = document.get_text("text"), document.get_movable_list("items")
            at, length = chance.randint(0, text.len_unicode), chance.choice([1, 2, 300])
            text.insert(at, "é" * length)
            match chance.randrange(6):
                case 0:
                    text.delete(chance.randrange(text.len_unicode - length + 1), length)
                case 1:
                    text.mark(at, at + 1, "link", chance.choice([None, "x", {"a": [-1]}]))
                case 2:
                    items.push([at, -1.5, b"b"])
                    items.mov(len(items) - 1, 0)
                case 3 if len(items):
                    items.set(0, at)
                    items.delete(chance.randrange(len(items)), 1)
                case 4:
                    document.get_counter("n").increment(chance.choice([1, -7, 0.1, 1e12]))
                    document.set_next_commit_message("2")
            document.commit()
        check_update(document.export(ExportMode.Updates(before)))


def test_a_huge_count_anywhere_in_an_update_is_survived():
    body = update_of(edited({"b": [1.5, [None] * 20, b"c"]}))[HEADER_BYTES:]
    refused = 0
    for at in range(2, len(body) - len(HUGE)):
        forged = summed(body[:at] + HUGE + body[at + len(HUGE) :])
        refused += documents.build_document(b"", [Entry(WRITER, WRITER, 1, 1, 0, [], forged)])[2]
    assert refused > len(body) / 2


def test_containers_within_containers_are_refused():
    document = documents.new_document()
    document.get_map("cells").insert_container("inner", LoroMap()).insert("a", 1)
    with pytest.raises(Malformed):
        check_update(update_of(document))


def test_a_snapshot_is_tried_in_another_process():
    snapshot = edited("fine").export(ExportMode.Snapshot())
    assert documents.survives_import(snapshot)
    body = update_of(edited(None))[HEADER_BYTES:]
    at = body.index(documents.loro_peer(WRITER).to_bytes(8, "little")) - 1  # the number of peers
    assert not documents.survives_import(summed(body[:at] + HUGE + body[at + len(HUGE) :]))


@on_virtual_time
async def test_a_deletion_larger_than_an_entry_arrives():
    async with crew_of(2) as crew:
        ours, theirs = await shared(crew)
        ours.text.insert(0, "x" * (limits.OPERATIONS_PER_ENTRY + 9))
        await crew.settle()
        ours.text.delete(4, limits.OPERATIONS_PER_ENTRY + 5)
        await crew.settle()
        assert str(theirs.text) == "xxxx"
