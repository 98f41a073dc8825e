"""Learning from a series: `measure`, `runs`, `zero` and `calibrate`."""

import math
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Annotated, Any

import typer

import live_objects
from app.listing import print_json, print_rows
from app.options import Json, team_command
from app.running import note
from live_objects import Excerpt, Figures, LiveObject, MusterError, NotFound, Run, Team, runs_of
from live_objects.wording import printable

_GAP_IN_STEPS = 5
_NO_DATE_BEFORE_S = 1e8  # a smaller number is surely not meant as seconds since 1970

FeedName = Annotated[str, typer.Argument(metavar="FEED", help="A feed, or any other series.")]
Channel = Annotated[str, typer.Option("--channel", metavar="C", help="The channel's name.")]
From = Annotated[
    str | None, typer.Option("--from", metavar="TIME", help="ISO 8601, or seconds if elapsed.")
]
To = Annotated[str | None, typer.Option("--to", metavar="TIME", help="Included, as --from is.")]
RunNumber = Annotated[
    int | None, typer.Option("--run", metavar="N", help="As `muster runs` numbers them.")
]
Sender = Annotated[
    str | None, typer.Option("--sender", metavar="NAME", help="A device, or a member.")
]
Clear = Annotated[bool, typer.Option("--clear", help="Go back to what was published.")]


@team_command
async def measure(
    team: Team,
    name: FeedName,
    channel: Channel,
    start: From = None,
    end: To = None,
    run: RunNumber = None,
    sender: Sender = None,
    unit: Annotated[str | None, typer.Option(help="Which, if it came in several.")] = None,
    as_json: Json = False,
) -> None:
    """Print a channel's peak, mean, RMS and integral over a span, from every sample.

    Example: muster measure Thrust --channel thrust --from 0 --to 4.2
    """
    source = await _series(team, name)
    runs = _picked(team, await runs_of(source), run, sender)
    keys = {(each.sender, each.id): each for each in runs}
    found = await live_objects.measure(source, channel, *_span(runs, start, end))
    found = [f for f in found if (f.sender, f.run) in keys and unit in (None, f.unit)]
    if not found:
        raise NotFound(f"“{channel}” has no readings there. {_extent(runs)}".strip())
    if len(senders := dict.fromkeys(_sender(team, each.sender) for each in found)) > 1:
        raise MusterError(f"Several senders have “{channel}”. Give --sender: {', '.join(senders)}.")
    measured = {keys[each.sender, each.run] for each in found}
    latest = [each for each in runs if each in measured][-1]
    found = [each for each in found if keys[each.sender, each.run] == latest]
    if len(found) > 1:
        units = ", ".join(each.unit or "''" for each in found)
        raise MusterError(f"“{channel}” came in several units. Give --unit: {units}.")
    if len(measured) > 1:
        note(f"This is run {latest.number}, the latest of {len(measured)}. --run chooses another.")
    _print_figures(found[0], as_json)


def _print_figures(figures: Figures, as_json: bool) -> None:
    if figures.longest_step_s > _GAP_IN_STEPS * figures.duration_s / max(figures.count - 1, 1):
        note(f"The integral goes straight across gaps, of up to {figures.longest_step_s:.6g} s.")
    shown: dict[str, Any] = {
        k: v if math.isfinite(v) else None for k, v in figures.as_dict().items()
    }
    shown["time_of_maximum"] = _shown(figures.time_of_maximum, figures.relative)
    if as_json:
        print_json(shown)
        return
    units = dict.fromkeys(("minimum", "maximum", "mean", "rms"), figures.unit)
    units |= {"integral": figures.unit and f"{figures.unit}·s"}
    units |= {"time_of_maximum": "s" if figures.relative else ""}
    for key, value in shown.items():
        text = f"{value:.10g}" if isinstance(value, float) else "" if value is None else value
        print(printable(f"{key:<17}{text} {units.get(key, '')}".rstrip()))


@team_command
async def runs(team: Team, name: FeedName, as_json: Json = False) -> None:
    """List a series' runs, each with its span and its time zero.

    Example: muster runs Thrust
    """
    source: Any = await _series(team, name)
    rows = []
    for each in await runs_of(source):
        zero = source.zero_of(each) if source.type == "feed" else None
        rows.append(
            {
                "run": each.number or None,
                "sender": _sender(team, each.sender),
                "from": _shown(each.start, each.relative),
                "to": _shown(each.end, each.relative),
                "rows": each.rows,
                "zero": zero and _shown(zero.time, bool(each.id)),
                "set": zero and f"{zero.how}, by {zero.by}",
            }
        )
    print_rows(rows, as_json, "It has no readings yet.")


