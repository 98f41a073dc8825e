"""Features as they lie in a map's merged state, and the checked values read back from it.

`imports` holds each feature that came from a file, as the file had it. All that the team does lies
over that, so a teammate who drops the same file while out of range undoes none of it:

- `shapes` holds a feature's geometry, or False once it is removed.
- `details` has a key for each field ("id/name", "id/photo/REF"), so that one teammate can rename
  what another moves. Removal leaves the details, so a feature that comes back comes back whole.

Geometry too large for one value lies in `pieces`, and is given as a list of their hashes.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, MutableMapping
from dataclasses import replace
from typing import Any

from plugins.map import limits, shapes
from plugins.map.features import Feature, read_colour

_Part = MutableMapping[str, Any]
_PIECE_BYTES = 2**19
_MOST_PIECES = limits.FEATURE_POINTS * 40 // _PIECE_BYTES + 1
TEXT_LIMITS = {
    "name": limits.NAME_CHARACTERS,
    "notes": limits.NOTES_CHARACTERS,
    "colour": limits.NAME_CHARACTERS,
    "symbol": limits.NAME_CHARACTERS,
    "folder": limits.NAME_CHARACTERS,
}


class Markup:
    """Each write rereads its feature: a subscriber that edits is told of its edit only later."""

    def __init__(self, imports: _Part, shapes: _Part, pieces: _Part, details: _Part) -> None:
        self._imports, self._shapes, self._pieces, self._details = imports, shapes, pieces, details
        self._edits: defaultdict[str, dict[str, object]] = defaultdict(dict)
        self._geometry: dict[str, tuple[object, Feature | None]] = {}  # as stored, and unpacked
        self.features: dict[str, Feature] = {}
        self._note_edits(details)
        self.reread({*imports, *shapes})

    def origin(self, uid: str) -> object:
        """The fingerprint that the feature had in its file."""
        return self._imported(uid).get("origin")

    def write_imports(self, features: Iterable[tuple[Feature, bytes]]) -> None:
        """Each comes with its packed shape."""
        records = {}
        for feature, packed in features:
            stored = self._stored(packed)
            record = {field: getattr(feature, field) for field in TEXT_LIMITS}
            if feature.properties:
                record["properties"] = json.dumps(feature.properties, ensure_ascii=False)
            record |= {"shape": stored, "origin": feature.fingerprint}
            self._geometry[feature.id] = stored, feature
            records[feature.id] = {key: value for key, value in record.items() if value}
        self._imports.update(records)
        for uid in records:
            self._shapes.pop(uid, None)
        self.reread(uid for uid in records if uid not in self.features)

    def write_shape(self, uid: str, packed: bytes | None) -> None:
        self._shapes[uid] = False if packed is None else self._stored(packed)
        self.reread([uid])

    def write_detail(self, uid: str, field: str, value: str) -> None:
        if self._edits[uid].get(field, self._imported(uid).get(field, "")) != value:
            self._details[f"{uid}/{field}"] = value
            self.reread_details([f"{uid}/{field}"])

    def reread(self, uids: Iterable[str]) -> set[str]:
        """Returns those that are on the map, or were."""
        changed = set()
        for uid in sorted(uids):
            imported = self._imported(uid)
            stored = self._shapes.get(uid, imported.get("shape"))
            known = self._geometry.get(uid)
            if known is None or known[0] != stored:
                known = self._geometry[uid] = stored, shapes.unpack(self._packed(stored))
            if shape := known[1]:
                self.features[uid] = _detailed(uid, shape, imported | self._edits.get(uid, {}))
                changed.add(uid)
            elif self.features.pop(uid, None) or stored is False:
                changed.add(uid)
        return changed

    def reread_details(self, keys: Iterable[str]) -> set[str]:
        return self.reread(self._note_edits(keys))

    def _note_edits(self, keys: Iterable[str]) -> set[str]:
        uids = set()
        for key in keys:
            uid, _, field = key.partition("/")
            uids.add(uid)
            if (value := self._details.get(key)) is None:
                self._edits[uid].pop(field, None)
            else:
                self._edits[uid][field] = value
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


def _detailed(uid: str, shape: Feature, fields: dict[str, object]) -> Feature:
    def text(field: str, limit: int = limits.NAME_CHARACTERS) -> str:
        value = fields.get(field)
        return value[:limit] if isinstance(value, str) else ""

    refs = sorted(key[6:] for key, shown in fields.items() if key.startswith("photo/") and shown)
    return replace(
        shape,
        id=uid,
        name=text("name"),
        notes=text("notes", limits.NOTES_CHARACTERS),
        colour=read_colour(text("colour")),
        symbol=text("symbol"),
        folder=text("folder"),
        photos=tuple(refs[: limits.FEATURE_PHOTOS]),
        properties=_properties(text("properties", limits.PROPERTIES_BYTES)),
    )


def _properties(text: str) -> dict[str, Any]:
    if not text:
        return {}
    try:
        value = json.loads(text)
        json.dumps(value, allow_nan=False)  # it must be fit to export
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}
