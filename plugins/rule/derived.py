"""A derived feed. It stores only its formula: each peer works the rows out as they are read."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, suppress
from typing import Annotated, Any

from msgspec import Meta, Struct

from live_objects import (
    ChannelInfo,
    Description,
    Hooks,
    LimitExceeded,
    LiveObject,
    MusterError,
    NotFound,
    Series,
    Value,
    describe_into,
    filter_of,
    hook,
    offers,
    wording,
)
from plugins.rule import formulas, limits
from plugins.rule.batches import Computed
from plugins.rule.conditions import Text, digest
from plugins.rule.dimensions import resolve
from plugins.rule.formulas import ChannelRef
from plugins.rule.timer import merged
from plugins.rule.upstream import upstream


class _Definition(Struct, frozen=True):
    formula: Annotated[str, Meta(max_length=limits.FORMULA_CHARS)] = ""
    feeds: Annotated[tuple[Text, ...], Meta(max_length=limits.FORMULA_CHARS)] = ()
    """For each channel in the formula, its feed's id, so that a feed can be renamed."""
    channel: Text = "value"
    unit: Text = ""


class DerivedFeed(
    LiveObject,
    type="derived",
    label="Derived feed",
    icon="ph.math-operations",
    size=(420, 320),
    template_keeps="Its formula",
):
    """Scale, smooth or combine feeds with a formula."""

    _definition = Value(_Definition, default=_Definition(), key="definition")
    _units = Value(tuple[str, ...], default=tuple[str, ...](), key="units")
    """For each channel in the formula, the unit that it had when the formula was set."""
    _carries_units = Value(bool, default=False, key="carries units")
    """A stored formula without this keeps the values that it was written to give."""
    accepts = ("series",)

    def opened(self) -> None:
        self._editions: dict[LiveObject, object] = {}  # of its inputs, when last looked at
        self._revisions = 0

    async def define(
        self, formula: str, *feeds: LiveObject, channel: str = "value", unit: str = ""
    ) -> None:
        """Set the formula, over `feeds` and those wired in already. `channel` names the result.

        With no `unit`, the result has the one that follows from the formula.
        """
        if not channel.strip() or max(len(channel), len(unit)) > limits.TEXT_CHARS:
            raise LimitExceeded(f"A channel's name has 1 to {limits.TEXT_CHARS} characters.")
        named = _channels(formula)
        for feed in feeds:
            if reason := self.misfit(feed):
                raise MusterError(reason)
        wired = [await self.team.get(wire.source) for wire in self.wires]
        known = {
            feed: (await describe_into(self, feed)).units
            for feed in dict.fromkeys([*feeds, *wired])
        }
        ids = tuple(_feed_of(each, known).id for each in named)
        await upstream(self, dict.fromkeys(ids), wait=False)
        units = {each: known[_feed_of(each, known)].get(each.name, "") for each in named}
        resolve(formulas.parse(formula), units)
        definition = _Definition(formula.strip(), ids, channel.strip(), unit.strip())
        with self.step():
            for feed in feeds:
                self.wire(feed)
            self._definition, self._units = definition, tuple(units.values())
            self._carries_units = True
        self.record("formula set", formula=definition.formula)

    def misfit(self, source: LiveObject) -> str | None:
        if {"rows", "series"} <= set(source.offered()):
            return f"The cells of {source.name} can be rewritten. Add its CSV as a feed instead."
        return super().misfit(source)

    @property
    def formula(self) -> str:
        return self._definition.formula

    @property
    def channel(self) -> str:
        return wording.one_line(self._definition.channel)

    @property
    def unit(self) -> str:
        """The one that was stated, or else the one that follows from the formula."""
        with suppress(MusterError):
            if not self.stated_unit:
                units = dict(zip(_channels(self.formula), self._units, strict=False))
                found = resolve(formulas.parse(self.formula), units, self._carries_units)
                return wording.one_line(found.unit)
        return self.stated_unit

    @property
    def stated_unit(self) -> str:
        return wording.one_line(self._definition.unit)

    @property
    def sources(self) -> list[str]:
        """The ids of the feeds that its formula names."""
        return list(dict.fromkeys(self._definition.feeds))

    @property
    def definition_digest(self) -> str:
        """Of all that is set here and bears on its rows. It is the same on every peer."""
        filters = filter(None, (filter_of(self, wire) for wire in self.wires))
        carried = [True] * self._carries_units
        return digest(self._definition, self.is_wired, *self._units, *filters, *carried)

    @hook
    def port_edition(self) -> object:
        return self.definition_digest, self._inputs_revised()

    def _inputs_revised(self) -> int:
        """How often a feed behind it has changed its rows, as with a time zero or a calibration."""
        editions = {each: _edition(each) for each in self._editions}
        self._revisions += editions != self._editions
        self._editions = editions
        return self._revisions

    def search_text(self) -> str:
        return f"{self.formula}\n{self.channel}"

    @hook
    async def describe(self, port: str, *, recent: bool = False) -> Description:
        """From its formula, with no rows worked out."""
        channels = {self.channel: ChannelInfo(self.unit, numeric=True)} if port == "series" else {}
        return Description(channels, complete=self.team.keep_feeds)

    @offers("series")
    def series(self, follow: bool = False) -> AsyncIterator[Series]:
        """Its rows. A reader that follows gets a new formula's from where the old one's ended."""
        return self._follow_rows() if follow else self._rows(False)

    async def _follow_rows(self) -> AsyncIterator[Series]:
        outdated, reached = asyncio.Event(), dict[object, Any]()

        def hear(_: object) -> None:
            if self.port_edition() != edition:
                outdated.set()

        async def ending() -> AsyncGenerator[bool, None]:
            yield await outdated.wait()

        edition = self.port_edition()
        stops = [self.subscribe(hear), self.team.clock.subscribe(outdated.set)]
        try:
            while True:
                edition, since, revised = self.port_edition(), dict(reached), self._revisions
                outdated.clear()
                inputs: dict[str, Any] = {"end": ending(), "rows": self._rows(True)}
                async with aclosing(merged(self.team, inputs)) as batches:
                    async for _, series in batches:
                        if outdated.is_set() or self._inputs_revised() != revised:
                            break
                        stream, place = _place(series)
                        if stream not in since or place > since[stream]:
                            reached[stream] = place
                            yield series
        finally:
            for stop in stops:
                stop()

    @property
    def is_wired(self) -> bool:
        return set(self.sources) <= {wire.source for wire in self.wires}

    async def _rows(self, follow: bool) -> AsyncGenerator[Computed, None]:
        from plugins.rule.joining import Join

        definition, result = self._definition, (self.channel, self.stated_unit)
        if not definition.formula or not self.is_wired:
            return
        named = _channels(definition.formula)
        found = {each.id: each for each in await upstream(self, self.sources, wait=follow)}
        if len(named) != len(definition.feeds) or not found.keys() >= set(definition.feeds):
            raise MusterError(f"The formula of {self.name} is damaged. Set it again.")
        feeds = {channel: found[key] for channel, key in zip(named, definition.feeds, strict=True)}
        for feed in dict.fromkeys(feeds.values()):
            await self.team.caught_up(feed)
        self._inputs_revised()
        self._editions = {each: _edition(each) for each in found.values()}
        units = dict(zip(named, map(wording.one_line, self._units), strict=False))
        node = formulas.parse(definition.formula)
        join = Join(self, node, feeds, units, result, self._carries_units)
        async with aclosing(join.batches(follow)) as batches:
            async for series in batches:
                yield series


