"""Fetches, between frames, what a plot lacks: detail, last values, its count of rows and limits."""

from collections.abc import Callable, Iterator, Sequence

from live_objects import LiveObject, Tile, runs_of
from plugins.feed.views.cache import SeriesCache
from plugins.feed.views.channels import Channel
from plugins.feed.views.curves import Plotted
from plugins.feed.views.limit_lines import LimitLines
from plugins.feed.views.reads import Chore, add_detail, samples_before
from plugins.feed.views.zoom import Ends


class Upkeep:
    def __init__(
        self,
        source: LiveObject,
        caches: Sequence[SeriesCache],
        tile: Tile,
        changed: Callable[[], None],
    ) -> None:
        self.limits = LimitLines(source.team)
        self.rows = 0  # of the first cache's source
        self._caches, self._changed = caches, changed
        self._plotted: Sequence[Plotted] = ()
        self._span, self._pixels = (0.0, 1.0), 1
        self._counted: object = None
        self._refine = Chore(tile, self._add_detail, rest_s=0.02)
        self._complete = Chore(tile, self._add_words, rest_s=0.2)
        find_limits = Chore(tile, self._find_limits)
        tile.every(1, find_limits)
        find_limits()

    def keep_up(self, plotted: Sequence[Plotted], span: Ends, pixels: int) -> None:
        self._plotted = [each for each in plotted if not each.cache.thinned]
        self._span, self._pixels = span, pixels
        for cache in self._caches:
            cache.pixels = pixels
        if self.lacks_detail:
            self._refine()
        if self._uncounted() or any(self._valueless()):
            self._complete()

    @property
    def lacks_detail(self) -> bool:
        return any(self._rough())

    def _rough(self) -> Iterator[Plotted]:
        (start, end), pixel = self._span, (self._span[1] - self._span[0]) / self._pixels
        for each in self._plotted:
            shift = each.curve.shift
            if each.curve.trace.lacks_detail(start - shift, end - shift, pixel):
                yield each

    async def _add_detail(self) -> None:
        groups: dict[tuple[SeriesCache, float], set[Channel]] = {}
        for each in self._rough():
            groups.setdefault((each.cache, each.curve.shift), set()).add(each.channel)
        for (cache, shift), channels in groups.items():
            start, end = self._span
            await add_detail(cache, channels, start - shift, end - shift, self._pixels)
            self._changed()

    def _uncounted(self) -> bool:
        cache = self._caches[0]
        if not cache.summarised or any(each.channel.live for each in self._plotted):
            return False
        return (id(cache.channels), cache.rows) != self._counted

    def _valueless(self) -> Iterator[Plotted]:
        """Those whose last value has come only as part of a summary."""
        for each in self._plotted:
            trace = each.curve.trace
            if (span := trace.extent()) and each.channel.value_time < span[1] <= trace.rough_until:
                yield each

    async def _add_words(self) -> None:
        if self._uncounted():
            cache = self._caches[0]
            self._counted = id(cache.channels), cache.rows
            self.rows = sum(run.rows for run in await runs_of(cache.source))
        for cache in list(self._caches):
            ends = {
                e.channel: e.curve.trace.rough_until for e in self._valueless() if e.cache is cache
            }
            found = await samples_before(cache, ends, max(ends.values())) if ends else {}
            for channel, end in ends.items():
                if channel.value_time < end:
                    channel.value, channel.value_time = found.get(channel, (0, None))[1], end
        self._changed()

    async def _find_limits(self) -> None:
        if await self.limits.find([cache.source.id for cache in self._caches]):
            self._changed()
