"""Keeps one watch running for a rule, and replaces it when anything that it rests on changes."""

import asyncio
import logging
from collections.abc import Callable, Iterable
from contextlib import suppress

from live_objects import Change, LiveObject, MusterError, NotFound, Wire, filter_of
from plugins.alert import Alerting
from plugins.rule.conditions import Cell, Crossing, Limit
from plugins.rule.health import RuleHealth
from plugins.rule.state import RuleState
from plugins.rule.watchers import evaluate
from plugins.rule.watching import RuleWatch

log = logging.getLogger(__name__)

_RETRY_S = 10.0
_CHECK_UP_S = 1.0
_SURVEY_S = 5.0  # the longest that a short command waits to learn of a trouble
_UNWIRED = "It is no longer wired to Alerts, so it can tell nobody."


class Supervisor:
    def __init__(self, rule: RuleState) -> None:
        self._rule, self._health = rule, RuleHealth(rule)
        self._changed, self._reviewed = asyncio.Event(), asyncio.Event()
        # It stands in while the running watch may be behind.
        self._surveyed: list[str] | None = None
        self._running: tuple[asyncio.Task[None], RuleWatch] | None = None
        self._changed_here, self._failure = False, ""
        self._basis: object = None
        self._heard: set[str] = set()

    async def run(self) -> None:
        rule = self._rule
        self._listen([rule], self._hear)
        rule.hold(rule.team.subscribe(self._hear_team))
        rule.hold(rule.team.clock.subscribe(self._start_over))
        while True:
            self._changed.clear()
            keeps_feeds = rule.team.keep_feeds
            await self._review()
            self._reviewed.set()
            await self._check_up()
            while not self._changed.is_set() and keeps_feeds == rule.team.keep_feeds:
                with suppress(TimeoutError):
                    async with asyncio.timeout(_CHECK_UP_S if self._health.armed else None):
                        await self._changed.wait()
                await self._check_up()

    async def survey(self) -> None:
        """Tell of every trouble now, without the waits that keep a window's banners steady."""
        with suppress(Exception):  # the running watch tells of whatever would stop this one
            async with asyncio.timeout(_SURVEY_S):
                self._reviewed.clear()
                self._changed.set()
                await self._reviewed.wait()
                if self._running and isinstance(self._running[1].condition, Limit | Crossing):
                    await self._survey_senders(self._running[1])
        await self._check_up(at_once=True)

    async def _survey_senders(self, running: RuleWatch) -> None:
        """The running watch cannot tell when it has read all that is held, so another reads it."""
        for source, _ in running.inputs.values():
            await self._rule.team.caught_up(source)
        await (watch := RuleWatch(self._rule, running.condition, live=False)).prepare()
        await evaluate(watch)
        self._surveyed = watch.troubles()
        asyncio.get_running_loop().call_later(_SURVEY_S, setattr, self, "_surveyed", None)

    def _hear(self, change: Change) -> None:
        if change.part not in ("found", "bookmarks"):
            self._changed_here |= change.local
            self._changed.set()

    def _hear_team(self, topic: str) -> None:
        if topic in ("objects", "members"):
            self._changed.set()

    def _hear_wires(self, change: Change) -> None:
        if change.part == "wires":
            self._changed.set()

    def _hear_feed(self, change: Change) -> None:
        if change.part in ("calibrations", "zeros"):
            self._hear(change)

    def _listen(self, objects: Iterable[LiveObject], hear: Callable[[Change], None]) -> None:
        for obj in objects:
            if obj.id not in self._heard:
                self._heard.add(obj.id)
                self._rule.hold(obj.subscribe(hear))

    def _start_over(self) -> None:
        """The times that the watch holds may no longer be right."""
        self._basis = None
        self._changed.set()

    async def _check_up(self, *, at_once: bool = False) -> None:
        found = []
        if self._running and not self._health.left_to_others:
            found = self._running[1].troubles() if self._surveyed is None else self._surveyed
            found = [self._failure] if self._failure else found
        await self._health.report(found, at_once=at_once)

    async def _review(self) -> None:
        rule, health, condition = self._rule, self._health, self._rule.condition
        changed_here, self._changed_here = self._changed_here, False
        health.sure, health.doubtful, health.left_to_others = [], [], False
        await rule.open_watched()
        health.armed = not (condition is None or rule.paused or rule.trashed)
        if condition is None or not health.armed:
            await self._rest("")
            return
        await self._check_listeners()
        watch = RuleWatch(rule, condition)
        try:
            await watch.prepare()
            watch.check_wires()
        except NotFound:
            # It may only be on its way, and teammates still need the bookmarks.
            health.doubtful.append("Something that it watches is missing.")
            await self._rest(health.doubtful[-1], lift=False)
            return
        except MusterError as error:
            health.sure.append(str(error))
            await self._rest(str(error))
            return
        finally:
            bearing = (
                obj
                for obj in watch.objects
                if obj.type in ("rule", "derived") or "areas" in obj.offered()
            )
            self._listen(bearing, self._hear)
            self._listen((obj for obj in watch.objects if obj.type == "feed"), self._hear_feed)
            self._listen(watch.relays, self._hear_wires)
        health.doubtful += watch.flaws()
        await self._keep(watch, changed_here)

    async def _check_listeners(self) -> None:
        rule = self._rule
        if rule.is_meant_to_alert:
            self._listen(await Alerting(rule).candidates(), self._hear_wires)
            if not await Alerting(rule).listeners():
                self._health.doubtful.append(_UNWIRED)

    async def _keep(self, watch: RuleWatch, changed_here: bool) -> None:
        rule = self._rule
        if not rule.writable or (watch.reads_feeds and not rule.team.keep_feeds):
            # With only some of the rows, it would name its matches differently.
            self._health.left_to_others = True
            why = (
                "This laptop keeps no feeds, so teammates'" if rule.writable else "Editors' laptops"
            )
            await self._rest(f"{why} do the watching.", lift=False)
            return
        filters = [filter_of(rule, Wire(key, port)) for key, (_, port) in watch.inputs.items()]
        epoch = (rule.baseline or [""])[0] if isinstance(watch.condition, Cell) else ""
        basis = watch.mark, list(watch.inputs), rule.edited, filters, epoch
        if basis != self._basis:
            if await self._stop():
                rule.bookmarks.keep_only(watch.inputs)
            self._basis = basis
            rule.say(next(iter(watch.flaws()), ""))
            self._running = rule.spawn(self._evaluate(watch, changed_here)), watch

    async def _rest(self, why: str, *, lift: bool = True) -> None:
        if await self._stop() and lift:
            self._rule.bookmarks.keep_only(())
        self._rule.say(why)

    async def _stop(self) -> bool:
        running, self._running, self._basis, self._failure = self._running, None, None, ""
        if running:
            running[0].cancel()
            await asyncio.wait([running[0]])
        return running is not None

    async def _evaluate(self, watch: RuleWatch, changed_here: bool) -> None:
        """What stops it, such as a full disk, may pass."""
        while True:
            try:
                for source, port in watch.inputs.values() if changed_here else ():
                    if port != "rows":
                        await self._rule.bookmarks.place(source, port, watch.mark)
                await self._rule.team.caught_up()  # which also spares a brief command the work
                return await evaluate(watch)
            except MusterError as error:
                self._fail(str(error))
            except Exception as error:
                log.exception("The rule %s stopped", self._rule.name)
                return self._fail(f"It stopped working: {error}")
            await asyncio.sleep(_RETRY_S)
            self._fail("")

    def _fail(self, why: str) -> None:
        self._failure = why
        self._rule.say(why)
