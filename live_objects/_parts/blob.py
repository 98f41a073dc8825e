"""A part that is one file."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path

from live_objects._blobs.files import is_ref
from live_objects._callbacks import Unsubscribe
from live_objects._errors import NotFound
from live_objects._sync.catalog import Attach

from .part import SignallingPart


class Blob(SignallingPart):
    """A file of any size. Its reference merges at once, and its content follows from any holder."""

    @property
    def size(self) -> int | None:
        """None until something is stored."""
        return self._binding.blobs.size(self._ref) if self._ref else None

    @property
    def progress(self) -> float:
        """How much of it is on this laptop, from 0 to 1."""
        return self._binding.blobs.progress(self._ref) if self._ref else 0.0

    @property
    def copies(self) -> int:
        """How many laptops are known to hold it whole."""
        return self._binding.blobs.copies(self._ref) if self._ref else 0

    async def store(self, source: str | os.PathLike[str] | bytes) -> None:
        self._binding.require()
        ref = await self._binding.blobs.store(source)
        self._binding.catalog.submit(Attach(self._binding.id, ref))
        self._edit(self._map.insert, "ref", ref)

    async def path(self) -> Path:
        """A local file with its content, to be read only. Waits until a holder has sent it."""
        return await self._binding.blobs.path(self._stored())

    async def read(self) -> bytes:
        return await self._binding.blobs.read(self._stored())

    def subscribe(self, callback: Callable[[], object]) -> Unsubscribe:
        """Be told when it is replaced, and of its progress and copies."""
        replaced = super().subscribe(callback)
        progressed = self._binding.blobs.subscribe(
            lambda ref: callback() if ref == self._ref else None
        )

        def unsubscribe() -> None:
            replaced()
            progressed()

        return unsubscribe

    @property
    def _ref(self) -> str | None:
        ref: str | None = getattr(self._map.get("ref"), "value", None)
        return ref if is_ref(ref) else None

    def _stored(self) -> str:
        if self._ref is None:
            raise NotFound("No file has been stored here yet.")
        return self._ref

    def _attach(self) -> None:
        self._map = self._merged.document.get_map(self._name)
