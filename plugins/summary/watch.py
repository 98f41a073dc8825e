"""A watch: something that must stay true of somebody in reach, and an alert when it stops."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing, suppress
from dataclasses import dataclass
from functools import partial
from hashlib import blake2b
from typing import Self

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
    Signal,
    Wire,
    hook,
    offers,
)
from plugins.alert import Alerting
from plugins.feed import Feed
from plugins.summary.heartbeat import Beat, State, WitnessBeats
from plugins.summary.lapses import Lapse, Lapses
from plugins.summary.model import checked_attribute, is_attribute
from plugins.video import Video

_VALUE_CHARS = 200
_MEETING_S = 3.0  # for a witness who has just come into reach to be heard


@dataclass(frozen=True)
class Condition:
    kind: str
    """ "recording" or "sharing", of the object with the id `subject`; or "having" an attribute."""
    subject: str
    value: str = ""


class Watch(
    LiveObject,
    type="watch",
    label="Watch",
    icon="ph.eye",
    size=(340, 250),
    always_open=True,
    template_keeps="What it watches, and the alerting",
):
    """Alerts the team when something stops being true, such as "someone is recording this"."""

    settings = Map()
    log = Log(Lapse)
    held = Log(str)
    beats = Gossip(Beat)
    accepts = ("frames", "series", "positions")

    def opened(self) -> None:
        self.news = Signal[[]]()
        """Tells that the state, or the witness, may have changed."""
        self._run = self.new_id()
        self._heartbeat = WitnessBeats("", self._run, self.team.me.id)
        self._target: LiveObject | None = None
        self._dropped_on = False
        self._lapses = Lapses(self.log, self.held)
        self._witnessed: list[Lapse] = []
        self._warned_after: int | None = None
        """How many lapses were logged when this user was told of one that was not."""
        self._told: tuple[object, ...] = ()
        self.beats.join(
            pick=self._pick, merge=lambda beat: self._heartbeat.merge(beat), tick=self._tick
        )

    async def run(self) -> None:
        while True:
            with suppress(MusterError):  # it has not arrived, or this member may not write
                await self._keep_up()
            with suppress(TimeoutError):
                async with asyncio.timeout(0 if self._witnessed else 1):
                    await self.news.next()

    async def start_afresh(self, original: Self) -> None:
        """The copy takes the alerting over, so that one lapse raises one alarm."""
        self.settings.pop("heir", None)
        if not original.writable:  # it is for a file
            return
        last = await original._on_duty({self.id})
        await Alerting(last).copy_to(self)
        await Alerting(last).stop()
        # With its own id, which tells a duplicate that the heir is not its own.
        last.settings["heir"] = f"{last.id}>{self.id}"

    @hook
    def leave_team(self) -> None:
        self.settings.pop("heir", None)

    @hook
    async def template_stops(self) -> str:
        last = await self._on_duty(set())
        if not await Alerting(last).listeners():
            return ""
        return f"Copying stops the alerts of “{last.name}”. Its copy on the new board takes over."

    async def _on_duty(self, passed: set[str]) -> "Watch":
        """The last of the copies that have taken the alerting over from one another."""
        last: Watch = self
        with suppress(MusterError):
            while not await Alerting(last).listeners():
                passed.add(last.id)
                owner, _, heir = str(last.settings.get("heir")).partition(">")
                found = owner == last.id and heir not in passed and await self.team.get(heir)
                if not isinstance(found, Watch):
                    break
                last = found
        return last

    # What to watch

    async def expect_recording(self, stream: LiveObject, *, alert: bool = True) -> None:
        """Watch that someone is recording a stream."""
        if not isinstance(stream, Video):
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

    def misfit(self, source: LiveObject) -> str | None:
        if "rows" in source.offered():
            return f"Nobody shares {source.name} from a device. A rule can watch it."
        return super().misfit(source)

    def wire(self, source: LiveObject) -> Wire:
        """Dropping a stream watches its recording, and dropping a feed its sharing."""
        kind = "recording" if isinstance(source, Video) else "sharing"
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
        return sorted(self._lapses.first.values(), key=lambda record: record.order)

    async def known(self) -> State:
        """The state, once gossip has had time to tell."""
        while self.condition and self.state == "unknown":
            await self.news.next()
        return self.state

    @offers("events")
    async def events(self, follow: bool = False) -> AsyncIterator[list[Event]]:
        seen: set[str] = set()
        async with aclosing(self.log.read(follow=follow)) as batches:
            async for records in batches:
                new = {each.value.id: each for each in records if each.value.id not in seen}
                seen.update(new)
                if new:
                    yield [
                        Event(key, each.time, "lapse", each.value.text, seen_s=each.seen_s)
                        for key, each in new.items()
                    ]

    # Alerts

    async def set_alerting(self, on: bool) -> None:
        """Have the team's Alerts listen to this watch, making one if need be, or stop them."""
        alerting = Alerting(self)
        if not on:
            await alerting.stop()
        elif not await alerting.listeners():
            await alerting.start()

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
        self.news.notify()

    async def _keep_up(self) -> None:
        while self._witnessed:
            await self._raise(self._witnessed.pop(0))
        await self._square_with_log()
        if self._dropped_on:
            self._dropped_on = False
            await self.set_alerting(True)
        condition = self.condition
        if condition and condition.kind == "recording":
            self._target = await self.team.get(condition.subject)

    async def _square_with_log(self) -> None:
        """Note that it holds, or that it stopped holding while no editor was looking."""
        heartbeat, held_since = self._heartbeat, self._lapses.held_since
        if heartbeat.is_fresh:
            self._withdraw_warning()
            if self.writable and not held_since(heartbeat.condition):
                await self.my_turn()
                if heartbeat.is_fresh and not held_since(heartbeat.condition):
                    self.held.append(heartbeat.condition)
                    self.held.commit()
        elif self.state == "false" and held_since(heartbeat.condition):
            if company := self._others():
                await self.team.caught_up(self)
                await asyncio.sleep(_MEETING_S)
            if self.state == "false" and (since := held_since(heartbeat.condition)):
                lapse = Lapse(since, self.sentence("Nobody in reach"))
                # A laptop that starts alone may be the one that is away, so it alarms nobody else.
                await (self._raise(lapse) if company else self._warn(lapse))
        elif self.trashed or self._warned_after != len(self._lapses.first):
            self._withdraw_warning()

    async def _raise(self, lapse: Lapse) -> None:
        await self.my_turn()
        if lapse.id in self._lapses.first:
            return
        try:
            self.log.append(lapse)
        except MusterError:  # this is a viewer, or its disk is full
            await self._warn(lapse)
        else:
            self.record("lapse", id=lapse.id, automatic=True)
            self.log.commit()

    async def _warn(self, lapse: Lapse) -> None:
        """Tell this laptop's user, once, of a lapse that it cannot raise."""
        if self._warned_after is None and await Alerting(self).listeners():
            self._warned_after, key = len(self._lapses.first), f"{self.id}/lapse"
            dismiss = {"Dismiss": partial(self.team.notices.withdraw, key)}
            detail = f"{self.name} · no alert could be raised from here"
            self.team.notices.post(Notice(key, self.id, lapse.text, detail, actions=dismiss))

    def _withdraw_warning(self) -> None:
        self._warned_after = None
        self.team.notices.withdraw(f"{self.id}/lapse")

    def _others(self) -> int:
        return len({peer.member for peer in self.team.peers} - {self.team.me})

    def _is_true_here(self, condition: Condition) -> bool:
        if condition.kind == "having":
            value = self.team.attributes.of(self.team.me).get(condition.subject)
            if value is None or not condition.value:
                return value is not None and value is not False
            text = f"{value:.15g}" if isinstance(value, float) else str(value)
            return text.casefold() == condition.value.casefold()
        if condition.kind == "sharing":
            # After a template, what was shared into a feed goes on into its copy.
            shared = (each.object for each in self.team.sharing)
            current = (each.current if isinstance(each, Feed) else each for each in shared)
            return any(each.id == condition.subject for each in current)
        video = self._target
        return isinstance(video, Video) and video.id == condition.subject and bool(video.recorder)

    def _pick(self) -> Beat | None:
        return self._heartbeat.pick() if self._heartbeat.condition else None

    def _tick(self) -> None:
        condition = None if self.trashed else self.condition
        if self._heartbeat.condition != _digest(condition):
            self._heartbeat = WitnessBeats(_digest(condition), self._run, self.team.me.id)
        heartbeat, was = self._heartbeat, self._heartbeat.state
        if condition:
            heartbeat.tick(self._is_true_here(condition), self._others())
        if (was, heartbeat.state) == ("true", "false"):
            self._witnessed.append(Lapse(heartbeat.lapse, self.sentence("Nobody in reach")))
        if (told := (heartbeat.condition, heartbeat.state, heartbeat.witness)) != self._told:
            self._told = told
            self.news.notify()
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
