"""Keeps one `Watch` running for a rule, and replaces it when anything that it rests on changes."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from live_objects import Change, MusterError, NotFound
from plugins.rule.conditions import Limit
from plugins.rule.watching import Watch

if TYPE_CHECKING:
    from plugins.rule.model import Rule

log = logging.getLogger(__name__)

_RETRY_S = 10.0


class Keeper:
    def __init__(self, rule: Rule) -> None:
        self._rule = rule
        self._changed = asyncio.Event()
        self._running: asyncio.Task[None] | None = None
        self._changed_here = False
        self._basis: object = None
        self._stops: dict[str, Callable[[], None]] = {}

    async def run(self) -> None:
        rule = self._rule
        self._stops[rule.id] = rule.subscribe(self._hear)
        self._stops[""] = rule.team.subscribe(
            lambda topic: self._changed.set() if topic in ("objects", "members") else None
        )
        try:
            while True:
                self._changed.clear()
                await self._review()
                await self._changed.wait()
        finally:
            for stop in self._stops.values():
                stop()
            await self._stop()

    def _hear(self, change: Change) -> None:
        if change.part not in ("found", "bookmarks"):
            self._changed_here |= change.local
            self._changed.set()

    async def _review(self) -> None:
        rule, condition = self._rule, self._rule._condition
        changed_here, self._changed_here = self._changed_here, False
        if isinstance(condition, Limit):
            with suppress(NotFound):
                rule._feed = await rule.team.get(condition.source)
        if condition is None or rule.paused or rule.trashed or not rule.writable:
            await self._rest("" if rule.writable else "Editors' laptops do the watching.")
            return
        watch = Watch(rule, condition)
        try:
            await watch.prepare()
            self._check_wires(watch)
        except MusterError as error:
            # What is missing may only be on its way, and teammates still need the bookmarks.
            await self._rest(str(error), lift=not isinstance(error, NotFound))
            return
        finally:
            for obj in watch.objects:
                bears = obj.type in ("rule", "derived") or "areas" in obj.offered()
                if bears and obj.id not in self._stops:
                    self._stops[obj.id] = obj.subscribe(self._hear)
        basis = watch.purpose, list(watch.inputs), rule._edited, rule.team.keep_feeds
        if basis != self._basis:
            if await self._stop():
                rule.bookmarks.keep_only(watch.inputs)
            self._basis, rule.status = basis, ""
            self._running = asyncio.create_task(self._evaluate(watch, changed_here))

    def _check_wires(self, watch: Watch) -> None:
        wired = {wire.source for wire in self._rule.wires}
        for obj in watch.objects:
            if obj.trashed:
                raise MusterError(f"{obj.name} is in the trash.")
            if obj.id in self._rule.inputs and obj.id not in wired:
                raise MusterError(f"{obj.name} is no longer wired to this rule.")

    async def _rest(self, why: str, *, lift: bool = True) -> None:
        if await self._stop() and lift:
            self._rule.bookmarks.keep_only(())
        self._rule.status = why

    async def _stop(self) -> bool:
        running, self._running, self._basis = self._running, None, None
        self._rule._heard_s = None
        if running:
            running.cancel()
            await asyncio.wait([running])
        return running is not None

    async def _evaluate(self, watch: Watch, changed_here: bool) -> None:
        try:
            for source, port in watch.inputs.values() if changed_here else ():
                await self._rule.bookmarks.place(source, port, watch.purpose)
            await self._rule.team.caught_up()  # which also spares a brief command the work
            await self._persevere(watch)
        except MusterError as error:
            self._rule.status = str(error)
        except Exception as error:
            log.exception("The rule %s stopped", self._rule.name)
            self._rule.status = f"It stopped working: {error}"

    async def _persevere(self, watch: Watch) -> None:
        """What stopped it, such as a full disk, may pass."""
        while True:
            try:
                return await watch.run()
            except MusterError as error:
                self._rule.status = str(error)
            await asyncio.sleep(_RETRY_S)
            self._rule.status = ""
