"""Search over every object, through SQLite's FTS5. The index catches up when it is asked."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import partial
from hashlib import blake2b
from itertools import islice

from live_objects import _limits as limits
from live_objects._callbacks import log
from live_objects._encoding import encode
from live_objects._objects.object import LiveObject
from live_objects._parts.text import Text
from live_objects._plugin.registry import Plugins
from live_objects._storage.entries import BULKY, flags_of, object_of
from live_objects._storage.replica import Replica
from live_objects._storage.store import Store
from live_objects._sync.catalog import Catalog, ObjectInfo
from live_objects._user_text import one_line

from .near_copies import fingerprints, pack, resembling
from .open_objects import OpenObjects

_WORDS = 12
_PER_COMMIT = 200
_STATE_BYTES = 16  # of a hash of what was indexed. The fingerprints of a text follow it
_EDITION = 3  # of what is indexed. An object that was indexed under another is indexed again
# FTS5 finds only the start of a word, and so nothing within a script that has no spaces.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2e80-\u9fff\uf900-\ufaff]")


@dataclass(frozen=True)
class Hit:
    object: ObjectInfo
    excerpt: str


async def search(replica: Replica, catalog: Catalog, objects: OpenObjects, text: str) -> list[Hit]:
    text = text[:1000].encode(errors="replace").decode()
    terms = re.findall(r"[^\W_]+", text)[:_WORDS]
    words = [term for term in terms if not _UNSPACED.search(term)]
    pieces = [term for term in terms if term not in words] if terms else text.split()[:_WORDS]
    if not (words or pieces):
        return []
    objects.flush()
    await _refresh(replica, catalog, objects)
    listed = {object_id for object_id, listing in catalog.items() if not listing.trashed}
    found = await replica.disk.call(partial(_match, words=words, pieces=pieces, listed=listed))
    return [Hit(catalog.info(each), " ".join(excerpt.split())) for each, excerpt in found]


async def near_copy(
    replica: Replica, catalog: Catalog, objects: OpenObjects, object_id: bytes
) -> ObjectInfo | None:
    own = catalog.get(object_id)
    if own is None or not _is_prose(objects.plugins, own.type):
        return None
    listed = dict(catalog.items(lambda each: not each.trashed))
    types = {each.type for each in listed.values()}
    types = {each for each in types if _is_prose(objects.plugins, each)}
    objects.flush()
    await _refresh(replica, catalog, objects, types)
    states = await replica.disk.call(_states)
    packed = {each: states.get(each, b"")[_STATE_BYTES:] for each in listed}
    return next(map(catalog.info, resembling(packed.pop(object_id, b""), packed)), None)


def _states(store: Store) -> dict[bytes, bytes]:
    return dict(store.db.execute("SELECT object, state FROM indexed"))


def _is_prose(plugins: Plugins, type: str) -> bool:
    kind = plugins.type(type)
    return kind is not None and any(isinstance(part, Text) for part in kind._parts.values())


def search_caveat(objects: Iterable[ObjectInfo], plugins: Plugins) -> str:
    """What to tell a user of the objects that a search cannot look into, if there are any."""
    types = [each.type for each in objects if not plugins.type(each.type)]
    if not types:
        return ""
    some = "1 object was" if len(types) == 1 else f"{len(types):,} objects were"
    lacking = one_line(", ".join(sorted(set(types))))[:200]
    return f"{some} searched by name only, for want of a plugin: {lacking}."


async def _refresh(
    replica: Replica, catalog: Catalog, objects: OpenObjects, types: Collection[str] | None = None
) -> None:
    indexed = await replica.disk.call(_states)
    held: dict[bytes, list[object]] = {}
    for log_id, writers in sorted(replica.holdings.log_ids.items()):
        if not flags_of(log_id) & BULKY:
            runs = sorted((writer, each.runs) for writer, each in writers.items())
            held.setdefault(object_of(log_id), []).append((log_id, runs))
    rows = []
    listings = catalog.items(lambda each: types is None or each.type in types)
    kinds = {listing.type for _, listing in listings}
    known = {each for each in kinds if objects.plugins.type(each)}
    prose = {each for each in kinds if _is_prose(objects.plugins, each)}
    for object_id, listing in listings:
        about = _EDITION, listing.name, listing.type in known, held.get(object_id)
        state = blake2b(encode(about), digest_size=_STATE_BYTES).digest()
        if not listing.trashed and not indexed.get(object_id, b"").startswith(state):
            text = await _text_of(objects, object_id)
            rows.append((object_id, state, listing.name, text, listing.type in prose))
        if len(rows) == _PER_COMMIT:
            await replica.disk.call(partial(_index, rows=rows))
            rows = []
    if rows:
        await replica.disk.call(partial(_index, rows=rows))


async def _text_of(objects: OpenObjects, object_id: bytes) -> str:
    obj = None
    try:
        obj = await objects.peek(object_id)
        return obj.search_text().encode(errors="replace").decode()
    except Exception:
        log.exception("A plugin failed to give an object's text for searching")
        return LiveObject.search_text(obj) if obj is not None else ""


def _index(store: Store, rows: list[tuple[bytes, bytes, str, str, bool]]) -> None:
    with store.transaction() as db:
        for object_id, state, name, body, prose in rows:
            state += pack(fingerprints(body)) if prose else b""
            db.execute("INSERT OR IGNORE INTO indexed (object) VALUES (?)", (object_id,))
            db.execute("UPDATE indexed SET state = ? WHERE object = ?", (state, object_id))
            (row,) = db.execute("SELECT id FROM indexed WHERE object = ?", (object_id,)).fetchone()
            db.execute("DELETE FROM search WHERE rowid = ?", (row,))
            db.execute("INSERT INTO search (rowid, name, body) VALUES (?, ?, ?)", (row, name, body))


def _match(
    store: Store, words: list[str], pieces: list[str], listed: set[bytes]
) -> list[tuple[bytes, str]]:
    """The best objects that have all the `words`, and all the `pieces` anywhere within words."""
    tests, values = ["(instr(name, ?) OR instr(body, ?))"] * len(pieces), sorted(2 * pieces)
    excerpt, order = "substr(body, max(instr(body, ?) - 30, 1), 80)", "search.rowid DESC"
    if words:  # each is quoted, so nothing that a user types is FTS5 syntax
        tests.append("search MATCH ?")
        values.append(" ".join(f'"{word}"*' for word in words))
        excerpt, order = "snippet(search, 1, '', '', '…', 14)", "bm25(search, 8, 1)"
    matches = f"FROM search JOIN indexed ON indexed.id = search.rowid WHERE {' AND '.join(tests)}"
    ranked = store.db.execute(f"SELECT object, id {matches} ORDER BY {order}", values).fetchall()
    best = islice((each for each in ranked if each[0] in listed), limits.SEARCH_HITS)
    query = f"SELECT {excerpt} {matches} AND search.rowid = ?"
    values = values if words else [pieces[0], *values]
    return [(each, store.db.execute(query, [*values, row]).fetchone()[0]) for each, row in best]
