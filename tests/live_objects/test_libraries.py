"""Where SQLite and loro do not do what one would expect of them."""

import sqlite3
import time
from contextlib import closing
from types import SimpleNamespace

import pytest

from live_objects import Text, _store


def test_a_new_database_that_another_process_is_setting_up_is_waited_for(tmp_path, monkeypatch):
    with closing(sqlite3.connect(tmp_path / "team.db", isolation_level=None)) as other:

        def give_way(_seconds):
            other.rollback()

        other.execute("BEGIN IMMEDIATE")
        monkeypatch.setattr(_store, "time", SimpleNamespace(**vars(time) | {"sleep": give_way}))
        with closing(_store.Store(tmp_path / "team.db", durable=False).db) as db:
            assert db.execute("PRAGMA journal_mode").fetchone() == ("wal",)


@pytest.mark.parametrize(
    ("styles", "why"), [({"comment:1": "none"}, "colon"), ({"link": "never"}, "after, before")]
)
def test_a_style_that_loro_cannot_take_is_refused_where_it_is_declared(styles, why):
    with pytest.raises(ValueError, match=why):
        Text(styles=styles)
