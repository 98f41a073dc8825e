"""Where SQLite and loro do not do what one would expect of them."""

import asyncio
import gc
import sqlite3
import time
import weakref
from contextlib import closing
from types import SimpleNamespace

import pytest
from loro import ExportMode

from live_objects import Text
from live_objects._crdt import documents
from live_objects._storage import store
from live_objects.testing import SimulatedTeam, until
from tests.support.sampler import crew_of, shared
from tests.support.virtual import on_virtual_time


def test_a_new_database_that_another_process_is_setting_up_is_waited_for(tmp_path, monkeypatch):
    with closing(sqlite3.connect(tmp_path / "team.db", isolation_level=None)) as other:

        def give_way(_seconds):
            other.rollback()

        other.execute("BEGIN IMMEDIATE")
        monkeypatch.setattr(store, "time", SimpleNamespace(**vars(time) | {"sleep": give_way}))
        with closing(store.Store(tmp_path / "team.db", durable=False).db) as db:
            assert db.execute("PRAGMA journal_mode").fetchone() == ("wal",)


@pytest.mark.parametrize(
    ("styles", "why"), [({"comment:1": "none"}, "colon"), ({"link": "never"}, "after, before")]
)
def test_a_style_that_loro_cannot_take_is_refused_where_it_is_declared(styles, why):
    with pytest.raises(ValueError, match=why):
        Text(styles=styles)


@on_virtual_time
async def test_a_long_time_apart_is_merged_in_few_imports_and_keeps_undo(monkeypatch):
    """loro replays both sides' work for each import, so one for each key would freeze a window."""
    async with SimulatedTeam(2) as crew:
        ours = crew[0].create("document", "Plan")
        await crew.settle()
        theirs = await crew[1].get("Plan")
        crew.partition([0], [1])
        for _ in range(200):
            for document, key in ((ours, "a"), (theirs, "b")):
                document.insert(0, key)
            await asyncio.sleep(1)
        calls, guarded = [], documents.guarded
        monkeypatch.setattr(
            documents, "guarded", lambda *call: calls.append(call[0]) or guarded(*call)
        )
        crew.heal()
        await until(lambda: len(ours.text) == len(theirs.text) == 400)
        assert 0 < sum(call.__name__ == "import_" for call in calls) < 40
        assert ours.undo()
        assert (ours.text.count("a"), ours.text.count("b")) == (199, 200)


@on_virtual_time
async def test_a_long_text_reopens_without_loros_cache_of_history():
    """That cache takes some 400 bytes a character, and more as the text grows."""
    async with SimulatedTeam(1) as crew:
        plan = crew[0].create("document", "Plan")
        for _ in range(20):
            plan.insert(0, "x" * 1000)
            await crew[0].saved()
        plan = await (await crew.restart(0)).get("Plan")
        assert len(plan.text) == 20_000
        assert not plan._binding.merged.document.has_history_cache


def test_writers_who_took_turns_are_caught_up_one_after_the_other_in_few_imports():
    """Gossip brings each writer's entries together, so the first's all wait for the second's."""
    writers, written = [documents.new_document() for _ in range(2)], [[], []]
    for turn in range(200):
        writer = writers[turn % 2]
        before = writer.oplog_vv
        writer.get_text("text").insert(0, str(turn % 10))
        written[turn % 2].append(update := writer.export(ExportMode.Updates(before)))
        writers[1 - turn % 2].import_(update)
    reader = documents.new_document()
    for update in documents._joined(reader, written[0]):
        reader.import_(update)
    (everything,) = documents._joined(reader, written[1])
    reader.import_(everything)
    assert reader.get_text("text").to_string() == "9876543210" * 20


@on_virtual_time
async def test_a_copy_from_history_is_freed_though_it_listens_to_loro():
    async with crew_of(1) as crew:
        [sampler] = await shared(crew)
        sampler.cells["a"] = 1
        await crew.settle()
        merged = weakref.ref(sampler.at(sampler.history()[0])._binding.merged)
        gc.collect()
        assert merged() is None
