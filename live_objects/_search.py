"""Search over every object, through SQLite's FTS5. The index catches up when it is asked."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import partial
from hashlib import blake2b

from . import _limits as limits
from ._callbacks import log
from ._catalog import ObjectInfo
from ._encoding import encode
from ._entries import BULKY, flags_of, object_of
from ._open_objects import OpenObjects
from ._peer import LocalPeer
from ._store import Store

_WORDS = 12
_PER_COMMIT = 200


@dataclass(frozen=True)
class Hit:
    object: ObjectInfo
    excerpt: str


async def search(peer: LocalPeer, objects: OpenObjects, text: str) -> list[Hit]:
    # Each word is quoted, so nothing that a user types is FTS5 syntax.
    query = " ".join(f'"{word}"*' for word in re.findall(r"[^\W_]+", text[:1000])[:_WORDS])
    if not query:
        return []
    objects.flush()
    await _refresh(peer, objects)
    hits = []
    for object_id, excerpt in await peer.disk.call(partial(_match, query=query)):
        listing = peer.catalog.get(object_id)
        if listing and not listing.trashed:
            hits.append(Hit(peer.catalog.info(object_id), " ".join(excerpt.split())))
    return hits[: limits.SEARCH_HITS]


async def _refresh(peer: LocalPeer, objects: OpenObjects) -> None:
    indexed = await peer.disk.call(
        lambda store: dict(store.db.execute("SELECT object, state FROM indexed"))
    )
    held: dict[bytes, list[object]] = {}
    for lane, writers in sorted(peer.replica.holdings.lanes.items()):
        if not flags_of(lane) & BULKY:
            runs = sorted((writer, each.runs) for writer, each in writers.items())
            held.setdefault(object_of(lane), []).append((lane, runs))
    rows = []
    for object_id, listing in peer.catalog.items():
        known = objects.knows(listing.type)
        state = blake2b(encode((listing.name, known, held.get(object_id))), digest_size=16).digest()
        if not listing.trashed and indexed.get(object_id) != state:
            rows.append((object_id, state, listing.name, await _text_of(objects, object_id)))
        if len(rows) == _PER_COMMIT:
            await peer.disk.call(partial(_index, rows=rows))
            rows = []
    if rows:
        await peer.disk.call(partial(_index, rows=rows))


async def _text_of(objects: OpenObjects, object_id: bytes) -> str:
    try:
        text = (await objects.peek(object_id)).search_text()[: limits.SEARCH_CHARS]
        return text.encode(errors="replace").decode()
    except Exception:
        log.exception("A plugin failed to give an object's text for searching")
        return ""


def _index(store: Store, rows: list[tuple[bytes, bytes, str, str]]) -> None:
    with store.transaction() as db:
        for object_id, state, name, body in rows:
            db.execute("INSERT OR IGNORE INTO indexed (object) VALUES (?)", (object_id,))
            db.execute("UPDATE indexed SET state = ? WHERE object = ?", (state, object_id))
            (row,) = db.execute("SELECT id FROM indexed WHERE object = ?", (object_id,)).fetchone()
            db.execute("DELETE FROM search WHERE rowid = ?", (row,))
            db.execute("INSERT INTO search (rowid, name, body) VALUES (?, ?, ?)", (row, name, body))


def _match(store: Store, query: str) -> list[tuple[bytes, str]]:
    return store.db.execute(
        "SELECT object, snippet(search, 1, '', '', '…', 14) FROM search"
        " JOIN indexed ON indexed.id = search.rowid"
        " WHERE search MATCH ? ORDER BY bm25(search, 8, 1) LIMIT ?",
        (query, 4 * limits.SEARCH_HITS),
    ).fetchall()
