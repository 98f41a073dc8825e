"""Adding a file's features to a map, without doubling those that it has."""

import asyncio
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from live_objects import LiveObject, report_progress
from plugins.map import checks
from plugins.map.features import Feature
from plugins.map.markup import Markup
from plugins.map.tracker import trail_id

_FEATURES_A_TURN = 250  # a large import lets the window and the network run in between


@dataclass(frozen=True)
class MergeCounts:
    """What became of a file's features."""

    added: int = 0
    same: int = 0
    updated: int = 0
    kept: int = 0  # the file's differ, but so do the team's, and those stay


async def merge(
    map: LiveObject, markup: Markup, features: Sequence[Feature], photos: Mapping[str, list[bytes]]
) -> MergeCounts:
    packed = await map.offload(_prepare, features)
    refs = {
        uid: [await map.team.blobs.store(data) for data in pictures]
        for uid, pictures in photos.items()
    }
    checks.room(len(markup.features), len({each.id for each in features} - markup.features.keys()))
    trails = {trail_id(wire, None)[:16] for wire in map.wires}
    fates: Counter[str] = Counter()
    with map.step():
        waiting = zip(features, packed, strict=True)
        while turn := list(islice(waiting, _FEATURES_A_TURN)):
            new = []
            for feature, shape in turn:
                # An export of this very map holds its live trails too.
                fate = "same" if feature.id[:16] in trails else _fate(markup, feature)
                fates[fate] += 1
                if fate in ("added", "updated"):
                    new.append((feature, shape))
            markup.write_imports(new)
            for uid in (feature.id for feature, _ in turn if feature.id in refs):
                for ref in refs[uid]:
                    if uid in markup.features and not markup.has_detail(uid, f"photo/{ref}"):
                        map.attach(ref)
                        markup.write_detail(uid, f"photo/{ref}", "photo")
            if len(turn) == _FEATURES_A_TURN:
                report_progress(fates.total(), len(features))
                await asyncio.sleep(0)
    return MergeCounts(**fates)


def _fate(markup: Markup, feature: Feature) -> str:
    """Which field of `MergeCounts` a file's feature comes under."""
    if (here := markup.features.get(feature.id)) is None:
        return "added"
    if here.source:
        return "same"
    origin = markup.origin(feature.id)
    if feature.fingerprint == origin or feature.fingerprint == here.fingerprint:
        return "same"
    return "updated" if here.fingerprint == origin else "kept"


def _prepare(features: Sequence[Feature]) -> list[bytes]:
    """The slow part of an import, for a worker: packing, and the fingerprints, which are cached."""
    return [checks.packed(feature) for feature in features if feature.fingerprint]
