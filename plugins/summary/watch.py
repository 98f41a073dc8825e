"""A watch: something that must stay true of somebody in reach, and an alert when it stops."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, suppress
from dataclasses import dataclass
from hashlib import blake2b
from typing import Annotated, Any

from msgspec import Meta

from live_objects import (
    Event,
    Gossip,
    LiveObject,
    Log,
    Map,
    Member,
    MusterError,
    Notice,
    Record,
    Wire,
    offers,
)
from plugins.summary.heartbeat import Beat, Heartbeat, State
from plugins.summary.model import checked_attribute, is_attribute
from plugins.summary.news import News

_VALUE_CHARS = 200


@dataclass(frozen=True)
class Condition:
    kind: str
    """ "recording" or "sharing", of the object with the id `subject`; or "having" an attribute."""
    subject: str
    value: str = ""


@dataclass(frozen=True)
class Lapse:
    id: Annotated[str, Meta(max_length=64)]
    text: Annotated[str, Meta(max_length=600)]


class Watch(
    LiveObject, type="watch", label="Watch", icon="ph.eye", size=(340, 250), always_open=True
):
    """Alerts the team when something stops being true, such as "someone is recording this"."""

    settings = Map()
    log = Log(Lapse)
    beats = Gossip(Beat)
    accepts = ("frames", "series", "positions")

    def opened(self) -> None:
        self._news, self._run = News(), secrets.token_hex(8)
        self._heartbeat = Heartbeat("", self._run, self.team.me.id)
        self._target: Any = None
        self._dropped_on = False
        self._unlogged: list[Lapse] = []
        self._told: tuple[object, ...] = ()
        self.beats.join(
            pick=self._pick, merge=lambda beat: self._heartbeat.merge(beat), tick=self._tick
        )

    async def run(self) -> None:
        while True:
            with suppress(MusterError):  # it has not arrived, or this member may not write
                await self._keep_up()
            with suppress(TimeoutError):
                async with asyncio.timeout(0 if self._unlogged else 1):
                    await self._news.next()

    # What to watch

    async def expect_recording(self, stream: LiveObject, *, alert: bool = True) -> None:
        """Watch that someone is recording a stream."""
        if not hasattr(stream, "recorder"):
            raise MusterError(f"{stream.name} is not something that can be recorded.")
        await self._expect(Condition("recording", stream.id), alert, stream)

    async def expect_sharing(self, source: LiveObject, *, alert: bool = True) -> None:
        """Watch that someone is publishing into a feed or a stream."""
        await self._expect(Condition("sharing", source.id), alert, source)

    async def expect_attribute(self, name: str, value: str = "", *, alert: bool = True) -> None:
        """Watch that someone has an attribute: with this value, or with any but false."""
        if len(value) > _VALUE_CHARS:
            raise MusterError(f"An attribute's value is at most {_VALUE_CHARS} characters.")
        await self._expect(Condition("having", checked_attribute(name), value), alert, None)

    def wire(self, source: LiveObject) -> Wire:
        """Dropping a stream watches its recording, and dropping a feed its sharing."""
        kind = "recording" if hasattr(source, "recorder") else "sharing"
        self._dropped_on = self.condition is None
        self._set(Condition(kind, source.id), source)
        return self.wires[0]

    @property
    def condition(self) -> Condition | None:
        match self.settings.get("condition"):
            case ["having", str(name), str(value)] if is_attribute(name):
                return Condition("having", name, " ".join(value[:_VALUE_CHARS].split()))
            case ["recording" | "sharing" as kind, str(subject), _]:
                if any(wire.source == subject for wire in self.wires):
                    return Condition(kind, subject)
        return None

    def sentence(self, who: str = "Someone") -> str:
        if (condition := self.condition) is None:
            return "Nothing is being watched"
        if condition.kind == "having":
            value = f" = {condition.value}" if condition.value else ""
            return f"{who} has {condition.subject}{value}"
        infos = self.team.objects() + self.team.objects(trashed=True)
        name = next((each.name for each in infos if each.id == condition.subject), "an object")
        return f"{who} is {condition.kind} “{name}”"

    # How it stands

    @property
    def state(self) -> State:
        """ "true", "false", "unknown" at first, or "cut off" if this laptop has lost all others."""
        current = self._heartbeat.condition == _digest(self.condition)
        return self._heartbeat.state if current else "unknown"

    @property
    def witness(self) -> Member | None:
        """One member of whom it is true, or last was."""
        return next((m for m in self.team.members if m.id == self._heartbeat.witness), None)

    @property
    def lapses(self) -> list[Record[Lapse]]:
        """Each time that it stopped being true, oldest first."""
        first: dict[str, Record[Lapse]] = {}
        for record in self.log:
            first.setdefault(record.value.id, record)
        return list(first.values())

    def on_state(self, callback: Callable[[], object]) -> Callable[[], None]:
        return self._news.subscribe(callback)

    async def next_state(self) -> State:
        """Wait until the state, or the witness, may have changed."""
        await self._news.next()
        return self.state

    async def known(self) -> State:
        """The state, once gossip has had time to tell."""
        while self.condition and self.state == "unknown":
            await self._news.next()
        return self.state

    @offers("events")
    async def events(self, follow: bool = False) -> AsyncIterator[list[Event]]:
        seen: set[str] = set()
        async with aclosing(self.log.read(follow=follow)) as batches:  # type: ignore[type-var]
            async for records in batches:
                new = {each.value.id: each for each in records if each.value.id not in seen}
                seen.update(new)
                if new:
                    yield [
                        Event(
                            each.value.id, each.time, "lapse", each.value.text, seen_s=each.seen_s
                        )
                        for each in new.values()
                    ]

    # Alerts

    async def alerts(self) -> list[Any]:
        """The Alerts objects that listen to this watch."""
        wire = Wire(self.id, "events")
        return [each for each in await self.all_alerts() if wire in each.wires]

    async def set_alerting(self, on: bool) -> None:
        """Have the team's Alerts listen to this watch, making one if need be, or stop them."""
        listening = await self.alerts()
        if not on:
            for each in listening:
                each.unwire(Wire(self.id, "events"))
        elif not listening:
            known = await self.all_alerts()
            await (known[0] if known else self.team.create("alert", "Alerts")).listen(self)

    async def all_alerts(self) -> list[Any]:
        found = [await self.team.get(i.id) for i in self.team.objects() if i.type == "alert"]
        return [each for each in found if not each.missing_plugin]

    async def _expect(self, condition: Condition, alert: bool, source: LiveObject | None) -> None:
        self._set(condition, source)
        await self.set_alerting(alert)

    def _set(self, condition: Condition, source: LiveObject | None) -> None:
        with self.step():
            kept = super().wire(source) if source else None
            for wire in self.wires:
                if wire != kept:
                    self.unwire(wire)
            self.settings["condition"] = [condition.kind, condition.subject, condition.value]
        self.record("watch")
        self._news.tell()

    async def _keep_up(self) -> None:
        while self._unlogged:
            lapse = self._unlogged.pop(0)
            await self.my_turn()
            if all(record.value.id != lapse.id for record in self.log):
                self.log.append(lapse)
                self.record("lapse", id=lapse.id, automatic=True)
        if self._dropped_on:
            self._dropped_on = False
            await self.set_alerting(True)
        condition = self.condition
        if condition and condition.kind == "recording":
            self._target = await self.team.get(condition.subject)

    def _is_true_here(self, condition: Condition) -> bool:
        if condition.kind == "having":
            value = self.team.attributes.of(self.team.me).get(condition.subject)
            if value is None or not condition.value:
                return value is not None and value is not False
            text = f"{value:g}" if isinstance(value, float) else str(value)
            return text.casefold() == condition.value.casefold()
        if condition.kind == "sharing":
            return any(each.object.id == condition.subject for each in self.team.sharing)
        target = self._target
        return bool(target and target.id == condition.subject and getattr(target, "recorder", None))

    def _pick(self) -> Beat | None:
        return self._heartbeat.pick() if self._heartbeat.condition else None

    def _tick(self) -> None:
        condition = None if self.trashed else self.condition
        if self._heartbeat.condition != _digest(condition):
            self._heartbeat = Heartbeat(_digest(condition), self._run, self.team.me.id)
        heartbeat, was = self._heartbeat, self._heartbeat.state
        if condition:
            me = self.team.me
            others = {peer.member for peer in self.team.peers} - {me}
            heartbeat.tick(self._is_true_here(condition), len(others))
        if (was, heartbeat.state) == ("true", "false"):
            self._unlogged.append(Lapse(heartbeat.lapse, self.sentence("Nobody in reach")))
        if (told := (heartbeat.condition, heartbeat.state, heartbeat.witness)) != self._told:
            self._told = told
            self._news.tell()
            if heartbeat.state == "cut off":
                text = f"You are cut off, and cannot tell whether {self.sentence('anyone')}."
                self.team.notices.post(Notice(self.id, self.id, text, level="notice"))
            else:
                self.team.notices.withdraw(self.id)


def _digest(condition: Condition | None) -> str:
    """Laptops compare it, and what `repr` escapes differs between versions of Python."""
    if condition is None:
        return ""
    said = ascii((condition.kind, condition.subject, condition.value))
    return blake2b(said.encode(), digest_size=8).hexdigest()