@team_command
async def zero(
    team: Team,
    name: FeedName,
    at: Annotated[str | None, typer.Option(metavar="TIME", help="As it is now shown.")] = None,
    channel: Annotated[str | None, typer.Option(metavar="C", help="For a threshold.")] = None,
    above: Annotated[float | None, typer.Option(help="When it first rises to this.")] = None,
    below: Annotated[float | None, typer.Option(help="When it first falls to this.")] = None,
    event: Annotated[
        str | None, typer.Option(metavar="TEXT", help="At the last pinned note with this text.")
    ] = None,
    of: Annotated[
        str | None, typer.Option(metavar="OBJECT", help="Look among this one's events instead.")
    ] = None,
    run: RunNumber = None,
    sender: Sender = None,
    clear: Clear = False,
) -> None:
    """Set a feed's time zero for everybody: at a time, a threshold or an event.

    Example: muster zero Thrust --channel thrust --above 50
    """
    feed, level = await _feed(team, name), below if above is None else above
    if sum(each is not None for each in (at, above, below, event)) + clear != 1:
        raise MusterError("Give one of --at, --above, --below, --event and --clear.")
    if (channel is None) != (level is None) or (of and event is None):
        raise MusterError("--channel goes with --above or --below, and --of with --event.")
    picked = _picked(team, await runs_of(feed), run, sender)
    narrowed = run is not None or sender is not None
    if narrowed and len({each.sender for each in picked}) > 1:
        raise MusterError("Several senders have such a run. Give --sender too.")
    one = picked[-1] if narrowed else None
    if clear:
        feed.clear_zero(one)
    elif at is not None:
        await feed.set_zero(_time(at, picked), one)
    elif event is not None:
        await _zero_at_event(feed, event, await team.get(of) if of else None, picked, one)
    else:
        reached = await feed.zero_at_threshold(channel, level, falling=above is None, run=one)
        if not one and len(reached) < len(picked):
            note(
                f"Only {len(reached)} of {len(picked)} runs reach that. The rest are as they were."
            )


async def _zero_at_event(
    feed: Any, text: str, source: LiveObject | None, runs: Sequence[Run], one: Run | None
) -> None:
    if source is None:
        by_id = {each.id: each for each in runs}
        notes = [each for each in feed.notes if text.casefold() in each.text.casefold()]
        if not (last := {by_id.get(feed.run_of(each.id)): each for each in notes}).keys() - {None}:
            raise NotFound(
                f"No note on {feed.name} has “{text}”. --of names an object with events."
            )
        for run, found in last.items():
            if run:
                await feed.set_zero(found.time, run, how=f"at “{found.text[:200]}”")
        return
    events = {each.id: each async for lot in source.read("events", False) for each in lot}
    fitting = [
        e for e in events.values() if e.kind != "withdrawn" and text.casefold() in e.text.casefold()
    ]
    if not fitting:
        raise NotFound(f"No event of {source.name} has “{text}”.")
    latest = max(fitting, key=lambda each: each.time)
    await feed.zero_at_event(latest.time, one, text=latest.text)


@team_command
async def calibrate(
    team: Team,
    name: FeedName,
    channel: Channel,
    scale: Annotated[float | None, typer.Option(help="Multiply raw readings by this.")] = None,
    offset: Annotated[float | None, typer.Option(help="And then add this.")] = None,
    table: Annotated[
        str | None, typer.Option(metavar="RAW=VALUE,...", help="Or follow these points.")
    ] = None,
    unit: Annotated[str | None, typer.Option(help="The unit that results.")] = None,
    tare: Annotated[
        bool, typer.Option("--tare", help="Make its last second, or --from to --to, read 0.")
    ] = False,
    start: From = None,
    end: To = None,
    clear: Clear = False,
) -> None:
    """Calibrate a channel for everybody, and print its calibration. The raw values stay.

    Example: muster calibrate Thrust --channel load --scale 981.5 --unit N --tare
    """
    feed, curve = await _feed(team, name), {scale, offset, table, unit} != {None}
    if (clear and (curve or tare)) or ((start or end) and not tare):
        raise MusterError("--clear goes alone, and --from and --to go with --tare.")
    await live_objects.shown_name(feed, channel, numeric=True)
    span = [t if math.isfinite(t) else None for t in _span(await runs_of(feed), start, end)]
    if clear:
        feed.clear_calibration(channel)
    if curve:
        was = feed.calibration(channel)  # what is not given stays
        line = (was.scale, was.offset) if was and table is None else (1.0, 0.0)
        kept = was.table if was and scale is None and offset is None else ()
        await feed.calibrate(
            channel,
            line[0] if scale is None else scale,
            line[1] if offset is None else offset,
            kept if table is None else _points(table),
            (was.unit if was else "") if unit is None else unit,
        )
    if tare:
        await feed.tare(channel, *span)
    now = feed.calibration(channel)
    print(printable(f"{now} at {_shown(round(now.at), False)}") if now else "Not calibrated")


