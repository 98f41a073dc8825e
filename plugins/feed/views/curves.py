"""Which channels a plot draws, what it calls them, and where elapsed time lies among dates."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from PySide6.QtGui import QPalette

from plugins.feed import limits
from plugins.feed.views.cache import SeriesCache
from plugins.feed.views.channels import Channel
from plugins.feed.views.chart import Flag
from plugins.feed.views.colours import COLOURS, channel_colour, faded, hand_out
from plugins.feed.views.settings import channel_key
from plugins.feed.views.strokes import Curve

RECENT_RUNS = 3
_MANY_CHANNELS = 64
_DEFAULT_CHANNELS, _DEFAULT_UNITS = 8, 3
_LAG_S = 60.0  # dates that are further behind their arrival are a replay


class Plotted(NamedTuple):
    cache: SeriesCache
    channel: Channel
    curve: Curve
    latest: bool  # no later run has taken over from it
    run_text: str  # empty if its sender has had only one

    @property
    def channel_key(self) -> str:
        return channel_key(self.cache, self.channel.key.column)

    def extent(self) -> tuple[float, float] | None:
        span, shift = self.curve.trace.extent(), self.curve.shift
        return span and (span[0] + shift, span[1] + shift)


def choose(
    caches: Sequence[SeriesCache],
    keys: Sequence[str],
    run: str,
    palette: QPalette,
    colours: dict[str, int],
) -> list[Plotted]:
    """A curve for each sender, unit and run of some columns. The latest runs come first.

    Of the first cache, only `run` is shown, if one is given. `colours` has the number of each
    curve's colour, which it keeps, and gains those of new curves.
    """
    shown, found = set(keys), []
    several = sum(bool(numeric_columns(cache)) for cache in caches) > 1
    for cache in caches:
        channels, latest = cache.channels, set(cache.channels.latest())
        only = run if cache is caches[0] else ""
        for channel in channels.in_order():
            key = channel.key
            if not channel.trace or channel_key(cache, key.column) not in shown:
                continue
            recent = channel in latest or channels.runs_ago(key) < RECENT_RUNS
            if key.run in (only, "") if only else recent:
                found.append((cache, channel, channel.trace, channel in latest))
    plotted = []
    fade = len(found) > COLOURS  # too many for a colour each, so a channel's runs share one
    names = {
        channel: "/".join([cache.source.id, key.column, *key.sender, "" if fade else key.run])
        + key.unit * (cache.channels.units.of(key.sender, key.column, "") != key.unit)
        for cache, channel, _, _ in found
        for key in [channel.key]
    }
    by_age = sorted(found, key=lambda f: (caches.index(f[0]), -f[0].channels.runs_ago(f[1].key)))
    given = hand_out([names[each[1]] for each in by_age], colours)
    colours.update(given)
    found.sort(key=lambda each: not each[3])
    for cache, channel, trace, is_latest in found:
        key, runs = channel.key, cache.channels.runs
        number = runs.of(key.sender, key.run) if runs.count(key.sender) > 1 else None
        run_text = f"run {number}" if number else ""
        unnamed = several and cache.name(key.column) == key.column != cache.source.name
        parts = cache.source.name if unnamed else "", cache.label(channel), run_text
        # What is hidden stays hidden in the next run.
        identity = "/".join([cache.source.id, *key[:2], *key.sender, "" if is_latest else key.run])
        colour = channel_colour(given[names[channel]], palette)
        if fade and not is_latest:
            colour = faded(colour, 1 / (1 + min(cache.channels.runs_ago(key), RECENT_RUNS)))
        name = " · ".join(filter(None, parts))
        curve = Curve(identity, name, key.unit, colour, trace, axis=key.unit or cache.source.id)
        plotted.append(Plotted(cache, channel, curve, is_latest, run_text))
    return plotted


def line_up(plotted: Sequence[Plotted]) -> list[Plotted]:
    """Beside live dates, a live run lies where it came. Any other starts where the dates do."""
    spans = [(span[0], each) for each in plotted if (span := each.extent())]
    dated = [(first, each.channel.began) for first, each in spans if not each.channel.key.relative]
    if not dated:
        return list(plotted)
    start = min(first for first, _ in dated)
    dated_live = any(lag_s is not None and abs(lag_s) < _LAG_S for _, lag_s in dated)
    shifts: dict[object, float] = {}
    for first, each in sorted(spans, key=lambda each: each[0]):
        began = each.channel.began
        if each.channel.key.relative:
            shifts.setdefault(_run_of(each), began if began and dated_live else start - first)
    return [
        each._replace(curve=each.curve._replace(shift=shifts.get(_run_of(each), 0.0)))
        for each in plotted
    ]


def _run_of(plotted: Plotted) -> object:
    return plotted.cache, plotted.channel.key[2:]


def channel_keys(plotted: Sequence[Plotted]) -> list[str]:
    return list(dict.fromkeys(each.channel_key for each in plotted))


def counterparts(one: Plotted, among: Sequence[Plotted]) -> list[Plotted]:
    """The same channel in every run, itself included, also where a run is a feed of its own."""
    column, unit = one.channel.key[:2]
    name, found = one.cache.name(column), list[Plotted]()
    for cache in dict.fromkeys(each.cache for each in among):
        alike = [each for each in among if each.cache is cache and each.curve.unit == unit]
        columns = {each.channel.key.column for each in alike}
        named = {each for each in columns if each == column or cache.name(each) == name}
        # One log may call it force, and the next thrust.
        if not named and len(columns) == 1 and cache is not one.cache:
            named = columns if unit else set()
        found += (each for each in alike if each.channel.key.column in named)
    return found


def run_names(cache: SeriesCache) -> dict[str, str]:
    """By id, the latest first."""
    channels, names = cache.channels, {}
    senders = {key.sender for key in channels}
    for channel in sorted(channels.values(), key=lambda channel: channel.order, reverse=True):
        sender, run = channel.key.sender, channel.key.run
        if run and run not in names:
            whose = f" of {channels.sender_text(sender, senders)[:30]}" if len(senders) > 1 else ""
            names[run] = f"Run {channels.runs.of(sender, run)}{whose}"
    return names


def numeric_columns(cache: SeriesCache) -> dict[str, Channel]:
    """Each column that has numbers, with the first channel that was read for it."""
    found: dict[str, Channel] = {}
    for channel in cache.channels.values():
        if channel.trace:
            found.setdefault(channel.key.column, channel)
    return found


def shown_channels(caches: Sequence[SeriesCache], chosen: Sequence[str]) -> list[str]:
    keys: list[str] = []
    for cache in caches:
        own = (channel_key(cache, column) for column in numeric_columns(cache))
        # A feed that was wired in after the choice was made is not left out by it.
        known = any(key.startswith(cache.source.id) for key in chosen)
        keys += (key for key in own if key in chosen) if known else first_channels(cache)
    return keys


def flags(cache: SeriesCache, plotted: Sequence[Plotted]) -> Iterator[Flag]:
    """A feed's notes, among its curves."""
    if not (feed := cache.feed):
        return
    own = [each for each in plotted if each.cache is cache]
    runs = {each.channel.key.run: each for each in reversed(own)}
    known = {key.run for key in cache.channels}
    for note in feed.notes[: limits.PLOTTED_NOTES]:
        run, text = feed.run_of(note.id), " ".join(note.text.split())
        if each := runs.get(run):
            text = f"{text} ({each.run_text})" if each.run_text else text
        elif run and run in known:
            continue  # its run is not on show
        shift = each.curve.shift if each else own[0].curve.shift if own else 0.0
        yield Flag(note.time + shift, text, (feed, note))


def first_channels(cache: SeriesCache) -> list[str]:
    """As many as read well together, without coordinates or a wide log's constants and counters."""
    numeric = numeric_columns(cache)
    columns = [column for column in numeric if column not in ("lat", "lon")]
    if len(columns) > _DEFAULT_CHANNELS:
        wandering = {c.key.column for c in cache.channels.values() if c.trace and c.trace.wanders}
        columns = [column for column in columns if column in wandering] or columns
    if len(numeric) > _MANY_CHANNELS and (topical := [each for each in columns if "/" in each]):
        # Topics share no scale. By name, the choice is the same in whatever order they were read.
        topic = min(each.partition("/")[0] for each in topical)
        columns = [each for each in topical if each.partition("/")[0] == topic]
    columns = columns or list(numeric)
    units = list(dict.fromkeys(numeric[column].key.unit for column in columns))
    few = (column for column in columns if numeric[column].key.unit in units[:_DEFAULT_UNITS])
    return [channel_key(cache, column) for column in few][:_DEFAULT_CHANNELS]
