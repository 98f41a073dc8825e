"""When a type's `upgrade` runs.

Once is not enough. An object can be opened before its contents have arrived, a teammate out of
reach goes on writing in the old shape, and an old version can be restored. So each writer stamps
its first change with its plugin's version, the document notes how far each older writer's changes
have been upgraded, and `upgrade` runs whenever there are more.
"""

from __future__ import annotations

import asyncio

from live_objects._callbacks import log
from live_objects._sync.catalog import Upgrade

from .object import LiveObject

_DONE = "#upgraded"


class Upgrader:
    def __init__(self, obj: LiveObject) -> None:
        self._object, self._binding, self._merged = obj, obj._binding, obj._binding.merged
        self._due = False

    def start(self) -> None:
        """Upgrade what there is, which may raise, and later whatever else turns up."""
        if self._object.version > 1:
            self._upgrade()
            self._merged.settled.add(self._changed)
            self._merged.listen()

    def _changed(self, *_: object) -> None:
        if not self._due:
            self._due = True
            asyncio.get_running_loop().call_soon(self._upgrade_latecomers)

    def _upgrade_latecomers(self) -> None:
        try:
            self._upgrade()
        except Exception:
            log.exception("The %s plugin failed to upgrade an object", self._object.type)
        else:
            self._due = False  # one that fails is not tried again until the object is reopened

    def _upgrade(self) -> None:
        obj, catalog = self._object, self._binding.catalog
        listing = catalog.get(self._binding.id)
        if listing is None or not obj.writable:
            return
        behind = self._writers_behind()
        oldest = min([listing.version, *(version for version, _ in behind.values())])
        if oldest >= obj.version:
            return
        with self._merged.beyond_undo():
            obj.upgrade(oldest)
            for writer, (_, end) in behind.items():
                self._merged.begin_edit()
                self._merged.document.get_map(_DONE).insert(str(writer), [obj.version, end])
                self._merged.end_edit()
        if listing.version < obj.version:
            catalog.submit(Upgrade(self._binding.id, obj.version))

    def _writers_behind(self) -> dict[int, tuple[int, int]]:
        """For each, the version that its changes are in, and how many there are."""
        document, behind = self._merged.document, {}
        document.commit()
        for writer, (_, end) in document.oplog_vv.to_spans().inner().items():
            version = self._merged.version_of(writer)
            match getattr(document.get_map(_DONE).get(str(writer)), "value", None):
                case [int(reached), int(covered)] if covered >= end:
                    version = max(version, reached)
            if version < self._object.version:
                behind[writer] = version, end
        return behind