def _edition(obj: LiveObject) -> object:
    """A formula's own inputs are looked at by themselves, so no loop of formulas recurses."""
    return obj.definition_digest if isinstance(obj, DerivedFeed) else Hooks(obj).port_edition()


def _place(series: Computed) -> tuple[object, Any]:
    """Which stream a batch is in, and how far along that."""
    if series.basis:
        return series.basis.order[1], series.basis.order
    return (series.provenance.device, series.provenance.run), series.time[-1]


def _channels(formula: str) -> list[ChannelRef]:
    if not (named := list(dict.fromkeys(formulas.channels(formulas.parse(formula))))):
        raise MusterError("The formula names no channel of any feed.")
    return named


def _feed_of(channel: ChannelRef, known: dict[LiveObject, dict[str, str]]) -> LiveObject:
    """A feed that has sent nothing yet is trusted to have the channel."""
    if not (feeds := list(known)):
        raise MusterError("The formula has no feed. Drop one on it first.")
    if channel.feed:
        feeds = [each for each in feeds if each.name.casefold() == channel.feed.casefold()]
        if not feeds:
            raise NotFound(f"No feed called “{channel.feed}” is wired to this one.")
    fitting = [feed for feed in feeds if channel.name in known[feed]]
    fitting = fitting or [feed for feed in feeds if not known[feed]]
    if not fitting:
        names = ", ".join(sorted({name for feed in feeds for name in known[feed]})[:20])
        raise NotFound(f"There is no channel “{channel.name}”. Choose from: {names}.")
    if len(fitting) > 1:
        example = f"{formulas.quote(fitting[0].name)}.{formulas.quote(channel.name)}"
        raise MusterError(f"Several feeds may have “{channel.name}”. Name one, as in {example}.")
    return fitting[0]
