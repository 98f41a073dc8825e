"""The edge of loro: what may be imported into a document, and what its failures mean.

loro raises bare `BaseException`, and a panic can leave a document unusable. One thread owns a
document at a time: two would deadlock.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Sequence
from hashlib import blake2b
from typing import Any, TypeVar

from loro import ID, ExpandType, ExportMode, LoroDoc, VersionVector

from live_objects import _limits as limits
from live_objects._errors import LimitExceeded, Malformed
from live_objects._storage.entries import Entry

from .update_shape import check_update

T = TypeVar("T")

_FEW = 8  # so many entries cost less one by one than a copy of the document does

# loro decodes a snapshot's parts only as they are used, so this uses them all.
_TRIAL = """
import sys, loro
document = loro.LoroDoc()
document.import_(sys.stdin.buffer.read())
document.get_deep_value()
document.export(loro.ExportMode.Updates(loro.VersionVector()))
"""


def guarded(call: Callable[..., T], *args: Any) -> T:
    try:
        return call(*args)
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:
        raise Malformed(str(error)) from None


def survives_import(snapshot: bytes) -> bool:
    """Try a stranger's snapshot in another process, since a forged one can abort this one."""
    import subprocess

    try:
        trial = subprocess.run(
            [sys.executable, "-P", "-c", _TRIAL], input=snapshot, capture_output=True, timeout=60
        )
    except (OSError, subprocess.TimeoutExpired):
        return False
    return trial.returncode == 0


def new_document() -> LoroDoc:
    document = LoroDoc()  # type: ignore[no-untyped-call]
    document.config_default_text_style(ExpandType.After)
    return document


def loro_peer(writer: bytes) -> int:
    return int.from_bytes(blake2b(writer, digest_size=8, person=b"muster loro").digest()) >> 1


def version_of(ends: Iterable[tuple[int, int]]) -> VersionVector:
    version = VersionVector()  # type: ignore[no-untyped-call]
    for peer, end in ends:
        version.set_end(ID(peer, end))
    return version


def end_of(entry: Entry) -> int:
    """The number of its writer's operations up to the end of this entry, or 0 if it has none.

    An entry that holds anybody else's operations is refused: it would write under their name.
    """
    if not entry.body:
        return 0
    check_update(entry.body)
    meta = guarded(LoroDoc.decode_import_blob_meta, entry.body, True)
    spans = guarded(meta.partial_end_vv.to_spans).inner()
    if list(spans) != [loro_peer(entry.writer)]:
        raise Malformed("operations under another's name")
    return spans[loro_peer(entry.writer)][1]


def _causally(entries: Sequence[Entry]) -> list[Entry]:
    return sorted(entries, key=lambda entry: (entry.clock, entry.writer, entry.seq))


def import_entries(
    document: LoroDoc, entries: Sequence[Entry], imported: Callable[[], None] = lambda: None
) -> tuple[dict[bytes, int], int]:
    """Import what is sound. Returns how far each writer's operations reach, and how many failed.

    `imported` is called after each import, whose events have then been raised.
    """
    ends: dict[bytes, int] = {}
    sound = []
    refused = 0
    for entry in _causally(entries):  # twenty times quicker than leaving loro to sort them out
        try:
            if end := end_of(entry):
                ends[entry.writer] = max(end, ends.get(entry.writer, 0))
                sound.append(entry.body)
        except Malformed:
            refused += 1
    for update in guarded(_joined, document, sound) if len(sound) > _FEW else sound:
        guarded(document.import_, update)
        imported()
    return ends, refused


def _joined(document: LoroDoc, updates: list[bytes]) -> list[bytes]:
    """All that can be applied, as one, since each import replays all that is concurrent with it.

    Those that must wait for others follow singly, and cost no replay. loro's own batch import is a
    checkout, which empties the undo stack, and takes gigabytes for a long text.
    """
    holder = document.fork()
    holder.detach()  # so it files them, and applies nothing
    if waiting := document.export_pending_updates():  # a fork lacks them
        holder.import_(waiting)
    held_back = [update for update in updates if holder.import_(update).pending is not None]
    reached = holder.oplog_vv
    return [
        holder.export(ExportMode.Updates(document.oplog_vv)),
        *(each for each in held_back if not reached.includes_vv(_reach(each))),
    ]


def _reach(update: bytes) -> VersionVector:
    return LoroDoc.decode_import_blob_meta(update, False).partial_end_vv


def build_document(
    snapshot: bytes, entries: Sequence[Entry]
) -> tuple[LoroDoc, dict[bytes, int], int]:
    """A document from a snapshot and entries, leaving out any entry that loro cannot take."""
    document = new_document()
    if snapshot:
        guarded(document.import_, snapshot)
    try:
        return document, *import_entries(document, entries)
    except Malformed:
        pass
    # Take them one at a time, in the order that every peer would.
    good: list[Entry] = []
    document, ends, refused = build_document(snapshot, good)
    for entry in _causally(entries):
        try:
            reach, failed = import_entries(document, [entry])
            ends.update(reach)
            refused += failed
            good.append(entry)
        except Malformed:
            document = build_document(snapshot, good)[0]
            refused += 1
    return document, ends, refused


def _is_small_record(value: dict[Any, Any]) -> bool:
    """Whether it is only text and bytes, and fits whatever they hold. Imports write thousands."""
    size = 0
    for key, each in value.items():
        if type(key) is not str or type(each) not in (str, bytes):
            return False
        size += 4 + len(key) + len(each)
    return size < limits.VALUE_BYTES // 8


def plain(value: object) -> Any:
    """A value as loro stores it, or a clear error if it cannot."""
    if type(value) is str and len(value) < limits.VALUE_BYTES // 8:  # it fits, whatever it holds
        return value
    if type(value) is dict and _is_small_record(value):
        return dict(value)
    size = 0

    def convert(item: object, depth: int) -> object:
        nonlocal size
        size += 8 + (len(item) if isinstance(item, str | bytes) else 0)
        if isinstance(item, str) and size <= limits.VALUE_BYTES and not item.isascii():
            # In characters, a value could outgrow the entry that has to carry it.
            size += len(item.encode(errors="replace")) - len(item)
        if size > limits.VALUE_BYTES or depth > limits.VALUE_DEPTH:
            raise LimitExceeded(
                f"A value can be at most {limits.VALUE_BYTES >> 20} MB, nested "
                f"{limits.VALUE_DEPTH} deep. Store larger things as blobs."
            )
        if isinstance(item, list | tuple):
            return [convert(each, depth + 1) for each in item]
        if isinstance(item, dict) and all(isinstance(key, str) for key in item):
            return {convert(key, depth): convert(each, depth + 1) for key, each in item.items()}
        if isinstance(item, int) and not -(1 << 63) <= item < 1 << 63:
            raise LimitExceeded("A whole number must fit in 64 bits.")
        if item is None or isinstance(item, int | float | str | bytes):
            return item
        raise TypeError(
            f"A {type(item).__name__} cannot be shared. Use None, numbers, text, bytes, lists, "
            "and dicts with text keys."
        )

    return convert(value, 0)
