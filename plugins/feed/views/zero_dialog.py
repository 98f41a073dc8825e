"""The dialog that calls a moment time zero: one that is pointed at, a threshold, or an event."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress

from PySide6.QtWidgets import QWidget

from live_objects import Event, MusterError, Run, Team, Tile, runs_of, wording
from plugins.feed.model import Feed
from plugins.feed.views.asking import WorkingSheet, curve_choice, number_in
from plugins.feed.views.chart import Flag
from plugins.feed.views.curves import Plotted, counterparts
from plugins.feed.views.wording import local_offset_s, time_text
from ui import kit

_MOST_EVENTS = 100

Runs = list[tuple[Feed, Run, Plotted]]


class ZeroDialog(WorkingSheet):
    def __init__(
        self,
        plotted: Sequence[Plotted],
        pointed: tuple[float, str] | None,
        notes: Sequence[Flag],
        moved: Callable[[], None],
        tile: Tile,
        parent: QWidget,
    ) -> None:
        """`pointed` is a time on the plot, and its words. `moved` is called once times change."""
        intro = "Plots, formulas and exports then count from it, for the whole team."
        super().__init__(tile, parent, "Set time zero", intro)
        self._plotted = plotted = [each for each in plotted if each.cache.feed]
        self._pointed, self._moved = pointed, moved
        self._moments: list[Flag | Event] = list(notes)
        ways = {"pointer": f"At the pointer, {pointed[1]}"} if pointed else {}
        ways |= {"rises": "Where a channel first rises to a level"}
        ways |= {
            "falls": "Where a channel first falls to a level",
            "event": "At a note or an event",
        }
        self.way, self.channel = kit.drop_down("Zero is", ways), curve_choice(plotted)
        self.level, self.moment = kit.field("Level"), kit.drop_down("Event")
        firsts = {_run_key(each): at for at, each in reversed(list(enumerate(plotted)))}
        names = {at: _run_name(plotted[at]) for at in sorted(firsts.values())}
        self.which = kit.drop_down("In", {-1: "Every run on this plot", **names})
        self._form = kit.form(self.way, self.channel, self.level, self.moment, self.which)
        self._form.setRowVisible(self.which, len(names) > 1)
        self.present = kit.label(tone="quiet", wrap=True)
        self.add(self._form, self.present)
        self.present.hide()
        self._clear = self.aside("Clear", self._clear_zeros)
        self._clear.hide()
        self.offer("Set zero", lambda: self.start(self._set_zeros))
        self.way.currentIndexChanged.connect(self._show_fields)
        self._show_fields()
        (self.way if pointed else self.level).setFocus()
        looking = tile.spawn(self._look_around())
        self.finished.connect(lambda: looking.cancel())

    def _show_fields(self) -> None:
        way = self.way.currentData()
        for field in (self.channel, self.level):
            self._form.setRowVisible(field, way in ("rises", "falls"))
        self._form.setRowVisible(self.moment, way == "event")

    async def _look_around(self) -> None:
        runs = await self._runs()
        said = [
            f"{_run_name(each)}: {zero}" for feed, run, each in runs if (zero := feed.zero_of(run))
        ]
        self.present.say("\n".join(said[:6]))
        self._clear.setVisible(bool(said))
        self._moments += await _events(self._plotted[0].cache.source.team)
        self.moment.offer(dict(enumerate(map(_moment_text, self._moments))))

    async def _runs(self) -> Runs:
        """Those that the choice covers, each with its first curve."""
        at, known = self.which.currentData(), dict[Feed, list[Run]]()
        found: dict[object, tuple[Feed, Run, Plotted]] = {}
        for each in self._plotted if at < 0 else [self._plotted[at]]:
            feed = each.cache.feed
            assert feed
            known[feed] = known.get(feed) or await runs_of(feed)
            for run in known[feed]:
                if (run.sender, run.id) == each.channel.key[2:4]:
                    found.setdefault(_run_key(each), (feed, run, each))
        return list(found.values())

    async def _clear_zeros(self) -> None:
        for feed, run, _ in await self._runs():
            feed.clear_zero(run)
        self._moved()

    async def _set_zeros(self) -> None:
        way, runs = self.way.currentData(), await self._runs()
        if way == "pointer" and self._pointed:
            await _zero_at(runs, self._pointed[0], "by hand")
        elif way != "event":
            await self._zero_at_level(runs, falling=way == "falls")
        elif self.moment.currentData() is None:
            raise MusterError("There are no notes or events yet.")
        elif isinstance(moment := self._moments[self.moment.currentData()], Flag):
            await _zero_at(runs, moment.time, f"at “{wording.shortened(moment.text, 60)}”")
        else:
            for feed, run, _ in runs:
                await feed.zero_at_event(moment.time, run, text=moment.text)
        self._moved()

    async def _zero_at_level(self, runs: Runs, falling: bool) -> None:
        """A run that lacks the channel was recorded beside the chosen one, and moves with it."""
        chosen = self._plotted[self.channel.currentData()]
        level = number_in(self.level, chosen.curve.unit)
        twins = {_run_key(each): each for each in counterparts(chosen, self._plotted)}
        beside = [run for run in runs if _run_key(run[2]) not in twins]
        moment, missed = None, list[str]()
        for feed, run, first in runs:
            if not (each := twins.get(_run_key(first))):
                continue
            was, name = feed.zero_of(run), each.cache.name(each.channel.key.column)
            try:
                await feed.zero_at_threshold(name, level, falling=falling, run=run)
            except MusterError as error:
                missed.append(f"{_run_name(each)}: {error}" if len(runs) > 1 else str(error))
                continue
            if (zero := feed.zero_of(run)) and (moment is None or each is chosen):
                moment = zero.time - (was.time if was else 0) + each.curve.shift
        if moment is None:
            raise MusterError("\n".join(missed[:3]) or "That run does not have this channel.")
        await _zero_at(beside, moment, f"with {wording.shortened(chosen.curve.name, 60)}")
        if missed:
            self.tile.notify(f"Left as it was. {missed[0]}")


async def _zero_at(runs: Runs, time: float, how: str) -> None:
    for feed, run, each in runs:
        await feed.set_zero(time - each.curve.shift, run, how=how)


def _run_key(each: Plotted) -> object:
    """A feed's dated rows share one zero, whoever sent them."""
    return each.cache, each.channel.key.run


def _run_name(each: Plotted) -> str:
    return " · ".join(filter(None, (wording.shortened(each.cache.source.name, 40), each.run_text)))


def _moment_text(moment: Flag | Event) -> str:
    text = wording.shortened(moment.text, 60)
    if isinstance(moment, Flag):
        return f"Note: {text}"
    return f"{time_text(moment.time, local_offset_s(moment.time), 0)}  {text}"


async def _events(team: Team) -> list[Event]:
    """The newest of anything that offers them, such as a rule, a checklist or a countdown."""
    found: dict[str, Event] = {}
    for info in team.objects():
        with suppress(MusterError):
            if "events" in (obj := await team.get(info.id)).offered():
                async for events in obj.read("events", False, latest=_MOST_EVENTS):
                    found |= {event.id: event for event in events}
    held = (e for e in found.values() if e.kind != "withdrawn" and math.isfinite(e.time))
    return sorted(held, key=lambda event: event.time, reverse=True)[:_MOST_EVENTS]
