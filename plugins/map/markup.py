"""Features as they lie in a map's merged state, and the checked values read back from it.

`imports` holds each feature that came from a file, as the file had it. All that the team does lies
over that, so a teammate who drops the same file while out of range undoes none of it:

- `shapes` holds a feature's geometry, or a tombstone once it is removed. That names the details
  which its remover saw, so any other brings the feature back. False is a tombstone that saw all.
- `details` has a key for each field ("id/name", "id/photo/REF"), so that one teammate can rename
  what another moves. Removal leaves the details, so a feature that comes back comes back whole.
  A rival that has been written over is kept as "id/rival/name/HASH" until it is settled.
  "id/letter" is the name that the map gave it, by which two that were given one are told apart.
  "id/split_from" has a line for each area that it is a piece of, the nearest first.

Geometry too large for one value lies in `pieces`, and is given as a list of their hashes.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import pairwise
from typing import Any

from live_objects import Map
from plugins.map import lettering, limits, shapes
from plugins.map.features import Assignment, Feature, Rival, read_colour

_json = json.JSONEncoder(ensure_ascii=False).encode
_PIECE_BYTES = 2**19
_MOST_PIECES = limits.FEATURE_POINTS * 40 // _PIECE_BYTES + 1


class Markup:
    """Each write rereads its feature: a subscriber that edits is told of its edit only later."""

    def __init__(self, imports: Map, shapes: Map, pieces: Map, details: Map) -> None:
        self._imports, self._shapes, self._pieces, self._details = imports, shapes, pieces, details
        self._edits: defaultdict[str, dict[str, object]] = defaultdict(dict)
        self._geometry: dict[str, tuple[object, Feature | None]] = {}  # as stored, and unpacked
        self._written: dict[str, Feature] = {}  # just imported, and so needing no reading back
        self.features: dict[str, Feature] = {}
        self.letters: dict[str, str] = {}  # by id, removed and renamed ones too
        self._assigned: Mapping[str, Assignment] = {}
        self._renamed: dict[str, str] = {}
        self._untold: set[str] = set()  # changed by another's write, which no part announces
        self.note_edits(details)
        self.reread({*imports, *shapes})

    def origin(self, uid: str) -> object:
        """The fingerprint that the feature had in its file."""
        return self._imported(uid).get("origin")

    def has_detail(self, uid: str, field: str) -> bool:
        return field in self._edits.get(uid, ())

    def write_imports(self, features: Iterable[tuple[Feature, bytes]]) -> None:
        """Each comes with its packed shape."""
        records, touched = {}, []
        for feature, packed in features:
            uid, stored = feature.id, self._stored(packed)
            record = {field: text for field in limits.TEXTS if (text := getattr(feature, field))}
            if feature.properties:
                record["properties"] = _json(feature.properties)
            if uid in self._geometry or uid in self._edits or feature.photos or feature.rivals:
                touched.append(uid)
            else:
                self._written[uid] = feature
            self._geometry[uid] = stored, feature
            records[uid] = record | {"shape": stored, "origin": feature.fingerprint}
        try:
            self._imports.update(records)
            for uid in touched:
                self._shapes.pop(uid, None)
            self.reread(uid for uid in records if uid not in self.features)
        finally:
            self._written.clear()

    def write_shape(self, uid: str, packed: bytes) -> None:
        self._shapes[uid] = self._stored(packed)
        self.reread([uid])

    def remove(self, uid: str) -> None:
        self._shapes[uid] = {"shape": self._standing(uid)[0], "saw": sorted(self._marks(uid))}
        self.reread([uid])

    def forget_removed(self) -> None:
        """On a draft for a file, which has no rivals and no undo."""
        shown = {uid: self._standing(uid)[0] for uid in self.features}
        self._details.update({f"{uid}/name": name for uid, name in self._renamed.items()})
        for part in (self._imports, self._shapes, self._details):
            for key in list(part):
                if key.partition("/")[0] not in shown or "/rival/" in key:
                    del part[key]
        for uid, stored in shown.items():
            if stored is not None:
                self._shapes[uid] = stored
            else:
                self._shapes.pop(uid, None)
        held = [*shown.values(), *(self._imported(uid).get("shape") for uid in shown)]
        used = {str(name) for stored in held if isinstance(stored, list) for name in stored}
        for name in self._pieces.keys() - used:
            del self._pieces[name]

    def write_detail(self, uid: str, field: str, value: str, unseen: str = "") -> None:
        """`unseen` is a value that the writer had no chance to read, and so becomes a rival."""
        if field == "name" and self._renamed.get(uid, value) != value == self.letters.get(uid):
            self.write_detail(uid, "typed", "yes")  # somebody takes its bare letter back
        if self._edits[uid].get(field, self._imported(uid).get(field, "")) != value:
            self._write_over(uid, field, value, {unseen, *self._text_rivals(uid, field)})

    def write_letter(self, uid: str, letter: str) -> None:
        self.write_detail(uid, "name", letter)
        self.write_detail(uid, "letter", letter)

    def split_from(self, uid: str) -> list[str]:
        names = str(self._edits.get(uid, {}).get("split_from", "")).split("\n", limits.SPLIT_NAMES)
        return [name[: limits.NAME_CHARACTERS] for name in names[: limits.SPLIT_NAMES] if name]

    def assign(self, assigned: Mapping[str, Assignment]) -> None:
        """By names in lower case."""
        if assigned != self._assigned:
            self._assigned = assigned
            self._derive()

    def settle_detail(self, uid: str, field: str, value: str, rival: str) -> None:
        kept = self._text_rivals(uid, field)
        self._write_over(uid, field, value, {each for each in kept if each != rival})

    def _write_over(self, uid: str, field: str, value: str, rivals: set[str]) -> None:
        changes = {f"{uid}/{field}": value}
        changes |= {f"{uid}/rival/{field}/{_mark(text)}": text for text in rivals - {value, ""}}
        old = {f"{uid}/{key}" for key in self._edits[uid] if key.startswith(f"rival/{field}/")}
        self._details.update({key: text for key, text in changes.items() if key not in old})
        for key in old - changes.keys():
            self._details.pop(key, None)
        self.reread(self.note_edits({*changes, *old}))

    def reread(self, uids: Iterable[str]) -> set[str]:
        """Returns those that are on the map, or were."""
        changed, shaped = set(), False
        for uid in sorted(uids):
            shaped |= uid in self.features and self.features[uid].kind != "marker"
            if uid in self._written:
                self.features[uid] = self._written.pop(uid)
                changed.add(uid)
                continue
            stored, rivals = self._standing(uid)
            imported = {} if stored is False else self._imported(uid)
            stored = imported.get("shape") if stored is None else stored
            known = self._geometry.get(uid)
            if known is None or known[0] != stored:
                shape = shapes.unpack(self._packed(stored)) if stored else None
                known = self._geometry[uid] = stored, shape
            if shape := known[1]:
                edits = self._edits.get(uid, {})
                for field in (field for field in limits.TEXTS if field in edits):
                    texts = self._text_rivals(uid, field)[: limits.RIVALS]
                    rivals += (Rival(field, text) for text in texts)
                self.features[uid] = _detailed(uid, shape, imported | edits, rivals)
                changed.add(uid)
            elif self.features.pop(uid, None) or stored is False:
                changed.add(uid)
        if self.letters or self._assigned or self._renamed:
            kinds = {self.features[uid].kind for uid in changed if uid in self.features}
            if shaped or kinds - {"marker"} or not changed <= self.features.keys():
                self._derive()
        return changed

    def _derive(self) -> None:
        """Gives lines and areas what depends on others: a name unlike theirs, and a row's state."""
        drawn = [each for each in self.features.values() if each.kind != "marker"]
        names, lettered = {each.id: each.name for each in drawn}, set()
        for uid in names.keys() & {*self.letters, *self._renamed}:
            edits = self._edits[uid]
            names[uid] = str((self._imported(uid) | edits).get("name", ""))[
                : limits.NAME_CHARACTERS
            ]
            if names[uid] == self.letters.get(uid) and "typed" not in edits:
                lettered.add(uid)
        typed = {name.casefold() for uid, name in names.items() if uid not in lettered}
        apart = lettering.told_apart(self.letters, typed)
        self._renamed = {uid: name for uid, name in apart.items() if uid in lettered}
        for each in drawn:
            name = self._renamed.get(each.id, names[each.id])
            assignment = self._assigned.get(name.strip().casefold())
            if (name, assignment) != (each.name, each.assignment):
                self.features[each.id] = replace(each, name=name, assignment=assignment)
                self._untold.add(each.id)

    def untold(self) -> set[str]:
        """The ids of features that changed because others did, since it was last asked."""
        uids, self._untold = self._untold, set()
        return uids

    def _standing(self, uid: str) -> tuple[object, list[Rival]]:
        """Its stored shape and that one's rivals. False if it is removed, None if as imported."""
        if (latest := self._shapes.get(uid)) is None:
            return None, []
        written = [latest, *self._shapes.rivals(uid)[: limits.RIVALS]]
        tombstones = [each for each in written if isinstance(each, dict)]
        drawn = [each for each in written if isinstance(each, bytes | list)]
        rivals = [Rival("removed")] if tombstones else []
        if drawn:
            others = (shapes.unpack(self._packed(each)) for each in drawn[1:])
            return drawn[0], rivals + [Rival("shape", other) for other in others if other]
        lists = [each["saw"] for each in tombstones if isinstance(each.get("saw"), list)]
        if lists and self._marks(uid) - {str(mark) for saw in lists for mark in saw}:
            return tombstones[0].get("shape"), rivals
        return False, []

    def _marks(self, uid: str) -> set[str]:
        """One for each value that its details hold."""
        keys = [f"{uid}/{field}" for field in self._edits.get(uid, ())]
        return {
            _mark(f"{key}={value}")
            for key in keys
            for value in (self._details.get(key), *self._details.rivals(key))
            if value and isinstance(value, str)
        }

    def _text_rivals(self, uid: str, field: str) -> list[str]:
        if field not in limits.TEXTS:
            return []
        edits = self._edits.get(uid, {})
        found = [text for key, text in edits.items() if key.startswith(f"rival/{field}/")]
        found += self._details.rivals(f"{uid}/{field}")
        texts = {t[: limits.TEXTS[field]] for t in found if t and isinstance(t, str)}
        # Of what somebody typed bit by bit, the whole is enough.
        ordered = sorted(text for text in texts if text != edits.get(field))
        return [text for text, then in pairwise([*ordered, ""]) if not then.startswith(text)]

    def note_edits(self, keys: Iterable[str]) -> set[str]:
        """Takes keys of `details`, and returns the ids of the features to reread."""
        uids = set()
        for key in keys:
            uid, _, field = key.partition("/")
            uids.add(uid)
            if (value := self._details.get(key)) is None:
                self._edits[uid].pop(field, None)
            else:
                self._edits[uid][field] = value
            if field == "letter":
                self.letters.pop(uid, None)
                if value and isinstance(value, str):
                    self.letters[uid] = value[: limits.NAME_CHARACTERS]
        return uids

    def _imported(self, uid: str) -> dict[str, object]:
        record = self._imports.get(uid)
        return record if isinstance(record, dict) else {}

    def _stored(self, packed: bytes) -> bytes | list[str]:
        if len(packed) <= _PIECE_BYTES:
            return packed
        hashes = []
        for start in range(0, len(packed), _PIECE_BYTES):
            piece = packed[start : start + _PIECE_BYTES]
            hashes.append(hashlib.blake2b(piece, digest_size=16).hexdigest())
            self._pieces[hashes[-1]] = piece
        return hashes

    def _packed(self, stored: object) -> object:
        if not isinstance(stored, list):
            return stored
        pieces = (self._pieces.get(str(name)) for name in stored[:_MOST_PIECES])
        return b"".join(piece for piece in pieces if isinstance(piece, bytes))


def _mark(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=6).hexdigest()


def _detailed(uid: str, shape: Feature, fields: dict[str, object], rivals: list[Rival]) -> Feature:
    def text(field: str, limit: int) -> str:
        value = fields.get(field)
        return value[:limit] if isinstance(value, str) else ""

    refs = sorted(key[6:] for key, shown in fields.items() if key.startswith("photo/") and shown)
    details: dict[str, Any] = {field: text(field, limit) for field, limit in limits.TEXTS.items()}
    details["colour"] = read_colour(details["colour"])
    details["swept"] = {"yes": True, "no": False}.get(text("swept", 3))
    details["photos"] = tuple(refs[: limits.FEATURE_PHOTOS])
    details["properties"] = _properties(text("properties", limits.PROPERTIES_BYTES))
    return replace(shape, id=uid, rivals=tuple(rivals), **details)


def _properties(text: str) -> dict[str, Any]:
    if not text:
        return {}
    try:
        value = json.loads(text)
        json.dumps(value, allow_nan=False)  # it must be fit to export
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}