async def excerpt(
    source: LiveObject, start: str | None, end: str | None, channels: str | None, raw: bool
) -> Excerpt:
    """The part of a series that `cat` was asked for."""
    timed = "series" in source._offers and not raw and (start or end)
    span = _span(await runs_of(source) if timed else (), start, end)
    names = None if channels is None else [each.strip() for each in channels.split(",")]
    return Excerpt({source: names}, *span, raw=raw)


def _points(text: str) -> list[tuple[float, float]]:
    try:
        return [(float(a), float(b)) for a, b in (each.split("=") for each in text.split(","))]
    except ValueError:
        raise MusterError("--table is raw readings with their values: 0=0,2.5=1200.") from None


async def _series(team: Team, name: str) -> LiveObject:
    source: LiveObject = await team.get(name)
    if "series" not in source._offers and not source.missing_plugin:
        raise MusterError(f"{source.name} is a {source.type}, and has no channels over time.")
    await team.caught_up(source)
    return source


async def _feed(team: Team, name: str) -> Any:
    if (feed := await _series(team, name)).type != "feed" or feed.missing_plugin:
        raise MusterError(f"{feed.name} is no sensor feed. Set that on the feed that it reads.")
    return feed


def _picked(team: Team, runs: list[Run], number: int | None, sender: str | None) -> list[Run]:
    if sender is not None:
        names = {each: _sender(team, each.sender) for each in runs}
        runs = [
            each
            for each, name in names.items()
            if sender in (name, *each.sender) or name.endswith(f" ({sender})")
        ]
        if not runs:
            choices = ", ".join(dict.fromkeys(names.values()))
            raise NotFound(f"There is no sender “{sender}”. Choose from: {choices}.")
    if number is not None and not (runs := [each for each in runs if each.number == number]):
        raise NotFound(f"There is no run {number}. `muster runs` lists them.")
    return runs


def _sender(team: Team, sender: tuple[str, str]) -> str:
    member = next((each.name for each in team.members if each.id == sender[0]), sender[0])
    return f"{sender[1]} ({member})" if sender[1] and member else sender[1] or member


def _span(runs: Sequence[Run], start: str | None, end: str | None) -> tuple[float, float]:
    return (
        -math.inf if start is None else _time(start, runs),
        math.inf if end is None else _time(end, runs),
    )


def _time(text: str, runs: Sequence[Run]) -> float:
    """A time of the wrong kind would select nothing, or everything, without a word."""
    try:
        seconds = float(text)
        fits = any(each.relative or seconds > _NO_DATE_BEFORE_S for each in runs)
    except ValueError:
        try:
            given = datetime.fromisoformat(text)
            seconds = given.replace(tzinfo=given.tzinfo or UTC).timestamp()
        except ValueError:
            seconds = math.nan
        fits = any(not each.relative for each in runs)
    if not math.isfinite(seconds):
        raise MusterError(f"“{text}” is no time. Give seconds, or such as 2024-03-15T12:00:00Z.")
    if runs and not fits:
        raise MusterError(f"“{text}” is not the kind of time that it has. {_extent(runs)}")
    return seconds


def _extent(runs: Sequence[Run]) -> str:
    if not runs:
        return ""
    start, end = (_shown(time, runs[-1].relative) for time in (runs[-1].start, runs[-1].end))
    return f"Its times go from {start} to {end}{' s' if runs[-1].relative else ''}."


def _shown(seconds: float, relative: bool) -> float | str:
    if relative:
        return seconds
    return datetime.fromtimestamp(seconds, UTC).isoformat().replace("+00:00", "Z")
