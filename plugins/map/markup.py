"""Features as they lie in a map's merged state, and the checked values read back from it.

`shapes` maps a feature's id to its geometry, and a feature exists while it has one. `details`
has a key for each field ("id/name", "id/photo/REF"), so that one teammate can rename what
another moves. A shape too large for one value lies in `pieces`, and `shapes` lists their hashes.
Removal leaves the details, so a feature that comes back comes back whole.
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
    def __init__(self, shapes: _Part, pieces: _Part, details: _Part) -> None:
        self._pieces = pieces
        self._shapes = shapes
        self._details = details
        self._photos: defaultdict[str, dict[str, None]] = defaultdict(dict)
        self._unpacked: dict[str, object] = {}
        self.features: dict[str, Feature] = {}
        self.reread_details(list(details))
        self.reread_shapes(list(shapes))

    def write(self, feature: Feature, packed: bytes) -> None:
        for field in TEXT_LIMITS:
            self.write_detail(feature.id, field, getattr(feature, field))
        extra = json.dumps(feature.properties, ensure_ascii=False) if feature.properties else ""
        self.write_detail(feature.id, "properties", extra)
        self.write_shape(feature.id, packed)

    def write_shape(self, uid: str, packed: bytes) -> None:
        hashes = []
        for start in range(0, len(packed) if len(packed) > _PIECE_BYTES else 0, _PIECE_BYTES):
            piece = packed[start : start + _PIECE_BYTES]
            hashes.append(hashlib.blake2b(piece, digest_size=16).hexdigest())
            self._pieces[hashes[-1]] = piece
        self._shapes[uid] = hashes or packed
        # A subscriber that edits hears of its edit only later, yet must be able to read it.
        self.reread_shapes([uid])

    def write_detail(self, uid: str, field: str, value: str) -> None:
        key = f"{uid}/{field}"
        if self._details.get(key, "") == value:
            return
        if value:
            self._details[key] = value
        else:
            del self._details[key]
        self.reread_details([key])

    def detail(self, uid: str, field: str, limit: int = limits.NAME_CHARACTERS) -> str:
        value = self._details.get(f"{uid}/{field}")
        return value[:limit] if isinstance(value, str) else ""

    def reread_shapes(self, ids: Iterable[str]) -> set[str]:
        changed = set(ids)
        for uid in sorted(changed):
            packed = self._packed(uid)
            if uid in self.features and packed == self._unpacked[uid]:
                continue
            if bare := shapes.unpack(packed):
                self.features[uid], self._unpacked[uid] = self._detailed(uid, bare), packed
            else:
                self.features.pop(uid, None)
                self._unpacked.pop(uid, None)
        return changed

    def reread_details(self, keys: Iterable[str]) -> set[str]:
        ids = set()
        for key in keys:
            uid, _, field = key.partition("/")
            ids.add(uid)
            if field.startswith("photo/"):
                ref = field.removeprefix("photo/")
                if key in self._details:
                    self._photos[uid][ref] = None
                else:
                    self._photos[uid].pop(ref, None)
        changed = {uid for uid in ids if uid in self.features}
        for uid in changed:
            self.features[uid] = self._detailed(uid, self.features[uid])
        return changed

    def _packed(self, uid: str) -> object:
        value = self._shapes.get(uid)
        if not isinstance(value, list):
            return value
        pieces = (self._pieces.get(str(name)) for name in value[:_MOST_PIECES])
        return b"".join(piece for piece in pieces if isinstance(piece, bytes))

    def _detailed(self, uid: str, feature: Feature) -> Feature:
        return replace(
            feature,
            id=uid,
            name=self.detail(uid, "name"),
            notes=self.detail(uid, "notes", limits.NOTES_CHARACTERS),
            colour=read_colour(self.detail(uid, "colour")),
            symbol=self.detail(uid, "symbol"),
            folder=self.detail(uid, "folder"),
            photos=tuple(sorted(self._photos.get(uid, ()))[: limits.FEATURE_PHOTOS]),
            properties=_properties(self.detail(uid, "properties", limits.PROPERTIES_BYTES)),
        )


def _properties(text: str) -> dict[str, Any]:
    try:
        value = json.loads(text or "{}")
        json.dumps(value, allow_nan=False)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}
